"""The tiling must make the kernel read the mask so that it keeps what the mode keeps."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from explorer.basics.messages import Message, Plural
from explorer.core.findings import Finding, illegal
from explorer.core.formula.table import Table
from explorer.kernels.flash_attention.blueprint import Blueprint
from explorer.kernels.flash_attention.masks import COMPRESSED_SIDE, KeepRule
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.skipped_scores import kept_in_tasks
from explorer.kernels.flash_attention.stored_mask import COMPRESS_MODES, ZERO_EMPTY_ROWS, stored_mask
from explorer.kernels.flash_attention.tiling import AttentionTiling


def mask_rules(blueprint: Blueprint, tasks: Table) -> Iterator[Finding]:
    """`tasks` has a row for each task that has tiles."""
    shape, tiling = blueprint.shape, blueprint.tiling
    if not shape.has_mask:
        return
    if tiling.compressMode != (needed := COMPRESS_MODES.get(shape.mode, 0)):
        message = Message(
            "compressMode is {code}, but the mask tensor of mode {mode} needs {needed}.",
            code=tiling.compressMode,
            mode=shape.mode,
            needed=needed,
        )
        yield illegal("compressMode", message)
    if not shape.full_mask:
        yield from _wide_windows(shape, tiling)
    if not shape.training:
        yield from _decode_from_the_top(shape)
        return
    yield from _blind_rows(shape, tiling)
    if tiling.optionalDn:
        yield from _transposed_reads(shape, tiling, tasks)
    if shape.mode in (4, 7, 8):
        yield from _moved_band(shape, tiling)


def _wide_windows(shape: Shape, tiling: AttentionTiling) -> Iterator[Finding]:
    """A window starts up to s1BaseSize columns in, or up to half a row in the prefix part. It must end in its row."""
    keys = min(tiling.s2BaseSize, shape.s2 + shape.shared_keys)
    start = max(tiling.s1BaseSize, COMPRESSED_SIDE // 2 if shape.mode == 6 else 0)
    if start + keys > COMPRESSED_SIDE:
        message = Message(
            "A mask window can start at column {start} and be {keys} columns wide, but the compressed mask has only "
            "{side} columns.",
            start=start,
            keys=keys,
            side=COMPRESSED_SIDE,
        )
        yield illegal("s1BaseSize" if tiling.s1BaseSize > keys else "s2BaseSize", message)


def _decode_from_the_top(shape: Shape) -> Iterator[Finding]:
    if shape.mode == 2 and shape.s1 == 1 < shape.s2:
        message = Message(
            "Mode 2 aligns the mask at the top left, so in this plan the one query row sees only the first of {keys:,} "
            "keys. For a decode, use mode 0 or 3.",
            keys=shape.s2,
        )
        yield illegal("sparseMode", message, "warning")


def _blind_rows(shape: Shape, tiling: AttentionTiling) -> Iterator[Finding]:
    rules = shape.rules
    first, stop = rules.seeing_rows()
    blind = int(((rules.rows - (stop - first)) * (rules.keys > 0)).sum())
    if blind and tiling.implMode % 16 != stored_mask(shape).implMode == ZERO_EMPTY_ROWS:
        message = Plural(
            "implMode is {code}, so {count:,} row that sees no key gets an average of V, not 0.",
            "implMode is {code}, so {count:,} rows that see no key get an average of V, not 0.",
            blind,
            code=tiling.implMode,
        )
        yield illegal("implMode", message)


def _transposed_reads(shape: Shape, tiling: AttentionTiling, tasks: Table) -> Iterator[Finding]:
    if shape.mode not in (2, 3):
        message = Message(
            "optionalDn reads the mask as a transposed triangle in which 1 means kept. This is correct for modes 2 "
            "and 3, but not for mode {mode}.",
            mode=shape.mode,
        )
        yield illegal("optionalDn", message)
        return
    top, rows, left = tasks["s1Offset"], tasks["s1RealSize"], tasks["s2StartIdx"]
    is_long = tasks["s2EndIdx"] >= tiling.s1BaseSize + tiling.s2BaseSize
    unread = np.maximum(tasks["s2LoopLimit"] - 1, 0) * tiling.s2BaseSize * is_long
    kept = kept_in_tasks(shape.rules, tasks, top, top + rows, left, left + unread)
    if (unmasked := int((rows * unread - kept).sum())) > 0:
        message = Plural(
            "With optionalDn only a task's last two tiles read the mask, so {count:,} masked score is kept.",
            "With optionalDn only a task's last two tiles read the mask, so {count:,} masked scores are kept.",
            unmasked,
        )
        yield illegal("optionalDn", message)


def _moved_band(shape: Shape, tiling: AttentionTiling) -> Iterator[Finding]:
    host, rules = stored_mask(shape), shape.rules
    if shape.mode != 4 and tiling.bandIndex != host.bandIndex:
        message = Message(
            "bandIndex is {stored}, but in mode {mode} the band is batch {needed}.",
            stored=tiling.bandIndex,
            mode=shape.mode,
            needed=host.bandIndex,
        )
        yield illegal("bandIndex", message)
    is_band = (np.arange(shape.batches) == host.bandIndex) | (shape.mode == 4)
    # TND stores the tokens as the user gives them, and fixed layouts in their top-left form.
    lead = (shape.keys - shape.queries) * shape.packed
    for name, edge, shift in (("preTokens", "before", -lead), ("nextTokens", "after", lead)):
        stored, needed = getattr(tiling, name), getattr(host, name)
        moved = replace(rules, **{edge: np.where(is_band, stored + shift, getattr(rules, edge))})
        if change := _kept(moved) - _kept(rules):
            yield illegal(name, _changed_count(name, stored, needed, change))


def _kept(rules: KeepRule) -> int:
    return int(rules.kept(0, rules.rows, 0, rules.keys).sum())


def _changed_count(name: str, stored: int, needed: int, change: int) -> Message:
    if change > 0:
        return Message(
            "{name} is stored as {stored}, not {needed}, so each head keeps {count:,} more scores.",
            name=name,
            stored=stored,
            needed=needed,
            count=change,
        )
    return Message(
        "{name} is stored as {stored}, not {needed}, so each head keeps {count:,} fewer scores.",
        name=name,
        stored=stored,
        needed=needed,
        count=-change,
    )
