"""The resolved tiling of attention_update, under the vendor's names, and the UB buffers that it calls for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from explorer.basics.arith import align_up
from explorer.basics.messages import Message
from explorer.core.accesses.buffers import Buffer
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.attention_update.fields import LSE_PER_BLOCK, UB_BLOCK_BYTES, WITH_LSE_KEY


class CoreShare(NamedTuple):
    """The rows and outer passes of the last core, or of each other core. `prefix` starts the names of its fields."""

    prefix: Literal["perCore", "lastCore"]
    rows: int
    passes: int
    last_pass_rows: int


@dataclass(frozen=True)
class ResolvedTiling:
    """The tiling key and the fields of the struct."""

    tilingKey: int
    sp: int
    d: int
    usedCoreNum: int
    perCoreCount: int
    lastCoreCount: int
    perCoreLoops: int
    lastCoreLoops: int
    perCorePerLoopCount: int
    perCoreLastLoopCount: int
    lastCoreLastLoopCount: int
    bshInLoop: int

    @property
    def per_core(self) -> CoreShare:
        return CoreShare("perCore", self.perCoreCount, self.perCoreLoops, self.perCoreLastLoopCount)

    @property
    def last_core(self) -> CoreShare:
        return CoreShare("lastCore", self.lastCoreCount, self.lastCoreLoops, self.lastCoreLastLoopCount)


def elements_per_block(dtype: str) -> int:
    return UB_BLOCK_BYTES // DTYPES[dtype].size


def ub_bytes(tiling: ResolvedTiling, dtype: str) -> int:
    return sum(buffer.total_bytes for buffer in ub_buffers(tiling, dtype))


def ub_buffers(tiling: ResolvedTiling, dtype: str) -> Iterator[Buffer]:
    """Each core sizes its buffers for its own rows. These are the largest."""
    most_rows = max(tiling.perCoreCount if tiling.usedCoreNum > 1 else 0, tiling.lastCoreCount, 0)
    outer = min(tiling.perCorePerLoopCount, most_rows)
    inner, parts = min(tiling.bshInLoop, outer), tiling.sp
    lse_rows, width = align_up(outer, LSE_PER_BLOCK), align_up(tiling.d, elements_per_block(dtype))
    by_part = (Message("part (in a full pass)"), Message("row of the outer pass"))

    yield Buffer("lseUb", "float32", (parts, lse_rows), "UB", copies=2, axes=by_part)
    yield Buffer(
        "goUb",
        dtype,
        (parts * inner, width),
        "UB",
        copies=2,
        axes=(Message("row (the parts follow each other)"), Message("column (d)")),
    )
    if tiling.tilingKey == WITH_LSE_KEY:
        yield Buffer("lseOutUb", "float32", (lse_rows,), "UB", copies=2)
    yield Buffer(
        "outUb", dtype, (inner, width), "UB", copies=2, axes=(Message("row of the inner pass"), Message("column (d)"))
    )
    yield Buffer("weightUb", "float32", (parts, lse_rows), "UB", axes=by_part)
