"""The tiles of a plan, drawn where they write the output: coloured by core, by step or by any column."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array, Column, Mask
from explorer.basics.messages import Message, tr
from explorer.basics.quantities import TILE, WorkUnit
from explorer.core.accesses.boxes import Boxes, TooManyBoxesError
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.log import AccessLog
from explorer.core.findings import program_name
from explorer.core.formula.table import Table
from explorer.views import canvas, palette
from explorer.views.following import Following
from explorer.views.grid import MAX_CELLS, Grid, Rectangles, Window, rectangles
from explorer.views.offsets import Offsets, offset_buffers

TOO_SCATTERED = Message("These accesses have too many separate parts to draw. See the table of offsets.")
NOTHING_WRITTEN = Message("This plan writes nothing.")
NO_TILE = canvas.Category(Message("no tile"), "rgba(0,0,0,0)")
TILE_BORDER = Message("tile border")
_LARGEST_EXACT = 2**53
_MAX_LABELS = 700
_DIGIT_WIDTH, _DIGIT_HEIGHT = 9, 11
# The least size of a tile that gets a border, and of a tail that is hatched.
_BORDER_PIXELS, _HATCH_PIXELS = 16, 5


@dataclass(frozen=True)
class BlockCells:
    """`rows` holds, for each cell of the grid, the table row of a block that covers it, or -1."""

    shapes: Rectangles
    grid: Grid
    rows: Column

    @classmethod
    def of(cls, shapes: Rectangles, window: Window) -> "BlockCells":
        grid = Grid.fitted(shapes, window)
        return cls(shapes, grid, np.append(shapes.row, -1)[grid.owners(shapes)])

    def add_borders(self, figure: go.Figure, name: str = "") -> None:
        """Tiles that are only a few pixels across get none: the lines would hide their colour."""
        if self.grid.exact and canvas.region_pixels(figure, self.grid, self.rows) >= _BORDER_PIXELS:
            canvas.add_borders(figure, self.grid, self.rows, name, color="rgba(0,0,0,0.3)", width=1)

    def lit(self, followed: Mask) -> Column:
        """Per cell, a followed table row that meets it anywhere, or -1. So binning loses no followed tile."""
        shapes = self.shapes.take(followed[self.shapes.row])
        return np.append(shapes.row, -1)[self.grid.owners(shapes, anywhere=True)]


def written_boxes(log: AccessLog, buffer: Buffer) -> Boxes:
    """The writes to a buffer, or the reads if nothing writes it."""
    return log.boxes_by_row(log.writes_to(buffer.name) or log.of_buffer(buffer.name))


def block_cells(log: AccessLog, buffer: Buffer, window: Window) -> BlockCells | None:
    try:
        return BlockCells.of(rectangles(written_boxes(log, buffer), buffer.columns, window), window)
    except TooManyBoxesError:
        return None


def block_map(
    log: AccessLog,
    colour: str = "core",
    *,
    buffer: str | None = None,
    zoom: Window | None = None,
    selected: int | None = None,
    groups: Mapping[str, str] | None = None,
    height: int = 470,
    following: Following | None = None,
) -> go.Figure:
    """`selected` is a table row. `groups` maps a legend name to a formula; its changes get a heavy border."""
    if not log.blocks.table.rows or not (log.outputs or log.records):
        return canvas.notice(NOTHING_WRITTEN)
    target = log.buffers[buffer] if buffer else log.outputs[0] if log.outputs else log.records[-1].buffer
    window = Window.of(target, zoom)
    cells = block_cells(log, target, window)
    if cells is None:
        return canvas.notice(TOO_SCATTERED)
    figure = canvas.buffer_picture(target, window, height, pick="block")
    paint_blocks(figure, log, cells, colour, selected, groups or {}, following, target)
    if (cells.rows < 0).any():
        canvas.add_legend_entry(figure, NO_TILE)
    return figure


def paint_blocks(
    figure: go.Figure,
    log: AccessLog,
    cells: BlockCells,
    colour: str,
    selected: int | None,
    groups: Mapping[str, str],
    following: Following | None = None,
    target: Buffer | None = None,
) -> None:
    """The hover text gives the offset that colours the tiles, or else where each tile starts in `target`."""
    blocks, followed, offsets = log.blocks, following.rows(log.blocks) if following else None, None
    if buffers := offset_buffers(log).get(colour):
        offsets = Offsets(buffers[0], blocks.table.exact(colour))
    elif target and cells.rows.size <= MAX_CELLS // 2:  # in more cells, the numbers would make the picture slow
        offsets = _starts(log, target)
    paint_table(figure, blocks.table, cells, colour, blocks.tail, groups, blocks.unit, following, followed, offsets)
    if selected is not None:
        canvas.add_highlight(figure, cells.shapes.take(cells.shapes.row == selected))


def _starts(log: AccessLog, buffer: Buffer) -> Offsets:
    """The offset of each tile's first access among those that the map draws."""
    boxes, starts = written_boxes(log, buffer), np.zeros(log.blocks.table.rows, np.int64)
    backwards = np.flatnonzero(boxes.live)[::-1]
    starts[boxes.row[backwards]] = boxes.offset[backwards]
    return Offsets(buffer, starts)


def paint_table(
    figure: go.Figure,
    table: Table,
    cells: BlockCells,
    colour: str,
    tail: str,
    groups: Mapping[str, str] | None = None,
    unit: WorkUnit = TILE,
    following: Following | None = None,
    followed: Mask | None = None,
    offsets: Offsets | None = None,
) -> None:
    """`cells` refers to the rows of `table`. Rows where the formula `tail` is not 0 are hatched.

    With `following`, all but the `followed` rows are dimmed. By default the table's cores and steps say which.
    `offsets` are added to the hover text.
    """
    grid, shapes, rows, lit = cells.grid, cells.shapes, cells.rows, cells.rows
    if following:
        followed = following.holds(table["core"], table["step"]) if followed is None else followed
        lit = cells.lit(followed)
        shapes, rows = shapes.take(followed[shapes.row]), np.where(lit < 0, rows, lit)
    values = table.exact(colour)
    shown, style = _core_colours(figure, values, rows) if colour == "core" else _value_colours(values, rows, colour)
    details, hover = _hover(table, rows, colour, shown, offsets)
    if following:
        dimmed = style | {"opacity": palette.DIMMED, "showscale": False}
        canvas.add_cells(figure, grid, shown, details, **hover, **dimmed)
        canvas.add_cells(figure, grid, np.where(lit < 0, np.nan, shown), **style)
        canvas.add_legend_entry(figure, canvas.Category(following.legend(), palette.EMPTY))
        if canvas.region_pixels(figure, grid, np.where(lit < 0, -1, 0)) >= _HATCH_PIXELS:
            canvas.add_borders(figure, grid, lit < 0, color=palette.UNKNOWN, width=1)
    else:
        canvas.add_cells(figure, grid, shown, details, **hover, **style)

    _hatch(figure, grid, shapes.take(table.evaluate(tail)[shapes.row] != 0))
    cells.add_borders(figure)
    for name, formula in groups.items() if groups and grid.exact else ():
        _add_group_borders(figure, cells, table.evaluate(formula), name)
    labelled = _with_room(figure, grid.window, shapes, values)
    if not len(labelled.row):
        labelled = _with_room(figure, grid.window, _areas(grid, lit, values), values)
    _label(figure, labelled, values, None if colour == "core" else (style["zmin"], style["zmax"]))
    if not grid.exact:
        title = tr("Only some {tiles} are shown. Drag a box to zoom in.", tiles=unit.plural)
        canvas.set_layout(figure, title={"text": title}, margin={"t": 34})


def _core_colours(figure: go.Figure, cores: Array, rows: Column) -> tuple[Array, dict[str, Any]]:
    count = min(int(cores.max()) + 1, len(palette.CORE_COLOURS))
    title = tr("core") if count > cores.max() else tr("core index % {count}", count=count)
    style = canvas.flat_colours(palette.CORE_COLOURS[:count])
    style["colorbar"] = canvas.colour_bar(title, dtick=1 + count // max((figure.layout.height - 170) // 12, 3))
    return np.where(rows < 0, np.nan, cores[rows] % count), style


def _value_colours(values: Array, rows: Column, name: str) -> tuple[Array, dict[str, Any]]:
    shown = np.where(rows < 0, np.nan, values[rows].astype(float))
    low, high = (np.nanmin(shown), np.nanmax(shown)) if (rows >= 0).any() else (0, 0)
    margin = 0.5 * (low == high)
    style = {"colorscale": palette.SEQUENTIAL, "zmin": low - margin, "zmax": high + margin}
    # In a small range Plotly would put ticks between the integers, and round their labels.
    ticks = {"tickformat": "d"} | ({"dtick": 1} if high - low < 10 else {})
    return shown, style | {"colorbar": canvas.colour_bar(tr("step") if name == "step" else name, **ticks)}


def _hover(
    table: Table, rows: Column, colour: str, shown: Array, offsets: Offsets | None
) -> tuple[list[Array], dict[str, Any]]:
    """The cells' customdata, and the properties that make their hover text."""
    lines, programs = [canvas.block_hover()], [ids[rows] for ids in table.program_ids]
    if programs:
        lines.append(program_name(f"%{{customdata[{2 + axis}]:d}}" for axis in range(len(programs))).render())
    if colour not in ("core", "step"):
        name = html.escape(colour)
        inexact = tr("{name} ≈ {value}; click for the exact value", name=name, value="%{z:.6e}")
        lines.append(inexact if (np.abs(shown) > _LARGEST_EXACT).any() else f"{name} = %{{z:d}}")
    properties: dict[str, Any] = {}
    if offsets:
        elements, bits = np.where(rows < 0, 0, offsets.elements[rows].astype(float)), offsets.buffer.dtype.bits
        if np.abs(elements).max() * max(bits, 8) < _LARGEST_EXACT:
            properties["text"] = canvas.compact(elements.astype(np.int64) * bits // 8)
            if not (is_shown := np.array_equal(elements, np.nan_to_num(shown))):
                properties["hovertext"] = canvas.compact(elements.astype(np.int64))
            element, name = "%{z:d}" if is_shown else "%{hovertext:d}", html.escape(offsets.buffer.name)
            lines.append(tr("{buffer}: element {element}, byte {byte}", buffer=name, element=element, byte="%{text:d}"))
    return [table["core"][rows], table["step"][rows], *programs], properties | {"hovertemplate": "<br>".join(lines)}


def _hatch(figure: go.Figure, grid: Grid, tails: Rectangles) -> None:
    """Hatching that is finer than a few pixels would only darken the colours."""
    down, across = canvas.element_pixels(figure, grid.window)
    tall, wide = (tails.bottom - tails.top) * down, (tails.right - tails.left) * across
    tails = tails.take(np.minimum(tall, wide) >= _HATCH_PIXELS)
    hatch = {"shape": "/", "size": 7, "solidity": 0.18, "fgcolor": "rgba(0,0,0,0.55)", "bgcolor": "rgba(0,0,0,0)"}
    pattern = {"fill": "toself", "fillpattern": hatch, "fillcolor": "rgba(160,160,160,0.01)", "line": {"width": 0}}
    canvas.add_outlines(figure, _merged(tails, grid), tr("tail"), **pattern)


def _add_group_borders(figure: go.Figure, cells: BlockCells, groups: Column, name: str) -> None:
    """Heavy lines between large groups, thin lines between small ones, and none between tiny ones."""
    regions = np.where(cells.rows < 0, -1, groups[cells.rows])
    pixels = canvas.region_pixels(figure, cells.grid, regions)
    if pixels >= 4 * _BORDER_PIXELS:
        canvas.add_borders(figure, cells.grid, regions, color="rgba(255,255,255,0.7)", width=4)
        canvas.add_borders(figure, cells.grid, regions, name, color=palette.INK, width=2)
    elif pixels >= _BORDER_PIXELS:
        canvas.add_borders(figure, cells.grid, regions, name, color=palette.INK, width=1.2)


def _merged(shapes: Rectangles, grid: Grid) -> Rectangles:
    """Fewer rectangles that cover the same cells: one per run of cells in a row, for when there are many."""
    if len(shapes.row) <= canvas.MAX_LINES // 3:
        return shapes
    steps = np.diff(grid.touched(shapes).astype(np.int8), axis=1, prepend=0, append=0)
    (line, start), (_, end) = np.nonzero(steps == 1), np.nonzero(steps == -1)
    rows, columns = grid.row_edges, grid.column_edges
    return Rectangles(line, rows[line], rows[line + 1], columns[start], columns[end])


def _areas(grid: Grid, rows: Column, values: Array) -> Rectangles:
    """The picture cut only where a value changes, so that small tiles of one value can share a label."""
    shown, empty = values[rows], rows < 0

    def cuts(axis: int) -> Column:
        changes = (np.diff(shown, axis=axis) != 0) | np.diff(empty, axis=axis)
        return np.flatnonzero(np.r_[True, changes.any(axis=1 - axis), True])

    down, across = cuts(0), cuts(1)
    corners, ys, xs = rows[np.ix_(down[:-1], across[:-1])], grid.row_edges[down], grid.column_edges[across]
    y, x = np.nonzero(corners >= 0)
    return Rectangles(corners[y, x], ys[y], ys[y + 1], xs[x], xs[x + 1])


def _with_room(figure: go.Figure, window: Window, shapes: Rectangles, values: Array) -> Rectangles:
    down, across = canvas.element_pixels(figure, window)
    width = _DIGIT_WIDTH * (len(str(values.max())) + 0.6)
    return shapes.take(
        ((shapes.bottom - shapes.top) * down >= _DIGIT_HEIGHT) & ((shapes.right - shapes.left) * across >= width)
    )


def _label(figure: go.Figure, shapes: Rectangles, values: Array, scale: tuple[float, float] | None) -> None:
    """Numbers on the colours, so that colour is not the only cue. Cores have no `scale`."""
    if not 0 < len(shapes.row) <= _MAX_LABELS:
        return
    numbers = values[shapes.row]
    if scale is None:
        inks = [palette.ink_on(palette.core_colour(core)) for core in numbers]
    else:
        inks = np.where(numbers >= sum(scale) / 2, palette.INK, "#ffffff").tolist()
    x, y = (shapes.left + shapes.right - 1) / 2, (shapes.top + shapes.bottom - 1) / 2
    canvas.add_labels(figure, x, y, [str(number) for number in numbers], inks)
