"""The fields of an attention_update case, and the struct that carries its tiling."""

from typing import Annotated, Self

import numpy as np
from pydantic import model_validator

from explorer.basics.errors import CaseError
from explorer.basics.fields import Count, Int, Positive, Section, form_field, int_range
from explorer.basics.messages import Message
from explorer.hardware.dtypes import DTypeName
from explorer.hardware.structs import TilingStruct

GO_DTYPES = ("float32", "float16", "bfloat16")
MAX_PARTS = 16
MAX_WIDTH = 512
MAX_ROWS = 2**47
UB_BLOCK_BYTES = 32
LSE_PER_BLOCK = 8
EMPTY_KEY, WITHOUT_LSE_KEY, WITH_LSE_KEY = 10000, 20000, 20001

Rows = Annotated[int, int_range(0, MAX_ROWS)]
TileRows = Annotated[int, int_range(1, MAX_ROWS)]
# What is left for the last core or pass goes below zero in a wrong split.
Remainder = Annotated[int, int_range(-MAX_ROWS, MAX_ROWS)]


class Problem(Section):
    bsh: Rows = form_field(Message("Rows to merge: batch × sequence × heads."))
    d: Int = form_field(Message("Elements in one row of go and of out: a multiple of 8, up to 512."))
    sp: Int = form_field(Message("Number of parts that the keys were split into: 1 to 16."))
    updateType: Int = form_field(Message("0 writes only out; 1 also writes the merged lse."), 0, options=("0", "1"))
    dtype: DTypeName = form_field(
        Message("Element type of go and out. lse is always float32."), "float16", options=GO_DTYPES
    )

    @property
    def tiling_key(self) -> int:
        return WITHOUT_LSE_KEY + self.updateType if self.bsh else EMPTY_KEY

    @model_validator(mode="after")
    def _accepted_by_the_operator(self) -> Self:
        if self.dtype not in GO_DTYPES:
            reason = Message("must be float32, float16 or bfloat16, not {given}", given=self.dtype)
            raise CaseError("dtype", reason, "dtype")
        if self.d not in range(8, MAX_WIDTH + 1, 8):
            reason = Message("must be a multiple of 8 from 8 to {limit}, not {given}", limit=MAX_WIDTH, given=self.d)
            raise CaseError("d", reason, "d")
        if self.updateType not in (0, 1):
            raise CaseError("updateType", Message("must be 0 or 1, not {given}", given=self.updateType), "updateType")
        if not 1 <= self.sp <= MAX_PARTS:
            reason = Message("must be from 1 to {limit}, not {given}", limit=MAX_PARTS, given=self.sp)
            raise CaseError("sp", reason, "sp")
        return self


_TAILS = Message("Loop counts and tails")
_REST = Message("Other fields")


class Tiling(Section):
    usedCoreNum: Rows | None = form_field(Message("Number of vector cores that the rows are split between."), None)
    perCoreCount: Rows | None = form_field(Message("Rows of each core except the last."), None)
    perCorePerLoopCount: TileRows | None = form_field(
        Message("Rows in a full outer pass. An outer pass computes the weights from lse."), None
    )
    bshInLoop: TileRows | None = form_field(
        Message("Rows in a full inner pass. An inner pass computes the weighted sum of go."), None
    )
    lastCoreCount: Remainder | None = form_field(Message("Rows of the last core."), None, group=_TAILS)
    perCoreLoops: Rows | None = form_field(
        Message("Number of outer passes on each core except the last."), None, group=_TAILS
    )
    lastCoreLoops: Rows | None = form_field(Message("Number of outer passes on the last core."), None, group=_TAILS)
    perCoreLastLoopCount: Remainder | None = form_field(
        Message("Rows in the last outer pass of each core except the last."), None, group=_TAILS
    )
    lastCoreLastLoopCount: Remainder | None = form_field(
        Message("Rows in the last outer pass of the last core."), None, group=_TAILS
    )
    sp: Positive | None = form_field(
        Message("The value of sp that the kernel receives: the number of parts."), None, group=_REST
    )
    d: Positive | None = form_field(Message("The value of d that the kernel receives, in elements."), None, group=_REST)
    tilingKey: Count | None = form_field(
        Message("Selects the kernel: 20000 without the merged lse, 20001 with it, 10000 for no rows."),
        None,
        group=_REST,
    )


FIELDS = (
    *("sp", "d", "usedCoreNum", "perCoreCount", "lastCoreCount", "perCoreLoops", "lastCoreLoops"),
    *("perCorePerLoopCount", "perCoreLastLoopCount", "lastCoreLastLoopCount", "bshInLoop"),
)
STRUCT = TilingStruct(
    "AttentionUpdateTilingData",
    (WITHOUT_LSE_KEY, WITH_LSE_KEY, EMPTY_KEY),
    np.dtype([(name, "<u8") for name in FIELDS]),
)
