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
        Message("Columns of x and of the uncompressed weight: the depth of the product, in elements.")
    )
    x1Format: Annotated[str, one_of("ND", "NZ")] = form_field(
        Message("How x lies in GM: row by row (ND), or in 16 × 32 fractals (NZ)."),
        "ND",
        group=_OPTIONS,
        options=("ND", "NZ"),
    )
    hasBias: Flag = form_field(Message("Whether a bfloat16 bias of N values is added."), False, group=_OPTIONS)
    weightScaleDim: Size | None = form_field(
        Message("Number of weight scales: N (one per column, the default) or 1 (one for the tensor)."),
        None,
        group=_OPTIONS,
    )
    Kb: Size | None = form_field(
        Message("Columns of the compressed weight. It must be half of Ka rounded up to 8."), None, group=_OPTIONS
    )

    @property
    def scale_count(self) -> int:
        return self.weightScaleDim or self.N

    @model_validator(mode="after")
    def _accepted_by_the_operator(self) -> Self:
        if self.Kb not in (None, compressed_width(self.Ka)):
            reason = Message(
                "must be {wanted}, half of Ka rounded up to 8, not {given}",
                wanted=compressed_width(self.Ka),
                given=self.Kb,
            )
            raise CaseError("Kb", reason, "kb-mismatch")
        for name in ("M", "N", "Ka"):
            if getattr(self, name) == 0:
                raise CaseError(
                    name, Message("must be at least 1: the operator refuses an empty tensor"), "empty-shape"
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
    baseM: Extent | None = form_field(Message("Rows of y in one block."), None)
    baseN: Extent | None = form_field(Message("Columns of y in one block."), None)
    usedCoreNum: Annotated[int, int_range(1, MAX_CORES)] | None = form_field(
        Message("Cube cores that share the blocks."), None
    )
    calOrder: Count | None = form_field(
        Message("Walk inside an L2 tile: 0 or 1 along the rows, 2 down the columns."), None
    )
    mTileBlock: Positive | None = form_field(Message("Height of an L2 tile, in blocks."), None, group=_L2)
    nTileBlock: Positive | None = form_field(Message("Width of an L2 tile, in blocks."), None, group=_L2)
    mTileCntL2: Count | None = form_field(Message("Number of L2 tiles along M."), None, group=_L2)
    nTileCntL2: Count | None = form_field(Message("Number of L2 tiles along N."), None, group=_L2)
    singleCoreM: Extent | None = form_field(
        Message("Rows from one block's origin to the next. Must equal baseM."), None, group=_L2
    )
    singleCoreN: Extent | None = form_field(
        Message("Columns between block origins. Must equal baseN."), None, group=_L2
    )
    baseK: Extent | None = form_field(Message("Depth of one piece in L0, in uncompressed elements."), None, group=_CUBE)
    singleCoreK: Extent | None = form_field(
        Message("Depth that one core handles, in elements. Must equal Ka."), None, group=_CUBE
    )
    stepKa: Extent | None = form_field(Message("baseK pieces of x in one load to L1."), None, group=_CUBE)
    stepKb: Extent | None = form_field(Message("baseK pieces of the weight in one load to L1."), None, group=_CUBE)
    depthA1: Extent | None = form_field(Message("baseM × baseK pieces of x that L1 holds."), None, group=_CUBE)
    depthB1: Extent | None = form_field(Message("baseN × baseK pieces of the weight that L1 holds."), None, group=_CUBE)
    stepM: Size | None = form_field(Message("baseM pieces in one load to L1. Must be 1."), None, group=_CUBE)
    stepN: Size | None = form_field(Message("baseN pieces in one load to L1. Must be 1."), None, group=_CUBE)
    dbL0A: Size | None = form_field(
        Message("Copies of the L0A buffer: 1, or 2 for double buffering."), None, group=_CUBE
    )
    dbL0B: Size | None = form_field(
        Message("Copies of the L0B buffer: 1, or 2 for double buffering."), None, group=_CUBE
    )
    dbL0C: Size | None = form_field(
        Message("Copies of the L0C buffer: 1, or 2 for double buffering."), None, group=_CUBE
    )
    ubCalcM: Positive | None = form_field(Message("Rows that a vector sub-core scales at a time."), None, group=_VECTOR)
    ubCalcN: Count | None = form_field(Message("Columns that its UB buffers are sized for."), None, group=_VECTOR)
    needUbBuffer: Count | None = form_field(
        Message("Scratch space for dequantising, in bytes of UB."), None, group=_VECTOR
    )
    M: Extent | None = form_field(Message("The kernel's copy of M, in rows."), None, group=_REST)
    N: Extent | None = form_field(Message("The kernel's copy of N, in columns."), None, group=_REST)
    Ka: Extent | None = form_field(Message("The kernel's copy of Ka, in elements."), None, group=_REST)
    Kb: Extent | None = form_field(Message("The kernel's copy of Kb, in compressed elements."), None, group=_REST)
    weightScaleDim: Count | None = form_field(
        Message("Number of weight scales; 1 selects per-tensor scaling."), None, group=_REST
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
        form_field(Message("A struct word that is kept but changes no block or offset."), None, group=_REST),
    )
    for name, _ in _WORDS
    if name not in _ModelledTiling.model_fields
}
Tiling = create_model("Tiling", __base__=_ModelledTiling, **_CARRIED)
