"""Tasks, and the host's split of them over the cube cores."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from explorer.basics.arith import Column, align_up, ceil_div, expand
from explorer.basics.errors import CaseError
from explorer.basics.limits import MAX_CORES, announce_rows
from explorer.basics.messages import Message
from explorer.hardware.chips import Hardware
from explorer.kernels.flash_attention import balancing
from explorer.kernels.flash_attention.masks import COMPRESSED_SIDE, KeepRule
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.stored_mask import ALL, CAUSAL, PREFIX, RIGHT_DOWN
from explorer.kernels.flash_attention.tiler import is_merged
from explorer.kernels.flash_attention.tiling import AttentionTiling, BlockTiling

MAX_TASKS = 2_000_000


class Tasks(NamedTuple):
    """The tasks of a case, in the kernel's order. `head` counts within a batch, and `block` within a head."""

    batch: Column
    head: Column
    block: Column
    heads: int

    @classmethod
    def of(cls, rows: Column, heads: int, task_rows: int) -> "Tasks":
        per_head = ceil_div(rows, task_rows)
        require_task_count(int(per_head.sum()) * heads)
        batches = np.flatnonzero(per_head)
        owner, head = expand(np.full(len(batches), heads))
        counts = per_head[batches[owner]]
        return cls(np.repeat(batches[owner], counts), np.repeat(head, counts), expand(counts)[1], heads)

    @property
    def running_head(self) -> Column:
        return self.batch * self.heads + self.head


def require_task_count(count: int) -> None:
    if count > MAX_TASKS:
        reason = Message(
            "this plan would have {count:,} tasks; the limit is {limit:,}. Use larger tiles or less data",
            count=count,
            limit=MAX_TASKS,
        )
        raise CaseError("tiling", reason)
    announce_rows(count)


def uncut_rows(rules: KeepRule) -> tuple[Column, Column]:
    """Inference leaves out the rows that see nothing: (the first row left, the number left)."""
    first = np.maximum(-rules.after, 0)
    return first, np.maximum(np.minimum(rules.rows, rules.keys + rules.before) - first, 0)


def kernel_tasks(shape: Shape, tiling: BlockTiling) -> Tasks:
    if is_merged(shape, tiling):
        return Tasks.of(shape.queries * shape.group, shape.key_heads, tiling.s1BaseSize)
    return Tasks.of(shape.queries if shape.training else uncut_rows(shape.rules)[1], shape.heads, tiling.s1BaseSize)


def split_for_training(
    shape: Shape, tiling: BlockTiling, given: Mapping[str, Any], hardware: Hardware
) -> AttentionTiling:
    tasks = kernel_tasks(shape, tiling)
    count = len(tasks.batch)
    cores = given.get("coreNum") or len(given.get("sparseStartIdx", ())) or min(count, hardware.cubeCores)
    per_core = given.get("splitFactorSize", ceil_div(count, cores))
    last_dealt = _last_dealt_block(shape, tiling, _cache_threshold(shape, cores, hardware.l2Size))
    mode = given.get("splitCoreMode", int(last_dealt is not None and "sparseStartIdx" not in given))
    starts = given.get("sparseStartIdx", [] if mode % 2 else _run_starts(shape, tiling, tasks, cores, per_core))
    return AttentionTiling(
        **vars(tiling),
        s1OuterSize=ceil_div(shape.s1, tiling.s1BaseSize),
        totalSize=count,
        coreNum=cores,
        splitFactorSize=per_core,
        splitCoreMode=mode,
        firstFullLoadS1OuterIdx=given.get("firstFullLoadS1OuterIdx", -1 if last_dealt is None else last_dealt),
        sparseStartIdx=starts,
        scaleValue=shape.scale,
    )


def _cache_threshold(shape: Shape, cores: int, cache_bytes: int) -> int:
    """The key length from which the K and V that the cores work on at once no longer stay in L2."""
    mask_bytes = 0
    if shape.mode in (2, 3):
        mask_bytes = COMPRESSED_SIDE**2
    elif shape.mode in (0, 1) and shape.has_mask:
        mask_bytes = math.prod(shape.mask_shape)
    size = shape.dtype.size
    query_bytes = min(2 * cores, shape.batches * shape.heads) * shape.s1 * shape.depth * size
    bytes_per_key = min(2 * cores, shape.batches * shape.key_heads) * (shape.depth + shape.value_depth) * size
    return max(cache_bytes - mask_bytes - query_bytes, 0) // bytes_per_key


def _last_dealt_block(shape: Shape, tiling: BlockTiling, threshold: int) -> int | None:
    """firstFullLoadS1OuterIdx if the host deals the tasks like cards, else None."""
    mode, before, after, rows, keys = shape.mode, tiling.preTokens, tiling.nextTokens, shape.s1, shape.s2
    assert before is not None and after is not None
    causal = before >= rows and after == 0
    if shape.packed:
        if mode in (1, 3) or (mode == 0 and not shape.has_mask):
            return -1 if keys > threshold else None
        is_long = np.minimum(shape.queries, shape.keys).max() > threshold
        return -1 if (mode == 2 or (mode == 0 and causal)) and is_long else None
    dense = mode == 1 or (mode == 0 and (not shape.has_mask or (before >= rows and after >= keys)))
    right_down = mode == 3 or (mode == 4 and before >= rows and after == keys - rows)
    shorter, task_rows = min(rows, keys), tiling.s1BaseSize
    choices = (
        (dense, keys, -1),
        (mode == 2 or (mode in (0, 4) and causal), shorter, ceil_div(shorter, task_rows) - 1),
        (right_down and rows <= keys, keys, ceil_div(rows, task_rows) - 1),
        (mode == 4 and before >= rows - keys and after >= 0, keys, -1),
    )
    return next((block for applies, length, block in choices if applies and length >= threshold), None)


def _c_ceil_div(value: Any, divisor: int) -> Any:
    """(value + divisor − 1) / divisor as C divides it, which is not the ceiling of a very negative value."""
    raised = value + divisor - 1
    return np.sign(raised) * (np.abs(raised) // divisor)


def _run_starts(shape: Shape, tiling: BlockTiling, tasks: Tasks, cores: int, per_core: int) -> list[int]:
    assert tiling.sparseType is not None
    kind, task_rows, tile_keys = tiling.sparseType, tiling.s1BaseSize, tiling.s2BaseSize
    even = balancing.even(len(tasks.batch), cores, per_core)
    if len(tasks.batch) <= cores or (kind == ALL and not shape.packed):
        return even
    row_stop, keys = (tasks.block + 1) * task_rows, shape.keys[tasks.batch]
    prefix_stop = np.maximum(row_stop + shape.s2 - shape.s1, shape.prefixes[tasks.batch])
    if shape.packed:
        stops = {CAUSAL: row_stop, RIGHT_DOWN: row_stop + keys - shape.queries[tasks.batch], PREFIX: prefix_stop}
        return balancing.coarse_then_fine(align_up(np.minimum(stops.get(kind, keys), keys), 128), cores, even)
    if kind == PREFIX:
        return balancing.reaching_the_mean(ceil_div(np.minimum(prefix_stop, keys), tile_keys), cores)
    before, after = tiling.s1SparseValidSize, tiling.s2SparseValidSize
    assert before is not None and after is not None
    stop = np.minimum(ceil_div(keys, tile_keys), _c_ceil_div(row_stop + after, tile_keys))
    start = np.where(tasks.block < _c_ceil_div(before, task_rows), 0, _c_ceil_div(row_stop - before, tile_keys) - 1)
    return balancing.lightest_maximum(np.where(stop > start, stop - start, 6), cores)


def split_for_inference(
    shape: Shape, tiling: BlockTiling, given: Mapping[str, Any], hardware: Hardware
) -> AttentionTiling:
    count, mode = len(kernel_tasks(shape, tiling).batch), given.get("splitCoreMode", 0)
    with_split = partial(AttentionTiling, **vars(tiling), totalSize=count, splitCoreMode=mode, scaleValue=shape.scale)
    if tiling.splits_keys:
        cores = shape.batches * shape.key_heads * tiling.key_parts
        if cores > MAX_CORES:
            reason = Message("would need {cores:,} cores; the limit is {limit:,}", cores=cores, limit=MAX_CORES)
            raise CaseError("tiling.splitKVNum", reason)
        return with_split(coreNum=cores)
    cores = given.get("coreNum", hardware.cubeCores)
    if mode % 2:
        return with_split(coreNum=given.get("coreNum", min(max(count, 1), cores)))

    merged, task_rows, tile_keys = is_merged(shape, tiling), tiling.s1BaseSize, tiling.s2BaseSize
    stacked = shape.stated_queries * (shape.group if merged else 1)
    rules = shape.rules_for(stacked, shape.stated_keys + shape.shared_keys)
    first_rows, rows = uncut_rows(rules)
    tasks = Tasks.of(rows, shape.key_heads if merged else shape.heads, task_rows)
    rule, row = rules.take(tasks.batch), first_rows[tasks.batch] + tasks.block * task_rows

    def tiles_near(diagonal: Column, keys: Any) -> Column:
        stop = np.minimum(ceil_div(diagonal + rule.after, tile_keys) + 1, ceil_div(keys, tile_keys))
        return np.maximum(stop - np.maximum((diagonal - rule.before) // tile_keys, 0), 0)

    weights = tiles_near(row - shape.shared_keys, shape.stated_keys[tasks.batch]) + tiles_near(row, shape.shared_keys)
    later = balancing.nearest_to_the_share(weights, cores)[1:]
    heads = given.get("bnStartIdx", [0, *tasks.running_head[later].tolist()])
    blocks = given.get("sparseStartIdx", [0, *tasks.block[later].tolist()])
    return with_split(coreNum=given.get("coreNum", len(heads)), bnStartIdx=heads, sparseStartIdx=blocks)
