"""The tile map from a mask's intervals, against reducing the dense mask."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measure import Result, ratio
from explorer.basics.arith import Array
from explorer.basics.fields import INT32_MAX
from explorer.kernels.flash_attention.figures.masks.maps import element_map, tile_map
from explorer.kernels.flash_attention.figures.masks.tiles import Sweep, TileMap, map_of_rule
from explorer.kernels.flash_attention.masks import FULL, PARTIAL, SKIPPED, KeepRule

SIDE, TILE = 16384, 128

CAUSAL = KeepRule(SIDE, SIDE, INT32_MAX, 0)


def page_map() -> TileMap:
    """What the Masks page draws from: the classes, and the kept and lost scores."""
    return map_of_rule(CAUSAL, Sweep.least(CAUSAL, TILE, TILE))


def require_same_tiles(expected: Array) -> None:
    tiles, grid = page_map(), np.full((SIDE // TILE, SIDE // TILE), SKIPPED)
    for tile_class, runs in ((PARTIAL, tiles.partial), (FULL, tiles.full)):
        found = tiles.sweep.tiles(runs)
        grid[found.top // TILE, found.left // TILE] = tile_class
    np.testing.assert_array_equal(grid, expected)


def results() -> Iterator[Result]:
    masked = CAUSAL.dense().reshape(SIDE // TILE, TILE, SIDE // TILE, TILE)

    def reduced() -> Array:
        # Rows first, which is numpy's fast order. Building the dense mask is not timed.
        return np.asarray(2 - masked.any(axis=1).any(axis=-1).astype(np.uint8) - masked.all(axis=1).all(axis=-1))

    require_same_tiles(reduced())
    yield ratio(f"masks: the page's tile map of S={SIDE}, against reducing the dense mask", page_map, reduced, 0.01)

    million = KeepRule(2**20, 2**20, INT32_MAX, 0)
    figures = element_map(million), tile_map(map_of_rule(million, Sweep.least(million, TILE, TILE)))
    largest = max(len(figure.to_json()) for figure in figures)
    yield Result("masks: the larger picture of a million rows", largest / 1000, 500, "kB")
