"""A run's tensors: the output, the reference, and where they differ."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array, Mask
from explorer.basics.messages import Message, tr
from explorer.core.accesses.buffers import Buffer
from explorer.views import canvas, palette
from explorer.views.assignment import TILE_BORDER, BlockCells
from explorer.views.grid import Grid, Window

_SIDE = 96
_POISON = canvas.Category(Message("NaN or infinite (poison)"), "#ff00cc")
_UNDEFINED = canvas.Category(Message("poison"), "#ff00cc")
_NOT_FINITE = canvas.Category(Message("NaN or infinite"), "#ff9900")
_CLEAR = canvas.Category("", "rgba(0,0,0,0)")


def shared_range(reference: Array) -> tuple[float, float]:
    """One colour range for an output and its reference, from a sample of the reference."""
    sample = reference.reshape(-1)[:: 1 + reference.size // 100_000].astype(np.float64)
    finite = sample[np.isfinite(sample)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)


def value_map(
    buffer: Buffer,
    tensor: Array,
    title: str,
    limits: tuple[float, float],
    zoom: Window | None = None,
    height: int = 330,
    undefined: Mask | None = None,
) -> go.Figure:
    """Each cell shows its first element, or poison if any of its elements is not finite.

    A run that knows which elements are `undefined` has them told apart from a NaN that it computed.
    """
    window = Window.of(buffer, zoom)
    grid = Grid.even(window, _SIDE)
    matrix = tensor.reshape(buffer.rows, buffer.columns)
    values = matrix[np.ix_(grid.row_edges[:-1], grid.column_edges[:-1])].astype(np.float64)
    addresses = grid.first_elements(buffer.columns)
    figure = canvas.buffer_picture(buffer, window, height, title, pick="element")
    canvas.add_cells(
        figure,
        grid,
        values,
        [addresses],
        colorscale=palette.SEQUENTIAL,
        zmin=limits[0],
        zmax=limits[1],
        colorbar=canvas.colour_bar(tr("value")),
        **canvas.element_hover(grid, buffer, addresses, tr("value {value}", value="%{z:.9~g}")),
    )
    with np.errstate(invalid="ignore"):
        poisoned = grid.reduced(~np.isfinite(matrix), np.logical_or)
    kinds, categories = poisoned.astype(np.uint8), [_CLEAR, _POISON]
    if undefined is not None:
        kinds[grid.reduced(undefined.reshape(matrix.shape), np.logical_or)] = 2
        categories = [_CLEAR, _NOT_FINITE, _UNDEFINED]
    if kinds.any():
        canvas.add_categories(figure, grid, kinds, categories)
    return figure


def error_map(
    buffer: Buffer, mismatches: Mask, blocks: BlockCells | None, zoom: Window | None = None, height: int = 400
) -> go.Figure:
    """One wrong element colours its whole cell, and the cell then points at that element."""
    window = Window.of(buffer, zoom)
    grid = Grid.even(window, _SIDE)
    matrix = mismatches.reshape(buffer.rows, buffer.columns)
    wrong = grid.reduced(matrix, np.logical_or)
    addresses = grid.first_elements(buffer.columns)
    rows, columns = grid.row_edges, grid.column_edges
    for down, across in np.argwhere(wrong):
        cell = matrix[rows[down] : rows[down + 1], columns[across] : columns[across + 1]]
        row, column = divmod(int(cell.argmax()), cell.shape[1])
        addresses[down, across] += row * buffer.columns + column
    figure = canvas.buffer_picture(buffer, window, height, tr("Mismatches"), pick="element")
    categories = (canvas.Category(tr("matches"), palette.FINE), canvas.Category(tr("differs"), palette.MISSING))
    hover = canvas.element_hover(grid, buffer, addresses)
    canvas.add_categories(figure, grid, wrong.astype(np.uint8), categories, [addresses], **hover)
    if blocks:
        blocks.add_borders(figure, TILE_BORDER)
    canvas.add_fault_marks(figure, grid, wrong, "x-thin")
    return figure
