"""What only attention must satisfy: a legal tiling, and no kept score in a skipped tile."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import replace

import numpy as np

from explorer.basics.errors import counted
from explorer.core.findings import Finding, illegal
from explorer.kernels.flash_attention.blueprint import Blueprint
from explorer.kernels.flash_attention.stored_mask import (
    COMPRESS_MODES,
    ZERO_EMPTY_ROWS,
    prefix_fault,
    stored_mask_fields,
)
from explorer.kernels.flash_attention.tiler import INFERENCE_FIELDS, TRAINING_FIELDS, layout_strides

TEMPLATES = {"s1BaseSize": (16, 64, 128, 256, 512), "s2BaseSize": (16, 32, 64, 128, 256, 512, 1024)}
_ARRAY_CORES = 48


def tiling_rules(plan: Blueprint, given: Iterable[str], cores: int) -> Iterator[Finding]:
    shape, tiling = plan.shape, plan.tiling
    foreign = set(given) & set(INFERENCE_FIELDS if shape.training else TRAINING_FIELDS)
    for name, reason in (shape.ignored | dict.fromkeys(sorted(foreign), "the other path's host sets it")).items():
        yield illegal(name, f"{name} is ignored: {reason}.", "warning")
    for name, sizes in TEMPLATES.items():
        if tiling[name] not in sizes:
            listed = ", ".join(map(str, sizes))
            yield illegal(name, f"{name} is {tiling[name]}; the kernel has templates for {listed}.", "warning")
    if tiling["coreNum"] > cores:
        field = "splitKVNum" if plan.splits_keys else "coreNum"
        yield illegal(field, f"The plan uses {tiling['coreNum']} cube cores, and the chip has {cores}.")
    starts = tiling.get("sparseStartIdx")
    if starts and len(starts) != tiling["coreNum"] and not tiling["splitCoreMode"] % 2:
        yield illegal(
            "sparseStartIdx", f"sparseStartIdx has {len(starts)} entries, and coreNum is {tiling['coreNum']}."
        )
    if starts and len(starts) > _ARRAY_CORES and shape.training:
        message = f"sparseStartIdx holds {_ARRAY_CORES} cores, and the plan has {len(starts)}."
        yield Finding("field-range", message, "warning", field="sparseStartIdx")
    if tiling.get("splitKVNum", 0) > 1 and not plan.splits_keys:
        yield illegal("splitKVNum", "FlashDecode needs S1 = 1, isGqa = 1 and no shared prefix; the keys are not split.")
    if shape.has_mask and shape.mode == 5 and (fault := prefix_fault(shape)[1]):
        yield illegal("prefix", f"prefix {fault}. The host then falls back, in silence, to every tile.", "warning")
    if shape.listed and plan.layout == "BNSD" and shape.depth != shape.value_depth:
        message = "With a BNSD tensor list and D ≠ Dv, the vendor's kernel steps over V's heads by S2·Dv, which looks "
        yield illegal("kvListSeqLens", message + "like a defect. This plan uses each tensor's own length.", "warning")


def overridden_fields(plan: Blueprint, given: Set[str]) -> Iterator[Finding]:
    """Overrides that change the result, although every access stays inside its tensor."""
    shape, tiling, rules = plan.shape, plan.tiling, plan.shape.rules
    for name, needed in layout_strides(shape, plan.merged).items():
        if tiling[name] != needed and not (shape.paged and name.endswith("Kb")):
            yield illegal(name, f"{name} is {tiling[name]}, but the layout {plan.layout} needs {needed}.")
    if not shape.has_mask or not given & {"compressMode", "implMode", "preTokens", "nextTokens"}:
        return
    if tiling["compressMode"] != (needed := COMPRESS_MODES.get(shape.mode, 0)):
        message = f"compressMode is {tiling['compressMode']}, but the mask tensor of mode {shape.mode} needs {needed}."
        yield illegal("compressMode", message)
    if not shape.training:
        return
    host, (first, stop) = stored_mask_fields(shape), rules.seeing_rows()
    blind = int(((rules.rows - (stop - first)) * (rules.keys > 0)).sum())
    if blind and tiling["implMode"] % 16 != host["implMode"] == ZERO_EMPTY_ROWS:
        message = (
            f"implMode is {tiling['implMode']}, so {counted(blind, 'row')} that see no key get an average of V, not 0."
        )
        yield illegal("implMode", message)
    for name, edge in (("preTokens", "before"), ("nextTokens", "after")) if shape.mode == 4 else ():
        moved = replace(rules, **{edge: getattr(rules, edge) + tiling[name] - host[name]})
        change = int(np.sum(moved.kept(0, 2**40, 0, 2**40) - rules.kept(0, 2**40, 0, 2**40)))
        if change:
            amount = f"{abs(change):,} {'more' if change > 0 else 'fewer'}"
            yield illegal(
                name, f"{name} is stored as {tiling[name]}, not {host[name]}, so each head keeps {amount} scores."
            )
