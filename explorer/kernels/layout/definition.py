"""Packing as a plan of at most four blocks: the whole fractals, the right edge, the bottom edge and the corner."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer.analysis.tensors.misreadings import size_hint
from explorer.basics.arith import Array, Column
from explorer.basics.errors import CaseError, in_field
from explorer.basics.messages import Message
from explorer.basics.quantities import byte_count, element_count
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import FormulaSite
from explorer.core.running.arrays import from_raw
from explorer.core.running.tensors import Tensor
from explorer.hardware.dtypes import DTYPES, DType
from explorer.hardware.layouts import Layout, elements_per_block
from explorer.kernels.layout.fields import Problem
from explorer.planning.definition import FormulaDefinition

COLUMNS = {
    "firstRow": Message("First row of this part of the matrix."),
    "firstCol": Message("First column of this part of the matrix."),
    "fractalsDown": Message("Height of this part, in fractals."),
    "fractalsAcross": Message("Width of this part, in fractals."),
    "dataRows": Message("Rows of data in each fractal of this part. The other rows are padding."),
    "dataCols": Message("Columns of data in each fractal of this part. The other columns are padding."),
    "srcOffset": Message("Offset of this part in the row-major matrix, in elements."),
    "dstOffset": Message("Offset of this part in the packed buffer, in elements."),
}


def _parts(length: int, fractal: int) -> list[tuple[int, int, int]]:
    """Start, fractals, and data in each: for the whole fractals along one direction, and for the cut one."""
    whole, rest = divmod(length, fractal)
    return [part for part in ((0, whole, fractal), (length - rest, 1, rest)) if part[1] and part[2]]


@dataclass(frozen=True)
class Geometry:
    """The sizes and strides that a layout gives one matrix. All but `packedBytes` count elements."""

    C0: int
    fractalRows: int
    fractalCols: int
    paddedRows: int
    paddedCols: int
    fractalRowStride: int
    fractalColStride: int
    rowStride: int
    colStride: int
    packedBytes: int


class Packing(FormulaDefinition[Problem, Geometry]):
    """The definition of a copy from a row-major matrix into a layout."""

    tail = "dataRows < fractalRows || dataCols < fractalCols"
    work = "fractalsDown * fractalsAcross"

    @property
    def dtype(self) -> DType:
        return DTYPES[self.problem.dtype]

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.problem.layout, self.problem.rows, self.problem.cols, elements_per_block(self.dtype.bits))

    @property
    def stored_layout(self) -> str:
        return self.layout.name

    def pack(self, matrix: object, notes: list[Message]) -> Array:
        """A conversion that changes values is added to `notes`."""
        row_major = Layout("ND", self.layout.rows, self.layout.columns, self.layout.c0)
        array = self._accept("matrix", matrix, row_major, notes)
        return self.layout.pack(array, np.zeros((), array.dtype))

    def unpack(self, stored: object, notes: list[Message]) -> Array:
        return self.layout.unpack(self._accept("stored", stored, self.layout, notes))

    def _accept(self, field: str, given: object, layout: Layout, notes: list[Message]) -> Array:
        dtype, shape = self.dtype, layout.storage_shape

        def wrong_size(held: Message, needed: int, held_bytes: int) -> CaseError:
            reason = Message(
                "holds {held}, but {layout} of {rows} × {columns} {dtype} needs {needed:,}. {hint}",
                held=held,
                layout=layout.name,
                rows=layout.rows,
                columns=layout.columns,
                dtype=dtype.name,
                needed=needed,
                hint=size_hint(held_bytes, layout, dtype),
            )
            return CaseError(field, reason)

        if isinstance(given, bytes | bytearray | memoryview):
            size, needed = memoryview(given).nbytes, dtype.bytes_of(layout.size)
            if size != needed:
                raise wrong_size(byte_count(size), needed, size)
            return from_raw(given, dtype, field)[: layout.size].reshape(shape)
        try:
            given = np.asarray(given)
        except ValueError:
            raise CaseError(field, Message("is not a rectangular array")) from None
        if field == "stored" or given.ndim == 1:
            if given.size != layout.size:
                raise wrong_size(element_count(given.size), layout.size, dtype.bytes_of(given.size))
            given = given.reshape(shape)
        with in_field(field):
            return Tensor(shape, dtype.name).accept(field, given, notes)

    def resolve_tiling(self, given: Mapping[str, Any]) -> Geometry:
        down, across = self.layout.axes
        return Geometry(
            C0=self.layout.c0,
            fractalRows=down.fractal,
            fractalCols=across.fractal,
            paddedRows=down.padded,
            paddedCols=across.padded,
            fractalRowStride=down.outer_stride,
            fractalColStride=across.outer_stride,
            rowStride=down.inner_stride,
            colStride=across.inner_stride,
            packedBytes=self.dtype.bytes_of(self.layout.size),
        )

    def declare_buffers(self) -> Iterator[Buffer]:
        yield Buffer("matrix", self.problem.dtype, (self.problem.rows, self.problem.cols), role="input")
        axes = Message("line"), Message("position in the line")
        yield Buffer("packed", self.problem.dtype, self.layout.storage_shape, role="output", axes=axes)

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
