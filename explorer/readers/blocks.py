"""Kernel prints, or a CSV, as one row per block."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

import pandas as pd

from explorer.basics.errors import CaseError, counted, quoted
from explorer.basics.parsing import normalize_text, parse_int
from explorer.offsets.columns import CORE_TYPE, integer_series, normalize_name

MAX_BYTES = 200 * 2**20
MAX_COLUMNS = 256
MAX_CELLS = 64_000_000
_TITLE_LINES = 50
_CORE_NAMES = (
    *("core", "coreid", "coreidx", "coreindex", "blockidx", "getblockidx", "blockid"),
    *("aicidx", "aividx", "blkidx", "block", "blk"),
)
_STEP_NAMES = ("step", "stepid", "stepidx", "stepindex")
_ABSENT = {"", "-", "na", "n/a", "#n/a", "nan", "<na>", "null", "none"}

_PREFIX = re.compile(r"\[ *(AI[CV]) +Block +(\d{1,9}) *(?:/ *\d+ *)?\]", re.IGNORECASE)
_HEADER = re.compile(r"DumpHead *: *(?:(AI[CV]|MIX) *- *|block_id *= *)(\d{1,9})", re.IGNORECASE)
_FOREIGN = re.compile(r"CANN Version|DumpTensor|shape is \[|\[(?:DEBUG|INFO|WARNING|ERROR|EVENT)\] \w+\(\d", re.I)
_PAIR = re.compile(
    r"(?<![\w.])([A-Za-z_](?:[\w.]|->){0,80}+(?:\[\d{1,4}\])?)\"?[ \t]{0,40}+[=:][ \t]{0,40}+"
    r"([-+]?\d{1,3}(?:,\d{3})++(?!\w)|[-+]?\d[\w.]*+(?:(?<=[eE])[-+]\d++)?+)(?!:\S)"
)
_SPOKEN = re.compile(r"\b(core|block|step)(?: (?=\d)|\[(?=\d{1,9}\]))(\d{1,9})\b[\]:]?", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]")
_FRACTION = re.compile(r"[-+]?\d+(\.\d+|(?=[eE]))([eE][-+]?\d+)?f?")

Core = tuple[str, int]  # "AIC", "AIV" or "", and the block index


def read_blocks(path: str | PathLike[str], rename: Mapping[str, str] | None = None) -> pd.DataFrame:
    """One row per printed block, sorted by `core` and `step`. `rename` can name those two: {"cid": "core"}."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as fault:
        raise CaseError("file", f"cannot read {quoted(path, 200)}: {getattr(fault, 'strerror', fault)}") from None
    return parse_blocks(data, rename)


def parse_blocks(data: bytes, rename: Mapping[str, str] | None = None) -> pd.DataFrame:
    """`attrs` of the result: `notes` on what was skipped, the `core_type`, and whether there are `counted_steps`."""
    if len(data) > MAX_BYTES:
        raise CaseError("file", f"is larger than the limit of {MAX_BYTES >> 20} MiB; keep only the prints (grep)")
    if b"\0" in data[:64]:
        raise CaseError("file", "is binary or UTF-16; save it as UTF-8 text")
    rows = _Rows(rename or {})
    if header := _find_header(_lines(data), rows):
        _read_table(itertools.islice(_lines(data), header[0], None), *header, rows)
    else:
        _read_prints(_lines(data), rows)
    return rows.frame()


def _lines(data: bytes) -> Iterator[str]:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace")
    return (line if line.isascii() else normalize_text(line) for line in text)


class _Rows:
    """Collects values by column, because a dict per row would take several times the memory."""

    def __init__(self, rename: Mapping[str, str]) -> None:
        chosen = {normalize_name(ours): normalize_name(theirs) for theirs, ours in rename.items()}
        taken = set(map(normalize_name, rename))
        self.core_names, self.step_names = (
            [chosen[role]] if role in chosen else [name for name in usual if name not in taken]
            for role, usual in (("core", _CORE_NAMES), ("step", _STEP_NAMES))
        )
        self.cores: list[Core] = []
        self.steps: list[int | None] = []
        self.columns: dict[str, list[int | None]] = {}
        self.unread: dict[str, tuple[int, str]] = {}
        self.notes: list[str] = []
        self._roles: dict[tuple[str, ...], tuple[str | None, str | None]] = {}
        self._latest: dict[Core, int] = {}
        self._numbered: dict[tuple[Core, int], int] = {}

    def roles(self, names: tuple[str, ...]) -> tuple[str | None, str | None]:
        """Which of the names gives the core, and which the step."""
        if names not in self._roles:
            known = {normalize_name(name): name for name in reversed(names)}
            core, step = (next((known[n] for n in o if n in known), None) for o in (self.core_names, self.step_names))
            self._roles[names] = core, step
        return self._roles[names]

    def number(self, name: str, text: str, line: int) -> int | None:
        try:
            return int(text) if len(text) < 20 and text.isdecimal() else parse_int(text)
        except ValueError as fault:
            if name not in self.unread and text.lower() not in _ABSENT:
                self.unread[name] = line, text
                self.notes.append(f"{quoted(name)} is left out: on line {line:,}, {fault}.")
            return None

    def add(self, core: Core, step: int | None, values: dict[str, int], merge: bool) -> None:
        row = (self._latest.get(core) if step is None else self._numbered.get((core, step))) if merge else None
        if row is None or not self._continues(row, values):
            row = len(self.cores)
            self.cores.append(core)
            self.steps.append(step)
            if step is not None and merge:
                self._numbered[core, step] = row
        self._latest[core] = row
        for name, value in values.items():
            column = self.columns.setdefault(name, [])
            if len(column) > row:
                column[row] = value
            else:
                column += [*[None] * (row - len(column)), value]
        if len(self.columns) + len(self.unread) > MAX_COLUMNS or len(self.columns) * row > MAX_CELLS:
            raise CaseError("file", f"passes the limit of {MAX_COLUMNS} different names or {MAX_CELLS:,} cells")

    def _continues(self, row: int, values: dict[str, int]) -> bool:
        """A line belongs to the block before it if it adds a name and contradicts none."""
        adds = not values
        for name, value in values.items():
            column = self.columns.get(name, ())
            if len(column) <= row or column[row] is None:
                adds = True
            elif column[row] != value:
                return False
        return adds

    def frame(self) -> pd.DataFrame:
        if not self.cores:
            raise CaseError(
                "file",
                "holds no block's values. Understood are prints of name=value or name: value with a prefix "
                "'[AIV Block 3/8]', under a DumpHead line or with a field core= or blockIdx=, and a CSV with a column "
                "core. If your core field has another name, rename it: yourName=core",
            )
        kinds, cores = zip(*self.cores, strict=True)
        has_steps = any(step is not None for step in self.steps)
        series: dict[str, Any] = {"core": integer_series(cores), "step": integer_series(self.steps)}
        for name, column in self.columns.items():
            if name not in self.unread and name not in series:
                series[name] = integer_series(column + [None] * (len(cores) - len(column)))
        frame = pd.DataFrame(series).assign(**{CORE_TYPE: kinds})
        if not has_steps:
            frame["step"] = frame.groupby([CORE_TYPE, "core"]).cumcount()
        elif stepless := self.steps.count(None):
            self.notes.append(f"Left out, because the others have a step: {counted(stepless, 'row')} without one.")
            frame = frame[frame["step"].notna()].reset_index(drop=True)
            frame["step"] = integer_series(frame["step"].tolist())
        frame = frame.sort_values([CORE_TYPE, "core", "step"], kind="stable", ignore_index=True)
        is_mixed = len(set(kinds)) > 1
        frame = frame if is_mixed else frame.drop(columns=CORE_TYPE)
        frame.attrs = {"notes": self.notes, "counted_steps": not has_steps, "core_type": "" if is_mixed else kinds[0]}
        return frame


def _cells(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        return (line.split() for line in lines)
    return ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _find_header(lines: Iterator[str], rows: _Rows) -> tuple[int, str] | None:
    """The number of lines above a table's header, and its separator. A header names the core, over a row of numbers."""
    top = list(
        itertools.islice(((n, line[:50_000]) for n, line in enumerate(lines) if _WORD.search(line)), _TITLE_LINES)
    )
    for (number, line), (_, below) in itertools.pairwise(top):
        for separator in () if _PAIR.search(line) or _PAIR.search(below) else ",;\t| ":
            names, values = (next(_cells(iter([text]), separator)) for text in (line, below))
            core = rows.roles(tuple(names))[0]
            if core and len(names) > 1 and any(value[:1].isdigit() for value in values):
                return number, separator
    return None


def _read_table(lines: Iterator[str], skipped: int, separator: str, rows: _Rows) -> None:
    table, line = _cells(lines, separator), skipped
    try:
        names = next(table)
        core_name, step_name = rows.roles(tuple(names))
        type_name = next((name for name in names if normalize_name(name) == normalize_name(CORE_TYPE)), None)
        for name in [name for name in names[:MAX_COLUMNS] if name and names.count(name) > 1][:1]:
            raise CaseError("file", f"has two columns called {quoted(name)}")
        for line, cells in enumerate(table, skipped + 2):
            if cells == names or not any(map(_WORD.search, cells)) or cells[0].startswith("#"):
                continue
            if any(cells[len(names) :]):
                raise CaseError("file", f"line {line:,} has {len(cells)} cells, and the header has {len(names)}")
            texts = dict(zip(names, cells, strict=False))
            kind = texts.pop(type_name, "").upper() if type_name else ""
            values = {n: v for n, text in texts.items() if n and (v := rows.number(n, text, line)) is not None}
            if core_name not in values:
                raise CaseError(
                    "file",
                    f"line {line:,}: the core, {quoted(texts.get(core_name or '', ''))}, is not a plain whole number",
                )
            core, step = values.pop(core_name), values.pop(step_name, None) if step_name else None
            rows.add((kind, core), step, values, merge=False)
    except csv.Error as fault:
        raise CaseError("file", f"is not a well-formed table after line {line:,}: {fault}") from None
    _refuse_damaged(rows, {*rows.columns, step_name or ""})


def _refuse_damaged(rows: _Rows, numeric: set[str]) -> None:
    for name, (line, text) in rows.unread.items():
        if name in numeric:
            reason = f"line {line:,}: {quoted(text)} in {quoted(name)} is not a whole number"
            raise CaseError("file", f"{reason} (write it like 4096 or 0x1000)")


def _messages(lines: Iterator[str]) -> Iterator[tuple[int, Core | None, str]]:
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


def _records(text: str, line: int, rows: _Rows) -> Iterator[dict[str, int]]:
    """The values of a print. Prints without a newline run together, and part again where a name comes back."""
    values: dict[str, int] = {}
    for name, digits in _PAIR.findall(_SPOKEN.sub(r"\1=\2 ", text)):
        if name in values:
            yield values
            values = {}
        if (number := rows.number(name, digits, line)) is not None:
            values[name] = number
    if values:
        yield values


def _read_prints(lines: Iterator[str], rows: _Rows) -> None:
    previous: Core | None = None
    strays: list[int] = []
    for line, marked, text in _messages(lines):
        for values in _records(text, line, rows):
            core_name, step_name = rows.roles(tuple(values))
            core = marked or (("", values.pop(core_name)) if core_name else None)
            # An unmarked line goes on from the print before it only if it is nothing but values.
            if core := core or (previous if len(text) < 5000 and not _WORD.search(_PAIR.sub("", text)) else None):
                rows.add(core, values.pop(step_name, None) if step_name else None, values, merge=True)
            else:
                strays.append(line)
            previous = core
    if strays:
        rows.notes.append(f"Skipped: {counted(len(strays), 'line')} with values but no core, from line {strays[0]:,}.")
    _refuse_damaged(
        rows, {n for n, (_, text) in rows.unread.items() if n in rows.columns and not _FRACTION.fullmatch(text)}
    )
