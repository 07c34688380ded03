"""Pictures of a mask: by score, and by tile. A cell's `customdata` starts with the row and key of a score in it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array, Column, Mask, align_down, ceil_div, expand
from explorer.basics.messages import Message, render, tr
from explorer.kernels.flash_attention.figures import colours
from explorer.kernels.flash_attention.figures.masks.tiles import Sweep, TileMap, joined
from explorer.kernels.flash_attention.masks import KeepRule
from explorer.views import palette
from explorer.views.canvas import (
    MAX_LINES,
    Category,
    add_categories,
    add_fault_marks,
    add_highlight,
    add_labels,
    add_outlines,
    add_paths,
    picture,
)
from explorer.views.grid import MAX_CELLS, Grid, Rectangles, Window

HEIGHT = 520
_AXES = Message("query row i"), Message("key j")
_KEPT, _MIXED, _LOST = palette.READ, colours.BLUE, palette.MISSING
SCORE_CATEGORIES = (
    Category(Message("masked out (1)"), palette.EMPTY),
    Category(Message("partly kept"), _MIXED),
    Category(Message("kept (0)"), _KEPT),
)
# Where a cell holds several classes, the later one shows.
_TILE_CATEGORIES = (
    Category(Message("skipped"), palette.EMPTY),
    Category(Message("fully kept"), _KEPT),
    Category(Message("partly kept (/)"), _MIXED),
    Category(Message("visited, but fully masked (○)"), palette.WRITE),
    Category(Message("kept, but skipped (×)"), _LOST),
)
_TILE_WORDS = (
    Message("skipped"),
    Message("fully kept"),
    Message("partly kept"),
    Message("visited, but fully masked"),
    Message("kept, but skipped"),
)
_LABELLED_SIDE = 32
# A word for every cell would be most of a large picture's data. There the legend alone names the colours.
_MOST_WORD_BYTES = 100_000


def score_picture(
    grid: Grid,
    codes: Array,
    categories: Sequence[Category],
    words: Sequence[str],
    title: str,
    *,
    scores: tuple[Column, Column] | None = None,
    axes: tuple[str, str] = _AXES,
) -> go.Figure:
    """`words` name the codes under the pointer. `scores` are what a click selects, by default the cells' corners.

    With `scores`, an exact cell is larger than its score, so the pointer names all of its rows and keys.
    """
    figure = picture(grid.window, axes, HEIGHT, title, pick="score")
    rows, keys = scores or np.broadcast_arrays(grid.row_edges[:-1, None], grid.column_edges[:-1])
    cell = {"row": "%{customdata[0]:d}", "column": "%{customdata[1]:d}"}
    place = tr("row {row}, column {column}", **cell) if grid.exact else tr("near row {row}, column {column}", **cell)
    details = [rows, keys]
    if scores and grid.exact:
        down, across = grid.row_edges[:, None], grid.column_edges
        details += np.broadcast_arrays(down[:-1], down[1:] - 1, across[:-1], across[1:] - 1)
        top, bottom, left, right = (f"%{{customdata[{index}]:d}}" for index in range(2, 6))
        place = tr("rows {rows}, keys {keys}", rows=f"{top}..{bottom}", keys=f"{left}..{right}")
    hover: dict[str, Any] = {"hovertemplate": place}
    names = [render(word) for word in words]
    if np.array([len(json.dumps(name)) for name in names])[codes].sum() <= _MOST_WORD_BYTES:
        hover = {"text": np.array(names)[codes], "hovertemplate": place + "<br>%{text}"}
    add_categories(figure, grid, codes, categories, details, **hover)
    return figure


def tensor_classes(kept: Mask, grid: Grid) -> Array:
    """`KeepRule.classes` for a mask that is given score by score."""
    return grid.reduced(kept, np.logical_or).astype(np.uint8) + grid.reduced(kept, np.logical_and)


def element_map(
    mask: KeepRule | Mask, zoom: Window | None = None, title: str = "", sweep: Sweep | None = None
) -> go.Figure:
    """`mask` is a rule, or True where a score is kept. With a `sweep`, the visited tiles are outlined."""
    rows, keys = (int(mask.rows), int(mask.keys)) if isinstance(mask, KeepRule) else mask.shape
    grid = Grid.even(Window.over(rows, keys, zoom))
    codes = (
        mask.classes(grid.row_edges, grid.column_edges) if isinstance(mask, KeepRule) else tensor_classes(mask, grid)
    )
    figure = score_picture(
        grid, codes, SCORE_CATEGORIES, (tr("masked"), tr("mixed"), tr("kept")), title or tr("Scores")
    )
    add_mask_values(figure, grid, codes)
    if sweep:
        _add_tile_borders(figure, sweep, grid.window, tr("visited tiles"))
    return figure


def add_mask_values(figure: go.Figure, grid: Grid, classes: Array) -> None:
    """The mask tensor's 0 or 1 in each cell, if they are few and single."""
    if grid.exact and max(grid.shape) <= _LABELLED_SIDE:
        rows, columns = np.meshgrid(grid.row_edges[:-1], grid.column_edges[:-1], indexing="ij")
        kept = classes.ravel() > 0
        inks = np.where(kept, palette.ink_on(_KEPT), palette.UNKNOWN).tolist()
        add_labels(figure, columns.ravel(), rows.ravel(), np.where(kept, "0", "1").tolist(), inks)


def tile_map(tiles: TileMap, zoom: Window | None = None, title: str = "") -> go.Figure:
    sweep = tiles.sweep
    window = Window.over(sweep.rows, sweep.keys, zoom)
    grid = _tile_grid(tiles, window)
    codes, scores = np.zeros(grid.shape, np.uint8), grid.first_elements(window.right)
    for code, runs in enumerate((tiles.full, tiles.partial, tiles.idle, tiles.lost), 1):
        touched, inside = grid.first_touched(runs.clipped(window), window.right)
        codes[touched], scores[touched] = code, inside[touched]
    rows, keys = np.divmod(scores, window.right)
    if grid.exact:  # A cell is then all of one class, and its middle is the clearest place for the selection.
        rows, keys = rows + np.diff(grid.row_edges)[:, None] // 2, keys + np.diff(grid.column_edges) // 2
    figure = score_picture(grid, codes, _TILE_CATEGORIES, _TILE_WORDS, title or tr("Tiles"), scores=(rows, keys))
    _add_tile_borders(figure, sweep, window)
    for code, runs, symbol in ((2, tiles.partial, "line-ne"), (3, tiles.idle, "circle-open")):
        _add_tile_marks(figure, grid, codes == code, replace(sweep, strips=runs), symbol)
    # The outline and the coloured marks keep a single lost score in sight.
    add_outlines(figure, tiles.lost.clipped(window), line={"color": _LOST, "width": 3})
    add_fault_marks(figure, grid, codes == 4, "x")
    if (codes == 4).any():
        figure.data[-1].marker.update(color=_LOST, size=13)
    return figure


def add_selection(figure: go.Figure, window: Window, row: int, key: int, tile: Window | None = None) -> None:
    """Marks a score, its row and its tile in a picture of `window`."""
    if tile:
        add_highlight(figure, one_rectangle(tile).clipped(window), tr("selected tile"))
    line = {"color": palette.SELECTED, "width": 1}
    add_outlines(figure, one_rectangle(Window(row, row + 1, window.left, window.right)).clipped(window), line=line)
    marker = {"symbol": "diamond", "size": 9, "color": palette.SELECTED, "line": {"width": 1, "color": "#ffffff"}}
    figure.add_scatter(x=[key], y=[row], mode="markers", marker=marker, name=tr("selected score"), hoverinfo="skip")


def one_rectangle(window: Window) -> Rectangles:
    return Rectangles(*np.array([0, *window])[:, None])


def _tile_grid(tiles: TileMap, window: Window) -> Grid:
    strips = tiles.sweep.meeting(window)
    if tiles.sweep.count(strips) > MAX_CELLS:
        return Grid.even(window)
    shapes = joined(tiles.sweep.tiles(strips), tiles.lost, _skipped_tiles(tiles.sweep, window))
    return Grid.fitted(shapes.clipped(window), window)


def _skipped_tiles(sweep: Sweep, window: Window) -> Rectangles:
    """The gaps cut to the size of tiles if those are few enough, so that a pointer finds one tile in them."""
    gaps = sweep.gaps.clipped(window)
    left = align_down(gaps.left, sweep.tile_keys)
    bands = ceil_div(gaps.bottom - gaps.top, sweep.tile_rows)
    if (bands * ceil_div(gaps.right - left, sweep.tile_keys)).sum() > MAX_CELLS:
        return gaps
    gap, band = expand(bands)
    top = gaps.top[gap] + band * sweep.tile_rows
    bottom = np.minimum(top + sweep.tile_rows, gaps.bottom[gap])
    return sweep.tiles(Rectangles(gap, top, bottom, left[gap], gaps.right[gap]))


def _add_tile_marks(figure: go.Figure, grid: Grid, cells: Mask, of_class: Sweep, symbol: str) -> None:
    """A symbol in each tile of one class or, where tiles are too small for it, in a spread of the class's cells."""
    window = grid.window
    if not cells.any():
        return
    if max(window.height / of_class.tile_rows, window.width / of_class.tile_keys) > _LABELLED_SIDE:
        add_fault_marks(figure, grid, cells, symbol)
    else:
        _, top, bottom, left, right = of_class.tiles(of_class.meeting(window)).clipped(window)
        centres = {"x": (left + right - 1) / 2, "y": (top + bottom - 1) / 2}
        marker = {"symbol": symbol, "size": 8, "line": {"width": 1.5, "color": palette.INK}}
        figure.add_scatter(**centres, mode="markers", marker=marker, hoverinfo="skip", showlegend=False)
    figure.data[-1].marker.color = palette.INK


def _add_tile_borders(figure: go.Figure, sweep: Sweep, window: Window, name: str = "") -> None:
    """Each strip's outline and the cuts in it, unless they would fill the picture."""
    strips = sweep.meeting(window)
    if sweep.count(strips) + 3 * len(strips.row) > MAX_LINES:
        return
    tiles = sweep.tiles(strips)
    cuts = np.append(tiles.left, strips.right)
    xs = [np.concatenate([cuts, side, side]) for side in (strips.left, strips.right)]
    ends = (tiles.top, strips.top), (tiles.bottom, strips.bottom)
    ys = [np.concatenate([*end, strips.top, strips.bottom]) for end in ends]
    add_paths(figure, xs, ys, name, line={"color": palette.UNKNOWN, "width": 1})
