"""The blocks that a replaced formula changes, drawn where the built-in formulas put them."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.core.accesses.boxes import Boxes, TooManyBoxesError
from explorer.planning.plan import Plan
from explorer.views import canvas, palette
from explorer.views.assignment import TOO_SCATTERED, BlockCells
from explorer.views.grid import Window, rectangles

_CATEGORIES = (
    canvas.Category("no block", "rgba(0,0,0,0)"),
    canvas.Category("as built in", palette.FINE),
    canvas.Category("differs", palette.MISSING),
)


def changed_blocks(plan: Plan[Any], zoom: Window | None = None, selected: int | None = None) -> go.Figure:
    """One changed block colours its whole cell. `selected` is a table row."""
    if not plan.table.rows or not plan.outputs:
        return canvas.notice("This plan writes nothing.")
    target, table = plan.outputs[0], plan.built_in_table
    window = Window.of(target, zoom)
    writes = [access.site for access in plan.accesses_of(target.name) if access.site.mode != "read"]
    try:
        shapes = rectangles(Boxes.join([access.boxes for access in plan.bind(writes, table)]), target.columns, window)
    except TooManyBoxesError:
        return canvas.notice(TOO_SCATTERED)
    cells, changed = BlockCells.of(shapes, window), shapes.take(plan.differing_rows()[shapes.row])
    changed_rows = np.append(changed.row, -1)[cells.grid.owners(changed, anywhere=True)]
    rows = np.where(changed_rows < 0, cells.rows, changed_rows)
    figure = canvas.buffer_picture(target, window, 380, pick="block")
    codes = (rows >= 0).astype(np.uint8) + (changed_rows >= 0)
    details, hover = [table["core"][rows], table["step"][rows]], "core %{customdata[0]:d}, step %{customdata[1]:d}"
    canvas.add_categories(figure, cells.grid, codes, _CATEGORIES, details, hovertemplate=hover)
    cells.add_borders(figure)
    canvas.add_fault_marks(figure, cells.grid, changed_rows >= 0, "x-thin")
    if selected is not None:
        canvas.add_highlight(figure, shapes.take(shapes.row == selected))
    return figure
