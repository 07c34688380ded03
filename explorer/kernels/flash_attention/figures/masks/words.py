"""Masks in sentences. Ranges written a..b include both ends."""

from collections.abc import Sequence

import numpy as np

from explorer.basics.arith import Mask
from explorer.basics.messages import Message, Plural, verbatim
from explorer.kernels.flash_attention.masks import KeepRule

Spans = Sequence[tuple[int, int]]
_LISTED = 8


def spans_of(chosen: Mask) -> Spans:
    """The half-open runs of True."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def score_count(count: int) -> Message:
    return Plural("{count:,} score", "{count:,} scores", count)


def key_count(count: int) -> Message:
    return Plural("{count:,} key", "{count:,} keys", count)


def listed_keys(spans: Spans) -> Message:
    """'keys 2..5, 9 (5 keys)', 'key 3' or 'no key'."""
    numbers, count = _listed(spans)
    if count > 1:
        return Message("keys {numbers} ({count:,} keys)", numbers=numbers, count=count)
    return Message("key {key}", key=numbers) if count else Message("no key")


def listed_rows(spans: Spans) -> Message:
    """'rows 2..5, 9 (5 rows)' or 'row 3'. There is at least one."""
    numbers, count = _listed(spans)
    if count > 1:
        return Message("rows {numbers} ({count:,} rows)", numbers=numbers, count=count)
    return Message("row {row}", row=numbers)


def _listed(spans: Spans) -> tuple[str, int]:
    """The first spans as text, and how many numbers all of them hold."""
    spans = [(first, stop) for first, stop in spans if first < stop]
    parts = [str(first) if stop - first == 1 else f"{first}..{stop - 1}" for first, stop in spans[:_LISTED]]
    if len(spans) > _LISTED:
        parts.append("…")
    return ", ".join(parts), sum(stop - first for first, stop in spans)


def keys_seen(rule: KeepRule, row: int) -> Spans:
    first, stop = rule.interval(row)
    return [(int(first), int(stop))]


def row_sentence(row: int, seen: Spans) -> Message:
    if not _listed(seen)[1]:
        return Message("Row {row} sees no key.", row=row)
    return Message("Row {row} sees {keys}.", row=row, keys=listed_keys(seen))


def blind_rows(rule: KeepRule) -> Spans:
    """The rows that keep nothing."""
    first, stop = map(int, rule.seeing_rows())
    spans = [(0, first), (stop, int(rule.rows))] if first < stop else [(0, int(rule.rows))]
    return [(top, bottom) for top, bottom in spans if top < bottom]


def blind_sentence(spans: Spans) -> Message:
    if not spans:
        return Message("Every row sees at least one key.")
    return Message("These rows are fully masked and see no key: {rows}.", rows=listed_rows(spans))


def rule_sentence(rule: KeepRule) -> Message:
    """The keep rule with the tokens in their top-left form. A bound that masks nothing is left out."""

    def shifted(by: int) -> str:
        return "i" if not by else f"i {'+' if by > 0 else '−'} {abs(by)}"

    before, after, prefix = int(rule.before), int(rule.after), int(rule.prefix)
    lower = f"{shifted(-before)} ≤ " if before < rule.rows - 1 else ""
    upper = f" ≤ {shifted(after)}" if after < rule.keys - 1 else ""
    if not (lower or upper):
        return Message("Every row sees every key.")
    band = f"{lower}j{upper}"
    if prefix > 0:
        return Message("Row i sees key j if {band}, or j < {prefix}.", band=band, prefix=prefix)
    return Message("Row i sees key j if {band}.", band=band)


def share(part: float) -> Message:
    """A percentage that reads 0% or 100% only when it is."""
    if 0 < part < 0.001 or 0.999 < part < 1:
        return Message("under 0.1%") if part < 0.5 else Message("over 99.9%")
    return verbatim(f"{part:.1%}")
