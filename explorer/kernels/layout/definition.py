"""Packing as a plan of at most four blocks: the whole fractals, the right edge, the bottom edge and the corner."""

import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from explorer.analysis.tensors.misreadings import size_hint
from explorer.basics.arith import Array, Column
from explorer.basics.errors import CaseError, counted
from explorer.basics.messages import Message
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import FormulaSite
from explorer.core.running.arrays import from_raw
from explorer.core.running.tensors import Tensor
from explorer.hardware.dtypes import DTYPES, DType
from explorer.hardware.layouts import Layout, elements_per_block
from explorer.kernels.layout.fields import Problem
from explorer.planning.definition import FormulaDefinition

MAX_MAPPED_ELEMENTS = 2**28
COLUMNS = {
    "firstRow": "Top row of this part of the matrix.",
    "firstCol": "Its leftmost column.",
    "fractalsDown": "Its height, in fractals.",
    "fractalsAcross": "Its width, in fractals.",
    "dataRows": "Rows of data in each of its fractals; the rest are padding.",
    "dataCols": "Columns of data in each of its fractals; the rest are padding.",
    "srcOffset": "Its start in the row-major matrix, in elements.",
    "dstOffset": "Its start in the packed buffer, in elements.",
}


def _parts(length: int, fractal: int) -> list[tuple[int, int, int]]:
    """Start, fractals, and data in each: for the whole fractals along one direction, and for the cut one."""
    whole, rest = divmod(length, fractal)
    return [part for part in ((0, whole, fractal), (length - rest, 1, rest)) if part[1] and part[2]]


class Packing(FormulaDefinition[Problem, dict[str, Any]]):
    tail = "dataRows < fractalRows || dataCols < fractalCols"
    work = "fractalsDown * fractalsAcross"

    @property
    def dtype(self) -> DType:
        return DTYPES[self.problem.dtype]

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.problem.layout, self.problem.rows, self.problem.cols, elements_per_block(self.dtype.bits))

    @property
    def stored_layout(self) -> str:  # type: ignore[override]
        return self.layout.name

    def source_map(self) -> Column:
        """For each offset, the index `row * cols + column` of the element stored there, or -2 for padding."""
        if self.layout.size > MAX_MAPPED_ELEMENTS:
            reason = f"a map of {self.layout.size:,} elements is past the limit of {MAX_MAPPED_ELEMENTS:,}"
            raise CaseError("problem", f"{reason}; layout.place(offset) answers for the offsets that you need")
        return self.layout.source_map()

    def pack(self, matrix: object, notes: list[Message] | None = None) -> Array:
        """A rows × cols array, or its raw row-major bytes, in storage order and padded with zero bits.

        A conversion that changes values is added to `notes`, or else is a warning.
        """
        row_major = Layout("ND", self.layout.rows, self.layout.columns, self.layout.c0)
        array = self._accept("matrix", matrix, row_major, notes)
        return self.layout.pack(array, np.zeros((), array.dtype))

    def unpack(self, stored: object, notes: list[Message] | None = None) -> Array:
        """The rows × cols matrix in a packed array, of any shape, or in its raw bytes."""
        return self.layout.unpack(self._accept("stored", stored, self.layout, notes))

    def _accept(self, field: str, given: object, layout: Layout, notes: list[Message] | None) -> Array:
        dtype, shape = self.dtype, layout.storage_shape
        wanted = f"{layout.name} of {layout.rows} × {layout.columns} {dtype.name}"
        if isinstance(given, bytes | bytearray | memoryview):
            size, needed = memoryview(given).nbytes, dtype.bytes_of(layout.size)
            if size != needed:
                hint = size_hint(size, layout, dtype)
                raise CaseError(field, f"holds {counted(size, 'byte')}, but {wanted} takes {needed:,}. {hint}")
            return from_raw(given, dtype, field)[: layout.size].reshape(shape)
        try:
            given = np.asarray(given)
        except ValueError:
            raise CaseError(field, "is not a rectangular array") from None
        if field == "stored" or given.ndim == 1:
            if given.size != layout.size:
                hint = size_hint(dtype.bytes_of(given.size), layout, dtype)
                reason = f"holds {counted(given.size, 'element')}, but {wanted} takes {layout.size:,}. {hint}"
                raise CaseError(field, reason)
            given = given.reshape(shape)
        conversions: list[Message] = [] if notes is None else notes
        try:
            array = Tensor(shape, dtype.name).accept(field, given, conversions)
        except CaseError as refusal:
            raise CaseError(field, refusal.reason) from None
        for conversion in conversions if notes is None else ():
            warnings.warn(conversion, stacklevel=4)
        return array

    def resolve_tiling(self, given: Mapping[str, Any]) -> dict[str, Any]:
        down, across = self.layout.axes
        return {
            "C0": self.layout.c0,
            "fractalRows": down.fractal,
            "fractalCols": across.fractal,
            "paddedRows": down.padded,
            "paddedCols": across.padded,
            "fractalRowStride": down.outer_stride,
            "fractalColStride": across.outer_stride,
            "rowStride": down.inner_stride,
            "colStride": across.inner_stride,
            "packedBytes": self.dtype.bytes_of(self.layout.size),
        }

    def declare_buffers(self) -> Iterator[Buffer]:
        yield Buffer("matrix", self.problem.dtype, (self.problem.rows, self.problem.cols), role="input")
        yield Buffer("packed", self.problem.dtype, self.layout.storage_shape, role="output", axes=("line", "place"))

    def declare_formulas(self) -> dict[str, str]:
        return {
            "srcOffset": "firstRow * cols + firstCol",
            "dstOffset": "firstRow / fractalRows * fractalRowStride + firstCol / fractalCols * fractalColStride",
        }

    def schedule(self) -> dict[str, Column]:
        height, width = self.layout.fractal_shape
        parts = [
            down + across for down in _parts(self.problem.rows, height) for across in _parts(self.problem.cols, width)
        ]
        names = ("firstRow", "fractalsDown", "dataRows", "firstCol", "fractalsAcross", "dataCols")
        order = {"core": np.zeros(len(parts), np.int64), "step": np.arange(len(parts))}
        return order | dict(zip(names, np.array(parts, np.int64).T, strict=True))

    def declare_sites(self) -> Iterator[FormulaSite]:
        data = ("fractalsDown", "dataRows", "fractalsAcross", "dataCols")
        yield FormulaSite("matrix", "read", "srcOffset", data, ("fractalRows * cols", "cols", "fractalCols", 1))
        fractals = ("fractalsDown", "fractalRows", "fractalsAcross", "fractalCols")
        strides = ("fractalRowStride", "rowStride", "fractalColStride", "colStride")
        yield FormulaSite("packed", "write", "dstOffset", fractals, strides, payload=" * ".join(data))
