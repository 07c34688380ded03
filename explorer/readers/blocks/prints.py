"""Lines of name=value that a kernel printed, among other output."""

import re
from collections.abc import Iterator

from explorer.basics.messages import Message
from explorer.basics.quantities import line_count
from explorer.readers.blocks.rows import Core, Rows

_PREFIX = re.compile(r"\[ *(AI[CV]) +Block +(\d{1,9}) *(?:/ *\d+ *)?\]", re.IGNORECASE)
_HEADER = re.compile(r"DumpHead *: *(?:(AI[CV]|MIX) *- *|block_id *= *)(\d{1,9})", re.IGNORECASE)
_FOREIGN = re.compile(r"CANN Version|DumpTensor|shape is \[|\[(?:DEBUG|INFO|WARNING|ERROR|EVENT)\] \w+\(\d", re.I)
PAIR = re.compile(
    r"(?<![\w.])([A-Za-z_](?:[\w.]|->){0,80}+(?:\[\d{1,4}\])?)\"?[ \t]{0,40}+[=:][ \t]{0,40}+"
    r"([-+]?\d{1,3}(?:,\d{3})++(?!\w)|[-+]?\d[\w.]*+(?:(?<=[eE])[-+]\d++)?+)(?!:\S)"
)
_WITHOUT_EQUALS = re.compile(r"\b(core|block|step)(?: (?=\d)|\[(?=\d{1,9}\]))(\d{1,9})\b[\]:]?", re.IGNORECASE)
WORD = re.compile(r"[^\W_]")
_FRACTION = re.compile(r"[-+]?\d+(\.\d+|(?=[eE]))([eE][-+]?\d+)?f?")


def _prints(lines: Iterator[str]) -> Iterator[tuple[int, Core | None, str]]:
    """Each print, with its line number and the core that a prefix or a header gives it."""
    under: Core | None = None
    for number, line in enumerate(lines, 1):
        parts = _PREFIX.split(line)
        if len(parts) > 1:
            for kind, index, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
                if not _FOREIGN.match(text.lstrip()):
                    yield number, (kind.upper(), int(index)), text
        elif header := _HEADER.search(line):
            named = re.search(r"CoreType *= *(AI[CV])", line, re.IGNORECASE)
            under = (named[1] if named else header[1] or "").upper(), int(header[2])
        elif not _FOREIGN.search(line):
            yield number, under, line


def _records(text: str, line: int, rows: Rows) -> Iterator[dict[str, int]]:
    """The values of a print. Prints without a newline run together, and part again where a name comes back."""
    values: dict[str, int] = {}
    for name, digits in PAIR.findall(_WITHOUT_EQUALS.sub(r"\1=\2 ", text)):
        if name in values:
            yield values
            values = {}
        if (number := rows.number(name, digits, line)) is not None:
            values[name] = number
    if values:
        yield values


def read_prints(lines: Iterator[str], rows: Rows) -> None:
    previous: Core | None = None
    lines_without_core: list[int] = []
    for line, marked, text in _prints(lines):
        for values in _records(text, line, rows):
            core_name, step_name = rows.roles(tuple(values))
            core = marked or (("", values.pop(core_name)) if core_name else None)
            # An unmarked line goes on from the print before it only if it is nothing but values.
            if core := core or (previous if len(text) < 5000 and not WORD.search(PAIR.sub("", text)) else None):
                rows.add(core, values.pop(step_name, None) if step_name else None, values, merge=True)
            else:
                lines_without_core.append(line)
            previous = core
    if lines_without_core:
        count, first = line_count(len(lines_without_core)), lines_without_core[0]
        rows.notes.append(
            Message("Skipped: {lines} with values but no core, from line {first:,}.", lines=count, first=first)
        )
    rows.refuse_damaged(
        {n for n, (_, text) in rows.unread.items() if n in rows.columns and not _FRACTION.fullmatch(text)}
    )
