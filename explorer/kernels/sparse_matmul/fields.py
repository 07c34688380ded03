"""The fields of a sparse_matmul case, and the struct that carries its tiling."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import create_model, model_validator

from explorer.basics.arith import align_up
from explorer.basics.errors import CaseError
from explorer.basics.fields import INT32_MAX, Count, Flag, Int, Positive, Section, form_field, int_range, one_of
from explorer.basics.limits import MAX_CORES
from explorer.basics.messages import Message
from explorer.cube.tiling import FIELD_NAMES
from explorer.hardware.structs import TilingStruct

Size = Annotated[int, int_range(0, INT32_MAX)]
Extent = Annotated[int, int_range(1, INT32_MAX)]
_OPTIONS = Message("Formats, scales and bias")


def compressed_width(depth: int) -> int:
    return align_up(depth, 8) // 2


class Problem(Section):
    M: Size = form_field(Message("Rows of x and of y."))
    N: Size = form_field(Message("Columns of y, which are the rows of the weight."))
    Ka: Size = form_field(
        Message("Columns of x and of the uncompressed weight. This is the length of the reduction axis, in elements.")
    )
    x1Format: Annotated[str, one_of("ND", "NZ")] = form_field(
        Message("The format of x in GM: row by row (ND), or in 16 × 32 fractals (NZ)."),
        "ND",
        group=_OPTIONS,
        options=("ND", "NZ"),
    )
    hasBias: Flag = form_field(Message("Whether a bfloat16 bias of N values is added."), False, group=_OPTIONS)
    weightScaleDim: Size | None = form_field(
        Message("The number of weight scales: N for one per column (the default), or 1 for one per tensor."),
        None,
        group=_OPTIONS,
    )
    Kb: Size | None = form_field(
        Message("Columns of the compressed weight. It must equal AlignUp(Ka, 8) / 2."), None, group=_OPTIONS
    )

    @property
    def scale_count(self) -> int:
        return self.weightScaleDim or self.N

    @model_validator(mode="after")
    def _accepted_by_the_operator(self) -> Self:
        if self.Kb not in (None, compressed_width(self.Ka)):
            reason = Message(
                "must be AlignUp(Ka, 8) / 2 = {wanted}, not {given}",
                wanted=compressed_width(self.Ka),
                given=self.Kb,
            )
            raise CaseError("Kb", reason, "kb-mismatch")
        for name in ("M", "N", "Ka"):
            if getattr(self, name) == 0:
                raise CaseError(
                    name,
                    Message("must be at least 1, because the operator does not accept an empty tensor"),
                    "empty-shape",
                )
        if self.weightScaleDim not in (None, 1, self.N):
            reason = Message("must be N ({columns}) or 1, not {given}", columns=self.N, given=self.weightScaleDim)
            raise CaseError("weightScaleDim", reason)
        return self


_L2 = Message("L2 tiles")
_CUBE = Message("L1 and L0")
_VECTOR = Message("Vector stage")
_REST = Message("Other struct fields")


class _ModelledTiling(Section):
    baseM: Extent | None = form_field(Message("Rows of y in one base block."), None)
    baseN: Extent | None = form_field(Message("Columns of y in one base block."), None)
    usedCoreNum: Annotated[int, int_range(1, MAX_CORES)] | None = form_field(
        Message("The number of cube cores that the base blocks are assigned to."), None
    )
    calOrder: Count | None = form_field(
        Message("The order of the base blocks in an L2 tile: 0 or 1 for row by row, 2 for column by column."), None
    )
    mTileBlock: Positive | None = form_field(Message("The height of an L2 tile, in base blocks."), None, group=_L2)
    nTileBlock: Positive | None = form_field(Message("The width of an L2 tile, in base blocks."), None, group=_L2)
    mTileCntL2: Count | None = form_field(Message("Number of L2 tiles along M."), None, group=_L2)
    nTileCntL2: Count | None = form_field(Message("Number of L2 tiles along N."), None, group=_L2)
    singleCoreM: Extent | None = form_field(
        Message("The distance between the starts of two base blocks, in rows. It must equal baseM."), None, group=_L2
    )
    singleCoreN: Extent | None = form_field(
        Message("The distance between the starts of two base blocks, in columns. It must equal baseN."), None, group=_L2
    )
    baseK: Extent | None = form_field(
        Message("The length of one L0 step along K, in uncompressed elements."), None, group=_CUBE
    )
    singleCoreK: Extent | None = form_field(
        Message("The length along K that one core computes, in elements. It must equal Ka."), None, group=_CUBE
    )
    stepKa: Extent | None = form_field(Message("The number of L0 steps in one L1 step of x."), None, group=_CUBE)
    stepKb: Extent | None = form_field(
        Message("The number of L0 steps in one L1 step of the weight."), None, group=_CUBE
    )
    depthA1: Extent | None = form_field(
        Message("The number of baseM × baseK pieces of x that L1 can hold."), None, group=_CUBE
    )
    depthB1: Extent | None = form_field(
        Message("The number of baseN × baseK pieces of the weight that L1 can hold."), None, group=_CUBE
    )
    stepM: Size | None = form_field(
        Message("The number of base blocks along M in one load to L1. It must be 1."), None, group=_CUBE
    )
    stepN: Size | None = form_field(
        Message("The number of base blocks along N in one load to L1. It must be 1."), None, group=_CUBE
    )
    dbL0A: Size | None = form_field(
        Message("The number of buffers in L0A: 1, or 2 for double buffering."), None, group=_CUBE
    )
    dbL0B: Size | None = form_field(
        Message("The number of buffers in L0B: 1, or 2 for double buffering."), None, group=_CUBE
    )
    dbL0C: Size | None = form_field(
        Message("The number of buffers in L0C: 1, or 2 for double buffering."), None, group=_CUBE
    )
    ubCalcM: Positive | None = form_field(
        Message("The number of rows that a vector core scales at a time."), None, group=_VECTOR
    )
    ubCalcN: Count | None = form_field(
        Message("The number of columns that the UB buffers are allocated for."), None, group=_VECTOR
    )
    needUbBuffer: Count | None = form_field(
        Message("The temporary space in UB for dequantisation, in bytes."), None, group=_VECTOR
    )
    M: Extent | None = form_field(Message("The struct's copy of M."), None, group=_REST)
    N: Extent | None = form_field(Message("The struct's copy of N."), None, group=_REST)
    Ka: Extent | None = form_field(Message("The struct's copy of Ka."), None, group=_REST)
    Kb: Extent | None = form_field(Message("The struct's copy of Kb, in compressed elements."), None, group=_REST)
    weightScaleDim: Count | None = form_field(
        Message("The number of weight scales. 1 selects per-tensor scaling."), None, group=_REST
    )
    xScaleDim: Count | None = form_field(Message("Number of x scales. The kernel ignores it."), None, group=_REST)


_PARAMETERS = "xScaleDim weightScaleDim ubCalcM ubCalcN needUbBuffer biasDtype isMClash isNClash"
_CUBE_TILING = " ".join(FIELD_NAMES)
_L2_TILING = "mTileCntL2 nTileCntL2 mTileBlock nTileBlock calOrder reserve"
_WORDS = [
    (name, kind)
    for names, kind in ((_PARAMETERS, "<u4"), (_CUBE_TILING, "<i4"), (_L2_TILING, "<u4"))
    for name in names.split()
]
STRUCT = TilingStruct("Sparse4to2QuantMatmulTilingData", (0,), np.dtype(_WORDS), word_bytes=4)

# A decoded struct is a valid tiling as it stands, so the words that change nothing here are accepted too.
_CARRIED: dict[str, Any] = {
    name: (
        Int | None,
        form_field(Message("This field is kept in the struct, but has no effect on the plan."), None, group=_REST),
    )
    for name, _ in _WORDS
    if name not in _ModelledTiling.model_fields
}
Tiling = create_model("Tiling", __base__=_ModelledTiling, **_CARRIED)
