"""The units of work of a plan: which core runs which, in which order, and with which values."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from explorer.basics.arith import Column, Mask
from explorer.basics.errors import CaseError
from explorer.basics.limits import MAX_BLOCKS, MAX_CORES
from explorer.basics.messages import Message
from explorer.basics.quantities import TASK, TILE, WorkUnit
from explorer.core.accesses.folding import FoldedLoop
from explorer.core.formula.ctypes import narrowest_type
from explorer.core.formula.replacements import Formulas
from explorer.core.formula.table import Table

CoreKind = Literal["cubeCores", "vectorCores"]
_STEP_BITS = 50
_MOST_SEARCHED_ITERATIONS = 500_000


def _keys(cores: Column, steps: Column) -> Column:
    """One number per (core, step), in the order of the blocks. -1 where no plan could have that block."""
    possible = (cores >= 0) & (cores < MAX_CORES) & (steps >= 0) & (steps < 2**_STEP_BITS)
    return np.where(possible, (cores << _STEP_BITS) + steps, -1)


@dataclass(frozen=True, eq=False)
class Blocks:
    """A table with one row per block, sorted by `core` and `step`. `loop` is a folded loop inside each row.

    The formula `tail` is not 0 in a block that is cut short. The formula `work` gives a row's load; without one, the
    load is what the row moves to and from GM.
    """

    table: Table
    formulas: Formulas = field(default_factory=Formulas)
    core_kind: CoreKind = "vectorCores"
    unit: WorkUnit = TILE
    tail: str = "0"
    work: str | None = None
    loop: FoldedLoop | None = None
    # Whether the iterations of `loop` are the blocks, and a row of `table` stands for several.
    is_folded: ClassVar[bool] = False

    @property
    def count(self) -> int:
        return self.table.rows

    @property
    def row_unit(self) -> WorkUnit:
        return self.unit

    @property
    def first_steps(self) -> Column:
        """The step of each row's first block."""
        return self.table["step"]

    def frame(self) -> pd.DataFrame:
        return self.table.frame()

    def tables(self) -> Iterator[Table]:
        """All blocks, in stretches of bounded size."""
        return iter([self.table])

    def tails(self) -> Mask:
        return self.table.evaluate(self.tail) != 0

    def rows_of(self, cores: Column, steps: Column) -> Column:
        """The row that holds each (core, step), or -1."""
        if cores is self.table.indices["core"] and steps is self.table.indices["step"]:
            return self.table.positions
        if not self.table.rows:
            return np.full(len(cores), -1)
        first, last = self._key_ranges
        wanted = _keys(cores, steps)
        rows = first.searchsorted(wanted, "right") - 1
        return np.where((rows >= 0) & (wanted <= last[rows]), rows, -1)

    def row_of(self, core: int, step: int) -> int:
        cores = self.table["core"]
        start, stop = (int(cores.searchsorted(min(max(core, -1), MAX_CORES), side)) for side in ("left", "right"))
        row = start + int(self.table["step"][start:stop].searchsorted(min(max(step, -1), 2**_STEP_BITS)))
        if row == stop or self.first_steps[row] > step:
            reason = Message("this plan has no tile at core {core}, step {step}", core=core, step=step)
            raise CaseError("step" if stop > start else "core", reason)
        return row

    def find(self, cores: Column, steps: Column) -> tuple[Mask, Table]:
        """Which of the (core, step) pairs exist, and a table of those that do."""
        rows = self.rows_of(cores, steps)
        return rows >= 0, self._subset(rows[rows >= 0], steps[rows >= 0])

    def one(self, core: int, step: int) -> Table:
        """A table of that block alone."""
        return self._subset(np.array([self.row_of(core, step)]), np.array([step]))

    def explain(self, name: str, core: int, step: int) -> str:
        """A formula of a loop inside the block is explained for its last iteration."""
        table = self.one(core, step)
        if self.loop and name not in table.values and name in self.formulas.texts:
            rows = np.array([self.row_of(core, step)])
            table = self.loop.unfold(rows, self.loop.counts[rows] - 1)
        return table.explain(name, 0)

    def extreme_tables(self) -> Iterator[Table]:
        """Tables in which every formula takes its extreme values."""
        yield self.table
        if self.loop:
            yield from self.loop.stretches() if self.loop.total <= _MOST_SEARCHED_ITERATIONS else self.loop.edges()

    def formula_ranges(self) -> pd.DataFrame:
        found: dict[str, dict[str, Any]] = {}
        for table in self.extreme_tables():
            for name, expression in table.formulas.items():
                low, high = table.true_range(name)
                row = found.setdefault(name, {"formula": expression.text, "type": str(table.values[name].ctype)})
                row |= {"low": min(low, row.get("low", 0)), "high": max(high, row.get("high", 0))}
                row["narrowest"] = str(narrowest_type(row["low"], row["high"]) or "none")
        columns = ["formula", "type", "low", "high", "narrowest"]
        return pd.DataFrame(list(found.values()), pd.Index(list(found), name="name"), columns, dtype=object)

    @cached_property
    def changed_rows(self) -> Mask:
        """The rows in which a replaced formula has another value than the built-in one."""
        changed = np.zeros(self.table.rows, bool)
        for table in self.extreme_tables() if self.formulas.replaced else ():
            built_in = self.formulas.restored(table)
            for name in table.formulas.keys() & self.formulas.replaced:
                differs = table.values[name].data != built_in[name]
                changed[self.rows_of(table["core"][differs], table["step"][differs])] = True
        return changed

    def _subset(self, rows: Column, steps: Column) -> Table:
        return self.table.subset(rows)

    @cached_property
    def _key_ranges(self) -> tuple[Column, Column]:
        return _keys(self.table["core"], self.first_steps), _keys(self.table["core"], self.table["step"])


@dataclass(frozen=True, eq=False, kw_only=True)
class FoldedBlocks(Blocks):
    """Blocks that are the iterations of `loop`. `table` has one row per task, taken at its last iteration."""

    loop: FoldedLoop = field()
    is_folded = True

    @property
    def count(self) -> int:
        return self.loop.total

    @property
    def row_unit(self) -> WorkUnit:
        return TASK

    @cached_property
    def first_steps(self) -> Column:
        return self.table["step"] - self.loop.counts + 1

    def frame(self) -> pd.DataFrame:
        if self.count > MAX_BLOCKS:
            reason = Message(
                "has {count:,} rows, and the limit is {limit:,}. The command `tiling-explorer blocks` can print any "
                "number of rows",
                count=self.count,
                limit=MAX_BLOCKS,
            )
            raise CaseError("blocks", reason)
        return self.loop.unfold(self.table.positions).frame()

    def tables(self) -> Iterator[Table]:
        return self.loop.stretches() if self.count else super().tables()

    def numbers(self, table: Table) -> Column:
        """The row in `frame()` of each block of `table`."""
        rows = self.rows_of(table["core"], table["step"])
        return np.cumsum(self.loop.counts)[rows] - 1 - (self.table["step"][rows] - table["step"])

    def _subset(self, rows: Column, steps: Column) -> Table:
        return self.loop.unfold(rows, steps - self.first_steps[rows])
