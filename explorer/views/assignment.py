"""The blocks of a plan, drawn where they write the output: coloured by core, by step or by any column."""

import html
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array, Column
from explorer.basics.messages import render, tr
from explorer.basics.quantities import TILE, WorkUnit
from explorer.core.accesses.boxes import Boxes, TooManyBoxesError
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.log import AccessLog
from explorer.core.findings import program_name
from explorer.core.formula.table import Table
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Rectangles, Window, rectangles

TOO_SCATTERED = "These accesses are too scattered to draw at once. The table lists them."
_MAX_LABELS = 700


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
        """Blocks that are only a few pixels across get none: the lines would hide their colour."""
        edges = self.grid.row_edges, self.grid.column_edges
        if self.grid.exact and all(np.median(np.diff(axis)) * 110 > axis[-1] - axis[0] for axis in edges):
            canvas.add_borders(figure, self.grid, self.rows, name, color="rgba(0,0,0,0.45)", width=1)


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
) -> go.Figure:
    """`selected` is a table row. `groups` maps a legend name to a formula; its changes get a heavy border."""
    if not log.blocks.table.rows or not (log.outputs or log.records):
        return canvas.notice("This plan writes nothing.")
    target = log.buffers[buffer] if buffer else log.outputs[0] if log.outputs else log.records[-1].buffer
    window = Window.of(target, zoom)
    cells = block_cells(log, target, window)
    if cells is None:
        return canvas.notice(TOO_SCATTERED)
    figure = canvas.buffer_picture(target, window, height, pick="block")
    paint_blocks(figure, log, cells, colour, selected, groups or {})
    if (cells.rows < 0).any():
        canvas.add_legend_entry(figure, canvas.Category("no block", "rgba(0,0,0,0)"))
    return figure


def paint_blocks(
    figure: go.Figure, log: AccessLog, cells: BlockCells, colour: str, selected: int | None, groups: Mapping[str, str]
) -> None:
    paint_table(figure, log.blocks.table, cells, colour, log.blocks.tail, groups, log.blocks.unit)
    if selected is not None:
        canvas.add_highlight(figure, cells.shapes.take(cells.shapes.row == selected))


def paint_table(
    figure: go.Figure,
    table: Table,
    cells: BlockCells,
    colour: str,
    tail: str,
    groups: Mapping[str, str] | None = None,
    unit: WorkUnit = TILE,
) -> None:
    """`cells` refers to the rows of `table`. Rows where the formula `tail` is not 0 are hatched."""
    grid, shapes, rows = cells.grid, cells.shapes, cells.rows
    values = table.exact(colour)
    hover, programs = canvas.block_hover(), [ids[rows] for ids in table.program_ids]
    if programs:
        hover += "<br>" + program_name(f"%{{customdata[{2 + axis}]:d}}" for axis in range(len(programs))).render()
    if colour == "core":
        count = min(int(values.max()) + 1, len(palette.CORE_COLOURS))
        title = "core" if count > values.max() else tr("core, modulo {count}", count=count)
        style = canvas.flat_colours(palette.CORE_COLOURS[:count])
        style["colorbar"] = canvas.colour_bar(title, dtick=1 + count // max((figure.layout.height - 170) // 12, 3))
        shown = values[rows] % count
    else:
        shown = values[rows].astype(float)
        style = {"colorscale": palette.SEQUENTIAL, "colorbar": canvas.colour_bar(colour, tickformat="d")}
        if colour != "step":
            rounded = np.abs(shown).max() > 2**53
            name = html.escape(colour)
            inexact = tr("{name} ≈ {value}; click for the exact value", name=name, value="%{z:.6e}")
            hover += "<br>" + (inexact if rounded else f"{name} = %{{z:d}}")
    details = [table["core"][rows], table["step"][rows], *programs]
    canvas.add_cells(figure, grid, np.where(rows < 0, np.nan, shown), details, hovertemplate=hover, **style)

    tails = shapes.take(table.evaluate(tail)[shapes.row] != 0)
    hatch = {"shape": "/", "size": 7, "solidity": 0.18, "fgcolor": "rgba(0,0,0,0.55)", "bgcolor": "rgba(0,0,0,0)"}
    pattern = {"fill": "toself", "fillpattern": hatch, "fillcolor": "rgba(160,160,160,0.01)", "line": {"width": 0}}
    canvas.add_outlines(figure, _merged(tails, grid), "tail", **pattern)
    cells.add_borders(figure)
    for name, formula in groups.items() if groups and grid.exact else ():
        regions = np.where(rows < 0, -1, table.evaluate(formula)[rows])
        canvas.add_borders(figure, grid, regions, color="#ffffff", width=5)
        canvas.add_borders(figure, grid, regions, render(name), color=palette.INK, width=2.5)
    _label_blocks(figure, cells, values, colour)
    if not grid.exact:
        figure.update_layout(
            title_text=tr("Sampled: drag a box to see every {block}", block=unit.singular), margin_t=34
        )


def _merged(shapes: Rectangles, grid: Grid) -> Rectangles:
    """Fewer rectangles that cover the same cells: one per run of cells in a row, for when there are many."""
    if len(shapes.row) <= canvas.MAX_LINES // 3:
        return shapes
    steps = np.diff(grid.touched(shapes).astype(np.int8), axis=1, prepend=0, append=0)
    (line, start), (_, end) = np.nonzero(steps == 1), np.nonzero(steps == -1)
    rows, columns = grid.row_edges, grid.column_edges
    return Rectangles(line, rows[line], rows[line + 1], columns[start], columns[end])


def _label_blocks(figure: go.Figure, cells: BlockCells, values: Array, colour: str) -> None:
    """Numbers in the blocks that have room for them, so that colour is not the only cue."""
    window, shapes = cells.grid.window, cells.shapes
    digits = len(str(values.max()))
    tall = (shapes.bottom - shapes.top) / window.height >= 1 / 34
    roomy = shapes.take(tall & ((shapes.right - shapes.left) / window.width >= (digits + 0.6) / 62))
    if not 0 < len(roomy.row) <= _MAX_LABELS:
        return
    numbers = values[roomy.row]
    if colour == "core":
        inks = [palette.ink_on(palette.core_colour(core)) for core in numbers]
    else:
        visible = values[shapes.row].astype(float)
        inks = np.where(numbers >= (visible.min() + visible.max()) / 2, palette.INK, "#ffffff").tolist()
    x, y = (roomy.left + roomy.right - 1) / 2, (roomy.top + roomy.bottom - 1) / 2
    canvas.add_labels(figure, x, y, [str(number) for number in numbers], inks)
