"""Memory for buffers that see the same few moves thousands of times."""

from functools import lru_cache

import numpy as np

from explorer.core.arith import Array
from explorer.core.boxes import Box
from explorer.core.buffers import Buffer
from explorer.core.memory import Memory


def copy_lines(target: Array, source: Array) -> None:
    """`target[...] = source`. numpy copies a fractal's line twice as fast when it is one opaque element."""
    alike = target.shape == source.shape and target.dtype == source.dtype
    if alike and target.shape[-1] == 16 and target.strides[-1] == source.strides[-1] == target.itemsize:
        line = _LINES[target.itemsize]
        target, source = target.view(line), source.view(line)
    target[...] = source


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
