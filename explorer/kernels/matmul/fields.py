"""The fields of a matmul case, and its formulas."""

from dataclasses import dataclass
from typing import Annotated

from explorer.basics.fields import INT32_MAX, Section, form_field, int_range
from explorer.basics.messages import Message

Extent = Annotated[int, int_range(1, INT32_MAX)]
TileSide = Annotated[int, int_range(1, 2**20)]
_ORDER = Message("Buffers and tile order")


class Problem(Section):
    M: Extent = form_field(Message("Rows of a and of c."))
    N: Extent = form_field(Message("Columns of b and of c."))
    K: Extent = form_field(Message("Columns of a and rows of b. This is the axis that is summed over."))


class Tiling(Section):
    l1M: TileSide | None = form_field(Message("Rows of one output tile; a multiple of 16."), None)
    l1N: TileSide | None = form_field(Message("Columns of one output tile; a multiple of 16."), None)
    l1K: TileSide | None = form_field(
        Message("Length of an L1 step: the part of K that L1 holds, in elements; a multiple of 16."), None
    )
    l0K: TileSide | None = form_field(
        Message("Length of an L0 step: the part of an L1 step that one Mmad computes, in elements."), None
    )
    stages: Annotated[int, int_range(1, 16)] | None = form_field(
        Message("Copies of each L1, L0A and L0B buffer; 2 is double buffering."), None, group=_ORDER
    )
    swizzleOffset: Extent | None = form_field(
        Message("Width of a band, in tiles. The tiles are visited band by band, in snake order."), None, group=_ORDER
    )
    swizzleDirection: Annotated[int, int_range(0, 1)] | None = form_field(
        Message("With 0, a band consists of rows of tiles. With 1, it consists of columns of tiles."),
        None,
        group=_ORDER,
    )


@dataclass(frozen=True)
class TilingValues:
    """The resolved tiling, and the loop counts that follow from it."""

    l1M: int
    l1N: int
    l1K: int
    l0K: int
    stages: int
    swizzleOffset: int
    swizzleDirection: int
    mTiles: int
    nTiles: int
    slabsPerTile: int
    slicesPerSlab: int
    slicesPerTile: int


DEFAULT_TILING = {"l1M": 128, "l1N": 256, "l1K": 256, "l0K": 64, "stages": 2, "swizzleOffset": 3, "swizzleDirection": 0}

TILE_FORMULAS = {
    "mActual": "Min(l1M, M - mIdx * l1M)",
    "nActual": "Min(l1N, N - nIdx * l1N)",
    "mRound": "AlignUp(mActual, 16)",
    "nRound": "AlignUp(nActual, 16)",
    "offsetA": "mIdx * l1M * K",
    "offsetB": "nIdx * l1N",
    "offsetC": "mIdx * l1M * N + nIdx * l1N",
}

# These also see the loop indices `slab` and `slice`.
LOOP_FORMULAS = {
    "kOffset": "slab * l1K",
    "kActual": "Min(l1K, K - kOffset)",
    "kRound": "AlignUp(kActual, 16)",
    "gmOffsetA": "offsetA + kOffset",
    "gmOffsetB": "offsetB + kOffset * N",
    "kPartOffset": "slice * l0K",
    "kPartActual": "Min(l0K, kActual - kPartOffset)",
    "kPartRound": "AlignUp(kPartActual, 16)",
    "l1OffsetA": "kPartOffset * mRound",
    "l1OffsetB": "kPartOffset * 16",
    "mmadM": "mRound",
    "mmadK": "kPartActual",
    "initC": "slab == 0 && slice == 0",
}

MEANINGS = {
    "mTiles": Message("Number of tiles along M."),
    "nTiles": Message("Number of tiles along N."),
    "slabsPerTile": Message("Number of L1 steps in one tile."),
    "slicesPerSlab": Message("Number of L0 steps (Mmad calls) in one full L1 step."),
    "slicesPerTile": Message("Number of L0 steps (Mmad calls) in one tile."),
    "mIdx": Message("The tile's row in the grid of output tiles."),
    "nIdx": Message("The tile's column in the grid of output tiles."),
    "mActual": Message("Rows in this tile."),
    "nActual": Message("Columns in this tile."),
    "mRound": Message("Rows of the tile on chip, padding included."),
    "nRound": Message("Columns of the tile on chip, padding included."),
    "offsetA": Message("Start in a, in elements."),
    "offsetB": Message("Start in b, in elements."),
    "offsetC": Message("Start in c, in elements."),
    "kOffset": Message("Start of the L1 step along K, in elements."),
    "kActual": Message("Length of the L1 step along K, in elements."),
    "kRound": Message("Rows of b in L1 in this L1 step, padding included."),
    "gmOffsetA": Message("Start of the L1 step in a, in elements."),
    "gmOffsetB": Message("Start of the L1 step in b, in elements."),
    "kPartOffset": Message("Start of the L0 step within its L1 step, in elements along K."),
    "kPartActual": Message("Length of the L0 step along K, in elements."),
    "kPartRound": Message("Length of the L0 step in L0A and L0B, padding included."),
    "l1OffsetA": Message("Start of the L0 step in the L1 buffer of a, in elements."),
    "l1OffsetB": Message("Start of the L0 step in the L1 buffer of b, in elements."),
    "mmadM": Message("Mmad's m, in rows. 1 switches it to GEMV."),
    "mmadK": Message("Mmad's k, in elements."),
    "initC": Message(
        "Mmad's cmatrixInitVal. If it is 0, the product is added to L0C. Otherwise the sum starts from zero."
    ),
}
