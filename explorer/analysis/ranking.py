"""Which tiling beats which. Figures are compared as they are displayed, so a difference that does not show is a tie."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from explorer.analysis.metrics import METRICS
from explorer.basics.arith import Array, Mask

Figures = Mapping[str, float]
RANKED = [name for name, metric in METRICS.items() if metric.better]
# Without two copies in these stages, loads and arithmetic take turns, and no other count makes up for that.
# L0C is ranked like any other figure, since a second copy there halves the largest block.
_LOADING_STAGES = [RANKED.index(name) for name in ("doubleL1", "doubleL0", "doubleUB")]
# How much a ratio in each figure steers a search, and orders tilings that do not beat each other.
# The weights predict no time.
_WEIGHTS = {
    "balance": 4,
    "mmadFill": 4,
    "traffic": 1,
    "hbmBytes": 1,
    "l0Bytes": 1,
    "copies": 0.1,
    "burst": 0.1,
    "mmads": 0.1,
}
_STAGE_WEIGHTS = {"doubleL1": 1, "doubleL0": 1, "doubleUB": 1, "doubleL0C": 0.05}


def merits(figures: Figures) -> Array:
    """The ranked figures as displayed, with signs such that more is better. NaN ties with everything."""
    return np.array([METRICS[name].rounded(figures[name]) * METRICS[name].better for name in RANKED])


def gains(figures: Figures, other: Figures) -> list[str]:
    """The figures in which the first is better."""
    return [name for name, better in zip(RANKED, merits(figures) > merits(other), strict=True) if better]


def gives_up_double_buffering(figures: Figures, other: Figures) -> bool:
    return bool((merits(figures) < merits(other))[_LOADING_STAGES].any())


def lead(figures: Figures, other: Figures) -> float:
    """Above 0 if the first figures look better on the whole."""
    total = other["padding"] - figures["padding"]
    for name, weight in _WEIGHTS.items():
        own, theirs = (METRICS[name].rounded(side[name]) for side in (figures, other))
        if own > 0 and theirs > 0:
            total += weight * METRICS[name].better * math.log(own / theirs)
    stages = (weight * (figures[name] - other[name]) for name, weight in _STAGE_WEIGHTS.items())
    return total + sum(part for part in stages if not math.isnan(part))


def unbeaten(tilings: Sequence[Figures]) -> Mask:
    """One tiling beats another if it is better in some figure and worse in none.

    It also does if it double-buffers the loads of more stages, whatever the other figures are.
    """
    table = np.array([merits(figures) for figures in tilings]).reshape(len(tilings), len(RANKED))

    def is_beaten(own: Array, others: Array) -> bool:
        return bool(((others > own).any(axis=1) & ~(others < own).any(axis=1)).any())

    stages = table[:, _LOADING_STAGES]
    return np.array([not is_beaten(own, table) and not is_beaten(own[_LOADING_STAGES], stages) for own in table], bool)
