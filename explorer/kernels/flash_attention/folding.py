"""The key loop, folded: a row per task, and tiles only for the tasks that someone looks into."""

from collections.abc import Iterator, Mapping

import numpy as np

from explorer.basics.arith import Column, Mask, expand
from explorer.basics.errors import CaseError
from explorer.core.formula.table import Constants, Table, needed_formulas
from explorer.kernels.flash_attention.schedule import count_on_each_core

TILES_AT_ONCE = 100_000
MAX_TILES_PER_TASK = 2**26
_STEP_BITS = 50


class KeyLoops:
    """`all_tasks` and `tile_counts` include the tasks without a tile; `tasks` and `counts` do not."""

    def __init__(self, constants: Constants, tasks: dict[str, Column], formulas: Mapping[str, str]) -> None:
        self.constants, self.formulas, self.all_tasks = constants, formulas, tasks
        bounding, used = needed_formulas(formulas, ["s2LoopLimit"])
        for name in used & {"step", "s2LoopCount", "tasksBefore"}:
            raise CaseError("formulas.s2LoopLimit", f"sets the number of tiles, so it cannot depend on {name}")
        limits = Table(constants, tasks, bounding)["s2LoopLimit"]
        if limits.max(initial=0) >= MAX_TILES_PER_TASK:
            reason = f"gives a task {int(limits.max()) + 1:,} tiles; the limit is {MAX_TILES_PER_TASK:,}"
            raise CaseError("formulas.s2LoopLimit", reason)
        self.tile_counts = np.maximum(limits, -1) + 1
        self.counts = self.tile_counts[self.tile_counts > 0]
        self.tasks = {name: column[self.tile_counts > 0] for name, column in tasks.items()}
        self.first_steps = count_on_each_core(self.tasks["core"], self.counts)
        self.tasks["tasksBefore"] = count_on_each_core(self.tasks["core"], np.ones_like(self.counts))
        self.ends = np.cumsum(self.counts)
        self.total = int(self.counts.sum())

    def indices(self, tasks: Column, loop_counts: Column | None = None) -> dict[str, Column]:
        """The loop indices of tile `loop_counts[i]` of task `tasks[i]`, or of all those tasks' tiles."""
        if loop_counts is None:
            owner, loop_counts = expand(self.counts[tasks])
            tasks = tasks[owner]
        found = {"core": self.tasks["core"][tasks], "step": self.first_steps[tasks] + loop_counts}
        return found | {name: column[tasks] for name, column in self.tasks.items()} | {"s2LoopCount": loop_counts}

    def tiles(self, tasks: Column, loop_counts: Column | None = None) -> Table:
        return Table(self.constants, self.indices(tasks, loop_counts), self.formulas)

    def batches(self, tasks: Column | None = None, formulas: Mapping[str, str] | None = None) -> Iterator[Table]:
        """All tiles of all tasks, or of the given ones, in tables of bounded size."""
        tasks = np.arange(len(self.counts)) if tasks is None else tasks
        ends = np.cumsum(self.counts[tasks])
        for start in range(0, int(ends[-1]) if len(ends) else 0, TILES_AT_ONCE):
            numbers = np.arange(start, min(start + TILES_AT_ONCE, ends[-1]))
            owner = ends.searchsorted(numbers, "right")
            indices = self.indices(tasks[owner], numbers - ends[owner] + self.counts[tasks[owner]])
            yield Table(self.constants, indices, formulas or self.formulas)

    def find(self, cores: Column, steps: Column) -> tuple[Mask, Column, Column]:
        """Which of the (core, step) pairs exist, and the task and s2LoopCount of those that do."""
        plausible = (cores >= 0) & (cores < 2**12) & (steps >= 0) & (steps < 2**_STEP_BITS)
        starts = (self.tasks["core"] << _STEP_BITS) + self.first_steps
        wanted = np.where(plausible, (cores << _STEP_BITS) + steps, -1)
        tasks = starts.searchsorted(wanted, "right") - 1
        loop_counts = wanted - np.append(starts, 0)[tasks]
        found = (tasks >= 0) & (loop_counts < np.append(self.counts, 0)[tasks])
        return found, tasks[found], loop_counts[found]

    def numbers(self, table: Table) -> Column:
        """Each tile's row in `blocks`."""
        _, tasks, loop_counts = self.find(table["core"], table["step"])
        return self.ends[tasks] - self.counts[tasks] + loop_counts
