"""Text without a DumpTensor header: a bare list of numbers, or a table as numpy, pandas or a spreadsheet saves it."""

import re
from typing import NamedTuple

from explorer.basics.errors import CaseError, quoted
from explorer.basics.messages import Message, Plural

Lines = list[tuple[int, str]]
_MAX_HEADINGS = 30
_CELL = re.compile(r'[^\s,;"\[\]]+')
_VALUE = re.compile(r"[-+(]?\.?\d|[-+]?(?:nan|inf|infinity|n/?a|null|none)$|-$|#\w", re.I)
_FENCE = "```"
# For each separator, how it looks between two numbers.
_GAPS = {
    ",": re.compile(r",\s*[-+.\d]"),
    ";": re.compile(r";\s*[-+.\d]"),
    "\t": re.compile(r"\t(?<=\d\t)[-+.\d]"),
    " ": re.compile(r" (?<=\d ) *[-+.\d]"),
}
_EMPTY_CELL = re.compile(r"^ *[,;]|[,;] *[,;]|\d\t\t")
_ROW_NUMBER = re.compile(r"\d+[,;\t]")


class NumberList(NamedTuple):
    """`column_numbers` is n if the first line is 0, 1, … n − 1, which may be values or a header from pandas."""

    lines: Lines
    notes: list[Message]
    column_numbers: int = 0


def read_number_list(lines: Lines, name: str) -> NumberList:
    lines = [(number, text.rstrip()) for number, text in lines if _CELL.search(text) and not text.startswith(_FENCE)]
    start = next((at for at, (_, text) in enumerate(lines[:_MAX_HEADINGS]) if not _is_heading(text)), None)
    if start is None:
        raise CaseError(name, Message("has no 'DumpTensor:' line and is not a list of numbers"))
    if "[" in lines[start][1]:
        return NumberList(lines[start:], _skipped(lines[:start]))
    first = lines[start][1]
    if first.startswith((",", ";", "\t")) and _column_numbers(first) and _has_row_numbers(lines[start + 1 :]):
        start += 1
    headings, rows = lines[:start], [(number, _unquoted(number, text, name)) for number, text in lines[start:]]
    notes = _skipped(headings)
    if headings and headings[-1][1].startswith((",", ";", "\t")) and _has_row_numbers(rows):
        rows = [(number, _ROW_NUMBER.sub("", text, 1)) for number, text in rows]
        notes.append(Message("The first column contains row numbers, and is skipped."))
    for number, text in rows:
        if not _CELL.fullmatch(text):
            _require_plain_cells(number, text, name)
    return NumberList(rows, notes, 0 if headings else _column_numbers(rows[0][1]))


def _is_heading(text: str) -> bool:
    """A title or a row of names. A row with one damaged value is not: skipping it would shift all others."""
    is_value = [bool(_VALUE.match(cell)) for cell in _CELL.findall(text[:2000])]
    return text.startswith("# ") or not (any(is_value[:1]) or 2 * sum(is_value) > len(is_value) or "([" in text)


def _skipped(headings: Lines) -> list[Message]:
    if not headings:
        return []
    note = Plural(
        "{count:,} line above the numbers is skipped: {text}.",
        "{count:,} lines above the numbers are skipped. The first is {text}.",
        len(headings),
        text=quoted(headings[0][1]),
    )
    return [note]


def _column_numbers(text: str) -> int:
    cells = _CELL.findall(text) if text.lstrip(",;\t").startswith("0") else []
    return len(cells) if all(cell == str(position) for position, cell in enumerate(cells)) else 0


def _has_row_numbers(rows: Lines) -> bool:
    starts = (_ROW_NUMBER.match(text) for _, text in rows)
    return bool(rows) and all(start and start[0][:-1] == str(position) for position, start in enumerate(starts))


def _unquoted(number: int, text: str, name: str) -> str:
    if '"' not in text:
        return text
    for cell in text.split('"')[1::2]:
        if len(_CELL.findall(cell)) > 1:
            reason = Message(
                "line {line} has {word}. Write numbers with a decimal point and without thousands separators",
                line=number,
                word=quoted(cell),
            )
            raise CaseError(name, reason)
    return text.replace('"', "")


def _require_plain_cells(number: int, text: str, name: str) -> None:
    """Either of these faults would move all later values to other elements."""
    if sum(separator in text and bool(gap.search(text)) for separator, gap in _GAPS.items()) > 1:
        reason = Message(
            "line {line} has more than one kind of separator: {text}. A number such as 1,5 or 1 000 would be read as "
            "two values. Write numbers with a decimal point and without thousands separators",
            line=number,
            text=quoted(text),
        )
        raise CaseError(name, reason)
    if _EMPTY_CELL.search(text):
        reason = Message("line {line} has an empty cell. Write nan for NaN, or - for an unknown value", line=number)
        raise CaseError(name, reason)
