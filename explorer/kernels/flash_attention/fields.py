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
        Message("Axis order of Q, K, V and the output. TND packs batches of any length."),
        "BNSD",
        options=tuple(LAYOUT_TYPES),
    )
    bSize: Annotated[int, int_range(1, MAX_BATCHES)] | None = form_field(
        Message("B: number of batches; 1 if blank. Not for TND."), None
    )
    dtype: DTypeName = form_field(
        Message("Element type of Q, K and V. 8-bit types are descaled."), "float16", options=INPUT_TYPES
    )
    s1Size: Length | None = form_field(Message("S1: query rows of a batch. Not for TND."), None)
    s2Size: Length | None = form_field(Message("S2: key rows of a batch. Not for TND."), None)
    numHeads: Size | None = form_field(
        Message("N1: query heads, as the API takes them. It stands in place of gSize."), None
    )
    numKeyValueHeads: Annotated[int, int_range(0, 2**24)] | None = form_field(
        Message("Key and value heads, as the API takes them; 0 means numHeads. It stands in place of n2Size."), None
    )
    n2Size: Size | None = form_field(Message("N2: number of key and value heads."), None)
    gSize: Size | None = form_field(Message("G: query heads per key head. Above 1 is GQA."), None)
    dSize: Size = form_field(Message("D: width of a row of Q and K, in elements."))
    sparseMode: Annotated[int, int_range(0, 255)] = form_field(
        Message("Which scores are kept: {modes}.", modes=_MODE_LIST),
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
            "Whether a mask tensor is passed. Without one nothing is masked, whatever the mode. Blank means yes if a "
            "mode other than 0 or a token count is set."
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
        Message("2 makes rows that a mask tensor empties come out as 0 (implMode 2, isRowInvalid)."), 0, group=_MASK
    )
    prefix: IntList | None = form_field(
        Message("Modes 5 and 6: keys that every row sees, one count per batch."), None, group=_MASK
    )

    actualSeqQlen: IntList | None = form_field(
        Message("Query rows. TND: running totals without a leading 0. Other inference: one length per batch."),
        None,
        group=_LENGTHS,
    )
    actualSeqKvlen: IntList | None = form_field(
        Message("Key rows, like actualSeqQlen. With paged KV, always one length per batch."), None, group=_LENGTHS
    )

    dSizeV: Size | None = form_field(
        Message("Dv: width of V and of the output, in elements; D if blank."), None, group=_WIDTHS
    )
    dSizeRope: Annotated[int, int_range(0, 2**24)] = form_field(
        Message("Dr: width of the rope tensors, in elements."), 0, group=_WIDTHS
    )
    scaleValue: Real | None = form_field(Message("Factor of the scores; 1/√(D + Dr) if blank."), None, group=_WIDTHS)
    softmaxOutLayout: Annotated[str, one_of("default", "same_as_input")] = form_field(
        Message("Training in TND: same_as_input stores softmax max and sum row by row, not head by head."),
        "default",
        group=_WIDTHS,
        options=("default", "same_as_input"),
    )

    blockTable: IntRows | None = form_field(
        Message(
            "Paged KV: the pages of each batch, in order. Separate batches by semicolons. If blank, pages are numbered "
            "from 0 as the key lengths need them."
        ),
        None,
        group=_CACHE,
    )
    blockSize: Size | None = form_field(Message("Paged KV: key rows in a page."), None, group=_CACHE)
    paLayoutType: Annotated[int, int_range(0, 2)] = form_field(
        Message("A page is 0: [N2, blockSize, D]; 1: [blockSize, N2·D]; 2: Nz."), 1, group=_CACHE, options=_codes(3)
    )
    paBlockNumSum: Positive | None = form_field(
        Message("Pages in the cache; enough for the table if blank."), None, group=_CACHE
    )
    kvPrefixSize: Annotated[int, int_range(0, MAX_LENGTH)] = form_field(
        Message("Key rows of a prefix that all batches share."), 0, group=_CACHE
    )
    queryPaddingSize: Token | None = form_field(
        Message("Left padding: unused query rows on the right. The data ends just before them."), None, group=_CACHE
    )
    kvPaddingSize: Token | None = form_field(Message("Left padding: unused key rows on the right."), None, group=_CACHE)
    kvListSeqLens: IntList | None = form_field(
        Message("Tensor-list KV: rows in each batch's own K and V."), None, group=_CACHE
    )

    hasSink: Flag = form_field(Message("One logit per head joins the softmax denominator."), False, group=_EXTRAS)
    keepProb: Real = form_field(Message("Training: the share of weights that dropout keeps."), 1.0, group=_EXTRAS)
    pseType: Annotated[int, int_range(0, 3)] | None = form_field(
        Message(
            "Position bias; none if blank. 0 adds a tensor after scaling and 1 before. 2 adds −slope·|distance|, and 3 "
            "−slope·√|distance|."
        ),
        None,
        group=_EXTRAS,
    )
    psePerBatch: Flag = form_field(Message("Each batch has its own pse tensor or slopes."), False, group=_EXTRAS)
    pseOneRow: Flag = form_field(
        Message("Training: the pse tensor has one row, used for every query."), False, group=_EXTRAS
    )
    qStartIdx: Token = form_field(Message("pse types 2 and 3: position of query row 0."), 0, group=_EXTRAS)
    kvStartIdx: Token = form_field(Message("pse types 2 and 3: position of key row 0."), 0, group=_EXTRAS)
    postQuant: Annotated[str, one_of("none", "perTensor", "perChannel")] = form_field(
        Message("Inference: round output · scale + offset to int8."),
        "none",
        group=_EXTRAS,
        options=("none", "perTensor", "perChannel"),
    )
    isPostQuantBF16: Flag = form_field(Message("The post-quant scale and offset are bfloat16."), False, group=_EXTRAS)


def _override(meaning: Message, group: Message | None = None) -> Any:
    return form_field(meaning, None, group=group)


class Tiling(Section):
    """The tiling fields that a case may override."""

    s1BaseSize: TileSide | None = _override(Message("Query rows of a task, and of its tiles."))
    s2BaseSize: TileSide | None = _override(Message("Key rows of a tile."))

    coreNum: Annotated[int, int_range(1, MAX_CORES)] | None = _override(
        Message("Cube cores that share the tasks."), _SPLIT
    )
    splitCoreMode: Count | None = _override(
        Message("0 gives each core one run of tasks; 1 deals them like cards."), _SPLIT
    )
    isGqa: Bit | None = _override(
        Message("Inference: 1 stacks the G heads of a key head into one run of rows."), _SPLIT
    )
    splitKVNum: Annotated[int, int_range(0, MAX_CORES)] | None = _override(
        Message("Inference: parts that FlashDecode cuts the keys into; 0 or 1 is no FlashDecode."), _SPLIT
    )
    splitFactorSize: Positive | None = _override(Message("Training: tasks per core in the even split."), _SPLIT)
    firstFullLoadS1OuterIdx: Token | None = _override(
        Message("Training: the last s1oIdx that is dealt there and back; −1 for none."), _SPLIT
    )
    sparseStartIdx: IntList | None = _override(
        Message("Each core's first task; in inference, within its first head."), _SPLIT
    )
    bnStartIdx: IntList | None = _override(
        Message("Inference: each core's first head, counted over all batches."), _SPLIT
    )

    sparseType: Count | None = _override(Message("Training: the code of the rule for a task's key range."), _SPARSE)
    compressMode: Count | None = _override(
        Message("The code of the rule for mask windows; 0 reads a full mask."), _SPARSE
    )
    implMode: Count | None = _override(Message("Training: 2 makes fully masked rows come out as 0."), _SPARSE)
    bandIndex: Count | None = _override(Message("Training, modes 7 and 8: the batch that is a band."), _SPARSE)
    preTokens: Token | None = _override(Message("preTokens as the host stores it, in keys."), _SPARSE)
    nextTokens: Token | None = _override(Message("nextTokens as the host stores it, in keys."), _SPARSE)
    s1SparseValidSize: Token | None = _override(
        Message("Training: keys that a band task visits before its rows."), _SPARSE
    )
    s2SparseValidSize: Token | None = _override(
        Message("Training: keys that a band task visits after its rows."), _SPARSE
    )

    mm1Ka: Token | None = _override(Message("Row pitch of Q, in elements."), _STRIDES)
    mm1Kb: Token | None = _override(Message("Row pitch of K, in elements. Paged KV does not use it."), _STRIDES)
    mm2Kb: Token | None = _override(Message("Row pitch of V, in elements. Paged KV does not use it."), _STRIDES)
    attentionOutStride: Token | None = _override(Message("Gap between output rows, in bytes."), _STRIDES)
    useDn: Bit | None = _override(
        Message("1 computes the scores transposed, which moves the sub-cores' border."), _STRIDES
    )
    optionalDn: Bit | None = _override(Message("Training: 1 also reads a causal mask transposed."), _STRIDES)
