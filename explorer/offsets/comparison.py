"""A user's rows held against the plan's blocks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from explorer.basics.arith import Column, Mask
from explorer.basics.errors import CaseError, counted, quoted, unknown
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
from explorer.offsets.rows import identify_steps, steps_per_core

if TYPE_CHECKING:
    from explorer.planning.plan import Plan


@dataclass
class Comparison:
    """`table` has the plan's block for each row of `printed`, whose columns go by the plan's names.

    `extra` holds the cores and steps of printed rows that the plan does not have.
    """

    plan: "Plan[Any]"
    table: Table
    printed: dict[str, Printed]
    matched: dict[str, str]
    unmatched: list[str]
    extra: tuple[Column, Column]
    notes: list[str]

    @cached_property
    def wrong(self) -> dict[str, Mask]:
        """The differing rows of each column that has any."""
        masks = {name: column.differs(planned_values(self.table, name)) for name, column in self.printed.items()}
        return {name: mask for name, mask in masks.items() if mask.any()}

    @cached_property
    def wrong_rows(self) -> Mask:
        return np.logical_or.reduce([np.zeros(self.table.rows, bool), *self.wrong.values()])

    @property
    def ok(self) -> bool:
        return not self.wrong and not self.extra[0].size

    @cached_property
    def missing(self) -> int:
        """Blocks of the plan that were not printed."""
        repeats = (np.diff(self.table["core"]) == 0) & (np.diff(self.table["step"]) == 0)
        return self.plan.block_count - self.table.rows + int(repeats.sum())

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

    def verdict(self) -> str:
        rows, wrong = counted(self.table.rows, "compared row"), int(self.wrong_rows.sum())
        if wrong:
            return f"{wrong:,} of {rows} differ{'s' * (wrong == 1)}, in {', '.join(self.wrong)}."
        extra = f", but the plan lacks {counted(self.extra[0].size, 'other row')}" if self.extra[0].size else ""
        return f"No difference in {rows} and {counted(len(self.printed), 'column')}{extra}."

    def remarks(self) -> list[str]:
        """Everything that was not compared."""
        known = comparable_names(self.table)
        lines = [f"Not compared: {unknown('column', name, known).partition('; known')[0]}" for name in self.unmatched]
        cores, steps = self.extra
        if cores.size:
            first = f"first core {cores[0]}, step {steps[0]}"
            lines.append(
                f"Not in the plan: {counted(cores.size, 'row')}, {first}. Check the loop bounds and the tiling."
            )
        if self.missing:
            lines.append(
                f"Not printed, which is no fault: {self.missing:,} of {counted(self.plan.block_count, 'block')}."
            )
        return [*lines, *self.notes]

    def report(self, row: int) -> list[str]:
        """The wrong values of one row, each with its formula and numbers."""
        lines = []
        for name in (name for name, mask in self.wrong.items() if mask[row]):
            actual, expected = int(self.printed[name].values[row]), int(planned_values(self.table, name)[row])
            lines.append(f"{name} is {actual}, expected {expected} ({actual - expected:+})")
            lines += [f"  {self.table.explain(name, row)}"] if name in self.table.formulas else []
        return lines


def compare(plan: "Plan[Any]", frame: pd.DataFrame, rename: Mapping[str, str] | None = None) -> Comparison:
    if not isinstance(frame, pd.DataFrame):
        raise CaseError("frame", f"is a {type(frame).__name__}, not a DataFrame; read_blocks(path) makes one")
    notes = list(frame.attrs.get("notes", ()))
    frame = frame.rename(columns=str)
    for name in frame.columns[frame.columns.duplicated()]:
        raise CaseError("frame", f"has two columns called {quoted(name)}")
    frame, kind = _one_core_type(plan, frame, notes)
    matched = match_columns(list(frame.columns), plan.table, rename or {})
    printed = {ours: exact_values(frame[theirs]) for theirs, ours in matched.items() if ours != LEFT_OUT}
    unmatched = [name for name in frame.columns if name not in matched and normalize_name(name) != "step"]
    if "core" not in printed:
        raise CaseError("core", "no column gives the core; rename yours: yourName=core")
    printers = cores = _positions("core", printed.pop("core"))
    has_steps = "step" in printed and not (frame.attrs.get("counted_steps") and matched.get("step") == "step")
    counted_steps = np.asarray(pd.Series(cores).groupby(cores).cumcount(), np.int64)
    steps = _positions("step", printed.pop("step")) if "step" in printed else counted_steps
    printed = {name: column for name, column in printed.items() if column.present.any()}
    if not printed:
        yours, ours = ", ".join(name[:40] for name in unmatched[:12]), ", ".join(list(plan.table.formulas)[:40])
        raise CaseError(
            "columns", f"no values match a column of the plan. Yours: {yours or 'none'}. The plan's: {ours}"
        )
    if kind == "AIV" and plan.kernel.cores == "cubeCores":
        is_paired = cores.max() >= len(steps_per_core(plan))
        cores = cores // 2 if is_paired else cores
        notes.append(f"The prints are from vector cores: AIV n is held against cube core n{' / 2' * bool(is_paired)}.")
    if not has_steps:
        steps, remarks = identify_steps(plan, printers, cores, steps, printed)
        notes += remarks

    order = np.lexsort((steps, cores))
    found, table = plan.blocks_at(cores[order], steps[order])
    printed = {name: column.take(order[found]) for name, column in printed.items()}
    if not any(column.present.any() for column in printed.values()):
        first = f"the first is core {cores[order[0]]}, step {steps[order[0]]}"
        raise CaseError("rows", f"no row with a value is a block of this plan ({first}); is this the right case?")
    return Comparison(plan, table, printed, matched, unmatched, (cores[order[~found]], steps[order[~found]]), notes)


def _one_core_type(plan: "Plan[Any]", frame: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, str]:
    """Of prints from both kinds of core, those from the kind that the plan's `core` counts."""
    if CORE_TYPE not in frame:
        return frame, frame.attrs.get("core_type", "")
    ours, other = ("AIC", "AIV") if plan.kernel.cores == "cubeCores" else ("AIV", "AIC")
    foreign = (frame[CORE_TYPE] == other).to_numpy(bool, na_value=False)
    if foreign.all():
        return frame.drop(columns=CORE_TYPE), other
    if foreign.any():
        notes.append(f"Not compared: {counted(int(foreign.sum()), 'row')} from {other}; the plan's cores are {ours}.")
    return frame[~foreign].drop(columns=CORE_TYPE), ours


def _positions(name: str, column: Printed) -> Column:
    if not column.present.all():
        raise CaseError(name, f"is empty in row {int(column.present.argmin()):,}")
    for value in column.values[(column.values >= FAR) | (column.values <= -FAR)][:1]:
        raise CaseError(name, f"{value} is too large to be a {name}")
    return column.values.astype(np.int64)
