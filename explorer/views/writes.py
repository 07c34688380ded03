"""How often each element of an output is written. One faulty element colours its whole cell."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Column
from explorer.basics.messages import Message, tr
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.log import AccessLog
from explorer.core.checking.writes import write_counts
from explorer.views import canvas, palette
from explorer.views.assignment import TILE_BORDER, block_cells
from explorer.views.grid import Grid, Window, rectangles

_CATEGORIES = (
    canvas.Category(Message("written once"), palette.FINE),
    canvas.Category(Message("not counted: zoom in"), palette.UNKNOWN),
    canvas.Category(Message("written more than once (+)"), palette.REPEATED),
    canvas.Category(Message("never written (×)"), palette.MISSING),
    canvas.Category(Message("filled before the kernel runs"), palette.PADDING),
)
_UNCOUNTED, _REPEATED, _MISSED, _PREFILLED = 1, 2, 3, 4


def write_map(log: AccessLog, buffer: str | None = None, zoom: Window | None = None, height: int = 470) -> go.Figure:
    target = log.buffers[buffer] if buffer else log.outputs[0]
    if not target.size:
        return canvas.notice(tr("{name} is empty.", name=target.name))
    window, columns = Window.of(target, zoom), target.columns
    # Byte offsets past 32 bits take twice the room on their way to the browser.
    grid = Grid.even(window) if target.size * target.dtype.size < 2**31 else Grid.even(window, side=112)
    span = window.top * columns + window.left, (window.bottom - 1) * columns + window.right
    prefilled = log.prefilled_part(target.name)
    written, changed = write_counts(log.of_buffer(target.name), prefilled, *span)

    codes, counts = np.zeros(grid.shape, np.uint8), np.ones(grid.shape, np.float32)
    addresses = grid.first_elements(columns)

    def mark(code: int, starts: Column, ends: Column, times: Column) -> None:
        shapes = rectangles(Boxes.of(starts, [ends - starts], [1]), columns, window)
        touched, first = grid.first_touched(shapes, columns)
        codes[touched], addresses[touched] = code, first[touched]
        counts[touched] = times[np.searchsorted(starts, first[touched], "right") - 1]

    codes[grid.touched(rectangles(prefilled, columns, window))] = _PREFILLED
    mark(_UNCOUNTED, np.array([min(written.limit, changed.limit)]), np.array([span[1]]), np.array([np.nan]))
    for code, coverage, faulty in ((_REPEATED, written, written.excess > 0), (_MISSED, changed, changed.excess < 0)):
        mark(code, coverage.starts[faulty], coverage.ends[faulty], coverage.excess[faulty] + 1)

    figure = canvas.buffer_picture(target, window, height, pick="element")
    hover = canvas.element_hover(grid, target, addresses, tr("writes: {count}", count="%{customdata[1]:d}"))
    canvas.add_categories(figure, grid, codes, _CATEGORIES, [addresses, counts], **hover)
    if cells := block_cells(log, target, window):
        cells.add_borders(figure, TILE_BORDER)
    for code, symbol in ((_REPEATED, "cross-thin"), (_MISSED, "x-thin")):
        canvas.add_fault_marks(figure, grid, codes == code, symbol)
    return figure
