"""The work between L1 and the cube, and which stages on the way are double-buffered."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Column, align_up, ceil_div
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Records

_FRACTAL_SIDE = 16


class CubeWork(NamedTuple):
    """`fill` is the share of the Mmads' multiplications that is not padding to whole fractals. NaN is not known."""

    l0_bytes: float = math.nan
    mmads: float = math.nan
    fill: float = math.nan


class DoubleBuffering(NamedTuple):
    """Whether a stage can be filled while it is in use. `l0` is L0A and L0B. None if the kernel has no such stage."""

    l1: bool | None = None
    l0: bool | None = None
    l0c: bool | None = None
    ub: bool | None = None


def logged_cube_work(chunks: Iterable[Records]) -> CubeWork:
    """Each read of L0A is one Mmad. Records hold whole fractals, so they do not show the fill."""
    loaded = mmads = 0.0
    for records in chunks:
        space = records.buffer.space
        if space in ("L0A", "L0B"):
            times = 1 if records.repeats is None else records.repeats
            if records.mode != "read":
                loaded += float((records.boxes.sizes() * times).sum()) * records.buffer.dtype.bits / 8
            elif space == "L0A":
                mmads += float((records.boxes.live * times).sum())
    return CubeWork(loaded or math.nan, mmads or math.nan)


def slice_depths(depth: int, *cuts: int) -> dict[int, int]:
    """How many slices of each depth result when `depth` is cut by each of `cuts` in turn."""
    depths = {depth: 1}
    for cut in cuts:
        whole, depths = depths, {}
        for size, times in whole.items():
            for part, count in ((cut, size // cut), (size % cut, 1)):
                if part and count:
                    depths[part] = depths.get(part, 0) + count * times
    return depths


def loaded_elements(sides: Column, side_unit: int, depths: dict[int, int], depth_unit: int) -> float:
    """What blocks with these sides load of one factor, if each slice is padded to the two units."""
    deep = sum(align_up(size, depth_unit) * count for size, count in depths.items())
    return float(ceil_div(np.maximum(sides, 0), side_unit).sum(dtype=float)) * side_unit * deep


def product_work(
    rows: Column, columns: Column, depths: dict[int, int], fractal_depth: int, widths: tuple[float, float]
) -> CubeWork:
    """For blocks of rows × columns that each load both factors of every slice, in whole fractals, for one Mmad.

    `widths` are the bytes in L0 for one element of the left and of the right factor.
    """
    rows, columns = np.maximum(rows, 0), np.maximum(columns, 0)
    high, wide = (ceil_div(side, _FRACTAL_SIDE) * float(_FRACTAL_SIDE) for side in (rows, columns))
    depth = sum(size * count for size, count in depths.items())
    deep = sum(align_up(size, fractal_depth) * count for size, count in depths.items())
    left, right = (loaded_elements(side, _FRACTAL_SIDE, depths, fractal_depth) for side in (rows, columns))
    padded = float(high @ wide) * deep
    fill = float(rows.astype(float) @ columns) * depth / padded if padded else math.nan
    return CubeWork(left * widths[0] + right * widths[1], len(rows) * sum(depths.values()), fill)


def declared_double_buffering(buffers: Iterable[Buffer]) -> DoubleBuffering:
    """From the copies of each buffer. UB also holds temporaries, so there one buffer with two copies is enough."""
    doubled = [(buffer.space, buffer.copies > 1) for buffer in buffers]
    l1, l0, l0c, ub = (
        [flag for space, flag in doubled if space in stage] for stage in (("L1",), ("L0A", "L0B"), ("L0C",), ("UB",))
    )
    return DoubleBuffering(
        all(l1) if l1 else None, all(l0) if l0 else None, all(l0c) if l0c else None, any(ub) if ub else None
    )
