"""The families of kernels, and the tests by which the host picks one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from explorer.basics.messages import Message
from explorer.hardware.chips import Hardware
from explorer.kernels.slice.window import Window

BLOCK_BYTES = 32
REGISTER_BYTES = 256
BURST_ROW_BYTES = 64


class Family(Enum):
    """A group of kernels that copy in the same way. The host tries them in this order. The value is the title."""

    EMPTY = Message("empty output")
    SMALL = Message("small 2-D")
    UNALIGNED_GATHER = Message("unaligned gather")
    MOVE_ALIGN = Message("move-align")
    INDEX_GATHER = Message("index gather")
    NDDMA = Message("NDDMA")

    @property
    def gathers(self) -> bool:
        return self in (Family.UNALIGNED_GATHER, Family.INDEX_GATHER)


@dataclass(frozen=True)
class Route:
    """The kernel behind one tiling key. `copy_axes` are the numbers of axes that one copy may span."""

    family: Family
    kernel_class: str
    copy_axes: range
    idea: Message


ROUTES = {
    101: Route(
        Family.MOVE_ALIGN, "SliceMoveAlignLastDim", range(1, 2), Message("It copies one piece of a row at a time.")
    ),
    150: Route(
        Family.MOVE_ALIGN, "SliceMoveAlignTwoDim", range(2, 3), Message("It copies rows of a matrix as strided bursts.")
    ),
    100: Route(
        Family.MOVE_ALIGN,
        "SliceMoveAlign",
        range(2, 5),
        Message("It copies rows as strided bursts, over up to 4 axes."),
    ),
    103: Route(
        Family.NDDMA, "SliceNDDMALastDim", range(1, 2), Message("It moves one piece of a row element by element.")
    ),
    102: Route(Family.NDDMA, "SliceNDDMA", range(2, 6), Message("It moves elements by DMA, over up to 5 axes.")),
    300: Route(
        Family.INDEX_GATHER,
        "SliceMoveAlignGather",
        range(2, 5),
        Message("It loads whole rows and selects the kept columns by index."),
    ),
    301: Route(
        Family.UNALIGNED_GATHER,
        "SliceMoveAlignDataCopyUnalign",
        range(2, 5),
        Message("It loads whole rows and selects the kept columns with unaligned register moves."),
    ),
    400: Route(Family.SMALL, "SliceTwoDimSmallShape", range(2, 3), Message("Each core makes a single copy.")),
    200: Route(Family.EMPTY, Message("no kernel"), range(0), Message("It copies nothing.")),
}


def key_of(family: Family, copy_axes: int, rank: int) -> int:
    if family == Family.MOVE_ALIGN:
        return 101 if copy_axes == 1 else 150 if copy_axes == rank == 2 else 100
    if family == Family.NDDMA:
        return 103 if copy_axes == 1 else 102
    return next(key for key, route in ROUTES.items() if route.family == family)


@dataclass(frozen=True)
class Condition:
    """One test of the host. `statement` gives the case's value and what the test needs."""

    holds: bool
    statement: Message


Conditions = Iterator[Condition]


def first_failure(conditions: Conditions) -> Condition | None:
    """Stops there, since a later condition may rely on an earlier one."""
    return next((condition for condition in conditions if not condition.holds), None)


def choose_family(window: Window, hardware: Hardware) -> Family:
    return next(family for family in Family if not first_failure(conditions_of(family, window, hardware)))


def conditions_of(family: Family, window: Window, hardware: Hardware) -> Conditions:
    if family == Family.EMPTY:
        yield Condition(not window.output_bytes, Message("y has {size} bytes (required: 0)", size=window.output_bytes))
    elif family == Family.SMALL:
        yield from _small(window, hardware)
    elif family == Family.UNALIGNED_GATHER:
        yield from _unaligned_gather(window)
    elif family == Family.MOVE_ALIGN:
        yield _long_rows(window)
    elif family == Family.INDEX_GATHER:
        yield from _index_gather(window, hardware)


def gather_admission(window: Window) -> Conditions:
    extents, sizes, width = window.extents, window.sizes, window.element_bytes
    yield Condition(2 <= window.rank <= 4, Message("the rank is {rank} (required: 2 to 4)", rank=window.rank))
    burst = _burst_bytes(window)
    yield Condition(
        burst >= 128,
        Message(
            "the rows of x that are loaded for one plane of y have {size} bytes (required: at least 128)", size=burst
        ),
    )
    gap = (extents[-2] - sizes[-2]) * extents[-1] * width
    yield Condition(
        gap < 2**32, Message("{size} bytes are skipped between planes (required: less than 2^32)", size=gap)
    )
    if window.rank >= 3:
        volume = math.prod(extents[-3:]) * width
        yield Condition(
            volume < 2**32,
            Message("the last three axes of x span {size} bytes (required: less than 2^32)", size=volume),
        )


def _burst_bytes(window: Window) -> int:
    return window.extents[-1] * window.sizes[-2] * window.element_bytes


def _long_rows(window: Window) -> Condition:
    row = window.sizes[-1] * window.element_bytes
    return Condition(
        row >= BURST_ROW_BYTES,
        Message("a row of y has {size} bytes (required: at least {least})", size=row, least=BURST_ROW_BYTES),
    )


def _keeps_enough(window: Window, ratio: int) -> Condition:
    kept, whole = window.sizes[-1], window.extents[-1]
    return Condition(
        whole < ratio * kept,
        Message(
            "{kept} of {whole} columns are kept (required: more than 1/{ratio})", kept=kept, whole=whole, ratio=ratio
        ),
    )


def _small(window: Window, hardware: Hardware) -> Conditions:
    yield Condition(window.rank == 2, Message("the rank is {rank} (required: 2)", rank=window.rank))
    rows, columns = window.sizes
    yield Condition(
        window.is_whole(0),
        Message("{kept} of {whole} rows are kept (required: all)", kept=rows, whole=window.extents[0]),
    )
    row = columns * window.element_bytes
    yield Condition(row < 256, Message("a row of y has {size} bytes (required: less than 256)", size=row))
    room = hardware.vectorCores * hardware.ubSize // 4
    yield Condition(
        256 * rows < room,
        Message(
            "at 256 bytes per row, the rows need {size} bytes (required: less than {room}, a quarter of the UB of all "
            "cores)",
            size=256 * rows,
            room=room,
        ),
    )
    if columns == 1:
        yield Condition(
            rows <= 1024, Message("y is a single column of {rows} rows (required: at most 1024)", rows=rows)
        )


def _unaligned_gather(window: Window) -> Conditions:
    yield from gather_admission(window)
    row, burst, total = window.extents[-1] * window.element_bytes, _burst_bytes(window), window.output_bytes
    fits = row <= REGISTER_BYTES and row % BLOCK_BYTES != 0
    yield Condition(
        fits, Message("a row of x has {size} bytes (required: at most 256, and not a multiple of 32)", size=row)
    )
    fills = burst >= 256 or burst % BLOCK_BYTES == 0
    yield Condition(
        fills, Message("a burst has {size} bytes (required: at least 256, or a multiple of 32)", size=burst)
    )
    yield _long_rows(window)
    yield Condition(total > 2**19, Message("y has {size} bytes (required: more than {limit})", size=total, limit=2**19))
    yield _keeps_enough(window, 5)


def _index_gather(window: Window, hardware: Hardware) -> Conditions:
    yield from gather_admission(window)
    kept, whole, width = window.sizes[-1], window.extents[-1], window.element_bytes
    yield Condition(width != 1, Message("an element has {bits} bits (required: at least 16)", bits=8 * width))
    yield Condition(
        whole * width < BURST_ROW_BYTES,
        Message("a row of x has {size} bytes (required: less than 64)", size=whole * width),
    )
    yield _keeps_enough(window, 10)
    loaded = window.output_bytes // kept * whole
    room = hardware.vectorCores * (hardware.ubSize * whole // (whole + kept))
    yield Condition(
        loaded > room,
        Message(
            "the whole rows have {size} bytes in total (required: more than {room}, the UB space for input on all "
            "cores)",
            size=loaded,
            room=room,
        ),
    )
