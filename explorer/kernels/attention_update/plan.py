"""The buffers, formulas and accesses of attention_update."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.basics.arith import Array, Column
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import Site
from explorer.core.findings import Finding
from explorer.core.running.memory import Machine
from explorer.core.running.result import Tensors, Tolerance
from explorer.core.running.tensors import Tensor
from explorer.kernels.attention_update import execution, rules
from explorer.kernels.attention_update.fields import LSE_PER_BLOCK, STRUCT, WITH_LSE_KEY, Problem, Tiling
from explorer.kernels.attention_update.schedule import schedule
from explorer.kernels.attention_update.tiler import elements_per_block, host_tiling, ub_buffers
from explorer.planning.kernel import Kernel
from explorer.planning.plan import Plan

_COLUMNS = {
    "bshUbLoopNum": "Number of the outer pass on this core.",
    "bshInLoopCount": "Number of the inner pass in that outer pass.",
    "isLastCore": "1 on the last core, which has its own counts.",
    "coreLoops": "Outer passes of this core.",
    "lastLoopRows": "Rows in this core's last outer pass.",
    "outerRows": "Rows in a full outer pass of this core.",
    "innerRows": "Rows in a full inner pass of this core.",
    "lseGmOffset": "Start of the outer pass in each lse and in lseOut, in elements.",
    "perLoopCount": "Rows in the outer pass.",
    "bshAlignNum": "From one part's lse or weights to the next in UB, in elements.",
    "lseUbOffset": "This block's first weight within each part in UB, in elements.",
    "bshInLoopNum": "Rows in this block.",
    "firstRow": "First row of go and of out in this block.",
    "goOffset": "Start in each go and in out, in elements.",
    "dAlignNum": "From one row to the next as the vector unit steps through UB, in elements.",
    "goAlignNum": "From one part's go to the next in UB, in elements.",
}
_FORMULAS = {
    "isLastCore": "core == usedCoreNum - 1",
    "coreLoops": "isLastCore ? lastCoreLoops : perCoreLoops",
    "lastLoopRows": "isLastCore ? lastCoreLastLoopCount : perCoreLastLoopCount",
    "outerRows": "Min(perCorePerLoopCount, isLastCore ? lastCoreCount : perCoreCount)",
    "innerRows": "Min(bshInLoop, outerRows)",
    "lseGmOffset": "core * perCoreCount + bshUbLoopNum * outerRows",
    "perLoopCount": "bshUbLoopNum == coreLoops - 1 ? lastLoopRows : outerRows",
    "bshAlignNum": "AlignUp(perLoopCount, lseBlockNum)",
    "lseUbOffset": "bshInLoopCount * innerRows",
    "bshInLoopNum": "Min(innerRows, perLoopCount - bshInLoopCount * innerRows)",
    "firstRow": "core * perCoreCount + bshUbLoopNum * outerRows + bshInLoopCount * innerRows",
    "goOffset": "firstRow * d",
    "dAlignNum": "AlignUp(d, goBlockNum)",
    "goAlignNum": "bshInLoopNum * dAlignNum",
}
# One unit in the last place of the 16-bit types; float32 allows for exp, log and the order of rounding.
_RELATIVE_TOLERANCE = {"float32": 1e-5, "float16": 2**-10, "bfloat16": 2**-7}
_ABSOLUTE_TOLERANCE = 1e-5
_SEEDED_LSE_RANGE = (2.0, 6.0)


class AttentionUpdatePlan(Plan[Problem]):
    """The buffers `lse` and `go` have the shape of one part: all sp tensors are read at the same offsets."""

    kernel = Kernel(
        name="attention_update",
        title="AttentionUpdate",
        upstream="the Ascend 950 tiler of AttentionUpdate, hicann/ops-transformer 6105ab50",
        default_chip="950PR_9589",
        problem=Problem,
        tiling=Tiling,
        hardware_fields=("vectorCores", "ubSize"),
        work="bshInLoopNum",
        work_unit="rows",
        tail="bshInLoopNum < Min(Min(bshInLoop, perCorePerLoopCount), perCoreCount)",
        columns=_COLUMNS,
        structs=(STRUCT,),
    )

    def resolve_tiling(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return host_tiling(self.problem, self.hardware, given)

    def declare_buffers(self) -> Iterator[Buffer]:
        rows, width, dtype = self.problem.bsh, self.problem.d, self.problem.dtype
        yield Buffer("lse", "float32", (rows,), role="input")
        yield Buffer("go", dtype, (rows, width), role="input", axes=("row (bsh) of every part", "column (d)"))
        yield Buffer("out", dtype, (rows, width), role="output", axes=("row (bsh)", "column (d)"))
        if self.problem.updateType:
            yield Buffer("lseOut", "float32", (rows,), role="output")
        yield from ub_buffers(self.tiling, dtype)

    def declare_constants(self) -> Mapping[str, Any]:
        return {"lseBlockNum": LSE_PER_BLOCK, "goBlockNum": elements_per_block(self.problem.dtype)}

    def declare_formulas(self) -> dict[str, str]:
        return dict(_FORMULAS)

    def schedule(self) -> dict[str, Column]:
        return schedule(self.tiling)

    def declare_sites(self) -> Iterator[Site]:
        once, lse = "bshInLoopCount == 0", ("sp", "perLoopCount")
        yield Site("lse", "read", "lseGmOffset", lse, (0, 1), once)
        yield Site("lseUb", "write", 0, lse, ("bshAlignNum", 1), once)
        yield Site("lseUb", "read", 0, lse, ("bshAlignNum", 1), once)
        yield Site("weightUb", "write", 0, lse, ("bshAlignNum", 1), once)
        if self.problem.updateType and self.tiling["tilingKey"] == WITH_LSE_KEY:
            yield Site("lseOutUb", "write", 0, ("perLoopCount",), when=once)
            yield Site("lseOutUb", "read", 0, ("perLoopCount",), when=once)
            yield Site("lseOut", "write", "lseGmOffset", ("perLoopCount",), when=once)

        # The copy engine starts each row on 32 bytes by itself, whatever dAlignNum says.
        copied_row, rows = "AlignUp(d, goBlockNum)", ("bshInLoopNum", "d")
        yield Site("go", "read", "goOffset", ("sp", *rows), (0, "d", 1))
        yield Site("goUb", "write", 0, ("sp", *rows), ("goAlignNum", copied_row, 1))
        yield Site("goUb", "read", 0, ("sp", *rows), ("goAlignNum", "dAlignNum", 1))
        yield Site("weightUb", "read", "lseUbOffset", ("sp", "bshInLoopNum"), ("bshAlignNum", 1))
        yield Site("outUb", "write", 0, rows, ("dAlignNum", 1))
        yield Site("outUb", "read", 0, rows, (copied_row, 1))
        yield Site("out", "write", "goOffset", rows, ("d", 1))

    def least_traffic(self) -> int:
        """The buffers `lse` and `go` each stand for one of the sp parts."""
        outputs = sum(buffer.dtype.bytes_of(buffer.size) for buffer in self.outputs)
        return outputs + sum(tensor.array_bytes for tensor in self.input_tensors().values())

    def own_findings(self) -> Iterator[Finding]:
        yield from rules.shapes(self.problem, self.tiling)
        yield from rules.cores(self.problem, self.tiling, self.hardware)
        yield from rules.loops(self.tiling)
        yield from rules.ub_pitches(self.table, self.buffers)
        yield from rules.weight_reads(self.table)

    def review(self, finding: Finding) -> Finding:
        if finding.kind == "capacity" and rules.has_host_pass_sizes(self.problem, self.tiling, self.hardware):
            cause = "The vendor's tiler chooses this itself: it budgets fewer than 8 lse rows, and the kernel takes 8."
            return replace(finding, severity="warning", message=f"{finding.message} {cause}")
        if finding.kind == "out-of-bounds" and finding.buffer in ("lse", "go") and self.problem.sp > 1:
            scope = f"This holds for each of the {self.problem.sp} separate {finding.buffer} tensors."
            return replace(finding, message=f"{finding.message} {scope}")
        return finding

    def rows_touching(self, buffer: str, index: int) -> Column:
        """An index into `lse` or `go` counts through the parts, as in the arrays of a run."""
        if buffer in ("lse", "go") and isinstance(index, int | np.integer) and index >= 0 and self.problem.bsh:
            part_size = self.buffers[buffer].size
            part = min(int(index) // part_size, self.problem.sp - 1)
            if part >= self.tiling["sp"]:
                return np.zeros(0, np.int64)
            index = int(index) - part * part_size
        return super().rows_touching(buffer, index)

    def input_tensors(self) -> dict[str, Tensor]:
        parts = self.problem.sp
        return {name: replace(one, shape=(parts, *one.shape)) for name, one in super().input_tensors().items()}

    def seeded_input(self, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
        return self._draw_lse(rng, self.problem.bsh) if name == "lse" else tensor.random(rng)

    def seeded_lse(self, rows: range, seed: int = 0) -> Array:
        """`run(seed=seed).inputs["lse"][:, rows]`, at the cost of those rows alone."""
        stream = np.random.PCG64([seed, list(self.input_tensors()).index("lse")])
        return self._draw_lse(np.random.Generator(stream.advance(rows.start * self.problem.sp)), len(rows))

    def _draw_lse(self, rng: np.random.Generator, rows: int) -> Array:
        # One draw per value, row after row, so that the generator can jump to any row.
        return np.ascontiguousarray(rng.uniform(*_SEEDED_LSE_RANGE, (rows, self.problem.sp)).T, np.float32)

    def run_bytes(self) -> int:
        # Inputs are drawn as float32 and then converted, so two copies exist for a moment.
        inputs = sum(math.prod(tensor.shape) * (4 + tensor.dtype.size) for tensor in self.input_tensors().values())
        return super().run_bytes() + inputs + self.tiling["ubBytes"]

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        execution.execute(inputs, machine, self.table)
        return {buffer.name: machine.memory(buffer.name).tensor for buffer in self.outputs}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        results = execution.reference(inputs)
        return {buffer.name: results[buffer.name] for buffer in self.outputs}

    def tolerance(self, output: str) -> Tolerance:
        return Tolerance(_RELATIVE_TOLERANCE[self.buffers[output].dtype_name], _ABSOLUTE_TOLERANCE)
