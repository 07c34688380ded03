"""How a plan uses the chip: the load on each core, and the fill of each on-chip memory."""

import html
from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import Message, tr
from explorer.core.accesses.blocks import Blocks
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.usage import Usage
from explorer.views import canvas, palette
from explorer.views.following import Following

# Shades of one colour, so that a buffer is not taken for a core.
_BUFFER_COLOURS = ("#4f6d8c", "#a9bdd1", "#7693b0", "#cfdbe6")


def core_load(
    blocks: Blocks, usage: Usage, work_unit: Message, height: int = 250, following: Following | None = None
) -> go.Figure:
    work, table, unit = usage.work, blocks.table, work_unit.render()
    cores = np.arange(len(work))
    axis = tr("cube core") if blocks.core_kind == "cubeCores" else tr("vector core")
    figure = canvas.blank(axis, unit, height, tr("Load per core"), pick="block")
    first_rows = np.minimum(np.searchsorted(table["core"], cores), max(table.rows - 1, 0))
    first_steps = table["step"][first_rows] if table.rows else np.zeros_like(cores)
    opacity = (
        np.where(cores == following.number, 1, 2 * palette.DIMMED) if following and following.kind == "core" else 1
    )
    canvas.add_trace(
        figure,
        "bar",
        x=cores,
        y=work,
        marker={"color": [palette.core_colour(core) for core in cores.tolist()], "opacity": opacity},
        customdata=np.column_stack([cores, first_steps]),
        hovertemplate=tr("core {core}: {load} {unit}", core="%{x}", load="%{y:,d}", unit=unit) + "<extra></extra>",
        showlegend=False,
    )
    line = {"color": palette.UNKNOWN, "dash": "dash"}
    even = [work.mean()] * 2
    canvas.add_trace(
        figure, "scatter", x=[-0.5, len(work) - 0.5], y=even, mode="lines", line=line, name=tr("mean"), hoverinfo="skip"
    )
    ticks = {"dtick": 1 << (len(work) // 25).bit_length(), "fixedrange": True}
    canvas.set_layout(figure, xaxis=ticks, yaxis={"tickformat": "~s", "fixedrange": True})
    return figure


def buffer_fill(buffers: Mapping[str, Buffer], usage: Usage, height: int = 250) -> go.Figure:
    if not usage.fill:
        return canvas.notice(tr("This plan allocates no on-chip memory."))
    figure = canvas.blank(tr("% of the capacity"), "", height, tr("On-chip memory of one core"))
    labels = {space: f"{space}  {used:,} / {usage.capacities[space]:,} B" for space, used in usage.used_bytes.items()}
    placed = [buffer for buffer in buffers.values() if buffer.space in labels and buffer.total_bytes]
    percent = np.array([100 / usage.capacities[buffer.space] for buffer in placed])
    names = [html.escape(buffer.name) for buffer in placed]
    colours = [
        palette.MISSING if buffer.end * scale > 100.0000001 else _BUFFER_COLOURS[index % len(_BUFFER_COLOURS)]
        for index, (buffer, scale) in enumerate(zip(placed, percent, strict=True))
    ]
    canvas.add_trace(
        figure,
        "bar",
        orientation="h",
        y=[labels[buffer.space] for buffer in placed],
        base=(percent * [float(buffer.start or 0) for buffer in placed]).tolist(),
        x=percent * [float(buffer.total_bytes) for buffer in placed],
        marker={"color": colours, "line": {"color": palette.RULE, "width": 1}},
        text=names,
        textfont={"color": [palette.ink_on(colour) for colour in colours]},
        textposition="inside",
        insidetextanchor="middle",
        hovertext=[
            tr(
                "{name}: {copies} × {size:,} B, from byte {start:,}",
                name=name,
                copies=buffer.copies,
                size=buffer.copy_bytes,
                start=buffer.start,
            )
            for name, buffer in zip(names, placed, strict=True)
        ],
        hoverinfo="text",
        showlegend=False,
    )
    full = {"type": "line", "x0": 100, "x1": 100, "xref": "x", "y0": 0, "y1": 1, "yref": "y domain"}
    canvas.set_layout(
        figure,
        shapes=[full | {"line": {"color": palette.MISSING, "dash": "dash", "width": 1.5}}],
        barmode="overlay",
        uniformtext={"minsize": 10, "mode": "hide"},
        showlegend=False,
        xaxis={"range": [0, 104 * max(1, *usage.fill.values())], "fixedrange": True},
        yaxis={"autorange": "reversed", "fixedrange": True},
    )
    return figure
