"""How FlashAttention's tasks are shared out: who takes which, and the load that results."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array, ceil_div
from explorer.basics.messages import tr
from explorer.basics.quantities import TASK
from explorer.core.formula.table import Table
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.figures.scores import head_count, heads_of
from explorer.views import canvas, palette
from explorer.views.assignment import BlockCells, paint_table
from explorer.views.following import Following
from explorer.views.grid import Rectangles, Window


def paint_tasks(figure: go.Figure, attention: FlashAttention, cells: BlockCells, following: Following | None) -> None:
    """Colours each task by its core. A click selects its first tile."""
    blocks = attention.log.blocks
    starts = Table({}, {"core": attention.table["core"], "step": blocks.first_steps}, {})
    paint_table(
        figure,
        starts,
        cells,
        "core",
        "0",
        unit=TASK,
        following=following,
        followed=following.rows(blocks) if following else None,
    )


def task_map(
    attention: FlashAttention,
    zoom: Window | None = None,
    selected: int | None = None,
    following: Following | None = None,
) -> go.Figure:
    """A cell per task, over all batches and heads. A click selects the task's first tile."""
    table, heads = attention.table, head_count(attention)
    label = "gS1Idx" if attention.merged else "s1oIdx"
    down, across = table[label], table["boIdx"] * heads + heads_of(attention, table)
    if attention.blueprint.splits_keys:
        label = tr("{index} · splitKVNum + part", index=label) if down.any() else tr("part of the keys")
        down = down * attention.tiling.key_parts + table["flashDecodeS2Idx"]
    window = Window.over(int(down.max()) + 1, attention.shape.batches * heads, zoom)
    shapes = Rectangles(table.positions, down, down + 1, across, across + 1).clipped(window)
    title = tr("The core of each task")
    axis = (
        tr("batch · {heads} + key head", heads=heads) if attention.merged else tr("batch · {heads} + head", heads=heads)
    )
    figure = canvas.picture(window, (label, axis), 330, title, pick="block")
    if len(shapes.row):
        cells = BlockCells.of(shapes, window)
        paint_tasks(figure, attention, cells, following)
        if not cells.grid.exact:
            figure.layout.title.text = tr("The core of each task (sampled: drag a box to zoom)")
    if selected is not None:
        canvas.add_highlight(figure, shapes.take(shapes.row == selected), tr("task of the selected tile"))
    return figure


def even_loads(attention: FlashAttention) -> Array:
    """Each core's load if all took equal runs of whole tasks, in the kernel's order."""
    run = max(ceil_div(attention.tiling.totalSize, attention.usage.cores_available), 1)
    work = attention.log.work()
    return np.bincount(attention.table["multiCoreInnerIdx"] // run, work, attention.usage.cores_available)


def split_loads(attention: FlashAttention, following: Following | None = None) -> go.Figure:
    ours, even = attention.usage.work, even_loads(attention)
    figure = canvas.blank(tr("cube core"), tr("scores computed"), 330, tr("Load per core"), pick="block")
    cores = np.arange(len(ours))
    for name, loads, style, picks in (
        (tr("this plan"), ours, {"color": palette.READ}, np.column_stack([cores, 0 * cores])),
        (tr("even split"), even, {"color": palette.WRITE, "pattern": {"shape": "/", "size": 5}}, None),
    ):
        hover = tr("{split}, core {core}: {load} scores", split=name, core="%{x}", load="%{y:,d}") + "<extra></extra>"
        marker: dict[str, Any] = dict(style)
        if following and following.kind == "core":
            marker["opacity"] = np.where(np.arange(len(loads)) == following.number, 1, 3 * palette.DIMMED)
        figure.add_bar(
            x=np.arange(len(loads)), y=loads, name=name, marker=marker, customdata=picks, hovertemplate=hover
        )
    line = {"color": palette.UNKNOWN, "dash": "dash"}
    ends = [-0.5, len(ours) - 0.5]
    figure.add_scatter(x=ends, y=[ours.mean()] * 2, mode="lines", line=line, name=tr("mean"), hoverinfo="skip")
    figure.layout.xaxis.update(dtick=1 << len(ours) // 16, fixedrange=True)
    figure.layout.yaxis.update(tickformat="~s", fixedrange=True)
    return figure
