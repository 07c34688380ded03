"""One tensor out of the dumps of its blocks: each dump goes where the plan says that its block writes."""

import math
from collections import defaultdict

import numpy as np

from explorer.basics.arith import Column
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural
from explorer.core.accesses.boxes import Box, Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.log import AccessLog
from explorer.readers.tensors.dump_text import Dump
from explorer.readers.tensors.files import Request, Values

MAX_JOINED_ELEMENTS = 2**27
Placed = list[tuple[Dump, Box]]


def join_dumps(
    log: AccessLog, buffer: Buffer, dumps: list[Dump], request: Request, notes: list[Message]
) -> Values | None:
    """None unless just one series of dumps fits the writes. `request.dump` chooses the series that it is part of."""
    asked = [dump for dump in dumps if request.dump in (None, dump.number)]
    records = log.writes_to(buffer.name)
    if not records or buffer.size > MAX_JOINED_ELEMENTS or any(dump.stated_size in request.sizes for dump in asked):
        return None
    series: dict[tuple[str, ...], list[Dump]] = defaultdict(list)
    for dump in dumps:
        series[_series_of(dump)].append(dump)
    writes = _Writes(log, buffer)
    candidates = (writes.place(series[key]) for key in {_series_of(dump) for dump in asked})
    fitting = [placed for placed in candidates if len(placed) > 1]
    if len(fitting) != 1:
        return None
    values, (placed,) = _joined(fitting[0], buffer, request, notes), fitting
    notes.append(
        Message(
            "The {role} is joined from {count:,} of its {total:,} dumps. Each core's dumps are placed at the offsets "
            "of that core's writes, in order. The first is dump {first}.",
            role=request.role,
            count=len(placed),
            total=len(dumps),
            first=placed[0][0].label,
        )
    )
    return values


def _series_of(dump: Dump) -> tuple[str, ...]:
    """The dumps of one call in the kernel share its `desc`, the type, the memory and the kind of core."""
    return dump.core.partition(" ")[0], *(dump.fields.get(name, "") for name in ("desc", "data_type", "position"))


class _Writes:
    """The writes to one buffer, sorted by core and in each core's order."""

    def __init__(self, log: AccessLog, buffer: Buffer) -> None:
        chunks = log.writes_to(buffer.name)
        self.boxes = Boxes.join([records.boxes for records in chunks])
        cores, steps, sequences = (
            np.concatenate([np.broadcast_to(getattr(records, name), len(records.boxes)) for records in chunks])
            for name in ("core", "step", "sequence")
        )
        order = np.lexsort((sequences, steps, cores))
        self.order = order[self.boxes.live[order]]
        self.cores = cores[self.order]
        self.accumulates = any(records.mode == "accumulate" for records in chunks)

    def place(self, dumps: list[Dump]) -> Placed:
        """Each dump with its write, or nothing if one of them has no write of its size."""
        placed, taken = [], defaultdict[int, int](int)
        for dump in dumps:
            if not dump.core or self.accumulates:
                return []
            core = int(dump.core.partition(" ")[2])
            position = int(self.cores.searchsorted(core)) + taken[core]
            taken[core] += 1
            if position >= len(self.cores) or self.cores[position] != core:
                return []
            box = self.boxes[int(self.order[position])]
            size, stated = math.prod(box.extents), dump.stated_size or 0
            # A dump may go on past a single run, as in a tail. In a padded tile the rows' pitch is not known.
            if stated != size and not (stated > size == max(box.extents)):
                return []
            placed.append((dump, box))
        is_only_padded = all(dump.stated_size != math.prod(box.extents) for dump, box in placed)
        return [] if is_only_padded else placed


def _addresses(box: Box) -> Column:
    addresses = np.array([box.offset])
    for extent, stride in zip(box.extents, box.strides, strict=True):
        addresses = (addresses[:, None] + stride * np.arange(extent)).ravel()
    return addresses


def _joined(placed: Placed, buffer: Buffer, request: Request, notes: list[Message]) -> Values:
    dtype = placed[0][0].dtype(request.wanted, request.field)
    parts = [dump.values(dtype, request.field) for dump, _ in placed]
    flat, missing = np.zeros(buffer.size, parts[0][0].dtype), np.ones(buffer.size, bool)
    spare = 0
    for (dump, box), (values, absent) in zip(placed, parts, strict=True):
        (low, high), size = box.span(), math.prod(box.extents)
        if low < 0 or high >= buffer.size or size > MAX_JOINED_ELEMENTS:
            reason = Message(
                "dump {number} belongs to a write outside {name}; check the offsets of the case",
                number=dump.number,
                name=buffer.name,
            )
            raise CaseError(request.field, reason)
        spare += max(values.size - size, 0)
        known = np.flatnonzero(~absent[:size])
        addresses, values = _addresses(box)[known], values[known]
        again = ~missing[addresses]
        if not np.array_equal(flat[addresses[again]], values[again], equal_nan=True):
            reason = Message(
                "dump {number} and an earlier one give different values for the same elements of {name}",
                number=dump.number,
                name=buffer.name,
            )
            raise CaseError(request.field, reason)
        flat[addresses], missing[addresses] = values, False
    if spare:
        notes.append(
            Plural(
                "{count:,} dumped value is past the end of its write, and is not compared.",
                "{count:,} dumped values are past the ends of their writes, and are not compared.",
                spare,
            )
        )
    return Values(flat, dtype, missing=missing if missing.any() else None, printed=True)
