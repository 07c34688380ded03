"""Neighbouring cores that make the same accesses, at evenly spaced places in GM. numpy does their work in one go."""

from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Mask
from explorer.core.formula.table import Table
from explorer.core.running.machine import Machine

# A larger crew needs fewer numpy calls, and more memory for its UBs.
LARGEST_CREW = 32


class Crew(NamedTuple):
    """`size` cores from `core` on. The first two do `row` and `next_row` of the table. One core has it twice."""

    core: int
    size: int
    row: int
    next_row: int


def crews(machine: Machine, table: Table, loners: Mask) -> list[Crew]:
    """In the order of the run. A loner works alone, and so does a block that leaves a buffer or overlaps another.

    The cores run side by side, so one that overruns its rows spoils what the next wrote at its start.
    """
    order = np.lexsort((-table["core"], table["bshInLoopCount"], table["bshUbLoopNum"]))
    cores, alone = table["core"][order], loners[order]
    # For each two consecutive blocks: whether they are alike, and whether the next two are as far apart.
    alike = (np.diff(cores) == -1) & (np.diff(table["bshInLoopCount"][order]) == 0)
    is_even = np.ones_like(alike[1:])
    for records in machine.records.values():
        boxes = records.boxes.take(order)
        (low, high), gaps, is_empty = boxes.span(), -np.diff(boxes.offset), boxes.sizes() <= 0
        alone |= boxes.far | (~is_empty & ((low < 0) | (high >= records.buffer.size)))
        for column in (*boxes.extents, *boxes.strides):
            alike &= np.diff(column) == 0
        is_even &= np.diff(gaps) == 0
        if records.buffer.space != "GM":
            alike &= gaps == 0
        elif records.mode != "read":
            alike &= is_empty[1:] | (gaps > (high - low)[1:])
    joins, rows, found, start = (alike & ~alone[1:] & ~alone[:-1]).tolist(), order.tolist(), [], 0
    for last in range(len(rows)):
        size = last + 1 - start
        if last + 1 == len(rows) or size == LARGEST_CREW or not joins[last] or (size > 1 and not is_even[last - 1]):
            found.append(Crew(int(cores[last]), size, rows[last], rows[last - (size > 1)]))
            start = last + 1
    return found
