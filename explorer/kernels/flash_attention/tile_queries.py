"""Questions about every tile of a plan, answered from the ends of the key loops where that is exact."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from explorer.basics.arith import Column, Mask, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.limits import MAX_BLOCKS
from explorer.core.accesses.sites import Site
from explorer.core.checking.checks import differing
from explorer.core.findings import Finding
from explorer.core.formula.table import Table, needed_formulas
from explorer.kernels.flash_attention import rules

if TYPE_CHECKING:
    from explorer.kernels.flash_attention.plan import FlashAttentionPlan

MAX_WALKED_TILES = 20_000_000
_TASK_BOUNDS = ("s1Offset", "s1RealSize", "headIdx", "s2StartIdx", "s2EndIdx")


def extreme_tiles(plan: "FlashAttentionPlan") -> Iterator[Table]:
    """All tiles of a plan of ordinary size, and the ends of the key loops of a huge one."""
    return plan.block_tables() if plan.block_count <= 500_000 else _edge_tiles(plan)


def differing_tasks(plan: "FlashAttentionPlan") -> Mask:
    differs = np.zeros(plan.table.rows, bool)
    for tiles in extreme_tiles(plan):
        rows = differing(tiles, plan.built_in(tiles), plan.replaced)
        differs[plan.loops.find(tiles["core"][rows], tiles["step"][rows])[1]] = True
    return differs


def locate(plan: "FlashAttentionPlan", buffer: str, index: int) -> pd.DataFrame:
    plan.rows_touching(buffer, index)
    sites = [access.site for access in plan.accesses_of(buffer)]
    tasks = plan.table.positions
    if _edges_bound_all(plan) and buffer != "attenMask":
        tasks = _tasks_that_may_touch(plan, sites, index)
    if plan.loops.counts[tasks].sum() > MAX_WALKED_TILES:
        raise CaseError("index", f"the search would walk more than {MAX_WALKED_TILES:,} tiles, which is the limit")
    frames = [plan.table.frame(slice(0))]
    for tiles in plan.loops.batches(tasks):
        found = [access.boxes.rows_holding(int(index)) for access in plan.bind(sites, tiles)]
        rows = np.unique(np.concatenate([tasks[:0], *found]))
        frames.append(tiles.frame(rows).set_index(plan.loops.numbers(tiles)[rows]))
        if sum(map(len, frames)) > MAX_BLOCKS // 4:
            raise CaseError("index", f"more than {MAX_BLOCKS // 4:,} tiles touch this element, which is the limit")
    return pd.concat(frames)


def _tasks_that_may_touch(plan: "FlashAttentionPlan", sites: list[Site], index: int) -> Column:
    starts_below, ends_above = np.zeros((2, plan.table.rows), bool)
    for tiles in _edge_tiles(plan):
        for access in plan.bind(sites, tiles):
            low, high = access.boxes.span()
            starts_below |= access.boxes.live & (low <= index)
            ends_above |= access.boxes.live & (high >= index)
    return np.flatnonzero(starts_below & ends_above)


def _edges_bound_all(plan: "FlashAttentionPlan") -> bool:
    """The built-in offsets move one way along the key loop, unless pages or huge mask windows are involved."""
    small_windows = plan.tiling["s1BaseSize"] + plan.tiling["s2BaseSize"] <= 1024
    return small_windows and not plan.case.formulas and not plan.shape.paged


def _edge_tiles(plan: "FlashAttentionPlan") -> Iterator[Table]:
    """Each task's first tile, its last two, and those on either side of the shared prefix's end."""
    last = plan.loops.counts - 1
    loop_counts = [0 * last, last - 1]
    if plan.shape.shared_keys:
        own = ceil_div(plan.shape.shared_keys - plan.table["s2StartIdx"], plan.tiling["s2BaseSize"])
        loop_counts += [own - 1, own]
    yield plan.table
    for count in (np.clip(count, 0, last) for count in loop_counts):
        yield plan.table.moved(s2LoopCount=count, step=plan.loops.first_steps + count)


def tile_findings(plan: "FlashAttentionPlan") -> list[Finding]:
    """Every tile is looked at only where the edges of the key loops cannot answer for it, or show a fault."""
    at_edges = (plan.table_findings(tiles, plan.bind(plan.declare_sites(), tiles)) for tiles in _edge_tiles(plan))
    if plan.block_count > MAX_WALKED_TILES:
        found = list({(one.kind, one.buffer, one.field): one for part in at_edges for one in part}.values())
        message = f"Above {MAX_WALKED_TILES:,} tiles, only the ends of each task's key loop are checked and counted."
        return found + [Finding("not-checked", message, "warning")] * bool(found or not _edges_bound_all(plan))
    if _edges_bound_all(plan) and not any(any(part) for part in at_edges):
        return []
    parts = (plan.table_findings(tiles, plan.bind(plan.declare_sites(), tiles)) for tiles in plan.loops.batches())
    return rules.merged_findings(parts, plan.block_count)


def skipped_scores(plan: "FlashAttentionPlan") -> Iterator[Finding]:
    loops, blueprint = plan.loops, plan.blueprint
    formulas, used = needed_formulas(loops.formulas, [*_TASK_BOUNDS, "mergedRow"])
    if used & {"step", "s2LoopCount", "tasksBefore"}:
        formulas, _ = needed_formulas(plan.built_in_formulas, [*_TASK_BOUNDS, "mergedRow"])
    tasks = Table(plan.constants, loops.all_tasks, formulas)
    # FlashDecode runs one task in several parts, so what is covered adds up by task number.
    covered = np.zeros(plan.tiling["totalSize"], np.int64)
    if plan.case.formulas and plan.block_count <= MAX_WALKED_TILES:
        for tiles in loops.batches():
            kept = rules.kept_scores(blueprint, tiles, tiles["s2Offset"], tiles.evaluate("s2Offset + s2RealSize"))
            np.add.at(covered, tiles["multiCoreInnerIdx"], kept)
    else:
        np.add.at(covered, plan.table["multiCoreInnerIdx"], rules.kept_scores(blueprint, plan.table, *plan.visited))
    number = tasks["multiCoreInnerIdx"]
    missed = rules.kept_scores(blueprint, tasks, 0, 2**40) - covered[number]
    missed[loops.all_tasks.get("flashDecodeS2Idx", 0 * number) > 0] = 0
    last_steps = np.full(tasks.rows, -1)
    last_steps[loops.tile_counts > 0] = plan.table["step"]
    return rules.skipped_scores(blueprint, tasks, missed, last_steps)
