"""Memory for buffers that see the same few moves thousands of times."""

from functools import lru_cache

import numpy as np

from explorer.basics.arith import Array
from explorer.core.accesses.boxes import Box
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.memory import Memory, resized

_LINES = {size: np.dtype(f"V{16 * size}") for size in (4, 8)}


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


class OnChipMemory(Memory):
    """A memory that remembers its views. `view(box)` is None for a box that leaves the buffer."""

    def __init__(self, buffer: Buffer) -> None:
        super().__init__(buffer)
        self.view = lru_cache(64)(Memory(buffer, self.flat)._view)

    def read(self, box: Box) -> Array:
        view = self.view(box)
        return super().read(box) if view is None else view

    def write(self, box: Box, values: Array) -> None:
        """`values` fill the box in their own order. They may have its last axis split in two."""
        view = self.view(box)
        if view is not None and view.size == values.size and view.shape[:-1] == values.shape[:-2]:
            copy_lines(view.reshape(values.shape), values)
        else:
            super().write(box, resized(values, tuple(max(extent, 0) for extent in box.extents), self.buffer.dtype))
