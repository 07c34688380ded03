"""A copy as a plan: one block per instruction issued, and one pair of sites per move."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.basics.arith import Column, align_up, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.limits import MAX_ELEMENTS
from explorer.basics.messages import Message
from explorer.core.accesses.boxes import FAR, Box, Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import FormulaSite
from explorer.core.checking.formulas import at_block
from explorer.core.checking.writes import exactly_once
from explorer.core.findings import Finding
from explorer.core.formula.table import Table
from explorer.hardware.dtypes import DTYPES
from explorer.hardware.layouts import PADDING, elements_per_block
from explorer.instructions.call import Call
from explorer.instructions.elements import MAX_TRACED, Trace, trace_of
from explorer.instructions.helpers import HELPERS
from explorer.instructions.moves import Fill, writes_nd
from explorer.instructions.paths import ALIGNMENTS
from explorer.instructions.rules import call_findings
from explorer.kernels.instruction.fields import Problem, parameter_model
from explorer.kernels.instruction.traps import helper_findings
from explorer.planning.definition import FormulaDefinition

MAX_CALLS = 65536
MAX_MAPPED = 2**27
SPLIT_ELEMENTS = Message(
    "The gap in GM is not a whole number of elements. This is legal. Both buffers are shown in bytes."
)


class Side(NamedTuple):
    """The memory at one end of a copy, and the alignment in bytes that a tensor there needs."""

    space: str
    alignment: int


def part_label(number: int) -> Message:
    """The label of the sites of one move."""
    return Message("part {number}", number=number)


@dataclass(frozen=True)
class CopySizes:
    """The two buffers' sizes in elements, and the number of instructions issued."""

    srcSize: int
    dstSize: int
    calls: int


class InstructionCopy(FormulaDefinition[Problem, CopySizes]):
    """The definition of one instruction, or of the instructions that one helper issues."""

    core_kind = "cubeCores"

    @cached_property
    def arguments(self) -> dict[str, Any]:
        return parameter_model(self.problem.op).parse(self.problem.params, "problem.params").model_dump()

    @cached_property
    def call(self) -> Call:
        op, dtype, arch = self.problem.op, DTYPES[self.problem.dtype], self.hardware.arch
        if op not in HELPERS:
            return Call(op, self.arguments, dtype, arch, chosen_path=self.problem.path)
        call = HELPERS[op].issue(self._by_alias, dtype, arch)
        if call.count > MAX_CALLS:
            reason = Message(
                "{op} would issue {calls:,} calls; the limit is {limit:,}", op=op, calls=call.count, limit=MAX_CALLS
            )
            raise CaseError("problem.params", reason)
        return call

    @cached_property
    def instructions(self) -> pd.DataFrame:
        """One row per instruction issued: where its tensors start, and its fields after narrowing."""
        return self.table.frame()[["srcStart", "dstStart"]].assign(op=self.call.op, **self.call.fields)

    @property
    def sides(self) -> dict[str, Side]:
        source, target = (Side(space, ALIGNMENTS[space]) for space in self.call.path.split("->"))
        if source.space == "L0C" and not writes_nd(self.call.fields):
            target = target._replace(alignment=32)
        return {"src": source, "dst": target}

    @property
    def scale(self) -> int:
        """Addresses per element of the case: 1, unless the copy splits elements and its buffers count bytes."""
        return self.call.dtype.size if self.call.splits_elements else 1

    def source_map(self) -> Column:
        """For each element of the destination: the source index that lands there, -1 if none, -2 for any fill."""
        size = self.buffers["dst"].size
        if size > MAX_MAPPED:
            reason = Message(
                "{size:,} elements are too many to list; the limit is {limit:,}", size=size, limit=MAX_MAPPED
            )
            raise CaseError("problem.dstSize", reason)
        target, source, is_data = self.trace
        inside = (target >= 0) & (target < size)
        found = np.full(size, Fill.UNTOUCHED.value)
        found[target[inside]] = np.where(is_data, source, PADDING)[inside]
        return found

    @cached_property
    def trace(self) -> Trace:
        return self.trace_of(self.table)

    def resolve_tiling(self, given: Mapping[str, Any]) -> CopySizes:
        problem, call = self.problem, self.call

        def fitting_size(name: str, boxes: list[Box | None], start: int, step: int) -> int:
            spans = (call.over_all(box, start * self.scale, step).span() for box in boxes if box and call.count)
            ends = (ceil_div(last + 1, self.scale) for _, last in spans)
            unit = 16 * elements_per_block(call.dtype.bits) if self.sides[name].space.startswith("L") else 1
            return min(align_up(max(ends, default=start), unit), MAX_ELEMENTS)

        source_size, target_size = problem.srcSize, problem.dstSize
        if source_size is None:
            source_size = fitting_size("src", [move.source for move in call.moves], problem.srcOffset, call.source_step)
        if target_size is None:
            target_size = fitting_size("dst", [move.target for move in call.moves], problem.dstOffset, call.target_step)
        return CopySizes(source_size, target_size, call.count)

    def declare_buffers(self) -> Iterator[Buffer]:
        call, sizes, sides = self.call, self.tiling, self.sides
        yield Buffer("src", call.source_type.name, (sizes.srcSize * self.scale,), sides["src"].space, "input")
        yield Buffer("dst", call.target_type.name, (sizes.dstSize * self.scale,), sides["dst"].space)

    def declare_constants(self) -> Mapping[str, Any]:
        return {"srcStep": min(self.call.source_step, FAR), "dstStep": min(self.call.target_step, FAR)}

    def declare_formulas(self) -> dict[str, str]:
        to_bytes = f" * {self.scale}" if self.call.splits_elements else ""
        return {f"{name}Start": f"{name}Offset{to_bytes} + step * {name}Step" for name in ("src", "dst")}

    def schedule(self) -> dict[str, Column]:
        return {"core": np.zeros(self.call.count, np.int64), "step": np.arange(self.call.count)}

    def declare_sites(self) -> Iterator[FormulaSite]:
        def bounded(numbers: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(max(min(number, 2 * FAR), -2 * FAR) for number in numbers)

        for number, (source, target, fill) in enumerate(self.call.moves):
            label = part_label(number)
            if source:
                shape = source.extents, bounded(source.strides)
                yield FormulaSite("src", "read", f"srcStart + {source.offset}", *shape, label=label)
            if target:
                shape, payload = (target.extents, bounded(target.strides)), 0 if fill else None
                yield FormulaSite("dst", "write", f"dstStart + {target.offset}", *shape, payload=payload, label=label)

    def own_findings(self) -> Iterator[Finding]:
        op = self.problem.op
        yield from helper_findings(op, self._by_alias, self.call) if op in HELPERS else call_findings(self.call)
        for name, (space, alignment) in self.sides.items():
            starts, bits = self.table[f"{name}Start"], self.buffers[name].dtype.bits
            if (rows := np.flatnonzero(starts % (8 * alignment) * bits % (8 * alignment) * (alignment > 1))).size:
                row, address = rows[0], int(starts[rows[0]])
                message = Message(
                    "{buffer} starts at element {address}, byte {byte:.17g}; in {space}, "
                    "{op} needs a multiple of {alignment} bytes.",
                    buffer=name,
                    address=address // self.scale,
                    byte=address * bits / 8,
                    space=space,
                    op=self.call.op,
                    alignment=alignment,
                )
                place: dict[str, Any] = {"buffer": name, "field": f"{name}Offset", "address": address}
                yield at_block("misaligned", self.table, row, message, **place)
        for finding in exactly_once(self.buffers["dst"], self.log.of_buffer("dst"), Boxes.join([])):
            if finding.kind != "never-written":
                yield finding

    def adjust_finding(self, finding: Finding) -> Finding:
        return replace(finding, field=f"{finding.buffer}Size") if finding.kind == "out-of-bounds" else finding

    @property
    def _by_alias(self) -> dict[str, int]:
        return {field.alias or field.name: self.arguments[field.name] for field in HELPERS[self.problem.op].parameters}

    def trace_of(self, table: Table) -> Trace:
        writes = [records.boxes for records in self.log.of_buffer("dst")]
        if (count := sum(boxes.sizes().sum() for boxes in writes)) > MAX_TRACED:
            reason = Message(
                "this copy moves {moved:,.0f} elements, more than any on-chip memory holds; at most {limit:,} can be "
                "listed or drawn",
                moved=count,
                limit=MAX_TRACED,
            )
            raise CaseError("problem.params", reason)
        if any(records.boxes.far.any() for records in self.log.records):
            raise CaseError("problem.params", Message("the addresses exceed 2^58, so they cannot be listed or drawn"))
        return trace_of(self.call, table["srcStart"], table["dstStart"])
