"""The values that were read, gathered into one row per block."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from explorer.basics.errors import CaseError, InvalidValueError, quoted
from explorer.basics.messages import Message
from explorer.basics.parsing import parse_int
from explorer.offsets.columns import CORE_TYPE, integer_series, normalize_name
from explorer.readers.blocks.account import Account
from explorer.readers.unread import Unread

MAX_COLUMNS = 256
MAX_CELLS = 64_000_000
_CORE_NAMES = (
    *("core", "coreid", "coreidx", "coreindex", "blockidx", "getblockidx", "blockid"),
    *("aicidx", "aividx", "blkidx", "block", "blk"),
)
_STEP_NAMES = ("step", "stepid", "stepidx", "stepindex")
_EMPTY = {"", "-"}
_ABSENT = {"na", "n/a", "#n/a", "nan", "<na>", "null", "none"}
_NO_VALUE = Message("The cell has no number.")
_NO_STEP = Message("It has no step, although other rows have one.")

Core = tuple[str, int]  # "AIC", "AIV" or "", and the block index


class Rows:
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
        self.damaged: dict[str, tuple[int, str]] = {}
        self.account = Account()
        self._stepless = Unread()
        self._left_out: dict[str, Message] = {}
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
        except InvalidValueError:
            if text.lower() in _ABSENT:
                self.account.pass_over(_NO_VALUE, line, f"{name}={text}", [name])
            elif text not in _EMPTY:
                if name not in self.damaged:
                    self.damaged[name] = line, text
                    self._left_out[name] = Message(
                        "It is not a whole number, so the column {name} is ignored.", name=quoted(name)
                    )
                self.account.pass_over(self._left_out[name], line, text, [name])
            return None

    def add(self, core: Core, step: int | None, values: dict[str, int], line: int, text: str, merge: bool) -> None:
        row = (self._latest.get(core) if step is None else self._numbered.get((core, step))) if merge else None
        if row is None or not self._continues(row, values):
            row = len(self.cores)
            self.cores.append(core)
            self.steps.append(step)
            if step is not None and merge:
                self._numbered[core, step] = row
        if values and self.steps[row] is None:
            self._stepless.add(_NO_STEP, line, text)
        self._latest[core] = row
        for name, value in values.items():
            column = self.columns.setdefault(name, [])
            if len(column) > row:
                column[row] = value
            else:
                column += [*[None] * (row - len(column)), value]
        if len(self.columns) + len(self.damaged) > MAX_COLUMNS or len(self.columns) * row > MAX_CELLS:
            reason = Message(
                "exceeds the limit of {names} different names or {cells:,} cells; print fewer values",
                names=MAX_COLUMNS,
                cells=MAX_CELLS,
            )
            raise CaseError("file", reason)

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

    def refuse_damaged(self, numeric: set[str]) -> None:
        """A column of text is only left out, but an unreadable value in one of the `numeric` columns is a fault."""
        if damaged := [name for name in self.damaged if name in numeric]:
            line, text = self.damaged[damaged[0]]
            reason = Message(
                "line {line:,}: {value} in {name} is not a whole number (write it like 4096 or 0x1000)",
                line=line,
                value=quoted(text),
                name=quoted(damaged[0]),
            )
            raise CaseError("file", reason)

    def frame(self) -> pd.DataFrame:
        if not self.cores:
            reason = Message(
                "contains no values of a tile. Print name=value or name: value, and identify the core with a prefix "
                "such as '[AIV Block 3/8]', a DumpHead line above, or a field core= or blockIdx=. A CSV needs a "
                "column named core. If your core field has another name, rename it with yourName=core"
            )
            raise CaseError("file", reason)
        kinds, cores = zip(*self.cores, strict=True)
        has_steps = any(step is not None for step in self.steps)
        series: dict[str, Any] = {"core": integer_series(cores), "step": integer_series(self.steps)}
        for name, column in self.columns.items():
            if name not in self.damaged and name not in series:
                series[name] = integer_series(column + [None] * (len(cores) - len(column)))
        frame = pd.DataFrame(series).assign(**{CORE_TYPE: kinds})
        if not has_steps:
            frame["step"] = frame.groupby([CORE_TYPE, "core"]).cumcount()
        elif None in self.steps:
            self.account.lost.extend(self._stepless)
            frame = frame[frame["step"].notna()].reset_index(drop=True)
            frame["step"] = integer_series(frame["step"].tolist())
        frame = frame.sort_values([CORE_TYPE, "core", "step"], kind="stable", ignore_index=True)
        is_mixed = len(set(kinds)) > 1
        frame = frame if is_mixed else frame.drop(columns=CORE_TYPE)
        frame.attrs = {"counted_steps": not has_steps, "core_type": "" if is_mixed else kinds[0]}
        frame.attrs |= self.account.as_attributes()
        return frame
