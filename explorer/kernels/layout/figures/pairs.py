"""Pairs of pictures that light each other up: a matrix and its memory, two layouts, and a wrong reading.

An element has the same colour and number in both pictures of a pair. A cell's `customdata` is its address in its own
picture and in the other, then its row and column in the matrix.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import plotly.graph_objects as go

from explorer.analysis.tensors.misreadings import misread_samples
from explorer.basics.arith import Array, Column, Mask
from explorer.basics.messages import render, tr
from explorer.hardware.layouts import Layout
from explorer.kernels.layout.figures import marks
from explorer.kernels.layout.figures.sheets import MatrixSheet, MemorySheet, Sheet, cell_of
from explorer.views import canvas, palette
from explorer.views.grid import MAX_LONG_SIDE, Grid, Window

Pair = tuple[go.Figure, go.Figure]
Zooms = tuple[Window | None, Window | None]
_MAX_EXACT_CELLS = 4608
_BINNED_SIDE = 64
# Very long offsets take more room on their way to the browser, so their pictures get fewer cells.
_HUGE_SIZE, _SIDE_WHEN_HUGE = 2**40, 56
_MAX_COLOURED_GROUPS = 256
_ROW, _COLUMN = "%{customdata[2]:d}", "%{customdata[3]:d}"


@dataclass(frozen=True)
class Look:
    """The drawing options of a pair.

    `numbers` labels a cell with its row-major index or its offset. Pairs on one page need different `link`s.
    """

    numbers: Literal["element", "offset", "none"] = "element"
    path: Literal["fractals", "both", "elements", "none"] = "fractals"
    selected: tuple[int, int] | None = None
    height: int = 700
    link: str = "layout"


_PLAIN = Look()


def matrix_and_memory(layout: Layout, look: Look = _PLAIN, zooms: Zooms = (None, None)) -> Pair:
    matrix, memory = MatrixSheet(layout), MemorySheet(layout)
    return _picture(matrix, memory, layout, look, zooms[0]), _picture(memory, matrix, layout, look, zooms[1])


def two_layouts(first: Layout, second: Layout, look: Look = _PLAIN, zooms: Zooms = (None, None)) -> Pair:
    """The memory of one matrix under two layouts."""
    left, right, colours = MemorySheet(first), MemorySheet(second), _with_fractals(first, second)
    return _picture(left, right, colours, look, zooms[0]), _picture(right, left, colours, look, zooms[1])


def written_and_read(written: Layout, read: Layout, look: Look = _PLAIN, zoom: Window | None = None) -> Pair:
    """The matrix that was stored as `written`, and what a reader gets who takes its offsets from `read`."""
    shape, colours = (written.rows, written.columns), _with_fractals(written, read)
    grid = _grid(Window.over(*shape, zoom), written)
    row, column = misread_samples(written, read, grid.row_edges, grid.column_edges)
    own = row * written.columns + column

    def index_read(writer: Layout, reader: Layout) -> tuple[Column, Column, Column, Mask]:
        """What `reader` finds for each cell: its index or -1, its row and column, and whether it is out of bounds."""
        offset = reader.offset(row, column)
        down, across = writer.place(offset)
        is_data = (offset < writer.size) & (down < written.rows) & (across < written.columns)
        return np.where(is_data, down * written.columns + across, -1), down, across, offset >= writer.size

    axes = tr("row"), tr("column")
    meant = _frame(grid, axes, tr("Written as {layout}", layout=written.name), look, written.columns)
    hover = tr("row {row}, column {column}", row=_ROW, column=_COLUMN)
    details = [own, index_read(read, written)[0], row, column]
    _paint(meant, grid, colours, details, own, np.zeros_like(own), look, hover)

    source, down, across, outside = index_read(written, read)
    got = _frame(grid, axes, tr("Read as {layout}", layout=read.name), look, written.columns)
    special = np.select([outside, source < 0], [marks.OUTSIDE, marks.PADDING])
    hover = tr("reads the element of row {row}, column {column}", row=_ROW, column=_COLUMN)
    _paint(got, grid, colours, [own, source, down, across], source, special, look, hover)
    if got.data[0].text is None:
        canvas.add_fault_marks(got, grid, source != own, "x-thin")
        marker = {"symbol": "x-thin", "line": {"width": 1.5, "color": palette.UNKNOWN}}
        got.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=tr("wrong element"))
    if grid.exact:
        canvas.add_borders(got, grid, source != own, tr("border of the wrong elements"), color=palette.MISSING, width=3)
    return meant, got


def _with_fractals(*layouts: Layout) -> Layout:
    return next((layout for layout in layouts if layout.fractal_shape != (1, 1)), layouts[0])


def _grid(window: Window, layout: Layout) -> Grid:
    most_exact, side = (
        (_MAX_EXACT_CELLS, _BINNED_SIDE) if layout.size < _HUGE_SIZE else (_SIDE_WHEN_HUGE**2, _SIDE_WHEN_HUGE)
    )
    return Grid.even(window, MAX_LONG_SIDE if window.height * window.width <= most_exact else side)


def _frame(grid: Grid, axes: tuple[str, str], title: str, look: Look, columns: int) -> go.Figure:
    title = title if grid.exact else tr("{title} (sampled: drag a box to zoom in)", title=title)
    return canvas.picture(grid.window, axes, look.height, title, link=look.link, columns=columns, pick="element")


def _picture(sheet: Sheet, other: Sheet, colours: Layout, look: Look, zoom: Window | None) -> go.Figure:
    layout, line = sheet.layout, sheet.shape[1]
    in_memory = isinstance(sheet, MemorySheet)
    grid = _grid(Window.over(*sheet.shape, zoom), layout)
    if not in_memory:
        # Cut where the data ends, so that no bin hides the padding.
        down, across = np.clip([layout.rows, layout.columns], grid.window[::2], grid.window[1::2])
        grid = Grid(np.union1d(grid.row_edges, down), np.union1d(grid.column_edges, across), grid.exact)
    own = grid.first_elements(line)
    row, column = sheet.element_at(own)
    offsets, exists = layout.offset(row, column), own < layout.size
    is_data = exists & (row < layout.rows) & (column < layout.columns)
    # Two layouts pad differently, so padding has a twin only in another picture of the same layout.
    twin = np.where(exists if other.layout == layout else is_data, other.address_of(row, column), -1)

    figure = _frame(grid, sheet.axes, sheet.title, look, line)
    special = np.select([~exists, ~is_data], [marks.NOTHING, marks.PADDING])
    numbers = offsets if look.numbers == "offset" else row * layout.columns + column
    offset = "%{customdata[0]:d}" if in_memory else "%{customdata[1]:d}"
    hover = tr(
        "row {row}, column {column}<br>offset {offset} in elements, {byte} in bytes",
        row=_ROW,
        column=_COLUMN,
        offset=offset,
        byte="%{hovertext}",
    )
    _paint(figure, grid, colours, [own, twin, row, column], numbers, special, look, hover, offsets * (32 / layout.c0))

    area = layout.fractal_shape[0] * layout.fractal_shape[1]
    if area > 1 and (grid.exact or (not in_memory and layout.size <= area * _MAX_COLOURED_GROUPS)):
        _add_fractal_borders(figure, sheet, grid, np.where(exists, offsets // area, -1))
    if in_memory:
        marks.name_lines(figure, layout, grid.window, line)
    elif look.path in ("fractals", "both") and area > 1:
        if look.path == "both" and grid.exact:
            marks.add_inner_arrows(figure, layout, grid.window)
        marks.add_fractal_path(figure, layout, grid.window)
    elif look.path != "none" and grid.exact:
        marks.add_element_path(figure, layout, grid.window)
    if look.selected and all(at < side for at, side in zip(look.selected, layout.padded_shape, strict=True)):
        marks.add_selection(figure, grid, *cell_of(sheet, *look.selected))
    return figure


def _paint(
    figure: go.Figure,
    grid: Grid,
    colours: Layout,
    details: list[Column],
    numbers: Column,
    special: Column,
    look: Look,
    hover: str,
    byte_offsets: Array | None = None,
) -> None:
    """`special` is one of `marks.CATEGORIES` in the cells that hold no data, and 0 elsewhere.

    With `byte_offsets`, `hover` shows them as its `hovertext`.
    """
    offsets = colours.offset(details[2], details[3])
    hover = hover if grid.exact else tr("one of the elements in this cell: {element}", element=hover)
    style: dict[str, Any] = {"hovertemplate": hover}
    remarks = np.array([category.name and f"<br>{render(category.name)}" for category in marks.CATEGORIES])
    if byte_offsets is not None:
        texts = np.reshape([f"{byte:.17g}" for byte in byte_offsets.ravel().tolist()], special.shape)
        style["hovertext"] = np.char.add(texts, remarks[special])
    elif special.any():
        style = {"hovertemplate": hover + "%{hovertext}", "hovertext": remarks[special]}
    if grid.exact or colours.size <= _MAX_COLOURED_GROUPS * marks.group_size(colours):
        codes = np.where(special, special, marks.colour_codes(colours, offsets))
        marks.add_cells(figure, grid, codes, details, **style)
        marks.add_colour_key(figure, colours)
        if look.numbers != "none":
            marks.add_numbers(figure, grid, numbers, special == 0)
        return
    bar = canvas.colour_bar(tr("offset in {layout}, in elements", layout=colours.name))
    canvas.add_cells(figure, grid, offsets, details, colorscale=palette.SEQUENTIAL, colorbar=bar, **style)
    if special.any():
        marks.add_cells(figure, grid, np.where(special, special, marks.NOTHING))


def _add_fractal_borders(figure: go.Figure, sheet: Sheet, grid: Grid, fractals: Column) -> None:
    if not grid.exact:
        # Bins need not end where fractals do, so the borders get a grid of their own.
        (height, width), (rows, columns) = sheet.layout.fractal_shape, sheet.shape
        grid = Grid(np.arange(0, rows + 1, height), np.arange(0, columns + 1, width), exact=True)
        fractals = grid.first_elements(columns)
    canvas.add_borders(figure, grid, fractals, tr("fractal border"), **marks.BORDER)
