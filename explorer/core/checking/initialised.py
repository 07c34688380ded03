"""Does a block read on-chip memory that its core has not written, or what an earlier tile left behind?

Each core's accesses are replayed in order on a map from address runs to their writers. Blocks repeat a few
patterns, so each (map, pattern) pair is worked out once, and cores that run the same patterns share one replay.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.basics.arith import Column, Mask
from explorer.core.accesses.boxes import Boxes, TooManyBoxesError
from explorer.core.accesses.sites import Access
from explorer.core.checking.checks import at_block
from explorer.core.findings import Finding

_UNWRITTEN, _STALE = 0, 1
_RUNS_PER_ACCESS = 200_000
_WORK_BUDGET = 20_000_000
_WORK_PER_ACCESS = 1000


class _Map(NamedTuple):
    """Addresses from `starts[i]` to the next start were last written by `writers[i]`."""

    starts: Column
    writers: Column


class _Fault(NamedTuple):
    access: int
    address: int
    elements: int
    stale: bool


class _Replay:
    def __init__(self, accesses: Sequence[Access], example_rows: Column) -> None:
        self.accesses, self.example_rows = accesses, example_rows
        self.paddings = [access.boxes.sizes() - access.payload() for access in accesses]
        self.size = accesses[0].buffer.size
        self.maps = [_Map(np.zeros(1, np.int64), np.full(1, _UNWRITTEN))]
        self.map_numbers: dict[bytes, int] = {}
        self.writers: dict[tuple[int, int], int] = {}
        self.known: dict[tuple[int, int], tuple[int, list[_Fault]]] = {}
        self.work = 0

    def core(self, patterns: Column) -> list[tuple[int, int, _Fault]]:
        """(first step, steps, fault) for one core. A pattern that repeats has settled after one round."""
        firsts = np.flatnonzero(np.diff(patterns, prepend=-1))
        found, state = [], 0
        lengths = np.diff(firsts, append=len(patterns))
        for first, length, pattern in zip(firsts.tolist(), lengths.tolist(), patterns[firsts].tolist(), strict=True):
            for step, steps in ((first, 1), (first + 1, length - 1))[: min(length, 2)]:
                if (state, pattern) not in self.known:
                    self.known[state, pattern] = self._block(self.maps[state], int(self.example_rows[pattern]))
                state, faults = self.known[state, pattern]
                found += [(step, steps, fault) for fault in faults]
        return found

    def _block(self, memory: _Map, row: int) -> tuple[int, list[_Fault]]:
        faults = []
        for number, access in enumerate(self.accesses):
            if not access.boxes.live[row]:
                continue
            starts, writers, inside = self._overlay(memory, access.boxes.take(np.array([row])))
            if access.site.mode == "write":
                # When a site writes the same place again, what is left of its earlier tile is stale.
                writer = self.writers.setdefault((number, access.boxes[row].offset), len(self.writers) + _STALE + 1)
                writers = np.where(inside, writer, np.where(writers == writer, _STALE, writers))
                changes = np.diff(writers, prepend=-1) != 0
                memory = _Map(starts[changes], writers[changes])
            elif (faulty := inside & (writers <= _STALE)).any():
                elements, first = int(np.diff(starts, append=self.size)[faulty].sum()), faulty.argmax()
                if elements > self.paddings[number][row]:
                    faults.append(_Fault(number, int(starts[first]), elements, writers[first] == _STALE))
        number = self.map_numbers.setdefault(memory.starts.tobytes() + memory.writers.tobytes(), len(self.maps))
        self.maps[number : number + 1] = [memory]
        return number, faults

    def _overlay(self, memory: _Map, box: Boxes) -> tuple[Column, Column, Mask]:
        """The map cut at the box's edges, and which of its runs lie inside the box."""
        box = box.touching(0, self.size).by_stride()
        contiguous = box.strides[-1] == 1
        for axis in range(len(box.extents)):
            box = box.unrolled(axis, axis < len(box.extents) - 1 or not contiguous.all(), _RUNS_PER_ACCESS)
        opens, closes = (np.sort(np.clip(edge, 0, self.size)) for edge in (box.offset, box.offset + box.extents[-1]))
        starts = np.unique(np.concatenate([memory.starts, opens, closes]))
        starts = starts[starts < max(self.size, 1)]
        self.work += len(starts) + len(opens) + _WORK_PER_ACCESS
        if self.work > _WORK_BUDGET:
            raise TooManyBoxesError
        inside = opens.searchsorted(starts, "right") > closes.searchsorted(starts, "right")
        return starts, memory.writers[memory.starts.searchsorted(starts, "right") - 1], inside


def _patterns(accesses: Sequence[Access]) -> tuple[Column, Column]:
    """A number per block, equal where the accesses are equal, and a row that shows each number."""
    numbers = np.zeros(len(accesses[0].boxes), np.int64)
    for access in accesses:
        for column in (access.boxes.offset, *access.boxes.extents, *access.boxes.strides, access.payload()):
            if column.min() != column.max():
                codes, values = pd.factorize(column)
                numbers = pd.factorize(numbers * len(values) + codes)[0]
    examples = np.zeros(numbers.max() + 1, np.int64)
    examples[numbers] = np.arange(len(numbers))
    return numbers, examples


def uninitialised_reads(accesses: Sequence[Access]) -> Iterator[Finding]:
    """`accesses` are those of one on-chip buffer, in the order in which a block makes them. Adding also reads."""
    if all(access.site.mode == "write" for access in accesses) or not accesses[0].table.rows:
        return
    table, buffer = accesses[0].table, accesses[0].buffer
    patterns, examples = _patterns(accesses)
    replay, first_rows = _Replay(accesses, examples), np.flatnonzero(np.diff(table["core"], prepend=-1))
    by_program: dict[bytes, list[int]] = {}
    for first_row, program in zip(first_rows.tolist(), np.split(patterns, first_rows[1:]), strict=True):
        by_program.setdefault(program.tobytes(), []).append(first_row)
    by_access: dict[int, list[tuple[_Fault, int, int]]] = {}
    try:
        for key, starts in by_program.items():
            for step, steps, fault in replay.core(np.frombuffer(key, np.int64)):
                by_access.setdefault(fault.access, []).append((fault, starts[0] + step, steps * len(starts)))
    except TooManyBoxesError:
        message = f"The accesses to {buffer.name} vary too much to follow which of its elements are written."
        yield Finding("not-checked", message, "warning", buffer=buffer.name)
    for number, found in by_access.items():
        fault, row, _ = min(found, key=lambda entry: (entry[0].address, entry[1]))
        blocks, access = sum(entry[2] for entry in found), accesses[number]
        verb = "reads" if access.site.mode == "read" else "adds to"
        state = "stale, left by an earlier tile" if fault.stale else "never written by this core"
        message = (
            f"The block{table.place(row)} {verb} {buffer.name}: {access.describe(row)}. Of these, "
            f"{fault.elements:,} {'is' if fault.elements == 1 else 'are'} {state}; "
            f"the first is {buffer.element(fault.address)}."
        ) + f" {blocks:,} blocks are affected." * (blocks > 1)
        yield at_block(
            "uninitialised-read", table, row, message, count=blocks, buffer=buffer.name, address=fault.address
        )
