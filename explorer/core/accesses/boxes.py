"""Strided regions of a flat buffer, many at a time.

A box is an offset and, per axis, an extent and a stride, all in elements. Everything here costs by the box.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Array, Column, Mask, ceil_div, expand

# Addresses beyond this are outside every buffer. Keeping below it leaves int64 room for sums of corners.
FAR = 2**58
UNROLL_BUDGET = 8_000_000


class TooManyBoxesError(Exception):
    """Unrolling would pass its budget."""


def _range(column: Column) -> tuple[int, int]:
    if not column.size:
        return 0, 0
    return (int(column[0]),) * 2 if column.strides == (0,) else (int(column.min()), int(column.max()))


class Box(NamedTuple):
    offset: int
    extents: tuple[int, ...]
    strides: tuple[int, ...]

    def span(self) -> tuple[int, int]:
        """The lowest and the highest address."""
        low = high = self.offset
        for extent, stride in zip(self.extents, self.strides, strict=True):
            if stride < 0:
                low += (extent - 1) * stride
            else:
                high += (extent - 1) * stride
        return low, high


@dataclass(frozen=True)
class Boxes:
    """Strided regions as columns. `row` says which record, or which row of a table, each box came from."""

    row: Column
    offset: Column
    extents: tuple[Column, ...]
    strides: tuple[Column, ...]

    @classmethod
    def of(cls, offset: int | Column, extents: Sequence[int | Column], strides: Sequence[int | Column]) -> "Boxes":
        parts = [np.atleast_1d(np.asarray(part, np.int64)) for part in (offset, *extents, *strides)]
        first, *rest = np.broadcast_arrays(*parts)
        return cls(np.arange(len(first)), first, tuple(rest[: len(extents)]), tuple(rest[len(extents) :]))

    @classmethod
    def join(cls, groups: Sequence["Boxes"]) -> "Boxes":
        if len(groups) == 1:
            return groups[0]
        if not groups:
            return cls.of(np.zeros(0, np.int64), [1], [1])
        rank = max(len(group.extents) for group in groups)

        def axes(per_group: list[tuple[Column, ...]]) -> tuple[Column, ...]:
            padded = [(np.ones_like(columns[0]),) * (rank - len(columns)) + columns for columns in per_group]
            return tuple(np.concatenate(axis) for axis in zip(*padded, strict=True))

        return cls(
            np.concatenate([group.row for group in groups]),
            np.concatenate([group.offset for group in groups]),
            axes([group.extents for group in groups]),
            axes([group.strides for group in groups]),
        )

    def __len__(self) -> int:
        return len(self.offset)

    def __getitem__(self, position: int) -> Box:
        return Box(
            int(self.offset[position]),
            tuple([int(extent[position]) for extent in self.extents]),
            tuple([int(stride[position]) for stride in self.strides]),
        )

    def __iter__(self) -> Iterator[Box]:
        return (self[position] for position in range(len(self)))

    def take(self, which: Column | Mask | slice) -> "Boxes":
        if isinstance(which, np.ndarray) and which.dtype == bool and which.all():
            return self
        offset = self.offset[which]

        def pick(column: Column) -> Column:
            repeats_one_value = column.strides == (0,) and column.size
            return np.broadcast_to(column[0], len(offset)) if repeats_one_value else column[which]

        return Boxes(self.row[which], offset, tuple(map(pick, self.extents)), tuple(map(pick, self.strides)))

    @cached_property
    def live(self) -> Mask:
        """Boxes that hold an element."""
        return np.logical_and.reduce([extent > 0 for extent in self.extents])

    @cached_property
    def far(self) -> Mask:
        """Boxes that reach so far that their addresses cannot be computed in int64."""
        pairs = zip(self.extents, self.strides, strict=True)
        reach = sum(np.abs((extent - 1.0) * stride) for extent, stride in pairs)
        return np.abs(self.offset.astype(float)) + reach > FAR

    @cached_property
    def extent_ranges(self) -> list[tuple[int, int]]:
        return [_range(extent) for extent in self.extents]

    def surely_within(self, size: int) -> bool:
        """A quick test from the extremes of each column alone. False decides nothing."""
        low, high = _range(self.offset)
        for (_, longest), stride in zip(self.extent_ranges, self.strides, strict=True):
            least, most = _range(stride)
            low, high = low + max(longest - 1, 0) * min(least, 0), high + max(longest - 1, 0) * max(most, 0)
        return low >= 0 and high < size

    def sizes(self) -> Array:
        """Elements in each box, as float64 because a wrong formula can make them astronomical."""
        sizes = self.live.astype(float)
        for extent in self.extents:
            sizes *= extent
        return sizes

    def span(self) -> tuple[Column, Column]:
        """The lowest and the highest address of each box. Meaningless where `far`."""
        low, high = self.offset.copy(), self.offset.copy()
        for extent, stride in zip(self.extents, self.strides, strict=True):
            reach = (extent - 1) * stride
            low += np.minimum(reach, 0)
            high += np.maximum(reach, 0)
        return low, high

    def touching(self, start: int, stop: int) -> "Boxes":
        """The live boxes whose span meets [start, stop), with no negative stride left."""
        low, high = self.span()
        ascending = tuple(np.abs(stride) if stride.size and stride.min() < 0 else stride for stride in self.strides)
        keep = self.live & ~self.far & (low < stop) & (high >= start)
        return Boxes(self.row, low, self.extents, ascending).take(keep)

    def unrolled(self, axis: int, where: Mask | bool = True, budget: int = UNROLL_BUDGET) -> "Boxes":
        """One box per index of `axis`, for the boxes marked by `where`."""
        counts = np.where(where, self.extents[axis], 1)
        if counts.sum(dtype=float) > max(budget, len(self)):
            raise TooManyBoxesError
        if (counts == 1).all():
            return self
        owner, index = expand(counts)
        copies = self.take(owner)
        extents = list(copies.extents)
        extents[axis] = np.where(counts[owner] > 1, 1, extents[axis])
        return Boxes(copies.row, copies.offset + index * copies.strides[axis], tuple(extents), copies.strides)

    def by_stride(self) -> "Boxes":
        """The same boxes with their axes sorted by falling stride, and axes of extent 1 first."""
        extents, strides = np.array(self.extents), np.array(self.strides)
        order = np.argsort(-np.where(extents > 1, strides, FAR), axis=0, kind="stable")
        return Boxes(self.row, self.offset, *(tuple(np.take_along_axis(part, order, 0)) for part in (extents, strides)))

    def first_from(self, address: int) -> tuple[Column, Column]:
        """(row, lowest address at or above `address`) for each box that has one. A row may repeat."""
        boxes = self.touching(address, FAR).by_stride()
        # Choosing each index greedily is exact once no axis steps by less than the reach of those inside it.
        for axis in range(len(boxes.extents) - 1):
            stride = boxes.strides[axis]
            interleaved = (stride > 0) & (stride <= boxes._reach(axis + 1))
            boxes = boxes.unrolled(axis, interleaved).touching(address, FAR)
        found = boxes.offset
        for axis, (extent, stride) in enumerate(zip(boxes.extents, boxes.strides, strict=True)):
            needed = ceil_div(address - found - boxes._reach(axis + 1), np.maximum(stride, 1))
            found = found + np.clip(needed, 0, extent - 1) * stride
        return boxes.row, found

    def rows_holding(self, address: int) -> Column:
        rows, found = self.touching(address, address + 1).first_from(address)
        return np.unique(rows[found == address])

    def _reach(self, first_axis: int) -> Column:
        pairs = zip(self.extents[first_axis:], self.strides[first_axis:], strict=True)
        return sum(((extent - 1) * stride for extent, stride in pairs), np.zeros(len(self), np.int64))
