"""The buffers, formulas and accesses of matmul. `table` has a row per output tile; `slices` unfolds the loop over K."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.basics.arith import Column, Mask, align_up, ceil_div
from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import Access, Site
from explorer.core.checking import checks
from explorer.core.findings import Finding
from explorer.core.formula.table import Table
from explorer.core.running.memory import Machine, Memory
from explorer.core.running.result import Tensors, Tolerance
from explorer.kernels.matmul import rules
from explorer.kernels.matmul.cube import BATCH_DEPTH, Cube
from explorer.kernels.matmul.fields import DEFAULT_TILING, LOOP_FORMULAS, MEANINGS, TILE_FORMULAS, Problem, Tiling
from explorer.kernels.matmul.program import tile_program
from explorer.kernels.matmul.schedule import deal_tiles, loop_counts, unroll
from explorer.planning.kernel import Kernel
from explorer.planning.plan import Plan

_CHECKED_SLICES = 500_000
_COUNTED_SLABS = 20_000_000
_SLICES_AT_ONCE = 16_384


class MatmulPlan(Plan[Problem]):
    kernel = Kernel(
        name="matmul",
        title="Matmul",
        upstream="the helpers of data_movers.h in the loops of hicann/catlass 0dfcf9df",
        default_chip="910B2",
        problem=Problem,
        tiling=Tiling,
        cores="cubeCores",
        hardware_fields=("cubeCores", "l1Size", "l0aSize", "l0bSize", "l0cSize"),
        has_host_tiler=False,
        work="mActual * nActual",
        work_unit="elements of c",
        tail="mActual != l1M || nActual != l1N",
        columns=MEANINGS,
    )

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
        return TILE_FORMULAS

    def schedule(self) -> dict[str, Column]:
        return deal_tiles(self.tiling, self.hardware.cubeCores)

    def tabulate(self, indices: Mapping[str, Column]) -> Table:
        """The case's formulas may belong to either loop. The tiles' table gets those that it needs."""
        given, built_in = self.case.formulas, TILE_FORMULAS | LOOP_FORMULAS
        if not given:
            return Table(self.constants, indices, TILE_FORMULAS)
        first = unroll({name: column[:1] for name, column in indices.items()}, np.arange(1), self.tiling)
        for name in given.keys() & first.keys():
            raise CaseError(f"formulas.{name}", "is a loop index, which the scheduler sets; it has no formula")
        both = Table(self.constants, first, built_in | given)
        for name in given.keys() - both.upstream(set(built_in)):
            raise CaseError(f"formulas.{name[:60]}", unknown(Message("formula"), name, built_in))
        for name in given.keys() & self.constants.keys():
            raise CaseError(f"formulas.{name}", "is a field of the case, not a formula; set it in its own section")
        needed = both.upstream(set(TILE_FORMULAS)) - LOOP_FORMULAS.keys()
        return Table(self.constants, indices, {n: text for n, text in (built_in | given).items() if n in needed})

    def slices(self, tiles: Column, turns: Column | None = None) -> Table:
        """A row per slice of the given rows of `table`; `turns` picks some of each tile's slices."""
        turns = np.arange(self.tiling["slicesPerTile"]) if turns is None else turns
        indices = unroll({name: column[tiles] for name, column in self.table.indices.items()}, turns, self.tiling)
        return Table(self.constants, indices, TILE_FORMULAS | LOOP_FORMULAS | self.case.formulas)

    def explain(self, name: str, core: int, step: int) -> str:
        """A formula of the loop over K is explained for the tile's last slice."""
        if name not in LOOP_FORMULAS:
            return super().explain(name, core, step)
        last = np.array([self.tiling["slicesPerTile"] - 1])
        return self.slices(np.array([self.row_of(core, step)]), last).explain(name, 0)

    def declare_sites(self) -> Iterator[Site]:
        """The slabs of a tile lie side by side, so each operand's loads fold into one box."""
        yield Site("a", "read", "offsetA", ("mActual", "K"), ("K", 1))
        yield Site("b", "read", "offsetB", ("K", "nActual"), ("N", 1))
        yield Site("c", "write", "offsetC", ("mActual", "nActual"), ("N", 1))

    def own_findings(self) -> Iterator[Finding]:
        yield from (illegal_sizes := list(rules.tile_sizes(self.tiling)))
        slices = self._checked_slices() if self.case.formulas else self._built_in_edge_slices()
        count = self.block_count * self.tiling["slicesPerTile"]
        if self.case.formulas and count > _CHECKED_SLICES:
            message = (
                f"The loop over K has {count:,} slices in all, above {_CHECKED_SLICES:,}. Its "
                "formulas were checked only at the ends of the loop, in the corner tiles."
            )
            yield Finding("not-checked", message, "warning")
        yield from rules.field_ranges(slices, self.problem, self.hardware.arch)
        if self.case.formulas or illegal_sizes:
            yield from rules.operands(slices)
            yield from self._loop_findings(slices)

    @property
    def editable_formulas(self) -> Mapping[str, str]:
        return TILE_FORMULAS | LOOP_FORMULAS

    def copies(self) -> Iterator[Access]:
        if (slabs := self.block_count * self.tiling["slabsPerTile"]) > _COUNTED_SLABS:
            raise CaseError("figures", f"this plan loads {slabs:,} slabs; copies are counted up to {_COUNTED_SLABS:,}")
        slab_starts = np.arange(self.tiling["slabsPerTile"]) * self.tiling["slicesPerSlab"]
        batch = ceil_div(_CHECKED_SLICES, len(slab_starts))
        for first in range(0, self.block_count, batch):
            yield from self.bind(
                rules.SLAB_SITES, self.slices(self.table.positions[first : first + batch], slab_starts)
            )
        yield from self.accesses_of("c")

    def formula_tables(self) -> list[Table]:
        return [self.table, self._checked_slices()]

    def differing_rows(self) -> Mask:
        slices, differs = self._checked_slices(), super().differing_rows()
        built_in = Table(self.constants, slices.indices, self.editable_formulas)
        faulty = checks.differing(slices, built_in, list(self.case.formulas.keys() & LOOP_FORMULAS.keys()))
        tile_numbers = [table.evaluate("mIdx * nTiles + nIdx") for table in (self.table, slices)]
        return differs | np.isin(tile_numbers[0], tile_numbers[1][faulty])

    def _checked_slices(self) -> Table:
        if self.case.formulas and self.block_count * self.tiling["slicesPerTile"] <= _CHECKED_SLICES:
            return self.slices(self.table.positions)
        return self.slices(*self._edges())

    def _edges(self) -> tuple[Column, Column]:
        """The built-in formulas take their extreme values in corner tiles, at the ends of the first and last slab."""
        tiling = self.tiling
        on_edge = [(self.table[f"{axis}Idx"] % max(tiling[f"{axis}Tiles"] - 1, 1)) == 0 for axis in "mn"]
        per_slab, last = tiling["slicesPerSlab"], tiling["slicesPerTile"] - 1
        turns = sorted({0, min(1, last), min(per_slab - 1, last), last // per_slab * per_slab, last})
        return np.flatnonzero(on_edge[0] & on_edge[1]), np.array(turns)

    def _built_in_edge_slices(self) -> Table:
        """The built-in formulas of a tile are plain int64, so their values can stand in for them."""
        corners, turns = self._edges()
        tiles = {name: self.table[name][corners] for name in self.table.names}
        return Table(self.constants, unroll(tiles, turns, self.tiling), LOOP_FORMULAS)

    def _loop_findings(self, slices: Table) -> Iterator[Finding]:
        replaced = [name for name in LOOP_FORMULAS if name in self.case.formulas]
        found = [finding for finding in checks.overflows(slices) if finding.field not in self.table.formulas]
        # Unless the loop was changed, the folded sites have already answered for GM.
        for access in self.bind((*(rules.SLAB_SITES if replaced else ()), *rules.ON_CHIP_SITES), slices):
            found += [*checks.out_of_bounds(access), *checks.misaligned(access)]
        if replaced:
            kept = {name: self.table.formulas[name].text for name in self.table.formulas}
            built_in = Table(self.constants, slices.indices, kept | LOOP_FORMULAS)
            # Any m that rounds to mRound is sound, and the operand rules say when one is not.
            found += checks.differences(slices, built_in, replaced, LOOP_FORMULAS.keys() - {"mmadM"})
        return (replace(finding, message=finding.message.replace(" block", " slice")) for finding in found)

    def run_bytes(self) -> int:
        """Both inputs and the result in float16 and float32, and the on-chip buffers with their address lists."""
        sizes = {name: buffer.size * buffer.copies for name, buffer in self.buffers.items()}
        inputs, output = sizes.pop("a") + sizes.pop("b"), sizes.pop("c")
        waiting = (self.tiling["l1M"] + self.tiling["l1N"]) * BATCH_DEPTH
        slices = max(self.tiling["slicesPerTile"], _SLICES_AT_ONCE)
        return 10 * inputs + 20 * output + 36 * sum(sizes.values()) + 4 * waiting + 1000 * slices

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        for name, tensor in inputs.items():
            widened = replace(self.buffers[name], dtype_name="float32")
            machine.memories[name] = Memory(widened, tensor.astype(np.float32))
        cube = Cube(self.buffers, {name: machine.memory(name) for name in "abc"}, self.hardware.arch)
        count = self.tiling["slicesPerTile"]
        batch = ceil_div(_SLICES_AT_ONCE, count)
        for tile in machine.each(self.block_count):
            if tile % batch == 0:
                slices = self.slices(self.table.positions[tile : tile + batch])
            rows = slice(tile % batch * count, (tile % batch + 1) * count)
            cube.start_tile()
            for instruction in tile_program(slices, rows, self.problem, self.hardware.arch):
                cube.perform(instruction)
        for (name, _), memory in cube.memories.items():
            if machine.memories.setdefault(name, memory) is not memory:
                machine.memories[name].out_of_bounds_count += memory.out_of_bounds_count
        return {"c": machine.memory("c").tensor}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        return {"c": (inputs["a"].astype(np.float64) @ inputs["b"].astype(np.float64)).astype(np.float16)}

    def tolerance(self, output: str) -> Tolerance:
        """One float16 step, and float32's summing error for inputs of about unit size."""
        return Tolerance(2**-10, 2**-17 * self.problem.K**0.5)
