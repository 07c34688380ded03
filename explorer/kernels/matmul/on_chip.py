"""Memory for buffers that see the same few moves thousands of times."""

from functools import lru_cache

import numpy as np

from explorer.basics.arith import Array
from explorer.core.accesses.boxes import Box
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.memory import Memory
from explorer.instructions.call import Call


def as_lines(target: Array, source: Array) -> tuple[Array, Array]:
    """Views for `target[...] = source`. numpy copies a fractal's line twice as fast when it is one opaque element."""
    alike = target.shape == source.shape and target.dtype == source.dtype
    if alike and target.shape[-1] == 16 and target.strides[-1] == source.strides[-1] == target.itemsize:
        line = _LINES[target.itemsize]
        return target.view(line), source.view(line)
    return target, source


def copy_lines(target: Array, source: Array) -> None:
    target, source = as_lines(target, source)
    target[...] = source


def plain_copies(
    call: Call, source: Memory, target: Memory, source_offset: int, target_offset: int
) -> list[tuple[Array, Array]] | None:
    """A load as (target, source) views, to repeat at will. None if it fills or leaves a buffer."""
    copies = []
    for move in call.moves:
        if not (move.source and move.target):
            return None
        values = source._view(call.over_all(move.source, source_offset, call.source_step))
        place = target._view(call.over_all(move.target, target_offset, call.target_step))
        if values is None or place is None:
            return None
        # Whole lines go quickest in the order in which the source holds them.
        outer = sorted(range(values.ndim - 1), key=values.strides.__getitem__, reverse=True)
        order = (*outer, -1) if values.strides[-1] == values.itemsize else tuple(range(values.ndim))
        copies.append(as_lines(place.transpose(order), values.transpose(order)))
    return copies


_LINES = {size: np.dtype(f"V{16 * size}") for size in (4, 8)}


class OnChipMemory(Memory):
    def __init__(self, buffer: Buffer) -> None:
        super().__init__(buffer)
        self._known_view = lru_cache(64)(Memory(buffer, self.flat)._view)

    def read(self, box: Box) -> Array:
        view = self._known_view(box)
        return super().read(box) if view is None else view

    def write(self, box: Box, values: Array) -> None:
        view = self._known_view(box)
        if view is None:
            super().write(box, values)
        else:
            copy_lines(view, values)
