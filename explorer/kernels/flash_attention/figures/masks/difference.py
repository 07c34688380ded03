"""Where two keep rules of the same size differ, at a cost that does not grow with their size."""

from itertools import pairwise

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Column
from explorer.basics.messages import Message, tr
from explorer.kernels.flash_attention.figures import colours
from explorer.kernels.flash_attention.figures.masks.maps import score_picture
from explorer.kernels.flash_attention.figures.masks.words import Spans, spans_of
from explorer.kernels.flash_attention.masks import KeepRule, Numbers
from explorer.views import palette
from explorer.views.canvas import Category, add_fault_marks
from explorer.views.grid import Grid, Window

_CATEGORIES = (
    Category(Message("kept by neither"), palette.EMPTY),
    Category(Message("kept by both"), palette.FINE),
    Category(Message("kept only by A (+)"), palette.WRITE),
    Category(Message("kept only by B (×)"), colours.PURPLE),
    Category(Message("some only by A, some only by B"), palette.MISSING),
)


def exclusive(
    one: KeepRule, other: KeepRule, top: Numbers, bottom: Numbers, left: Numbers, right: Numbers
) -> tuple[Column, Column]:
    """Per rectangle, the scores that only `one` keeps and those that only `other` keeps."""
    both: Numbers = 0
    # Between the prefixes' ends each rule is a plain band, and so is what they have in common.
    for start, stop in pairwise(sorted({0, int(one.keys), int(one.prefix), int(other.prefix)})):
        after = min(int(rule.keys if start < rule.prefix else rule.after) for rule in (one, other))
        band = KeepRule(one.rows, one.keys, min(int(one.before), int(other.before)), after)
        both = both + band.kept(top, bottom, np.clip(left, start, stop), np.clip(right, start, stop))
    return one.kept(top, bottom, left, right) - both, other.kept(top, bottom, left, right) - both


def differing_rows(one: KeepRule, other: KeepRule) -> Spans:
    """A row's first and last key each stand still or move with the row, so only rows where they meet can matter."""
    levels = np.array([0, one.keys, one.prefix, other.prefix])
    shifts = np.array([one.before, other.before, -one.after - 1, -other.after - 1])
    turns = levels[:, None, None] + shifts[:, None] + np.arange(2)
    edges = np.unique(np.clip(np.append(turns, [0, one.rows]), 0, one.rows))
    differs = np.add(*exclusive(one, other, edges[:-1], edges[1:], 0, one.keys)) > 0
    return [(int(edges[first]), int(edges[stop])) for first, stop in spans_of(differs)]


def difference_map(one: KeepRule, other: KeepRule, zoom: Window | None = None) -> go.Figure:
    """One differing score colours its cell."""
    grid = Grid.even(Window.over(int(one.rows), int(one.keys), zoom))
    cells = grid.row_edges[:-1, None], grid.row_edges[1:, None], grid.column_edges[:-1], grid.column_edges[1:]
    only_one, only_other = (count > 0 for count in exclusive(one, other, *cells))
    codes = np.where(only_one | only_other, 1 + only_one + 2 * only_other, one.kept(*cells) > 0)
    figure = score_picture(
        grid, codes, _CATEGORIES, (tr("neither"), tr("both"), tr("only A"), tr("only B"), tr("mixed")), tr("Difference")
    )
    add_fault_marks(figure, grid, only_one, "cross-thin")
    add_fault_marks(figure, grid, only_other, "x-thin")
    return figure
