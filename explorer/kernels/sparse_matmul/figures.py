"""4:2 compression in pictures: a stretch of the weight above the values and codes that are kept of it."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array
from explorer.basics.messages import Message, tr
from explorer.kernels.sparse_matmul.compression import compress_4to2, unpack_codes
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Window

_CATEGORIES = (
    canvas.Category(Message("zero"), palette.EMPTY),
    canvas.Category(Message("first value: code = position"), "#99bbee"),
    canvas.Category(Message("second value: code = position − 1"), "#ffcc77"),
    canvas.Category(Message("index byte"), palette.PADDING),
)
_LINES = (Message("weight"), Message("stored values"), Message("2-bit codes"), Message("index bytes"))


def compression_figure(row: Array) -> go.Figure:
    """`row` is up to 64 weights, a multiple of 8."""
    length = len(row)
    packed, index = (array[0, 0, 0] for array in compress_4to2(row[None]))
    kept, codes, index_bytes = packed[: length // 2], unpack_codes(index)[: length // 2], index[: length // 8]
    slot = np.arange(length // 2)
    which = slot % 2
    source = slot // 2 * 4 + codes + which

    cells = np.zeros((7, length), np.uint8)
    cells[0, source[kept != 0]] = 1 + which[kept != 0]
    cells[2] = cells[4] = np.repeat(1 + which, 2)
    cells[6] = 3
    grid = Grid.even(Window.over(*cells.shape))
    figure = canvas.picture(grid.window, ("", tr("column of the weight (K), in elements")), 330, zoom=False)
    spaced = np.where(np.arange(7)[:, None] % 2, np.nan, cells)
    canvas.add_cells(figure, grid, spaced, **canvas.flat_colours([c.colour for c in _CATEGORIES]), showscale=False)
    for category in _CATEGORIES[1:3]:
        canvas.add_legend_entry(figure, category)
    regions = np.full(cells.shape, -1)
    for line, span in ((0, 1), (2, 2), (4, 2), (6, 8)):
        regions[line] = np.arange(length) // span
    canvas.add_borders(figure, grid, regions, color=palette.RULE, width=1)
    groups = np.arange(4, length, 4)
    canvas.add_paths(figure, [groups, groups], [0 * groups, 0 * groups + 5], line={"color": "#888888", "width": 3})
    moved = slot[kept != 0]
    ends = np.ones(len(moved))
    canvas.add_paths(figure, [source[moved] + 0.5, 2.0 * moved + 1], [ends, 2 * ends], line={"color": "#888888"})

    byte_texts = [f"{byte} = 0b{byte:08b}" for byte in index_bytes]
    for line, span, texts in ((0, 1, row), (2, 2, kept), (4, 2, codes), (6, 8, byte_texts)):
        x = np.arange(len(texts)) * span + (span - 1) / 2
        inks = [palette.INK if line or value else "#888888" for value in texts]
        canvas.add_labels(figure, x, np.full(len(x), line), [str(text) for text in texts], inks)
    figure.layout.yaxis.update(
        tickvals=[0, 2, 4, 6], ticktext=[line.render() for line in _LINES], showline=False, fixedrange=True
    )
    figure.layout.xaxis.update(dtick=4, showline=False, fixedrange=True)
    return figure
