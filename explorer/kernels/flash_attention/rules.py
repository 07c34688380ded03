"""What only attention must satisfy: a legal tiling, and strides that leave the result unchanged."""

from collections.abc import Iterable, Iterator

from explorer.basics.messages import Message
from explorer.core.findings import Finding, illegal
from explorer.kernels.flash_attention.blueprint import Blueprint
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.stored_mask import (
    prefix_fault,
)
from explorer.kernels.flash_attention.tiler import INFERENCE_FIELDS, TRAINING_FIELDS, layout_strides
from explorer.kernels.flash_attention.tiling import AttentionTiling

TEMPLATES = {"s1BaseSize": (16, 64, 128, 256, 512), "s2BaseSize": (16, 32, 64, 128, 256, 512, 1024)}
_ARRAY_CORES = 48


def tiling_rules(blueprint: Blueprint, given: Iterable[str], cores: int) -> Iterator[Finding]:
    yield from _ignored_fields(blueprint.shape, given)
    yield from _generated_pages(blueprint.shape)
    yield from _missing_templates(blueprint.tiling)
    yield from _core_split(blueprint.shape, blueprint.tiling, cores)
    yield from _vendor_surprises(blueprint.shape)


def _ignored_fields(shape: Shape, given: Iterable[str]) -> Iterator[Finding]:
    foreign = set(given) & set(INFERENCE_FIELDS if shape.training else TRAINING_FIELDS)
    reasons = shape.ignored | dict.fromkeys(sorted(foreign), Message("only the host tiler of the other path sets it"))
    for name, reason in reasons.items():
        yield illegal(name, Message("{name} is ignored: {reason}.", name=name, reason=reason), "warning")


def _generated_pages(shape: Shape) -> Iterator[Finding]:
    if shape.paged and shape.problem.blockTable is None:
        message = Message(
            "There is no blockTable, so one is generated from the key lengths, with the pages in order. Enter the "
            "real table to check it, and to get the same K and V offsets as the device."
        )
        yield Finding("not-checked", message, "warning", field="blockTable")


def _missing_templates(tiling: AttentionTiling) -> Iterator[Finding]:
    for name, size in (("s1BaseSize", tiling.s1BaseSize), ("s2BaseSize", tiling.s2BaseSize)):
        if size not in TEMPLATES[name]:
            sizes = ", ".join(map(str, TEMPLATES[name]))
            message = Message(
                "{name} is {size}, but the kernel has templates only for {sizes}.", name=name, size=size, sizes=sizes
            )
            yield illegal(name, message, "warning")


def _core_split(shape: Shape, tiling: AttentionTiling, cores: int) -> Iterator[Finding]:
    if tiling.coreNum > cores:
        message = Message(
            "The plan uses {used} cube cores, but the chip has only {cores}.", used=tiling.coreNum, cores=cores
        )
        yield illegal("splitKVNum" if tiling.splits_keys else "coreNum", message)
    starts = len(tiling.sparseStartIdx or ())
    if starts and starts != tiling.coreNum and not tiling.splitCoreMode % 2:
        message = Message(
            "sparseStartIdx has {entries} entries, but coreNum is {cores}.", entries=starts, cores=tiling.coreNum
        )
        yield illegal("sparseStartIdx", message)
    if starts > _ARRAY_CORES and shape.training:
        message = Message(
            "sparseStartIdx has room for {limit} cores, but the plan uses {cores}.", limit=_ARRAY_CORES, cores=starts
        )
        yield Finding("field-range", message, "warning", field="sparseStartIdx")
    if tiling.key_parts > 1 and not tiling.splits_keys:
        message = Message("FlashDecode needs S1 = 1, isGqa = 1 and no shared prefix, so the keys are not split.")
        yield illegal("splitKVNum", message)


def _vendor_surprises(shape: Shape) -> Iterator[Finding]:
    if shape.has_mask and shape.mode == 5 and (fault := prefix_fault(shape)):
        message = Message(
            "prefix: {reason}. The host tiler reports no error, and the kernel computes every tile.",
            reason=fault.reason,
        )
        yield illegal("prefix", message, "warning")
    if shape.listed and shape.problem.layout == "BNSD" and shape.depth != shape.value_depth:
        message = Message(
            "With a BNSD tensor list and D ≠ Dv, the vendor's kernel uses S2·Dv as the stride between the heads of V. "
            "This appears to be a bug. This plan uses the length of each tensor instead."
        )
        yield illegal("kvListSeqLens", message, "warning")


def overridden_strides(blueprint: Blueprint) -> Iterator[Finding]:
    """Strides that change the result, although every access stays inside its tensor."""
    shape, tiling = blueprint.shape, blueprint.tiling
    only_pages = shape.paged and not shape.shared_keys
    for name, needed in layout_strides(shape, blueprint.merged).items():
        if (stride := getattr(tiling, name)) != needed and not (only_pages and name.endswith("Kb")):
            message = Message(
                "{name} is {stride}, but the layout {layout} needs {needed}.",
                name=name,
                stride=stride,
                layout=blueprint.layout,
                needed=needed,
            )
            yield illegal(name, message)
