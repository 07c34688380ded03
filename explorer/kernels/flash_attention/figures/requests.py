"""A decode step as requests by keys: how long each request is, and which cores read its keys."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import tr
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.figures.scores import first_rows, heads_of
from explorer.kernels.flash_attention.figures.split import paint_tasks
from explorer.views import canvas
from explorer.views.assignment import BlockCells
from explorer.views.following import Following
from explorer.views.grid import Rectangles, Window

# A speculative step checks several tokens at once.
_MOST_DECODED_ROWS = 16


def is_decode(attention: FlashAttention) -> bool:
    return not attention.shape.training and int(attention.shape.queries.max()) <= _MOST_DECODED_ROWS


def request_shapes(attention: FlashAttention, task: int) -> Rectangles:
    """In every request, the keys that are visited for the head and the query rows of `task`."""
    table = attention.table
    heads, rows = heads_of(attention, table), first_rows(attention, table)
    tasks = np.flatnonzero((heads == heads[task]) & (rows == rows[task]))
    request, (start, stop) = table["boIdx"][tasks], attention.visited
    return Rectangles(tasks, request, request + 1, start[tasks], stop[tasks])


def request_map(
    attention: FlashAttention, task: int, zoom: Window | None = None, following: Following | None = None
) -> go.Figure:
    """A click selects a task's first tile."""
    shape, head = attention.shape, int(heads_of(attention, attention.table)[task])
    window = Window.over(shape.batches, int(shape.keys.max()) + shape.shared_keys, zoom)
    shapes = request_shapes(attention, task).clipped(window)
    if attention.merged:
        title = tr("Requests × keys, key head {head}", head=head)
    else:
        title = tr("Requests × keys, head {head}", head=head)
    figure = canvas.picture(window, (tr("request (batch)"), tr("key")), 330, title, pick="block")
    if len(shapes.row):
        cells = BlockCells.of(shapes, window)
        paint_tasks(figure, attention, cells, following)
        if not cells.grid.exact:
            figure.layout.title.text = tr("{title} (sampled: drag a box to zoom)", title=title)
    canvas.add_highlight(figure, shapes.take(shapes.row == task), tr("task of the selected tile"))
    return figure
