"""The host's choices before the core split: templates, block sizes, merging, FlashDecode and strides."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.basics.arith import align_up, ceil_div
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.flash_attention.addressing import row_pitch
from explorer.kernels.flash_attention.fields import LAYOUT_TYPES
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.stored_mask import COMPRESS_MODES, ZERO_EMPTY_ROWS, StoredMask, stored_mask
from explorer.kernels.flash_attention.tiling import BlockTiling

TRAINING_FIELDS = (
    *("sparseType", "bandIndex", "preTokens", "nextTokens", "s1SparseValidSize", "s2SparseValidSize"),
    *("optionalDn", "splitFactorSize", "firstFullLoadS1OuterIdx"),
)
INFERENCE_FIELDS = ("isGqa", "splitKVNum", "bnStartIdx")


def choose_blocks(shape: Shape, given: Mapping[str, Any], cores: int) -> BlockTiling:
    """Each field is the given one, or follows from those before it."""
    return _training_blocks(shape, given, cores) if shape.training else _inference_blocks(shape, given, cores)


def is_merged(shape: Shape, tiling: BlockTiling) -> bool:
    return shape.mla or bool(tiling.isGqa)


def _overridden(chosen: Mapping[str, int], given: Mapping[str, Any]) -> dict[str, int]:
    return {name: given.get(name, value) for name, value in chosen.items()}


def _training_blocks(shape: Shape, given: Mapping[str, Any], cores: int) -> BlockTiling:
    template, value_template = _width_templates(shape)
    mask = StoredMask(**_overridden(vars(stored_mask(shape)), given))
    rows, keys = _training_block(shape, template, mask.implMode, cores)
    rows, keys = given.get("s1BaseSize", rows), given.get("s2BaseSize", keys)
    mask_transposed = given.get("optionalDn", int(_reads_mask_transposed(shape, rows)))
    return BlockTiling(
        s1BaseSize=rows,
        s2BaseSize=keys,
        dTemplateType=template,
        dVTemplateType=value_template,
        **vars(mask),
        optionalDn=mask_transposed,
        useDn=given.get("useDn", int(mask_transposed or _transposes_scores(shape, rows))),
        layoutType=LAYOUT_TYPES[shape.problem.layout],
        **_overridden(layout_strides(shape, merged=False), given),
    )


def _inference_blocks(shape: Shape, given: Mapping[str, Any], cores: int) -> BlockTiling:
    template, value_template = _width_templates(shape)
    is_gqa = given.get("isGqa", int(_merges(shape)))
    merged = shape.mla or bool(is_gqa)
    rows, keys = _inference_block(shape, bool(is_gqa))
    rows, keys = given.get("s1BaseSize", rows), given.get("s2BaseSize", keys)
    parts = given.get("splitKVNum", 0 if "isGqa" in given else _decode_parts(shape, rows, cores))
    splits_keys = parts > 1 and shape.s1 == 1 and merged and not shape.shared_keys
    return BlockTiling(
        s1BaseSize=rows,
        s2BaseSize=keys,
        dTemplateType=template,
        dVTemplateType=value_template,
        compressMode=given.get("compressMode", COMPRESS_MODES.get(shape.mode, 0)),
        implMode=given.get("implMode", ZERO_EMPTY_ROWS * (shape.problem.innerPrecise == 2)),
        isGqa=is_gqa,
        splitKVNum=parts,
        isPfaGS1Merge=int(is_gqa and shape.s1 > 1),
        headNumRatio=1 if merged else shape.group,
        sInnerLoopSize=ceil_div(shape.s2, parts) if splits_keys else None,
        useDn=given.get("useDn", int(_transposes_scores(shape, rows))),
        layoutType=LAYOUT_TYPES[shape.problem.layout],
        **_overridden(layout_strides(shape, merged), given),
    )


def _width_templates(shape: Shape) -> tuple[int, int]:
    """dTemplateType and dVTemplateType."""
    if shape.mla:
        return 576, 512
    width = align_up(shape.depth + shape.rope_depth, 64)
    template = width if width <= 256 else 768
    narrow_value = template == 192 and (shape.rope_depth or align_up(shape.value_depth, 64) == 128)
    return template, 128 if narrow_value else template


def _transposes_scores(shape: Shape, task_rows: int) -> bool:
    fits = shape.dtype.bits == 16 and task_rows == 128 and _width_templates(shape)[0] <= 256
    return fits and shape.plain and not shape.rope_depth and not shape.shared_keys


def _training_block(shape: Shape, template: int, impl_mode: int, cores: int) -> tuple[int, int]:
    rows, keys, half = 128, 128, shape.dtype.bits == 16
    if shape.dtype.name == "hifloat8":
        keys = 512
    elif shape.dtype.bits == 32 and shape.depth > 256:
        rows = 64
    elif half and shape.plain and not shape.packed and shape.depth == shape.value_depth == 64:
        keys = 128 if shape.s1 % 128 or shape.s2 % 256 else 256
    leaves_cores_idle = shape.batches * shape.heads * ceil_div(shape.s1, rows) < cores
    zeroes_rows = shape.has_mask and impl_mode == ZERO_EMPTY_ROWS
    if leaves_cores_idle and half and not shape.rope_depth and template <= 256 and not zeroes_rows:
        return 64, 256 if shape.plain and shape.s2 > 1024 else keys
    return rows, keys


def _reads_mask_transposed(shape: Shape, task_rows: int) -> bool:
    causal = shape.has_mask and shape.mode in (2, 3)
    extras = shape.dropout or shape.rope_depth or shape.problem.pseType is not None
    fits = shape.dtype.bits == 16 and task_rows == 128
    shorter_mean = min(shape.queries.sum(), shape.keys.sum()) // shape.batches
    template, value_template = _width_templates(shape)
    square = template == value_template <= 256
    return bool(causal and not extras and fits and square and shorter_mean >= 1536)


def _merges(shape: Shape) -> bool:
    extras = shape.left_padded or shape.listed or shape.rope_depth or shape.post_quant
    short = shape.group * shape.s1 < 64 and (shape.stated_queries == shape.s1).all()
    return not shape.mla and (shape.s1 == 1 or bool(short and not extras and shape.problem.pseType is None))


def _inference_block(shape: Shape, merged: bool) -> tuple[int, int]:
    if shape.mla:
        return 64, 128
    window = np.min(shape.rules.before + shape.rules.after)
    short = shape.s1 <= 64 and shape.s2 > 128 and shape.value_depth <= 128 and not shape.rope_depth
    if short and shape.mode != 2 and window > 128:
        return 64, 256
    if merged and shape.problem.layout != "BNSD" and shape.group * shape.s1 <= 64:
        return 64, 256
    round_lengths = not (shape.stated_queries % 32).any() and (shape.stated_keys > 128).all()
    return 128, 256 if shape.plain and shape.depth == shape.value_depth == 64 and round_lengths else 128


def _decode_parts(shape: Shape, task_rows: int, cores: int) -> int:
    busy_cores = shape.batches * shape.key_heads * ceil_div(2 * shape.group, task_rows)
    long_enough = shape.stated_keys.max() >= (2048 if shape.group > 1 else 256)
    if shape.s1 > 1 or shape.rope_depth or shape.shared_keys or not long_enough or 5 * busy_cores >= 2 * cores:
        return 0
    return min(cores // busy_cores, shape.s2 // 256)


def layout_strides(shape: Shape, merged: bool) -> dict[str, int]:
    heads, key_heads = shape.heads, shape.key_heads
    heads_in_a_run = 1
    if merged and shape.problem.layout != "BNSD":
        heads_in_a_run = heads if shape.s1 == 1 else shape.group
    gap = row_pitch(shape, heads, shape.value_depth) - heads_in_a_run * shape.value_depth
    strides = {
        "mm1Ka": shape.depth if merged else row_pitch(shape, heads, shape.depth),
        "mm1Kb": row_pitch(shape, key_heads, shape.depth),
        "mm2Kb": row_pitch(shape, key_heads, shape.value_depth),
        "attentionOutStride": gap * DTYPES[shape.output_dtype].size,
    }
    if shape.rope_depth:
        strides["mm1RopeKa"] = shape.rope_depth if merged else row_pitch(shape, heads, shape.rope_depth)
        strides["mm1RopeKb"] = row_pitch(shape, key_heads, shape.rope_depth)
    return strides
