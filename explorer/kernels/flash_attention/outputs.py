"""What a task stores: the output by sub-core, the softmax statistics, and FlashDecode's partial results."""

import numpy as np

from explorer.basics.arith import ceil_div
from explorer.basics.messages import Message
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import FormulaSite
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.flash_attention.addressing import position, tensor
from explorer.kernels.flash_attention.blueprint import LAST_TILE, Blueprint, Pitches
from explorer.kernels.flash_attention.loops import unmerged
from explorer.kernels.flash_attention.operands import query_rows
from explorer.kernels.flash_attention.splits import uncut_rows

REPEATS = 8


def finishing_tiles(blueprint: Blueprint) -> str:
    """The combine of FlashDecode is booked on the last tile of the last part that has keys."""
    if blueprint.splits_keys:
        blueprint.define(actualCombineLoopSize="CeilDiv(actualS2Size, sInnerLoopSize)")
        return f"{LAST_TILE} && flashDecodeS2Idx == Max(actualCombineLoopSize - 1, 0)"
    return LAST_TILE


def lse_layout(blueprint: Blueprint) -> str:
    if blueprint.shape.packed:
        return "TND"
    return "BSND" if blueprint.tiling.isPfaGS1Merge and blueprint.layout != "BNSD" else "BNSD"


def add_outputs(blueprint: Blueprint, finishing: str) -> None:
    _attention_out(blueprint, finishing)
    if blueprint.shape.training:
        _max_and_sum(blueprint)
    else:
        _lse(blueprint, finishing)
    if blueprint.splits_keys:
        _partial_results(blueprint, finishing)
    _on_chip(blueprint)


def _attention_out(blueprint: Blueprint, finishing: str) -> None:
    shape = blueprint.shape
    sizes = shape.batches, shape.heads, query_rows(blueprint), shape.value_depth
    blueprint.buffers.append(tensor("attentionOut", shape.output_dtype, blueprint.layout, sizes, "output"))
    second_half = blueprint.query_side("s1Offset + firstHalfS1RealSize")
    if blueprint.merged:
        row, head = unmerged(blueprint, "(mergedRow + firstHalfS1RealSize)")
        second_half = blueprint.query_side(row, f"n2oIdx * gSize + {head}")
    blueprint.define(
        attentionOutOffset=position(blueprint.layout, blueprint.query_side(), "dSizeV"),
        attentionOutOffset1=position(blueprint.layout, second_half, "dSizeV"),
    )
    after_gap = f"dSizeV + attentionOutStride / {DTYPES[shape.output_dtype].size}"
    pitches = Pitches(after_gap if shape.s1 == 1 else "s1Size * dSizeV", after_gap)
    if blueprint.merged and blueprint.layout != "BNSD" and shape.s1 > 1:
        pitches = Pitches("dSizeV", f"gSize * {after_gap}")
    halves = (
        ("attentionOutOffset", "mergedRow", "Min(firstHalfS1RealSize, s1RealSize)"),
        ("attentionOutOffset1", "mergedRow + firstHalfS1RealSize", "Max(s1RealSize - firstHalfS1RealSize, 0)"),
    )
    blueprint.moves["attentionOut"] = [
        site
        for number, (offset, first, count) in enumerate(halves)
        for site in blueprint.row_sites(
            "attentionOut",
            "write",
            offset,
            "dSizeV",
            pitches,
            rows=(first, count),
            when=finishing,
            label=Message("sub-core {number}", number=number),
        )
    ]


def _max_and_sum(blueprint: Blueprint) -> None:
    shape = blueprint.shape
    offset, pitch = position("BNSD", blueprint.query_side(), str(REPEATS)), str(REPEATS)
    if shape.packed and shape.problem.softmaxOutLayout == "same_as_input":
        offset, pitch = position("TND", blueprint.query_side(), str(REPEATS)), f"n1Size * {REPEATS}"
    elif shape.packed:
        offset = f"(n1Size * s1SizeAcc + headIdx * actualS1Size + s1Offset) * {REPEATS}"
    blueprint.define(softmaxOffset=offset)
    for name in ("softmaxMax", "softmaxSum"):
        sizes = shape.batches, shape.heads, query_rows(blueprint), REPEATS
        blueprint.buffers.append(tensor(name, "float32", "TND" if shape.packed else "BNSD", sizes, "output"))
        blueprint.moves[name] = [
            FormulaSite(name, "write", "softmaxOffset", ("s1RealSize", REPEATS), (pitch, 1), LAST_TILE)
        ]


def _lse(blueprint: Blueprint, finishing: str) -> None:
    shape, layout = blueprint.shape, lse_layout(blueprint)
    sizes = shape.batches, shape.heads, query_rows(blueprint), 1
    blueprint.buffers.append(tensor("softmaxLse", "float32", layout, sizes, "output"))
    blueprint.define(softmaxLseOffset=position(layout, blueprint.query_side(), "1"))
    pitches = Pitches("s1Size", "1") if layout == "BNSD" else Pitches("1", "n1Size")
    blueprint.moves["softmaxLse"] = blueprint.row_sites(
        "softmaxLse", "write", "softmaxLseOffset", "1", pitches, when=finishing
    )


def _partial_results(blueprint: Blueprint, finishing: str) -> None:
    shape = blueprint.shape
    rows = shape.batches * shape.heads * blueprint.tiling.key_parts
    blueprint.define(
        accumOutOffset="(core * gSize + goIdx) * dSizeV",
        accumStatOffset=f"(core * gSize + goIdx) * {REPEATS}",
        combineRow="(boIdx * n2Size + n2oIdx) * splitKVNum * gSize + goIdx",
    )
    for name, offset, width in (
        ("accumOut", "accumOutOffset", shape.value_depth),
        ("accumMax", "accumStatOffset", REPEATS),
        ("accumSum", "accumStatOffset", REPEATS),
    ):
        blueprint.buffers.append(
            Buffer(name, "float32", (rows, width), axes=(Message("core and head"), Message("width")))
        )
        blueprint.moves[name] = [FormulaSite(name, "write", offset, ("s1RealSize", width), (width, 1), LAST_TILE)]
        extents, strides = ("actualCombineLoopSize", "s1RealSize", width), (f"gSize * {width}", width, 1)
        parts = FormulaSite(
            name, "read", f"combineRow * {width}", extents, strides, finishing, label=Message("combine")
        )
        blueprint.moves[f"{name}Parts"] = [parts]


def _on_chip(blueprint: Blueprint) -> None:
    """Only the rotating buffers of the pipeline, so the fill is a lower bound."""
    rows, keys, dtype = blueprint.tiling.s1BaseSize, blueprint.tiling.s2BaseSize, blueprint.shape.dtype.name
    half = ceil_div(rows, 2)
    blueprint.buffers += [
        Buffer("scores", "float32", (rows, keys), "L0C"),
        Buffer("weights", dtype, (rows, keys), "L1", copies=3),
        Buffer("vec1Out", dtype, (half, keys), "UB", copies=2),
        *(Buffer(name, "float32", (half,), "UB", copies=3) for name in ("runningMax", "runningSum", "rescale")),
        *[Buffer("maskTile", "bool", (half, keys), "UB", copies=2)] * blueprint.shape.has_mask,
    ]


def rows_without_a_task(blueprint: Blueprint, buffer: Buffer) -> Boxes:
    """Inference fills its outputs beforehand, and gives padding and rows that see nothing to no task."""
    shape = blueprint.shape
    if shape.training:
        return Boxes.join([])
    first, count = (0, shape.queries) if blueprint.merged else uncut_rows(shape.rules)
    stored = shape.queries if shape.packed else np.full(shape.batches, shape.s1)
    first = np.minimum(first + shape.query_padding, stored)
    is_lse = buffer.name == "softmaxLse"
    by_head, width = (
        (lse_layout(blueprint) if is_lse else blueprint.layout) == "BNSD",
        1 if is_lse else shape.value_depth,
    )
    pitch = width if by_head else shape.heads * width
    starts = (np.cumsum(stored) - stored) * shape.heads * width
    strides = [shape.s1 * width if by_head else width, pitch, 1]
    spans = (0, first), (first + count, stored - first - count)
    return Boxes.join([Boxes.of(starts + row * pitch, [shape.heads, rows, width], strides) for row, rows in spans])
