"""Which core computes which block, and in what order; and how its two vector sub-cores share the rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.basics.arith import Column, ceil_div, expand
from explorer.basics.limits import require_block_count
from explorer.basics.messages import Message, Plural
from explorer.core.formula.table import Table
from explorer.kernels.sparse_matmul.tiling import ResolvedTiling

ROW_FIRST, COLUMN_FIRST = 1, 2


class L2Tiles(NamedTuple):
    """The L2 tiles in the order of their snake walk. Heights and widths count blocks."""

    row: Column
    column: Column
    height: Column
    width: Column


def l2_tiles(tiling: ResolvedTiling) -> L2Tiles:
    down, across = tiling.mTileCntL2, tiling.nTileCntL2
    require_block_count(down * across, counted=lambda count: Message("{count:,} L2 tiles", count=count))
    # The first tile runs before the loops do: always, and always at full size.
    row, walked = np.divmod(np.arange(max(down * across, 1)), max(across, 1))
    column = np.where(row % 2 == 1, across - 1 - walked, walked)
    height = np.where(row == down - 1, max(tiling.m_axis.last_tile, 0), tiling.mTileBlock)
    width = np.where(column == across - 1, max(tiling.n_axis.last_tile, 0), tiling.nTileBlock)
    height[0], width[0] = tiling.mTileBlock, tiling.nTileBlock
    require_block_count(int((height.astype(float) * width).sum()))
    return L2Tiles(row, column, height, width)


def schedule(tiling: ResolvedTiling) -> dict[str, Column]:
    tiles, cores = l2_tiles(tiling), tiling.usedCoreNum
    sizes = tiles.height * tiles.width
    starts = np.cumsum(sizes) - sizes
    # L2 tiles of one shape whose spare blocks start at the same core follow one pattern, which is worked out once.
    shape = 1 + 2 * (tiles.height == tiling.mTileBlock) + (tiles.width == tiling.nTileBlock)
    shape[0] = 0
    _, examples, pattern = np.unique(shape * cores + starts % cores, return_index=True, return_inverse=True)
    core, index = _patterns(tiling, tiles, examples, starts[examples] % cores)
    pattern_starts = np.cumsum(sizes[examples]) - sizes[examples]
    entry = np.repeat(pattern_starts[pattern] - starts, sizes)
    entry += np.arange(len(entry))

    block_cores = core.astype(np.uint16)[entry]
    by_core, counts = np.argsort(block_cores, kind="stable"), np.bincount(block_cores)
    tile = np.repeat(np.arange(len(sizes)), sizes)[by_core]
    return {
        "core": np.repeat(np.arange(len(counts)), counts),
        "step": np.concatenate([np.arange(count) for count in counts]),
        "mTileIndex": tiles.row[tile],
        "nTileIndex": tiles.column[tile],
        "mCntUse": tiles.height[tile],
        "nCntUse": tiles.width[tile],
        "index": index[entry[by_core]],
    }


def _patterns(tiling: ResolvedTiling, tiles: L2Tiles, examples: Column, first_spare: Column) -> tuple[Column, Column]:
    """The core and the index of each position in the L2 tiles `examples`, one tile after the other."""
    order, heights, widths = tiling.calOrder or ROW_FIRST, tiles.height[examples], tiles.width[examples]
    example, position = expand(heights * widths)
    height, width = heights[example], widths[example]
    core, turn = _assign(position, height * width, first_spare[example], tiling.usedCoreNum)
    down_columns = np.full(1, order == COLUMN_FIRST)
    if order > COLUMN_FIRST:
        # No branch advances the index, and only the first tile takes an unknown order for column-first.
        position, down_columns = position - turn, examples[example] == 0
    return core, np.where(down_columns, position % height * width + position // height, position)


def _assign(position: Column, size: Column, first_spare: Column, cores: int) -> tuple[Column, Column]:
    """The core that gets each position of a tile, and how many of the tile's blocks it had before.

    The spare blocks go round the ring of cores from `first_spare`. In plain core order that makes four stretches
    of cores, which take one block more, the plain share, one more, and the plain share.
    """
    share, spare = np.divmod(size, cores)
    past_spare = first_spare + spare
    ends = [np.maximum(past_spare - cores, 0), first_spare, np.minimum(past_spare, cores), np.array(cores)]
    core, turn = np.zeros_like(position), np.zeros_like(position)
    first_core: Column | int = 0
    for end, extra in zip(ends, (1, 0, 1, 0), strict=True):
        reached = position >= 0
        which, within = np.divmod(position, np.maximum(share + extra, 1))
        np.copyto(core, first_core + which, where=reached)
        np.copyto(turn, within, where=reached)
        position = position - (end - first_core) * (share + extra)
        first_core = end
    return core, turn


def vector_chunks(table: Table, tiling: ResolvedTiling) -> pd.DataFrame:
    """Sub-core 0 takes the first half of a block's rows, rounded down; each works in chunks of ubCalcM rows."""
    heights, chunk_rows = np.maximum(table["singleCoreM"], 0), tiling.ubCalcM
    halves = np.column_stack([heights // 2, heights - heights // 2]).ravel()
    counts = ceil_div(halves, chunk_rows)
    require_block_count(
        int(counts.sum(dtype=float)),
        "tiling.ubCalcM",
        lambda count: Plural("{count:,} chunk", "{count:,} chunks", count),
    )
    half, chunk = expand(counts)
    block, sub_core = np.divmod(half, 2)
    first_row = sub_core * (heights[block] // 2) + chunk * chunk_rows
    width = table["singleCoreN"][block]
    return pd.DataFrame(
        {
            "core": table["core"][block],
            "step": table["step"][block],
            "subBlockIdx": sub_core,
            "firstRow": first_row,
            "curAivM": np.minimum(chunk_rows, halves[half] - chunk * chunk_rows),
            "curAivN": width,
            "offsetWorkspace": table["offsetWorkspace"][block] + first_row * width,
            "offsetY": table["offsetC"][block] + first_row * tiling.N,
        }
    )
