"""What the runtime recorded for all cores of one launch."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Array, Column, Mask
from explorer.kernels.source.abi import (
    BARRIER,
    EVENTS,
    FIRST_CORE_CHANNEL,
    FIRST_QUEUE_CHANNEL,
    GM,
    PIPES,
    SCRATCH,
    SIGNAL,
    SYNC_ALL_CHANNEL,
    WAIT,
)
from explorer.kernels.source.building.diagnostics import user_path
from explorer.kernels.source.building.sandbox import Halt, Sandbox


def _row(names: str) -> np.dtype:
    return np.dtype([(name, np.int64) for name in names.split()])


# The row types of cpp/runtime/recording.h and queues.h.
SHAPE = _row(
    "tags place start bytes count pitch outerCount outerPitch site operand mode type space pool copy first uses"
)
POOL = _row("site space start copies bytes round depth")
_SITE = _row("call file line pipe")
_REPORT = np.dtype(
    [*_row("event site text otherSite core position count").descr, ("values", np.int64, 5), ("reached", np.int64)]
)


class Place(NamedTuple):
    """A call in the source. `file` is None inside our own headers."""

    call: str
    file: str | None
    line: int
    pipe: str

    @property
    def label(self) -> str:
        return f"{self.file}:{self.line}"


class Report(NamedTuple):
    """An event of cpp/common/abi.h, with its first occurrence. `position` is in the stream."""

    event: str
    place: Place
    other: Place
    text: str
    core: int
    position: int
    times: int
    values: list[int]
    reached: bool


@dataclass(eq=False)
class Trace:
    """`stream` holds a row of `shapes` for each record, and `offsets` the byte offset of each record in GM.

    Core i made the records from `core_starts[i]` on. `is_whole` is False if the trace ended before the last core.
    """

    stream: Array = field(default_factory=lambda: np.zeros(0, np.uint32))
    offsets: Column = field(default_factory=lambda: np.zeros(0, np.int64))
    core_starts: Column = field(default_factory=lambda: np.zeros(1, np.int64))
    places: list[Place] = field(default_factory=list)
    shapes: Array = field(default_factory=lambda: np.zeros(0, SHAPE))
    pools: Array = field(default_factory=lambda: np.zeros(0, POOL))
    reports: list[Report] = field(default_factory=list)
    halts: dict[int, Halt] = field(default_factory=dict)
    printed: dict[int, str] = field(default_factory=dict)
    is_whole: bool = False
    # Where the addresses change with data that was not given.
    gm_follows_data: bool = False
    chip_follows_data: bool = False

    @cached_property
    def is_access(self) -> Mask:
        """By shape: whether it touches memory, and is not a flag or an allocation."""
        return self.shapes["mode"] <= SCRATCH

    @cached_property
    def in_gm(self) -> Mask:
        return self.is_access & (self.shapes["space"] == GM)

    @cached_property
    def gm_positions(self) -> Column:
        return np.flatnonzero(self.in_gm[self.stream])

    @cached_property
    def meetings(self) -> Column:
        """The positions of the calls of SyncAll."""
        is_meeting = (self.shapes["mode"] == BARRIER) & (self.shapes["start"] == SYNC_ALL_CHANNEL)
        return np.flatnonzero(is_meeting[self.stream]) if is_meeting.any() else np.zeros(0, np.int64)

    @cached_property
    def core_flags(self) -> Column:
        """The positions of the sets and waits of flags between cores."""
        channels = self.shapes["start"]
        is_flag = np.isin(self.shapes["mode"], (SIGNAL, WAIT))
        is_flag &= (channels >= FIRST_CORE_CHANNEL) & (channels < FIRST_QUEUE_CHANNEL)
        return np.flatnonzero(is_flag[self.stream]) if is_flag.any() else np.zeros(0, np.int64)

    def cores_at(self, positions: Column) -> Column:
        return self.core_starts.searchsorted(positions, "right") - 1

    def place_at(self, position: int) -> Place:
        return self.places[self.shapes["site"][self.stream[position]]]

    def starts_at(self, positions: Column) -> Column:
        """The byte offset of each record in its buffer."""
        shapes = self.stream[positions]
        starts, in_gm = self.shapes["start"][shapes], self.in_gm[shapes]
        starts[in_gm] = self.offsets[self.gm_positions.searchsorted(positions[in_gm])]
        return starts


class Tables:
    """Reads the runtime's tables. Taking them empties its streams."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        address = sandbox.runtime("take_tables")
        self._directory = sandbox.runtime_memory[address:][:96].view(np.int64).reshape(-1, 2).tolist()

    def _rows(self, number: int, row: np.dtype) -> Array:
        address, count = self._directory[number]
        return self._sandbox.runtime_memory[address:][: count * row.itemsize].view(row).copy()

    def streams(self) -> tuple[Array, Column]:
        return self._rows(0, np.dtype(np.uint32)), self._rows(1, np.dtype(np.int64))

    def shapes(self) -> Array:
        return self._rows(3, SHAPE)

    def pools(self) -> Array:
        return self._rows(4, POOL)

    @cached_property
    def places(self) -> list[Place]:
        sites = self._rows(2, _SITE).tolist()
        texts = {address: self._text(address) for address in {address for site in sites for address in site[:2]}}
        return [Place(texts[call], user_path(texts[file]), line, PIPES[pipe]) for call, file, line, pipe in sites]

    def reports(self) -> list[Report]:
        return [
            Report(
                EVENTS[event % len(EVENTS)],
                self.places[site],
                self.places[other],
                self._text(text),
                core,
                position,
                count,
                values.tolist(),
                bool(reached),
            )
            for event, site, text, other, core, position, count, values, reached in self._rows(5, _REPORT).tolist()
        ]

    def _text(self, address: int) -> str:
        return self._sandbox.string_at(address) if address else ""
