"""What one tile touches in a buffer, drawn in the buffer's storage order."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import Message
from explorer.core.accesses.boxes import TooManyBoxesError
from explorer.core.accesses.records import Records
from explorer.views import canvas, palette
from explorer.views.assignment import TOO_SCATTERED
from explorer.views.grid import Grid, Window, rectangles

_CATEGORIES = (
    canvas.Category(Message("not accessed"), palette.EMPTY),
    canvas.Category(Message("read"), palette.READ),
    canvas.Category(Message("written"), palette.WRITE),
    canvas.Category(Message("written and read"), palette.READ_AND_WRITE),
)


def footprint(accesses: Sequence[Records], zoom: Window | None = None, height: int = 250) -> go.Figure:
    """`accesses` all belong to one buffer. A cell is marked if any of its elements is touched."""
    buffer = accesses[0].buffer
    window = Window.of(buffer, zoom)
    grid = Grid.even(window, side=96)
    codes = np.zeros(grid.shape, np.uint8)
    addresses = grid.first_elements(buffer.columns)
    figure = canvas.buffer_picture(buffer, window, height, pick="element")
    outlines = []
    for access in accesses:
        try:
            shapes = rectangles(access.boxes, buffer.columns, window)
        except TooManyBoxesError:
            return canvas.notice(TOO_SCATTERED)
        touched, first = grid.first_touched(shapes, buffer.columns)
        codes[touched] |= 1 if access.mode == "read" else 2
        addresses[touched] = first[touched]
        outlines.append(shapes)
    hover = canvas.element_hover(grid, buffer, addresses)
    canvas.add_categories(figure, grid, codes, _CATEGORIES, [addresses], **hover)
    for shapes in outlines:
        if len(shapes.row) <= 32:
            canvas.add_outlines(figure, shapes, line={"color": palette.INK, "width": 1})
    return figure
