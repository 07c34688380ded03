"""The buffers, formulas and access log of matmul. `table` has a row per output tile; the loop over K is folded."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explorer.basics.arith import Column, align_up, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.basics.quantities import SLICE
from explorer.core.accesses.blocks import Blocks
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.folding import FoldedLoop
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.pipeline import CubeWork, logged_cube_work, product_work, slice_depths
from explorer.core.accesses.records import Records
from explorer.core.accesses.sites import FormulaSite, records_of
from explorer.core.findings import Finding
from explorer.core.formula.table import Table
from explorer.kernels.matmul import rules
from explorer.kernels.matmul.accesses import LoopAccesses
from explorer.kernels.matmul.fields import DEFAULT_TILING, LOOP_FORMULAS, TILE_FORMULAS, Problem, TilingValues
from explorer.kernels.matmul.schedule import assign_tiles, loop_counts, slice_indices
from explorer.planning.definition import FormulaDefinition

_CHECKED_SLICES = 500_000
_COUNTED_SLABS = 20_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class MatmulLog(AccessLog):
    """A log whose `records` of a and b sum up the loads of each tile. `slab_starts` are the turns that load a slab."""

    loop: FoldedLoop
    accesses: LoopAccesses
    slab_starts: Column

    def issued(self) -> Iterator[Records]:
        if (slabs := self.blocks.count * len(self.slab_starts)) > _COUNTED_SLABS:
            reason = Message(
                "this plan has {slabs:,} L1 steps; copies can be counted for at most {limit:,}",
                slabs=slabs,
                limit=_COUNTED_SLABS,
            )
            raise CaseError("figures", reason)
        batch = ceil_div(_CHECKED_SLICES, len(self.slab_starts))
        for first in range(0, self.blocks.count, batch):
            tiles = self.blocks.table.positions[first : first + batch]
            slices = self.loop.unfold(np.repeat(tiles, len(self.slab_starts)), np.tile(self.slab_starts, len(tiles)))
            yield from self.accesses.slab_loads(slices)
        yield from self.of_buffer("c")


class Matmul(FormulaDefinition[Problem, TilingValues]):
    """The matmul for one case."""

    core_kind = "cubeCores"
    tail = "mActual != l1M || nActual != l1N"
    work = "mActual * nActual"
    harmless = ("mmadM", "mRound", "nRound")

    def resolve_tiling(self, given: Mapping[str, Any]) -> TilingValues:
        fields = DEFAULT_TILING | dict(given)
        fields["l0K"] = given.get("l0K", min(fields["l0K"], fields["l1K"]))
        return TilingValues(
            **fields,
            mTiles=ceil_div(self.problem.M, fields["l1M"]),
            nTiles=ceil_div(self.problem.N, fields["l1N"]),
            **loop_counts(self.problem.K, fields["l1K"], fields["l0K"]),
        )

    def declare_buffers(self) -> Iterator[Buffer]:
        problem, tiling, stages = self.problem, self.tiling, self.tiling.stages
        m_rows, k_rows = Message("row (M)"), Message("row (K)")
        k_columns, n_columns = Message("column (K)"), Message("column (N)")
        yield Buffer("a", "float16", (problem.M, problem.K), role="input", axes=(m_rows, k_columns))
        yield Buffer("b", "float16", (problem.K, problem.N), role="input", axes=(k_rows, n_columns))
        yield Buffer("c", "float16", (problem.M, problem.N), role="output", axes=(m_rows, n_columns))
        height, width, slab, part = (align_up(side, 16) for side in (tiling.l1M, tiling.l1N, tiling.l1K, tiling.l0K))
        yield Buffer("aL1", "float16", (height, slab), "L1", copies=stages)
        yield Buffer("bL1", "float16", (slab, width), "L1", copies=stages)
        yield Buffer("aL0", "float16", (height, part), "L0A", copies=stages)
        yield Buffer("bL0", "float16", (part, width), "L0B", copies=stages)
        yield Buffer("cL0", "float32", (height, width), "L0C")

    def declare_formulas(self) -> dict[str, str]:
        return TILE_FORMULAS | LOOP_FORMULAS

    def schedule(self) -> dict[str, Column]:
        return assign_tiles(self.tiling, self.hardware.cubeCores)

    def declare_sites(self) -> Iterator[FormulaSite]:
        """The slabs of a tile lie side by side, so each operand's loads fold into one box."""
        yield FormulaSite("a", "read", "offsetA", ("mActual", "K"), ("K", 1))
        yield FormulaSite("b", "read", "offsetB", ("K", "nActual"), ("N", 1))
        yield FormulaSite("c", "write", "offsetC", ("mActual", "nActual"), ("N", 1))

    @property
    def has_built_in_loop(self) -> bool:
        """A tile's offset only shifts its accesses in GM, and the tile's own records cover exactly those."""
        return set(self.formulas.replaced) <= {"offsetA", "offsetB", "offsetC"}

    def build_log(self) -> AccessLog:
        tiles, tiling = self.schedule(), self.tiling

        def indices(rows: Column, turns: Column) -> dict[str, Column]:
            return slice_indices({name: column[rows] for name, column in tiles.items()}, turns, tiling)

        self.loop = FoldedLoop(
            self.formulas,
            SLICE,
            np.full(len(tiles["core"]), tiling.slicesPerTile),
            indices,
            edges=lambda: [self._edges()],
            edges_suffice=self.has_built_in_loop,
            max_walked=_CHECKED_SLICES,
            stretch_length=_CHECKED_SLICES,
            known_sound=self.has_built_in_loop and rules.has_ordinary_sizes(tiling),
        )
        if self.formulas.given:
            self.formulas.require_known_names(self.loop.unfold(np.arange(1), np.arange(1)))
        # A tile's formulas cannot see those of the loop inside it.
        given = {name: text for name, text in self.formulas.given.items() if name not in LOOP_FORMULAS}
        table = replace(self.formulas, built_in=TILE_FORMULAS, given=given).table(tiles, TILE_FORMULAS)
        accesses = LoopAccesses(self.buffers, self.problem, self.hardware.arch, frozenset(self.formulas.given))
        return MatmulLog(
            self.buffers,
            Blocks(table, self.formulas, self.core_kind, tail=self.tail, work=self.work, loop=self.loop),
            records_of(self.declare_sites(), self.buffers, table),
            accesses.records_for,
            loop=self.loop,
            accesses=accesses,
            slab_starts=np.arange(tiling.slabsPerTile) * tiling.slicesPerSlab,
        )

    def cube_work(self) -> CubeWork:
        if self.has_built_in_loop:
            depths = slice_depths(self.problem.K, self.tiling.l1K, self.tiling.l0K)
            return product_work(self.table["mActual"], self.table["nActual"], depths, 16, (2, 2))
        if self.loop.total > self.loop.max_walked or not self.log.records_for:
            return CubeWork()
        return logged_cube_work(self.log.records_for(self.loop.unfold(self.table.positions)))

    def own_findings(self) -> Iterator[Finding]:
        if self.loop.known_sound:
            yield from rules.field_ranges(self._edges(rules.SIZE_NAMES), self.problem, self.hardware.arch)
            return
        yield from rules.tile_sizes(self.tiling)
        is_walked = not self.has_built_in_loop and self.loop.total <= self.loop.max_walked
        slices = self.loop.unfold(self.table.positions) if is_walked else self._edges()
        yield from rules.field_ranges(slices, self.problem, self.hardware.arch)
        yield from rules.operands(slices)

    def _edges(self, only: Iterable[str] | None = None) -> Table:
        """The built-in formulas take their extreme values in corner tiles, at the ends of the first and last slab."""
        tiling, table = self.tiling, self.table
        is_inner = table["mIdx"] % max(tiling.mTiles - 1, 1) + table["nIdx"] % max(tiling.nTiles - 1, 1)
        corners = np.flatnonzero(is_inner == 0)
        per_slab, last = tiling.slicesPerSlab, tiling.slicesPerTile - 1
        turns = sorted({0, min(1, last), min(per_slab - 1, last), last // per_slab * per_slab, last})
        return self.loop.unfold(np.repeat(corners, len(turns)), np.tile(turns, len(corners)), only)
