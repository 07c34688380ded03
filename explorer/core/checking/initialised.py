"""Does a core read on-chip memory that it has not written, or what an earlier tile left behind?

The buffer is cut into segments at the edges of all accesses, and each core's program is replayed on a map from
segments to their writers. Each (map, pattern) pair is worked out once, and cores with the same program share a replay.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Array, Column, expand
from explorer.basics.messages import Message, Plural, sentences
from explorer.basics.quantities import TILE, WorkUnit
from explorer.core.accesses.boxes import Boxes, TooManyBoxesError
from explorer.core.accesses.records import Records
from explorer.core.checking.bounds import affected
from explorer.core.checking.budget import WorkBudget
from explorer.core.checking.programs import Place, Program, place_of, program_of
from explorer.core.findings import Finding, block_name

_UNWRITTEN, _STALE = 0, 1
_MOST_PATTERNS = 50_000
_MOST_RUNS = 2_000_000
# In segments visited. The fixed part stands for the cost of the numpy calls.
REPLAY_BUDGET = 100_000_000
_WORK_PER_ACCESS = 1000
_WORK_PER_RUN = 20


class _Fault(NamedTuple):
    chunk: int
    address: int
    elements: int
    stale: bool


class _Access(NamedTuple):
    """`writer` is 0 for an access that reads. `padding` is how many of its elements need not be data."""

    chunk: int
    segments: Column | slice
    writer: int
    padding: float


def _contiguous_runs(boxes: Boxes, size: int, most: int) -> tuple[Column, Column, Column]:
    """(box, start, stop) of each run of neighbouring elements inside the buffer, sorted by box."""
    boxes = boxes.touching(0, size).by_stride()
    last = len(boxes.extents) - 1
    for axis in range(last + 1):
        boxes = boxes.unrolled(axis, axis < last or boxes.strides[last] != 1, most)
    return boxes.row, np.clip(boxes.offset, 0, size), np.clip(boxes.offset + boxes.extents[last], 0, size)


class _Replay:
    def __init__(self, chunks: Sequence[Records], examples: Sequence[Sequence[Place]], budget: WorkBudget) -> None:
        self.budget = budget
        budget.spend(_WORK_PER_ACCESS * sum(map(len, examples)) // 2)
        places = sorted(place for turn in examples for place in turn)
        shown = [
            records.take(np.array([at for chunk, at in places if chunk == number], np.int64))
            for number, records in enumerate(chunks)
        ]
        joined = Boxes.join([records.boxes for records in shown])
        boxes = Boxes(np.arange(len(joined)), joined.offset, joined.extents, joined.strides)
        owners, starts, stops = _contiguous_runs(
            boxes, chunks[0].buffer.size, min(_MOST_RUNS, budget.left // _WORK_PER_RUN)
        )
        budget.spend(_WORK_PER_RUN * len(starts))
        self.edges = np.unique(np.concatenate([[0], starts, stops]))
        self.lengths = np.diff(self.edges)
        first_runs = owners.searchsorted(np.arange(len(boxes) + 1)).tolist()
        first, stop = self.edges.searchsorted(starts), self.edges.searchsorted(stops)
        paddings = np.concatenate([records.boxes.sizes() - records.payload() for records in shown])
        writers: dict[tuple[int, int], int] = {}
        accesses: dict[Place, _Access] = {}
        for number, place in enumerate(places):
            if (runs := slice(first_runs[number], first_runs[number + 1])).stop > runs.start:
                site, writer = chunks[place[0]].site, 0
                if site.mode == "write":
                    writer = writers.setdefault((id(site), int(boxes.offset[number])), len(writers) + _STALE + 1)
                accesses[place] = _Access(place[0], self._segments(first[runs], stop[runs]), writer, paddings[number])
        self.patterns = [[accesses[place] for place in turn if place in accesses] for turn in examples]
        self.maps = [np.full(len(self.lengths), _UNWRITTEN, np.int32).tobytes()]
        self.map_numbers = {self.maps[0]: 0}
        self.known: dict[tuple[int, int], tuple[int, list[_Fault]]] = {}

    def _spend(self, segments: int) -> None:
        self.budget.spend(segments + _WORK_PER_ACCESS)

    def _segments(self, first: Column, stop: Column) -> Column | slice:
        if (first[1:] == stop[:-1]).all():
            return slice(int(first[0]), int(stop[-1]))
        self._spend(8 * int((stop - first).sum()))
        run, within = expand(stop - first)
        return np.unique(first[run] + within)

    def core(self, patterns: Column, repeats: Array) -> Iterator[tuple[int, bool, _Fault]]:
        """(run, whether it is about the run's later turns, fault). A repeated pattern has settled after one turn."""
        state, known = 0, self.known
        for run, (pattern, repeated) in enumerate(zip(patterns.tolist(), repeats.tolist(), strict=True)):
            for later in (False, True) if repeated else (False,):
                state, faults = known.get((state, pattern)) or self._turn(state, pattern)
                for fault in faults:
                    yield run, later, fault

    def _turn(self, state: int, pattern: int) -> tuple[int, list[_Fault]]:
        writers, faults = np.frombuffer(self.maps[state], np.int32).copy(), []
        for chunk, segments, writer, padding in self.patterns[pattern]:
            self._spend(len(writers))
            if writer:
                # When a site writes the same place again, what is left of its earlier tile is stale.
                writers[writers == writer] = _STALE
                writers[segments] = writer
            elif (faulty := writers[segments] <= _STALE).any():
                elements, first = int(self.lengths[segments][faulty].sum()), faulty.argmax()
                if elements > padding:
                    address, stale = int(self.edges[segments][first]), bool(writers[segments][first] == _STALE)
                    faults.append(_Fault(chunk, address, elements, stale))
        after = self.map_numbers.setdefault(contents := writers.tobytes(), len(self.maps))
        if after == len(self.maps):
            self.maps.append(contents)
        self.known[state, pattern] = after, faults
        return after, faults


def _faults(chunks: Sequence[Records], program: Program, budget: WorkBudget) -> Iterator[tuple[_Fault, int, int]]:
    """(fault, the first turn that has it, how many turns have it)"""
    if len(program.examples) > _MOST_PATTERNS:
        raise TooManyBoxesError
    replay, repeats = _Replay(chunks, program.examples, budget), program.lengths > 1
    bounds = np.flatnonzero(np.diff(program.cores, prepend=-1, append=-1)).tolist()
    first_runs: dict[bytes, list[int]] = {}
    for start, stop in pairwise(bounds):
        first_runs.setdefault((2 * program.patterns[start:stop] + repeats[start:stop]).tobytes(), []).append(start)
    for key, starts in first_runs.items():
        patterns, repeated = np.divmod(np.frombuffer(key, np.int64), 2)
        for run, later, fault in replay.core(patterns, repeated):
            turns = sum(int(program.lengths[start + run]) - 1 for start in starts) if later else len(starts)
            yield fault, int(program.starts[starts[0] + run]) + later, turns


def uninitialised_reads(
    chunks: Sequence[Records], unit: WorkUnit = TILE, budget: WorkBudget | None = None
) -> Iterator[Finding]:
    """`chunks` are the accesses to one on-chip buffer. Adding to an element also reads it."""
    chunks = [records for records in chunks if len(records)]
    if all(records.mode == "write" for records in chunks):
        return
    budget = budget or WorkBudget(REPLAY_BUDGET)
    budget.start_buffer()
    program, name = program_of(chunks), chunks[0].buffer.name
    lowest: dict[int, tuple[int, int, _Fault]] = {}
    counts = dict.fromkeys(range(len(chunks)), 0)
    try:
        for fault, turn, turns in _faults(chunks, program, budget):
            lowest[fault.chunk] = min(found := (fault.address, turn, fault), lowest.get(fault.chunk, found))
            counts[fault.chunk] += turns
    except TooManyBoxesError:
        message = Message(
            "{buffer} was not checked for uninitialised reads, because its accesses vary too much.", buffer=name
        )
        yield Finding("not-checked", message, "warning", buffer=name)
    for chunk, (_, turn, fault) in lowest.items():
        record = turn if program.order is None else place_of(chunks, int(program.order[turn]))[1]
        yield _finding(chunks[chunk], record, fault, counts[chunk], unit)


def _finding(records: Records, record: int, fault: _Fault, count: int, unit: WorkUnit) -> Finding:
    buffer, block = records.buffer, records.block_at(record)
    values = {
        "block": unit.singular,
        "place": block_name(*block),
        "buffer": buffer.name,
        "box": records.describe(record),
    }
    if records.mode == "read":
        access = Message("The {block} at {place} reads {buffer} ({box}).", **values)
    else:
        access = Message("The {block} at {place} accumulates into {buffer} ({box}).", **values)
    if fault.stale:
        state = Plural(
            "Of these elements, {count:,} holds stale data from an earlier tile: {element}.",
            "Of these elements, {count:,} hold stale data from an earlier tile. The first is {element}.",
            fault.elements,
            element=buffer.element(fault.address),
        )
    else:
        state = Plural(
            "Of these elements, {count:,} has not been written by this core: {element}.",
            "Of these elements, {count:,} have not been written by this core. The first is {element}.",
            fault.elements,
            element=buffer.element(fault.address),
        )
    message = sentences(access, state, affected(count, unit))
    return Finding("uninitialised-read", message, "error", buffer.name, None, *block, fault.address, count)
