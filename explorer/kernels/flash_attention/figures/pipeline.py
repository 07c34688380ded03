"""One core's pipeline: stages down, beats across."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import render, tr
from explorer.kernels.flash_attention.figures import colours
from explorer.kernels.flash_attention.pipeline import RUN_INFO_SLOTS, STAGES, Beats
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Rectangles, Window

_SLOT_COLOURS = (colours.BLUE, colours.ORANGE, palette.FINE, colours.PURPLE)


def pipeline_chart(beats: Beats, selected_step: int) -> go.Figure:
    tiles, rows = beats.tiles, beats.rows
    window = Window(0, len(STAGES), int(beats.numbers[0]), int(beats.numbers[-1]) + 1)
    figure = canvas.picture(window, (tr("stage"), tr("beat")), 400, pick="block", zoom=False)
    steps = tiles["step"][rows]
    codes = np.where(rows < 0, RUN_INFO_SLOTS, steps % RUN_INFO_SLOTS)
    grid = Grid.even(window)
    slots = [canvas.Category(tr("RunInfo slot {slot}", slot=slot), colour) for slot, colour in enumerate(_SLOT_COLOURS)]
    canvas.add_categories(figure, grid, codes, [*slots, canvas.Category(tr("idle"), palette.EMPTY)], xgap=3, ygap=3)
    hover = tr("tile {step}: click to select it", step="%{customdata[1]:d}")
    unseen = {"opacity": 0, "showscale": False, "hovertemplate": hover}
    canvas.add_cells(figure, grid, np.where(rows < 0, np.nan, 0), [tiles["core"][rows], steps], **unseen)

    stages, columns = np.nonzero(rows >= 0)
    texts = [_cell_text(beats, int(stage), rows[stage, column]) for stage, column in zip(stages, columns, strict=True)]
    canvas.add_labels(figure, beats.numbers[columns], stages, texts, palette.INK)
    stage = np.arange(len(STAGES))
    path = Rectangles(stage, stage, stage + 1, selected_step + stage, selected_step + stage + 1)
    canvas.add_highlight(figure, path, tr("selected tile"))
    names = [f"<b>{name}</b><br>{render(work)}" for name, work in STAGES.items()]
    figure.layout.yaxis.update(tickmode="array", tickvals=stage, ticktext=names, fixedrange=True)
    figure.layout.xaxis.update(dtick=1, fixedrange=True)
    return figure


def _cell_text(beats: Beats, stage: int, row: int) -> str:
    """Each stage names the slots that it uses."""

    def value(name: str) -> int:
        return int(beats.tiles[name][row])

    double, triple = f"Mod2 = {value('taskIdMod2')}", f"Mod3 = {value('taskIdMod3')}"
    last = value("s2LoopCount") == value("s2LoopLimit")
    task, tile = tr("task {task}", task=value("multiCoreInnerIdx")), tr("<b>tile {step}</b>", step=value("step"))
    lines = ([task], [double], [], [tr("<b>writes output</b>")] if last else [])[stage]
    return "<br>".join([tile, triple, *lines])
