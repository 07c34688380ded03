"""Which core computes which tile, and the loop over K inside a tile."""

from collections.abc import Mapping

import numpy as np

from explorer.basics.arith import Column, ceil_div, expand
from explorer.basics.limits import require_block_count
from explorer.basics.messages import Message


def deal_tiles(tiling: Mapping[str, int], cores: int) -> dict[str, Column]:
    """Tasks snake through bands of tiles, and go to the cores in turn."""
    axes = "nm" if tiling["swizzleDirection"] else "mn"
    banded, walked = (tiling[f"{axis}Tiles"] for axis in axes)
    require_block_count(banded * walked)
    rounds, longer = divmod(banded * walked, cores)
    core, step = expand(rounds + (np.arange(cores) < longer))
    thickness = tiling["swizzleOffset"]
    band, within = np.divmod(step * cores + core, thickness * walked)
    along, across = np.divmod(within, np.minimum(thickness, banded - band * thickness))
    index = {axes[0]: band * thickness + across, axes[1]: np.where(band % 2, walked - 1 - along, along)}
    return {"core": core, "step": step, "mIdx": index["m"], "nIdx": index["n"]}


def loop_counts(depth: int, tiling: Mapping[str, int]) -> dict[str, int]:
    full_slabs, rest = divmod(depth, tiling["l1K"])
    per_slab = ceil_div(tiling["l1K"], tiling["l0K"])
    slices = full_slabs * per_slab + ceil_div(rest, tiling["l0K"])
    require_block_count(slices, "tiling.l0K", lambda count: Message("{count:,} slices in each tile", count=count))
    return {"slabsPerTile": full_slabs + bool(rest), "slicesPerSlab": per_slab, "slicesPerTile": slices}


def slice_indices(tiles: Mapping[str, Column], turns: Column, tiling: Mapping[str, int]) -> dict[str, Column]:
    """The loop indices of slice `turns[i]` of tile i. A core's ping-pong runs on from tile to tile."""
    indices, turn = dict(tiles), turns
    slab, part = np.divmod(turn, tiling["slicesPerSlab"])
    return indices | {
        "slab": slab,
        "slice": part,
        "l1Stage": (indices["step"] * tiling["slabsPerTile"] + slab) % tiling["stages"],
        "l0Stage": (indices["step"] * tiling["slicesPerTile"] + turn) % tiling["stages"],
    }
