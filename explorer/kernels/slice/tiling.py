"""The resolved tiling of a slice, under the vendor's field names."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class SliceTiling:
    """The fields of every key's struct, with moveAlignParams flattened. `fields.Tiling` gives their meanings.

    `present` names the fields that this case has, in the order in which the tiler set them. The others are 0 or empty.
    """

    present: tuple[str, ...]

    tilingKey: int
    blkIndex: int = 0
    blkFactor: int = 0
    ubIndex: int = 0
    ubFactor: int = 0

    blkTailFactor: int = 0
    ubTailFactor: int = 0
    ubTailTailFactor: int = 0
    realCoreNum: int = 0
    mainCoreNum: int = 0

    isBeginConst: int = 0
    inputDims: int = 0
    outputShape: list[int] = field(default_factory=list)
    begin: list[int] = field(default_factory=list)
    inputSteps: list[int] = field(default_factory=list)
    rowsOffsetSteps: list[int] = field(default_factory=list)
    ubInLoopSteps: int = 0
    ubOutLoopSteps: int = 0

    blockCount: int = 0
    blockLen: int = 0
    srcStride: int = 0
    dstStride: int = 0
    loop1Size: int = 0
    loop1SrcStride: int = 0
    loop1DstStride: int = 0
    loop2Size: int = 0
    loop2SrcStride: int = 0
    loop2DstStride: int = 0

    nddmaTotalNum: int = 0
    nddmaLoopSize: list[int] = field(default_factory=list)
    nddmaLoopSrcStride: list[int] = field(default_factory=list)
    nddmaLoopDstStride: list[int] = field(default_factory=list)

    ubSize: int = 0
    ubSizeInput: int = 0
    outBlockLen: int = 0
    lastOneInputDim: int = 0
    lastOneOutputDim: int = 0
    lastOneDimOffset: int = 0

    @property
    def splits_share_axis(self) -> bool:
        """Whether the axis that is split between cores is also the one that is cut into loads."""
        return self.blkIndex == self.ubIndex

    def by_name(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.present}
