"""Where the wrong elements lie: along each axis, and in which blocks of the plan."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.tensors.pair import STRETCH
from explorer.basics.arith import Column, Mask
from explorer.basics.errors import counted
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.planning.plan import Plan

COLUMNS = ["core", "step", "tail", "written", "wrong"]
_LISTED_RUNS = 6
_CLAIMED = 2


def runs_of(chosen: Mask) -> str:
    """'2, 5 and 16..22'. Only the first runs are sought, so the cost does not grow with their number."""
    runs: list[str] = []
    stop = 0
    while stop < chosen.size and chosen[start := stop + int(chosen[stop:].argmax())]:
        if len(runs) == _LISTED_RUNS:
            return f"{', '.join(runs)} and {np.count_nonzero(chosen[start:]):,} more"
        stop = start + (int(chosen[start:].argmin()) or chosen.size - start)
        runs.append(str(start) if stop == start + 1 else f"{start}..{stop - 1}")
    return " and ".join(filter(None, (", ".join(runs[:-1]), *runs[-1:])))


def _named(noun: str, chosen: Mask) -> str:
    return f"{noun}{'s' * (int(np.count_nonzero(chosen)) > 1)} {runs_of(chosen)}"


def extent_sentence(wrong: Mask) -> str:
    """`wrong` has the tensor's own shape."""
    rank, parts, volume = wrong.ndim, [], 1
    nouns = {1: ["element"], 2: ["row", "column"], 3: ["plane", "row", "column"]}.get(rank)
    for axis in range(rank):
        chosen = np.asarray(wrong.any(axis=tuple(set(range(rank)) - {axis}))) if rank > 1 else wrong
        volume *= int(np.count_nonzero(chosen))
        if nouns:
            parts.append(f"every {nouns[axis]}" if chosen.all() else _named(nouns[axis], chosen))
        else:
            parts.append(f"all of axis {axis}" if chosen.all() else f"{runs_of(chosen)} of axis {axis}")
    return f"They {'fill' if volume == np.count_nonzero(wrong) else 'lie in'}: {'; '.join(parts)}."


def _addresses(boxes: Boxes) -> Iterator[tuple[Column, Column]]:
    """Table rows, and for each a line of its addresses. Boxes of one shape are taken together."""
    shapes = pd.DataFrame(dict(enumerate((*boxes.extents, *boxes.strides))))
    for members in shapes.groupby(list(shapes.columns), sort=False).indices.values():
        box = boxes[int(members[0])]
        size = math.prod(box.extents)
        for start in range(0, size, STRETCH):
            indices = np.unravel_index(np.arange(start, min(start + STRETCH, size)), box.extents)
            pattern = np.dot(box.strides, indices)
            count = STRETCH // len(pattern)
            for first in range(0, len(members), count):
                batch = members[first : first + count]
                yield boxes.row[batch], boxes.offset[batch, None] + pattern


def blame(plan: Plan[Any], buffer: Buffer, wrong: Mask) -> tuple[pd.DataFrame, list[str]]:
    """The blocks that write a wrong element, and the same in words. An element counts for each of its writers."""
    writes = [access.boxes for access in plan.accesses_of(buffer.name) if access.site.mode != "read"]
    groups = [boxes.touching(0, buffer.size) for boxes in writes]
    if sum(boxes.sizes().sum() for boxes in groups) > 8 * buffer.size + 2**26:
        reason = f"the plan writes {buffer.name} more than 8 times over"
        return pd.DataFrame(columns=COLUMNS), [f"They are not traced to blocks: {reason}."]
    written, hits = np.zeros((2, plan.table.rows), np.int64)
    # The mask itself records which elements have a writer, which saves a second one of the tensor's size.
    marks = wrong.reshape(-1).view(np.uint8)
    for boxes in filter(len, groups):
        for rows, addresses in _addresses(boxes):
            inside = (addresses >= 0) & (addresses < marks.size)
            hit = inside & (marks.take(addresses, mode="clip") != 0)
            written[rows] += np.count_nonzero(inside, axis=1)
            hits[rows] += np.count_nonzero(hit, axis=1)
            marks[addresses[hit]] = _CLAIMED
    unclaimed = sum(np.count_nonzero(marks[at : at + STRETCH] == 1) for at in range(0, marks.size, STRETCH))
    np.minimum(marks, 1, out=marks)

    columns = plan.table["core"], plan.table["step"], plan.table.evaluate(plan.kernel.tail) != 0, written, hits
    writers = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))[written > 0]
    faulty = writers[writers["wrong"] > 0]
    sentences = list(_sentences(writers, faulty)) if len(faulty) else []
    if unclaimed:
        sentences.append(f"No block of this plan writes {unclaimed:,} of the wrong elements.")
    return faulty, sentences


def _sentences(writers: pd.DataFrame, faulty: pd.DataFrame) -> Iterator[str]:
    cores, steps = (np.bincount(faulty[name]) > 0 for name in ("core", "step"))
    share = f"{len(faulty):,} of the {counted(len(writers), 'block')} that write this tensor"
    yield f"They belong to {_named('core', cores)}, at {_named('step', steps)}: {share}."
    if (faulty["wrong"] == faulty["written"]).all():
        yield "Every element of those blocks is wrong."
    if len(faulty) == len(writers):
        return
    tails, faulty_tails = int(writers["tail"].sum()), int(faulty["tail"].sum())
    if faulty_tails == len(faulty):
        others = "no tail is right" if tails == faulty_tails else f"the plan has {tails:,}"
        yield f"Those blocks are all tails, and {others}."
    elif tails:
        yield f"Tails among them: {faulty_tails:,} of the plan's {tails:,}."
    by_core = writers.groupby("core")["step"]
    for word, ends in (("first", by_core.min()), ("last", by_core.max())):
        if by_core.size()[faulty["core"]].max() > 1 and (ends[faulty["core"]].to_numpy() == faulty["step"]).all():
            yield f"Each is the {word} block that its core writes."
