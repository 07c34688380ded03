"""The buffers of one cube core, partway through a tile."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array, Mask
from explorer.basics.messages import Message, tr
from explorer.core.accesses.boxes import FAR, Boxes
from explorer.hardware.layouts import Layout
from explorer.kernels.matmul.journey import SAMPLE_RANGE, Journey, address_of, sample, value_of
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Rectangles, Window, rectangles

_SIDE = 64
_HEIGHT = 280
_MAX_NUMBERED_FRACTALS = 32
_STRIPES = [(0.0, "#cfe3f7"), (1.0, "#5b9bdc")]
_SUMS = [(0.0, "#c4ecf2"), (1.0, "#3aa9c0")]
# Values are cool colours. Padding is warm, in two lightnesses, so colour-blind readers can tell all of them apart.
_ZERO_FILL, _POISON = "#f2d98c", "#cc8866"
_GM_AXES = {"a": ("M", "K"), "b": ("K", "N"), "c": ("M", "N")}
_ON_CHIP = {
    "aL1": (Message("a in L1"), "M", "K"),
    "bL1": (Message("b in L1"), "K", "N"),
    "aL0": (Message("a in L0A"), "M", "K"),
    "bL0": (Message("b in L0B"), "K", "N"),
    "cL0": (Message("Sums in L0C"), "M", "N"),
}


def buffer_view(journey: Journey, name: str, zoom: Window | None = None) -> go.Figure:
    figure = (_on_chip if name in _ON_CHIP else _in_gm)(journey, name, zoom)
    # Room for two lines of legend, so that the picture keeps its size from step to step.
    legend = {"entrywidth": 48, "font": {"size": 11}}
    canvas.set_layout(figure, margin={"b": 96}, xaxis={"automargin": False}, legend=legend)
    return figure


def _mark(figure: go.Figure, journey: Journey, name: str, shapes: Rectangles) -> None:
    canvas.add_highlight(figure, shapes, tr("written") if journey.current.target.buffer == name else tr("read"))


def _add_values(figure: go.Figure, grid: Grid, values: Array, is_sum: bool, **hover: object) -> None:
    colours = {"colorscale": _STRIPES, "zmin": SAMPLE_RANGE[0], "zmax": SAMPLE_RANGE[1]}
    canvas.add_cells(figure, grid, values, showscale=False, **({"colorscale": _SUMS} if is_sum else colours), **hover)  # type: ignore[arg-type]
    if np.isfinite(values).any():
        name, scale = (tr("sums"), _SUMS) if is_sum else (tr("data"), _STRIPES)
        canvas.add_legend_entry(figure, canvas.Category(name, scale[1][1]))


def _add_padding(figure: go.Figure, grid: Grid, zero: Mask, poison: Mask) -> None:
    clear = canvas.Category("", "rgba(0,0,0,0)")
    kinds = clear, canvas.Category(tr("zero fill"), _ZERO_FILL), canvas.Category(tr("poison"), _POISON)
    canvas.add_categories(figure, grid, np.where(poison, 2, zero).astype(np.uint8), kinds)
    # A wide field of poison gets only a lattice of crosses, which leaves the fractal numbers readable.
    down, across = (np.arange(side) % (pitch := max(side // 8, 1)) == pitch // 2 for side in poison.shape)
    lattice = poison & down[:, None] & across
    canvas.add_fault_marks(figure, grid, lattice if lattice.any() else poison, "x-thin")


def _in_gm(journey: Journey, name: str, zoom: Window | None) -> go.Figure:
    buffer = journey.definition.buffers[name]
    window = Window.of(buffer, zoom)
    grid = Grid.even(window, 2 * _SIDE if max(window.height, window.width) <= 2 * _SIDE else _SIDE)
    figure = canvas.picture(window, _axis_titles(*_GM_AXES[name]), _HEIGHT, f"GM, {name}: ND")
    element = name + "[%{y:d}, %{x:d}] = %{z}"
    hover = element if grid.exact else tr("near {element}", element=element)
    if name == "c":
        values, poison = _written(journey, grid)
        _add_values(figure, grid, values, True, hovertemplate=hover)
        _add_padding(figure, grid, np.zeros_like(poison), poison)
        canvas.add_legend_entry(figure, canvas.Category(tr("unwritten"), palette.EMPTY))
        canvas.set_layout(figure, plot_bgcolor=palette.EMPTY)
    else:
        _add_values(figure, grid, sample(grid.row_edges[:-1, None], grid.column_edges[:-1]), False, hovertemplate=hover)
    (records,) = journey.definition.log.of_buffer(name)
    footprint = rectangles(records.boxes.take(np.array([journey.tile])), buffer.columns, window)
    canvas.add_outlines(figure, footprint, line={"color": "#ffffff", "width": 1.5})
    canvas.add_outlines(figure, footprint, tr("this tile"), line={"color": palette.INK, "width": 1.5, "dash": "dot"})
    if boxes := [Boxes.of(*box) for box in journey.touched(name) if abs(box.offset) < FAR]:
        shapes = rectangles(Boxes.join(boxes), buffer.columns, window)
        if len(shapes.row):
            _mark(figure, journey, name, shapes)
    return figure


def _written(journey: Journey, grid: Grid) -> tuple[Array, Mask]:
    output, window = journey.output, grid.window
    rows, columns = np.divmod(output.addresses, output.buffer.columns)
    seen = (rows >= window.top) & (rows < window.bottom) & (columns >= window.left) & (columns < window.right)
    down = np.searchsorted(grid.row_edges, rows[seen], "right") - 1
    across = np.searchsorted(grid.column_edges, columns[seen], "right") - 1
    values, poison = np.full(grid.shape, np.nan), np.zeros(grid.shape, bool)
    values[down, across] = output.values[seen]
    np.logical_or.at(poison, (down, across), np.isnan(output.values[seen]))
    return values, poison


def _on_chip(journey: Journey, name: str, zoom: Window | None) -> go.Figure:
    """The matrix that the buffer holds, with each fractal numbered in storage order."""
    layout, content, copies = journey.layout(name), journey.content(name), journey.definition.buffers[name].copies
    label, down, across = _ON_CHIP[name]
    if name == "cL0":
        title = label.render()  # its layout is named after the memory
    elif copies > 1:
        stage = journey.filling(name).target.stage
        title = tr("{label}: {layout}, buffer {stage}", label=label, layout=layout.name, stage=stage)
    else:
        title = tr("{label}: {layout}", label=label, layout=layout.name)
    window = Window.over(content.shape[0], content.shape[1], zoom)
    grid = Grid.even(window, _SIDE)
    figure = canvas.picture(window, _axis_titles(down, across), _HEIGHT, title)
    rows, columns = grid.row_edges[:-1, None], grid.column_edges[:-1]
    cells, details = content[rows, columns], [layout.offset(rows, columns)]
    offset = "%{customdata[0]:d}"
    if grid.exact:
        hover = [tr("element {offset} of the buffer", offset=offset)]
    else:
        hover = [tr("first element in this cell: element {offset} of the buffer", offset=offset)]
    zero = grid.reduced(content == 0, np.logical_or) & (name != "cL0")
    if name != "cL0":
        columns_in_gm = journey.definition.buffers[name[0]].columns
        details += np.divmod(address_of(np.nan_to_num(cells)).astype(np.int64), columns_in_gm)
        cells = np.where(cells == 0, np.nan, value_of(cells))
        hover.append(tr("from {element}", element=name[0] + "[%{customdata[1]:d}, %{customdata[2]:d}]"))
    hover.append(tr("value {value}", value="%{z}"))
    _add_values(figure, grid, cells, name == "cL0", details=details, hovertemplate="<br>".join(hover))
    _add_padding(figure, grid, zero, grid.reduced(np.isnan(content), np.logical_or))
    _add_fractals(figure, layout, window)
    if journey.touched(name):
        _mark(figure, journey, name, _covering(journey.touched_cells(name)).clipped(window))
    return figure


def _axis_titles(down: str, across: str) -> tuple[str, str]:
    return tr("row ({axis})", axis=down), tr("column ({axis}), in elements", axis=across)


def _covering(mask: Mask) -> Rectangles:
    """The runs of each row, with rows that are alike joined."""
    tops = np.flatnonzero(np.append(True, (mask[1:] != mask[:-1]).any(axis=1)))
    bottoms = np.append(tops[1:], len(mask))
    steps = np.diff(mask[tops].astype(np.int8), axis=1, prepend=0, append=0)
    (band, left), (_, right) = np.nonzero(steps == 1), np.nonzero(steps == -1)
    return Rectangles(band, tops[band], bottoms[band], left, right)


def _add_fractals(figure: go.Figure, layout: Layout, window: Window) -> None:
    tops, lefts = (np.arange(start // 16 * 16, stop, 16) for start, stop in (window[:2], window[2:]))
    grid = Grid(np.append(tops, tops[-1] + 16), np.append(lefts, lefts[-1] + 16), True)
    numbers = layout.offset(tops[:, None], lefts) // 256
    canvas.add_borders(figure, grid, numbers, color="rgba(17,17,17,0.55)", width=1)
    if numbers.size <= _MAX_NUMBERED_FRACTALS:
        x, y = np.meshgrid(lefts + 7.5, tops + 3.5 + 4 * (len(tops) > 4))
        canvas.add_labels(figure, x.ravel(), y.ravel(), [f"<b>{number}</b>" for number in numbers.flat], palette.INK)
