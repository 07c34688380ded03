"""Tensors in GM, and allocations in the on-chip memories."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from explorer.basics.arith import align_up
from explorer.basics.errors import CaseError
from explorer.basics.limits import MAX_ELEMENTS
from explorer.basics.messages import Message, verbatim
from explorer.hardware.dtypes import DTYPES, DType

START_ALIGNMENT = {"GM": 1, "UB": 32, "L1": 32, "L0A": 512, "L0B": 512, "L0C": 1024, "BT": 64, "FB": 128}


@dataclass(frozen=True)
class Buffer:
    """A tensor in GM, or an allocation on chip. `shape` is the storage shape of one copy.

    An output must be written exactly once.

    `start` counts bytes into the on-chip `space`; None takes the next free aligned place. Pictures put the last
    `column_axes` axes across and the others down, and label the two directions with `axes`.
    """

    name: str
    dtype_name: str
    shape: tuple[int, ...]
    space: str = "GM"
    role: Literal["input", "output", "scratch"] = "scratch"
    copies: int = 1
    start: int | None = None
    column_axes: int = 1
    axes: tuple[str, str] = (Message("row"), Message("column"))
    # Whether an access that ends less than 32 bytes past it is only a warning.
    has_slack: bool = False

    @property
    def dtype(self) -> DType:
        return DTYPES[self.dtype_name]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def columns(self) -> int:
        return max(math.prod(self.shape[-self.column_axes :]), 1)

    @property
    def rows(self) -> int:
        return self.size // self.columns

    @property
    def copy_bytes(self) -> int:
        return align_up(self.dtype.bytes_of(self.size), START_ALIGNMENT[self.space])

    @property
    def total_bytes(self) -> int:
        return self.copies * self.copy_bytes

    @property
    def end(self) -> int:
        return (self.start or 0) + self.total_bytes

    def coordinates(self, address: int) -> list[int]:
        index = []
        for extent in reversed(self.shape):
            address, within = divmod(address, extent)
            index.append(within)
        return index[::-1]

    def element(self, address: int) -> Message:
        """'y[3, 17] (element 2117)'"""
        if len(self.shape) < 2 or not 0 <= address < self.size:
            return verbatim(f"{self.name}[{address}]")
        return Message(
            "{name}{index} (element {address})", name=self.name, index=self.coordinates(address), address=address
        )


def allocate(buffers: Iterable[Buffer]) -> dict[str, Buffer]:
    """Give every on-chip buffer its start, in order of declaration."""
    placed: dict[str, Buffer] = {}
    used: dict[str, int] = {}
    for buffer in buffers:
        if buffer.space != "GM":
            if buffer.start is None:
                buffer = replace(buffer, start=align_up(used.get(buffer.space, 0), START_ALIGNMENT[buffer.space]))
            used[buffer.space] = max(used.get(buffer.space, 0), buffer.end)
        if buffer.size > MAX_ELEMENTS:
            raise CaseError(
                "problem",
                Message("{name} would hold {size:,} elements; the limit is 2^56", name=buffer.name, size=buffer.size),
            )
        placed[buffer.name] = buffer
    return placed
