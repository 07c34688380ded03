"""Offsets in bytes as well as in elements, because device logs count bytes."""

from typing import NamedTuple

from explorer.basics.arith import Array
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.log import AccessLog


class Offsets(NamedTuple):
    """An offset into `buffer` for each row of a table, in elements."""

    buffer: Buffer
    elements: Array


def offset_buffers(log: AccessLog) -> dict[str, list[Buffer]]:
    """The formulas that give an offset, each with one of its buffers for every element size among them."""
    found: dict[str, dict[int, Buffer]] = {}
    for records in log.records:
        if formula := records.site.origin.offset_formula:
            found.setdefault(formula, {}).setdefault(records.buffer.dtype.bits, records.buffer)
    return {formula: list(by_size.values()) for formula, by_size in found.items()}
