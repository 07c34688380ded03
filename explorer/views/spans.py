"""Ranges of addresses as horizontal bars, with what lies outside a buffer hatched."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from explorer.basics.arith import Array
from explorer.basics.messages import render, tr
from explorer.core.accesses.log import AccessLog
from explorer.views import canvas, palette


def reach(log: AccessLog, buffer: str, height: int = 300) -> go.Figure:
    """The span of each tile's accesses, on an axis that goes on beyond both ends of the buffer."""
    size, chunks, table = log.buffers[buffer].size, log.of_buffer(buffer), log.blocks.table
    # A fill of the whole buffer would hide where the tile reads.
    boxes = log.boxes_by_row(records for records in chunks if records.mode == chunks[-1].mode)
    boxes = boxes.take(boxes.live)
    spans = pd.DataFrame(dict(zip(("low", "high"), boxes.span(), strict=True))).groupby(boxes.row)
    starts, ends = spans["low"].min().to_numpy(), spans["high"].max().to_numpy() + 1
    names = np.array(["{}, {}".format(*table.block_at(row)) for row in np.unique(boxes.row)])
    figure = canvas.blank(tr("element of {name}", name=buffer), tr("core, step"), height)
    figure.add_vrect(0, size, fillcolor=palette.EMPTY, line={"color": palette.RULE, "width": 1}, layer="below")
    add_bars(figure, names, np.maximum(starts, 0), np.minimum(ends, size), tr("inside the buffer"))
    add_bars(figure, names, starts, np.minimum(ends, 0), tr("before the start"), faulty=True)
    add_bars(figure, names, np.maximum(starts, size), ends, tr("past the end"), faulty=True)
    figure.layout.yaxis.update(categoryorder="array", categoryarray=names)
    return finish_bars(figure)


def add_bars(figure: go.Figure, names: Array, starts: Array, ends: Array, legend: str, faulty: bool = False) -> None:
    """Bars over [start, end), where that is not empty. Faulty ones are hatched."""
    drawn = starts < ends
    if not drawn.any():
        return
    starts, ends = starts[drawn], ends[drawn]
    figure.add_bar(
        orientation="h",
        y=names[drawn].tolist(),
        base=starts.tolist(),
        x=(ends - starts).tolist(),
        name=render(legend),
        marker={
            "color": palette.MISSING if faulty else palette.FINE,
            "line": {"color": palette.RULE, "width": 1},
            "pattern": {"shape": "x" if faulty else "", "fillmode": "overlay"},
        },
        hovertext=[f"{start}..{end - 1}" for start, end in zip(starts, ends, strict=True)],
        hoverinfo="text",
    )


def finish_bars(figure: go.Figure) -> go.Figure:
    largest = max(abs(base) + length for bars in figure.data for base, length in zip(bars.base, bars.x, strict=True))
    figure.layout.xaxis.update(fixedrange=True, tickformat="~s" if largest > 10**6 else "~f")
    figure.layout.yaxis.update(fixedrange=True, type="category", autorange="reversed")
    return figure.update_layout(barmode="overlay")
