"""Is each element written exactly once? Exact, at a cost per box rather than per element.

Write address a as x^a. A box is then x^offset times, per axis, (1 - x^(extent·stride)) / (1 - x^stride).
Multiplying by (1 - x^stride) for a few common strides, the basis, leaves only the signed corners of each box.
The writes cover the buffer exactly if and only if their corners cancel the buffer's. Running sums undo the
multiplication and turn the leftover corners into runs of faulty addresses.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from explorer.basics.arith import Column, ceil_div, expand
from explorer.core.accesses.boxes import Boxes, TooManyBoxesError
from explorer.core.checking.budget import WorkBudget

CORNER_BUDGET = 40_000_000
TERM_BUDGET = 2_000_000
# For all outputs of a plan, in corners beyond those of the boxes as given. A term costs several.
COVERAGE_BUDGET = 3 * CORNER_BUDGET
_CORNERS_PER_TERM = 8
_SAMPLE = 2000


@dataclass(frozen=True)
class Coverage:
    """Runs [start, end) that are written 1 + excess times. Nothing is known from address `limit` up."""

    starts: Column
    ends: Column
    excess: Column
    limit: int


def cover(
    writes: Boxes, start: int, stop: int, term_budget: int = TERM_BUDGET, work: WorkBudget | None = None
) -> Coverage:
    """Compare `writes` with one write of every address in [start, stop)."""
    work = work or WorkBudget(COVERAGE_BUDGET)
    nothing = np.zeros(0, np.int64)
    boxes = writes.touching(start, stop)
    basis = _choose_basis(boxes)
    try:
        written = _corners(*_on_basis(boxes, basis, work), basis)
    except TooManyBoxesError:
        return Coverage(nothing, nothing, nothing, start)
    one = np.ones(1, np.int64)
    wanted = _corners(start * one, [one * (stop - start if stride == 1 else 1) for stride in basis], basis)
    plus = np.concatenate([*written[0], *wanted[1]])
    minus = np.concatenate([*written[1], *wanted[0]])
    del written
    plus.sort()
    minus.sort()
    if np.array_equal(plus, minus):
        return Coverage(nothing, nothing, nothing, stop)

    try:
        # Finding where they differ sorts the corners again, with their signs.
        work.spend(2 * max(len(plus) + len(minus) - ((len(boxes) + 1) << len(basis)), 0))
    except TooManyBoxesError:
        return Coverage(nothing, nothing, nothing, start)
    signs = np.repeat(np.array([1, -1]), [len(plus), len(minus)])
    addresses, weights = _combine(np.concatenate([plus, minus]), signs)
    limit = stop
    for stride in sorted(basis, reverse=True)[:-1]:
        most = min(term_budget, work.left // _CORNERS_PER_TERM)
        addresses, weights, limit = _divide(addresses, weights, stride, limit, most)
        work.spend(_CORNERS_PER_TERM * len(addresses))
    starts = np.clip(addresses, start, max(limit, start))
    ends = np.append(starts[1:], max(limit, start))[: len(starts)]
    excess = np.cumsum(weights)
    faulty = (excess != 0) & (ends > starts)
    return Coverage(starts[faulty], ends[faulty], excess[faulty], max(limit, start))


def _choose_basis(boxes: Boxes) -> list[int]:
    """Strides that keep the number of corners low. The choice affects speed only."""
    sample = boxes
    if len(boxes) > _SAMPLE:
        sample = boxes.take(np.random.default_rng(0).integers(len(boxes), size=_SAMPLE))
    seen: Counter[int] = Counter()
    for extents, strides in zip(sample.extents, sample.strides, strict=True):
        seen.update(strides[(extents > 1) & (strides > 1)].tolist())
    basis = [1, *(stride for stride, _ in seen.most_common(8))]

    def cost(strides: list[int]) -> float:
        return 2 ** len(strides) * float(np.prod(_assign_axes(sample, strides)[1], axis=0, dtype=float).sum())

    for stride in reversed(basis[1:]):
        without = [other for other in basis if other != stride]
        if cost(without) <= cost(basis):
            basis = without
    return basis


def _assign_axes(boxes: Boxes, basis: list[int]) -> tuple[list[Column], list[Column]]:
    """Each box's extent along every basis stride, and the extents of its own axes that are left over."""
    along = [np.ones(len(boxes), np.int64) for _ in basis]
    left_over = []
    for extent, stride in zip(boxes.extents, boxes.strides, strict=True):
        for taken, basis_stride in zip(along, basis, strict=True):
            fits = (stride == basis_stride) & (taken == 1)
            if fits.any():
                np.copyto(taken, extent, where=fits)
                extent = np.where(fits, 1, extent)
        left_over.append(extent)
    return along, left_over


def _on_basis(boxes: Boxes, basis: list[int], work: WorkBudget) -> tuple[Column, list[Column]]:
    along, left_over = _assign_axes(boxes, basis)
    pieces = Boxes(np.arange(len(boxes)), boxes.offset, tuple(left_over), boxes.strides)
    budget = CORNER_BUDGET >> len(basis)
    if (count := pieces.sizes().sum()) > budget:
        raise TooManyBoxesError
    work.spend((int(count) - len(boxes)) << len(basis))
    for axis in range(len(left_over)):
        pieces = pieces.unrolled(axis, budget=budget)
    return pieces.offset, along if len(pieces) == len(boxes) else [extent[pieces.row] for extent in along]


def _corners(offset: Column, extents: list[Column], basis: list[int]) -> tuple[list[Column], list[Column]]:
    plus: list[Column] = [offset]
    minus: list[Column] = []
    for extent, stride in zip(extents, basis, strict=True):
        reach = extent * stride
        plus, minus = plus + [corner + reach for corner in minus], minus + [corner + reach for corner in plus]
    return plus, minus


def _combine(addresses: Column, weights: Column) -> tuple[Column, Column]:
    """Sort terms by address, add up equal addresses and drop those that cancel."""
    if not len(addresses):
        return addresses, weights
    order = np.argsort(addresses, kind="stable")
    addresses = addresses[order]
    first = np.flatnonzero(np.append(True, addresses[1:] != addresses[:-1]))
    sums = np.add.reduceat(weights[order], first)
    return addresses[first][sums != 0], sums[sums != 0]


def _divide(addresses: Column, weights: Column, stride: int, limit: int, budget: int) -> tuple[Column, Column, int]:
    """Undo the factor (1 - x^stride) below `limit`, which is lowered until the result fits the budget."""
    below = addresses < limit
    if not below.any():
        return addresses[below], weights[below], limit
    order = np.argsort(addresses[below] % stride, kind="stable")
    addresses, weights = addresses[below][order], weights[below][order]
    opens_class = np.append(True, np.diff(addresses % stride) != 0)
    totals = np.cumsum(weights)
    running = totals - (totals - weights)[opens_class][np.cumsum(opens_class) - 1]
    following = np.where(np.roll(opens_class, -1), limit, np.roll(addresses, -1))
    addresses, following, running = addresses[running != 0], following[running != 0], running[running != 0]

    def repeats(below_address: int) -> Column:
        return np.maximum(ceil_div(np.minimum(following, below_address) - addresses, stride), 0)

    if repeats(limit).sum(dtype=float) > budget:
        fitting, too_high = int(addresses.min()), limit
        while too_high - fitting > 1:
            middle = (fitting + too_high) // 2
            if repeats(middle).sum(dtype=float) > budget:
                too_high = middle
            else:
                fitting = middle
        limit = fitting
    term, index = expand(repeats(limit))
    return *_combine(addresses[term] + index * stride, running[term]), limit
