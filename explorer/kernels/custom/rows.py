"""A short read that runs from the middle of one row into the next most often has a wrong offset or pitch."""

import contextlib
from collections.abc import Iterator

import numpy as np

from explorer.basics.messages import Message, sentences
from explorer.basics.quantities import TILE, element_count
from explorer.core.accesses.boxes import Boxes, TooManyBoxesError
from explorer.core.accesses.records import Records
from explorer.core.checking.bounds import affected
from explorer.core.findings import Finding, block_name

_MOST_RUNS = 100_000


def _runs(boxes: Boxes, width: int) -> Boxes:
    """The runs of neighbouring elements that are shorter than a row, as the last axis of a box per first column."""
    length, outer = np.ones(len(boxes), np.int64), []
    for extent, stride in zip(boxes.extents[::-1], boxes.strides[::-1], strict=True):
        joins = stride == length
        length = np.where(joins, length * extent, length)
        outer.append(np.where(joins, 1, extent))
    runs = Boxes(boxes.row, boxes.offset, (*outer[::-1], length), (*boxes.strides, np.ones_like(length)))
    runs = runs.take((length > 1) & (length < width))
    # Where the runs are too many, the first of each box speaks for it.
    with contextlib.suppress(TooManyBoxesError):
        for axis in range(len(outer)):
            runs = runs.unrolled(axis, runs.strides[axis] % width != 0, _MOST_RUNS)
    return runs


def reads_across_rows(records: Records) -> Iterator[Finding]:
    buffer = records.buffer
    if records.mode != "read" or buffer.rows < 2:
        return
    width = buffer.columns
    runs = _runs(records.boxes.touching(0, buffer.size), width)
    ends = runs.offset + runs.extents[-1]
    # A run that leaves the buffer is out of bounds, which says more.
    crossing = np.flatnonzero(
        (runs.offset % width + runs.extents[-1] > width) & (runs.offset >= 0) & (ends <= buffer.size)
    )
    if not crossing.size:
        return
    first, count = int(crossing[0]), len(np.unique(runs.row[crossing]))
    record, start = int(runs.row[first]), int(runs.offset[first])
    block = records.block_at(record)
    message = Message(
        "The read of {buffer} at {place} runs from the middle of one row into the next: it reads {length} from column "
        "{column} of row {row}, but a row has {width}. If this is intended, declare {buffer} with one axis.",
        buffer=buffer.name,
        place=block_name(*block),
        length=element_count(int(runs.extents[-1][first])),
        column=start % width,
        row=start // width,
        width=element_count(width),
    )
    message = sentences(message, affected(count, TILE))
    yield Finding("misaligned", message, "warning", buffer.name, None, *block, start, count)
