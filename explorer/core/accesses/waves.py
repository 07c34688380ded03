"""Which reads the shared L2 cache can serve. Wave w is the w-th unit of work of every core."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Array, Column, expand
from explorer.core.accesses.boxes import FAR, UNROLL_BUDGET, Boxes, TooManyBoxesError
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.records import Records


class WaveTraffic(NamedTuple):
    """The two parts of all bytes that are read from GM, and the largest working set of a wave."""

    hbm_bytes: float
    l2_bytes: float
    largest_working_set: float


class _Rectangles(NamedTuple):
    """Rows [top, bottom) and columns [left, right) of a buffer that is cut into rows of one pitch."""

    wave: Column
    top: Column
    bottom: Column
    left: Column
    right: Column


def wave_traffic(log: AccessLog, chunks: Sequence[Records], l2_size: int) -> WaveTraffic:
    """A wave fetches each byte from HBM once, unless it writes that byte itself. L2 serves its other reads.

    L2 keeps nothing for the next wave, and serves nothing to a wave whose working set does not fit in it.
    `chunks` are the accesses to GM.
    """
    cores = log.blocks.table["core"]
    wave_of_row = np.arange(len(cores)) - cores.searchsorted(cores)
    count = int(wave_of_row.max(initial=0)) + 1
    read, fetched, working_set = np.zeros((3, count))
    for buffer in {records.buffer.name: records.buffer for records in chunks}.values():
        reads: list[Boxes] = []
        writes: list[Boxes] = []
        for records in (one for one in chunks if one.buffer.name == buffer.name):
            boxes = replace(records.boxes, row=wave_of_row[log.rows_of(records)])
            (reads if records.mode == "read" else writes).append(boxes)
        width = buffer.dtype.bits / 8
        if reads:
            touched = distinct_elements(Boxes.join(reads + writes), count)
            read += width * _elements(reads, count)
            fetched += width * (touched - distinct_elements(Boxes.join(writes), count))
            working_set += width * touched
        else:
            # A legal plan writes each element of an output once.
            working_set += width * _elements(writes, count)
    from_hbm = float(np.where(working_set <= l2_size, fetched, read).sum())
    return WaveTraffic(from_hbm, float(read.sum()) - from_hbm, float(working_set.max()))


def _elements(groups: Sequence[Boxes], count: int) -> Array:
    return sum((np.bincount(boxes.row, boxes.sizes(), count) for boxes in groups), np.zeros(count))


def distinct_elements(boxes: Boxes, count: int) -> Array:
    """For each of `count` waves, the size of the union of the boxes whose `row` is that wave."""
    if not boxes.live.any():
        return np.zeros(count)
    if (boxes.far & boxes.live).any():
        raise TooManyBoxesError
    wave, top, bottom, left, right = _as_rectangles(boxes.touching(-FAR, FAR))
    height, width = int(bottom.max()) + 1, int(right.max()) + 1
    if max(count * height, 2 * len(wave) * width) >= 2**62:
        raise TooManyBoxesError
    # Between two neighbouring edges, all rows of a wave are covered alike.
    edges, places = np.unique(np.concatenate([wave * height + top, wave * height + bottom]), return_inverse=True)
    first, last = np.split(places, 2)
    if (last - first).sum() > UNROLL_BUDGET:
        raise TooManyBoxesError
    owner, within = expand(last - first)
    band = first[owner] + within
    order = np.argsort(band * width + left[owner], kind="stable")
    owner, band = owner[order], band[order]
    starts, ends = band * width + left[owner], band * width + right[owner]
    reached = np.concatenate([[0], np.maximum.accumulate(ends)[:-1]])
    new_columns = np.maximum(ends - np.maximum(starts, reached), 0)
    return np.bincount(wave[owner], new_columns * np.diff(edges)[band].astype(float), count)


def _as_rectangles(boxes: Boxes) -> _Rectangles:
    """`boxes` are live, and have no negative stride."""
    run, extents = np.ones(len(boxes), np.int64), list(boxes.extents)
    for axis in reversed(range(len(extents))):
        joins = boxes.strides[axis] == run
        run = np.where(joins, run * extents[axis], run)
        extents[axis] = np.where(joins | (boxes.strides[axis] == 0), 1, extents[axis])
    offset = boxes.offset - min(int(boxes.offset.min()), 0)
    # Any pitch gives the same union. The stride of the longest axis leaves the least to unroll.
    longest = max(range(len(extents)), key=lambda axis: extents[axis].max())
    pitch = int(boxes.strides[longest][extents[longest].argmax()] if extents[longest].max() > 1 else FAR)
    rows = np.ones_like(run)
    for axis, stride in enumerate(boxes.strides):
        takes = (stride == pitch) & (rows == 1)
        rows, extents[axis] = np.where(takes, extents[axis], rows), np.where(takes, 1, extents[axis])
    pieces = Boxes(np.arange(len(run)), offset, tuple(extents), boxes.strides)
    for axis in range(len(extents)):
        pieces = pieces.unrolled(axis)
    wave, rows = boxes.row[pieces.row], rows[pieces.row]
    top, left = np.divmod(pieces.offset, pitch)
    end = left + run[pieces.row]
    parts = [(wave, top, top + rows, left, np.minimum(end, pitch))]
    # A run that passes the end of its row goes on through whole rows, and then a part of one.
    turns, rest = np.divmod(end, pitch)
    for which, first, last, right in (
        (turns > 1, top + 1, top + rows + turns - 1, np.full_like(rest, pitch)),
        ((turns > 0) & (rest > 0), top + turns, top + turns + rows, rest),
    ):
        parts.append((wave[which], first[which], last[which], np.zeros_like(first[which]), right[which]))
    return _Rectangles(*map(np.concatenate, zip(*parts, strict=True)))
