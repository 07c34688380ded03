"""FlashAttention's tiles in score space: query rows by keys for each head, heads across and batches down."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Column, ceil_div, expand
from explorer.basics.messages import tr
from explorer.basics.quantities import TILE
from explorer.core.formula.table import Table
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.views import canvas, palette
from explorer.views.assignment import BlockCells, paint_table
from explorer.views.grid import MAX_CELLS, Grid, Rectangles, Window

_TAIL = "s1RealSize != s1BaseSize || s2RealSize != s2BaseSize"
_SAMPLED_SIDE = 96
MOST_HEADS = 4


def head_count(attention: FlashAttention) -> int:
    """Merged query heads share their tiles, so each key head then is drawn once."""
    return attention.shape.key_heads if attention.merged else attention.shape.heads


def heads_of(attention: FlashAttention, table: Table) -> Column:
    return table["n2oIdx"] if attention.merged else table["n2oIdx"] * attention.shape.group + table["goIdx"]


def first_rows(attention: FlashAttention, table: Table) -> Column:
    return table["mergedRow" if attention.merged else "s1Offset"]


@dataclass(frozen=True)
class HeadGrid:
    """The heads in one picture, and where the scores of each lie in it."""

    attention: FlashAttention
    batches: range
    heads: range

    @classmethod
    def around_task(cls, attention: FlashAttention, task: int, several: bool) -> "HeadGrid":
        """The task's head alone, or with its neighbours among the heads and batches."""

        def group(index: int, count: int) -> range:
            size = MOST_HEADS if several else 1
            return range(index - index % size, min(index - index % size + size, count))

        batch, head = int(attention.table["boIdx"][task]), int(heads_of(attention, attention.table)[task])
        return cls(attention, group(batch, attention.shape.batches), group(head, head_count(attention)))

    @cached_property
    def rows(self) -> Column:
        shape = self.attention.shape
        return shape.queries[self.batches] * (shape.group if self.attention.merged else 1)

    @cached_property
    def keys(self) -> Column:
        return self.attention.shape.keys[self.batches] + self.attention.shape.shared_keys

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
        batch, head = table["boIdx"], heads_of(self.attention, table)
        inside = (batch >= self.batches.start) & (batch < self.batches.stop)
        return np.flatnonzero(inside & (head >= self.heads.start) & (head < self.heads.stop))

    def placed(self, table: Table, rows: Column, start: Column, stop: Column) -> Rectangles:
        """The given rows of a table, each from its key `start` to `stop`."""
        top = self.tops[table["boIdx"][rows] - self.batches.start] + first_rows(self.attention, table)[rows]
        left = (heads_of(self.attention, table)[rows] - self.heads.start) * self.pitch
        return Rectangles(rows, top, top + table["s1RealSize"][rows], left + start[rows], left + stop[rows])

    def tile_shapes(self, tiles: Table) -> Rectangles:
        return self.placed(tiles, self.holds(tiles), tiles["s2Offset"], tiles["s2Offset"] + tiles["s2RealSize"])

    def frames(self) -> Rectangles:
        batch, head = np.divmod(np.arange(len(self.batches) * len(self.heads)), len(self.heads))
        top, left = self.tops[batch], head * self.pitch
        return Rectangles(batch, top, top + self.rows[batch], left, left + self.keys[batch])


def _loop_counts(attention: FlashAttention, tasks: Column, distance: Column) -> Column:
    """The tile of each task that lies `distance` keys after its first. A shared prefix ends in a tile of its own."""
    width = attention.tiling.s2BaseSize
    in_prefix = np.maximum(attention.shape.shared_keys - attention.visited[0][tasks], 0)
    return np.clip(
        (distance + (distance >= in_prefix) * (-in_prefix % width)) // width, 0, attention.loop.counts[tasks] - 1
    )


def tile_cells(head_grid: HeadGrid, window: Window) -> tuple[Table, BlockCells]:
    """The tiles in the window; where they outnumber the cells, only the tile at each cell's corner."""
    attention = head_grid.attention
    tasks = head_grid.holds(attention.table)
    if attention.loop.counts[tasks].sum() <= MAX_CELLS:
        tiles = attention.loop.unfold(tasks)
        return tiles, BlockCells.of(head_grid.tile_shapes(tiles).clipped(window), window)
    whole = head_grid.placed(attention.table, tasks, *attention.visited)
    seen = whole.clipped(window)
    origins = whole.left[np.searchsorted(tasks, seen.row)]
    first, last = (_loop_counts(attention, seen.row, edge - origins) for edge in (seen.left, seen.right - 1))
    if (last - first + 1).sum() <= MAX_CELLS:
        owner, within = expand(last - first + 1)
        tiles = attention.loop.unfold(seen.row[owner], first[owner] + within)
        return tiles, BlockCells.of(head_grid.tile_shapes(tiles).clipped(window), window)
    even = Grid.even(window, _SAMPLED_SIDE)
    owners = even.owners(seen)
    down, across = np.nonzero(owners >= 0)
    owner = owners[down, across]
    tiles = attention.loop.unfold(
        seen.row[owner], _loop_counts(attention, seen.row[owner], even.column_edges[across] - origins[owner])
    )
    owners[down, across] = tiles.positions
    return tiles, BlockCells(head_grid.tile_shapes(tiles).clipped(window), even, owners)


def score_map(
    head_grid: HeadGrid,
    colour: str = "core",
    zoom: Window | None = None,
    selected: Table | None = None,
    height: int = 440,
) -> go.Figure:
    """`selected` is a table of one tile."""
    attention, window = head_grid.attention, head_grid.window(zoom)
    merged = "query row × head (merged)" if attention.problem.layout != "BNSD" else "head × query row (merged)"
    figure = canvas.picture(window, (merged if attention.merged else "query row", "key"), height, pick="block")
    frames = head_grid.frames().clipped(window)
    for _, top, bottom, left, right in zip(*frames, strict=True):
        corners = {"x0": left - 0.5, "x1": right - 0.5, "y0": top - 0.5, "y1": bottom - 0.5}
        figure.add_shape(**corners, fillcolor=palette.EMPTY, line={"color": palette.RULE, "width": 1}, layer="below")
    tiles, cells = tile_cells(head_grid, window)
    if len(cells.shapes.row):
        paint_table(figure, tiles, cells, colour, _TAIL, unit=TILE)
    canvas.add_legend_entry(figure, canvas.Category("skipped: no tile", palette.EMPTY))
    _add_mask_edges(figure, head_grid)
    if selected is not None:
        canvas.add_highlight(figure, head_grid.tile_shapes(selected).clipped(window), "selected tile")
    _name_heads(figure, head_grid, window)
    return figure


def _add_mask_edges(figure: go.Figure, head_grid: HeadGrid) -> None:
    """The band's two diagonals, so that a kept score in a skipped tile shows."""
    if head_grid.attention.merged or head_grid.attention.shape.prefixes.any():
        return
    lines = []
    for batch, top, _, left, _ in zip(*head_grid.frames(), strict=True):
        rule = head_grid.attention.rule(head_grid.batches[batch])
        for shift in (-int(rule.before), int(rule.after)):
            first, last = max(-shift, 0), min(int(rule.rows), int(rule.keys) - shift)
            if first < last:
                lines.append((left + first + shift, left + last + shift, top + first, top + last))
    if lines:
        start_x, end_x, start_y, end_y = np.array(lines).T
        xs, ys = [start_x, end_x], [start_y, end_y]
        canvas.add_paths(figure, xs, ys, line={"color": "rgba(255,255,255,0.7)", "width": 3})
        canvas.add_paths(figure, xs, ys, "edge of the mask", line={"color": "#777777", "width": 1.5, "dash": "dot"})


def _name_heads(figure: go.Figure, head_grid: HeadGrid, window: Window) -> None:
    """Ticks count from each head's own corner."""
    lefts = np.arange(len(head_grid.heads)) * head_grid.pitch
    widths = np.full(len(lefts), head_grid.keys.max())
    for axis, starts, lengths, (low, high), most in (
        (figure.layout.yaxis, head_grid.tops[:-1], head_grid.rows, window[:2], 12),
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
    for head, left, right in zip(head_grid.heads, lefts.tolist(), (lefts + widths).tolist(), strict=True):
        if (left := max(left, window.left)) < (right := min(right, window.right)):
            place = {"x": (left + right - 1) / 2, "y": 1, "yref": "paper", "yanchor": "bottom"}
            name = tr("key head {head}", head=head) if head_grid.attention.merged else tr("head {head}", head=head)
            figure.add_annotation(text=name, showarrow=False, **place)
    for batch, top, bottom in zip(
        head_grid.batches, head_grid.tops, head_grid.tops[:-1] + head_grid.rows, strict=False
    ):
        if (top := max(top, window.top)) < (bottom := min(bottom, window.bottom)):
            place = {"y": (top + bottom - 1) / 2, "x": 1, "xref": "paper", "xanchor": "left"}
            figure.add_annotation(text=tr("batch {batch}", batch=batch), textangle=90, showarrow=False, **place)
    figure.update_traces(colorbar_xpad=24, selector={"type": "heatmap"})
    figure.update_layout(margin_t=54 if figure.layout.title.text else 24, title={"y": 1, "yanchor": "top", "pad_t": 6})
