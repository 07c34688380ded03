"""The host tiler. A given field is kept, and every later choice follows from it."""

from collections.abc import Iterator, Mapping

from explorer.basics.arith import align_down, align_up, ceil_div
from explorer.basics.errors import CaseError
from explorer.core.accesses.buffers import Buffer
from explorer.hardware.chips import Hardware
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.attention_update.fields import FIELDS, LSE_PER_BLOCK, UB_BLOCK_BYTES, WITH_LSE_KEY, Problem

SYSTEM_WORKSPACE_BYTES = 16 * 2**20
Fields = Mapping[str, int]


def host_tiling(problem: Problem, hardware: Hardware, given: Fields) -> dict[str, int]:
    fields = dict(given)
    choose = fields.setdefault
    choose("tilingKey", problem.tiling_key)
    outer, inner = pass_sizes(choose("sp", problem.sp), choose("d", problem.d), problem.dtype, hardware.ubSize)
    # A hand-set size goes on with the smallest passes, and the checker reports what does not fit.
    if inner < 1 and not given.keys() & {"sp", "d", "perCorePerLoopCount", "bshInLoop"}:
        reason = f"{hardware.ubSize} bytes are too few for one row of {problem.sp} parts with d = {problem.d}"
        raise CaseError("hardware.ubSize", reason, "ub-too-small")
    outer = choose("perCorePerLoopCount", max(outer, 1))
    choose("bshInLoop", min(max(inner, 1), outer))

    share = choose("perCoreCount", ceil_div(problem.bsh, given.get("usedCoreNum") or hardware.vectorCores))
    cores = choose("usedCoreNum", cores_needed(problem.bsh, share))
    choose("lastCoreCount", problem.bsh - (cores - 1) * share)
    for core in ("perCore", "lastCore"):
        rows = fields[f"{core}Count"]
        loops = choose(f"{core}Loops", max(ceil_div(rows, outer), 0))
        choose(f"{core}LastLoopCount", rows - (loops - 1) * outer)

    ordered = {name: fields[name] for name in ("tilingKey", *FIELDS)}
    ub_bytes = sum(buffer.total_bytes for buffer in ub_buffers(fields, problem.dtype))
    return ordered | {"ubBytes": ub_bytes, "workspaceSize": SYSTEM_WORKSPACE_BYTES}


def cores_needed(rows: int, share: int) -> int:
    return ceil_div(rows, share) if rows and share else 1


def elements_per_block(dtype: str) -> int:
    return UB_BLOCK_BYTES // DTYPES[dtype].size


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


def ub_buffers(tiling: Fields, dtype: str) -> Iterator[Buffer]:
    """Each core sizes its buffers for its own rows. These are the largest."""
    most_rows = max(tiling["perCoreCount"] if tiling["usedCoreNum"] > 1 else 0, tiling["lastCoreCount"], 0)
    outer = min(tiling["perCorePerLoopCount"], most_rows)
    inner, parts = min(tiling["bshInLoop"], outer), tiling["sp"]
    lse_rows, width = align_up(outer, LSE_PER_BLOCK), align_up(tiling["d"], elements_per_block(dtype))
    by_part = ("part (in a full pass)", "row of the outer pass")

    yield Buffer("lseUb", "float32", (parts, lse_rows), "UB", copies=2, axes=by_part)
    yield Buffer("goUb", dtype, (parts * inner, width), "UB", copies=2, axes=("row, part after part", "column (d)"))
    if tiling["tilingKey"] == WITH_LSE_KEY:
        yield Buffer("lseOutUb", "float32", (lse_rows,), "UB", copies=2)
    yield Buffer("outUb", dtype, (inner, width), "UB", copies=2, axes=("row of the inner pass", "column (d)"))
    yield Buffer("weightUb", "float32", (parts, lse_rows), "UB", axes=by_part)
