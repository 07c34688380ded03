"""What FlashAttention does with its mask: the scores that it visits, and the windows that a tile reads."""

from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Mask, ceil_div
from explorer.basics.messages import Message, render, tr
from explorer.core.accesses.boxes import Box
from explorer.core.accesses.records import Records
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.figures.masks.maps import (
    SCORE_CATEGORIES,
    add_mask_values,
    score_picture,
    tensor_classes,
)
from explorer.kernels.flash_attention.figures.masks.tiles import Sweep, joined
from explorer.kernels.flash_attention.masks import COMPRESSED_SIDE, compressed_mask
from explorer.views import palette
from explorer.views.canvas import add_outlines
from explorer.views.grid import Grid, Rectangles, Window, rectangles

_WINDOW_LINES = ({"color": palette.MISSING}, {"color": palette.WRITE, "dash": "dot"})


def sweep_of(attention: FlashAttention, batch: int, head: int) -> Sweep:
    """The tasks of one query head, in the rows and keys of the batch's keep rule."""
    shape, table, rule = attention.shape, attention.table, attention.rule(batch)
    rows, keys = int(rule.rows), int(rule.keys)
    key_head, member = divmod(head, shape.group)
    of_head = (table["n2oIdx"] == key_head) & (attention.merged | (table["goIdx"] == member))
    tasks = np.flatnonzero((table["boIdx"] == batch) & of_head)
    top = table["mergedRow" if attention.merged else "s1Offset"][tasks]
    bottom = top + table["s1RealSize"][tasks]
    if attention.merged:
        by_head = shape.problem.layout == "BNSD"
        top, bottom = (row - member * rows if by_head else ceil_div(row - member, shape.group) for row in (top, bottom))
    first, stop = (column[tasks] for column in attention.visited)
    strips, border = Rectangles(tasks, top, bottom, first, stop), shape.shared_keys
    # A shared prefix and the batch's own keys are tiled apart.
    parts = strips.clipped(Window(0, rows, 0, border)), strips.clipped(Window(0, rows, border, keys))
    return Sweep(rows, keys, attention.tiling.s1BaseSize, attention.tiling.s2BaseSize, joined(*parts), border)


class MaskRead(NamedTuple):
    """One read of the mask tensor by one tile."""

    records: Records
    box: Box

    @property
    def title(self) -> str:
        return render(self.records.site.label) or tr("window")

    @property
    def corner(self) -> tuple[int, int]:
        """The row and column where the read starts."""
        return divmod(self.box.offset, self.records.buffer.columns)


def mask_reads(of_tile: list[Records]) -> list[MaskRead]:
    """The reads of the mask among the records of a single tile."""
    of_mask = [records for records in of_tile if records.buffer.name == "attenMask" and records.boxes.live[0]]
    return [MaskRead(records, records.boxes[0]) for records in of_mask]


def compressed_picture(reads: list[MaskRead], with_prefix_part: bool, zoom: Window | None = None) -> go.Figure:
    kept = ~compressed_mask(with_prefix_part)
    window = Window.over(len(kept), COMPRESSED_SIDE, zoom)
    title = tr("The compressed mask, {rows} × {columns}", rows=len(kept), columns=COMPRESSED_SIDE)
    figure = _tensor_picture(kept, window, title, (Message("row of the mask"), Message("column of the mask")))
    for position, read in enumerate(reads):
        shapes = rectangles(read.records.boxes, COMPRESSED_SIDE, window)
        add_outlines(figure, shapes, read.title, line=_WINDOW_LINES[position % 2] | {"width": 3})
    return figure


def window_picture(read: MaskRead, with_prefix_part: bool, zoom: Window | None = None) -> go.Figure | None:
    """The values that a read fetches. None if it leaves the compressed mask or is larger than it."""
    stored = compressed_mask(with_prefix_part).ravel()
    low, high = read.box.span()
    if low < 0 or high >= stored.size or read.records.boxes.sizes()[0] > stored.size:
        return None
    steps = np.ix_(*(np.arange(extent) * stride for extent, stride in zip(*read.box[1:], strict=True)))
    values = stored[read.box.offset + sum(steps)].reshape(-1, read.box.extents[-1])
    window = Window.over(len(values), values.shape[1], zoom)
    title = tr("Values of the {window}", window=read.title)
    return _tensor_picture(~values, window, title, (Message("row in the tile"), Message("column in the tile")))


def _tensor_picture(zeros: Mask, window: Window, title: str, axes: tuple[str, str]) -> go.Figure:
    """Named by value, not by meaning: in the second and the transposed read it is 1 that keeps."""
    grid = Grid.even(window)
    codes, words = tensor_classes(zeros, grid), ("1", tr("both 0 and 1"), "0")
    categories = [category._replace(name=word) for category, word in zip(SCORE_CATEGORIES, words, strict=True)]
    figure = score_picture(grid, codes, categories, words, title, axes=axes)
    add_mask_values(figure, grid, codes)
    return figure
