"""Which tiling beats which. Metrics are compared as they are displayed, so a difference that does not show is a tie.

A launch lasts as long as its busiest core, so a few counts of that core decide. The other metrics only break ties.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from explorer.analysis.metrics import METRICS
from explorer.basics.arith import Array, Mask

Figures = Mapping[str, float]
# The metrics that can decide, and how much a ratio in each counts in `lead`. The weights predict no time.
_WEIGHTS = {"coreWork": 4, "coreGmBytes": 1, "coreL0Bytes": 1, "coreCopies": 0.25, "hbmBytes": 1, "mmadFill": 4}
# Of tilings that tie in all deciding metrics, the first of these that differs picks the winner.
TIE_BREAKERS = ("copies", "mmads", "hbmBytes", "padding", "doubleL0C")
_TIE_WEIGHT = 0.01
# Without two buffers in these stages, loads and arithmetic take turns, and no other count makes up for that.
# L0C is not among them, since a second buffer there halves the largest base block.
LOADING_STAGES = ("doubleL1", "doubleL0", "doubleUB")
# All metrics, those that can decide first.
BY_IMPORTANCE = list(dict.fromkeys([*_WEIGHTS, *LOADING_STAGES, *sorted(METRICS, key=lambda n: not METRICS[n].better)]))
RANKED = [name for name in BY_IMPORTANCE if METRICS[name].better]


def deciding(tilings: Sequence[Figures]) -> list[str]:
    """The metrics that decide between these tilings of one problem."""
    names = [name for name in _WEIGHTS if any(not math.isnan(figures[name]) for figures in tilings)]
    # If L2 can hold all tensors, the device reads them from HBM about once, in any order of the tiles.
    if not any(figures["l2Fill"] > 1 for figures in tilings):
        names = [name for name in names if name != "hbmBytes"]
    # Small tiles cost a matmul more bytes. Other kernels move the same bytes, and pay for each copy.
    if any(figures["l0Bytes"] > 0 for figures in tilings):
        names = [name for name in names if name != "coreCopies"]
    return names


def merits(figures: Figures, names: Sequence[str] = RANKED) -> Array:
    """The metrics as displayed, with signs such that more is better. NaN ties with everything."""
    return np.array([METRICS[name].rounded(figures[name]) * METRICS[name].better for name in names])


def gains(figures: Figures, other: Figures, names: Sequence[str] = RANKED) -> list[str]:
    """The metrics in which the first is better."""
    return [name for name, better in zip(names, merits(figures, names) > merits(other, names), strict=True) if better]


def gives_up_double_buffering(figures: Figures, other: Figures) -> bool:
    return bool(gains(other, figures, LOADING_STAGES))


def lead(figures: Figures, other: Figures) -> float:
    """Above 0 if the first tiling looks better on the whole."""
    weights = dict.fromkeys(TIE_BREAKERS, _TIE_WEIGHT) | dict.fromkeys(LOADING_STAGES, 1)
    weights |= {name: _WEIGHTS[name] for name in deciding([figures, other])}
    total = 0.0
    for name, weight in weights.items():
        own, theirs = (METRICS[name].rounded(side[name]) for side in (figures, other))
        if own > 0 and theirs > 0:
            total += weight * METRICS[name].better * math.log(own / theirs)
        elif own > 0 or theirs > 0:
            total += weight * METRICS[name].better * ((own > theirs) - (own < theirs))
    return total


def unbeaten(tilings: Sequence[Figures]) -> Mask:
    """One tiling beats another if it is better in a deciding metric and worse in none, or wins their tie.

    It also does if it double-buffers the loads of more stages, whatever the other metrics are.
    """

    def table_of(names: Sequence[str]) -> Array:
        return np.array([merits(figures, names) for figures in tilings]).reshape(len(tilings), len(names))

    stages, counts, breakers = map(table_of, (LOADING_STAGES, [*LOADING_STAGES, *deciding(tilings)], TIE_BREAKERS))

    def is_beaten(row: int) -> bool:
        if any(
            ((table > table[row]).any(axis=1) & ~(table < table[row]).any(axis=1)).any() for table in (stages, counts)
        ):
            return True
        margins = np.nan_to_num(breakers[~(abs(counts - counts[row]) > 0).any(axis=1)] - breakers[row])
        first_difference = np.take_along_axis(margins, (margins != 0).argmax(axis=1, keepdims=True), axis=1)
        return bool((first_difference > 0).any())

    return np.array([not is_beaten(row) for row in range(len(tilings))], bool)
