"""The tiles that a replaced formula changes, drawn where the built-in formulas put them."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import Message
from explorer.core.accesses.boxes import TooManyBoxesError
from explorer.core.accesses.log import AccessLog
from explorer.views import canvas, palette
from explorer.views.assignment import NO_TILE, NOTHING_WRITTEN, TOO_SCATTERED, BlockCells
from explorer.views.grid import Window, rectangles

_CATEGORIES = (
    NO_TILE,
    canvas.Category(Message("same as built-in"), palette.FINE),
    canvas.Category(Message("differs"), palette.MISSING),
)


def changed_blocks(log: AccessLog, zoom: Window | None = None, selected: int | None = None) -> go.Figure:
    """One changed tile colours its whole cell. `selected` is a table row."""
    if not log.blocks.table.rows or not log.outputs:
        return canvas.notice(NOTHING_WRITTEN)
    target, table = log.outputs[0], log.blocks.formulas.restored(log.blocks.table)
    window = Window.of(target, zoom)
    chunks = log.records if table is log.blocks.table else log.records_with(table)
    writes = [records for records in chunks if records.buffer is target and records.mode != "read"]
    try:
        shapes = rectangles(log.boxes_by_row(writes), target.columns, window)
    except TooManyBoxesError:
        return canvas.notice(TOO_SCATTERED)
    cells, changed = BlockCells.of(shapes, window), shapes.take(log.blocks.changed_rows[shapes.row])
    changed_rows = np.append(changed.row, -1)[cells.grid.owners(changed, anywhere=True)]
    rows = np.where(changed_rows < 0, cells.rows, changed_rows)
    figure = canvas.buffer_picture(target, window, 380, pick="block")
    codes = (rows >= 0).astype(np.uint8) + (changed_rows >= 0)
    details, hover = [table["core"][rows], table["step"][rows]], canvas.block_hover()
    canvas.add_categories(figure, cells.grid, codes, _CATEGORIES, details, hovertemplate=hover)
    cells.add_borders(figure)
    canvas.add_fault_marks(figure, cells.grid, changed_rows >= 0, "x-thin")
    if selected is not None:
        canvas.add_highlight(figure, shapes.take(shapes.row == selected))
    return figure
