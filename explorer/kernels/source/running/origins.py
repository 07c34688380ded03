"""Where a value came from: walk a run's journal backwards from the bytes of one output element."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate

import numpy as np

from explorer.basics.arith import Array, Column
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural
from explorer.core.running.machine import Progress
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.source.abi import ACCUMULATE, GM, READ, SPACES, TYPES
from explorer.kernels.source.building.sandbox import Sandbox
from explorer.kernels.source.limits import MAX_FOLLOWED_BYTES, MAX_FOLLOWED_INSTRUCTIONS
from explorer.kernels.source.running.journal import BYTEWISE, CUSTOM, FOLD, LANEWISE, LOAD, PADDING, Journal
from explorer.kernels.source.running.probing import ProbeBudgetError, Prober
from explorer.kernels.source.running.runner import SourceRunner
from explorer.kernels.source.tracing.trace import Place

# A scalar argument is sought among so many of the core's latest scalar loads.
_RECENT_LOADS = 16
_FIRST_SEARCH = 256
_LISTED_NOTES = 3


@dataclass
class Step:
    """One call of the source in the chain. `core` and `record` place the last of its `times` executions.

    `position` is that record in the plan's trace, unless the trace took another way than the run.
    """

    place: Place
    core: int
    record: int
    position: int | None = None
    times: int = 0
    cores: set[int] = field(default_factory=set)
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)

    def note(self, message: Message) -> None:
        if message not in self.notes and len(self.notes) < _LISTED_NOTES:
            self.notes.append(message)


@dataclass
class ValueOrigin:
    """`steps` lead from the output backwards. `inputs` has the flat indices that they reach in each input.

    `is_exact` is False if `inputs` may hold too much, and `is_complete` if it may lack something.
    """

    steps: list[Step] = field(default_factory=list)
    inputs: dict[str, Column] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    is_exact: bool = True
    is_complete: bool = True


def _bits(type_code: int) -> int:
    return 1 if TYPES[type_code] == "bit" else DTYPES[TYPES[type_code]].bits


def _distinct(numbers: Column) -> Column:
    """np.unique hashes, which is many times slower for numbers that are nearly in order."""
    numbers = np.sort(numbers, kind="stable")
    is_first = np.ones(len(numbers), bool)
    is_first[1:] = numbers[1:] != numbers[:-1]
    return numbers[is_first]


def _spread(starts: Column, stops: Column) -> Column:
    """All numbers of these ranges."""
    counts = np.maximum(stops - starts, 0)
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def _elements_at(places: Column, bits: int) -> Column:
    return _distinct(places // (bits // 8)) if bits >= 8 else _spread(places * 8 // bits, (places + 1) * 8 // bits)


def _bytes_of(elements: Column, bits: int) -> Column:
    if bits < 8:
        return _distinct(elements * bits // 8)
    return (elements[:, None] * (bits // 8) + np.arange(bits // 8)).ravel()


def _addresses(operand: Array, places: Column) -> Column:
    """`places` count the bytes of an operand in the order of its pieces."""
    ends = np.cumsum(operand["bytes"])
    places = places[places < ends[-1]]
    piece = ends.searchsorted(places, "right")
    return _distinct(operand["address"][piece] + operand["bytes"][piece] - ends[piece] + places)


def _scalar_text(entry: np.void) -> str:
    dtype = DTYPES.get(TYPES[entry["scalarType"]], DTYPES["uint8"])
    return str(np.array([entry["scalarBits"]]).view(dtype.numpy)[0])


class _Walk:
    """Instructions are visited latest first, so each one is visited once, with all bytes that are wanted of it."""

    def __init__(self, runner: SourceRunner, journal: Journal) -> None:
        self.journal, self.origin, self.kernel = journal, ValueOrigin(), runner.definition.launch.kernel
        self.tensors, self.buffers = runner.input_tensors(), runner.definition.launch.buffers
        entries, pieces = journal.entries, journal.pieces
        self.piece_starts = pieces["entry"].searchsorted(np.arange(len(entries) + 1))
        on_chip = -1 - entries["core"][pieces["entry"]] * len(SPACES) - pieces["space"]
        # A GM buffer's number, or a negative number for one memory of one core.
        self.memories = np.where(pieces["space"] == GM, pieces["pool"], on_chip)
        self.writes_to = cache(lambda memory: np.flatnonzero((self.memories == memory) & (pieces["mode"] != READ)))
        self.loads_of = cache(lambda core: np.flatnonzero((entries["flow"] == LOAD) & (entries["core"] == core)))
        self.wanted: dict[int, dict[int, list[Column]]] = {}
        self.queue: list[int] = []
        self.bytes_read = 0
        self.steps: dict[Place, Step] = {}
        self.reached: dict[str, list[Column]] = defaultdict(list)

    def follow(self, buffer: int, addresses: Column, progress: Progress | None) -> ValueOrigin:
        if len(self._find_writers(buffer, addresses, len(self.journal.entries))):
            self.origin.notes.append(Message("Nothing wrote this element in this run."))
        visited = 0
        while (
            self.queue and (used := max(visited / MAX_FOLLOWED_INSTRUCTIONS, self.bytes_read / MAX_FOLLOWED_BYTES)) < 1
        ):
            self._visit(-heapq.heappop(self.queue))
            visited += 1
            if progress:
                progress(used)
        if self.queue:
            self.origin.is_complete = False
            self.origin.notes.append(
                Plural(
                    "The computation is too long. Only its last {count:,} instruction is traced.",
                    "The computation is too long. Only its last {count:,} instructions are traced.",
                    visited,
                )
            )
        self.origin.steps = list(self.steps.values())
        self.origin.inputs = {
            name: _elements_at(_distinct(np.concatenate(self.reached[name])), tensor.dtype.bits)
            for name, tensor in self.tensors.items()
            if name in self.reached
        }
        return self.origin

    def _want(self, entry: int) -> dict[int, list[Column]]:
        """By piece, the addresses that are wanted of an entry."""
        if entry not in self.wanted:
            self.wanted[entry] = defaultdict(list)
            heapq.heappush(self.queue, -entry)
        return self.wanted[entry]

    def _find_writers(self, memory: int, addresses: Column, before: int) -> Column:
        """Want each byte of its last writer before an entry. The result has the bytes without one."""
        pieces, writes = self.journal.pieces, self.writes_to(memory)
        stop, count = int(writes.searchsorted(self.piece_starts[before])), _FIRST_SEARCH
        while stop and len(addresses):
            numbers = writes[max(stop - count, 0) : stop][::-1]
            starts = pieces["address"][numbers]
            lows, highs = addresses.searchsorted([starts, starts + pieces["bytes"][numbers]])
            is_open, left = np.ones(len(addresses), bool), len(addresses)
            for at in np.flatnonzero(highs > lows):
                part = slice(lows[at], highs[at])
                if len(found := addresses[part][is_open[part]]):
                    self._want(int(pieces["entry"][numbers[at]]))[int(numbers[at])].append(found)
                    is_open[part], left = False, left - len(found)
                    if not left:
                        break
            addresses, stop, count = addresses[is_open], stop - len(numbers), 4 * count
        return addresses

    def _read(self, piece: int, addresses: Column, step: Step) -> None:
        """Follow bytes that an instruction read through the operand of that piece."""
        row, memory = self.journal.pieces[piece], int(self.memories[piece])
        name = self.journal.buffer_name(row["space"], row["pool"])
        step.sources += [name] if name not in step.sources else []
        self.bytes_read += len(addresses)
        if memory >= 0:
            is_inside = (addresses >= 0) & (addresses < self.buffers[memory].byte_size)
            if not is_inside.all():
                step.note(Message("It reads outside {name}.", name=name))
            addresses = addresses[is_inside]
        if not len(rest := self._find_writers(memory, addresses, row["entry"])):
            return
        if memory >= 0 and name in self.tensors:
            self.reached[name].append(rest)
        elif memory >= 0 and (self.buffers[memory].is_prefilled or self.buffers[memory].contents is not None):
            step.note(Message("It reads the contents that {name} had before the launch.", name=name))
        else:
            step.note(Message("It reads bytes of {name} that had not been written.", name=name))

    def _visit(self, number: int) -> None:
        journal, wanted = self.journal, self.wanted.pop(number)
        entry, first = journal.entries[number], int(self.piece_starts[number])
        place, core = journal.places[entry["site"]], int(entry["core"])
        step = self.steps.setdefault(place, Step(place, core, int(entry["record"])))
        step.times += 1
        step.cores.add(core)
        pieces = journal.pieces[first : self.piece_starts[number + 1]]
        if not len(pieces):
            self.origin.is_complete = False
            step.note(Message("The scalar comes from a register of the vector unit, which is not traced."))
            return
        starts = np.flatnonzero(np.diff(pieces["operand"], prepend=-1))
        operands = dict(zip((first + starts).tolist(), np.split(pieces, starts[1:]), strict=True))
        sources = {start: operand for start, operand in operands.items() if operand["mode"][0] == READ}
        if entry["flow"] == LOAD:
            self._read(first, _addresses(pieces, np.arange(pieces["bytes"].sum())), step)
            return
        for start, target in operands.items():
            if len(places := self._wanted_places(start, target, wanted)):
                name = journal.buffer_name(target["space"][0], target["pool"][0])
                step.targets += [name] if name not in step.targets else []
                needs = self._probed(entry, start, places, operands, step)
                for source, needed in self._needs(entry, target, places, sources, step) if needs is None else needs:
                    if len(needed):
                        self._read(source, _addresses(operands[source], needed), step)
                if target["mode"][0] == ACCUMULATE:
                    step.note(Message("The write is atomic, so the result also depends on the previous value."))
                    self._read(start, _addresses(target, places), step)
        if entry["flow"] == PADDING:
            step.note(Message("The value is padding that this copy adds."))
        if entry["scalarType"] >= 0:
            self._follow_scalar(number, step)

    @staticmethod
    def _wanted_places(start: int, target: Array, wanted: dict[int, list[Column]]) -> Column:
        shifts = np.cumsum(target["bytes"]) - target["bytes"] - target["address"]
        own = (piece for piece in wanted if start <= piece < start + len(target))
        parts = [addresses + shifts[piece - start] for piece in own for addresses in wanted[piece]]
        return _distinct(np.concatenate([np.zeros(0, np.int64), *parts]))

    @cached_property
    def prober(self) -> Prober:
        assert self.kernel
        return Prober(Sandbox(self.kernel.module))

    def _probed(
        self, entry: np.void, target: int, places: Column, operands: dict[int, Array], step: Step
    ) -> list[tuple[int, Column]] | None:
        """Like `_needs`, for an instruction with a rule of its own. It may leave a part of its target as it was.

        The state of a byte of a mask does not show each of its lanes, so a comparison cannot be probed.
        """
        if entry["flow"] != CUSTOM or _bits(operands[target]["type"][0]) == 1:
            return None
        order = sorted(operands, key=lambda start: operands[start]["mode"][0] != READ)
        sizes = {start: int(operands[start]["bytes"].sum()) for start in order}
        starts = dict(zip(order, accumulate(sizes.values(), initial=0), strict=False))
        wanted, prober = starts[target] + places, self.prober
        if entry["copyBytes"]:
            prober.load(self.journal.copies[entry["copyStart"] :][: entry["copyBytes"]], sum(sizes.values()))
            with suppress(ProbeBudgetError):
                if not prober.has_other_sources(wanted):
                    widths = {start: -(-_bits(operands[start]["type"][0]) // 8) for start in order}
                    self.origin.is_exact = False
                    return [
                        (start, prober.taken(wanted, starts[start], sizes[start], widths[start])) for start in order
                    ]
                step.note(
                    Message("Besides its operands, it uses a register, padding or other data, which is not traced.")
                )
        self.origin.is_complete = False
        return None

    def _needs(
        self, entry: np.void, target: Array, places: Column, sources: dict[int, Array], step: Step
    ) -> Iterator[tuple[int, Column]]:
        """For each source, the places of the bytes that these bytes of the target come from."""
        flow, target_bits = entry["flow"], _bits(target["type"][0])
        for order, (start, source) in enumerate(sources.items()):
            bits, size = _bits(source["type"][0]), int(source["bytes"].sum())
            group = max(-(-int(entry["group"]) * bits // 8), 1)
            if flow == BYTEWISE:
                yield start, places
            elif flow == LANEWISE or (target_bits == 1 and size * 8 // bits == 8 * target["bytes"].sum()):
                if target_bits < 8:
                    self._widen(step, Message("Several lanes share one byte of the result, so all of them are traced."))
                yield start, _bytes_of(_elements_at(places, target_bits), bits)
            elif flow == FOLD and not order and (part := int(target["bytes"].sum()) // -(-size // group)):
                groups = _distinct(places // part)
                yield start, _spread(groups * group, (groups + 1) * group)
            else:
                self._widen(
                    step, Message("The result may depend on any element of its sources, so all of them are traced.")
                )
                yield start, np.arange(size)

    def _widen(self, step: Step, reason: Message) -> None:
        self.origin.is_exact = False
        step.note(reason)

    def _follow_scalar(self, number: int, step: Step) -> None:
        """C++ arithmetic is not recorded. So only a scalar that still has the bits of a load can be followed."""
        entries = self.journal.entries
        entry, loads = entries[number], self.loads_of(int(entries["core"][number]))
        recent, value = loads[: loads.searchsorted(number)][::-1][:_RECENT_LOADS], _scalar_text(entry)
        bits = _bits(entry["scalarType"])
        for load in recent.tolist():
            difference = int(entries["scalarBits"][load] ^ entry["scalarBits"])
            if _bits(entries["scalarType"][load]) == bits and difference % 2**bits == 0:
                place = self.journal.places[entries["site"][load]].label
                reason = Message(
                    "The scalar {value} equals the one read at {place}, and may come from there.",
                    value=value,
                    place=place,
                )
                self._widen(step, reason)
                self._want(load)
                return
        if len(recent):
            self.origin.is_complete = False
            step.note(
                Message(
                    "The scalar {value} is not traced: it is a constant, or C++ code computed it. Before this, the "
                    "core last read a scalar at {place}.",
                    value=value,
                    place=self.journal.places[entries["site"][recent[0]]].label,
                )
            )
        else:
            step.note(Message("It uses the scalar {value}, which is not traced.", value=value))


def origin_of(
    runner: SourceRunner, journal: Journal, output: str, index: int, progress: Progress | None = None
) -> ValueOrigin:
    """Values are followed. What decided an address or a branch is not."""
    buffer, trace = runner.output_buffer(output), runner.definition.trace
    if not isinstance(index, int | np.integer) or not 0 <= index < buffer.size:
        reason = Message(
            "{index} is outside the {size:,} elements of {name}", index=index, size=buffer.size, name=output
        )
        raise CaseError("index", reason)
    addresses = _bytes_of(np.array([index]), buffer.dtype.bits)
    origin = _Walk(runner, journal).follow(journal.gm_names.index(output), addresses, progress)
    for step in origin.steps:
        positions = (
            range(*trace.core_starts[step.core : step.core + 2]) if step.core + 1 < len(trace.core_starts) else ()
        )
        if step.record < len(positions) and trace.place_at(positions[step.record]) == step.place:
            step.position = positions[step.record]
    return origin
