"""From boxes in a flat buffer to the cells of a picture. The cost is by the box and by the cell."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Array, Column, Mask, ceil_div, expand
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.buffers import Buffer

# A cell must be a few pixels wide to be seen and clicked.
MAX_SIDE = 128
MAX_LONG_SIDE = 512
MAX_CELLS = MAX_SIDE**2
_UNROLL_BUDGET = 2_000_000
_PAINT_BUDGET = 4_000_000


class Window(NamedTuple):
    """Rows [top, bottom) and columns [left, right) of a picture."""

    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def over(cls, rows: int, columns: int, zoom: "Window | None" = None) -> "Window":
        """The part of `zoom` that lies inside a rows × columns picture, or all of the picture if there is none."""
        whole = cls(0, max(rows, 1), 0, max(columns, 1))
        if zoom is None:
            return whole
        part = cls(max(zoom.top, 0), min(zoom.bottom, rows), max(zoom.left, 0), min(zoom.right, columns))
        return part if part.height > 0 and part.width > 0 else whole

    @classmethod
    def of(cls, buffer: Buffer, zoom: "Window | None" = None) -> "Window":
        return cls.over(buffer.rows, buffer.columns, zoom)

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left


class Rectangles(NamedTuple):
    """Half-open, like a Window. `row` is the table row that each belongs to."""

    row: Column
    top: Column
    bottom: Column
    left: Column
    right: Column

    def take(self, which: Mask | Column) -> "Rectangles":
        return Rectangles(*(column[which] for column in self))

    def clipped(self, window: Window) -> "Rectangles":
        top, bottom = (np.clip(edge, window.top, window.bottom) for edge in (self.top, self.bottom))
        left, right = (np.clip(edge, window.left, window.right) for edge in (self.left, self.right))
        return Rectangles(self.row, top, bottom, left, right).take((top < bottom) & (left < right))


def rectangles(boxes: Boxes, columns: int, window: Window) -> Rectangles:
    """What the boxes cover inside `window`, in a buffer drawn `columns` wide. May raise TooManyBoxesError."""
    boxes = boxes.touching(window.top * columns + window.left, (window.bottom - 1) * columns + window.right).by_stride()
    length, height = np.ones(len(boxes), np.int64), np.ones(len(boxes), np.int64)
    left_over = []
    for extent, stride in zip(boxes.extents[::-1], boxes.strides[::-1], strict=True):
        continues = (stride == length) & (height == 1)
        stacks = ~continues & (stride == height * columns) & (length <= columns)
        length, height = np.where(continues, length * extent, length), np.where(stacks, height * extent, height)
        left_over.append(np.where(continues | stacks | (stride == 0), 1, extent))
    pieces = Boxes(np.arange(len(boxes)), boxes.offset, tuple(left_over), boxes.strides[::-1])
    for axis in range(len(left_over)):
        pieces = pieces.unrolled(axis, budget=_UNROLL_BUDGET)

    row, height = boxes.row[pieces.row], height[pieces.row]
    top, left = np.divmod(pieces.offset, columns)
    right = left + length[pieces.row]
    parts = [Rectangles(row, top, top + height, left, right)]
    # A run that passes the right edge goes on in whole rows, and then in part of one.
    row, top, height, right = (column[right > columns] for column in (row, top, height, right))
    whole_rows, rest = np.divmod(right - columns, columns)
    zero, below = np.zeros_like(row), top + 1 + whole_rows
    parts += [Rectangles(row, top + 1, below, zero, zero + columns), Rectangles(row, below, below + height, zero, rest)]
    return Rectangles(*map(np.concatenate, zip(*parts, strict=True))).clipped(window)


def _even_edges(start: int, stop: int, cells: int) -> Column:
    return np.append(np.arange(start, stop, ceil_div(stop - start, cells)), stop)


def _distinct(*columns: Column) -> Column:
    """`np.unique` hashes, which is ten times slower than sorting here."""
    values = np.sort(np.concatenate(columns))
    return values[np.append(True, values[1:] != values[:-1])]


def _sides(rows: int, columns: int) -> tuple[int, int]:
    """Cells allowed down and across: a narrow picture may spend its budget on the long side."""
    down = min(MAX_CELLS // min(columns, MAX_SIDE), MAX_LONG_SIDE)
    return down, min(MAX_CELLS // min(rows, down), MAX_LONG_SIDE)


@dataclass(frozen=True)
class Grid:
    """The edges of a picture's cells, in elements. In an `exact` grid nothing changes inside a cell."""

    row_edges: Column
    column_edges: Column
    exact: bool

    @classmethod
    def even(cls, window: Window, side: int = MAX_SIDE) -> "Grid":
        rows, columns = _even_edges(window.top, window.bottom, side), _even_edges(window.left, window.right, side)
        return cls(rows, columns, max(window.height, window.width) <= side)

    @classmethod
    def fitted(cls, shapes: Rectangles, window: Window) -> "Grid":
        """Cut at the rectangles' own edges, on each axis where they are few enough."""
        rows = _distinct(shapes.top, shapes.bottom, np.array(window[:2]))
        columns = _distinct(shapes.left, shapes.right, np.array(window[2:]))
        down, across = _sides(len(rows) - 1, len(columns) - 1)
        fits_down, fits_across = len(rows) - 1 <= down, len(columns) - 1 <= across
        return cls(
            rows if fits_down else _even_edges(window.top, window.bottom, down),
            columns if fits_across else _even_edges(window.left, window.right, across),
            fits_down and fits_across,
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_edges) - 1, len(self.column_edges) - 1

    @property
    def window(self) -> Window:
        return Window(*(int(edges[end]) for edges in (self.row_edges, self.column_edges) for end in (0, -1)))

    def first_elements(self, columns: int) -> Column:
        """The address of each cell's top left element."""
        return self.row_edges[:-1, None] * columns + self.column_edges[:-1]

    def touched(self, shapes: Rectangles) -> Mask:
        """The cells that meet a rectangle anywhere, so that a single element still shows."""
        top, bottom, left, right = self._cells(shapes, anywhere=True)
        corners = np.zeros((len(self.row_edges), len(self.column_edges)), np.int64)
        for rows, columns, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
            np.add.at(corners, (rows, columns), sign)
        return corners.cumsum(0).cumsum(1)[:-1, :-1] > 0

    def owners(self, shapes: Rectangles, anywhere: bool = False) -> Column:
        """Per cell, the position of a rectangle that holds its first element (or meets it `anywhere`), else -1."""
        top, bottom, left, right = self._cells(shapes, anywhere)
        visible = np.flatnonzero((top < bottom) & (left < right))
        spans = np.ravel_multi_index([edge[visible] for edge in (top, bottom, left, right)], [MAX_LONG_SIDE + 1] * 4)
        distinct = visible[np.unique(spans, return_index=True)[1]]
        owners = np.full(self.shape, -1)
        areas = (bottom - top)[distinct] * (right - left)[distinct]
        for batch in np.array_split(np.arange(len(distinct)), 1 + int(areas.sum()) // _PAINT_BUDGET):
            which, cell = expand(areas[batch])
            shape = distinct[batch][which]
            down, across = np.divmod(cell, right[shape] - left[shape])
            owners[top[shape] + down, left[shape] + across] = shape
        return owners

    def first_touched(self, shapes: Rectangles, columns: int) -> tuple[Mask, Column]:
        """The cells that meet a rectangle, and for each the address of an element that lies in one."""
        owners = self.owners(shapes, anywhere=True)
        row = np.maximum(np.append(shapes.top, 0)[owners], self.row_edges[:-1, None])
        return owners >= 0, row * columns + np.maximum(np.append(shapes.left, 0)[owners], self.column_edges[:-1])

    def reduced(self, matrix: Array, function: np.ufunc) -> Array:
        """Fold each cell's elements of a whole matrix into one value."""
        top, bottom, left, right = self.window
        by_column = function.reduceat(matrix[top:bottom, left:right], self.column_edges[:-1] - left, axis=1)
        return function.reduceat(by_column, self.row_edges[:-1] - top, axis=0)

    def _cells(self, shapes: Rectangles, anywhere: bool) -> tuple[Column, Column, Column, Column]:
        def first(edges: Column, start: Column) -> Column:
            return np.searchsorted(edges, start + anywhere) - anywhere

        rows, columns = self.row_edges, self.column_edges
        bottom, right = np.searchsorted(rows, shapes.bottom), np.searchsorted(columns, shapes.right)
        return first(rows, shapes.top), bottom, first(columns, shapes.left), right
