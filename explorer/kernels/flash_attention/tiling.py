"""The resolved tiling of attention, under the vendor's field names. A field that is None does not apply."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class BlockTiling:
    """The host's choices before the core split."""

    s1BaseSize: int
    s2BaseSize: int
    dTemplateType: int
    dVTemplateType: int

    sparseType: int | None = None
    compressMode: int
    implMode: int

    # Training only, like sparseType.
    bandIndex: int | None = None
    preTokens: int | None = None
    nextTokens: int | None = None
    s1SparseValidSize: int | None = None
    s2SparseValidSize: int | None = None
    optionalDn: int | None = None

    # Inference only.
    isGqa: int | None = None
    splitKVNum: int | None = None
    isPfaGS1Merge: int | None = None
    headNumRatio: int | None = None
    sInnerLoopSize: int | None = None

    useDn: int
    layoutType: int
    mm1Ka: int
    mm1Kb: int
    mm2Kb: int
    attentionOutStride: int
    mm1RopeKa: int | None = None
    mm1RopeKb: int | None = None

    @property
    def splits_keys(self) -> bool:
        """Whether FlashDecode is in use."""
        return self.sInnerLoopSize is not None

    @property
    def key_parts(self) -> int:
        """The parts that the keys are asked to be cut into."""
        return self.splitKVNum or 1


@dataclass(frozen=True, kw_only=True)
class AttentionTiling(BlockTiling):
    """The whole tiling: the blocks, and the split of the tasks over the cores."""

    s1OuterSize: int | None = None
    totalSize: int
    coreNum: int
    splitFactorSize: int | None = None
    splitCoreMode: int
    firstFullLoadS1OuterIdx: int | None = None
    bnStartIdx: list[int] | None = None
    sparseStartIdx: list[int] | None = None
    scaleValue: float
