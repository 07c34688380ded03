"""Printed rows against the plan, by core and step. One wrong row colours its whole cell."""

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Column
from explorer.basics.limits import MAX_BLOCKS, MAX_CORES
from explorer.basics.messages import Message, tr
from explorer.offsets.comparison import Comparison
from explorer.offsets.rows import steps_per_core
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Rectangles, Window

_CATEGORIES = (
    canvas.Category("", "rgba(0,0,0,0)"),
    canvas.Category(Message("not printed"), palette.RULE),
    canvas.Category(Message("matches (=)"), palette.FINE),
    canvas.Category(Message("not in the plan (+)"), palette.WRITE),
    canvas.Category(Message("differs (Δ or ×)"), palette.MISSING),
)
_MISSING, _AGREES, _EXTRA, _DIFFERS = 1, 2, 3, 4
_SIDE = 96
_LABELLED_CORES, _LABELLED_STEPS = 26, 8


def difference_map(
    comparison: Comparison, column: str = "", zoom: Window | None = None, selected: tuple[int, int] | None = None
) -> go.Figure:
    """Of one column, or of all. Each cell points at its first row of the worst kind."""
    table, counts = comparison.table, steps_per_core(comparison.blocks)
    extra_cores, extra_steps = comparison.extra
    # A wild number in one print must not squeeze the picture.
    near = (extra_cores < MAX_CORES) & (extra_steps < counts.max() + MAX_BLOCKS)
    rows = max(len(counts), int(extra_cores[near].max(initial=0)) + 1)
    window = Window.over(rows, max(int(counts.max()), int(extra_steps[near].max(initial=0)) + 1), zoom)
    grid = Grid.even(window, _SIDE)
    codes, cores, steps = (np.zeros(grid.shape, np.int64) for _ in range(3))

    def mark(code: int, at_cores: Column, at_steps: Column) -> None:
        down = np.searchsorted(grid.row_edges, at_cores, "right") - 1
        across = np.searchsorted(grid.column_edges, at_steps, "right") - 1
        inside = np.flatnonzero((down >= 0) & (down < grid.shape[0]) & (across >= 0) & (across < grid.shape[1]))[::-1]
        cells = down[inside], across[inside]
        codes[cells], cores[cells], steps[cells] = code, at_cores[inside], at_steps[inside]

    planned_cores, starts = np.nonzero(grid.column_edges[:-1] < counts[:, None])
    mark(_MISSING, planned_cores, grid.column_edges[starts])
    shown = [column] if column else list(comparison.printed)
    present = np.logical_or.reduce([comparison.printed[name].present for name in shown])
    wrong = comparison.wrong.get(column, np.zeros_like(present)) if column else comparison.wrong_rows
    mark(_AGREES, table["core"][present], table["step"][present])
    mark(_EXTRA, extra_cores, extra_steps)
    mark(_DIFFERS, table["core"][wrong], table["step"][wrong])

    height = min(170 + 26 * window.height, 620)
    figure = canvas.picture(window, (tr("core"), tr("step (each core's tiles, in order)")), height, pick="block")
    hover = canvas.block_hover()
    places = [np.where(codes, cores, grid.row_edges[:-1, None]), np.where(codes, steps, grid.column_edges[:-1])]
    gap = 2 * (max(grid.shape) <= 48)
    canvas.add_categories(figure, grid, codes, _CATEGORIES, places, hovertemplate=hover, xgap=gap, ygap=gap)
    if window.height <= _LABELLED_CORES and window.width <= _LABELLED_STEPS:
        _label(figure, comparison, column, codes, window)
    else:
        canvas.add_fault_marks(figure, grid, codes == _DIFFERS, "x-thin")
        canvas.add_fault_marks(figure, grid, codes == _EXTRA, "cross-thin")
    if selected:
        core, step = (np.array([number]) for number in selected)
        canvas.add_highlight(figure, Rectangles(core, core, core + 1, step, step + 1).clipped(window))
    return figure


def _label(figure: go.Figure, comparison: Comparison, column: str, codes: Column, window: Window) -> None:
    """A cell that differs shows actual minus expected, or the number of wrong columns."""
    found = comparison.differences
    found = found[found["core"].between(window.top, window.bottom) & found["step"].between(window.left, window.right)]
    errors: dict[tuple[int, int], list[int]] = {}
    for core, step, name, expected, actual in found.dropna().itertuples(index=False):
        if column in ("", name):
            errors.setdefault((core, step), []).append(int(actual) - int(expected))
    down, across = np.nonzero(codes >= _AGREES)
    texts, colours = [], []
    for code, core, step in zip(codes[down, across], down + window.top, across + window.left, strict=True):
        gaps = errors.get((int(core), int(step)), [])
        wrong = f"Δ {gaps[0]:+}" if len(gaps) == 1 else tr("Δ: {count} columns", count=len(gaps))
        texts.append({_AGREES: "=", _EXTRA: "+", _DIFFERS: wrong}[code])
        colours.append(palette.ink_on(_CATEGORIES[code].colour))
    canvas.add_labels(figure, across + window.left, down + window.top, texts, colours)
