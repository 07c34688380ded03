"""The records of the loop over K. They come from the instructions' fields, so a narrowed field moves them too."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.basics.arith import Column, ceil_div
from explorer.basics.messages import verbatim
from explorer.core.accesses.boxes import FAR, Box, Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Cause, Mode, Origin, Records, Site
from explorer.core.formula.table import Table
from explorer.instructions.call import Call
from explorer.kernels.matmul.calls import SIZES, Mmad, left_format, operation_of, sizes_at
from explorer.kernels.matmul.fields import LOOP_FORMULAS, Problem

FRACTAL = 16 * 16
# A record's sequence is its row of the slice table times this, plus its place in the slice.
PLACES_PER_SLICE = 32
_PLACES_PER_INSTRUCTION = 4


class _Operand(NamedTuple):
    """A buffer that an instruction touches. `offset` and `data` are formulas; `data` leaves the padding out."""

    buffer: str
    mode: Mode
    offset: str | None = None
    data: str | None = None
    alignment: int = 1


class _Step(NamedTuple):
    """An instruction in the loop, issued in the slices where `when` is not 0. Its reads come before its write."""

    target: str
    when: str
    operands: tuple[_Operand, ...]


_SLAB_LOADS = (
    _Step("aL1", "slice == 0", (_Operand("a", "read", "gmOffsetA"), _Operand("aL1", "write"))),
    _Step("bL1", "slice == 0", (_Operand("b", "read", "gmOffsetB"), _Operand("bL1", "write"))),
)
_FACTORS = _Operand("aL0", "read"), _Operand("bL0", "read")
_STEPS = (
    *_SLAB_LOADS,
    _Step("aL0", "1", (_Operand("aL1", "read", "l1OffsetA", "mActual * kPartActual", 32), _Operand("aL0", "write"))),
    _Step("bL0", "1", (_Operand("bL1", "read", "l1OffsetB", "kPartActual * nActual", 32), _Operand("bL0", "write"))),
    _Step("cL0", "initC", (*_FACTORS, _Operand("cL0", "write"))),
    _Step("cL0", "!initC", (*_FACTORS, _Operand("cL0", "accumulate"))),
    # The store's write to c is a record of the tile.
    _Step(
        "c",
        "slab * tiling.slicesPerSlab + slice == tiling.slicesPerTile - 1",
        (_Operand("cL0", "read", data="mActual * nActual"),),
    ),
)
_TILE_OFFSETS = {"gmOffsetA": "offsetA", "gmOffsetB": "offsetB"}


@dataclass(frozen=True, eq=False)
class _OffsetOrigin(Origin):
    """The formula that gives a site its offset. The records' numbers are rows of `slices`."""

    formula: str
    blamed: str
    slices: Table

    def cause(self, record: int, axis: int | None = None) -> Cause:
        if axis is not None:
            return Cause()
        return Cause(self.blamed, verbatim(f"{self.formula} = {self.slices.explain(self.formula, record)}"))

    @property
    def offset_formula(self) -> str:
        return self.formula

    def uses(self) -> set[str]:
        return {self.formula}


@dataclass(frozen=True, eq=False)
class LoopAccesses:
    """The source of the records of any table of slices. `replaced` names the formulas that the case gives."""

    buffers: Mapping[str, Buffer]
    problem: Problem
    arch: int
    replaced: frozenset[str]

    def records_for(self, slices: Table) -> list[Records]:
        return [records for place, step in enumerate(_STEPS) for records in self._records(step, place, slices)]

    def slab_loads(self, slices: Table) -> list[Records]:
        """The part of `records_for` that goes from GM to L1."""
        return [records for place, step in enumerate(_SLAB_LOADS) for records in self._records(step, place, slices)]

    def _records(self, step: _Step, place: int, slices: Table) -> Iterator[Records]:
        rows = np.flatnonzero(slices.evaluate(step.when))
        if not rows.size:
            return
        groups, examples = _groups([slices[name][rows] for name in SIZES[step.target]])
        sizes = (sizes_at(slices, row, step.target) for row in rows[examples].tolist())
        shapes = [_boxes_of(operation_of(step.target, at, self.problem, self.arch), self.arch) for at in sizes]
        cores, steps = slices["core"][rows], slices["step"][rows]
        first = rows * PLACES_PER_SLICE + place * _PLACES_PER_INSTRUCTION
        for number, operand in enumerate(step.operands):
            offsets = slices[operand.offset][rows] if operand.offset else 0
            boxes = _spread([shape[number] for shape in shapes], groups, offsets)
            data = slices.evaluate(operand.data)[rows] if operand.data else None
            origin = self._origin(operand.offset, slices)
            site = Site(self.buffers[operand.buffer], operand.mode, origin, alignment=operand.alignment)
            yield Records(site, cores, steps, first + number, boxes, data, rows)

    def _origin(self, formula: str | None, slices: Table) -> Origin:
        if formula is None:
            return Origin()
        # With the built-in loop, a slab can only be misplaced because its tile is.
        blamed = formula if self.replaced & LOOP_FORMULAS.keys() else _TILE_OFFSETS.get(formula, formula)
        return _OffsetOrigin(formula, blamed, slices)


def _groups(columns: Sequence[Column]) -> tuple[Column, Column]:
    """A number per row, equal where the rows are equal, and one row of each number."""
    groups = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        if (column != column[0]).any():
            codes, values = pd.factorize(column)
            groups = pd.factorize(groups * len(values) + codes)[0]
    examples = np.zeros(groups.max() + 1, np.int64)
    examples[groups] = np.arange(len(groups))
    return groups, examples


def _spread(shapes: Sequence[Box], groups: Column, offsets: Column | int) -> Boxes:
    """Box i has the shape of group `groups[i]`, and starts at `offsets[i]`."""

    def column(values: Sequence[int]) -> Column:
        bounded = np.array([min(max(value, -FAR), FAR) for value in values])
        return np.broadcast_to(bounded[0], len(groups)) if len(set(values)) == 1 else bounded[groups]

    extents = (shape.extents if min(shape.extents) > 0 else (0,) * len(shape.extents) for shape in shapes)
    strides = (shape.strides for shape in shapes)
    return Boxes(
        np.arange(len(groups)),
        np.broadcast_to(offsets, len(groups)),
        tuple(map(column, zip(*extents, strict=True))),
        tuple(map(column, zip(*strides, strict=True))),
    )


def _boxes_of(operation: Call | Mmad, arch: int) -> tuple[Box, ...]:
    """One box per operand, over all issues of the instruction."""
    if isinstance(operation, Mmad):
        return _mmad_boxes(operation, arch)
    return {"Nd2Nz": _nd2nz_boxes, "LoadData2D": _load_boxes, "Fixpipe": _store_boxes}[operation.op](operation)


def _nd2nz_boxes(call: Call) -> tuple[Box, ...]:
    """A matrix in GM, and its strips of 16 columns in L1. The helper issues one call, or one call per row."""
    fields = call.fields
    rows, columns = call.count * fields["nValue"], fields["dValue"]
    return (
        Box(0, (rows, columns), (call.source_step or fields["srcDValue"], 1)),
        Box(0, (ceil_div(columns, 16), 16 * rows), (16 * fields["dstNzC0Stride"], 1)),
    )


def _load_boxes(call: Call) -> tuple[Box, ...]:
    extents = call.count, call.fields["repeatTimes"], FRACTAL
    return (
        Box(0, extents, (call.source_step, call.fields["srcStride"] * FRACTAL, 1)),
        Box(0, extents, (call.target_step, FRACTAL, 1)),
    )


def _store_boxes(call: Call) -> tuple[Box, ...]:
    fields = call.fields
    return (Box(0, (ceil_div(fields["nSize"], 16), 16 * fields["mSize"]), (16 * fields["srcStride"], 1)),)


def _mmad_boxes(mmad: Mmad, arch: int) -> tuple[Box, ...]:
    """Each factor as (fractals along M or N, fractals along K, elements), and the strips of L0C."""
    rows, _, depth = mmad.narrowed
    down, across, deep = (ceil_div(side, 16) if all(mmad.narrowed) else 0 for side in mmad.narrowed)
    pitches = (deep * FRACTAL, FRACTAL) if left_format(arch) == "Zz" else (FRACTAL, down * FRACTAL)
    is_gemv = rows == 1
    return (
        Box(0, (down, 1, depth) if is_gemv else (down, deep, FRACTAL), (*pitches, 1)),
        Box(0, (across, deep, FRACTAL), (FRACTAL, across * FRACTAL, 1)),
        Box(0, (across, down * FRACTAL), (down * FRACTAL, 1)),
    )
