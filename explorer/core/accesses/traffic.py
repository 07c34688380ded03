"""What a plan moves between GM and the cores, counted from its accesses."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from explorer.basics.arith import Array
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.records import Records
from explorer.hardware.layouts import BLOCK_BYTES


@dataclass
class Traffic:
    """A copy is one access of one block, and a burst is a run of neighbouring elements in it.

    `padded_bytes` rounds every burst up to whole 32-byte blocks; `data_bytes` leaves declared padding out.
    """

    moved_bytes: float = 0
    data_bytes: float = 0
    padded_bytes: float = 0
    copies: int = 0
    bursts: float = 0


def _burst_lengths(boxes: Boxes) -> Array:
    length, unbroken = np.ones(len(boxes)), np.ones(len(boxes), bool)
    for extent, stride in zip(boxes.extents[::-1], boxes.strides[::-1], strict=True):
        unbroken &= (stride == length) | (extent <= 1)
        length = np.where(unbroken, length * np.maximum(extent, 1), length)
    return length


def traffic_of(chunks: Iterable[Records]) -> Traffic:
    total = Traffic()
    for records in chunks:
        if records.buffer.space == "GM":
            element_bytes, sizes, lengths = (
                records.buffer.dtype.bits / 8,
                records.boxes.sizes(),
                _burst_lengths(records.boxes),
            )
            bursts = sizes / lengths
            total.moved_bytes += float(sizes.sum()) * element_bytes
            total.data_bytes += float(records.payload().sum()) * element_bytes
            total.padded_bytes += float(bursts @ np.ceil(lengths * element_bytes / BLOCK_BYTES)) * BLOCK_BYTES
            total.copies += int(np.count_nonzero(sizes))
            total.bursts += float(bursts.sum())
    return total


def least_bytes(log: AccessLog) -> int:
    """The bytes of moving each input and output between GM and a core once."""
    if log.least_bytes is not None:
        return log.least_bytes
    operands = [buffer for buffer in log.buffers.values() if buffer.space == "GM" and buffer.role != "scratch"]
    return sum(buffer.dtype.bytes_of(buffer.size) for buffer in operands)
