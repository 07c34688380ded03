"""The search for another layout, C0, pitch or 16-bit float type under which a dump is right."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from explorer.analysis.tensors.misreadings import Reading, other_layouts
from explorer.analysis.tensors.pair import Pair, Stored
from explorer.basics.arith import Column
from explorer.basics.messages import Message
from explorer.hardware.dtypes import DTYPES

MAX_SPARE_PITCH = 4096
_PROBES = 192
_FIRST_PROBES = 12
_FULL_TRIALS = 4
_TWINS = {"float16": "bfloat16", "bfloat16": "float16"}


def explanations(pair: Pair, suspects: Column, wrong: int, compared: int) -> list[Message]:
    """Readings that give the golden, or else the one that removes at least three quarters of the `wrong` elements.

    `suspects` are some of those. Every candidate is tried on a few elements, and the best ones on all.
    """
    rng, size = np.random.default_rng(0), pair.shape[0] * pair.shape[1]
    anywhere = rng.integers(0, size, _PROBES)
    probes = np.where(np.arange(_PROBES) % 2, anywhere, rng.choice(suspects, _PROBES)) if suspects.size else anywhere
    trials = [trial for typed in _retyped(pair) for trial in _promising(typed, probes) if trial[1] != pair]
    trials.sort(key=lambda trial: -trial[0])
    counted = [(_left_wrong(other, wrong // 4, compared), other) for _, other in trials[:_FULL_TRIALS]]
    kept = [(left, other) for left, other in counted if left is not None]
    if exact := [_conditions(other, pair) for left, other in kept if not left]:
        return [
            Message("The output equals the golden when {conditions}.", conditions=exact[0]),
            *(
                Message("It also equals the golden when {conditions}.", conditions=conditions)
                for conditions in exact[1:3]
            ),
        ]
    if not kept:
        return []
    left, other = min(kept, key=lambda trial: trial[0])
    return [
        Message(
            "All but {left:,} of the elements are correct when {conditions}.",
            left=left,
            conditions=_conditions(other, pair),
        )
    ]


def _retyped(pair: Pair) -> Iterator[Pair]:
    def twin(stored: Stored) -> Stored | None:
        values = stored.values
        if values.printed or values.dtype.name not in _TWINS:
            return None
        dtype = DTYPES[_TWINS[values.dtype.name]]
        return replace(stored, values=replace(values, flat=values.flat.view(dtype.numpy), dtype=dtype))

    yield pair
    if output := twin(pair.output):
        yield replace(pair, output=output)
    if pair.golden.values.untyped and (golden := twin(pair.golden)):
        yield replace(pair, golden=golden)


def _pitches(tight: Reading, stated: Reading, size: int, *, is_whole: bool) -> Column:
    """The usual ones first, so that they win where the pitch makes no difference."""
    filling = size // tight.layout.padded_shape[1 - tight.pitch_axis]
    usual = [stated.pitch if tight.layout == stated.layout else tight.pitch, tight.pitch, filling]
    # With a still larger pitch, most of the matrix would be past the end of a whole file.
    largest = min(tight.side + MAX_SPARE_PITCH, 4 * (filling + 1) if is_whole else size)
    near = np.arange(tight.side, largest + 1)
    bands = np.arange(16, min(tight.side, MAX_SPARE_PITCH) + 1, 16) if tight.can_band else near[:0]
    pitches = np.concatenate([[pitch for pitch in usual if pitch >= tight.side or pitch == usual[0]], near, bands])
    return pitches[np.sort(np.unique(pitches, return_index=True)[1])].astype(np.int64)


def _promising(pair: Pair, probes: Column) -> Iterator[tuple[float, Pair]]:
    """For each layout its best pitch, with the share of probes that it gets right, if that is most of them."""
    output, (expected, has_expected) = pair.output, pair.golden.at(probes)
    rows, columns = np.divmod(probes, pair.shape[1])

    def shares(reading: Reading, pitches: Column, count: int) -> Column:
        actual, known = output.at_offsets(reading.offset(rows[:count], columns[:count], pitches[:, None]))
        right = known & has_expected[:count] & ~pair.differs(actual, np.broadcast_to(expected[:count], actual.shape))
        asked = has_expected[:count] & (known if output.is_partial else np.ones_like(known))
        return right.sum(axis=1) / (asked.sum(axis=1) + 1)

    seen, size = set(), (output.start or 0) + output.values.flat.size
    for layout in other_layouts(output.reading.layout):
        tight = Reading.of(layout)
        pitches = _pitches(tight, output.reading, size, is_whole=not output.is_partial)
        pitches = pitches[np.sort(np.argsort(-shares(tight, pitches, _FIRST_PROBES), kind="stable")[:64])]
        right_shares = shares(tight, pitches, _PROBES)
        best = Reading(layout, int(pitches[right_shares.argmax()]))
        # Formats that coincide for this shape, as L0C and Nz do for 16-bit types, are one reading.
        offsets = best.offset(rows, columns).tobytes()
        if right_shares.max() > 0.6 and offsets not in seen:
            seen.add(offsets)
            yield float(right_shares.max()), replace(pair, output=replace(output, reading=best))


def _left_wrong(pair: Pair, at_most: int, compared: int) -> int | None:
    wrong = right = 0
    for _, _, differs, known in pair.scan():
        right += int(np.count_nonzero(known & ~differs))
        wrong += int(np.count_nonzero(differs))
        if not (pair.output.is_partial or pair.golden.is_partial):
            wrong += int(np.count_nonzero(~known))
        if wrong > at_most:
            return None
    return wrong if 2 * right >= compared else None


def _conditions(other: Pair, stated: Pair) -> Message:
    """How `other` reads the files. At most one of them has another type."""
    conditions = []
    if other.output.reading != stated.output.reading:
        conditions.append(Message("read as {reading}", reading=other.output.reading.against(stated.output.reading)))
    if (new := other.output.values.dtype) != (old := stated.output.values.dtype):
        conditions.append(Message("its bits are read as {new}, not {old}", new=new.name, old=old.name))
    elif (new := other.golden.values.dtype) != (old := stated.golden.values.dtype):
        conditions.append(Message("the golden's bits are read as {new}, not {old}", new=new.name, old=old.name))
    if len(conditions) == 1:
        return conditions[0]
    return Message("{first}, and {second}", first=conditions[0], second=conditions[1])
