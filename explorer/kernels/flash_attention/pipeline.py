"""The software pipeline of one core: in beat x, stage k works on tile x − k."""

from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Column
from explorer.basics.messages import Message
from explorer.core.formula.table import Table
from explorer.kernels.flash_attention.definition import FlashAttention

STAGES = {
    "Bmm1": Message("cube: Q·Kᵀ"),
    "Vec1": Message("vector: softmax"),
    "Bmm2": Message("cube: P·V"),
    "Vec2": Message("vector: accumulate"),
}
RUN_INFO_SLOTS = 4


class Beats(NamedTuple):
    """Some consecutive beats of one core.

    `rows[stage, i]` is the row of `tiles` that a stage works on in beat `numbers[i]`, or -1 if it is idle.
    """

    numbers: Column
    rows: Column
    tiles: Table
    total: int


def beats_round(definition: FlashAttention, core: int, step: int, count: int = 10) -> Beats:
    """At most `count` of the core's beats, among them the four of tile `step`."""
    drain = len(STAGES) - 1
    tile_count = int(definition.loop.counts[definition.table["core"] == core].sum())
    total = tile_count + drain
    first = max(min(step - (count - len(STAGES)) // 2, total - count), 0)
    numbers = np.arange(first, min(first + count, total))
    steps = np.arange(max(first - drain, 0), min(numbers[-1] + 1, tile_count))
    at_work = numbers - np.arange(len(STAGES))[:, None]
    rows = np.where((at_work >= 0) & (at_work < tile_count), at_work - steps[0], -1)
    return Beats(numbers, rows, definition.log.blocks.find(np.full_like(steps, core), steps)[1], total)
