"""Integer helpers that work alike on Python ints and numpy columns."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.int64]
Mask = NDArray[np.bool_]
Array = NDArray[Any]
Number = TypeVar("Number", int, Column)


def ceil_div(value: Number, divisor: int | Number) -> Number:
    return -(-value // divisor)


def align_up(value: Number, unit: int | Number) -> Number:
    return ceil_div(value, unit) * unit


def align_down(value: Number, unit: int | Number) -> Number:
    return value // unit * unit


def expand(counts: Column) -> tuple[Column, Column]:
    """Unroll loops of the given lengths into (which loop, which iteration): [2, 1] gives [0, 0, 1], [0, 1, 0]."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
