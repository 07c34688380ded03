"""The key loop, folded: a row per task, and tiles only for the tasks that someone looks into."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from explorer.basics.arith import Column, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.basics.quantities import TILE
from explorer.core.accesses.folding import FoldedLoop
from explorer.core.accesses.log import FoldedLog
from explorer.core.accesses.records import Records
from explorer.core.accesses.sites import FormulaSite, records_of
from explorer.core.formula.replacements import Formulas
from explorer.core.formula.table import Rows, Table, needed_formulas
from explorer.kernels.flash_attention.schedule import count_on_each_core
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.tiling import AttentionTiling

TILES_AT_ONCE = 100_000
MAX_TILES_PER_TASK = 2**26
MAX_WALKED_TILES = 20_000_000
MAX_COUNTED_TILES = 100_000_000
TILE_INDICES = {"step", "s2LoopCount", "tasksBefore"}


class Tasks:
    """The tasks of all cores. `all_tasks` and `tile_counts` include those without a tile; the other members do not."""

    def __init__(self, formulas: Formulas, tasks: dict[str, Column]) -> None:
        self.all_tasks = tasks
        bounding, used = needed_formulas(formulas.texts, ["s2LoopLimit"])
        if inner := used & TILE_INDICES:
            reason = Message("determines the number of tiles, so it cannot depend on {name}", name=min(inner))
            raise CaseError("formulas.s2LoopLimit", reason)
        limits = Table(formulas.constants, tasks, bounding)["s2LoopLimit"]
        if (most := int(limits.max(initial=0)) + 1) > MAX_TILES_PER_TASK:
            reason = Message(
                "gives a task {count:,} tiles; the limit is {limit:,}", count=most, limit=MAX_TILES_PER_TASK
            )
            raise CaseError("formulas.s2LoopLimit", reason)
        self.tile_counts = np.maximum(limits, -1) + 1
        self.idle_count = int(np.count_nonzero(self.tile_counts == 0))
        busy = np.flatnonzero(self.tile_counts) if self.idle_count else slice(None)
        self.counts = self.tile_counts[busy]
        self.columns = {name: column[busy] for name, column in tasks.items()}
        self.first_steps = count_on_each_core(self.columns["core"], self.counts)
        self.columns["tasksBefore"] = count_on_each_core(self.columns["core"], np.ones_like(self.counts))

    def indices(self, tasks: Rows, loop_counts: Column) -> dict[str, Column]:
        """The loop indices of tile `loop_counts[i]` of task `tasks[i]`."""
        found = {"core": self.columns["core"][tasks], "step": self.first_steps[tasks] + loop_counts}
        return found | {name: column[tasks] for name, column in self.columns.items()} | {"s2LoopCount": loop_counts}


def inner_edges(tasks: Tasks, last_tiles: Table, shape: Shape, tiling: AttentionTiling, rows: Rows) -> list[Column]:
    """s2LoopCount of each task's first tile, its last but one, and those on either side of the shared prefix's end."""
    last = tasks.counts[rows] - 1
    loop_counts = [0 * last, last - 1]
    if shape.shared_keys:
        own = ceil_div(shape.shared_keys - last_tiles["s2StartIdx"][rows], tiling.s2BaseSize)
        loop_counts += [own - 1, own]
    return [np.clip(count, 0, last) for count in loop_counts]


def key_loop(formulas: Formulas, tasks: Tasks, last_tiles: Table, shape: Shape, tiling: AttentionTiling) -> FoldedLoop:
    def edges() -> Iterator[Table]:
        yield last_tiles
        for count in inner_edges(tasks, last_tiles, shape, tiling, slice(None)):
            yield last_tiles.moved(s2LoopCount=count, step=tasks.first_steps + count)

    # The built-in offsets move one way along the key loop, unless pages or huge mask windows are involved.
    small_windows = tiling.s1BaseSize + tiling.s2BaseSize <= 1024
    edges_suffice = small_windows and not formulas.given and not shape.paged
    return FoldedLoop(
        formulas, TILE, tasks.counts, tasks.indices, edges, edges_suffice, MAX_WALKED_TILES, TILES_AT_ONCE
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class AttentionLog(FoldedLog):
    """The access log of flash_attention. `sites` are the declarations behind `records`, in the same order."""

    sites: list[FormulaSite]
    inner_edges: Callable[[Rows], list[Column]]

    def issued(self) -> Iterator[Records]:
        """Q stays on chip for all tiles of a task, and the outputs are written once. So `records` answers for those."""
        if self.blocks.count > MAX_COUNTED_TILES:
            reason = Message(
                "can be counted for at most {limit:,} tiles, and this plan has {count:,}",
                limit=MAX_COUNTED_TILES,
                count=self.blocks.count,
            )
            raise CaseError("figures", reason)
        repeated = [site for site in self.sites if site.mode == "read" and not site.buffer.startswith("query")]
        yield from (records for site, records in zip(self.sites, self.records, strict=True) if site not in repeated)
        for tiles in self.blocks.loop.stretches(only={name for site in repeated for name in site.uses()}):
            yield from records_of(repeated, self.buffers, tiles)
