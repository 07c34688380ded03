"""The loops of each core: one block is one load into UB and one store."""

import math

import numpy as np

from explorer.basics.arith import Column, expand
from explorer.basics.limits import require_block_count
from explorer.basics.quantities import core_count
from explorer.kernels.slice.routes import Family
from explorer.kernels.slice.tiler import Tiler


def schedule(tiler: Tiler) -> dict[str, Column]:
    count = max(tiler.tiling.realCoreNum, 0) if tiler.copies else 0
    require_block_count(count, counted=core_count)
    cores = np.arange(count)
    if not count or tiler.family == Family.SMALL:
        short = (cores >= tiler.tiling.mainCoreNum).astype(np.int64)
        return {"core": cores, "step": np.zeros_like(cores), "isTail": short} | (
            {} if tiler.key == 400 else dict.fromkeys(("isTailCore", "outerLoop", "piece"), cores)
        )

    # Key 150 takes the last core for the short one; the others count along the split axis.
    group = count if tiler.key == 150 else tiler.cores_per_split
    is_short = ((cores % group == group - 1) & (tiler.tiling.blkTailFactor != 0)).astype(np.int64)
    populations = count - int(is_short.sum()), int(is_short.sum())
    loops = [_loops(tiler, bool(short)) if present else (0, 0, 0) for short, present in enumerate(populations)]
    require_block_count(sum(size * outer * pieces for size, (outer, _, pieces) in zip(populations, loops, strict=True)))

    outer, full, pieces = np.array(loops)[is_short].T
    core, step = expand(outer * pieces)
    outer_loop, piece = np.divmod(step, pieces[core])
    return {
        "core": core,
        "step": step,
        "isTailCore": is_short[core],
        "outerLoop": outer_loop,
        "piece": piece,
        "isTail": (piece == full[core]).astype(np.int64),
    }


def _loops(tiler: Tiler, is_short: bool) -> tuple[int, int, int]:
    """A core's outer indices, and for each of them its full pieces and all its pieces."""
    tiling, sizes = tiler.tiling, tiler.geometry.sizes
    owned = max(tiling.blkTailFactor if is_short else tiling.blkFactor, 0)
    if tiling.splits_share_axis:
        outer, length, tail = 1, owned, tiling.ubTailTailFactor if is_short else tiling.ubTailFactor
    else:
        outer = owned * math.prod(sizes[tiling.blkIndex + 1 : tiling.ubIndex])
        length, tail = sizes[tiling.ubIndex], tiling.ubTailFactor
    full = length // tiling.ubFactor
    pieces = full + (tail != 0 if tiler.key == 101 else tail > 0)
    return (outer, full, pieces) if outer and pieces else (0, 0, 0)
