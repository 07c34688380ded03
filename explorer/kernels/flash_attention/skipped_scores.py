"""No score that the mask keeps may lie in a tile that the kernel skips."""

from collections.abc import Iterator

import numpy as np

from explorer.basics.arith import Column
from explorer.basics.messages import Message, Plural, sentences
from explorer.basics.quantities import TASK
from explorer.core.accesses.folding import FoldedLoop
from explorer.core.findings import Finding
from explorer.core.formula.replacements import Formulas
from explorer.core.formula.table import Table, needed_formulas
from explorer.kernels.flash_attention.blueprint import Blueprint
from explorer.kernels.flash_attention.folding import TILE_INDICES, Tasks
from explorer.kernels.flash_attention.masks import KeepRule, Numbers
from explorer.kernels.flash_attention.schedule import places_in_a_head

_TASK_BOUNDS = ("s1Offset", "s1RealSize", "headIdx", "s2StartIdx", "s2EndIdx", "mergedRow")


def row_runs(blueprint: Blueprint, tasks: Table) -> Iterator[tuple[Column, Column, Column]]:
    """(top, bottom, heads): the query rows of each task, as runs that some number of heads share."""
    top, count = tasks["s1Offset"], tasks["s1RealSize"]
    if not blueprint.merged:
        yield top, top + count, np.ones_like(top)
        return
    first, group, rows = tasks["mergedRow"], blueprint.shape.group, blueprint.shape.queries[tasks["boIdx"]]
    # The merged rows below `stop`, less those below `first`.
    for stop, sign in ((first + count, 1), (first, -1)):
        if blueprint.layout == "BNSD":
            yield 0 * top, rows, sign * (stop // rows)
            yield 0 * top, stop % rows, sign + 0 * top
        else:
            yield 0 * top, stop // group, sign * group + 0 * top
            yield stop // group, stop // group + 1, sign * (stop % group)


def kept_scores(blueprint: Blueprint, tasks: Table, first_key: Column | int, stop_key: Column | int) -> Column:
    """How many scores each row of the table keeps between two keys."""
    counts = (
        heads * kept_in_tasks(blueprint.shape.rules, tasks, top, bottom, first_key, stop_key)
        for top, bottom, heads in row_runs(blueprint, tasks)
    )
    return sum(counts, np.zeros(tasks.rows, np.int64))


def kept_in_tasks(rules: KeepRule, tasks: Table, *edges: Numbers) -> Column:
    """The kept scores in one rectangle per row of the table. `edges` are its top, bottom, left and right.

    The heads of a batch nearly always have the same rectangles. If they do, only one head is counted.
    """
    batch, (place, count) = tasks["boIdx"], places_in_a_head(tasks)
    if 4 * count < tasks.rows:
        example = np.zeros(count, np.int64)
        example[place] = tasks.positions
        columns = [np.broadcast_to(edge, tasks.rows) for edge in edges]
        if all(np.array_equal(column[example][place], column) for column in columns):
            return rules.take(batch[example]).kept(*(column[example] for column in columns))[place]
    return rules.take(batch).kept(*edges)


def skipped_scores(
    blueprint: Blueprint, tasks: Tasks, loop: FoldedLoop, last_tiles: Table, visited: tuple[Column, Column]
) -> Iterator[Finding]:
    table = _task_bounds(tasks, loop.formulas, last_tiles)
    # FlashDecode runs one task in several parts, so what is covered adds up by task number.
    covered = np.zeros(blueprint.tiling.totalSize, np.int64)
    if loop.formulas.given and loop.total <= loop.max_walked:
        for tiles in loop.stretches():
            kept = kept_scores(blueprint, tiles, tiles["s2Offset"], tiles.evaluate("s2Offset + s2RealSize"))
            np.add.at(covered, tiles["multiCoreInnerIdx"], kept)
    else:
        np.add.at(covered, last_tiles["multiCoreInnerIdx"], kept_scores(blueprint, last_tiles, *visited))
    number = table["multiCoreInnerIdx"]
    missed = kept_scores(blueprint, table, 0, 2**40) - covered[number]
    missed[tasks.all_tasks.get("flashDecodeS2Idx", 0 * number) > 0] = 0
    last_steps = np.full(table.rows, -1)
    last_steps[tasks.tile_counts > 0] = last_tiles["step"]
    return _findings(blueprint, table, missed, last_steps)


def _task_bounds(tasks: Tasks, formulas: Formulas, last_tiles: Table) -> Table:
    """The rows and keys of every task, with or without tiles."""
    texts, used = needed_formulas(formulas.texts, _TASK_BOUNDS)
    if used & TILE_INDICES:
        texts, _ = needed_formulas(formulas.built_in, _TASK_BOUNDS)
    elif not tasks.idle_count:
        return last_tiles
    return Table(formulas.constants, tasks.all_tasks, texts)


def _findings(blueprint: Blueprint, tasks: Table, missed: Column, last_steps: Column) -> Iterator[Finding]:
    """`missed` counts, for each task, its kept scores that no tile covers. A task without tiles has last step −1."""
    faulty = missed > 0
    if not faulty.any():
        return
    row, count = int(faulty.argmax()), sum(missed[faulty].tolist())
    at = {name: tasks.values[name].at(row) for name in tasks.names}
    message = sentences(
        Plural(
            "{count:,} kept score in {tasks} would never be computed.",
            "{count:,} kept scores in {tasks} would never be computed.",
            count,
            tasks=TASK.counted(int(faulty.sum())),
        ),
        Message(
            "The first such task (batch {batch}, head {head}, from row {row}) visits keys {first}..{last} and misses "
            "{missed:,} of its kept scores.",
            batch=at["boIdx"],
            head=at["headIdx"],
            row=at["s1Offset"],
            first=at["s2StartIdx"],
            last=at["s2EndIdx"] - 1,
            missed=int(missed[row]),
        ),
    )
    first_kept = int(blueprint.shape.rules.take(at["boIdx"]).interval(at["s1Offset"])[0])
    field = "s2StartIdx" if first_kept < at["s2StartIdx"] else "s2EndIdx"
    core, step = (at["core"], int(last_steps[row])) if last_steps[row] >= 0 else (None, None)
    yield Finding("illegal-tiling", message, field=field, core=core, step=step, count=count)
