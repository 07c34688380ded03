"""The resolved tiling of sparse_matmul, under the vendor's names and in the order in which the host chooses it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Axis(NamedTuple):
    """The fields that cut y along M or along N. `tile_size` and `blocks` count blocks."""

    name: Literal["m", "n"]
    base: int
    pitch: int
    tile_size: int
    tiles: int
    blocks: int

    @property
    def last_tile(self) -> int:
        """Blocks in the last L2 tile. Negative if there are too many tiles."""
        return self.blocks - (self.tiles - 1) * self.tile_size


@dataclass(frozen=True)
class ProblemCopy:
    """The kernel's copy of the problem."""

    M: int
    xScaleDim: int
    N: int
    Ka: int
    Kb: int
    singleCoreK: int
    weightScaleDim: int
    isBias: int
    biasDtype: int


@dataclass(frozen=True)
class OutputSplit:
    """The blocks and L2 tiles of y, and the cores that share them."""

    baseM: int
    singleCoreM: int
    baseN: int
    singleCoreN: int
    usedCoreNum: int
    calOrder: int
    isMClash: int
    isNClash: int
    mTileBlock: int
    mTileCntL2: int
    mTotalCnt: int
    nTileBlock: int
    nTileCntL2: int
    nTotalCnt: int
    mBaseTail: int
    nBaseTail: int
    workspaceSize: int

    @property
    def m_axis(self) -> Axis:
        return Axis("m", self.baseM, self.singleCoreM, self.mTileBlock, self.mTileCntL2, self.mTotalCnt)

    @property
    def n_axis(self) -> Axis:
        return Axis("n", self.baseN, self.singleCoreN, self.nTileBlock, self.nTileCntL2, self.nTotalCnt)


@dataclass(frozen=True)
class CubeBuffers:
    """The sizes of the cube's buffers in L1 and L0."""

    baseK: int
    dbL0A: int
    dbL0B: int
    dbL0C: int
    stepM: int
    stepN: int
    iterateOrder: int
    stepKa: int
    depthA1: int
    stepKb: int
    depthB1: int


@dataclass(frozen=True)
class VectorBuffers:
    """The sizes of the vector stage's buffers in UB."""

    ubCalcM: int
    ubCalcN: int
    needUbBuffer: int
    ubBytes: int


@dataclass(frozen=True)
class ResolvedTiling(VectorBuffers, CubeBuffers, OutputSplit, ProblemCopy):
    """The whole tiling. A dataclass lists the fields of its last base first."""
