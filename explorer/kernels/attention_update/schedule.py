"""The two loops of each core, run as the tiling fields say, whether or not those agree with each other."""

import numpy as np

from explorer.basics.arith import Column, ceil_div, expand
from explorer.basics.limits import require_block_count
from explorer.basics.quantities import core_count
from explorer.kernels.attention_update.fields import WITH_LSE_KEY, WITHOUT_LSE_KEY
from explorer.kernels.attention_update.tiling import CoreShare, ResolvedTiling


def schedule(tiling: ResolvedTiling) -> dict[str, Column]:
    cores = tiling.usedCoreNum if tiling.tilingKey in (WITHOUT_LSE_KEY, WITH_LSE_KEY) else 0
    require_block_count(cores, "tiling.usedCoreNum", core_count)
    ordinary = _inner_passes(tiling, tiling.per_core) if cores > 1 else (0, 0, 1)
    last = _inner_passes(tiling, tiling.last_core) if cores else (0, 0, 1)
    require_block_count(max(cores - 1, 0) * ordinary[0] + last[0])

    is_last = np.arange(cores) == cores - 1
    blocks, full_passes, blocks_per_pass = (np.where(is_last, *pair) for pair in zip(last, ordinary, strict=True))
    core, step = expand(blocks)
    outer = np.minimum(step // blocks_per_pass[core], full_passes[core])
    return {"core": core, "step": step, "bshUbLoopNum": outer, "bshInLoopCount": step - outer * blocks_per_pass[core]}


def _inner_passes(tiling: ResolvedTiling, share: CoreShare) -> tuple[int, int, int]:
    """A core's blocks, its full outer passes, and the blocks in each of those."""
    outer_rows = min(tiling.perCorePerLoopCount, share.rows)
    full_passes = share.passes - 1
    if outer_rows < 1 or full_passes < 0:
        return 0, 0, 1
    inner_rows = min(tiling.bshInLoop, outer_rows)
    per_pass = ceil_div(outer_rows, inner_rows)
    in_last_pass = ceil_div(max(share.last_pass_rows, 0), inner_rows)
    return full_passes * per_pass + in_last_pass, full_passes, per_pass
