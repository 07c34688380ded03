"""The pictures of the lessons."""

from typing import Any

import plotly.graph_objects as go

from explorer.kernels.source.figures.lanes import Program, lanes
from explorer.learn.lessons.content import Lesson, Setting
from explorer.learn.lessons.figures.cores import cube_core, vector_core
from explorer.learn.lessons.figures.elements import copy_figures, layout_figures
from explorer.learn.lessons.figures.operands import operand_figures
from explorer.learn.lessons.figures.tiles import tile_order
from explorer.learn.lessons.product import Product
from explorer.planning.plan import Plan
from explorer.views.assignment import block_map
from explorer.views.writes import write_map

_HEIGHT = 520


def figures(lesson: Lesson, setting: Setting, plan: Plan[Any]) -> list[go.Figure]:
    """None of them zooms or reports a click."""
    drawn = _drawn(lesson.picture, setting, plan)
    return [figure.update_layout(meta=(figure.layout.meta or {}) | {"zoom": False, "pick": None}) for figure in drawn]


def _drawn(picture: str, setting: Setting, plan: Plan[Any]) -> list[go.Figure]:
    match picture:
        case "layout":
            return layout_figures(plan.definition.layout, _HEIGHT)
        case "copy" if setting.matrix:
            return copy_figures(plan.definition, setting.matrix, _HEIGHT)
        case "cores":
            return [cube_core(plan.hardware), vector_core(plan.hardware)]
        case "product":
            return operand_figures(Product.of(plan), setting.option)
        case "tiles":
            return [tile_order(plan, _HEIGHT), block_map(plan.log, "core", height=_HEIGHT)]
        case "writes":
            return [write_map(plan.log, height=320)]
        case "pipes":
            return [lanes(Program(plan.definition.log.index, core=0), first=0)]
    raise ValueError(picture)
