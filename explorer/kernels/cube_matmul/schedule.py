"""Which core computes which block of c, and in which order."""

import numpy as np

from explorer.basics.arith import Column, ceil_div, expand
from explorer.basics.errors import CaseError
from explorer.basics.limits import MAX_CORES, require_block_count
from explorer.basics.messages import Message
from explorer.cube.operands import Operand
from explorer.cube.problem import CubeProblem
from explorer.cube.tiling import CubeTiling


def assign_blocks(problem: CubeProblem, tiling: CubeTiling, a: Operand, b: Operand) -> dict[str, Column]:
    require_block_count(problem.batch * _blocks_along(a) * _blocks_along(b))
    down, across = tiling.share_counts(problem.M, problem.N)
    core, batch_index, share = _assign_shares(problem, down * across, tiling.usedCoreNum)
    column, row = np.divmod(share, down)
    heights, widths = _blocks_in_shares(a, row), _blocks_in_shares(b, column)
    visit, turn = expand(heights * widths)
    if a.is_outer:
        m_block, n_block = _walk(turn, heights[visit], widths[visit], a.step)
    else:
        n_block, m_block = _walk(turn, widths[visit], heights[visit], b.step)
    cores = core[visit]
    return {
        "core": cores,
        "step": expand(np.bincount(cores))[1],
        "batchIndex": batch_index[visit],
        "mCoreIndex": row[visit],
        "nCoreIndex": column[visit],
        "mBlock": m_block,
        "nBlock": n_block,
    }


def _blocks_along(operand: Operand) -> int:
    whole_shares, rest = divmod(operand.side, operand.share)
    return whole_shares * ceil_div(operand.share, operand.base) + ceil_div(rest, operand.base)


def _blocks_in_shares(operand: Operand, indices: Column) -> Column:
    return ceil_div(np.minimum(operand.share, operand.side - indices * operand.share), operand.base)


def _assign_shares(problem: CubeProblem, shares: int, launched: int) -> tuple[Column, Column, Column]:
    """The core, batch and share of each visit to a share. A core goes through all its shares for each batch."""
    if (cores := min(launched, shares)) > MAX_CORES:
        reason = Message(
            "this plan would use {cores:,} cores, but the limit is {limit:,}. Use larger shares, or set launch to loop",
            cores=cores,
            limit=MAX_CORES,
        )
        raise CaseError("tiling.usedCoreNum", reason)
    counts = ceil_div((shares if problem.launch == "loop" else cores) - np.arange(cores), cores)
    core, visit = expand(counts * problem.batch)
    batch_index, turn = np.divmod(visit, counts[core])
    return core, batch_index, core + turn * cores


def _walk(turn: Column, outer_count: Column, middle_count: Column, group_size: int) -> tuple[Column, Column]:
    """The loops over a share are: groups along one side, every block of the other side, the group's members."""
    group, within = np.divmod(turn, group_size * middle_count)
    middle, member = np.divmod(within, np.minimum(group_size, outer_count - group * group_size))
    return group * group_size + member, middle
