"""FlashAttention's tiles in score space: a sheet of query rows by keys per head, heads across and batches down."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Column, ceil_div, expand
from explorer.basics.quantities import TILE
from explorer.core.formula.table import Table
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.views import canvas, palette
from explorer.views.assignment import BlockCells, paint_table
from explorer.views.grid import MAX_CELLS, Grid, Rectangles, Window

_TAIL = "s1RealSize != s1BaseSize || s2RealSize != s2BaseSize"
_SAMPLED_SIDE = 96
MOST_SHEETS = 4


def head_count(plan: FlashAttention) -> int:
    """Merged query heads share their tiles, so each key head then has one sheet."""
    return plan.shape.key_heads if plan.merged else plan.shape.heads


def heads_of(plan: FlashAttention, table: Table) -> Column:
    return table["n2oIdx"] if plan.merged else table["n2oIdx"] * plan.shape.group + table["goIdx"]


def first_rows(plan: FlashAttention, table: Table) -> Column:
    return table["mergedRow" if plan.merged else "s1Offset"]


@dataclass(frozen=True)
class Sheets:
    plan: FlashAttention
    batches: range
    heads: range

    @classmethod
    def round_task(cls, plan: FlashAttention, task: int, several: bool) -> "Sheets":
        def group(index: int, count: int) -> range:
            size = MOST_SHEETS if several else 1
            return range(index - index % size, min(index - index % size + size, count))

        batch, head = int(plan.table["boIdx"][task]), int(heads_of(plan, plan.table)[task])
        return cls(plan, group(batch, plan.shape.batches), group(head, head_count(plan)))

    @cached_property
    def rows(self) -> Column:
        shape = self.plan.shape
        return shape.queries[self.batches] * (shape.group if self.plan.merged else 1)

    @cached_property
    def keys(self) -> Column:
        return self.plan.shape.keys[self.batches] + self.plan.shape.shared_keys

    @cached_property
    def tops(self) -> Column:
        """Where each batch starts in the picture, and where the picture ends."""
        pitches = self.rows + ceil_div(int(self.rows.sum()), 30)
        return np.append(np.cumsum(pitches) - pitches, pitches[:-1].sum() + self.rows[-1])

    @property
    def pitch(self) -> int:
        return int(self.keys.max()) + ceil_div(int(self.keys.max()) * len(self.heads), 40)

    def window(self, zoom: Window | None) -> Window:
        return Window.over(int(self.tops[-1]), self.pitch * (len(self.heads) - 1) + int(self.keys.max()), zoom)

    def holds(self, table: Table) -> Column:
        batch, head = table["boIdx"], heads_of(self.plan, table)
        inside = (batch >= self.batches.start) & (batch < self.batches.stop)
        return np.flatnonzero(inside & (head >= self.heads.start) & (head < self.heads.stop))

    def placed(self, table: Table, rows: Column, start: Column, stop: Column) -> Rectangles:
        """The given rows of a table, each from its key `start` to `stop`."""
        top = self.tops[table["boIdx"][rows] - self.batches.start] + first_rows(self.plan, table)[rows]
        left = (heads_of(self.plan, table)[rows] - self.heads.start) * self.pitch
        return Rectangles(rows, top, top + table["s1RealSize"][rows], left + start[rows], left + stop[rows])

    def tile_shapes(self, tiles: Table) -> Rectangles:
        return self.placed(tiles, self.holds(tiles), tiles["s2Offset"], tiles["s2Offset"] + tiles["s2RealSize"])

    def frames(self) -> Rectangles:
        batch, head = np.divmod(np.arange(len(self.batches) * len(self.heads)), len(self.heads))
        top, left = self.tops[batch], head * self.pitch
        return Rectangles(batch, top, top + self.rows[batch], left, left + self.keys[batch])


def _loop_counts(plan: FlashAttention, tasks: Column, distance: Column) -> Column:
    """The tile of each task that lies `distance` keys after its first. A shared prefix ends in a tile of its own."""
    width = plan.tiling["s2BaseSize"]
    in_prefix = np.maximum(plan.shape.shared_keys - plan.visited[0][tasks], 0)
    return np.clip((distance + (distance >= in_prefix) * (-in_prefix % width)) // width, 0, plan.loop.counts[tasks] - 1)


def tile_cells(sheets: Sheets, window: Window) -> tuple[Table, BlockCells]:
    """The tiles in the window; where they outnumber the cells, only the tile at each cell's corner."""
    plan = sheets.plan
    tasks = sheets.holds(plan.table)
    if plan.loop.counts[tasks].sum() <= MAX_CELLS:
        tiles = plan.loop.unfold(tasks)
        return tiles, BlockCells.of(sheets.tile_shapes(tiles).clipped(window), window)
    whole = sheets.placed(plan.table, tasks, *plan.visited)
    seen = whole.clipped(window)
    origins = whole.left[np.searchsorted(tasks, seen.row)]
    first, last = (_loop_counts(plan, seen.row, edge - origins) for edge in (seen.left, seen.right - 1))
    if (last - first + 1).sum() <= MAX_CELLS:
        owner, within = expand(last - first + 1)
        tiles = plan.loop.unfold(seen.row[owner], first[owner] + within)
        return tiles, BlockCells.of(sheets.tile_shapes(tiles).clipped(window), window)
    even = Grid.even(window, _SAMPLED_SIDE)
    owners = even.owners(seen)
    down, across = np.nonzero(owners >= 0)
    owner = owners[down, across]
    tiles = plan.loop.unfold(
        seen.row[owner], _loop_counts(plan, seen.row[owner], even.column_edges[across] - origins[owner])
    )
    owners[down, across] = tiles.positions
    return tiles, BlockCells(sheets.tile_shapes(tiles).clipped(window), even, owners)


def score_map(
    sheets: Sheets,
    colour: str = "core",
    zoom: Window | None = None,
    selected: Table | None = None,
    height: int = 440,
) -> go.Figure:
    """`selected` is a table of one tile."""
    plan, window = sheets.plan, sheets.window(zoom)
    merged = "query row × head (merged)" if plan.problem.layout != "BNSD" else "head × query row (merged)"
    figure = canvas.picture(window, (merged if plan.merged else "query row", "key"), height, pick="block")
    frames = sheets.frames().clipped(window)
    for _, top, bottom, left, right in zip(*frames, strict=True):
        corners = {"x0": left - 0.5, "x1": right - 0.5, "y0": top - 0.5, "y1": bottom - 0.5}
        figure.add_shape(**corners, fillcolor=palette.EMPTY, line={"color": palette.RULE, "width": 1}, layer="below")
    tiles, cells = tile_cells(sheets, window)
    if len(cells.shapes.row):
        paint_table(figure, tiles, cells, colour, _TAIL, unit=TILE)
    canvas.add_legend_entry(figure, canvas.Category("skipped: no tile", palette.EMPTY))
    _add_mask_edges(figure, sheets)
    if selected is not None:
        canvas.add_highlight(figure, sheets.tile_shapes(selected).clipped(window), "selected tile")
    _name_sheets(figure, sheets, window)
    return figure


def _add_mask_edges(figure: go.Figure, sheets: Sheets) -> None:
    """The band's two diagonals, so that a kept score in a skipped tile shows."""
    if sheets.plan.merged or sheets.plan.shape.prefixes.any():
        return
    lines = []
    for batch, top, _, left, _ in zip(*sheets.frames(), strict=True):
        rule = sheets.plan.rule(sheets.batches[batch])
        for shift in (-int(rule.before), int(rule.after)):
            first, last = max(-shift, 0), min(int(rule.rows), int(rule.keys) - shift)
            if first < last:
                lines.append((left + first + shift, left + last + shift, top + first, top + last))
    if lines:
        start_x, end_x, start_y, end_y = np.array(lines).T
        xs, ys = [start_x, end_x], [start_y, end_y]
        canvas.add_paths(figure, xs, ys, line={"color": "rgba(255,255,255,0.7)", "width": 3})
        canvas.add_paths(figure, xs, ys, "edge of the mask", line={"color": "#777777", "width": 1.5, "dash": "dot"})


def _name_sheets(figure: go.Figure, sheets: Sheets, window: Window) -> None:
    """Ticks count from each sheet's own corner."""
    lefts = np.arange(len(sheets.heads)) * sheets.pitch
    widths = np.full(len(lefts), sheets.keys.max())
    for axis, starts, lengths, (low, high), most in (
        (figure.layout.yaxis, sheets.tops[:-1], sheets.rows, window[:2], 12),
        (figure.layout.xaxis, lefts, widths, window[2:], 12 if window.right < 10**4 else 8),
    ):
        step = 1 << (ceil_div(high - low, most) - 1).bit_length()
        ticks = [
            (start + number, str(number))
            for start, length in zip(starts.tolist(), lengths.tolist(), strict=True)
            for number in range(max(low - start, 0) // step * step, min(high - start, max(length - step // 2, 1)), step)
        ]
        axis.update(tickmode="array", tickvals=[at for at, _ in ticks], ticktext=[text for _, text in ticks])
        axis.update(showline=False, mirror=False)
    kind = "key head" if sheets.plan.merged else "head"
    for head, left, right in zip(sheets.heads, lefts.tolist(), (lefts + widths).tolist(), strict=True):
        if (left := max(left, window.left)) < (right := min(right, window.right)):
            place = {"x": (left + right - 1) / 2, "y": 1, "yref": "paper", "yanchor": "bottom"}
            figure.add_annotation(text=f"{kind} {head}", showarrow=False, **place)
    for batch, top, bottom in zip(sheets.batches, sheets.tops, sheets.tops[:-1] + sheets.rows, strict=False):
        if (top := max(top, window.top)) < (bottom := min(bottom, window.bottom)):
            place = {"y": (top + bottom - 1) / 2, "x": 1, "xref": "paper", "xanchor": "left"}
            figure.add_annotation(text=f"batch {batch}", textangle=90, showarrow=False, **place)
    figure.update_traces(colorbar_xpad=24, selector={"type": "heatmap"})
    figure.update_layout(margin_t=54 if figure.layout.title.text else 24, title={"y": 1, "yanchor": "top", "pad_t": 6})
