"""The definition of a slice: its tiler, buffers, formulas and rules put together."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from explorer.basics.arith import Column
from explorer.basics.messages import Message, sentences
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import FormulaSite
from explorer.core.findings import Finding
from explorer.kernels.slice import narration, rules, staging
from explorer.kernels.slice.fields import Problem
from explorer.kernels.slice.formulas import formulas
from explorer.kernels.slice.routes import Family
from explorer.kernels.slice.schedule import schedule
from explorer.kernels.slice.structs import MAX_AXES, as_in_struct
from explorer.kernels.slice.tiler import Tiler
from explorer.kernels.slice.tiling import SliceTiling
from explorer.kernels.slice.window import name_axes
from explorer.planning.definition import FormulaDefinition


class Slice(FormulaDefinition[Problem, SliceTiling]):
    """A slice worked out for one case."""

    tail = "isTail"
    work = "outputCount"
    tiler: Tiler

    @property
    def merging(self) -> list[Message]:
        """How the user's axes became the kernel's, as lines of text."""
        return list(narration.merging(self.problem, self.tiler.window))

    @property
    def route(self) -> list[Message]:
        """Why the host passes over each earlier family and takes this one and this key, as lines of text."""
        return list(narration.route(self.problem, self.tiler))

    @property
    def splits(self) -> list[Message]:
        """How y is cut between cores and into loads, as lines of text."""
        return list(narration.splits(self.tiler))

    def resolve_tiling(self, given: Mapping[str, Any]) -> SliceTiling:
        self.tiler = Tiler(self.problem, self.hardware, given)
        return self.tiler.tiling

    def tiling_fields(self) -> dict[str, Any]:
        return as_in_struct(self.tiling.by_name())

    def declare_buffers(self) -> Iterator[Buffer]:
        stored, merged = self.problem.stored_window(), self.tiler.window
        dtype = "uint8" if self.problem.is_fp4 else self.problem.dtype
        # A row of the picture is a row of the kernel's, unless that is the whole tensor.
        across = merged.sources[-1] if merged.rank > 1 else merged.sources[-1][-1:]
        down = list(range(across[0]))
        row = Message("row ({axes})", axes=name_axes(down)) if down else Message("row")
        if self.problem.is_fp4:
            axes = row, Message("column ({axes}, in bytes)", axes=name_axes(across))
        else:
            axes = row, Message("column ({axes})", axes=name_axes(across))
        yield Buffer("x", dtype, tuple(stored.extents), role="input", column_axes=len(across), axes=axes)
        yield Buffer("y", dtype, tuple(stored.sizes), role="output", column_axes=len(across), axes=axes)
        yield from staging.ub_buffers(self.tiler, dtype)

    def declare_constants(self) -> Mapping[str, Any]:
        constants: dict[str, Any] = {"elementBytes": self.tiler.window.element_bytes}
        # A kernel told of more axes than there are reads past the offsets; zeros stand for what lies there.
        constants["offsets"] = self.problem.begins + [0] * (MAX_AXES - len(self.problem.begins))
        if self.splits_axes:
            constants["blkSplitOutNum"] = self.tiler.cores_per_split
        return constants

    def declare_formulas(self) -> dict[str, str]:
        return formulas(self.tiler, self.problem.is_fp4)

    def schedule(self) -> dict[str, Column]:
        return schedule(self.tiler)

    def declare_sites(self) -> Iterator[FormulaSite]:
        return staging.sites(self.tiler)

    def least_bytes(self) -> int:
        return 2 * self.buffers["y"].dtype.bytes_of(self.buffers["y"].size)

    def own_findings(self) -> Iterator[Finding]:
        tiler = self.tiler
        yield from rules.run_time_begin(self.problem)
        yield from rules.given_fields(tiler)
        yield from rules.field_ranges(tiler)
        if not tiler.copies:
            return
        yield from rules.cores(tiler)
        yield from rules.ub_size(self.hardware)
        yield from rules.route(tiler, self.problem)
        yield from rules.splits(tiler) if self.splits_axes else rules.harmless_wide_pitch(tiler, self.table)
        yield from rules.load_size(tiler, self.buffers)
        yield from rules.repeated_piece(tiler, self.table)
        yield from rules.stale_stores(self.log, self.stale_rows)

    def adjust_finding(self, finding: Finding) -> Finding:
        tiler = self.tiler
        if finding.kind == "capacity" and {*tiler.expected_instead, *tiler.unused}.isdisjoint(rules.BUFFER_SIZES):
            if tiler.family == Family.INDEX_GATHER:
                cause = Message("The host reserves 256 spare bytes once, but key 300 allocates them twice.")
            else:
                cause = Message("Each buffer is rounded up to a multiple of 32 bytes.")
            return replace(finding, message=sentences(finding.message, cause), severity="warning")
        if finding.kind == "out-of-bounds" and finding.buffer in ("ub", "ubOut") and (finding.address or 0) > 0:
            return replace(finding, kind="capacity")
        if (
            finding.kind == "overflow"
            and (tiler.key, finding.field) == (400, "loopSrcStride1")
            and not self.formulas.replaced
        ):
            cause = Message(
                "Key 400 stores the row pitch of x in 32 bits, so each core reads all rows after its first from a "
                "wrong address."
            )
            return replace(finding, message=sentences(cause, finding.message))
        return finding

    @property
    def splits_axes(self) -> bool:
        return self.tiler.copies and self.tiler.family != Family.SMALL

    @cached_property
    def stale_rows(self) -> Column:
        """The blocks that store more than they loaded."""
        return np.flatnonzero(self.table.evaluate(f"outputCount > 0 && ({staging.short_load(self.tiler)})", "store"))
