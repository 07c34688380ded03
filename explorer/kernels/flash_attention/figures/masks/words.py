"""Masks in sentences. Ranges written a..b include both ends."""

from collections.abc import Sequence

import numpy as np

from explorer.basics.arith import Mask
from explorer.basics.errors import counted
from explorer.kernels.flash_attention.masks import KeepRule

Spans = Sequence[tuple[int, int]]
_LISTED = 8


def spans_of(chosen: Mask) -> Spans:
    """The half-open runs of True."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def listed(noun: str, spans: Spans) -> str:
    """'keys 2..5, 9 (5 keys)', 'key 3' or 'no key'."""
    spans = [(first, stop) for first, stop in spans if first < stop]
    total = sum(stop - first for first, stop in spans)
    if total < 2:
        return f"{noun} {spans[0][0]}" if total else f"no {noun}"
    parts = [str(first) if stop - first == 1 else f"{first}..{stop - 1}" for first, stop in spans[:_LISTED]]
    return f"{noun}s {', '.join(parts)}{', …' * (len(spans) > _LISTED)} ({counted(total, noun)})"


def keys_seen(rule: KeepRule, row: int) -> Spans:
    first, stop = rule.interval(row)
    return [(int(first), int(stop))]


def row_sentence(row: int, seen: Spans) -> str:
    return f"Row {row} sees {listed('key', seen)}."


def blind_rows(rule: KeepRule) -> Spans:
    """The rows that keep nothing."""
    first, stop = map(int, rule.seeing_rows())
    spans = [(0, first), (stop, int(rule.rows))] if first < stop else [(0, int(rule.rows))]
    return [(top, bottom) for top, bottom in spans if top < bottom]


def blind_sentence(spans: Spans) -> str:
    return f"Fully masked, with no key to see: {listed('row', spans)}." if spans else "Every row sees a key."


def rule_sentence(rule: KeepRule) -> str:
    """The keep rule with the tokens in their top-left form. A bound that masks nothing is left out."""

    def shifted(by: int) -> str:
        return "i" if not by else f"i {'+' if by > 0 else '−'} {abs(by)}"

    before, after, prefix = int(rule.before), int(rule.after), int(rule.prefix)
    lower = f"{shifted(-before)} ≤ " if before < rule.rows - 1 else ""
    upper = f" ≤ {shifted(after)}" if after < rule.keys - 1 else ""
    if not (lower or upper):
        return "Every row sees every key."
    return f"Row i sees key j if {lower}j{upper}" + (f", or j < {prefix}." if prefix > 0 else ".")


def share(part: float) -> str:
    """A percentage that reads 0% or 100% only when it is."""
    if 0 < part < 0.001 or 0.999 < part < 1:
        return "under 0.1%" if part < 0.5 else "over 99.9%"
    return f"{part:.1%}"
