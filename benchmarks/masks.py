"""The tile map from a mask's intervals, against reducing the dense mask."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measure import Result, ratio
from explorer.core.fields import INT32_MAX
from explorer.kernels.flash_attention.masks import KeepRule
from explorer.views.masks import element_map, tile_map
from explorer.views.masks_tiles import Sweep, map_of_rule

SIDE, TILE = 16384, 128


def results() -> Iterator[Result]:
    causal = KeepRule(SIDE, SIDE, INT32_MAX, 0)
    masked = causal.dense().reshape(SIDE // TILE, TILE, SIDE // TILE, TILE)

    def reduced() -> object:
        # Rows first, which is numpy's fast order. Building the dense mask is not timed.
        return 2 - masked.any(axis=1).any(axis=-1).astype(np.uint8) - masked.all(axis=1).all(axis=-1)

    assert np.array_equal(causal.tile_classes(TILE, TILE), reduced())  # type: ignore[arg-type]
    work = f"masks: the tile map of S={SIDE}, against reducing the dense mask"
    yield ratio(work, lambda: causal.tile_classes(TILE, TILE), reduced, 0.01)

    million = KeepRule(2**20, 2**20, INT32_MAX, 0)
    figures = element_map(million), tile_map(map_of_rule(million, Sweep.least(million, TILE, TILE)))
    largest = max(len(figure.to_json()) for figure in figures)
    yield Result("masks: the larger picture of a million rows", largest / 1000, 500, "kB")
