"""What a task stores: the output by sub-core, the softmax statistics, and FlashDecode's partial results."""

import numpy as np

from explorer.basics.arith import ceil_div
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


def finishing_tiles(plan: Blueprint) -> str:
    """The combine of FlashDecode is booked on the last tile of the last part that has keys."""
    if plan.splits_keys:
        plan.define(actualCombineLoopSize="CeilDiv(actualS2Size, sInnerLoopSize)")
        return f"{LAST_TILE} && flashDecodeS2Idx == Max(actualCombineLoopSize - 1, 0)"
    return LAST_TILE


def lse_layout(plan: Blueprint) -> str:
    if plan.shape.packed:
        return "TND"
    return "BSND" if plan.tiling["isPfaGS1Merge"] and plan.layout != "BNSD" else "BNSD"


def add_outputs(plan: Blueprint, finishing: str) -> None:
    _attention_out(plan, finishing)
    if plan.shape.training:
        _max_and_sum(plan)
    else:
        _lse(plan, finishing)
    if plan.splits_keys:
        _partial_results(plan, finishing)
    _on_chip(plan)


def _attention_out(plan: Blueprint, finishing: str) -> None:
    shape = plan.shape
    sizes = shape.batches, shape.heads, query_rows(plan), shape.value_depth
    plan.buffers.append(tensor("attentionOut", shape.output_dtype, plan.layout, sizes, "output"))
    second_half = plan.query_side("s1Offset + firstHalfS1RealSize")
    if plan.merged:
        row, head = unmerged(plan, "(mergedRow + firstHalfS1RealSize)")
        second_half = plan.query_side(row, f"n2oIdx * gSize + {head}")
    plan.define(
        attentionOutOffset=position(plan.layout, plan.query_side(), "dSizeV"),
        attentionOutOffset1=position(plan.layout, second_half, "dSizeV"),
    )
    after_gap = f"dSizeV + attentionOutStride / {DTYPES[shape.output_dtype].size}"
    pitches = Pitches(after_gap if shape.s1 == 1 else "s1Size * dSizeV", after_gap)
    if plan.merged and plan.layout != "BNSD" and shape.s1 > 1:
        pitches = Pitches("dSizeV", f"gSize * {after_gap}")
    halves = (
        ("attentionOutOffset", "mergedRow", "Min(firstHalfS1RealSize, s1RealSize)"),
        ("attentionOutOffset1", "mergedRow + firstHalfS1RealSize", "Max(s1RealSize - firstHalfS1RealSize, 0)"),
    )
    plan.moves["attentionOut"] = [
        site
        for number, (offset, first, count) in enumerate(halves)
        for site in plan.row_sites(
            "attentionOut",
            "write",
            offset,
            "dSizeV",
            pitches,
            rows=(first, count),
            when=finishing,
            label=f"sub-core {number}",
        )
    ]


def _max_and_sum(plan: Blueprint) -> None:
    shape = plan.shape
    offset, pitch = position("BNSD", plan.query_side(), str(REPEATS)), str(REPEATS)
    if shape.packed and shape.problem.softmaxOutLayout == "same_as_input":
        offset, pitch = position("TND", plan.query_side(), str(REPEATS)), f"n1Size * {REPEATS}"
    elif shape.packed:
        offset = f"(n1Size * s1SizeAcc + headIdx * actualS1Size + s1Offset) * {REPEATS}"
    plan.define(softmaxOffset=offset)
    for name in ("softmaxMax", "softmaxSum"):
        sizes = shape.batches, shape.heads, query_rows(plan), REPEATS
        plan.buffers.append(tensor(name, "float32", "TND" if shape.packed else "BNSD", sizes, "output"))
        plan.moves[name] = [FormulaSite(name, "write", "softmaxOffset", ("s1RealSize", REPEATS), (pitch, 1), LAST_TILE)]


def _lse(plan: Blueprint, finishing: str) -> None:
    shape, layout = plan.shape, lse_layout(plan)
    sizes = shape.batches, shape.heads, query_rows(plan), 1
    plan.buffers.append(tensor("softmaxLse", "float32", layout, sizes, "output"))
    plan.define(softmaxLseOffset=position(layout, plan.query_side(), "1"))
    pitches = Pitches("s1Size", "1") if layout == "BNSD" else Pitches("1", "n1Size")
    plan.moves["softmaxLse"] = plan.row_sites("softmaxLse", "write", "softmaxLseOffset", "1", pitches, when=finishing)


def _partial_results(plan: Blueprint, finishing: str) -> None:
    shape = plan.shape
    rows = shape.batches * shape.heads * plan.tiling["splitKVNum"]
    plan.define(
        accumOutOffset="(core * gSize + goIdx) * dSizeV",
        accumStatOffset=f"(core * gSize + goIdx) * {REPEATS}",
        combineRow="(boIdx * n2Size + n2oIdx) * splitKVNum * gSize + goIdx",
    )
    for name, offset, width in (
        ("accumOut", "accumOutOffset", shape.value_depth),
        ("accumMax", "accumStatOffset", REPEATS),
        ("accumSum", "accumStatOffset", REPEATS),
    ):
        plan.buffers.append(Buffer(name, "float32", (rows, width), axes=("core and head", "width")))
        plan.moves[name] = [FormulaSite(name, "write", offset, ("s1RealSize", width), (width, 1), LAST_TILE)]
        extents, strides = ("actualCombineLoopSize", "s1RealSize", width), (f"gSize * {width}", width, 1)
        parts = FormulaSite(name, "read", f"combineRow * {width}", extents, strides, finishing, label="combine")
        plan.moves[f"{name}Parts"] = [parts]


def _on_chip(plan: Blueprint) -> None:
    """Only the rotating buffers of the pipeline, so the fill is a lower bound."""
    rows, keys, dtype = plan.tiling["s1BaseSize"], plan.tiling["s2BaseSize"], plan.shape.dtype.name
    half = ceil_div(rows, 2)
    plan.buffers += [
        Buffer("scores", "float32", (rows, keys), "L0C"),
        Buffer("weights", dtype, (rows, keys), "L1", copies=3),
        Buffer("vec1Out", dtype, (half, keys), "UB", copies=2),
        *(Buffer(name, "float32", (half,), "UB", copies=3) for name in ("runningMax", "runningSum", "rescale")),
        *[Buffer("maskTile", "bool", (half, keys), "UB", copies=2)] * plan.shape.has_mask,
    ]


def rows_without_a_task(plan: Blueprint, buffer: Buffer) -> Boxes:
    """Inference fills its outputs beforehand, and gives padding and rows that see nothing to no task."""
    shape = plan.shape
    if shape.training:
        return Boxes.join([])
    first, count = (0, shape.queries) if plan.merged else uncut_rows(shape.rules)
    stored = shape.queries if shape.packed else np.full(shape.batches, shape.s1)
    first = np.minimum(first + shape.query_padding, stored)
    is_lse = buffer.name == "softmaxLse"
    by_head, width = (lse_layout(plan) if is_lse else plan.layout) == "BNSD", 1 if is_lse else shape.value_depth
    pitch = width if by_head else shape.heads * width
    starts = (np.cumsum(stored) - stored) * shape.heads * width
    strides = [shape.s1 * width if by_head else width, pitch, 1]
    spans = (0, first), (first + count, stored - first - count)
    return Boxes.join([Boxes.of(starts + row * pitch, [shape.heads, rows, width], strides) for row, rows in spans])
