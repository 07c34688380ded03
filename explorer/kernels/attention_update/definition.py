"""The buffers, formulas and accesses of attention_update."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.basics.arith import Column
from explorer.basics.messages import Message, sentences
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import FormulaSite
from explorer.core.checking.shared import check_log
from explorer.core.findings import Finding
from explorer.kernels.attention_update import rules
from explorer.kernels.attention_update.fields import LSE_PER_BLOCK, WITH_LSE_KEY, Problem
from explorer.kernels.attention_update.schedule import schedule
from explorer.kernels.attention_update.tiler import SYSTEM_WORKSPACE_BYTES, host_tiling
from explorer.kernels.attention_update.tiling import ResolvedTiling, elements_per_block, ub_buffers, ub_bytes
from explorer.planning.definition import FormulaDefinition

COLUMNS = {
    "bshUbLoopNum": Message("Index of the outer pass on this core."),
    "bshInLoopCount": Message("Index of the inner pass within its outer pass."),
    "isLastCore": Message("1 on the last core, which has its own counts."),
    "coreLoops": Message("Number of outer passes on this core."),
    "lastLoopRows": Message("Rows in this core's last outer pass."),
    "outerRows": Message("Rows in a full outer pass of this core."),
    "innerRows": Message("Rows in a full inner pass of this core."),
    "lseGmOffset": Message("Start of the outer pass in each lse and in lseOut, in elements."),
    "perLoopCount": Message("Rows in the outer pass."),
    "bshAlignNum": Message("Pitch in UB between the lse, or the weights, of two parts, in elements."),
    "lseUbOffset": Message("Offset in UB of this tile's first weight within each part, in elements."),
    "bshInLoopNum": Message("Rows in this tile."),
    "firstRow": Message("First row of go and of out in this tile."),
    "goOffset": Message("Start in each go and in out, in elements."),
    "dAlignNum": Message("Row pitch that the vector unit uses in UB, in elements."),
    "goAlignNum": Message("Pitch in UB between the go of two parts, in elements."),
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


class AttentionUpdate(FormulaDefinition[Problem, ResolvedTiling]):
    """The definition of one attention update. A block is an inner pass.

    The buffers `lse` and `go` have the shape of one part: all sp tensors are read at the same offsets.
    """

    tail = "bshInLoopNum < Min(Min(bshInLoop, perCorePerLoopCount), perCoreCount)"
    work = "bshInLoopNum"

    def resolve_tiling(self, given: Mapping[str, Any]) -> ResolvedTiling:
        return host_tiling(self.problem, self.hardware, given)

    @property
    def ub_bytes(self) -> int:
        return ub_bytes(self.tiling, self.problem.dtype)

    def tiling_fields(self) -> dict[str, Any]:
        return super().tiling_fields() | {"ubBytes": self.ub_bytes, "workspaceSize": SYSTEM_WORKSPACE_BYTES}

    def declare_buffers(self) -> Iterator[Buffer]:
        rows, width, dtype = self.problem.bsh, self.problem.d, self.problem.dtype
        yield Buffer("lse", "float32", (rows,), role="input")
        yield Buffer(
            "go", dtype, (rows, width), role="input", axes=(Message("row (bsh) of every part"), Message("column (d)"))
        )
        yield Buffer("out", dtype, (rows, width), role="output", axes=(Message("row (bsh)"), Message("column (d)")))
        if self.problem.updateType:
            yield Buffer("lseOut", "float32", (rows,), role="output")
        yield from ub_buffers(self.tiling, dtype)

    def declare_constants(self) -> Mapping[str, Any]:
        return {"lseBlockNum": LSE_PER_BLOCK, "goBlockNum": elements_per_block(self.problem.dtype)}

    def declare_formulas(self) -> dict[str, str]:
        return dict(_FORMULAS)

    def schedule(self) -> dict[str, Column]:
        return schedule(self.tiling)

    def declare_sites(self) -> Iterator[FormulaSite]:
        once, lse = "bshInLoopCount == 0", ("sp", "perLoopCount")
        yield FormulaSite("lse", "read", "lseGmOffset", lse, (0, 1), once)
        yield FormulaSite("lseUb", "write", 0, lse, ("bshAlignNum", 1), once)
        yield FormulaSite("lseUb", "read", 0, lse, ("bshAlignNum", 1), once)
        yield FormulaSite("weightUb", "write", 0, lse, ("bshAlignNum", 1), once)
        if self.problem.updateType and self.tiling.tilingKey == WITH_LSE_KEY:
            yield FormulaSite("lseOutUb", "write", 0, ("perLoopCount",), when=once)
            yield FormulaSite("lseOutUb", "read", 0, ("perLoopCount",), when=once)
            yield FormulaSite("lseOut", "write", "lseGmOffset", ("perLoopCount",), when=once)

        # The copy engine starts each row on 32 bytes by itself, whatever dAlignNum says.
        copied_row, rows = "AlignUp(d, goBlockNum)", ("bshInLoopNum", "d")
        yield FormulaSite("go", "read", "goOffset", ("sp", *rows), (0, "d", 1))
        yield FormulaSite("goUb", "write", 0, ("sp", *rows), ("goAlignNum", copied_row, 1))
        yield FormulaSite("goUb", "read", 0, ("sp", *rows), ("goAlignNum", "dAlignNum", 1))
        yield FormulaSite("weightUb", "read", "lseUbOffset", ("sp", "bshInLoopNum"), ("bshAlignNum", 1))
        yield FormulaSite("outUb", "write", 0, rows, ("dAlignNum", 1))
        yield FormulaSite("outUb", "read", 0, rows, (copied_row, 1))
        yield FormulaSite("out", "write", "goOffset", rows, ("d", 1))

    def least_bytes(self) -> int:
        """The buffers `lse` and `go` each stand for one of the sp parts."""
        copies = {"input": self.problem.sp, "output": 1, "scratch": 0}
        return sum(copies[buffer.role] * buffer.dtype.bytes_of(buffer.size) for buffer in self.buffers.values())

    def own_findings(self) -> Iterator[Finding]:
        yield from rules.shapes(self.problem, self.tiling)
        yield from rules.cores(self.problem, self.tiling, self.hardware)
        yield from rules.loops(self.tiling)
        yield from rules.ub_pitches(self.table, self.buffers)
        yield from rules.weight_reads(self.table)

    def log_findings(self) -> Iterable[Finding]:
        """With the built-in formulas, all cores but the last make the same accesses in UB, so two cores suffice.

        A fault there is looked for again on all cores, so that its count is right.
        """
        cores = self.table["core"]
        if self.formulas.given or not len(cores) or cores[-1] - cores[0] < 2:
            return super().log_findings()
        rows = np.flatnonzero((cores == cores[0]) | (cores == cores[-1]))
        records = [one if one.buffer.space == "GM" else one.take(rows) for one in self.log.records]
        found = list(check_log(replace(self.log, records=records), self.hardware))
        in_ub = any(finding.buffer and self.buffers[finding.buffer].space == "UB" for finding in found)
        return super().log_findings() if in_ub else found

    def adjust_finding(self, finding: Finding) -> Finding:
        if finding.kind == "capacity" and rules.has_host_pass_sizes(self.problem, self.tiling, self.hardware):
            cause = Message(
                "The vendor's host tiler makes this choice itself: it reserves space for fewer than 8 lse rows, but "
                "the kernel allocates 8."
            )
            return replace(finding, severity="warning", message=sentences(finding.message, cause))
        if finding.kind == "out-of-bounds" and finding.buffer in ("lse", "go") and self.problem.sp > 1:
            scope = Message(
                "This applies to each of the {parts} separate {buffer} tensors.",
                parts=self.problem.sp,
                buffer=finding.buffer,
            )
            return replace(finding, message=sentences(finding.message, scope))
        return finding
