"""Step 1: cut c into one share for each core."""

import math
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import align_up, ceil_div
from explorer.cube.problem import FRACTAL_BYTES, FRACTAL_ROWS, CubeProblem
from explorer.cube.tiler.factors import round_target, smooth_part
from explorer.cube.tiler.sizes import L0_FRACTALS, L0C_FRACTALS, Fractals
from explorer.hardware.dtypes import DTYPES

# A copy from GM is efficient from this many fractals in a stored row.
_WIDE = 16
_NZ_SHARE_BYTES = 256


class Shares(NamedTuple):
    """The cores and the size of a share in elements. The later steps plan for a share of the size `planned`."""

    cores: int
    rows: int
    columns: int
    planned: Fractals


class _Split(NamedTuple):
    """A grid of shares. `load` counts the rows of a and columns of b that all cores fetch, in fractals."""

    down: int
    across: int
    load: int
    mmads: int
    is_narrow: bool
    is_wide: bool

    @property
    def cores(self) -> int:
        return self.down * self.across


def fixed_shares(problem: CubeProblem, cores: int, rows: int, columns: int) -> Shares:
    sides = ceil_div(rows, FRACTAL_ROWS), ceil_div(columns, FRACTAL_ROWS), ceil_div(problem.K, problem.c0)
    return Shares(cores, rows, columns, Fractals(*map(smooth_part, sides)))


def choose_shares(problem: CubeProblem, cores: int, l1_size: int) -> Shares:
    whole = Fractals(
        ceil_div(problem.M, FRACTAL_ROWS), ceil_div(problem.N, FRACTAL_ROWS), ceil_div(problem.K, problem.c0)
    )
    if whole.m * whole.n <= cores and max(whole.m, whole.n) * whole.k <= 2 * L0_FRACTALS:
        m, n = min(whole.m, 32), min(whole.n, 32)
    else:
        best = _best_split(problem, whole, cores, l1_size)
        m, n = smooth_part(whole.m, best.down), smooth_part(whole.n, best.across)
        if ceil_div(whole.m, m) * ceil_div(whole.n, n) > cores:
            m, n = ceil_div(whole.m, best.down), ceil_div(whole.n, best.across)
    down, across = ceil_div(whole.m, m), ceil_div(whole.n, n)
    has_nz = "NZ" in (problem.formatA, problem.formatB)
    unit = _NZ_SHARE_BYTES // problem.element_bytes
    aligns_columns = has_nz and (not problem.transB or _output_dominates(problem, down, across))
    rows = _share_side(whole.m, down, unit if has_nz and problem.transA else 1)
    columns = _share_side(whole.n, across, unit if aligns_columns else 1)
    return Shares(down * across, rows, columns, Fractals(m, n, whole.k))


def _share_side(fractals: int, shares: int, unit: int) -> int:
    """An even part, rounded up to `unit` if the last share keeps some work."""
    side = FRACTAL_ROWS * fractals
    even = ceil_div(side, shares)
    return align_up(even, unit) if shares > 1 and align_up(even, unit) < ceil_div(side, shares - 1) else even


def _as_int32(number: int) -> int:
    """The vendor's tiler overflows in some products, and its choice depends on that."""
    return (number + 2**31) % 2**32 - 2**31


def _output_dominates(problem: CubeProblem, down: int, across: int) -> bool:
    rows, columns = ceil_div(problem.M, down), ceil_div(problem.N, across)
    row_bits = 8 * problem.element_bytes * problem.K
    written = 16 * DTYPES[problem.outDtype].size * _as_int32(rows * columns)
    return written > _as_int32(row_bits * rows) + _as_int32(row_bits * columns)


def _best_split(problem: CubeProblem, whole: Fractals, cores: int, l1_size: int) -> _Split:
    # The grid whose shares are square, in the vendor's float32 arithmetic.
    square = np.sqrt(np.float32(whole.m) / np.float32(whole.n) * np.float32(cores))
    square_down, square_across = math.ceil(square), math.ceil(np.float32(cores) / square)
    downs = _even_counts(whole.m, cores) | {square_down, cores // square_across}
    acrosses = _even_counts(whole.n, cores) | {square_across, cores // square_down}
    best, *others = (
        _split(problem, whole, down, across, l1_size)
        for across in sorted(acrosses)
        for down in sorted(downs)
        if 1 <= down * across <= cores
    )
    for split in others:
        if _beats(split, best, problem):
            best = split
    return best


def _even_counts(fractals: int, cores: int) -> set[int]:
    totals = fractals, round_target(fractals), cores
    return {count for count in range(1, min(cores, fractals) + 1) if any(total % count == 0 for total in totals)}


def _beats(split: _Split, best: _Split, problem: CubeProblem) -> bool:
    if problem.has_k_rows:
        if split.is_narrow and best.is_wide:
            return False
        if not split.is_narrow and not best.is_wide:
            return True
    if split.mmads < best.mmads or (split.mmads == best.mmads and split.cores > best.cores):
        return True
    return split.cores == best.cores and split.load < best.load


def _split(problem: CubeProblem, whole: Fractals, down: int, across: int, l1_size: int) -> _Split:
    share = Fractals(ceil_div(whole.m, down), ceil_div(whole.n, across), whole.k)
    block_m = min(share.m, L0C_FRACTALS // min(_WIDE, share.n), L0_FRACTALS)
    block_n = min(share.n, L0C_FRACTALS // block_m, L0_FRACTALS)
    slices = ceil_div(share.k, L0_FRACTALS // max(block_m, block_n))
    mmads = ceil_div(share.m, block_m) * ceil_div(share.n, block_n) * slices
    short_a, short_b = problem.transA and share.m < _WIDE, not problem.transB and share.n < _WIDE
    is_narrow = (short_a and whole.m >= _WIDE) or (short_b and whole.n >= _WIDE)
    is_wide = down * across > 1 and not short_a and not short_b
    return _Split(down, across, _load(whole, share, down, across, l1_size), mmads, is_narrow, is_wide)


def _load(whole: Fractals, share: Fractals, down: int, across: int, l1_size: int) -> int:
    block_n = min(_WIDE, share.n)
    block_m = min(_WIDE, share.m, L0C_FRACTALS // block_n)
    block_k = min(share.k, L0_FRACTALS // max(block_m, block_n))
    # Bytes in L1: 16 rows over all of K, two blocks' rows over all of K, and two pieces.
    band = FRACTAL_BYTES * share.k
    a_bands, b_bands = 2 * block_m * band, 2 * block_n * band
    a_pieces, b_pieces = 2 * FRACTAL_BYTES * block_m * block_k, 2 * FRACTAL_BYTES * block_n * block_k
    a_once, b_once = whole.m * across, whole.n * down
    a_streamed, b_streamed = whole.m * ceil_div(whole.n, block_n), whole.n * ceil_div(whole.m, block_m)
    a_fits, b_fits = a_bands + b_pieces <= l1_size, b_bands + a_pieces <= l1_size

    if min(share.m + share.n, share.m + 2 * block_n, share.n + 2 * block_m) * band <= l1_size:
        return a_once + b_once
    if not a_fits and not b_fits:
        return a_streamed + b_streamed
    if a_bands + b_bands <= l1_size:
        held_m = block_m * ceil_div(l1_size - b_bands, a_bands)
        held_n = block_n * ceil_div(l1_size - a_bands, b_bands)
        return min(a_once + whole.n * ceil_div(whole.m, held_m), b_once + whole.m * ceil_div(whole.n, held_n))
    loads = []
    if a_fits or _as_int32(share.m * band + b_pieces) <= l1_size:
        loads.append(a_once + b_streamed)
    if b_fits or _as_int32(b_streamed * band + a_pieces) <= l1_size:
        loads.append(b_once + a_streamed)
    return min(loads)
