"""A long inner loop, kept as one row per outer unit until someone looks inside."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.basics.arith import Column, expand
from explorer.basics.quantities import WorkUnit
from explorer.core.formula.replacements import Formulas
from explorer.core.formula.table import Table


@dataclass(frozen=True, eq=False)
class FoldedLoop:
    """A loop that runs `counts[row]` times for each row of an outer table. `unit` names one iteration.

    `indices(rows, turns)` gives the loop indices, `core` and `step` included, of iteration `turns[i]` of `rows[i]`.
    `edges` gives the iterations in which the built-in formulas take their extreme values. If `edges_suffice`, a loop
    that is sound there is sound throughout. At most `max_walked` iterations are ever checked one by one.
    A loop is `known_sound` if the kernel's tests prove that it has no fault; then no iteration is checked.
    """

    formulas: Formulas
    unit: WorkUnit
    counts: Column
    indices: Callable[[Column, Column], dict[str, Column]]
    edges: Callable[[], Iterable[Table]]
    edges_suffice: bool
    max_walked: int
    stretch_length: int = 100_000
    known_sound: bool = False

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    def unfold(self, rows: Column, turns: Column | None = None, only: Iterable[str] | None = None) -> Table:
        """A table of iteration `turns[i]` of `rows[i]`, or of all iterations of those rows."""
        if turns is None:
            owner, turns = expand(self.counts[rows])
            rows = rows[owner]
        return self.formulas.table(self.indices(rows, turns), only)

    def stretches(self, rows: Column | None = None, only: Iterable[str] | None = None) -> Iterator[Table]:
        """All iterations of all rows, or of the given ones, in tables of bounded size."""
        rows = np.arange(len(self.counts)) if rows is None else rows
        ends = np.cumsum(self.counts[rows])
        for start in range(0, int(ends[-1]) if len(ends) else 0, self.stretch_length):
            numbers = np.arange(start, min(start + self.stretch_length, ends[-1]))
            owner = ends.searchsorted(numbers, "right")
            yield self.unfold(rows[owner], numbers - ends[owner] + self.counts[rows[owner]], only)
