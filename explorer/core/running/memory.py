"""Simulated memory. What was never written holds poison, and so does whatever lies outside a buffer."""

import math

import numpy as np

from explorer.basics.arith import Array, Mask
from explorer.core.accesses.boxes import FAR, Box
from explorer.core.accesses.buffers import Buffer
from explorer.hardware.dtypes import DType

POISON_BYTE = 0xA5


def poisoned(shape: int | tuple[int, ...], dtype: DType) -> Array:
    """NaN where the type has one, otherwise the byte 0xA5 throughout."""
    array = np.empty(shape, dtype.numpy)
    # All ones is a NaN in every float type of a byte or more.
    array.reshape(-1).view(np.uint8).fill(0xFF if dtype.is_float and dtype.bits >= 8 else POISON_BYTE)
    return array


def resized(values: Array, shape: tuple[int, ...], dtype: DType) -> Array:
    """`values` packed in a scratch buffer and read back as `shape`: cut short, or running on into poison."""
    count = math.prod(shape)
    if values.size >= count:
        return values.reshape(shape) if values.size == count else values.reshape(-1)[:count].reshape(shape)
    longer = poisoned(count, dtype)
    longer[: values.size] = values.reshape(-1)
    return longer.reshape(shape)


class Memory:
    """One buffer's elements. `out_of_bounds_count` counts the accesses that left it."""

    def __init__(self, buffer: Buffer, content: Array | None = None) -> None:
        self.buffer = buffer
        self.flat = poisoned(buffer.size, buffer.dtype) if content is None else np.ravel(content)
        self.out_of_bounds_count = 0
        self._bytes = self.flat.view(np.uint8)

    @property
    def tensor(self) -> Array:
        return self.flat.reshape(self.buffer.shape)

    def read(self, box: Box) -> Array:
        """An array of shape `box.extents`. It may be a view of this memory."""
        view = self._view(box)
        if view is not None:
            return view
        addresses, inside = self._partly_outside(box)
        values = poisoned(box.extents, self.buffer.dtype)
        values[inside] = self.flat[addresses[inside]]
        return values

    def write(self, box: Box, values: Array) -> None:
        view = self._view(box)
        if view is not None:
            view[...] = values
        else:
            addresses, inside = self._partly_outside(box)
            self.flat[addresses[inside]] = np.broadcast_to(values, box.extents)[inside]

    def _view(self, box: Box) -> Array | None:
        if min(box.extents) <= 0:
            return np.empty([max(extent, 0) for extent in box.extents], self.flat.dtype)
        low, high = box.span()
        if low < 0 or high >= self.flat.size:
            return None
        size = self.flat.itemsize
        strides = [stride * size if extent > 1 else 0 for extent, stride in zip(box.extents, box.strides, strict=True)]
        return np.ndarray(box.extents, self.flat.dtype, self._bytes, box.offset * size, strides)

    def _partly_outside(self, box: Box) -> tuple[Array, Mask]:
        self.out_of_bounds_count += 1
        exact = np.int64 if max(map(abs, box.span())) < FAR else object
        addresses = np.array(box.offset, exact)
        for extent, stride in zip(box.extents, box.strides, strict=True):
            addresses = addresses[..., None] + np.arange(extent).astype(exact) * stride
        inside = (addresses >= 0) & (addresses < self.flat.size)
        return np.where(inside, addresses, 0).astype(np.int64), inside
