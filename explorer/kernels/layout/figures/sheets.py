"""The two ways to lay out a picture of a layout: as the matrix, and as memory read like lines of text."""

from dataclasses import dataclass

import numpy as np

from explorer.basics.arith import Column, ceil_div
from explorer.basics.messages import tr
from explorer.hardware.layouts import FORMATS, Layout
from explorer.views.grid import Window

_SHORT_MEMORY_LINES = 64


def run_length(layout: Layout) -> int:
    """The elements of one row or column that lie together: inside a fractal, or in all of ND and DN."""
    shape = layout.padded_shape if layout.fractal_shape == (1, 1) else layout.fractal_shape
    return shape[FORMATS[layout.name].inside_by_row]


@dataclass(frozen=True)
class MatrixSheet:
    """The padded matrix. A sheet's addresses count its cells along its rows."""

    layout: Layout

    @property
    def shape(self) -> tuple[int, int]:
        return self.layout.padded_shape

    @property
    def title(self) -> str:
        return tr("The matrix, {rows} × {columns}", rows=self.layout.rows, columns=self.layout.columns)

    @property
    def axes(self) -> tuple[str, str]:
        return tr("row"), tr("column")

    def element_at(self, address: Column) -> tuple[Column, Column]:
        return np.divmod(address, self.shape[1])

    def address_of(self, row: Column, column: Column) -> Column:
        return row * self.shape[1] + column


@dataclass(frozen=True)
class MemorySheet:
    """A sheet of memory in address order. While it is short, a line is one run, so each fractal keeps its shape."""

    layout: Layout

    @property
    def shape(self) -> tuple[int, int]:
        size, line = self.layout.size, run_length(self.layout)
        if self.layout.fractal_shape != (1, 1):
            while size > line * max(_SHORT_MEMORY_LINES, 2 * line):
                line *= 2
        return ceil_div(size, line), line

    @property
    def title(self) -> str:
        return tr("Memory in {layout} layout", layout=self.layout.name)

    @property
    def axes(self) -> tuple[str, str]:
        return tr("offset of the line (elements)"), tr("offset within the line (elements)")

    def element_at(self, address: Column) -> tuple[Column, Column]:
        return self.layout.place(address)

    def address_of(self, row: Column, column: Column) -> Column:
        return self.layout.offset(row, column)


Sheet = MatrixSheet | MemorySheet


def cell_of(sheet: Sheet, row: int, column: int) -> tuple[int, int]:
    return divmod(int(sheet.address_of(np.array(row), np.array(column))), sheet.shape[1])


def window_around(sheet: Sheet, row: int, column: int) -> Window:
    """A window on one element that is small enough for its cells to carry numbers."""
    down, across = cell_of(sheet, row, column)
    width = 16 if sheet.layout.size < 10**5 else 8 if sheet.layout.size < 10**10 else 4
    top, left = max(down - 16, 0), max(across - width // 2, 0)
    return Window.over(*sheet.shape, Window(top, top + 32, left, left + width))
