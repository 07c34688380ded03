"""The on-chip allocations of one core, under the user's names."""

import html

import plotly.graph_objects as go

from explorer.basics.messages import tr
from explorer.kernels.source.checking.findings import pools_of
from explorer.kernels.source.definition import TracedOperator
from explorer.views import canvas, palette

_MOST_ROWS = 48
_COPY_COLOURS = ("#4c78a8", "#9ecae9")


def memory_map(traced: TracedOperator, core: int) -> go.Figure:
    """A row for each allocation, and a bar for each of its buffers. A click gives the row of `trace.pools`."""
    index, hardware = traced.log.index, traced.physical_hardware
    pools = pools_of(index, core)
    if not pools:
        return canvas.notice(tr("Core {core} allocates no on-chip memory.", core=core))
    ends: dict[str, int] = {}
    for buffer in (index.chip_buffers[pool] for pool in pools):
        ends[buffer.space] = max(ends.get(buffer.space, 0), buffer.end)
    fills = (f"{space} {end:,} / {hardware.capacity(space):,} B" for space, end in ends.items())
    title = tr("Core {core}: {fills}", core=core, fills=", ".join(fills))
    shown = pools[:_MOST_ROWS]
    axis = tr("byte") if shown == pools else tr("byte (the first {count} allocations)", count=_MOST_ROWS)
    figure = canvas.blank(axis, "", 90 + 28 * len(shown), title, pick="pool")
    labels, bars, limits = [], [], []
    for row, pool in enumerate(shown):
        buffer, place = index.chip_buffers[pool], index.trace.places[index.trace.pools["site"][pool]]
        name, capacity = html.escape(buffer.name), hardware.capacity(buffer.space)
        space = f" ({buffer.space})" if len(ends) > 1 else ""
        labels.append(f"{name}{space}  {buffer.copies} × {buffer.copy_bytes:,}")
        limits += [(capacity, row - 0.5), (capacity, row + 0.5), (None, None)]
        for copy in range(buffer.copies):
            start = (buffer.start or 0) + copy * buffer.copy_bytes
            end = start + buffer.copy_bytes
            hover = tr(
                "{name}, buffer {copy}: bytes {first:,} to {last:,}", name=name, copy=copy, first=start, last=end - 1
            )
            colour = palette.MISSING if end > capacity else _COPY_COLOURS[copy % 2]
            bars.append((row, start, buffer.copy_bytes, colour, f"{hover}<br>{html.escape(place.label)}", [pool]))
    rows, starts, sizes, colours, hovers, picks = zip(*bars, strict=True) if bars else [()] * 6
    marker = {"color": colours, "line": {"color": palette.RULE, "width": 1}}
    figure.add_bar(
        orientation="h", y=rows, base=starts, x=sizes, width=0.75, marker=marker, hovertext=hovers, customdata=picks
    )
    figure.update_traces(hoverinfo="text")
    x, y = zip(*limits, strict=True)
    figure.add_scatter(x=x, y=y, mode="lines", line={"color": palette.MISSING, "width": 1.5}, hoverinfo="skip")
    figure.update_layout(barmode="overlay", showlegend=False)
    widest = max(*ends.values(), *map(hardware.capacity, ends))
    figure.layout.xaxis.update(range=[0, 1.02 * widest], tickformat=",d", fixedrange=True)
    figure.layout.yaxis.update(
        tickvals=list(range(len(shown))),
        ticktext=labels,
        range=[len(shown) - 0.5, -0.5],
        ticks="",
        ticklabelstandoff=6,
        fixedrange=True,
    )
    return figure
