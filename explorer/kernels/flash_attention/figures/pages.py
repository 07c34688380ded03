"""Paged KV: the block table, and the cache that it points into."""

from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Column, ceil_div
from explorer.basics.messages import Message, tr
from explorer.core.formula.table import Table
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.figures import colours
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Rectangles, Window

_SIDE = 96
_MOST_LABELS = 32
_CATEGORIES = (
    canvas.Category(Message("no keys"), palette.EMPTY),
    canvas.Category(Message("full page"), colours.BLUE),
    canvas.Category(Message("partly filled (*)"), colours.ORANGE),
)


class Pieces(NamedTuple):
    """The copies that fetch one tile's keys. `entry` counts within the batch's row of the block table."""

    entry: Column
    page: Column
    first_row: Column
    rows: Column


def pieces_of(attention: FlashAttention, tile: Table) -> Pieces:
    """A tile in the shared prefix has none. A page is -1 where a replaced formula leaves the table."""
    shape, size = attention.shape, attention.problem.blockSize or 1
    in_prefix = "inPrefix" in tile.names and tile["inPrefix"][0]
    start = int(tile["rowInPage"][0])
    stop = start + min(int(tile["s2RealSize"][0]), attention.tiling.s2BaseSize)
    borders = np.arange(start // size, start // size if in_prefix else ceil_div(stop, size)) * size
    flat = int(tile["blockTableIdx"][0]) + np.arange(len(borders))
    pages = np.append(shape.page_table, -1)[np.where((flat >= 0) & (flat < shape.page_table.size), flat, -1)]
    first = np.maximum(borders, start)
    entries = flat - int(tile["boIdx"][0]) * shape.page_table.shape[1]
    return Pieces(entries, pages, first - borders, np.minimum(borders + size, stop) - first)


def page_table(attention: FlashAttention, tile: Table, zoom: Window | None = None) -> go.Figure:
    """A cell's `customdata` is its batch, its entry and its page."""
    shape, size = attention.shape, attention.problem.blockSize or 1
    window = Window.over(shape.batches, shape.page_table.shape[1], zoom)
    grid = Grid.even(window, _SIDE)
    batch, entry = np.meshgrid(grid.row_edges[:-1], grid.column_edges[:-1], indexing="ij")
    pages = shape.page_table[batch, entry]
    start, stop = shape.key_padding[batch], (shape.key_padding + shape.keys)[batch]
    filled = np.clip(stop - entry * size, 0, size) - np.clip(start - entry * size, 0, size)
    codes = np.select([filled == size, filled > 0], [1, 2], 0)
    title = "" if grid.exact else tr("Sampled: drag a box to see every entry")
    axes = tr("batch"), tr("entry of blockTable (one per {size} keys)", size=size)
    figure = canvas.picture(window, axes, min(150 + 40 * window.height, 480), title, pick="element")
    hover = "blockTable[%{customdata[0]:d}][%{customdata[1]:d}] = %{customdata[2]:d}"
    gaps = {"xgap": 2, "ygap": 2} if max(grid.shape) <= _MOST_LABELS else {}
    canvas.add_categories(figure, grid, codes, _CATEGORIES, [batch, entry, pages], hovertemplate=hover, **gaps)
    if gaps and grid.exact:
        used = codes > 0
        texts = [f"{page}*" if code == 2 else str(page) for page, code in zip(pages[used], codes[used], strict=True)]
        canvas.add_labels(figure, entry[used], batch[used], texts, palette.INK)
    entries = pieces_of(attention, tile).entry
    top = np.full_like(entries, tile["boIdx"][0])
    marked = Rectangles(entries, top, top + 1, entries, entries + 1).clipped(window)
    canvas.add_highlight(figure, marked, tr("pages of the selected tile"))
    return figure
