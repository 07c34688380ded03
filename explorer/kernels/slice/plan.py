"""The plan of a slice: its parts put together."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from explorer.basics.arith import Column
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import Site
from explorer.core.findings import Finding
from explorer.core.running.memory import Machine
from explorer.core.running.result import Tensors
from explorer.core.running.tensors import Tensor
from explorer.kernels.slice import execution, narration, rules, staging
from explorer.kernels.slice.fields import Problem, Tiling
from explorer.kernels.slice.formulas import COLUMNS, formulas
from explorer.kernels.slice.routes import Family
from explorer.kernels.slice.schedule import schedule
from explorer.kernels.slice.structs import MAX_AXES, STRUCTS, as_in_struct
from explorer.kernels.slice.tiler import Tiler
from explorer.kernels.slice.window import name_axes
from explorer.planning.kernel import Kernel
from explorer.planning.plan import Plan


class SlicePlan(Plan[Problem]):
    kernel = Kernel(
        name="slice",
        title="Slice",
        upstream="Slice, hicann/ops-math c4193324",
        default_chip="950PR_9589",
        problem=Problem,
        tiling=Tiling,
        hardware_fields=("vectorCores", "ubSize"),
        work="outputCount",
        work_unit="elements of y",
        tail="isTail",
        columns=COLUMNS,
        structs=STRUCTS,
    )
    tiler: Tiler

    @property
    def merging(self) -> list[str]:
        """How the user's axes became the kernel's, as lines of text."""
        return list(narration.merging(self.problem, self.tiler.window))

    @property
    def route(self) -> list[str]:
        """Why the host passes over each earlier family and takes this one and this key, as lines of text."""
        return list(narration.route(self.problem, self.tiler))

    @property
    def splits(self) -> list[str]:
        """How y is cut between cores and into loads, as lines of text."""
        return list(narration.splits(self.tiler))

    def resolve_tiling(self, given: Mapping[str, Any]) -> dict[str, Any]:
        self.tiler = Tiler(self.problem, self.hardware, given)
        return as_in_struct(self.tiler.fields)

    def declare_buffers(self) -> Iterator[Buffer]:
        stored, merged = self.problem.stored_window(), self.tiler.window
        dtype = "uint8" if self.problem.is_fp4 else self.problem.dtype
        # A row of the picture is a row of the kernel's, unless that is the whole tensor.
        across = merged.sources[-1] if merged.rank > 1 else merged.sources[-1][-1:]
        down = list(range(across[0]))
        unit = ", in bytes" if self.problem.is_fp4 else ""
        axes = (f"row ({name_axes(down)})" if down else "row", f"column ({name_axes(across)}{unit})")
        yield Buffer("x", dtype, tuple(stored.extents), role="input", column_axes=len(across), axes=axes)
        yield Buffer("y", dtype, tuple(stored.sizes), role="output", column_axes=len(across), axes=axes)
        yield from staging.ub_buffers(self.tiler, dtype)

    def declare_constants(self) -> Mapping[str, Any]:
        constants: dict[str, Any] = {"elementBytes": self.tiler.window.element_bytes}
        # A kernel told of more axes than there are reads past the offsets; zeros stand for what lies there.
        constants["offsets"] = self.problem.begins + [0] * (MAX_AXES - len(self.problem.begins))
        if self._splits_axes:
            constants["blkSplitOutNum"] = self.tiler.cores_per_split
        return constants

    def declare_formulas(self) -> dict[str, str]:
        return formulas(self.tiler, self.problem.is_fp4)

    def schedule(self) -> dict[str, Column]:
        return schedule(self.tiler)

    def declare_sites(self) -> Iterator[Site]:
        return staging.sites(self.tiler)

    def least_traffic(self) -> int:
        return 2 * self.buffers["y"].dtype.bytes_of(self.buffers["y"].size)

    def own_findings(self) -> Iterator[Finding]:
        tiler = self.tiler
        yield from rules.run_time_begin(self.problem)
        yield from rules.given_fields(tiler)
        yield from rules.field_ranges(tiler)
        if not tiler.copies:
            return
        yield from rules.chip(tiler)
        yield from rules.route(tiler, self.problem)
        yield from rules.splits(tiler) if self._splits_axes else rules.harmless_wide_pitch(tiler, self.table)
        yield from rules.load_size(tiler, self.buffers)
        yield from rules.repeated_piece(tiler, self.table)
        yield from rules.stale_stores(self.table, self._stale_rows)

    def review(self, finding: Finding) -> Finding:
        tiler = self.tiler
        if finding.kind == "capacity" and all(tiler.fields.get(n) == tiler.expected.get(n) for n in rules.BUFFER_SIZES):
            cause = "The host budgets 256 bytes of slack once and key 300 allocates them twice."
            if tiler.family != Family.INDEX_GATHER:
                cause = "Each buffer is rounded up to 32 bytes."
            return replace(finding, message=f"{finding.message} {cause}", severity="warning")
        if finding.kind == "out-of-bounds" and finding.buffer in ("ub", "ubOut") and (finding.address or 0) > 0:
            return replace(finding, kind="capacity")
        if finding.kind == "overflow" and (tiler.key, finding.field) == (400, "loopSrcStride1") and not self.replaced:
            cause = "Key 400 holds the row pitch of x in 32 bits, so each core misreads every row but its first."
            return replace(finding, message=f"{cause} {finding.message}")
        return finding

    def input_tensors(self) -> dict[str, Tensor]:
        return {"x": Tensor(tuple(self.problem.extents), self.problem.dtype)}

    def run_bytes(self) -> int:
        unpacked = 9 * self.buffers["x"].size + 4 * self.buffers["y"].size if self.problem.is_fp4 else 0
        return super().run_bytes() + unpacked

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        x = inputs["x"]
        machine.upload(x=execution.pack_fp4(x) if self.problem.is_fp4 else x)
        if self.replaced or any(self.own_findings()):
            execution.copy_blocks(machine, self._stale_rows)
        elif self.block_count:
            kinds = self.table.evaluate("isTail + 2 * isTailCore" if self._splits_axes else "isTail")
            execution.copy_in_bulk(machine, kinds, self._trim)
        y = machine.memory("y").flat
        return {"y": (execution.unpack_fp4(y, x.dtype) if self.problem.is_fp4 else y).reshape(self.problem.sizes)}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        return {"y": execution.reference(inputs["x"], self.problem)}

    @property
    def _splits_axes(self) -> bool:
        return self.tiler.copies and self.tiler.family != Family.SMALL

    @property
    def _trim(self) -> execution.Trim | None:
        kept = self.tiler.window.sizes[-1]
        if self.tiler.family.gathers:
            return execution.Trim(self.tiling["lastOneInputDim"], int(self.table["lastDimBegin"][0]), kept)
        return None if self._splits_axes else execution.Trim(int(self.table["loopSize0"][0]), 0, kept)

    @cached_property
    def _stale_rows(self) -> Column:
        return np.flatnonzero(self.table.evaluate(f"outputCount > 0 && ({staging.short_load(self.tiler)})", "store"))
