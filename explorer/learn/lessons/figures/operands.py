"""A, B and C of one Mmad, with the fractals that meet in one fractal of C."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import tr
from explorer.hardware.layouts import Layout
from explorer.learn.lessons.figures.elements import matrix_figure
from explorer.learn.lessons.product import FRACTAL, SIDE, Product
from explorer.views import canvas, palette
from explorer.views.grid import Rectangles

_HEIGHT = 440


def operand_figures(product: Product, result: int) -> list[go.Figure]:
    left, right = zip(*product.pairs(result), strict=True)
    return [
        _operand(product.a, tr("A in L0A: Zz"), left),
        _operand(product.b, tr("B in L0B: Zn"), right),
        _operand(product.c, product.equation(result), (result,)),
    ]


def _operand(layout: Layout, title: str, used: tuple[int, ...]) -> go.Figure:
    figure = matrix_figure(layout, title, _HEIGHT)
    top, left = layout.place(np.array(used) * FRACTAL)
    outlined = Rectangles(np.array(used), top, top + SIDE, left, left + SIDE)
    canvas.add_outlines(figure, outlined, line={"color": "#ffffff", "width": 8})
    canvas.add_outlines(figure, outlined, line={"color": palette.INK, "width": 4})
    # Room for the outline, and square fractals.
    figure.layout.xaxis.update(range=[-1.5, layout.columns + 0.5], constrain="domain", showline=False, dtick=SIDE)
    figure.layout.yaxis.update(
        range=[layout.rows + 0.5, -1.5],
        constrain="domain",
        constraintoward="top",
        scaleanchor="x",
        showline=False,
        dtick=SIDE,
    )
    return figure.update_layout(showlegend=False)
