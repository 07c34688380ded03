"""What the operators' host code refuses on the 950, although a plan can be made, and which cases another kernel takes.

What cannot be planned at all is refused earlier, in `shape` and `stored_mask`.
"""

from collections.abc import Iterator
from itertools import chain

from explorer.basics.arith import align_up
from explorer.basics.fields import INT32_MAX
from explorer.basics.messages import Message
from explorer.core.findings import Finding, host_refuses, not_modelled
from explorer.hardware.chips import Hardware
from explorer.kernels.flash_attention.fields import Problem
from explorer.kernels.flash_attention.heads import as_given
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.stored_mask import BAND_LEFT_UP, RIGHT_DOWN_BAND, stored_mask

MODELLED_ARCHS = (3510,)
# A field, and the rule that it breaks.
Breaches = Iterator[tuple[str, Message]]

_MAX_INFERENCE_WIDTH = 512
_MAX_PAGE_ROW = 65535
_MLA_HEADS = (1, 2, 4, 8, 16, 32, 64, 128)
_JOINED_ROPE = (192, 128)
# (S1, S2, N1)
_HIFLOAT8_SHAPES = ((57600, 57600, 5), (7200, 512, 40))

_PSE, _SINK, _ROPE = Message("pse"), Message("a sink"), Message("rope")
_PAGES, _LIST = Message("paged KV"), Message("tensor-list KV")
_PADDING, _PREFIX = Message("left padding"), Message("a shared prefix")
_POST_QUANT, _TND, _MLA = Message("post-quant"), Message("the layout TND"), Message("MLA")
_JOINED, _UNEQUAL = Message("dSize 192 and dSizeV 128"), Message("a dSizeV other than dSize")
_EIGHT_BITS = Message("8-bit inputs")
# For each feature, those that it cannot be combined with.
_EXCLUSIONS = {
    _SINK: (_PADDING, _PREFIX, _PSE, _POST_QUANT, _MLA, _EIGHT_BITS),
    _PSE: (_TND, _ROPE, _JOINED, _UNEQUAL, _EIGHT_BITS),
    _PREFIX: (_PAGES, _LIST, _PADDING, _ROPE, _JOINED),
    _PADDING: (_PAGES, _MLA, _EIGHT_BITS),
    _LIST: (_MLA, _EIGHT_BITS),
    _UNEQUAL: (_PAGES, _EIGHT_BITS),
    _POST_QUANT: (_EIGHT_BITS,),
}


def host_findings(given: Problem, shape: Shape, hardware: Hardware) -> Iterator[Finding]:
    """`given` still has the fields that `shape` ignores. Other chips have other rules, which are not checked."""
    if hardware.arch not in MODELLED_ARCHS:
        return
    operator = "FlashAttentionScore" if shape.training else "FusedInferAttentionScore"
    breaches = [*_packed_rows(given, shape), *(_training(shape) if shape.training else _inference(shape))]
    for name, rule in breaches:
        field = as_given(name, shape.problem)
        message = Message("{operator} refuses {field}: {rule}.", operator=operator, field=field, rule=rule)
        yield host_refuses(field, message)
    if not (breaches or shape.training):
        yield from _other_kernels(shape, hardware)


def _packed_rows(given: Problem, shape: Shape) -> Breaches:
    """In TND a size is the tensor's row count, unless it is the longest batch's, as in the tiling."""
    if not shape.packed:
        return
    sides = [("s1Size", "actualSeqQlen", shape.queries)]
    sides += [] if shape.paged else [("s2Size", "actualSeqKvlen", shape.keys)]
    for size, totals, lengths in sides:
        rows, total = getattr(given, size), int(lengths.sum())
        if rows and rows != lengths.max() and (rows < total if shape.training else rows != total):
            rule = Message(
                "the TND tensor has {rows} rows, but {totals} ends at {total}", rows=rows, totals=totals, total=total
            )
            yield size, rule
        if not shape.training and not getattr(given, totals)[-1]:
            yield totals, Message("cumulative sums must not decrease; for an empty batch, repeat the previous sum")


def _training(shape: Shape) -> Breaches:
    problem = shape.problem
    if problem.dtype.startswith("float8"):
        yield "dtype", Message("training supports only float16, bfloat16, float32 and hifloat8")
    if problem.dtype == "hifloat8" and not _is_hifloat8_shape(shape):
        rule = Message(
            "hifloat8 needs BSND, one batch, gSize 1, widths of 128, no mask, pse, dropout or rope, and either "
            "5 heads of 57600 × 57600 or 40 heads of 7200 × 512"
        )
        yield "dtype", rule
    if problem.hasSink and shape.dtype.bits != 16:
        yield "hasSink", Message("a sink needs float16 or bfloat16")
    if shape.packed and problem.pseType in (2, 3):
        yield from _packed_slopes(shape)
    if not -INT32_MAX - 1 <= problem.kvStartIdx - problem.qStartIdx <= INT32_MAX:
        yield "kvStartIdx", Message("kvStartIdx − qStartIdx must fit int32")


def _is_hifloat8_shape(shape: Shape) -> bool:
    form = shape.problem.layout, shape.batches, shape.group, shape.depth, shape.value_depth, shape.rope_depth
    return shape.plain and form == ("BSND", 1, 1, 128, 128, 0) and (shape.s1, shape.s2, shape.heads) in _HIFLOAT8_SHAPES


def _packed_slopes(shape: Shape) -> Breaches:
    sparse_type, lead = stored_mask(shape).sparseType, shape.keys - shape.queries
    if sparse_type == RIGHT_DOWN_BAND:
        yield "pseType", Message("mode 7 does not support pseType 2 or 3")
        return
    if sparse_type == BAND_LEFT_UP:
        if lead[0] != shape.problem.qStartIdx - shape.problem.kvStartIdx:
            rule = Message(
                "in mode 8, qStartIdx − kvStartIdx must equal the first batch's key count minus its row count, which "
                "is {lead}",
                lead=lead[0],
            )
            yield "qStartIdx", rule
        lead[0] = 0
    if lead.any():
        batch = int(lead.nonzero()[0][0])
        rule = Message(
            "in TND, types 2 and 3 need as many keys as rows, but batch {batch} has {keys} keys and {rows} rows",
            batch=batch,
            keys=shape.keys[batch],
            rows=shape.queries[batch],
        )
        yield "pseType", rule


def _inference(shape: Shape) -> Breaches:
    groups = _types, _widths, _rope, _mask, _pages, _padding, _combinations, _eight_bits
    return chain.from_iterable(group(shape) for group in groups)


def _has_joined_rope(shape: Shape) -> bool:
    """The operator takes these widths as 128 columns with the rope columns appended."""
    return (shape.depth, shape.value_depth) == _JOINED_ROPE


def _has_unequal_widths(shape: Shape) -> bool:
    return shape.depth != shape.value_depth and not _has_joined_rope(shape)


def _is_a_list(shape: Shape) -> bool:
    """The operator cannot tell a list of one tensor from a plain tensor."""
    return shape.listed and shape.batches > 1


def _types(shape: Shape) -> Breaches:
    problem = shape.problem
    if problem.dtype in ("float32", "float8_e5m2"):
        yield (
            "dtype",
            Message(
                "among the types offered here, inference supports only float16, bfloat16, float8_e4m3fn and hifloat8"
            ),
        )
    if problem.pseType:
        yield "pseType", Message("inference supports only type 0")
    if shape.post_quant and problem.isPostQuantBF16 and problem.dtype != "bfloat16":
        yield "isPostQuantBF16", Message("a bfloat16 scale needs a bfloat16 query")
    first, last = sorted((problem.qStartIdx, problem.kvStartIdx))
    if first < -INT32_MAX - 1 or last > INT32_MAX or last - first > 2**20:
        yield "kvStartIdx", Message("qStartIdx and kvStartIdx must fit int32, and differ by at most 1048576")
    if problem.hasSink and problem.innerPrecise:
        yield "innerPrecise", Message("a sink needs innerPrecise 0")


def _widths(shape: Shape) -> Breaches:
    widest = max(shape.depth, shape.value_depth)
    field = "dSize" if shape.depth == widest else "dSizeV"
    if widest > _MAX_INFERENCE_WIDTH:
        yield field, Message("inference supports at most {limit}", limit=_MAX_INFERENCE_WIDTH)
    elif _has_unequal_widths(shape) and widest > 128:
        yield "dSizeV", Message("dSize and dSizeV can differ only if both are at most 128, or if they are 192 and 128")
    if shape.problem.hasSink and not (shape.depth in (64, 128, 192) and shape.value_depth in (64, 128)):
        yield "hasSink", Message("a sink needs dSize 64, 128 or 192, and dSizeV 64 or 128")


def _rope(shape: Shape) -> Breaches:
    if not shape.rope_depth:
        return
    if shape.rope_depth != 64:
        yield "dSizeRope", Message("the rope width must be 64")
    if shape.depth not in (128, 512) and not (shape.depth == 64 and _may_be_mxfp8(shape)):
        yield "dSize", Message("rope needs dSize 128 or 512")
    if _is_a_list(shape) and len(set(shape.problem.kvListSeqLens or ())) > 1:
        yield "kvListSeqLens", Message("with rope, all tensors of the list must have the same length")
    if shape.mla and shape.key_heads != 1:
        yield "n2Size", Message("MLA needs exactly one key head")
    if shape.mla and shape.group not in _MLA_HEADS:
        yield "gSize", Message("MLA needs a power of two that is at most 128")


def _mask(shape: Shape) -> Breaches:
    if shape.mode and not shape.has_mask:
        yield "hasAttenMask", Message("mode {mode} needs a mask tensor; only mode 0 runs without one", mode=shape.mode)
    if shape.mla and shape.mode in (1, 2):
        yield "sparseMode", Message("MLA supports only modes 0, 3 and 4")
    if _has_unequal_widths(shape) and shape.mode in (1, 4):
        yield "sparseMode", Message("a dSizeV other than dSize needs mode 0, 2 or 3")
    reads_tokens = shape.mode == 4 or (shape.mode == 0 and not shape.ignores_tokens)
    if reads_tokens and (width := shape.pre_tokens + shape.next_tokens) < 0:
        yield "preTokens", Message("preTokens + nextTokens is {width}, but it must not be negative", width=width)
    if shape.full_mask and shape.problem.attenMaskShapeType == 0 and shape.heads > 1:
        yield "attenMaskShapeType", Message("in inference all heads share one mask, so choose 1 or 2")


def _pages(shape: Shape) -> Breaches:
    problem = shape.problem
    if not (shape.paged and problem.blockSize):
        return
    if not problem.actualSeqKvlen:
        yield "actualSeqKvlen", Message("paged KV needs the key lengths")
    if problem.paLayoutType == 1 and (row := shape.key_heads * shape.depth) > _MAX_PAGE_ROW:
        rule = Message(
            "one row of a page has {count:,} elements, and the limit is {limit:,}", count=row, limit=_MAX_PAGE_ROW
        )
        yield "paLayoutType", rule
    if shape.dtype.bits != 16:
        return
    if shape.rope_depth or _has_joined_rope(shape) or shape.depth in (64, 128):
        unit, limit = 16, 1024
    else:
        unit, limit = (128, 1024) if shape.s1 > 1 else (16, 512)
    if problem.blockSize % unit or problem.blockSize > limit:
        rule = Message(
            "with dSize {depth} and S1 = {rows}, the number of rows in a page must be a multiple of {unit}, and at "
            "most {limit}",
            depth=shape.depth,
            rows=shape.s1,
            unit=unit,
            limit=limit,
        )
        yield "blockSize", rule


def _drops_key_padding(shape: Shape) -> bool:
    """In a plain decode step the host ignores a kvPaddingSize that lacks lengths, and does not refuse it."""
    is_plain_decode = shape.s1 == 1 and shape.depth == shape.value_depth and not shape.rope_depth
    return is_plain_decode and not shape.problem.actualSeqKvlen


def _padding(shape: Shape) -> Breaches:
    for padding, lengths in (("queryPaddingSize", "actualSeqQlen"), ("kvPaddingSize", "actualSeqKvlen")):
        if getattr(shape.problem, padding) is None or (padding == "kvPaddingSize" and _drops_key_padding(shape)):
            continue
        if not getattr(shape.problem, lengths):
            yield padding, Message("left padding needs {lengths}", lengths=lengths)
        if _has_unequal_widths(shape) and not shape.rope_depth:
            yield padding, _not_together(_PADDING, _UNEQUAL)


def _combinations(shape: Shape) -> Breaches:
    problem = shape.problem
    features = (
        (_SINK, "hasSink", problem.hasSink),
        (_PSE, "pseType", problem.pseType is not None),
        (_PREFIX, "kvPrefixSize", shape.shared_keys),
        (_PADDING, "kvPaddingSize" if problem.queryPaddingSize is None else "queryPaddingSize", shape.left_padded),
        (_LIST, "kvListSeqLens", _is_a_list(shape)),
        (_UNEQUAL, "dSizeV", _has_unequal_widths(shape)),
        (_POST_QUANT, "postQuant", shape.post_quant),
        (_PAGES, "blockTable", shape.paged),
        (_TND, "layout", shape.packed),
        (_ROPE, "dSizeRope", shape.rope_depth),
        (_MLA, "dSizeRope", shape.mla),
        (_JOINED, "dSizeV", _has_joined_rope(shape)),
        (_EIGHT_BITS, "dtype", shape.descaled),
    )
    fields = {feature: field for feature, field, is_used in features if is_used}
    for feature, field in fields.items():
        yield from ((field, _not_together(feature, other)) for other in _EXCLUSIONS.get(feature, ()) if other in fields)


def _not_together(feature: Message, other: Message) -> Message:
    return Message("{feature} cannot be combined with {other}", feature=feature, other=other)


def _may_be_mxfp8(shape: Shape) -> bool:
    is_square = shape.depth == shape.value_depth in (64, 128)
    return shape.problem.dtype == "float8_e4m3fn" and shape.packed and is_square


def _eight_bits(shape: Shape) -> Breaches:
    """A case does not name its quantisation mode, so only what every mode refuses is refused."""
    if not shape.descaled:
        return
    if not shape.mla and (shape.heads > 256 or shape.group > 64):
        yield "gSize", Message("8-bit inputs support at most 256 query heads, and at most 64 per key head")
    if shape.mla or _may_be_mxfp8(shape):
        if shape.has_mask and shape.mode != 3:
            yield "sparseMode", Message("8-bit inputs support a mask only in mode 3")
        if shape.mla and shape.s1 > 16:
            yield "s1Size", Message("8-bit MLA supports at most 16 query rows")
        if shape.mla and shape.paged and shape.problem.blockSize != 128:
            yield "blockSize", Message("8-bit MLA needs pages of 128 rows")
        if shape.mla and shape.problem.actualSeqQlen and not shape.packed:
            yield "actualSeqQlen", Message("8-bit MLA supports query lengths only in TND")
        return
    for field, is_used, feature in (
        ("hasAttenMask", shape.has_mask, Message("a mask")),
        ("blockSize", shape.paged, _PAGES),
        ("layout", shape.packed, _TND),
        ("dSizeRope", shape.rope_depth, _ROPE),
        ("dSize", shape.depth > 128, Message("a width above 128")),
        ("innerPrecise", shape.problem.innerPrecise > 1, Message("innerPrecise 2 or 3")),
    ):
        if is_used:
            yield field, _not_together(feature, Message("8-bit inputs with per-block quantisation"))


def _other_kernels(shape: Shape, hardware: Hardware) -> Iterator[Finding]:
    if shape.descaled and (shape.mla or shape.packed):
        message = Message(
            "This plan uses one descale factor per group of rows. The operator supports this 8-bit case only with "
            "other descale factors, so a device can show different numbers."
        )
        yield not_modelled("dtype", message)
    if shape.problem.kvPaddingSize is not None and _drops_key_padding(shape):
        message = Message(
            "With one query row and no actualSeqKvlen, the operator ignores kvPaddingSize. This plan applies it."
        )
        yield not_modelled("kvPaddingSize", message)
    if _newer_kernel_takes(shape, hardware):
        message = Message(
            "The operator runs this case with its newer kernel (fia_kernel_noquant_gqa.h), so a device can show "
            "different tiles and a different core split. This plan shows the kernel that uses util_regbase.h."
        )
        yield not_modelled("path", message)


def _newer_kernel_takes(shape: Shape, hardware: Hardware) -> bool:
    problem = shape.problem
    extras = shape.rope_depth or shape.shared_keys or shape.left_padded or shape.post_quant or problem.hasSink
    usual_widths = shape.depth == shape.value_depth == 128 or _has_joined_rope(shape)
    usual_mask = shape.mode == 3 or not shape.has_mask
    keys = shape.s2
    if shape.paged and problem.blockSize:
        keys = align_up(int(shape.stated_keys.max()), problem.blockSize)
    heads_at_once = min(shape.batches * shape.key_heads, hardware.cubeCores)
    fits_cache = 2 * heads_at_once * keys * (shape.depth + shape.value_depth) * shape.dtype.size < hardware.l2Size
    return usual_widths and usual_mask and fits_cache and not (extras or shape.descaled or problem.pseType is not None)
