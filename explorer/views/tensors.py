"""Wrong elements over the borders of the tiles that wrote them, or of the fractals that hold them."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Mask
from explorer.basics.messages import tr
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.log import AccessLog
from explorer.views import canvas, palette
from explorer.views.assignment import BlockCells, block_cells
from explorer.views.grid import Grid, Rectangles, Window
from explorer.views.values import error_map

_MAX_FRACTAL_LINES = 64


def mismatch_map(
    log: AccessLog | None,
    buffer: Buffer,
    mismatches: Mask,
    *,
    absent: Mask | None = None,
    fractal: tuple[int, int] = (1, 1),
    selected: int | None = None,
    zoom: Window | None = None,
) -> go.Figure:
    """`log` is None for a bare matrix. `absent` marks what was not compared, and `selected` is an element."""
    window = Window.of(buffer, zoom)
    blocks = block_cells(log, buffer, window) if log else None
    figure = error_map(buffer, mismatches, blocks, zoom, height=460)
    canvas.set_layout(figure, title={"text": tr("Output compared with the golden")})
    if absent is not None:
        _grey_out(figure, absent, mismatches.reshape(absent.shape))
    if log and blocks and blocks.shapes.row.size:
        _name_blocks(figure, log, blocks)
    _add_fractal_borders(figure, window, fractal)
    if selected is not None:
        row, column = divmod(selected, buffer.columns)
        cell = Rectangles(*np.array([[0], [row], [row + 1], [column], [column + 1]]))
        canvas.add_highlight(figure, cell.clipped(window), tr("selected element"))
    return figure


def _grey_out(figure: go.Figure, absent: Mask, mismatches: Mask) -> None:
    cells = figure.data[0]
    rows, columns = ((np.asarray(edges) + 0.5).astype(np.int64) for edges in (cells.y, cells.x))
    grid = Grid(rows, columns, exact=False)
    grey = grid.reduced(absent, np.logical_or) & ~grid.reduced(mismatches, np.logical_or)
    categories = (canvas.Category("", "rgba(0,0,0,0)"), canvas.Category(tr("not in the file"), palette.UNKNOWN))
    canvas.add_categories(figure, grid, grey.astype(np.uint8), categories)
    canvas.add_fault_marks(figure, grid, grey, "line-ew")


def _name_blocks(figure: go.Figure, log: AccessLog, blocks: BlockCells) -> None:
    shapes, window, table = blocks.shapes, blocks.grid.window, log.blocks.table
    is_tail = table.evaluate(log.blocks.tail) != 0
    if blocks.grid.exact:
        tails = np.where((blocks.rows >= 0) & is_tail[blocks.rows], blocks.rows, -1)
        canvas.add_borders(figure, blocks.grid, tails, tr("border of a tail"), color="#ffcc00", width=2.5, dash="dash")
    tall = (shapes.bottom - shapes.top) * 20 >= window.height
    roomy = shapes.take(tall & ((shapes.right - shapes.left) * 7 >= window.width))
    style = {"showarrow": False, "font": {"size": 11, "color": palette.INK}, "bgcolor": "rgba(255,255,255,0.85)"}
    labels = [annotation.to_plotly_json() for annotation in figure.layout.annotations]
    for row, top, bottom, left, right in zip(*roomy.take(np.arange(len(roomy.row)) < 160), strict=True):
        core, step = table.block_at(row)
        label = (
            tr("core {core}, step {step}, tail", core=core, step=step)
            if is_tail[row]
            else tr("core {core}, step {step}", core=core, step=step)
        )
        labels.append({"x": (left + right - 1) / 2, "y": (top + bottom - 1) / 2, "text": label, **style})
    canvas.set_layout(figure, annotations=labels)


def _add_fractal_borders(figure: go.Figure, window: Window, fractal: tuple[int, int]) -> None:
    height, width = fractal
    if height * width == 1 or max(window.height // height, window.width // width) > _MAX_FRACTAL_LINES:
        return
    rows = np.union1d(window[:2], np.arange(window.top + -window.top % height, window.bottom, height))
    columns = np.union1d(window[2:], np.arange(window.left + -window.left % width, window.right, width))
    grid = Grid(rows, columns, exact=True)
    regions = np.arange(grid.shape[0] * grid.shape[1]).reshape(grid.shape)
    canvas.add_borders(figure, grid, regions, tr("fractal border"), color=palette.READ, width=2, dash="dot")
