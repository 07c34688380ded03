"""cube_matmul for one case. `table` has a row per block of c; the loop over its slices of K is folded."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from explorer.basics.arith import Column
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, sentences
from explorer.basics.quantities import SLICE
from explorer.core.accesses.blocks import Blocks
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.folding import FoldedLoop
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.pipeline import CubeWork, DoubleBuffering, loaded_elements, product_work, slice_depths
from explorer.core.accesses.records import Records
from explorer.core.accesses.sites import FormulaSite, records_of
from explorer.core.checking.bounds import out_of_bounds
from explorer.core.findings import Finding
from explorer.core.formula.table import Table, constants_from
from explorer.cube.operands import Operand, operands_of
from explorer.cube.rules import tiling_findings
from explorer.cube.tiler.host import completed_tiling, host_tiling
from explorer.cube.tiling import SIZE_FIELDS, CubeTiling
from explorer.hardware.chips import CHIPS
from explorer.kernels.cube_matmul import accesses, choices
from explorer.kernels.cube_matmul.fields import Problem
from explorer.kernels.cube_matmul.formulas import block_formulas
from explorer.kernels.cube_matmul.schedule import assign_blocks
from explorer.planning.definition import FormulaDefinition, ParsedCase

_SETTER_FIELDS = "singleCoreM", "singleCoreN", "baseM", "baseN"
_COUNTED_SLICES = 20_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class CubeLog(AccessLog):
    """A log whose `records` of a and b sum up the copies of each block."""

    loop: FoldedLoop
    operands: tuple[Operand, Operand]

    def issued(self) -> Iterator[Records]:
        if self.loop.total > _COUNTED_SLICES:
            reason = Message(
                "this plan has {slices:,} L0 steps, but copies can be counted for at most {limit:,}",
                slices=self.loop.total,
                limit=_COUNTED_SLICES,
            )
            raise CaseError("figures", reason)
        fetches = [accesses.copy_sites(operand)[0] for operand in self.operands]
        for slices in self.loop.stretches(only={name for site in fetches for name in site.uses()}):
            yield from _slice_records(fetches, self.buffers, slices)
        yield from (records for records in self.records if records.buffer.name in ("bias", "c"))


def _slice_records(sites: list[FormulaSite], buffers: Mapping[str, Buffer], slices: Table) -> list[Records]:
    first = slices["slice"] * len(sites)
    return [site.records(buffers[site.buffer], slices, first + place) for place, site in enumerate(sites)]


class CubeMatmul(FormulaDefinition[Problem, CubeTiling]):
    """The Matmul API for one case. `product` is its problem with every type filled in."""

    tail = "mActual != baseM || nActual != baseN"
    work = "mActual * nActual"

    def __init__(self, case: ParsedCase[Problem]) -> None:
        self.product = case.problem.resolved()
        self.core_kind = "vectorCores" if self.product.launch == "mix" else "cubeCores"
        super().__init__(case)

    def resolve_tiling(self, given: Mapping[str, Any]) -> CubeTiling:
        product, hardware = self.product, self.hardware
        if all(name in given for name in SIZE_FIELDS):
            tiling = completed_tiling(product, {"usedCoreNum": 1, **given})
            down, across = tiling.share_counts(product.M, product.N)
            cores = min(down * across, hardware.cubeCores) if product.launch == "loop" else down * across
            return replace(tiling, usedCoreNum=given.get("usedCoreNum", cores))
        cores = self.problem.dim or getattr(hardware, self.core_kind)
        l1_size = hardware.l1Size - CHIPS[hardware.chip]["hostReserve"]
        fixed = {name: given[name] for name in _SETTER_FIELDS if name in given}
        return replace(host_tiling(product, cores, l1_size, **fixed), **given)

    @cached_property
    def operands(self) -> tuple[Operand, Operand]:
        return operands_of(self.product, self.tiling.as_planned())

    def tiling_fields(self) -> dict[str, Any]:
        down, across = self.tiling.share_counts(self.product.M, self.product.N)
        return vars(self.tiling) | {"mCnt": down, "nCnt": across, "slicesPerBlock": self.operands[0].slices}

    def declare_constants(self) -> Mapping[str, Any]:
        a, b = self.operands
        return {"C0": self.product.c0, "cachedA": a.cached_pieces, "cachedB": b.cached_pieces}

    @cached_property
    def constants(self) -> dict[str, int | list[int]]:
        """The struct has its own M and N, which may be wrong. The bare names are the problem's."""
        return constants_from(
            hardware=vars(self.hardware),
            constants=self.declare_constants(),
            tiling=self.tiling_fields(),
            problem=vars(self.product),
        )

    def declare_buffers(self) -> Iterator[Buffer]:
        return accesses.buffers(self.product, self.tiling.as_planned(), self.operands)

    def declare_formulas(self) -> dict[str, str]:
        return block_formulas(*self.operands)

    def schedule(self) -> dict[str, Column]:
        return assign_blocks(self.product, self.tiling, *self.operands)

    def declare_sites(self) -> Iterator[FormulaSite]:
        return accesses.block_sites(self.operands)

    def build_log(self) -> AccessLog:
        table = self.formulas.table(self.schedule())
        self.formulas.require_known_names(table)
        depth, base_k = self.product.K, self.tiling.baseK

        def indices(rows: Column, turns: Column) -> dict[str, Column]:
            starts = turns * base_k
            inner = {"slice": turns, "kOffset": starts, "kActual": np.minimum(base_k, depth - starts)}
            return {name: column[rows] for name, column in table.indices.items()} | inner

        def records_for(slices: Table) -> list[Records]:
            return _slice_records(list(accesses.slice_sites(self.operands)), self.buffers, slices)

        # No formula depends on the slice, so the block's own records show every fault.
        counts = np.full(table.rows, self.operands[0].slices)
        loop = FoldedLoop(
            self.formulas, SLICE, counts, indices, list, edges_suffice=True, max_walked=0, known_sound=True
        )
        blocks = Blocks(table, self.formulas, self.core_kind, tail=self.tail, work=self.work, loop=loop)
        records = records_of(self.declare_sites(), self.buffers, table)
        return CubeLog(self.buffers, blocks, records, records_for, loop=loop, operands=self.operands)

    @cached_property
    def used_records(self) -> list[Records]:
        """The records of the blocks, without the rows that an NZ copy reads only as padding."""
        return records_of(accesses.block_sites(self.operands, pads_rows=False), self.buffers, self.table)

    def cube_work(self) -> CubeWork:
        return self.cube_work_of(slice(None))

    def cube_work_of(self, rows: slice) -> CubeWork:
        (a, b), width = self.operands, self.product.element_bytes
        sides = self.table["mActual"][rows], self.table["nActual"][rows]
        depths = slice_depths(self.product.K, a.base_k)
        work = product_work(*sides, depths, self.product.c0, (width, width))
        loads = (
            loaded_elements(side, one.side_unit, depths, one.k_unit) for side, one in zip(sides, (a, b), strict=True)
        )
        return work._replace(l0_bytes=width * sum(loads))

    def double_buffering(self) -> DoubleBuffering:
        in_l1 = all(operand.l1_copies > 1 or operand.is_copied_once for operand in self.operands)
        return super().double_buffering()._replace(l1=in_l1)

    def joint_changes(self) -> Iterator[dict[str, int]]:
        return choices.joint_changes(self.product, self.tiling, self.problem.dim or self.usage.cores_available)

    def own_findings(self) -> Iterator[Finding]:
        return tiling_findings(self.product, self.tiling, self.hardware)

    def log_findings(self) -> Iterator[Finding]:
        """The tiling's own rules judge the capacities, and name the field to change."""
        return (finding for finding in super().log_findings() if finding.kind != "capacity")

    def adjust_finding(self, finding: Finding) -> Finding:
        if finding.kind != "out-of-bounds":
            return finding
        if any(any(out_of_bounds(records)) for records in self.used_records if records.buffer.name == finding.buffer):
            return finding
        remark = Message(
            "Only padding rows are out of bounds, so c is correct. The read is safe only if the allocated memory "
            "includes the padding."
        )
        return replace(finding, kind="padding-overrun", severity="warning", message=sentences(finding.message, remark))
