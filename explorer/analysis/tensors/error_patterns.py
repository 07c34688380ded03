"""What the wrong values look like: zeros, NaN, one constant, near misses, or values from elsewhere."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import ml_dtypes
import numpy as np

from explorer.analysis.tensors.pair import STRETCH, Pair, patches
from explorer.basics.arith import Array, Column, Mask
from explorer.basics.messages import Message, Plural
from explorer.basics.quantities import element_count, row_count

SAMPLE_SIZE = 2048
_MAX_PLACES = 2**21
_NEAR = 0.02
_LAST_PLACES = 8
_RUN = 16


def count_special(wrong_values: Array) -> Counter[str]:
    with np.errstate(all="ignore"):
        wide = wrong_values.astype(np.float64)
    kinds = {"zero": wide == 0, "NaN": np.isnan(wide), "infinite": np.isinf(wide)}
    return Counter({name: int(np.count_nonzero(chosen)) for name, chosen in kinds.items()})


def spread_sample(wrong: Mask, count: int) -> Column:
    """Flat indices of wrong elements: all of a few, and a seeded choice of many."""
    flat = wrong.reshape(-1)
    ranks = np.sort(np.random.default_rng(0).choice(count, min(count, SAMPLE_SIZE), replace=False))
    chosen, passed = [ranks[:0]], 0
    for start in range(0, flat.size, STRETCH):
        found = np.flatnonzero(flat[start : start + STRETCH])
        chosen.append(start + found[ranks[(ranks >= passed) & (ranks < passed + found.size)] - passed])
        passed += found.size
    return np.concatenate(chosen)


def error_patterns(pair: Pair, wrong: Mask, count: int, special: Counter[str], sample: Column) -> Iterator[Message]:
    """`special` is exact. The other kinds are judged on `sample`, and each element gets the first that fits."""
    with np.errstate(all="ignore"):
        actual, expected = (stored.at(sample)[0].astype(np.float64) for stored in (pair.output, pair.golden))
        error, ratio = np.abs(actual / expected - 1), np.round(actual / expected, 2)
        largest = np.abs(actual - expected).max(initial=0)
    is_cancellation = not (error <= _NEAR).all() and 0 < largest <= _rounding_of_typical_value(pair)
    for kind, number in () if is_cancellation and sample.size == count else (+special).items():
        yield _special_sentence(kind, number, is_all=number == count > 1)
    amount = partial(_amount, count)
    if is_cancellation:
        yield Message(
            "{amount} differ by at most {error:.2g}, which is small beside the typical values. This may be rounding "
            "error in sums that nearly cancel. To accept it, set an absolute tolerance.",
            amount=amount(np.ones(sample.size, bool)),
            error=largest,
        )
        return
    left = np.isfinite(actual) & (actual != 0)
    enough = max(4, left.sum() // 5)
    if (constant := _commonest(actual, left)).sum() >= enough and not (error[constant] <= _NEAR).all():
        yield Message(
            "{amount} are {value:.9g}. This may be a fill value, or old data in memory.",
            amount=amount(constant),
            value=actual[constant][0],
        )
        left &= ~constant
    for _ in range(3):
        if left.sum() < enough or not (shift := _shift(pair, wrong.reshape(-1), int(sample[left][left.sum() // 2]))):
            break
        moved = left & _equal_at(pair, sample, np.array([shift]))[0]
        if moved.sum() < _RUN // 2:
            break
        yield _moved_sentence(amount(moved), shift, pair.shape[1])
        left &= ~moved
    if (near := left & (error <= _NEAR)).sum() > left.sum() // 10:
        yield Message(
            "{amount} differ by at most {error:.2g} × |golden|. This may be rounding error.",
            amount=amount(near),
            error=error[near].max(),
        )
        left &= ~near
    if (scaled := _commonest(ratio, left & np.isfinite(ratio) & (ratio != 0))).sum() >= enough:
        yield Message("{amount} are about {ratio:g} times the golden.", amount=amount(scaled), ratio=ratio[scaled][0])
        left &= ~scaled
    if left.any():
        yield Message("{amount} match none of the tested error patterns.", amount=amount(left))


def _amount(count: int, chosen: Mask) -> Message:
    """`chosen` marks some of the sampled values. `count` is the number of all wrong ones."""
    number = int(chosen.sum())
    if chosen.size < count:
        return Message("{number:,} of {sampled:,} sampled wrong values", number=number, sampled=chosen.size)
    if number == count:
        return Message("All the wrong values")
    return Message("{number:,} of the wrong values", number=number)


def _rounding_of_typical_value(pair: Pair) -> float:
    """A few units in the last place of the golden's median magnitude. 0 for integers and very narrow floats."""
    dtype, golden = pair.output.values.dtype, pair.golden.values.flat
    if not dtype.is_float or dtype.bits < 16:
        return 0
    magnitudes = np.abs(golden[:: golden.size // SAMPLE_SIZE | 1].astype(np.float64))
    typical = np.median(np.where(np.isfinite(magnitudes), magnitudes, 0))
    return _LAST_PLACES * float(ml_dtypes.finfo(dtype.numpy).eps) * float(typical)


def _special_sentence(kind: str, count: int, *, is_all: bool) -> Message:
    if is_all:
        return {
            "zero": Message("All the wrong values are zero. They may never have been written."),
            "NaN": Message("All the wrong values are NaN. They may come from uninitialised memory or from padding."),
            "infinite": Message("All the wrong values are infinite."),
        }[kind]
    return {
        "zero": Plural(
            "{count:,} of the wrong values is zero. It may never have been written.",
            "{count:,} of the wrong values are zero. They may never have been written.",
            count,
        ),
        "NaN": Plural(
            "{count:,} of the wrong values is NaN. It may come from uninitialised memory or from padding.",
            "{count:,} of the wrong values are NaN. They may come from uninitialised memory or from padding.",
            count,
        ),
        "infinite": Plural(
            "{count:,} of the wrong values is infinite.", "{count:,} of the wrong values are infinite.", count
        ),
    }[kind]


def _commonest(values: Array, among: Mask) -> Mask:
    distinct, counts = np.unique(values[among], return_counts=True)
    return among & (values == distinct[counts.argmax()]) if distinct.size else among


def _equal_at(pair: Pair, elements: Column, shifts: Column) -> Mask:
    """For each shift and element, whether the output's value is the golden's that much further on."""
    sources = elements + shifts[:, None]
    expected, known = pair.golden.at(sources)
    actual = np.broadcast_to(pair.output.at(elements)[0], expected.shape)
    return known & (sources >= 0) & (sources < pair.shape[0] * pair.shape[1]) & ~pair.differs(actual, expected)


def _places_of(pair: Pair, element: int) -> Column:
    """Where the golden has the output's value of `element`. Of a very common value, only the first places."""
    value, places, count = pair.output.at(np.array([element]))[0], [], 0
    for rows, columns in patches(*pair.shape):
        expected, known = pair.golden.patch((rows, columns))
        equal = known & ~pair.differs(np.broadcast_to(value, expected.shape), expected)
        places.append(rows.start * pair.shape[1] + columns.start + np.flatnonzero(equal))
        if (count := count + places[-1].size) > _MAX_PLACES:
            break
    return np.concatenate(places)


def _shift(pair: Pair, wrong: Mask, anchor: int) -> int:
    """The shortest move that explains a run of wrong values beside `anchor`, or 0."""
    start = max(anchor - 4 * _RUN, 0)
    nearby = start + np.flatnonzero(wrong[start : anchor + 4 * _RUN])
    sides = nearby[nearby >= anchor][:_RUN], nearby[nearby <= anchor][-_RUN:]
    fitting = _places_of(pair, anchor) - anchor
    for run in (*sides, sides[0][: _RUN // 2], sides[1][-_RUN // 2 :]):
        # A short or monotonous run is found somewhere by chance.
        if run.size < _RUN // 2 or len(set(pair.output.at(run)[0].tolist())) < 4:
            continue
        shifts = fitting
        for element in run:
            shifts = shifts[_equal_at(pair, np.array([element]), shifts)[:, 0]]
        if shifts.size:
            return int(shifts[np.abs(shifts).argmin()])
    return 0


def _moved_sentence(amount: Message, shift: int, columns: int) -> Message:
    distance = element_count(abs(shift))
    if shift % columns == 0:
        distance = Message("{elements} ({rows})", elements=distance, rows=row_count(abs(shift) // columns))
    if shift > 0:
        return Message(
            "{amount} are in the wrong position: the golden has them {distance} later. Check the offsets.",
            amount=amount,
            distance=distance,
        )
    return Message(
        "{amount} are in the wrong position: the golden has them {distance} earlier. Check the offsets.",
        amount=amount,
        distance=distance,
    )
