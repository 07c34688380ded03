"""The fields of a flash_attention case."""

from typing import Annotated, Any

from explorer.basics.fields import (
    INT32_MAX,
    Count,
    Flag,
    Int,
    IntList,
    IntRows,
    Positive,
    Real,
    Section,
    form_field,
    int_range,
    one_of,
)
from explorer.basics.limits import MAX_CORES
from explorer.basics.messages import Message, Series
from explorer.hardware.dtypes import DTypeName

MAX_LENGTH = 2**26
MAX_BATCHES = 2**16
LAYOUT_TYPES = {"BNSD": 3, "BSH": 1, "BSND": 1, "SBH": 2, "TND": 4}
INPUT_TYPES = ("float16", "bfloat16", "float32", "float8_e4m3fn", "float8_e5m2", "hifloat8")
MODE_NAMES = (
    Message("defaultMask"),
    Message("allMask"),
    Message("leftUpCausal"),
    Message("rightDownCausal"),
    Message("band"),
    Message("prefix"),
    Message("compressed prefix"),
    Message("right-down causal with one band"),
    Message("left-up causal with one band"),
)
_MODE_LIST = Series(", ", (Series(" ", [str(code), name]) for code, name in enumerate(MODE_NAMES)))

Length = Annotated[int, int_range(1, MAX_LENGTH)]
Size = Annotated[int, int_range(1, 2**24)]
TileSide = Annotated[int, int_range(1, 2**16)]
Bit = Annotated[int, int_range(0, 1)]
Token = Annotated[int, int_range(-(2**40), 2**40)]
_MASK = Message("More mask options")
_LENGTHS = Message("Variable lengths")
_WIDTHS = Message("Widths and scale")
_CACHE = Message("KV cache and padding (inference)")
_EXTRAS = Message("Sink, pse, dropout, quantisation")
_SPLIT = Message("Core split")
_SPARSE = Message("Stored mask fields")
_STRIDES = Message("Strides and flags")


def _codes(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


class Problem(Section):
    """The shapes and attributes of one call of the operator."""

    path: Annotated[str, one_of("train", "infer")] = form_field(
        Message("train is FlashAttentionScore; infer is FusedInferAttentionScore."), "train", options=("train", "infer")
    )
    layout: Annotated[str, one_of(*LAYOUT_TYPES)] = form_field(
        Message("Axis order of Q, K, V and the output. TND stores batches of different lengths one after another."),
        "BNSD",
        options=tuple(LAYOUT_TYPES),
    )
    bSize: Annotated[int, int_range(1, MAX_BATCHES)] | None = form_field(
        Message("B: number of batches. The default is 1. TND does not use it."), None
    )
    dtype: DTypeName = form_field(
        Message("Element type of Q, K and V. 8-bit types also need descale factors."), "float16", options=INPUT_TYPES
    )
    s1Size: Length | None = form_field(Message("S1: number of query rows in a batch. TND does not use it."), None)
    s2Size: Length | None = form_field(Message("S2: number of key rows in a batch. TND does not use it."), None)
    numHeads: Size | None = form_field(
        Message("N1: number of query heads, as in the API. Set this field or gSize."), None
    )
    numKeyValueHeads: Annotated[int, int_range(0, 2**24)] | None = form_field(
        Message(
            "Number of key and value heads, as in the API. 0 means the same as numHeads. Set this field or n2Size."
        ),
        None,
    )
    n2Size: Size | None = form_field(Message("N2: number of key and value heads."), None)
    gSize: Size | None = form_field(Message("G: number of query heads per key head. A value above 1 means GQA."), None)
    dSize: Size = form_field(Message("D: width of a row of Q and K, in elements."))
    sparseMode: Annotated[int, int_range(0, 255)] = form_field(
        Message("Selects which scores the mask keeps: {modes}.", modes=_MODE_LIST),
        0,
        options=_codes(len(MODE_NAMES)),
    )
    preTokens: Int = form_field(
        Message("How many keys before the diagonal a row sees, in modes 0, 4, 7 and 8."), INT32_MAX
    )
    nextTokens: Int = form_field(
        Message("How many keys after the diagonal a row sees, in modes 0, 4, 7 and 8."), INT32_MAX
    )

    hasAttenMask: Flag | None = form_field(
        Message(
            "Whether a mask tensor is passed. Without one, nothing is masked in any mode. If blank, it is True when "
            "sparseMode is not 0, or when preTokens or nextTokens is set."
        ),
        None,
        group=_MASK,
        options=("True", "False"),
    )
    attenMaskShapeType: Annotated[int, int_range(0, 2)] = form_field(
        Message("Shape of a full mask: 0 is [B, N1, S1, S2], 1 is [B, 1, S1, S2], 2 is [S1, S2]."),
        2,
        group=_MASK,
        options=_codes(3),
    )
    innerPrecise: Annotated[int, int_range(0, 3)] = form_field(
        Message("With 2, a row that the mask tensor masks completely gives the output 0 (implMode 2, isRowInvalid)."),
        0,
        group=_MASK,
    )
    prefix: IntList | None = form_field(
        Message("Modes 5 and 6: the number of leading keys that every row sees. Give one number per batch."),
        None,
        group=_MASK,
    )

    actualSeqQlen: IntList | None = form_field(
        Message(
            "Numbers of query rows. In TND, give cumulative sums without a leading 0. In other inference layouts, "
            "give one length per batch."
        ),
        None,
        group=_LENGTHS,
    )
    actualSeqKvlen: IntList | None = form_field(
        Message(
            "Numbers of key rows, in the same form as actualSeqQlen. With paged KV, always give one length per batch."
        ),
        None,
        group=_LENGTHS,
    )

    dSizeV: Size | None = form_field(
        Message("Dv: width of V and of the output, in elements. The default is D."), None, group=_WIDTHS
    )
    dSizeRope: Annotated[int, int_range(0, 2**24)] = form_field(
        Message("Dr: width of the rope tensors, in elements."), 0, group=_WIDTHS
    )
    scaleValue: Real | None = form_field(
        Message("Scale factor of the scores. The default is 1/√(D + Dr)."), None, group=_WIDTHS
    )
    softmaxOutLayout: Annotated[str, one_of("default", "same_as_input")] = form_field(
        Message(
            "Training in TND: same_as_input stores the softmax max and sum row by row. The default stores them head "
            "by head."
        ),
        "default",
        group=_WIDTHS,
        options=("default", "same_as_input"),
    )

    blockTable: IntRows | None = form_field(
        Message(
            "Paged KV: the page numbers of each batch, in order. Separate batches with semicolons. If blank, each "
            "batch gets the pages that its key length needs, numbered in order from 0."
        ),
        None,
        group=_CACHE,
    )
    blockSize: Size | None = form_field(Message("Paged KV: number of key rows in a page."), None, group=_CACHE)
    paLayoutType: Annotated[int, int_range(0, 2)] = form_field(
        Message("Layout of a page: 0 is [N2, blockSize, D], 1 is [blockSize, N2·D], and 2 is Nz."),
        1,
        group=_CACHE,
        options=_codes(3),
    )
    paBlockNumSum: Positive | None = form_field(
        Message("Number of pages in the cache. The default is the highest page number in blockTable plus 1."),
        None,
        group=_CACHE,
    )
    kvPrefixSize: Annotated[int, int_range(0, MAX_LENGTH)] = form_field(
        Message("Number of key rows in a prefix that all batches share."), 0, group=_CACHE
    )
    queryPaddingSize: Token | None = form_field(
        Message("Left padding: the number of unused query rows on the right. The data ends just before these rows."),
        None,
        group=_CACHE,
    )
    kvPaddingSize: Token | None = form_field(
        Message("Left padding: the number of unused key rows on the right."), None, group=_CACHE
    )
    kvListSeqLens: IntList | None = form_field(
        Message("Tensor-list KV: the number of rows in the K and V tensors of each batch."), None, group=_CACHE
    )

    hasSink: Flag = form_field(Message("Adds one logit per head to the softmax denominator."), False, group=_EXTRAS)
    keepProb: Real = form_field(
        Message("Training: the fraction of the weights that dropout keeps."), 1.0, group=_EXTRAS
    )
    pseType: Annotated[int, int_range(0, 3)] | None = form_field(
        Message(
            "Position bias. Leave it blank for none. 0 adds a tensor after scaling, and 1 adds it before scaling. 2 "
            "adds −slope·|distance|, and 3 adds −slope·√|distance|."
        ),
        None,
        group=_EXTRAS,
    )
    psePerBatch: Flag = form_field(Message("Each batch has its own pse tensor or slopes."), False, group=_EXTRAS)
    pseOneRow: Flag = form_field(
        Message("Training: the pse tensor has one row, which all query rows use."), False, group=_EXTRAS
    )
    qStartIdx: Token = form_field(Message("pse types 2 and 3: position of query row 0."), 0, group=_EXTRAS)
    kvStartIdx: Token = form_field(Message("pse types 2 and 3: position of key row 0."), 0, group=_EXTRAS)
    postQuant: Annotated[str, one_of("none", "perTensor", "perChannel")] = form_field(
        Message("Inference: computes output · scale + offset, and rounds it to int8."),
        "none",
        group=_EXTRAS,
        options=("none", "perTensor", "perChannel"),
    )
    isPostQuantBF16: Flag = form_field(Message("The post-quant scale and offset are bfloat16."), False, group=_EXTRAS)


def _override(meaning: Message, group: Message | None = None) -> Any:
    return form_field(meaning, None, group=group)


class Tiling(Section):
    """The tiling fields that a case may override."""

    s1BaseSize: TileSide | None = _override(Message("Number of query rows in a task, and so in each of its tiles."))
    s2BaseSize: TileSide | None = _override(Message("Number of key rows in a tile."))

    coreNum: Annotated[int, int_range(1, MAX_CORES)] | None = _override(
        Message("Number of cube cores that the tasks are assigned to."), _SPLIT
    )
    splitCoreMode: Count | None = _override(
        Message("0 gives each core one contiguous range of tasks. 1 assigns the tasks to the cores in turn."), _SPLIT
    )
    isGqa: Bit | None = _override(
        Message("Inference: 1 merges the rows of the G query heads that share a key head."), _SPLIT
    )
    splitKVNum: Annotated[int, int_range(0, MAX_CORES)] | None = _override(
        Message("Inference: the number of parts that FlashDecode splits the keys into. 0 or 1 turns FlashDecode off."),
        _SPLIT,
    )
    splitFactorSize: Positive | None = _override(
        Message("Training: the number of tasks per core in the even split."), _SPLIT
    )
    firstFullLoadS1OuterIdx: Token | None = _override(
        Message(
            "Training: tasks up to this s1oIdx are assigned in forward order for the first half of the heads, and in "
            "reverse order for the second half. −1 means none."
        ),
        _SPLIT,
    )
    sparseStartIdx: IntList | None = _override(
        Message("The first task of each core. In inference, it is counted within the core's first head."), _SPLIT
    )
    bnStartIdx: IntList | None = _override(
        Message("Inference: the first head of each core, counted over all batches."), _SPLIT
    )

    sparseType: Count | None = _override(
        Message("Training: selects the rule that computes the key range of a task."), _SPARSE
    )
    compressMode: Count | None = _override(
        Message("Selects the rule that computes the mask windows. 0 reads a full mask."), _SPARSE
    )
    implMode: Count | None = _override(Message("Training: with 2, a fully masked row gives the output 0."), _SPARSE)
    bandIndex: Count | None = _override(Message("Training, modes 7 and 8: the batch that uses the band mask."), _SPARSE)
    preTokens: Token | None = _override(Message("preTokens as the host stores it, in keys."), _SPARSE)
    nextTokens: Token | None = _override(Message("nextTokens as the host stores it, in keys."), _SPARSE)
    s1SparseValidSize: Token | None = _override(
        Message("Training with a band mask: how many keys before its first row a task visits."), _SPARSE
    )
    s2SparseValidSize: Token | None = _override(
        Message("Training with a band mask: how many keys after its last row a task visits."), _SPARSE
    )

    mm1Ka: Token | None = _override(Message("Row pitch of Q, in elements."), _STRIDES)
    mm1Kb: Token | None = _override(Message("Row pitch of K, in elements. Paged KV does not use it."), _STRIDES)
    mm2Kb: Token | None = _override(Message("Row pitch of V, in elements. Paged KV does not use it."), _STRIDES)
    attentionOutStride: Token | None = _override(Message("Gap between output rows, in bytes."), _STRIDES)
    useDn: Bit | None = _override(
        Message("1 computes the scores transposed. This changes how the rows are split between the two sub-cores."),
        _STRIDES,
    )
    optionalDn: Bit | None = _override(Message("Training: 1 also reads the causal mask transposed."), _STRIDES)
