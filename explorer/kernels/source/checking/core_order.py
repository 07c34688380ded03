"""The order that flags between cores give, and the waits that nothing satisfies.

Each set, wait and SyncAll cuts its core's records into stretches. The flags are played through, with a vector clock
for each stretch. The rule for who must set a flag is that of cpp/runtime/core_flags.h.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from explorer.basics.arith import Column, Mask
from explorer.basics.messages import Message
from explorer.core.findings import Finding
from explorer.kernels.source.abi import CORE_FLAG_IDS, CORE_FLAG_MODES, FIRST_CORE_CHANNEL
from explorer.kernels.source.building.core_mix import CoreMix
from explorer.kernels.source.log import TraceIndex

# The id under which a SyncAll among cores of one kind is played. No recorded flag has it.
_MEETING = CORE_FLAG_IDS


class CoreOrder:
    """`stuck` has the position of the wait in which each core stays forever."""

    def __init__(self, index: TraceIndex, mix: CoreMix) -> None:
        self._index, self._mix, trace = index, mix, index.trace
        self._count = count = len(trace.core_starts) - 1
        self._vector_cores = count // sum(mix) * mix.vector
        self._events = np.union1d(trace.core_flags, trace.meetings)
        # Event e of core c ends the stretch e + c.
        self._firsts = self._events.searchsorted(trace.core_starts)
        # For each stretch and core, the last stretch of that core that has ended before it.
        self._clocks = np.full((len(self._events) + count, count), -1, np.int32)
        self._ranks = np.zeros(len(self._clocks), np.int64)
        self._sets: dict[tuple[int, int, int], list[int]] = defaultdict(list)
        self._taken: Counter[tuple[int, int, int]] = Counter()
        self.stuck = self._play()

    def _senders(self, core: int, mode: int) -> range:
        vectors, is_cube = self._vector_cores, core >= self._vector_cores
        if mode == 0:
            return range(vectors, self._count) if is_cube else range(vectors)
        ratio = self._mix.vector if self._mix.is_mixed else 2
        group = core - vectors if is_cube else core // ratio
        siblings = range(group * ratio, min((group + 1) * ratio, vectors))
        if mode == 1:
            return range(0) if is_cube else siblings
        if not self._mix.is_mixed:
            return range(0)
        return siblings if is_cube else range(vectors + group, vectors + group + 1)

    def _take(self, core: int, flag: int) -> list[int] | None:
        """The stretches whose sets let one wait pass."""
        for mode in range(CORE_FLAG_MODES):
            turn, senders = self._taken[core, mode, flag], self._senders(core, mode)
            if senders and all(len(self._sets[other, mode, flag]) > turn for other in senders):
                self._taken[core, mode, flag] += 1
                return [self._sets[other, mode, flag][turn] for other in senders]
        return None

    def _pass(self, core: int, event: int, channel: int) -> bool:
        stretch, clocks = event + core, self._clocks
        is_meeting = channel < FIRST_CORE_CHANNEL
        mode, flag = (0, _MEETING) if is_meeting else divmod(channel - FIRST_CORE_CHANNEL, CORE_FLAG_IDS)
        clocks[stretch, core] = stretch
        if mode < CORE_FLAG_MODES and stretch not in self._sets[core, mode, flag][-1:]:
            self._sets[core, mode, flag].append(stretch)
        awaited = self._take(core, flag) if is_meeting or mode == CORE_FLAG_MODES else []
        if awaited is not None:
            clocks[stretch + 1] = clocks[[stretch, *awaited]].max(axis=0)
        return awaited is not None

    def _play(self) -> dict[int, int]:
        trace = self._index.trace
        channels = trace.shapes["start"][trace.stream[self._events]].tolist()
        at, ends = self._firsts[:-1].tolist(), self._firsts[1:].tolist()
        passed = idle_rounds = 0
        # A round in which cores only arrive at a SyncAll can still release some in the next one.
        while idle_rounds < 2:
            idle_rounds += 1
            for core in range(self._count):
                while at[core] < ends[core] and self._pass(core, at[core], channels[at[core]]):
                    at[core] += 1
                    passed, idle_rounds = passed + 1, 0
                    self._ranks[at[core] + core] = passed
        return {core: int(self._events[at[core]]) for core in range(self._count) if at[core] < ends[core]}

    def stretches(self, cores: Column, positions: Column) -> Column:
        return self._events.searchsorted(positions) + cores

    def ranks(self, stretches: Column) -> Column:
        """One order of time that the flags allow."""
        return self._ranks[stretches]

    def ends_before(self, stretches: Column, cores: Column, later: Column) -> Mask:
        return np.asarray(self._clocks[later, cores] >= stretches)

    def deadlocks(self) -> Iterator[tuple[Finding, int]]:
        """One for each line in which cores wait."""
        trace, by_line = self._index.trace, defaultdict(list)
        for core, position in self.stuck.items():
            by_line[trace.place_at(position)].append(core)
        for place, cores in by_line.items():
            core, position = cores[0], self.stuck[cores[0]]
            if place.call == "SyncAll":
                message = Message("Core {core} waits forever in SyncAll: another core never reaches it.", core=core)
            else:
                message = Message(
                    "Core {core} waits forever for the flag {flag}: a core that must set it never does.",
                    core=core,
                    flag=int(trace.shapes["start"][trace.stream[position]] - FIRST_CORE_CHANNEL) % CORE_FLAG_IDS,
                )
            _, step = self._index.block_of(core, position)
            yield (
                Finding("deadlock", message, core=core, step=step, count=len(cores), file=place.file, line=place.line),
                position,
            )
