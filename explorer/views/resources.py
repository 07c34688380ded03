"""How a plan uses the chip: the load on each core, and the fill of each on-chip memory."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.core.figures import figures_of
from explorer.planning.plan import Plan
from explorer.views import canvas, palette

_BUFFER_COLOURS = ("#4c78a8", "#72b7b2", "#9ecae9", "#b279a2", "#d8b5a5", "#88a764")


def core_load(plan: Plan[Any], height: int = 250) -> go.Figure:
    work, unit = figures_of(plan).work, plan.kernel.work_unit
    cores = np.arange(len(work))
    kind = "cube" if plan.kernel.cores == "cubeCores" else "vector"
    figure = canvas.blank(f"{kind} core", unit, height, "Load per core", pick="block")
    first_rows = np.minimum(np.searchsorted(plan.table["core"], cores), max(plan.table.rows - 1, 0))
    first_steps = plan.table["step"][first_rows] if plan.table.rows else np.zeros_like(cores)
    figure.add_bar(
        x=cores,
        y=work,
        marker_color=[palette.core_colour(core) for core in cores.tolist()],
        customdata=np.column_stack([cores, first_steps]),
        hovertemplate=f"core %{{x}}: %{{y:,d}} {unit}<extra></extra>",
        showlegend=False,
    )
    line = {"color": palette.UNKNOWN, "dash": "dash"}
    even = [work.mean()] * 2
    figure.add_scatter(x=[-0.5, len(work) - 0.5], y=even, mode="lines", line=line, name="even share", hoverinfo="skip")
    figure.layout.xaxis.update(dtick=1 << len(work) // 25, fixedrange=True)
    figure.layout.yaxis.update(tickformat="~s", fixedrange=True)
    return figure


def buffer_fill(plan: Plan[Any], height: int = 250) -> go.Figure:
    figures = figures_of(plan)
    if not figures.fill:
        return canvas.notice("This plan reserves no on-chip memory.")
    figure = canvas.blank("share of the capacity, in %", "", height, "On-chip memory of one core")
    labels = {
        space: f"{space}  {used:,} / {plan.hardware.capacity(space):,} B" for space, used in figures.used_bytes.items()
    }
    placed = [buffer for buffer in plan.buffers.values() if buffer.space in labels and buffer.total_bytes]
    percent = np.array([100 / plan.hardware.capacity(buffer.space) for buffer in placed])
    names = [html.escape(buffer.name) for buffer in placed]
    colours = [
        palette.MISSING if buffer.end * scale > 100.0000001 else _BUFFER_COLOURS[index % len(_BUFFER_COLOURS)]
        for index, (buffer, scale) in enumerate(zip(placed, percent, strict=True))
    ]
    figure.add_bar(
        orientation="h",
        y=[labels[buffer.space] for buffer in placed],
        base=(percent * [float(buffer.start or 0) for buffer in placed]).tolist(),
        x=percent * [float(buffer.total_bytes) for buffer in placed],
        marker={"color": colours, "line": {"color": palette.RULE, "width": 1}},
        text=names,
        textposition="inside",
        insidetextanchor="middle",
        hovertext=[
            f"{name}: {buffer.copies} × {buffer.copy_bytes:,} B, from byte {buffer.start:,}"
            for name, buffer in zip(names, placed, strict=True)
        ],
        hoverinfo="text",
        showlegend=False,
    )
    full = {"type": "line", "x0": 100, "x1": 100, "xref": "x", "y0": 0, "y1": 1, "yref": "y domain"}
    figure.layout.shapes = [full | {"line": {"color": palette.MISSING, "dash": "dash", "width": 1.5}}]
    figure.update_layout(barmode="overlay", uniformtext={"minsize": 10, "mode": "hide"}, showlegend=False)
    figure.layout.xaxis.update(range=[0, 104 * max(1, *figures.fill.values())], fixedrange=True)
    figure.layout.yaxis.update(autorange="reversed", fixedrange=True)
    return figure
