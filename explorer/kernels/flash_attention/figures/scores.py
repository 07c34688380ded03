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
from explorer.views.following import Following
from explorer.views.grid import MAX_CELLS, Grid, Rectangles, Window

_TAIL = "s1RealSize != s1BaseSize || s2RealSize != s2BaseSize"
# The formulas that place a tile in the picture.
_PLACE = "goIdx", "mergedRow", "s1Offset", "s1RealSize", "s2Offset", "s2RealSize"
_SAMPLED_SIDE = 64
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


def drawn_tile(attention: FlashAttention, task: int, step: int) -> Table:
    """One tile of a task, with only the columns that place it."""
    tasks = np.array([task])
    return attention.loop.unfold(tasks, step - attention.log.blocks.first_steps[tasks], _PLACE)


def tile_cells(
    head_grid: HeadGrid, window: Window, colour: str = "core", following: Following | None = None
) -> tuple[Table, BlockCells]:
    """The tiles in the window. If they outnumber the cells, only those at the cells' corners and the followed ones."""
    attention, columns = head_grid.attention, (*_PLACE, colour)
    tasks = head_grid.holds(attention.table)
    if attention.loop.counts[tasks].sum() <= MAX_CELLS:
        tiles = attention.loop.unfold(tasks, only=columns)
        return tiles, BlockCells.of(head_grid.tile_shapes(tiles).clipped(window), window)
    whole = head_grid.placed(attention.table, tasks, *attention.visited)
    seen = whole.clipped(window)
    origins = whole.left[np.searchsorted(tasks, seen.row)]
    first, last = (_loop_counts(attention, seen.row, edge - origins) for edge in (seen.left, seen.right - 1))
    if (last - first + 1).sum() <= MAX_CELLS:
        owner, within = expand(last - first + 1)
        tiles = attention.loop.unfold(seen.row[owner], first[owner] + within, columns)
        return tiles, BlockCells.of(head_grid.tile_shapes(tiles).clipped(window), window)
    even = Grid.even(window, _SAMPLED_SIDE)
    owners = even.owners(seen)
    down, across = np.nonzero(owners >= 0)
    owner = owners[down, across]
    owners[down, across] = np.arange(len(owner))
    loop_counts = _loop_counts(attention, seen.row[owner], even.column_edges[across] - origins[owner])
    if following:
        followed, followed_counts = _followed_tiles(attention, following, seen, origins, even)
        owner, loop_counts = np.append(owner, followed), np.append(loop_counts, followed_counts)
    tiles = attention.loop.unfold(seen.row[owner], loop_counts, columns)
    return tiles, BlockCells(head_grid.tile_shapes(tiles).clipped(window), even, owners)


def _followed_tiles(
    attention: FlashAttention, following: Following, tasks: Rectangles, origins: Column, grid: Grid
) -> tuple[Column, Column]:
    """Followed tiles that the cells' corners may miss, as positions in `tasks` and loop counts."""
    blocks = attention.log.blocks
    followed = np.flatnonzero(following.rows(blocks)[tasks.row])
    if following.kind == "wave":
        return followed, following.number - blocks.first_steps[tasks.row[followed]]
    owners = grid.owners(tasks.take(followed), anywhere=True)
    down, across = np.nonzero(owners >= 0)
    owner = followed[owners[down, across]]
    keys = np.maximum(grid.column_edges[across], tasks.left[owner]) - origins[owner]
    return owner, _loop_counts(attention, tasks.row[owner], keys)


def score_map(
    head_grid: HeadGrid,
    colour: str = "core",
    zoom: Window | None = None,
    selected: Table | None = None,
    height: int = 440,
    following: Following | None = None,
) -> go.Figure:
    """`selected` is a table of one tile."""
    attention, window = head_grid.attention, head_grid.window(zoom)
    merged = tr("query row × head (merged)") if attention.problem.layout != "BNSD" else tr("head × query row (merged)")
    figure = canvas.picture(window, (merged if attention.merged else tr("query row"), tr("key")), height, pick="block")
    frames = head_grid.frames().clipped(window)
    # Dimmed tiles are as pale as the usual background.
    skipped = "rgba(0,0,0,0)" if following else palette.EMPTY
    style = {"fillcolor": skipped, "line": {"color": palette.RULE, "width": 1}, "layer": "below"}
    shapes = [
        {"x0": left - 0.5, "x1": right - 0.5, "y0": top - 0.5, "y1": bottom - 0.5, **style}
        for _, top, bottom, left, right in zip(*frames, strict=True)
    ]
    canvas.set_layout(figure, shapes=shapes)
    tiles, cells = tile_cells(head_grid, window, colour, following)
    if len(cells.shapes.row):
        paint_table(figure, tiles, cells, colour, _TAIL, unit=TILE, following=following)
    canvas.add_legend_entry(figure, canvas.Category(tr("skipped: no tile"), skipped))
    _add_mask_edges(figure, head_grid)
    if selected is not None:
        canvas.add_highlight(figure, head_grid.tile_shapes(selected).clipped(window), tr("selected tile"))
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
        canvas.add_paths(
            figure, xs, ys, tr("edge of the mask"), line={"color": palette.UNKNOWN, "width": 1.5, "dash": "dot"}
        )


def _name_heads(figure: go.Figure, head_grid: HeadGrid, window: Window) -> None:
    """Ticks count from each head's own corner."""
    lefts = np.arange(len(head_grid.heads)) * head_grid.pitch
    widths = np.full(len(lefts), head_grid.keys.max())
    for axis, starts, lengths, (low, high), most in (
        ("yaxis", head_grid.tops[:-1], head_grid.rows, window[:2], 12),
        ("xaxis", lefts, widths, window[2:], 12 if window.right < 10**4 else 8),
    ):
        step = 1 << (ceil_div(high - low, most) - 1).bit_length()
        ticks = [
            (start + number, str(number))
            for start, length in zip(starts.tolist(), lengths.tolist(), strict=True)
            for number in range(max(low - start, 0) // step * step, min(high - start, max(length - step // 2, 1)), step)
        ]
        labels = {"tickvals": [at for at, _ in ticks], "ticktext": [text for _, text in ticks]}
        canvas.set_layout(figure, **{axis: {"tickmode": "array", "showline": False, **labels}})
    names = []
    for head, left, right in zip(head_grid.heads, lefts.tolist(), (lefts + widths).tolist(), strict=True):
        if (left := max(left, window.left)) < (right := min(right, window.right)):
            place = {"x": (left + right - 1) / 2, "y": 1, "yref": "paper", "yanchor": "bottom"}
            name = tr("key head {head}", head=head) if head_grid.attention.merged else tr("head {head}", head=head)
            names.append({"text": name, "showarrow": False, **place})
    for batch, top, bottom in zip(
        head_grid.batches, head_grid.tops, head_grid.tops[:-1] + head_grid.rows, strict=False
    ):
        if (top := max(top, window.top)) < (bottom := min(bottom, window.bottom)):
            place = {"y": (top + bottom - 1) / 2, "x": 1, "xref": "paper", "xanchor": "left"}
            names.append({"text": tr("batch {batch}", batch=batch), "textangle": 90, "showarrow": False, **place})
    margin, title = {"t": 54 if figure.layout.title.text else 24}, {"y": 1, "yanchor": "top", "pad": {"t": 6}}
    canvas.set_layout(figure, annotations=names, margin=margin, title=title)
    for trace in figure.data:
        if trace.type == "heatmap":
            trace.colorbar.xpad = 24
