"""Merge weights in pictures: how much each part of the keys gives to each row."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array
from explorer.basics.messages import tr
from explorer.kernels.attention_update.execution import merge_weights
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Window

_MAX_LABELLED_ROWS = 20
_BLUES = [(0.0, "#eef3fb"), (1.0, "#5599e6")]


def weights_figure(lse: Array, first_row: int) -> go.Figure:
    """`lse` is (sp, rows). A cell's `customdata` starts with its row."""
    parts, count = lse.shape
    with np.errstate(all="ignore"):
        weights, merged = merge_weights(lse)
    grid = Grid(np.arange(parts + 1), first_row + np.arange(count + 1), exact=True)
    window = Window(0, parts, first_row, first_row + count)
    height = 120 + parts * (40 if parts <= 6 else 24)
    figure = canvas.picture(window, (tr("part of the keys"), tr("row (bsh)")), height, zoom=False, pick="element")
    rows = np.broadcast_to(grid.column_edges[:-1], lse.shape)
    hover = tr(
        "row {row}, part {part}<br>lse {lse}<br>merged lse {merged}<br>weight {weight}",
        row="%{customdata[0]:d}",
        part="%{y:d}",
        lse="%{customdata[1]:.7g}",
        merged="%{customdata[2]:.7g}",
        weight="%{z:.7g}",
    )
    canvas.add_cells(
        figure,
        grid,
        weights,
        [rows, lse, np.broadcast_to(merged, lse.shape)],
        colorscale=_BLUES,
        zmin=0,
        zmax=1,
        colorbar=canvas.colour_bar(tr("weight")),
        hovertemplate=hover,
    )
    canvas.add_fault_marks(figure, grid, np.isnan(weights), "x")
    if count <= _MAX_LABELLED_ROWS:
        part, row = np.nonzero(~np.isnan(weights))
        texts = [f"{weight:.3f}" for weight in weights[part, row]]
        canvas.add_labels(figure, first_row + row, part, texts, palette.INK)
    canvas.set_layout(figure, xaxis={"fixedrange": True}, yaxis={"dtick": 1, "fixedrange": True})
    return figure


def row_figure(weights: Array) -> go.Figure:
    """One row's weights, as a bar per part."""
    figure = canvas.blank(tr("part of the keys"), tr("weight"), 240, zoom=False)
    texts = [f"{weight:.3g}" for weight in weights]
    bars = {"marker": {"color": palette.READ}, "textposition": "outside", "hoverinfo": "skip", "showlegend": False}
    canvas.add_trace(figure, "bar", x=np.arange(len(weights)), y=np.nan_to_num(weights), text=texts, **bars)
    weight_axis = {"range": [0, 1.15], "tickformat": ".2f", "dtick": 0.25, "fixedrange": True}
    canvas.set_layout(figure, xaxis={"dtick": 1, "fixedrange": True}, yaxis=weight_axis)
    return figure
