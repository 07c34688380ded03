"""Which core runs which task, in which order."""

import numpy as np

from explorer.basics.arith import Column, ceil_div, expand
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.formula.table import Table
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.splits import Tasks, kernel_tasks, require_task_count
from explorer.kernels.flash_attention.tiler import is_merged
from explorer.kernels.flash_attention.tiling import AttentionTiling

_BLOCK_BITS = 32


def assign_tasks(shape: Shape, tiling: AttentionTiling) -> dict[str, Column]:
    """The loop indices of every task, core by core. multiCoreInnerIdx is its number in the kernel's order."""
    tasks = kernel_tasks(shape, tiling)
    number, part = np.arange(len(tasks.batch)), {}
    if tiling.splits_keys:
        parts = tiling.key_parts
        require_task_count(len(number) * parts)
        number = np.repeat(number, parts)
        core = tasks.running_head[number] * parts + np.arange(len(number)) % parts
        order = np.argsort(core, kind="stable")
        core, number = core[order], number[order]
        part = {"flashDecodeS2Idx": core % parts}
    elif tiling.splitCoreMode % 2:
        core, number = _dealt(shape, tiling, tasks)
    else:
        core, number = _runs(shape, tiling, tasks)
    head, block = tasks.head[number], tasks.block[number]
    if is_merged(shape, tiling):
        within = {"n2oIdx": head, "gS1Idx": block}
    else:
        key_head = head // shape.group
        within = {"n2oIdx": key_head, "goIdx": head - key_head * shape.group, "s1oIdx": block}
    return {"core": core, "boIdx": tasks.batch[number], **within, **part, "multiCoreInnerIdx": number}


def _dealt(shape: Shape, tiling: AttentionTiling, tasks: Tasks) -> tuple[Column, Column]:
    cores, number = tiling.coreNum, np.arange(len(tasks.batch))
    if shape.packed or not shape.training:
        turn = number % (2 * cores)
        core = np.minimum(turn, 2 * cores - 1 - turn)
    else:
        # The rear heads' short tasks are dealt backwards, which evens out a causal mask's growing loads.
        assert tiling.firstFullLoadS1OuterIdx is not None
        short = tasks.block <= tiling.firstFullLoadS1OuterIdx
        in_front = tasks.running_head < ceil_div(shape.batches * shape.heads, 2)
        front, rear, rest = number[short & in_front], number[short & ~in_front], number[~short]
        number = np.concatenate([front, rear, rest])
        core = np.concatenate([np.arange(len(front)), len(front) - 1 - np.arange(len(rear)), np.arange(len(rest))])
        core %= cores
    # numpy sorts narrow integers by their digits, which is several times quicker.
    order = np.argsort(core.astype(np.min_scalar_type(cores)), kind="stable")
    return core[order], number[order]


def _runs(shape: Shape, tiling: AttentionTiling, tasks: Tasks) -> tuple[Column, Column]:
    cores, count = tiling.coreNum, len(tasks.batch)
    starts = np.array(tiling.sparseStartIdx, np.int64)
    for name, entries in (("sparseStartIdx", tiling.sparseStartIdx), ("bnStartIdx", tiling.bnStartIdx)):
        if any(not 0 <= start < 2**31 for start in entries or ()):
            raise CaseError(f"tiling.{name}", Message("entries must be between 0 and 2^31 − 1"))
    if not shape.training:
        heads = np.array(tiling.bnStartIdx, np.int64)
        if len(heads) != len(starts):
            reason = Message(
                "has {heads} entries, but sparseStartIdx has {starts}", heads=len(heads), starts=len(starts)
            )
            raise CaseError("tiling.bnStartIdx", reason)
        starts = np.searchsorted((tasks.running_head << _BLOCK_BITS) + tasks.block, (heads << _BLOCK_BITS) + starts)
    edges = np.append(np.minimum(starts[:cores], count), count)
    lengths = np.maximum(np.diff(edges), 0)
    require_task_count(int(lengths.sum()))
    core, within = expand(lengths)
    return core, edges[core] + within


def places_in_a_head(tasks: Table) -> tuple[Column, int]:
    """A number per row that is equal where the tasks differ only in their head, and a bound above these numbers."""
    block = tasks["gS1Idx" if "gS1Idx" in tasks.indices else "s1oIdx"]
    blocks = np.zeros(int(tasks["boIdx"].max(initial=0)) + 1, np.int64)
    np.maximum.at(blocks, tasks["boIdx"], block + 1)
    return (np.cumsum(blocks) - blocks)[tasks["boIdx"]] + block, int(blocks.sum())


def count_on_each_core(core: Column, amounts: Column) -> Column:
    """For each task, the sum of `amounts` over the earlier tasks of its core. `core` is sorted."""
    before = np.cumsum(amounts) - amounts
    starts = np.flatnonzero(np.diff(core, prepend=-1))
    return before - np.repeat(before[starts], np.diff(starts, append=len(core)))
