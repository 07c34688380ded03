"""What is drawn on the cells of a layout: colours, numbers, and the path of the storage order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array, Column, Mask, align_up, ceil_div
from explorer.basics.messages import Message, render, tr
from explorer.hardware.layouts import Layout
from explorer.kernels.layout.figures.sheets import run_length
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Rectangles, Window

# Seven hues: a prime, so that neighbouring fractals differ in matrices whose sides are powers of two.
# They also differ in lightness, which keeps them apart for colour-blind readers.
HUES = ("6eafff", "e6a953", "4b9988", "f0e198", "8ce1ff", "9372cb", "c27332")
_STRIPE = 0.25
_PLOT_WIDTH = 470
_MARGINS = 130
_SMALLEST_FONT = 8
_MAX_NUMBERED = 2048
_MAX_PATH_FRACTALS = 256
_MAX_NAMED_FRACTALS = 48
_SELECTED = "#e00055"
_PATH_COLOUR = "rgba(75,80,240,0.9)"
_INNER_COLOUR = "#c4123f"
BORDER: dict[str, Any] = {"color": "#555555", "width": 2}


def _lighter(hue: str) -> str:
    return "#" + bytes(round(part + (255 - part) * _STRIPE) for part in bytes.fromhex(hue)).hex()


CATEGORIES = (
    *(canvas.Category("", colour) for hue in HUES for colour in (f"#{hue}", _lighter(hue))),
    canvas.Category(Message("padding"), "#b4b4b4"),
    canvas.Category(Message("beyond the buffer"), palette.MISSING),
    canvas.Category("", "rgba(0,0,0,0)"),
)
PADDING, OUTSIDE, NOTHING = range(2 * len(HUES), len(CATEGORIES))


def group_size(layout: Layout) -> int:
    """The elements that share a colour: a fractal, or a row of ND, or a column of DN."""
    height, width = layout.fractal_shape
    return height * width if height > 1 else run_length(layout)


def add_cells(figure: go.Figure, grid: Grid, codes: Column, details: Sequence[Array] = (), **style: Any) -> None:
    """A heatmap of `CATEGORIES[code]`."""
    categories = [canvas.Category(render(name), colour) for name, colour in CATEGORIES]
    canvas.add_categories(figure, grid, codes, categories, details, **style)


def colour_codes(layout: Layout, offsets: Column) -> Column:
    """A hue for each group, and a stripe for each run inside a fractal."""
    stripe = offsets // run_length(layout) % 2 if layout.fractal_shape != (1, 1) else 0
    return offsets // group_size(layout) % len(HUES) * 2 + stripe


def add_colour_key(figure: go.Figure, layout: Layout) -> None:
    without_fractals = {"ND": tr("one colour per row"), "DN": tr("one colour per column")}
    legend = without_fractals.get(layout.name, tr("one colour per fractal of {layout}", layout=layout.name))
    canvas.add_legend_entry(figure, canvas.Category(legend, CATEGORIES[0].colour))


def add_numbers(figure: go.Figure, grid: Grid, numbers: Column, is_data: Mask) -> None:
    """Write `numbers` in the cells of the first trace if they fit, and a dot in each cell that holds no data."""
    if not grid.exact or numbers.size > _MAX_NUMBERED:
        return
    digits, plot_height = len(str(numbers[is_data].max(initial=0))), figure.layout.height - _MARGINS
    size = int(min(12, plot_height / grid.shape[0], _PLOT_WIDTH / grid.shape[1] / (0.58 * digits)))
    if size >= _SMALLEST_FONT:
        texts = np.where(is_data, numbers.astype(str), "·").tolist()
        figure.data[0].update(text=texts, texttemplate="%{text}", textfont={"size": size, "color": palette.INK})
        figure.layout.meta |= {"numbers": {"size": size, "digits": digits}}


def add_selection(figure: go.Figure, grid: Grid, down: int, across: int) -> None:
    """Thinner than the pointer's mark, so that the number stays readable. Among bins it is a ring."""
    if grid.exact:
        cell = Rectangles(*np.array([[0], [down], [down + 1], [across], [across + 1]]))
        canvas.add_outlines(figure, cell, tr("selected element"), line={"color": _SELECTED, "width": 2})
    else:
        ring = {"symbol": "circle-open-dot", "size": 14, "color": _SELECTED, "line": {"width": 2}}
        figure.add_scatter(
            x=[across], y=[down], mode="markers", marker=ring, name=tr("selected element"), hoverinfo="skip"
        )


def name_lines(figure: go.Figure, layout: Layout, window: Window, line: int) -> None:
    """In a picture of memory: each line's first offset on the left, and the fractals' numbers on the right."""
    step = int(figure.layout.yaxis.dtick)
    lines = list(range(window.top + -window.top % step, window.bottom, step))
    figure.layout.yaxis.update(tickmode="array", tickvals=lines, ticktext=[str(at * line) for at in lines])
    lines_each = layout.fractal_shape[0] * layout.fractal_shape[1] // line
    if lines_each > 1 and window.height <= lines_each * 24:
        figure.layout.margin.r = 26
        for number in range(window.top // lines_each, ceil_div(window.bottom, lines_each)):
            middle = (max(number * lines_each, window.top) + min((number + 1) * lines_each, window.bottom) - 1) / 2
            place = {"xref": "paper", "x": 1, "xanchor": "left", "y": middle}
            figure.add_annotation(text=f"<b>{number}</b>", showarrow=False, **place)


def add_fractal_path(figure: go.Figure, layout: Layout, window: Window) -> None:
    """The fractals' numbers at their centres, and arrows from each to the next."""
    height, width = layout.fractal_shape
    tops = range(window.top // height * height, window.bottom, height)
    lefts = range(window.left // width * width, window.right, width)
    if len(tops) * len(lefts) > _MAX_PATH_FRACTALS:
        return
    top, left = (part.ravel() for part in np.meshgrid(tops, lefts))
    order, y, x = layout.offset(top, left) // (height * width), top + (height - 1) / 2, left + (width - 1) / 2
    add_numbered_path(figure, order, x, y, tr("order of fractals"))


def add_numbered_path(figure: go.Figure, order: Column, x: Array, y: Array, name: str) -> None:
    """Arrows through points by ascending `order`, and each point's number. Many points get a plain line."""
    few = len(order) <= _MAX_NAMED_FRACTALS
    arrows = {"symbol": "arrow", "angleref": "previous", "size": 14, "standoff": 13, "color": _PATH_COLOUR}
    _add_path(figure, order, x, y, name, 3 if few else 1, arrows if few else None)
    if few and order.max() < 1000:
        disc = {"size": 24, "color": "#ffffff", "line": {"width": 1.5, "color": palette.INK}}
        labels = {"text": [f"<b>{number}</b>" for number in order], "textfont": {"color": palette.INK, "size": 12}}
        figure.add_scatter(x=x, y=y, mode="markers+text", marker=disc, hoverinfo="skip", showlegend=False, **labels)


def add_inner_arrows(figure: go.Figure, layout: Layout, window: Window) -> None:
    """The order inside the first whole fractal in view: an arrow along its first two runs and its last one."""
    height, width = layout.fractal_shape
    top, left = align_up(window.top, height), align_up(window.left, width)
    if top + height > window.bottom or left + width > window.right:
        return
    run, start = run_length(layout), layout.offset(top, left)
    firsts = start + np.array([0, run, height * width - run])
    y, x = (part.astype(float) for part in layout.place(np.column_stack([firsts, firsts + run - 1]).ravel()))
    line = {"color": _INNER_COLOUR, "width": 2}
    # From the end of each run to the start of the next that is drawn.
    returns = {"x": np.insert(x[1:5], 2, np.nan), "y": np.insert(y[1:5], 2, np.nan)}
    figure.add_scatter(
        **returns, mode="lines", line=line | {"width": 1, "dash": "dot"}, hoverinfo="skip", showlegend=False
    )
    heads = {"symbol": "arrow", "angleref": "previous", "size": [0, 10, 0, 0, 10, 0, 0, 10], "color": _INNER_COLOUR}
    figure.add_scatter(
        x=np.insert(x, [2, 4], np.nan),
        y=np.insert(y, [2, 4], np.nan),
        mode="lines+markers",
        line=line,
        marker=heads | {"opacity": 1, "line": {"width": 0}},
        name=tr("order inside a fractal"),
        hoverinfo="skip",
    )


def add_element_path(figure: go.Figure, layout: Layout, window: Window) -> None:
    """Through every element of a window that is drawn element by element."""
    row, column = (part.ravel() for part in np.mgrid[window.top : window.bottom, window.left : window.right])
    _add_path(figure, layout.offset(row, column), column, row, tr("order of elements"), 1, None)


def _add_path(
    figure: go.Figure, order: Column, x: Array, y: Array, name: str, width: int, arrows: dict[str, Any] | None
) -> None:
    """Join points by ascending `order`, with a break wherever the path leaves the window."""
    ranks = np.argsort(order)
    points = np.insert(np.column_stack([x, y])[ranks] * 1.0, np.flatnonzero(np.diff(order[ranks]) > 1) + 1, np.nan, 0)
    if not arrows and len(points) > 2:
        turns = (np.diff(points, 2, axis=0) != 0).any(axis=1)
        points = points[np.concatenate([[True], turns, [True]])]
    style = {"mode": "lines+markers", "marker": arrows} if arrows else {"mode": "lines"}
    line = {"color": _PATH_COLOUR, "width": width}
    across, down = map(canvas.compact, points.T)
    figure.add_scatter(x=across, y=down, line=line, name=name, hoverinfo="skip", **style)
