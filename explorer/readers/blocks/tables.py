"""A table with a header: CSV, or columns set apart by tabs, bars or spaces."""

import csv
import itertools
import re
from collections.abc import Iterator

from explorer.basics.errors import CaseError, quoted
from explorer.basics.messages import Message
from explorer.offsets.columns import CORE_TYPE, normalize_name
from explorer.readers.blocks.pairs import ASSIGNMENT, WORD, split_pairs
from explorer.readers.blocks.rows import MAX_COLUMNS, Rows

_TITLE_LINES = 50
_COMMENT = re.compile(r"#(\s|\d|$)")
_TITLE = Message("It is above the table's header.")
_REMARK = Message("It is a comment.")
_NO_HEADER = Message("Its column has no name.")
_EMPTY_COLUMN = Message("No row has a value in this column.")
_SHORT = Message("The row has fewer cells than the header.")


def _cells(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        return (line.split() for line in lines)
    return ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True))


def find_header(lines: Iterator[str], rows: Rows) -> tuple[int, str] | None:
    """The number of lines above a table's header, and its separator. A header names the core, over a row of numbers."""
    top = list(
        itertools.islice(((n, line[:50_000]) for n, line in enumerate(lines) if WORD.search(line)), _TITLE_LINES)
    )
    for (number, line), (_, below) in itertools.pairwise(top):
        for separator in () if ASSIGNMENT.search(line) or ASSIGNMENT.search(below) else ",;\t| ":
            names, values = (next(_cells(iter([text]), separator)) for text in (line, below))
            core = rows.roles(tuple(names))[0]
            is_print = separator == " " and any(name[:1].isdigit() for name in names)  # core 0 step 0 at 0
            if core and not is_print and len(names) > 1 and any(value[:1].isdigit() for value in values):
                return number, separator
    return None


def _is_comment(cells: list[str], names: list[str]) -> bool:
    """A spreadsheet's errors, such as #REF!, begin like a comment, but they stand in a full row of numbers."""
    if not cells[0].startswith("#"):
        return False
    is_row = len(cells) >= len(names) and any(cell[:1].isdigit() for cell in cells[1:])
    return not is_row or bool(_COMMENT.match(cells[0]))


def _account_for_cells(cells: list[str], names: list[str], line: int, rows: Rows) -> None:
    if lacking := [name for name in names[len(cells) :] if name]:
        rows.account.pass_over(_SHORT, line, ", ".join(lacking), lacking)
    for position, (name, cell) in enumerate(zip(names, cells, strict=False)) if "" in names else ():
        if cell and not name:
            # A first column without a name is the row number that pandas writes.
            (rows.account.lost if position else rows.account.passed).add(_NO_HEADER, line, cell)


def read_table(lines: Iterator[str], skipped: int, separator: str, rows: Rows) -> None:
    for line, title in enumerate(itertools.islice(lines, skipped), 1):
        if WORD.search(title):
            rows.account.pass_over(_TITLE, line, title, split_pairs(title).names)
    table, line = _cells(lines, separator), skipped
    try:
        names = next(table)
        core_name, step_name = rows.roles(tuple(names))
        type_name = next((name for name in names if normalize_name(name) == normalize_name(CORE_TYPE)), None)
        if repeated := [name for name in names[:MAX_COLUMNS] if name and names.count(name) > 1]:
            raise CaseError("file", Message("has two columns called {name}", name=quoted(repeated[0])))
        for line, cells in enumerate(table, skipped + 2):
            if cells == names or not any(map(WORD.search, cells)):
                continue
            if _is_comment(cells, names):
                rows.account.pass_over(_REMARK, line, separator.join(cells))
                continue
            if any(cells[len(names) :]):
                reason = Message(
                    "line {line:,} has {cells} cells, but the header has {names}",
                    line=line,
                    cells=len(cells),
                    names=len(names),
                )
                raise CaseError("file", reason)
            _account_for_cells(cells, names, line, rows)
            texts = dict(zip(names, cells, strict=False))
            kind = texts.pop(type_name, "").upper() if type_name else ""
            values = {n: v for n, text in texts.items() if n and (v := rows.number(n, text, line)) is not None}
            if core_name not in values:
                given = quoted(texts.get(core_name or "", ""))
                reason = Message("line {line:,}: the core index {value} is not a whole number", line=line, value=given)
                raise CaseError("file", reason)
            core, step = values.pop(core_name), values.pop(step_name, None) if step_name else None
            rows.add((kind, core), step, values, line, separator.join(cells), merge=False)
    except csv.Error as fault:
        reason = Message("is not a valid table after line {line:,}: {cause}", line=line, cause=str(fault))
        raise CaseError("file", reason) from None
    accounted = {"", core_name, step_name, type_name, *rows.columns, *rows.account.by_name}
    for name in names:
        if name not in accounted:
            rows.account.pass_over(_EMPTY_COLUMN, skipped + 1, name, [name])
    rows.refuse_damaged({*rows.columns, step_name or ""})
