"""Random boxes, and the plain loops that tell what they hold."""

import itertools

import numpy as np
from hypothesis import strategies as st

from explorer.core.accesses.boxes import Box, Boxes


@st.composite
def box_lists(draw, size=60):
    """Boxes of one rank, with zero, negative and repeated strides, some empty and some outside 0..size."""
    rank = draw(st.integers(1, 4))
    axes = [
        st.tuples(*[entry] * rank) for entry in (st.integers(0, 4), st.sampled_from([0, 1, 1, 2, 3, 6, 10, -1, -6]))
    ]
    return draw(st.lists(st.builds(Box, st.integers(-8, size + 8), *axes), min_size=1, max_size=6))


@st.composite
def tilings(draw):
    """(size, boxes) for a matrix cut into ragged tiles. One tile may be moved, stretched or dropped."""
    rows, columns, height, width = (draw(st.integers(1, limit)) for limit in (12, 12, 5, 5))
    boxes = [
        Box(top * columns + left, (min(height, rows - top), min(width, columns - left)), (columns, 1))
        for top in range(0, rows, height)
        for left in range(0, columns, width)
    ]
    victim, slip = draw(st.integers(0, len(boxes) - 1)), st.sampled_from([0, 0, 0, 0, 1, -1])
    offset, (tall, wide), _ = boxes[victim]
    boxes[victim] = Box(offset + draw(slip), (tall + draw(slip), wide + draw(slip)), (columns + draw(slip), 1))
    return rows * columns, boxes


def as_boxes(boxes):
    offsets, extents, strides = (np.array(part) for part in zip(*boxes, strict=True))
    return Boxes.of(offsets, list(extents.T), list(strides.T))


def addresses(box):
    return [
        box.offset + sum(index * stride for index, stride in zip(indices, box.strides, strict=True))
        for indices in itertools.product(*map(range, box.extents))
    ]
