"""Where the wrong elements lie: along each axis, and in which blocks of the plan."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.analysis.tensors.pair import STRETCH
from explorer.basics.arith import Column, Mask
from explorer.basics.messages import Message, Plural, Series, verbatim
from explorer.basics.quantities import TILE
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.records import Cause, Records

COLUMNS = ["core", "step", "tail", "written", "wrong"]
_LISTED_RUNS = 6
_LISTED_LINES = 6
_CLAIMED = 2


class Blame(NamedTuple):
    """`lines` counts the writes of wrong elements by line of source, where the plan comes from source code."""

    blocks: pd.DataFrame
    lines: Counter[Cause]
    sentences: list[Message]


def line_of(records: Records) -> Cause | None:
    cause = records.cause(0) if len(records.core) else None
    return Cause(file=cause.file, line=cause.line, call=cause.call) if cause and cause.file else None


def line_name(cause: Cause) -> Message:
    return Message("{call} at {file}:{line}", call=cause.call, file=cause.file, line=cause.line)


def runs_of(chosen: Mask) -> Message:
    """'2, 5 and 16..22'. Only the first runs are sought, so the cost does not grow with their number."""
    runs: list[str] = []
    stop = 0
    while stop < chosen.size and chosen[start := stop + int(chosen[stop:].argmax())]:
        if len(runs) == _LISTED_RUNS:
            return Message("{runs} and {count:,} more", runs=", ".join(runs), count=np.count_nonzero(chosen[start:]))
        stop = start + (int(chosen[start:].argmin()) or chosen.size - start)
        runs.append(str(start) if stop == start + 1 else f"{start}..{stop - 1}")
    if len(runs) < 2:
        return verbatim("".join(runs))
    return Message("{runs} and {last}", runs=", ".join(runs[:-1]), last=runs[-1])


def _along_axis(chosen: Mask, axis: int, rank: int) -> Message:
    count, runs, is_whole = int(np.count_nonzero(chosen)), runs_of(chosen), chosen.all()
    if rank == 1:
        return Message("every element") if is_whole else Plural("element {runs}", "elements {runs}", count, runs=runs)
    if rank > 3:
        return (
            Message("all of axis {axis}", axis=axis)
            if is_whole
            else Message("{runs} of axis {axis}", runs=runs, axis=axis)
        )
    if axis == rank - 1:
        return Message("every column") if is_whole else Plural("column {runs}", "columns {runs}", count, runs=runs)
    if axis == rank - 2:
        return Message("every row") if is_whole else Plural("row {runs}", "rows {runs}", count, runs=runs)
    return Message("every plane") if is_whole else Plural("plane {runs}", "planes {runs}", count, runs=runs)


def extent_sentence(wrong: Mask) -> Message:
    """`wrong` has the tensor's own shape."""
    rank, parts, volume = wrong.ndim, [], 1
    for axis in range(rank):
        chosen = np.asarray(wrong.any(axis=tuple(set(range(rank)) - {axis}))) if rank > 1 else wrong
        volume *= int(np.count_nonzero(chosen))
        parts.append(_along_axis(chosen, axis, rank))
    if volume == np.count_nonzero(wrong):
        return Message("All elements in this range are wrong: {places}.", places=Series("; ", parts))
    return Message("The wrong elements are within this range: {places}.", places=Series("; ", parts))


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


def blame(log: AccessLog, buffer: Buffer, wrong: Mask) -> Blame:
    """The blocks that write a wrong element, and the same in words. An element counts for each of its writers."""
    writes = log.writes_to(buffer.name)
    groups = [log.boxes_by_row([records]).touching(0, buffer.size) for records in writes]
    lines = Counter[Cause]()
    if sum(boxes.sizes().sum() for boxes in groups) > 8 * buffer.size + 2**26:
        reason = Message(
            "The wrong elements are not traced to tiles, because the plan's writes total more than 8 times the size "
            "of {name}.",
            name=buffer.name,
        )
        return Blame(pd.DataFrame(columns=COLUMNS), lines, [reason])
    written, hits = np.zeros((2, log.blocks.table.rows), np.int64)
    # The mask itself records which elements have a writer, which saves a second one of the tensor's size.
    marks = wrong.reshape(-1).view(np.uint8)
    for line, boxes in zip(map(line_of, writes), groups, strict=True):
        for rows, addresses in _addresses(boxes) if len(boxes) else ():
            inside = (addresses >= 0) & (addresses < marks.size)
            hit = inside & (marks.take(addresses, mode="clip") != 0)
            np.add.at(written, rows, np.count_nonzero(inside, axis=1))
            np.add.at(hits, rows, np.count_nonzero(hit, axis=1))
            marks[addresses[hit]] = _CLAIMED
            if line and hit.any():
                lines[line] += int(np.count_nonzero(hit))
    unclaimed = sum(np.count_nonzero(marks[at : at + STRETCH] == 1) for at in range(0, marks.size, STRETCH))
    np.minimum(marks, 1, out=marks)

    columns = log.blocks.table["core"], log.blocks.table["step"], log.blocks.tails(), written, hits
    writers = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))[written > 0]
    faulty = writers[writers["wrong"] > 0]
    sentences = list(_sentences(writers, faulty)) if len(faulty) else []
    if unclaimed:
        sentences.append(Message("No tile of this plan writes {count:,} of the wrong elements.", count=unclaimed))
    for line, count in lines.most_common(_LISTED_LINES):
        sentences.append(
            Plural(
                "{line} writes a wrong element {count:,} time.",
                "{line} writes a wrong element {count:,} times.",
                count,
                line=line_name(line),
            )
        )
    if len(lines) > _LISTED_LINES:
        sentences.append(Message("Other lines that write wrong elements: {count:,}.", count=len(lines) - _LISTED_LINES))
    return Blame(faulty, lines, sentences)


def _sentences(writers: pd.DataFrame, faulty: pd.DataFrame) -> Iterator[Message]:
    cores, steps = (np.bincount(faulty[name]) > 0 for name in ("core", "step"))
    yield Message(
        "They are written by {cores}, at {steps}: {faulty:,} of the {blocks} that write this tensor.",
        cores=Plural("core {runs}", "cores {runs}", int(cores.sum()), runs=runs_of(cores)),
        steps=Plural("step {runs}", "steps {runs}", int(steps.sum()), runs=runs_of(steps)),
        faulty=len(faulty),
        blocks=TILE.counted(len(writers)),
    )
    if (faulty["wrong"] == faulty["written"]).all():
        yield Message("Every element of those tiles is wrong.")
    if len(faulty) == len(writers):
        return
    tails, faulty_tails = int(writers["tail"].sum()), int(faulty["tail"].sum())
    if faulty_tails == len(faulty) == tails:
        yield Message("Those tiles are all tails, and no tail is correct. Check how the kernel handles tails.")
    elif faulty_tails == len(faulty):
        yield Message("Those tiles are all tails. The plan has {tails:,} tails in total.", tails=tails)
    elif tails:
        yield Message("Those tiles include {faulty:,} of the plan's {tails:,} tails.", faulty=faulty_tails, tails=tails)
    by_core = writers.groupby("core")["step"]
    for ends, sentence in (
        (by_core.min(), Message("Each of them is the first tile that its core writes.")),
        (by_core.max(), Message("Each of them is the last tile that its core writes.")),
    ):
        if by_core.size()[faulty["core"]].max() > 1 and (ends[faulty["core"]].to_numpy() == faulty["step"]).all():
            yield sentence
