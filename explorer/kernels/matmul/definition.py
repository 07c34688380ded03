"""The buffers, formulas and accesses of matmul. `table` has a row per output tile; `slices` unfolds the loop over K."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from explorer.basics.arith import Column, align_up, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural
from explorer.basics.quantities import WorkUnit
from explorer.core.accesses.blocks import Blocks
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.folding import FoldedLoop
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.records import Records
from explorer.core.accesses.sites import FormulaSite, records_of
from explorer.core.findings import Finding
from explorer.core.formula.table import Table
from explorer.kernels.matmul import rules
from explorer.kernels.matmul.fields import DEFAULT_TILING, LOOP_FORMULAS, TILE_FORMULAS, Problem
from explorer.kernels.matmul.schedule import deal_tiles, loop_counts, slice_indices
from explorer.planning.definition import FormulaDefinition

_CHECKED_SLICES = 500_000
_COUNTED_SLABS = 20_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class MatmulLog(AccessLog):
    loop: FoldedLoop
    slab_starts: Column

    def issued(self) -> Iterator[Records]:
        if (slabs := self.blocks.count * len(self.slab_starts)) > _COUNTED_SLABS:
            raise CaseError("figures", f"this plan loads {slabs:,} slabs; copies are counted up to {_COUNTED_SLABS:,}")
        batch = ceil_div(_CHECKED_SLICES, len(self.slab_starts))
        for first in range(0, self.blocks.count, batch):
            tiles = self.blocks.table.positions[first : first + batch]
            slices = self.loop.unfold(np.repeat(tiles, len(self.slab_starts)), np.tile(self.slab_starts, len(tiles)))
            yield from records_of(rules.SLAB_SITES, self.buffers, slices)
        yield from self.of_buffer("c")


class Matmul(FormulaDefinition[Problem, dict[str, Any]]):
    core_kind = "cubeCores"
    tail = "mActual != l1M || nActual != l1N"
    work = "mActual * nActual"

    steering = tuple(LOOP_FORMULAS.keys() - {"mmadM"})

    def resolve_tiling(self, given: Mapping[str, Any]) -> dict[str, Any]:
        tiling = DEFAULT_TILING | dict(given)
        tiling["l0K"] = given.get("l0K", min(tiling["l0K"], tiling["l1K"]))
        tiling |= {"mTiles": ceil_div(self.problem.M, tiling["l1M"]), "nTiles": ceil_div(self.problem.N, tiling["l1N"])}
        return tiling | loop_counts(self.problem.K, tiling)

    def declare_buffers(self) -> Iterator[Buffer]:
        problem, stages = self.problem, self.tiling["stages"]
        yield Buffer("a", "float16", (problem.M, problem.K), role="input", axes=("row (M)", "column (K)"))
        yield Buffer("b", "float16", (problem.K, problem.N), role="input", axes=("row (K)", "column (N)"))
        yield Buffer("c", "float16", (problem.M, problem.N), role="output", axes=("row (M)", "column (N)"))
        height, width, slab, part = (align_up(self.tiling[name], 16) for name in ("l1M", "l1N", "l1K", "l0K"))
        yield Buffer("aL1", "float16", (height, slab), "L1", copies=stages)
        yield Buffer("bL1", "float16", (slab, width), "L1", copies=stages)
        yield Buffer("aL0", "float16", (height, part), "L0A", copies=stages)
        yield Buffer("bL0", "float16", (part, width), "L0B", copies=stages)
        yield Buffer("cL0", "float32", (height, width), "L0C")

    def declare_formulas(self) -> dict[str, str]:
        return TILE_FORMULAS | LOOP_FORMULAS

    def schedule(self) -> dict[str, Column]:
        return deal_tiles(self.tiling, self.hardware.cubeCores)

    def declare_sites(self) -> Iterator[FormulaSite]:
        """The slabs of a tile lie side by side, so each operand's loads fold into one box."""
        yield FormulaSite("a", "read", "offsetA", ("mActual", "K"), ("K", 1))
        yield FormulaSite("b", "read", "offsetB", ("K", "nActual"), ("N", 1))
        yield FormulaSite("c", "write", "offsetC", ("mActual", "nActual"), ("N", 1))

    def build_log(self) -> AccessLog:
        tiles, tiling = self.schedule(), self.tiling

        def indices(rows: Column, turns: Column) -> dict[str, Column]:
            return slice_indices({name: column[rows] for name, column in tiles.items()}, turns, tiling)

        counts = np.full(len(tiles["core"]), tiling["slicesPerTile"])
        unit = WorkUnit(
            Message("slice"), Message("slices"), lambda count: Plural("{count:,} slice", "{count:,} slices", count)
        )
        self.loop = FoldedLoop(
            self.formulas,
            unit,
            counts,
            indices,
            lambda: [self.slices(*self._edges())],
            not self.formulas.given,
            _CHECKED_SLICES,
            _CHECKED_SLICES,
        )
        if self.formulas.given:
            self.formulas.require_known_names(self.loop.unfold(np.arange(1), np.arange(1)))
        table = self.formulas.table(tiles, TILE_FORMULAS)
        blocks = Blocks(table, self.formulas, self.core_kind, tail=self.tail, work=self.work, loop=self.loop)
        # Unless the loop was changed, the folded sites have already answered for GM.
        changed = self.formulas.given.keys() & LOOP_FORMULAS.keys()
        inner = (*(rules.SLAB_SITES if changed else ()), *rules.ON_CHIP_SITES)
        return MatmulLog(
            self.buffers,
            blocks,
            records_of(self.declare_sites(), self.buffers, table),
            partial(records_of, inner, self.buffers, inner_loop=True),
            loop=self.loop,
            slab_starts=np.arange(tiling["slabsPerTile"]) * tiling["slicesPerSlab"],
        )

    def slices(self, tiles: Column, turns: Column | None = None) -> Table:
        """A row per slice of the given rows of `table`; `turns` picks some of each tile's slices."""
        if turns is None:
            return self.loop.unfold(tiles)
        return self.loop.unfold(np.repeat(tiles, len(turns)), np.tile(turns, len(tiles)))

    def own_findings(self) -> Iterator[Finding]:
        yield from (illegal_sizes := list(rules.tile_sizes(self.tiling)))
        is_walked = self.formulas.given and self.loop.total <= _CHECKED_SLICES
        slices = self.slices(self.table.positions) if is_walked else self.slices(*self._edges())
        yield from rules.field_ranges(slices, self.problem, self.hardware.arch)
        if self.formulas.given or illegal_sizes:
            yield from rules.operands(slices)

    def _edges(self) -> tuple[Column, Column]:
        """The built-in formulas take their extreme values in corner tiles, at the ends of the first and last slab."""
        tiling = self.tiling
        on_edge = [(self.table[f"{axis}Idx"] % max(tiling[f"{axis}Tiles"] - 1, 1)) == 0 for axis in "mn"]
        per_slab, last = tiling["slicesPerSlab"], tiling["slicesPerTile"] - 1
        turns = sorted({0, min(1, last), min(per_slab - 1, last), last // per_slab * per_slab, last})
        return np.flatnonzero(on_edge[0] & on_edge[1]), np.array(turns)
