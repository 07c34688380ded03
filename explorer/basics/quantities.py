"""Counts with their units, as values for messages."""

from collections.abc import Callable
from typing import NamedTuple

from explorer.basics.messages import Message, Plural


def element_count(count: int) -> Message:
    return Plural("{count:,} element", "{count:,} elements", count)


def byte_count(count: int) -> Message:
    return Plural("{count:,} byte", "{count:,} bytes", count)


def core_count(count: int) -> Message:
    return Plural("{count:,} core", "{count:,} cores", count)


def row_count(count: int) -> Message:
    return Plural("{count:,} row", "{count:,} rows", count)


def line_count(count: int) -> Message:
    return Plural("{count:,} line", "{count:,} lines", count)


def finding_count(count: int) -> Message:
    return Plural("{count:,} finding", "{count:,} findings", count)


class WorkUnit(NamedTuple):
    """What a kernel calls one row of a table of its work."""

    singular: Message
    plural: Message
    counted: Callable[[int], Message]


TILE = WorkUnit(Message("tile"), Message("tiles"), lambda count: Plural("{count:,} tile", "{count:,} tiles", count))
TASK = WorkUnit(Message("task"), Message("tasks"), lambda count: Plural("{count:,} task", "{count:,} tasks", count))
SLICE = WorkUnit(
    Message("L0 step"), Message("L0 steps"), lambda count: Plural("{count:,} L0 step", "{count:,} L0 steps", count)
)
