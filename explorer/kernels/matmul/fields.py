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
    K: Extent = form_field(Message("Columns of a and rows of b: the depth of the product, in elements."))


class Tiling(Section):
    l1M: TileSide | None = form_field(Message("Rows of one output tile; a multiple of 16."), None)
    l1N: TileSide | None = form_field(Message("Columns of one output tile; a multiple of 16."), None)
    l1K: TileSide | None = form_field(
        Message("Depth of a slab, the part of K that L1 holds, in elements; a multiple of 16."), None
    )
    l0K: TileSide | None = form_field(
        Message("Depth of a slice, the part of a slab that one Mmad takes, in elements."), None
    )
    stages: Annotated[int, int_range(1, 16)] | None = form_field(
        Message("Copies of each L1, L0A and L0B buffer; 2 is double buffering."), None, group=_ORDER
    )
    swizzleOffset: Extent | None = form_field(
        Message("Thickness of a band of the snake walk, in tiles."), None, group=_ORDER
    )
    swizzleDirection: Annotated[int, int_range(0, 1)] | None = form_field(
        Message("0 makes bands of tile rows, and 1 bands of tile columns."), None, group=_ORDER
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
    "mTiles": "Tiles down c.",
    "nTiles": "Tiles across c.",
    "slabsPerTile": "Loads into L1 for one tile.",
    "slicesPerSlab": "Mmad calls for one full slab.",
    "slicesPerTile": "Mmad calls for one tile.",
    "mIdx": "The tile's row in the grid of output tiles.",
    "nIdx": "The tile's column in the grid of output tiles.",
    "mActual": "Rows in this tile.",
    "nActual": "Columns in this tile.",
    "mRound": "Rows of the tile on chip, padding included.",
    "nRound": "Columns of the tile on chip, padding included.",
    "offsetA": "Start in a, in elements.",
    "offsetB": "Start in b, in elements.",
    "offsetC": "Start in c, in elements.",
    "kOffset": "Where the slab starts along K, in elements.",
    "kActual": "Depth of the slab, in elements.",
    "kRound": "Rows of the slab of b in L1, padding included.",
    "gmOffsetA": "Start of the slab in a, in elements.",
    "gmOffsetB": "Start of the slab in b, in elements.",
    "kPartOffset": "Where the slice starts inside its slab, in elements along K.",
    "kPartActual": "Depth of the slice, in elements.",
    "kPartRound": "Depth of the slice in L0A and L0B, padding included.",
    "l1OffsetA": "Start of the slice in a's L1 buffer, in elements.",
    "l1OffsetB": "Start of the slice in b's L1 buffer, in elements.",
    "mmadM": "Mmad's m, in rows. 1 switches it to GEMV.",
    "mmadK": "Mmad's k, in elements.",
    "initC": "Mmad's cmatrixInitVal: not 0 starts from zero, and 0 adds to L0C.",
}
