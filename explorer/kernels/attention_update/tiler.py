"""The host tiler. A given field is kept, and every later choice follows from it."""

from collections.abc import Mapping

from explorer.basics.arith import align_down, align_up, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.hardware.chips import Hardware
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.attention_update.fields import LSE_PER_BLOCK, UB_BLOCK_BYTES, Problem
from explorer.kernels.attention_update.tiling import ResolvedTiling

SYSTEM_WORKSPACE_BYTES = 16 * 2**20


def host_tiling(problem: Problem, hardware: Hardware, given: Mapping[str, int]) -> ResolvedTiling:
    parts, width = given.get("sp", problem.sp), given.get("d", problem.d)
    outer, inner = pass_sizes(parts, width, problem.dtype, hardware.ubSize)
    # A hand-set size goes on with the smallest passes, and the checker reports what does not fit.
    if inner < 1 and not given.keys() & {"sp", "d", "perCorePerLoopCount", "bshInLoop"}:
        reason = Message(
            "{size} bytes are not enough for one row of {parts} parts with d = {width}",
            size=hardware.ubSize,
            parts=parts,
            width=width,
        )
        raise CaseError("hardware.ubSize", reason, "ub-too-small")
    outer = given.get("perCorePerLoopCount", max(outer, 1))

    share = given.get("perCoreCount", ceil_div(problem.bsh, given.get("usedCoreNum") or hardware.vectorCores))
    cores = given.get("usedCoreNum", cores_needed(problem.bsh, share))
    last_share = given.get("lastCoreCount", problem.bsh - (cores - 1) * share)
    passes = given.get("perCoreLoops", passes_needed(share, outer))
    last_passes = given.get("lastCoreLoops", passes_needed(last_share, outer))
    return ResolvedTiling(
        tilingKey=given.get("tilingKey", problem.tiling_key),
        sp=parts,
        d=width,
        usedCoreNum=cores,
        perCoreCount=share,
        lastCoreCount=last_share,
        perCoreLoops=passes,
        lastCoreLoops=last_passes,
        perCorePerLoopCount=outer,
        perCoreLastLoopCount=given.get("perCoreLastLoopCount", share - (passes - 1) * outer),
        lastCoreLastLoopCount=given.get("lastCoreLastLoopCount", last_share - (last_passes - 1) * outer),
        bshInLoop=given.get("bshInLoop", min(max(inner, 1), outer)),
    )


def passes_needed(rows: int, per_pass: int) -> int:
    return max(ceil_div(rows, per_pass), 0)


def cores_needed(rows: int, share: int) -> int:
    return ceil_div(rows, share) if rows and share else 1


def pass_sizes(parts: int, width: int, dtype: str, ub_size: int) -> tuple[int, int]:
    """Rows in the host's outer and inner pass: as many whole rows as fit, then more lse rows in what is left."""
    budget = ub_size - parts * UB_BLOCK_BYTES
    go_row_bytes = 2 * (parts + 1) * align_up(width * DTYPES[dtype].size, UB_BLOCK_BYTES)
    lse_row_bytes = 12 * parts + 8
    whole_rows = max(budget // (go_row_bytes + lse_row_bytes), 0)
    if not whole_rows:
        return 0, 0
    lse_rows = (budget - whole_rows * go_row_bytes) // lse_row_bytes
    outer = align_down(lse_rows, LSE_PER_BLOCK) or lse_rows
    return outer, min(whole_rows, outer)
