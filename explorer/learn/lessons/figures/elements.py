"""A matrix and the memories that hold it. An element's colour depends only on its row and column in the matrix.

A cell's `customdata` is its address in its own picture and in the linked one, then its row and column.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Column, ceil_div
from explorer.basics.messages import tr
from explorer.hardware.layouts import PADDING, Layout, elements_per_block
from explorer.kernels.instruction.definition import InstructionCopy
from explorer.kernels.layout.figures import marks
from explorer.views import canvas, palette
from explorer.views.copies import natural_width
from explorer.views.grid import MAX_LONG_SIDE, Grid, Window

SQUARE = 16
_ROW_MAJOR = ("GM", "UB")
_DATA_COLOURS = [category.colour for category in marks.CATEGORIES[: marks.PADDING]]


class _Contents(NamedTuple):
    """For each address: the element's row and column, and its address in the linked picture.

    Where there is no element, `twin` is negative: PADDING for a zero, and -1 for an address that is not touched.
    """

    row: Column
    column: Column
    twin: Column


def colour_codes(row: Column, column: Column) -> Column:
    """A hue for each square of 16 × 16 elements, and a lighter shade for odd rows.

    The first four squares have the hues that the Layouts page gives to the four fractals of a 32 × 32 Nz matrix.
    """
    down, across = row // SQUARE, column // SQUARE
    hue = down % 2 + 2 * (across % 2) + 4 * ((down // 2 + across // 2) % 2)
    return hue % len(marks.HUES) * 2 + row % 2


def layout_figures(layout: Layout, height: int) -> list[go.Figure]:
    """The matrix and its memory, in lines of 32 bytes."""
    row, column = layout.place(np.arange(layout.size))
    contents = _Contents(row, column, row * layout.columns + column)
    memory = _memory(contents, layout.c0, tr("Memory in {layout} layout", layout=layout.name), height)
    if layout.fractal_shape != (1, 1):
        marks.name_lines(memory, layout, Window.over(layout.size // layout.c0, layout.c0, None), layout.c0)
        _add_borders(memory, layout.size, layout.c0, SQUARE * layout.c0, tr("fractal border"))
    title = tr("The matrix, {rows} × {columns}", rows=layout.rows, columns=layout.columns)
    return [matrix_figure(layout, title, height, link="lesson"), memory]


def matrix_figure(layout: Layout, title: str, height: int, **meta: Any) -> go.Figure:
    """A matrix of whole fractals, with arrows for the order of the fractals and for the order inside the first."""
    window = Window.over(layout.rows, layout.columns, None)
    grid, (row, column) = Grid.even(window, MAX_LONG_SIDE), np.indices((layout.rows, layout.columns))
    figure = canvas.picture(window, (tr("row"), tr("column")), height, title, columns=layout.columns, **meta)
    offsets = layout.offset(row, column)
    _paint(figure, grid, _Contents(row, column, offsets), offset="%{customdata[1]:d}")
    if (area := layout.fractal_shape[0] * layout.fractal_shape[1]) > 1:
        canvas.add_borders(figure, grid, offsets // area, **marks.BORDER)
        marks.add_inner_arrows(figure, layout, window)
        marks.add_fractal_path(figure, layout, window)
    return figure


def copy_figures(copy: InstructionCopy, matrix: Mapping[str, Any], height: int) -> list[go.Figure]:
    """The source and the destination of a copy whose source holds the start of `matrix`."""
    source, landed = copy.buffers["src"], copy.source_map()
    layout = Layout(matrix["layout"], matrix["rows"], matrix["cols"], elements_per_block(source.dtype.bits))
    targets = np.full(source.size, -1)
    targets[landed[landed >= 0]] = np.flatnonzero(landed >= 0)
    sides = {
        "src": (_Contents(*layout.place(np.arange(source.size)), targets), tr("Source: {space}", space=source.space)),
        "dst": (
            _Contents(*layout.place(landed.clip(0)), landed),
            tr("Destination: {space}", space=copy.buffers["dst"].space),
        ),
    }
    drawn = []
    if not any(copy.buffers[name].space in _ROW_MAJOR for name in sides):
        # Neither side looks like the matrix, so that is drawn too.
        whole = replace(layout, columns=source.size // layout.rows)
        drawn.append(matrix_figure(whole, tr("The matrix, with the order in {space}", space=source.space), height))
    for name, (contents, title) in sides.items():
        buffer = copy.buffers[name]
        c0 = SQUARE if buffer.space == "L0C" else elements_per_block(buffer.dtype.bits)
        width = natural_width(copy, name) if buffer.space in _ROW_MAJOR else c0
        figure = _memory(contents, width, title, height)
        if buffer.space == "UB":
            _add_borders(figure, buffer.size, width, c0, tr("data block border"))
        elif buffer.space != "GM":
            _add_borders(figure, buffer.size, width, SQUARE * c0, tr("fractal border"))
        drawn.append(figure)
    return drawn


def _memory_grid(size: int, width: int) -> Grid:
    return Grid.even(Window.over(ceil_div(size, width), width, None), MAX_LONG_SIDE)


def _memory(contents: _Contents, width: int, title: str, height: int) -> go.Figure:
    size = len(contents.twin)
    grid = _memory_grid(size, width)
    axes = tr("offset of the line (elements)"), tr("offset within the line (elements)")
    figure = canvas.picture(grid.window, axes, height, title, link="lesson", columns=width)
    lines = range(0, grid.shape[0], int(figure.layout.yaxis.dtick))
    figure.layout.yaxis.update(tickmode="array", tickvals=list(lines), ticktext=[str(at * width) for at in lines])
    filled = (np.pad(part, (0, -size % width), constant_values=-1).reshape(grid.shape) for part in contents)
    cells, addresses = _Contents(*filled), grid.first_elements(width)
    _paint(figure, grid, cells, offset="%{customdata[0]:d}")
    for twin, name, colour in (
        (PADDING, tr("filled with zero"), marks.CATEGORIES[marks.PADDING].colour),
        (-1, tr("not written"), palette.EMPTY),
    ):
        if (where := (cells.twin == twin) & (addresses < size)).any():
            hover = tr("offset {offset}: {content}", offset="%{customdata[0]:d}", content=name)
            style = canvas.flat_colours([colour]) | {"showscale": False, "hovertemplate": hover}
            canvas.add_cells(figure, grid, np.where(where, 0, np.nan), [addresses], **style)
            canvas.add_legend_entry(figure, canvas.Category(name, colour))
            if twin == PADDING:
                down, across = np.nonzero(where)
                canvas.add_labels(figure, across, down, ["0"] * len(down), palette.INK)
    return figure


def _paint(figure: go.Figure, grid: Grid, cells: _Contents, offset: str) -> None:
    codes = np.where(cells.twin >= 0, colour_codes(cells.row, cells.column), np.nan)
    details = [grid.first_elements(grid.shape[1]), cells.twin, cells.row, cells.column]
    place = {"row": "%{customdata[2]:d}", "column": "%{customdata[3]:d}"}
    hover = tr("row {row}, column {column}<br>offset {offset}", **place, offset=offset)
    canvas.add_cells(
        figure, grid, codes, details, hovertemplate=hover, showscale=False, **canvas.flat_colours(_DATA_COLOURS)
    )


def _add_borders(figure: go.Figure, size: int, width: int, unit: int, name: str) -> None:
    grid = _memory_grid(size, width)
    canvas.add_borders(figure, grid, grid.first_elements(width) // unit, name, **marks.BORDER)
