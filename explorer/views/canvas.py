"""The parts that pictures are made of. Element i spans i ± 0.5, and row 0 is at the top.

`layout.meta` tells the app what a figure supports: `zoom` if it can be redrawn for a smaller window, and `pick`
for what a cell's `customdata` starts with: "block" for core and step, "element" for an address.
Two figures with the same `link` light each other up under the pointer: `customdata` then starts with the cell's
address in its own picture and in the other one (negative for none), each of which is `columns` wide.

Every title and name may be a `Message`. It is rendered and escaped here.
"""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array, Column
from explorer.basics.messages import Message, render, tr
from explorer.core.accesses.buffers import Buffer
from explorer.views import palette
from explorer.views.grid import Grid, Rectangles, Window
from explorer.views.plotly_internals import append_trace, empty_figure, merge_layout

MAX_LINES = 1200
# The server does not know a picture's width. This is about the least that it has on a desktop screen.
_PLOT_WIDTH = 560
_AXIS_AND_LEGEND_HEIGHT = 100
_SELECTED = Message("selected tile")


class Category(NamedTuple):
    name: str
    colour: str


def _text(text: str) -> str:
    return html.escape(render(text))


def set_layout(figure: go.Figure, **properties: Any) -> None:
    """Like `update_layout` and much faster, but for nested dictionaries only: `title={"text": …}`, not `title_text`."""
    merge_layout(figure, properties)


def add_trace(figure: go.Figure, kind: str, **properties: Any) -> None:
    """Like `add_bar`, `add_heatmap` or `add_scatter` and much faster, but for nested dictionaries only."""
    append_trace(figure, kind, properties)


def blank(x_title: str, y_title: str, height: int, title: str = "", **meta: Any) -> go.Figure:
    axis = {"showgrid": False, "zeroline": False, "automargin": True, "ticks": "outside", "tickformat": "d"}
    layout = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 34 if title else 12, "b": 10},
        "title": {"text": _text(title), "x": 0, "xref": "paper", "font": {"size": 14}},
        "xaxis": axis | {"title": {"text": _text(x_title), "standoff": 6}},
        "yaxis": axis | {"title": {"text": _text(y_title), "standoff": 6}},
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "x": 0, "itemclick": False},
        "showlegend": True,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "meta": meta,
    }
    figure = empty_figure()
    set_layout(figure, **layout)
    return figure


def picture(window: Window, axes: tuple[str, str], height: int, title: str = "", **meta: Any) -> go.Figure:
    """A zoomable figure over `window`; `axes` label the vertical and the horizontal direction."""
    figure = blank(axes[1], axes[0], height, title, **{"zoom": True} | meta)
    frame = {"showline": True, "mirror": True, "linecolor": palette.RULE}
    set_layout(
        figure,
        xaxis=frame | {"range": [window.left - 0.5, window.right - 0.5], "dtick": _tick(window.width)},
        yaxis=frame | {"range": [window.bottom - 0.5, window.top - 0.5], "dtick": _tick(window.height)},
    )
    return figure


def _tick(length: int) -> int:
    """Ticks on powers of two, where tile and fractal borders fall."""
    return 1 << max((length - 1).bit_length() - (3 if length < 10**6 else 2), 0)


def buffer_picture(buffer: Buffer, window: Window, height: int, title: str = "", **meta: Any) -> go.Figure:
    if len(buffer.shape) > 1:
        return picture(
            window,
            (buffer.axes[0], tr("{name}: {axis}, in elements", name=buffer.name, axis=buffer.axes[1])),
            height,
            title,
            **meta,
        )
    figure = picture(window, ("", tr("{name}, in elements", name=buffer.name)), min(height, 170), title, **meta)
    set_layout(figure, yaxis={"showticklabels": False, "ticks": "", "fixedrange": True})
    return figure


def notice(text: str) -> go.Figure:
    """A figure that says why there is nothing to draw."""
    figure = blank("", "", 120)
    set_layout(figure, xaxis={"visible": False}, yaxis={"visible": False})
    return figure.add_annotation(text=_text(text), showarrow=False, xref="paper", yref="paper", x=0.5, y=0.5)


def compact(numbers: Array) -> Array:
    """The narrowest array that the browser reads exactly. It has no 64-bit integers."""
    if numbers.dtype.kind in "iub" and int(numbers.min(initial=0)) > -(2**31) and int(numbers.max(initial=0)) < 2**31:
        return numbers.astype(np.int64)  # narrowed when it is sent
    finite = numbers[np.isfinite(numbers)]
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32 if (finite.astype(np.float32) == finite).all() else np.float64)


def add_cells(figure: go.Figure, grid: Grid, values: Array, details: Sequence[Array] = (), **style: Any) -> None:
    """A heatmap. `details` become `customdata`, and NaN leaves a cell empty."""
    if details:
        style["customdata"] = compact(np.stack(details, axis=-1))
    if "hovertemplate" in style:
        style["hovertemplate"] += "<extra></extra>"
    else:
        style["hoverinfo"] = "skip"
    edges = {"x": grid.column_edges - 0.5, "y": grid.row_edges - 0.5}
    if "text" in style:
        style["text"] = np.asarray(style["text"])
    add_trace(figure, "heatmap", z=compact(values), hoverongaps=False, **edges, **style)


def add_categories(
    figure: go.Figure,
    grid: Grid,
    codes: Array,
    categories: Sequence[Category],
    details: Sequence[Array] = (),
    **style: Any,
) -> None:
    """A heatmap of `categories[code]`, with a legend entry for each named category that appears."""
    add_cells(figure, grid, codes, details, **flat_colours([c.colour for c in categories]), showscale=False, **style)
    for code in np.unique(codes):
        if categories[code].name:
            add_legend_entry(figure, categories[code])


def flat_colours(colours: Sequence[str]) -> dict[str, Any]:
    return {"colorscale": palette.stepped(colours), "zmin": -0.5, "zmax": len(colours) - 0.5}


def colour_bar(title: str, **style: Any) -> dict[str, Any]:
    return {"title": {"text": _text(title), "side": "right"}, "thickness": 12, "outlinewidth": 0} | style


def add_legend_entry(figure: go.Figure, category: Category) -> None:
    marker = {"symbol": "square", "size": 13, "color": category.colour, "line": {"width": 1, "color": palette.RULE}}
    add_trace(figure, "scatter", x=[None], y=[None], mode="markers", marker=marker, name=_text(category.name))


def add_paths(figure: go.Figure, xs: Sequence[Array], ys: Sequence[Array], name: str = "", **style: Any) -> None:
    """One trace for many polylines along cell edges. Path i runs through (xs[0][i], ys[0][i]), (xs[1][i], ...)."""
    if 0 < len(xs[0]) * len(xs) <= 2 * MAX_LINES:
        x, y = (compact(np.column_stack([*part, np.full(len(part[0]), np.nan)]).ravel() - 0.5) for part in (xs, ys))
        label = {"name": _text(name), "showlegend": bool(name)}
        add_trace(figure, "scatter", x=x, y=y, mode="lines", hoverinfo="skip", **label, **style)


def add_outlines(figure: go.Figure, shapes: Rectangles, name: str = "", **style: Any) -> None:
    _, top, bottom, left, right = shapes
    add_paths(figure, [left, right, right, left, left], [top, top, bottom, bottom, top], name, **style)


def add_highlight(figure: go.Figure, shapes: Rectangles, name: str = _SELECTED) -> None:
    """Two tones, so that it shows on any colour. Many rectangles get one frame round them all."""
    if len(shapes.row) > 64:
        ends = (np.min, np.min, np.max, np.min, np.max)
        shapes = Rectangles(*(end(column, keepdims=True) for end, column in zip(ends, shapes, strict=True)))
    add_outlines(figure, shapes, line={"color": "#ffffff", "width": 4.5})
    add_outlines(figure, shapes, name, line={"color": palette.SELECTED, "width": 2.5})


def element_pixels(figure: go.Figure, window: Window) -> tuple[float, float]:
    """About how many pixels tall and wide one element is."""
    return max(figure.layout.height - _AXIS_AND_LEGEND_HEIGHT, 40) / window.height, _PLOT_WIDTH / window.width


def region_pixels(figure: go.Figure, grid: Grid, regions: Array) -> float:
    """The mean distance in pixels between the borders of regions, in the direction in which they are closest.

    Cells of region -1 are empty, and do not count.
    """
    down, across = element_pixels(figure, grid.window)
    heights, widths, filled = np.diff(grid.row_edges) * down, np.diff(grid.column_edges) * across, regions >= 0
    area = (heights[:, None] * widths)[filled].sum()
    tops = ((np.diff(regions, axis=0, prepend=-1) != 0) & filled) @ widths
    lefts = heights @ ((np.diff(regions, axis=1, prepend=-1) != 0) & filled)
    return float(area / max(tops.sum(), lefts.sum(), 1e-9))


def add_borders(figure: go.Figure, grid: Grid, regions: Array, name: str = "", **line: Any) -> None:
    """Lines between neighbouring cells of different regions."""

    def segments(differs: Array, along: Column, across: Column) -> tuple[Column, Column, Column]:
        steps = np.diff(differs.astype(np.int8), axis=1, prepend=0, append=0)
        (lines, starts), (_, ends) = np.nonzero(steps == 1), np.nonzero(steps == -1)
        return across[lines + 1], along[starts], along[ends]

    y, left, right = segments(regions[1:] != regions[:-1], grid.column_edges, grid.row_edges)
    x, top, bottom = segments((regions[:, 1:] != regions[:, :-1]).T, grid.row_edges, grid.column_edges)
    xs, ys = [np.append(left, x), np.append(right, x)], [np.append(y, top), np.append(y, bottom)]
    add_paths(figure, xs, ys, name, line=line)


def add_labels(figure: go.Figure, x: Array, y: Array, texts: Sequence[str], colours: Sequence[str] | str) -> None:
    font = {"size": 11, "color": colours}
    add_trace(figure, "scatter", x=x, y=y, text=texts, mode="text", textfont=font, hoverinfo="skip", showlegend=False)


def add_fault_marks(figure: go.Figure, grid: Grid, faulty: Array, symbol: str) -> None:
    """Symbols on a spread of the faulty cells, so that a lone one is found and colour is not the only cue."""
    down, across = np.nonzero(faulty)
    _, chosen = np.unique(down * 14 // grid.shape[0] * 20 + across * 20 // grid.shape[1], return_index=True)
    if chosen.size:
        y, x = ((edges[:-1] + edges[1:] - 1) / 2 for edges in (grid.row_edges, grid.column_edges))
        marker = {"symbol": symbol, "size": 8, "line": {"width": 1.5, "color": palette.INK}}
        points = {"x": x[across[chosen]], "y": y[down[chosen]]}
        add_trace(figure, "scatter", **points, mode="markers", marker=marker, hoverinfo="skip", showlegend=False)


def element_hover(grid: Grid, buffer: Buffer, addresses: Array, *more: str) -> dict[str, Any]:
    """The style of cells whose `customdata` starts with `addresses`. `more` are further lines."""
    address = tr("element {element}, byte {byte}", element="%{customdata[0]:d}", byte="%{text:d}")
    cell = {"row": "%{y:d}", "column": "%{x:d}"}
    place = tr("row {row}, column {column}", **cell) if grid.exact else tr("near row {row}, column {column}", **cell)
    return {"hovertemplate": "<br>".join([address, place, *more]), "text": compact(addresses * buffer.dtype.bits // 8)}


def block_hover() -> str:
    """For cells whose customdata starts with a core and a step."""
    return tr("core {core}, step {step}", core="%{customdata[0]:d}", step="%{customdata[1]:d}")
