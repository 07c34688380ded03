"""A user's rows held against the plan's blocks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explorer.basics.arith import Column, Mask
from explorer.basics.errors import CaseError, quoted, unknown
from explorer.basics.messages import Message, Plural, verbatim
from explorer.basics.quantities import TILE, row_count
from explorer.core.accesses.blocks import Blocks
from explorer.core.accesses.boxes import FAR
from explorer.core.formula.table import Table
from explorer.offsets.columns import (
    CORE_TYPE,
    LEFT_OUT,
    Printed,
    comparable_names,
    exact_values,
    integer_series,
    match_columns,
    normalize_name,
    planned_values,
)
from explorer.offsets.gaps import lost_tails, unread_input, unseen_tails
from explorer.offsets.rows import identify_steps, steps_per_core


@dataclass
class Comparison:
    """`table` has the plan's block for each row of `printed`, whose columns go by the plan's names.

    `extra` holds the cores and steps of printed rows that the plan does not have. `unread` is input that the reader
    left out although it could matter, and `uncompared` is what was read but has no counterpart in the plan.
    """

    blocks: Blocks
    table: Table
    printed: dict[str, Printed]
    matched: dict[str, str]
    unmatched: list[str]
    extra: tuple[Column, Column]
    notes: list[Message]
    unread: list[Message]
    uncompared: list[Message]

    @cached_property
    def wrong(self) -> dict[str, Mask]:
        """The differing rows of each column that has any."""
        masks = {name: column.differs(planned_values(self.table, name)) for name, column in self.printed.items()}
        return {name: mask for name, mask in masks.items() if mask.any()}

    @cached_property
    def wrong_rows(self) -> Mask:
        return np.logical_or.reduce([np.zeros(self.table.rows, bool), *self.wrong.values()])

    @property
    def differs(self) -> bool:
        return bool(self.wrong or self.extra[0].size)

    @property
    def ok(self) -> bool:
        return not (self.differs or self.unread or self._lost_tails)

    @cached_property
    def gaps(self) -> list[Message]:
        """All that could hide a difference. Only without any is an agreement complete."""
        tails = self._lost_tails or (unseen_tails(self.blocks, self.table) if self.missing else None)
        return [*self.unread, *self.uncompared, *([tails] if tails else [])]

    @cached_property
    def _lost_tails(self) -> Message | None:
        return lost_tails(self.blocks, self.table, self.missing)

    @cached_property
    def missing(self) -> int:
        """Blocks of the plan that were not printed."""
        repeats = (np.diff(self.table["core"]) == 0) & (np.diff(self.table["step"]) == 0)
        return self.blocks.count - self.table.rows + int(repeats.sum())

    @cached_property
    def differences(self) -> pd.DataFrame:
        """A row that the plan lacks appears under the column `step`, with nothing expected."""
        cores, steps = (column.tolist() for column in self.extra)
        names, expected, actual = ["step"] * len(cores), [None] * len(cores), list(steps)
        for name, mask in self.wrong.items():
            cores += self.table["core"][mask].tolist()
            steps += self.table["step"][mask].tolist()
            names += [name] * int(mask.sum())
            expected += planned_values(self.table, name)[mask].tolist()
            actual += self.printed[name].values[mask].tolist()
        places = {"core": integer_series(cores), "step": integer_series(steps), "column": pd.Series(names, dtype=str)}
        frame = pd.DataFrame(places | {"expected": integer_series(expected), "actual": integer_series(actual)})
        return frame.drop_duplicates().sort_values(["core", "step"], kind="stable", ignore_index=True)

    def verdict(self) -> Message:
        rows = Plural("{count:,} compared row", "{count:,} compared rows", self.table.rows)
        if wrong := int(self.wrong_rows.sum()):
            return Plural(
                "{count:,} of {rows} differs, in {names}.",
                "{count:,} of {rows} differ, in {names}.",
                wrong,
                rows=rows,
                names=", ".join(self.wrong),
            )
        columns = Plural("{count:,} column", "{count:,} columns", len(self.printed))
        if extra := self.extra[0].size:
            return Plural(
                "No difference in {rows} and {columns}, but {count:,} other printed row is not in the plan.",
                "No difference in {rows} and {columns}, but {count:,} other printed rows are not in the plan.",
                extra,
                rows=rows,
                columns=columns,
            )
        if self.gaps:
            return Message(
                "No difference in {rows} and {columns}, but the comparison is incomplete.", rows=rows, columns=columns
            )
        return Message("No difference in {rows} and {columns}.", rows=rows, columns=columns)

    def remarks(self) -> list[Message]:
        """Everything that was not compared."""
        lines = list(self.gaps)
        cores, steps = self.extra
        if cores.size:
            lines.append(
                Message(
                    "Not in the plan: {rows}. The first is core {core}, step {step}. Check the loop bounds and the "
                    "tiling.",
                    rows=row_count(cores.size),
                    core=cores[0],
                    step=steps[0],
                )
            )
        if self.missing and not self._lost_tails:
            total = TILE.counted(self.blocks.count)
            lines.append(
                Message("Not printed, so not compared: {missing:,} of {blocks}.", missing=self.missing, blocks=total)
            )
        for name, column in self.printed.items():
            if absent := int((~column.present).sum()):
                lines.append(Message("{name} has no value in {rows}.", name=name, rows=row_count(absent)))
        return list(dict.fromkeys([*lines, *self.notes]))

    def report(self, row: int) -> list[Message]:
        """The wrong values of one row, each with its formula and numbers."""
        lines = []
        for name in (name for name, mask in self.wrong.items() if mask[row]):
            actual, expected = int(self.printed[name].values[row]), int(planned_values(self.table, name)[row])
            lines.append(
                Message(
                    "{name} is {actual}, expected {expected} ({error:+})",
                    name=name,
                    actual=actual,
                    expected=expected,
                    error=actual - expected,
                )
            )
            if name in self.table.formulas:
                lines.append(verbatim(f"  {self.table.explain(name, row)}"))
        return lines


def _not_compared(name: str, known: list[str]) -> Message:
    """Without a near name, the list of all known ones would bury the other remarks."""
    reason = unknown(Message("column"), name, known)
    if "nearest" in reason.values:
        return Message("Not compared: {reason}", reason=reason)
    return Message(
        "Not compared: unknown column {name}. Rename it to a column of the plan, or ignore it.", name=quoted(name)
    )


def compare(blocks: Blocks, frame: pd.DataFrame, rename: Mapping[str, str] | None = None) -> Comparison:
    if not isinstance(frame, pd.DataFrame):
        reason = Message("is a {type}, not a DataFrame; use read_blocks(path) to create one", type=type(frame).__name__)
        raise CaseError("frame", reason)
    attributes, rename = frame.attrs, rename or {}
    notes = list(attributes.get("notes", ()))
    uncompared: list[Message] = []
    frame = frame.rename(columns=str)
    frame.attrs = {}  # pandas would copy them at every step
    repeated = frame.columns[frame.columns.duplicated()]
    if len(repeated):
        raise CaseError("frame", Message("has two columns called {name}", name=quoted(repeated[0])))
    frame, kind = (
        _one_core_type(blocks, frame, uncompared) if CORE_TYPE in frame else (frame, attributes.get("core_type"))
    )
    matched = match_columns(list(frame.columns), blocks.table, rename, attributes.get("unread_names", ()))
    printed = {ours: exact_values(frame[theirs]) for theirs, ours in matched.items() if ours != LEFT_OUT}
    unmatched = [name for name in frame.columns if name not in matched and normalize_name(name) != "step"]
    if "core" not in printed:
        raise CaseError("core", Message("no column contains the core index; rename your column with yourName=core"))
    printers = cores = _positions("core", printed.pop("core"))
    has_steps = "step" in printed and not (attributes.get("counted_steps") and matched.get("step") == "step")
    counted_steps = np.asarray(pd.Series(cores).groupby(cores).cumcount(), np.int64)
    steps = _positions("step", printed.pop("step")) if "step" in printed else counted_steps
    uncompared += [_not_compared(name, comparable_names(blocks.table)) for name in unmatched]
    if empty := [name for name, column in printed.items() if not column.present.any()]:
        uncompared.append(Message("Not compared, because no row has a value: {names}.", names=", ".join(empty)))
    printed = {name: column for name, column in printed.items() if name not in empty}
    if not printed:
        yours, ours = ", ".join(name[:40] for name in unmatched[:12]), ", ".join(list(blocks.table.formulas)[:40])
        reason = Message(
            "none of your columns matches a column of the plan. Rename them with yourName=planName. Your columns: "
            "{yours}. The plan's columns: {ours}",
            yours=yours or Message("none"),
            ours=ours,
        )
        raise CaseError("columns", reason)
    if kind == "AIV" and blocks.core_kind == "cubeCores":
        if cores.max() >= len(steps_per_core(blocks)):
            cores = cores // 2
            notes.append(Message("The prints are from vector cores: AIV n is compared with cube core n / 2."))
        else:
            notes.append(Message("The prints are from vector cores: AIV n is compared with cube core n."))
    if not has_steps:
        steps, remarks = identify_steps(blocks, printers, cores, steps, printed)
        notes += remarks

    order = np.lexsort((steps, cores))
    found, table = blocks.find(cores[order], steps[order])
    printed = {name: column.take(order[found]) for name, column in printed.items()}
    if not any(column.present.any() for column in printed.values()):
        reason = Message(
            "none of the printed rows is a tile of this plan (the first is core {core}, step {step}); check that the "
            "case has the shapes and tiling of your launch",
            core=cores[order[0]],
            step=steps[order[0]],
        )
        raise CaseError("rows", reason)
    extra = cores[order[~found]], steps[order[~found]]
    unread = unread_input(attributes, blocks.table, printed, rename)
    return Comparison(blocks, table, printed, matched, unmatched, extra, notes, unread, uncompared)


def _one_core_type(blocks: Blocks, frame: pd.DataFrame, notes: list[Message]) -> tuple[pd.DataFrame, str]:
    """Of prints from both kinds of core, those from the kind that the plan's `core` counts."""
    ours, other = ("AIC", "AIV") if blocks.core_kind == "cubeCores" else ("AIV", "AIC")
    foreign = (frame[CORE_TYPE] == other).to_numpy(bool, na_value=False)
    if foreign.all():
        return frame.drop(columns=CORE_TYPE), other
    if foreign.any():
        rows = row_count(int(foreign.sum()))
        notes.append(
            Message(
                "Not compared: {rows} from {other} cores, because the plan uses {ours} cores.",
                rows=rows,
                other=other,
                ours=ours,
            )
        )
    return frame[~foreign].drop(columns=CORE_TYPE), ours


def _positions(name: str, column: Printed) -> Column:
    if not column.present.all():
        raise CaseError(name, Message("is empty in row {row:,}", row=int(column.present.argmin())))
    too_large = column.values[(column.values >= FAR) | (column.values <= -FAR)]
    if too_large.size:
        raise CaseError(name, Message("{value} is too large to be a {name}", value=too_large[0], name=name))
    return column.values.astype(np.int64)
