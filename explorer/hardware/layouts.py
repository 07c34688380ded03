"""Matrix layouts. A format is a fractal size and two orders; a layout is a format applied to one matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator

from explorer.basics.arith import Array, Column, Number, align_up
from explorer.basics.errors import InvalidValueError, unknown
from explorer.basics.messages import Message
from explorer.basics.parsing import normalize_text

BLOCK_BYTES = 32
PADDING = -2
Side = Literal[1, 16, "C0"]


class Format(NamedTuple):
    """`spellings` are the other names that the format goes by; catlass's comes first."""

    height: Side
    width: Side
    fractals_by_row: bool
    inside_by_row: bool
    spellings: tuple[str, ...]


FORMATS = {
    "ND": Format(1, 1, True, True, ("RowMajor",)),
    "DN": Format(1, 1, False, False, ("ColumnMajor",)),
    "Nz": Format(16, "C0", False, True, ("zN", "NZ", "FRACTAL_NZ")),
    "Zz": Format(16, "C0", True, True, ("zZ", "ZZ", "FRACTAL_ZZ")),
    "Zn": Format("C0", 16, True, False, ("nZ", "ZN", "FRACTAL_ZN")),
    "Nn": Format("C0", 16, False, False, ("nN", "NN")),
    "L0C": Format(16, 16, False, True, ()),
}


def format_name(text: object) -> str:
    """In a mixed-case name the capital is the order of fractals, wherever it stands: zN is Nz, and nZ is Zn."""
    typed = normalize_text(str(text)).strip()
    names = {spelling: name for name, known in FORMATS.items() for spelling in (name, *known.spellings)}
    if typed in names:
        return names[typed]
    if typed in ("nz", "zn"):
        first, second = typed.capitalize(), typed[::-1].capitalize()
        reason = Message(
            "'{typed}' is ambiguous: write {first}, or {second} for catlass's {catlass}",
            typed=typed,
            first=first,
            second=second,
            catlass=typed[0] + second[0],
        )
        raise InvalidValueError(reason)
    for spelling, name in names.items():
        if spelling.lower() == typed.lower():
            return name
    raise InvalidValueError(unknown(Message("layout"), text, FORMATS))


def elements_per_block(bits: int) -> int:
    """C0: the elements in 32 bytes."""
    return 8 * BLOCK_BYTES // bits


@dataclass(frozen=True)
class Axis:
    """One direction of the matrix, cut into `count` fractals of `fractal` elements."""

    count: int
    fractal: int
    outer_stride: int
    inner_stride: int

    @property
    def padded(self) -> int:
        return self.count * self.fractal

    def offset(self, index: Number) -> Number:
        return index // self.fractal * self.outer_stride + index % self.fractal * self.inner_stride

    def index_at(self, offset: Number) -> Number:
        return offset // self.outer_stride % self.count * self.fractal + offset // self.inner_stride % self.fractal


@dataclass(frozen=True)
class Layout:
    """Offsets count elements. `c0` is `elements_per_block` of the element type."""

    name: str
    rows: int
    columns: int
    c0: int

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        """Down, then across."""
        form = FORMATS[self.name]
        height, width = (self.c0 if side == "C0" else side for side in (form.height, form.width))
        down, across = align_up(self.rows, height) // height, align_up(self.columns, width) // width
        area = height * width
        outer = (across * area, area) if form.fractals_by_row else (area, down * area)
        inner = (width, 1) if form.inside_by_row else (1, height)
        return Axis(down, height, outer[0], inner[0]), Axis(across, width, outer[1], inner[1])

    @property
    def fractal_shape(self) -> tuple[int, int]:
        return self.axes[0].fractal, self.axes[1].fractal

    @property
    def padded_shape(self) -> tuple[int, int]:
        return self.axes[0].padded, self.axes[1].padded

    @property
    def size(self) -> int:
        return self.axes[0].padded * self.axes[1].padded

    @property
    def storage_shape(self) -> tuple[int, ...]:
        """The physical axes, slowest first: two for ND and DN, and otherwise four."""
        shape = tuple(self._split_shape[axis] for axis in self._storage_order)
        return shape[:2] if self.fractal_shape == (1, 1) else shape

    def offset(self, row: Number, column: Number) -> Number:
        return self.axes[0].offset(row) + self.axes[1].offset(column)

    def place(self, offset: Number) -> tuple[Number, Number]:
        """The row and column stored at an offset. They lie beyond the matrix in padding."""
        return self.axes[0].index_at(offset), self.axes[1].index_at(offset)

    def offsets(self) -> Column:
        """The offset of every element, as a matrix."""
        return self.offset(np.arange(self.rows)[:, None], np.arange(self.columns))

    def source_map(self) -> Column:
        """For each offset, the row-major index of the element that is stored there, or PADDING."""
        return self.pack(np.arange(self.rows * self.columns).reshape(self.rows, self.columns), PADDING).reshape(-1)

    def pack(self, matrix: Array, padding: object = 0) -> Array:
        """The matrix in its `storage_shape`."""
        if matrix.shape != self.padded_shape:
            padded = np.full(self.padded_shape, padding, matrix.dtype)
            padded[: self.rows, : self.columns] = matrix
            matrix = padded
        return np.array(matrix.reshape(self._split_shape).transpose(self._storage_order), order="C").reshape(
            self.storage_shape
        )

    def unpack(self, stored: Array) -> Array:
        """The matrix that `size` stored elements hold, without its padding."""
        split = stored.reshape([self._split_shape[axis] for axis in self._storage_order])
        return split.transpose(np.argsort(self._storage_order)).reshape(self.padded_shape)[: self.rows, : self.columns]

    @property
    def _split_shape(self) -> tuple[int, int, int, int]:
        down, across = self.axes
        return down.count, down.fractal, across.count, across.fractal

    @property
    def _storage_order(self) -> tuple[int, ...]:
        form = FORMATS[self.name]
        return ((0, 2) if form.fractals_by_row else (2, 0)) + ((1, 3) if form.inside_by_row else (3, 1))


FormatName = Annotated[str, BeforeValidator(format_name)]
