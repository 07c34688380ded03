"""Slice's window inside x, on a plane along two axes, with each block on the part that it copies."""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Column, ceil_div
from explorer.basics.messages import tr
from explorer.core.accesses.boxes import FAR
from explorer.kernels.slice.definition import Slice
from explorer.kernels.slice.window import products_from
from explorer.views import canvas, palette
from explorer.views.assignment import BlockCells, paint_blocks
from explorer.views.following import Following
from explorer.views.grid import Grid, Rectangles, Window


def stored_ranges(definition: Slice) -> tuple[Column, Column]:
    """Per block, the part [start, stop) of y that it writes."""
    start, count = (np.clip(definition.table[name], -FAR, FAR) for name in ("outputGmAddr", "outputCount"))
    size = definition.buffers["y"].size
    return np.clip(start, 0, size), np.clip(start + np.maximum(count, 0), 0, size)


def _ranges_in_lines(start: Column, stop: Column, length: int) -> Rectangles:
    """Each range as the end of one line, some whole lines, and the start of another. Any of them may be empty."""
    row, zero = np.arange(len(start)), np.zeros_like(start)
    (top, left), (last, right), whole = np.divmod(start, length), np.divmod(stop, length), ceil_div(start, length)
    head = row, top, whole, left, np.minimum(stop - top * length, length)
    body = row, whole, last, zero, zero + length
    tail = row, np.maximum(whole, last), last + 1, zero, right
    return Rectangles(*map(np.concatenate, zip(head, body, tail, strict=True)))


@dataclass(frozen=True)
class Plane:
    """A plane through x along two of the user's axes. `down` is None for a vector.

    On the other axes it passes through index `through` of y.
    """

    definition: Slice
    down: int | None
    across: int
    through: list[int]

    @classmethod
    def of(cls, definition: Slice, down: int | None, across: int, selected: int | None = None) -> "Plane":
        """The plane that holds the first element of table row `selected`."""
        y = definition.buffers["y"]
        if selected is None or not y.size:
            return cls(definition, down, across, [0] * len(y.shape))
        return cls(
            definition, down, across, y.coordinates(min(int(stored_ranges(definition)[0][selected]), y.size - 1))
        )

    @property
    def label(self) -> str:
        """'x[1, :, :]'"""
        indices = enumerate(zip(self.definition.problem.stored_window().begins, self.through, strict=True))
        return f"x[{', '.join(':' if axis in (self.down, self.across) else str(sum(at)) for axis, at in indices)}]"

    @property
    def extents(self) -> tuple[int, int]:
        return self._pair(self.definition.problem.stored_window().extents, 1)

    @property
    def kept(self) -> Window:
        """The slice's window. Run-time offsets can put it outside x."""
        stored = self.definition.problem.stored_window()
        top, left = (min(max(begin, -FAR), FAR) for begin in self._pair(stored.begins, 0))
        height, width = self._pair(stored.sizes, 1)
        return Window(top, top + height, left, left + width)

    @property
    def close_up(self) -> Window:
        """The window with a margin."""
        kept = self.kept
        down, across = (ceil_div(length, 16) for length in (kept.height, kept.width))
        return Window(kept.top - down, kept.bottom + down, kept.left - across, kept.right + across)

    def block_shapes(self) -> Rectangles:
        """A block stores one run of y, so its part of the plane is one run too, in the order of y's axes."""
        sizes, kept = list(self.definition.buffers["y"].shape), self.kept
        strides = [*products_from(sizes)[1:], 1]
        transposed = self.down is not None and self.down > self.across
        lines, length = list(self._pair(sizes, 1))[:: -1 if transposed else 1]
        line_stride, stride = list(self._pair(strides, sizes[0]))[:: -1 if transposed else 1]
        held = [axis for axis in range(len(sizes)) if axis not in (self.down, self.across)]
        origin = sum(self.through[axis] * strides[axis] for axis in held)

        def cells_before(address: Column) -> Column:
            line, rest = np.divmod(np.maximum(address - origin, 0), line_stride)
            return np.minimum(line * length + np.minimum(ceil_div(rest, stride), length), lines * length)

        start, stop = map(cells_before, stored_ranges(self.definition))
        row, *edges = _ranges_in_lines(start, stop, length).clipped(Window(0, lines, 0, length))
        top, bottom, left, right = edges[2:] + edges[:2] if transposed else edges
        return Rectangles(row, top + kept.top, bottom + kept.top, left + kept.left, right + kept.left)

    def _pair(self, values: list[int], missing: int) -> tuple[int, int]:
        return missing if self.down is None else values[self.down], values[self.across]


def window_figure(
    plane: Plane, zoom: Window | None = None, selected: int | None = None, following: Following | None = None
) -> go.Figure:
    """`selected` is a table row."""
    definition = plane.definition
    if not definition.buffers["y"].size:
        return canvas.notice(tr("The window is empty."))
    frame = Window.over(*plane.extents, zoom)

    def title(axis: int | None) -> str:
        if axis is None:
            return ""
        if definition.problem.is_fp4 and axis == len(plane.through) - 1:
            return tr("axis {axis} of x, in bytes", axis=axis)
        return tr("axis {axis} of x (index)", axis=axis)

    height = 200 if plane.down is None else 470
    figure = canvas.picture(frame, (title(plane.down), title(plane.across)), height, pick="block")
    canvas.set_layout(figure, plot_bgcolor=palette.EMPTY, yaxis={"visible": plane.down is not None})
    canvas.add_legend_entry(figure, canvas.Category(tr("not copied"), palette.EMPTY))
    outline = Rectangles(*np.array([[0, *plane.kept]]).T).clipped(frame)
    canvas.add_outlines(figure, outline, tr("window"), line={"color": palette.READ, "width": 3})
    if len(outline.row) and definition.log.blocks.count:
        # The cells are spent on the window alone, however small it is; the rest of x is one cell on each side.
        visible = Window(*(int(edge[0]) for edge in outline[1:]))
        shapes = plane.block_shapes().clipped(visible)
        inner = Grid.fitted(shapes, visible)
        grid = Grid(np.union1d(inner.row_edges, frame[:2]), np.union1d(inner.column_edges, frame[2:]), inner.exact)
        margins = [(int(visible[end] > frame[end]), int(visible[end + 1] < frame[end + 1])) for end in (0, 2)]
        rows = np.pad(np.append(shapes.row, -1)[inner.owners(shapes)], margins, constant_values=-1)
        paint_blocks(figure, definition.log, BlockCells(shapes, grid, rows), "core", selected, {}, following)
    return figure
