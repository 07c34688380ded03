"""The part of x that a slice keeps, and the merging of its axes."""

import math
from dataclasses import dataclass
from itertools import groupby

from explorer.basics.messages import Message


def products_from(lengths: list[int]) -> list[int]:
    """Entry i is the product of lengths[i:]."""
    return [math.prod(lengths[axis:]) for axis in range(len(lengths))]


@dataclass(frozen=True)
class Window:
    """The kept part of x: each axis's extent, begin and size. `sources` are the user's axes behind each axis."""

    extents: list[int]
    begins: list[int]
    sizes: list[int]
    sources: list[list[int]]
    element_bytes: int

    @property
    def rank(self) -> int:
        return len(self.extents)

    @property
    def output_bytes(self) -> int:
        return self.element_bytes * math.prod(self.sizes)

    def is_whole(self, axis: int) -> bool:
        return self.sizes[axis] == self.extents[axis]

    def merged(self) -> "Window":
        """Runs of whole axes become one axis, and a whole last axis joins the one before it."""
        groups: list[list[int]] = []
        for whole, run in groupby(range(self.rank), self.is_whole):
            axes = list(run)
            groups += [axes] if whole else [[axis] for axis in axes]
        if len(groups) > 1 and self.is_whole(-1):
            groups[-2:] = [groups[-2] + groups[-1]]
        inner = [math.prod(self.extents[axis] for axis in group[1:]) for group in groups]

        def scaled(values: list[int]) -> list[int]:
            return [values[group[0]] * factor for group, factor in zip(groups, inner, strict=True)]

        return Window(scaled(self.extents), scaled(self.begins), scaled(self.sizes), groups, self.element_bytes)


def name_axes(axes: list[int]) -> Message:
    if len(axes) == 1:
        return Message("axis {axis}", axis=axes[0])
    return Message("axes {first}..{last}", first=axes[0], last=axes[-1])
