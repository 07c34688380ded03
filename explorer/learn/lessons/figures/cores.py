"""Diagrams of a cube core and a vector core: their memories, their compute units, and the pipes between them."""

from typing import NamedTuple

import plotly.graph_objects as go

from explorer.basics.messages import tr
from explorer.hardware.chips import Hardware
from explorer.views import canvas, palette

Point = tuple[float, float]
_HEIGHT = 480
# Translucent, so that the page's own text colour reads on them in a light and in a dark theme.
_MEMORY, _UNIT = "rgba(110,175,255,0.35)", "rgba(230,169,83,0.45)"
_ARROW = "#808898"
_GM_EDGE = 17


class _Box(NamedTuple):
    """In a drawing of 100 × 100, with y downwards."""

    left: float
    top: float
    right: float
    bottom: float


def cube_core(hardware: Hardware) -> go.Figure:
    figure = _core(tr("One of {count} cube cores (AIC)", count=hardware.cubeCores))
    _add_memory(figure, hardware, "L1", _Box(42, 4, 96, 18))
    _add_memory(figure, hardware, "L0A", _Box(42, 30, 67, 44))
    _add_memory(figure, hardware, "L0B", _Box(71, 30, 96, 44))
    _add_box(figure, _Box(42, 56, 96, 70), f"<b>{tr('Cube unit')}</b><br>C += A × B", _UNIT)
    _add_memory(figure, hardware, "L0C", _Box(42, 82, 96, 96))
    _add_pipe(figure, "MTE2", (_GM_EDGE, 11), (42, 11))
    for x in (52, 81):
        _add_pipe(figure, "MTE1", (x, 18), (x, 30))
        _add_pipe(figure, "M", (x, 44), (x, 56))
    _add_pipe(figure, "M", (69, 70), (69, 82))
    _add_pipe(figure, "FIX", (42, 89), (_GM_EDGE, 89))
    return figure


def vector_core(hardware: Hardware) -> go.Figure:
    figure = _core(tr("One of {count} vector cores (AIV)", count=hardware.vectorCores))
    _add_memory(figure, hardware, "UB", _Box(42, 4, 96, 44))
    _add_box(figure, _Box(42, 56, 96, 70), f"<b>{tr('Vector unit')}</b><br>Add, Mul, Exp, …", _UNIT)
    _add_pipe(figure, "MTE2", (_GM_EDGE, 11), (42, 11))
    _add_pipe(figure, "V", (55, 44), (55, 56))
    _add_pipe(figure, "V", (83, 56), (83, 44))
    _add_pipe(figure, "MTE3", (42, 37), (_GM_EDGE, 37))
    return figure


def _core(title: str) -> go.Figure:
    """The outline of a core, with GM outside it."""
    figure = canvas.blank("", "", _HEIGHT, title)
    figure.layout.xaxis.update(visible=False, range=[-1, 101])
    figure.layout.yaxis.update(visible=False, range=[101, -1])
    figure.add_shape(
        type="rect", x0=37, y0=0, x1=100, y1=100, line={"color": palette.RULE, "dash": "dash", "width": 1.5}
    )
    _add_box(figure, _Box(0, 0, _GM_EDGE, 100), "<b>GM</b>", _MEMORY)
    return figure


def _add_memory(figure: go.Figure, hardware: Hardware, space: str, box: _Box) -> None:
    _add_box(figure, box, f"<b>{space}</b><br>{hardware.capacity(space) / 1024:g} KiB", _MEMORY)


def _add_box(figure: go.Figure, box: _Box, text: str, fill: str) -> None:
    left, top, right, bottom = box
    figure.add_shape(
        type="rect",
        x0=left,
        y0=top,
        x1=right,
        y1=bottom,
        fillcolor=fill,
        opacity=1,
        line={"color": palette.RULE, "width": 1},
    )
    figure.add_annotation(x=(left + right) / 2, y=(top + bottom) / 2, text=text, showarrow=False, font_size=14)


def _add_pipe(figure: go.Figure, name: str, start: Point, end: Point) -> None:
    """An arrow, with its name above it or on its right."""
    ends = {"ax": start[0], "ay": start[1], "x": end[0], "y": end[1], "axref": "x", "ayref": "y"}
    figure.add_annotation(**ends, text="", name=name, arrowcolor=_ARROW, arrowwidth=2.5, arrowhead=2)
    beside = {"yanchor": "bottom", "xshift": -6} if start[1] == end[1] else {"xanchor": "left", "xshift": 5}
    middle = {"x": (start[0] + end[0]) / 2, "y": (start[1] + end[1]) / 2}
    figure.add_annotation(**middle, **beside, text=f"<b>{name}</b>", showarrow=False, font_size=13)
