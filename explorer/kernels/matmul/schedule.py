"""Which core computes which tile, and the loop over K inside a tile."""

from collections.abc import Mapping

import numpy as np

from explorer.basics.arith import Column, ceil_div, expand
from explorer.basics.limits import require_block_count
from explorer.basics.messages import Message
from explorer.kernels.matmul.fields import TilingValues


def assign_tiles(tiling: TilingValues, cores: int) -> dict[str, Column]:
    """Tasks snake through bands of tiles, and go to the cores in turn."""
    axes = "nm" if tiling.swizzleDirection else "mn"
    banded, walked = (tiling.nTiles, tiling.mTiles) if tiling.swizzleDirection else (tiling.mTiles, tiling.nTiles)
    require_block_count(banded * walked)
    rounds, longer = divmod(banded * walked, cores)
    core, step = expand(rounds + (np.arange(cores) < longer))
    thickness = tiling.swizzleOffset
    band, within = np.divmod(step * cores + core, thickness * walked)
    along, across = np.divmod(within, np.minimum(thickness, banded - band * thickness))
    index = {axes[0]: band * thickness + across, axes[1]: np.where(band % 2, walked - 1 - along, along)}
    return {"core": core, "step": step, "mIdx": index["m"], "nIdx": index["n"]}


def loop_counts(depth: int, slab_depth: int, slice_depth: int) -> dict[str, int]:
    full_slabs, rest = divmod(depth, slab_depth)
    per_slab = ceil_div(slab_depth, slice_depth)
    slices = full_slabs * per_slab + ceil_div(rest, slice_depth)
    require_block_count(slices, "tiling.l0K", lambda count: Message("{count:,} L0 steps in each tile", count=count))
    return {"slabsPerTile": full_slabs + bool(rest), "slicesPerSlab": per_slab, "slicesPerTile": slices}


def slice_indices(tiles: Mapping[str, Column], turns: Column, tiling: TilingValues) -> dict[str, Column]:
    """The loop indices of slice `turns[i]` of tile i. A core's ping-pong runs on from tile to tile."""
    slab, part = np.divmod(turns, tiling.slicesPerSlab)
    return dict(tiles) | {
        "slab": slab,
        "slice": part,
        "l1Stage": (tiles["step"] * tiling.slabsPerTile + slab) % tiling.stages,
        "l0Stage": (tiles["step"] * tiling.slicesPerTile + turns) % tiling.stages,
    }
