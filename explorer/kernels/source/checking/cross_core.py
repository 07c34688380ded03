"""What cores do to each other: touching one element or cache line with no SyncAll between, or skipping a SyncAll."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Column, ceil_div
from explorer.basics.messages import Message
from explorer.basics.quantities import element_count
from explorer.core.accesses.boxes import TooManyBoxesError
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Records
from explorer.core.findings import Finding
from explorer.kernels.source.checking.core_order import CoreOrder
from explorer.kernels.source.log import SourceLog, TraceIndex

_MOST_RUNS = 8_000_000
_CACHE_LINE_BYTES = 64
_CACHED_STORES = ("SetValue", "operator()", "*pointer")


class _Runs(NamedTuple):
    """Ranges [start, stop) of elements, each with its core and its position in the trace.

    Each stretch between two SyncAlls has its own copy of the addresses, so ranges of different ones never meet.
    """

    start: Column
    stop: Column
    core: Column
    position: Column


def _runs(chunks: Sequence[Records], index: TraceIndex, parts_at_meetings: bool, grain: int = 1) -> _Runs:
    """The ranges count whole groups of `grain` elements."""
    trace, parts = index.trace, [[np.zeros(0, np.int64)] * 4]
    for records in chunks:
        size = records.buffer.size
        boxes = records.boxes.touching(0, size)
        for axis in range(len(boxes.extents) - 1):
            boxes = boxes.unrolled(axis, budget=_MOST_RUNS // len(chunks))
        core, position = records.core[boxes.row], records.sequence[boxes.row]
        stretch = trace.meetings.searchsorted(position) - trace.meetings.searchsorted(trace.core_starts[core])
        stretch *= parts_at_meetings
        start, stop = (np.clip(edge, 0, size) for edge in (boxes.offset, boxes.offset + boxes.extents[-1]))
        shift = stretch * ceil_div(size, grain)
        start, stop = start // grain + shift, ceil_div(stop, grain) + shift
        parts.append([column[stop > start] for column in (start, stop, core, position)])
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return _Runs(*(column[order] for column in columns))


def _furthest(runs: _Runs) -> Column:
    """For each run, the one up to it that reaches furthest."""
    is_record = runs.stop == np.maximum.accumulate(runs.stop)
    return np.maximum.accumulate(np.where(is_record, np.arange(len(is_record)), 0))


class _Clash(NamedTuple):
    address: int
    positions: tuple[int, int]
    elements: int


def _within(runs: _Runs) -> _Clash | None:
    """The lowest overlap of two cores.

    Below it, all runs that overlap belong to one core, so comparing each with the furthest before it is enough.
    """
    if len(runs.start) < 2:
        return None
    before = _furthest(runs)[:-1]
    shared = np.minimum(runs.stop[before], runs.stop[1:]) - runs.start[1:]
    clashes = (shared > 0) & (runs.core[before] != runs.core[1:])
    if not clashes.any():
        return None
    first = int(clashes.argmax())
    return _Clash(
        int(runs.start[first + 1]),
        (int(runs.position[before[first]]), int(runs.position[first + 1])),
        int(shared[clashes].sum()),
    )


def _between(first: _Runs, second: _Runs) -> _Clash | None:
    """The lowest overlap of a run of `first` with another core's run of `second`."""
    found = []
    for core in np.unique(first.core).tolist() if len(second.start) else ():
        own = _Runs(*(column[first.core == core] for column in first))
        near = (second.core != core) & (second.start < own.stop.max()) & (second.stop > own.start[0])
        others = _Runs(*(column[near] for column in second))
        # Among the runs that start before a run's end, the furthest overlaps it if any does.
        candidates = _furthest(own)[np.maximum(own.start.searchsorted(others.stop) - 1, 0)]
        starts = np.maximum(own.start[candidates], others.start)
        shared = np.minimum(own.stop[candidates], others.stop) - starts
        if (shared > 0).any():
            at = int((shared > 0).argmax())
            found.append(
                _Clash(
                    int(starts[at]),
                    (int(own.position[candidates[at]]), int(others.position[at])),
                    int(shared[shared > 0].sum()),
                )
            )
    return min(found)._replace(elements=sum(clash.elements for clash in found)) if found else None


def _unordered(first: _Runs, second: _Runs | None, order: CoreOrder) -> _Clash | None:
    """The lowest overlap of a run of `first` with one of `second`, or of `first` again, that no flags order.

    Runs are cut at each other's ends, and the pieces of one range are sorted by time. Each piece is then compared
    with the nearest pieces of `first` before and after it.
    """
    if not len(first.start) or (second and not len(second.start)):
        return None
    runs = _Runs(*map(np.concatenate, zip(first, second, strict=True))) if second else first
    edges = np.union1d(runs.start, runs.stop)
    lows = edges.searchsorted(runs.start)
    counts = edges.searchsorted(runs.stop) - lows
    if counts.sum() > _MOST_RUNS:
        raise TooManyBoxesError
    run = np.repeat(np.arange(len(counts)), counts)
    piece = np.arange(len(run)) - (counts.cumsum() - counts - lows)[run]
    stretches = order.stretches(runs.core, runs.position)
    by_time = np.lexsort((runs.position[run], order.ranks(stretches)[run], piece))
    run, piece = run[by_time], piece[by_time]
    anchors = np.flatnonzero(run < len(first.start))
    others = np.flatnonzero(run >= len(first.start)) if second else anchors
    nearest = anchors.searchsorted(others)
    anchor = anchors[np.clip(np.concatenate([nearest - 1, nearest]), 0, len(anchors) - 1)]
    other = np.tile(others, 2)
    earlier, later = run[np.minimum(anchor, other)], run[np.maximum(anchor, other)]
    clashes = (piece[anchor] == piece[other]) & (runs.core[earlier] != runs.core[later])
    clashes &= ~order.ends_before(stretches[earlier], runs.core[earlier], stretches[later])
    if not clashes.any():
        return None
    anchor, other = anchor[clashes], other[clashes]
    at = piece[other].argmin()
    positions = int(runs.position[run[anchor[at]]]), int(runs.position[run[other[at]]])
    return _Clash(int(edges[piece[other[at]]]), positions, int(np.diff(edges)[np.unique(piece[other])].sum()))


def _clashes(chunks: Sequence[Records], index: TraceIndex, order: CoreOrder | None) -> dict[str, _Clash | None]:
    reads, writes, sums = (
        _runs([one for one in chunks if one.mode == mode], index, not order) for mode in ("read", "write", "accumulate")
    )
    between = partial(_unordered, order=order) if order else _between
    return {
        "write": _unordered(writes, None, order) if order else _within(writes),
        "atomic": between(writes, sums),
        "read": between(writes, reads) or between(sums, reads),
    }


def _hulls_are_apart(chunks: Sequence[Records], cores: int) -> bool:
    low, high = np.full(cores, np.iinfo(np.int64).max), np.full(cores, -1)
    for records in chunks:
        firsts = np.flatnonzero(np.diff(records.core, prepend=-1))
        (lows, highs), core = records.boxes.span(), records.core[firsts]
        low[core] = np.minimum(low[core], np.minimum.reduceat(lows, firsts))
        high[core] = np.maximum(high[core], np.maximum.reduceat(highs, firsts))
    order = np.argsort(low[high >= 0])
    return bool((high[high >= 0][order][:-1] < low[high >= 0][order][1:]).all())


def _finding(index: TraceIndex, buffer: Buffer, clash: _Clash, kind: str) -> tuple[Finding, int]:
    cores = index.trace.cores_at(np.array(clash.positions)).tolist()
    first, second = (index.trace.place_at(position) for position in clash.positions)
    address = clash.address % buffer.size
    values = {
        "first": cores[0],
        "firstPlace": first.label,
        "second": cores[1],
        "secondPlace": second.label,
        "element": buffer.element(address),
        "amount": element_count(clash.elements),
    }
    if kind == "read":
        message = Message(
            "Core {second} reads {element} ({secondPlace}) while core {first} writes it ({firstPlace}), with no "
            "SyncAll or flag between them. About {amount} are affected.",
            **values,
        )
    elif kind == "atomic":
        message = Message(
            "Core {second} adds to {element} atomically ({secondPlace}) while core {first} writes it ({firstPlace}), "
            "with no SyncAll or flag between them. About {amount} are affected.",
            **values,
        )
    else:
        message = Message(
            "Core {first} ({firstPlace}) and core {second} ({secondPlace}) both write {element}. About {amount} are "
            "written by two cores.",
            **values,
        )
    block = index.block_of(cores[1], clash.positions[1])
    finding = Finding(
        "written-twice" if kind == "write" and buffer.role == "output" else "race",
        message,
        "error",
        buffer.name,
        None,
        *block,
        address,
        clash.elements,
        second.file,
        second.line,
    )
    return finding, clash.positions[1]


def _is_cached(records: Records, index: TraceIndex) -> bool:
    return records.mode == "write" and index.trace.place_at(int(records.sequence[0])).call in _CACHED_STORES


def _shared_cache_lines(
    buffer: Buffer, chunks: Sequence[Records], index: TraceIndex, order: CoreOrder | None
) -> Iterator[tuple[Finding, int]]:
    """A scalar store goes to its core's cache, which writes back whole lines. A tensor starts on a line."""
    grain = int(_CACHE_LINE_BYTES // buffer.dtype.size)
    runs = _runs([one for one in chunks if _is_cached(one, index)], index, not order, grain)
    if not (clash := _unordered(runs, None, order) if order else _within(runs)):
        return
    first, second = index.trace.cores_at(np.array(clash.positions)).tolist()
    address, position = clash.address % ceil_div(buffer.size, grain) * grain, clash.positions[1]
    message = Message(
        "Core {first} and core {second} both store scalars in the 64-byte cache line that starts at {element}. Each "
        "core writes back the whole line, so one can undo the other's stores. Give each core whole lines, or use "
        "DataCopyPad.",
        first=first,
        second=second,
        element=buffer.element(address),
    )
    place, block = index.trace.place_at(position), index.block_of(second, position)
    yield Finding("race", message, "warning", buffer.name, None, *block, address, 1, place.file, place.line), position


def shared_elements(log: SourceLog, order: CoreOrder | None) -> Iterator[tuple[Finding, int]]:
    """Each finding comes with its position in the trace. Without an `order`, only SyncAll orders the cores."""
    index = log.index
    for buffer in index.gm_buffers:
        chunks = log.of_buffer(buffer.name)
        if not log.writes_to(buffer.name):
            continue
        try:
            clashes = {} if _hulls_are_apart(chunks, len(index.trace.core_starts)) else _clashes(chunks, index, order)
            if not clashes.get("write"):
                yield from _shared_cache_lines(buffer, chunks, index, order)
        except TooManyBoxesError:
            message = Message(
                "The accesses to {buffer} consist of too many separate ranges, so they are not compared between cores.",
                buffer=buffer.name,
            )
            yield Finding("not-checked", message, "warning", buffer.name), 0
            continue
        yield from (_finding(index, buffer, clash, kind) for kind, clash in clashes.items() if clash)


def skipped_meetings(index: TraceIndex) -> Iterator[tuple[Finding, int]]:
    trace = index.trace
    counts = np.bincount(trace.cores_at(trace.meetings), minlength=len(trace.core_starts) - 1)
    ended = [core for core in range(len(counts)) if core not in trace.halts]
    if not ended or counts[ended].min() == counts.max():
        return
    absent, waiting = ended[int(counts[ended].argmin())], int(counts.argmax())
    position = int(trace.meetings[trace.meetings.searchsorted(trace.core_starts[waiting]) + counts[absent]])
    message = Message(
        "Core {waiting} waits forever in SyncAll number {number}: core {absent} ends without reaching it.",
        waiting=waiting,
        number=int(counts[absent]) + 1,
        absent=absent,
    )
    place = trace.place_at(position)
    yield (
        Finding(
            "deadlock",
            message,
            "error",
            None,
            None,
            *index.block_of(waiting, position),
            None,
            int((counts > counts[absent]).sum()),
            place.file,
            place.line,
        ),
        position,
    )
