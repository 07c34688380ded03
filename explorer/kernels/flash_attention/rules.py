"""What only attention must satisfy: a legal tiling, and overrides that leave the result unchanged."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import replace

import numpy as np

from explorer.basics.messages import Message, Plural
from explorer.core.findings import Finding, illegal
from explorer.kernels.flash_attention.blueprint import Blueprint
from explorer.kernels.flash_attention.masks import KeepRule
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.stored_mask import (
    COMPRESS_MODES,
    ZERO_EMPTY_ROWS,
    StoredMask,
    prefix_fault,
    stored_mask,
)
from explorer.kernels.flash_attention.tiler import INFERENCE_FIELDS, TRAINING_FIELDS, layout_strides
from explorer.kernels.flash_attention.tiling import AttentionTiling

TEMPLATES = {"s1BaseSize": (16, 64, 128, 256, 512), "s2BaseSize": (16, 32, 64, 128, 256, 512, 1024)}
_ARRAY_CORES = 48


def tiling_rules(blueprint: Blueprint, given: Iterable[str], cores: int) -> Iterator[Finding]:
    yield from _ignored_fields(blueprint.shape, given)
    yield from _missing_templates(blueprint.tiling)
    yield from _core_split(blueprint.shape, blueprint.tiling, cores)
    yield from _vendor_surprises(blueprint.shape)


def _ignored_fields(shape: Shape, given: Iterable[str]) -> Iterator[Finding]:
    foreign = set(given) & set(INFERENCE_FIELDS if shape.training else TRAINING_FIELDS)
    reasons = shape.ignored | dict.fromkeys(sorted(foreign), Message("the other path's host sets it"))
    for name, reason in reasons.items():
        yield illegal(name, Message("{name} is ignored: {reason}.", name=name, reason=reason), "warning")


def _missing_templates(tiling: AttentionTiling) -> Iterator[Finding]:
    for name, size in (("s1BaseSize", tiling.s1BaseSize), ("s2BaseSize", tiling.s2BaseSize)):
        if size not in TEMPLATES[name]:
            sizes = ", ".join(map(str, TEMPLATES[name]))
            message = Message(
                "{name} is {size}; the kernel has templates for {sizes}.", name=name, size=size, sizes=sizes
            )
            yield illegal(name, message, "warning")


def _core_split(shape: Shape, tiling: AttentionTiling, cores: int) -> Iterator[Finding]:
    if tiling.coreNum > cores:
        message = Message(
            "The plan uses {used} cube cores, and the chip has {cores}.", used=tiling.coreNum, cores=cores
        )
        yield illegal("splitKVNum" if tiling.splits_keys else "coreNum", message)
    starts = len(tiling.sparseStartIdx or ())
    if starts and starts != tiling.coreNum and not tiling.splitCoreMode % 2:
        message = Message(
            "sparseStartIdx has {entries} entries, and coreNum is {cores}.", entries=starts, cores=tiling.coreNum
        )
        yield illegal("sparseStartIdx", message)
    if starts > _ARRAY_CORES and shape.training:
        message = Message(
            "sparseStartIdx holds {limit} cores, and the plan has {cores}.", limit=_ARRAY_CORES, cores=starts
        )
        yield Finding("field-range", message, "warning", field="sparseStartIdx")
    if tiling.key_parts > 1 and not tiling.splits_keys:
        message = Message("FlashDecode needs S1 = 1, isGqa = 1 and no shared prefix; the keys are not split.")
        yield illegal("splitKVNum", message)


def _vendor_surprises(shape: Shape) -> Iterator[Finding]:
    if shape.has_mask and shape.mode == 5 and (fault := prefix_fault(shape)):
        message = Message("prefix: {reason}. The host then falls back, in silence, to every tile.", reason=fault.reason)
        yield illegal("prefix", message, "warning")
    if shape.listed and shape.problem.layout == "BNSD" and shape.depth != shape.value_depth:
        message = Message(
            "With a BNSD tensor list and D ≠ Dv, the vendor's kernel steps over V's heads by S2·Dv, which looks "
            "like a defect. This plan uses each tensor's own length."
        )
        yield illegal("kvListSeqLens", message, "warning")


def overridden_fields(blueprint: Blueprint, given: Set[str]) -> Iterator[Finding]:
    """Overrides that change the result, although every access stays inside its tensor."""
    shape, tiling = blueprint.shape, blueprint.tiling
    for name, needed in layout_strides(shape, blueprint.merged).items():
        if (stride := getattr(tiling, name)) != needed and not (shape.paged and name.endswith("Kb")):
            message = Message(
                "{name} is {stride}, but the layout {layout} needs {needed}.",
                name=name,
                stride=stride,
                layout=blueprint.layout,
                needed=needed,
            )
            yield illegal(name, message)
    if not shape.has_mask or not given & {"compressMode", "implMode", "preTokens", "nextTokens"}:
        return
    if tiling.compressMode != (needed := COMPRESS_MODES.get(shape.mode, 0)):
        message = Message(
            "compressMode is {code}, but the mask tensor of mode {mode} needs {needed}.",
            code=tiling.compressMode,
            mode=shape.mode,
            needed=needed,
        )
        yield illegal("compressMode", message)
    if shape.training:
        host = stored_mask(shape)
        yield from _averaged_rows(shape.rules, tiling, host)
        if shape.mode == 4:
            yield from _moved_band(shape.rules, tiling, host)


def _averaged_rows(rules: KeepRule, tiling: AttentionTiling, host: StoredMask) -> Iterator[Finding]:
    first, stop = rules.seeing_rows()
    blind = int(((rules.rows - (stop - first)) * (rules.keys > 0)).sum())
    if blind and tiling.implMode % 16 != host.implMode == ZERO_EMPTY_ROWS:
        message = Plural(
            "implMode is {code}, so {count:,} row that sees no key gets an average of V, not 0.",
            "implMode is {code}, so {count:,} rows that see no key get an average of V, not 0.",
            blind,
            code=tiling.implMode,
        )
        yield illegal("implMode", message)


def _moved_band(rules: KeepRule, tiling: AttentionTiling, host: StoredMask) -> Iterator[Finding]:
    for name, edge in (("preTokens", "before"), ("nextTokens", "after")):
        stored, needed = getattr(tiling, name), getattr(host, name)
        moved = replace(rules, **{edge: getattr(rules, edge) + stored - needed})
        change = int(np.sum(moved.kept(0, 2**40, 0, 2**40) - rules.kept(0, 2**40, 0, 2**40)))
        if change > 0:
            yield illegal(
                name,
                Message(
                    "{name} is stored as {stored}, not {needed}, so each head keeps {count:,} more scores.",
                    name=name,
                    stored=stored,
                    needed=needed,
                    count=change,
                ),
            )
        elif change < 0:
            yield illegal(
                name,
                Message(
                    "{name} is stored as {stored}, not {needed}, so each head keeps {count:,} fewer scores.",
                    name=name,
                    stored=stored,
                    needed=needed,
                    count=-change,
                ),
            )
