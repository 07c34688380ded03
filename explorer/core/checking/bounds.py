"""What each access must satisfy by itself: lengths that are not negative, bounds, and alignment."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from explorer.basics.arith import Mask, ceil_div
from explorer.basics.messages import Message, sentences
from explorer.basics.quantities import TILE, WorkUnit, byte_count, element_count
from explorer.core.accesses.boxes import Boxes, TooManyBoxesError
from explorer.core.accesses.records import Records
from explorer.core.findings import Finding, Kind, ReadFinding
from explorer.hardware.layouts import BLOCK_BYTES

# Working through this many rows at a time keeps the intermediate columns in the processor's cache.
_CACHED_ROWS = 2**15


def _stated(records: Records, record: int, fault: Message) -> Message:
    core, step = records.block_at(record)
    values = {
        "core": core,
        "step": step,
        "buffer": records.buffer.name,
        "box": records.describe(record),
        "fault": fault,
    }
    if records.mode == "read":
        return Message("Core {core}, step {step} reads {buffer} ({box}): {fault}.", **values)
    if records.mode == "write":
        return Message("Core {core}, step {step} writes {buffer} ({box}): {fault}.", **values)
    return Message("Core {core}, step {step} accumulates into {buffer} ({box}): {fault}.", **values)


def affected(count: int, unit: WorkUnit) -> Message | None:
    return Message("{blocks} are affected.", blocks=unit.counted(count)) if count > 1 else None


def _finding(
    kind: Kind,
    records: Records,
    record: int,
    faulty: Mask,
    fault: Message,
    unit: WorkUnit,
    address: int | None = None,
    axis: int | None = None,
) -> Finding:
    count = int(faulty.sum() if records.repeats is None else records.repeats[faulty].sum())
    cause = records.cause(record, axis)
    explanation = Message("{cause}.", cause=cause.explanation) if cause.explanation else None
    message = sentences(_stated(records, record, fault), explanation, affected(count, unit))
    finding_type = ReadFinding if records.mode == "read" else Finding
    return finding_type(
        kind,
        message,
        "error",
        records.buffer.name,
        cause.field,
        *records.block_at(record),
        address,
        count,
        cause.file,
        cause.line,
    )


def out_of_bounds(records: Records, unit: WorkUnit = TILE) -> Iterator[Finding]:
    boxes, buffer = records.boxes, records.buffer
    if boxes.surely_within(buffer.size):
        return
    outside = _passing(boxes, buffer.size)
    faulty = outside
    if buffer.has_slack and outside.any():
        faulty = _passing(boxes, buffer.size + ceil_div(8 * BLOCK_BYTES, buffer.dtype.bits) - 1)
    kinds: dict[Kind, Mask] = {"out-of-bounds": faulty, "padding-overrun": outside & ~faulty}
    yield from (_overrun(kind, records, which, unit) for kind, which in kinds.items() if which.any())


def _passing(boxes: Boxes, size: int) -> Mask:
    """The boxes that hold an element outside [0, size)."""
    faulty = np.zeros(len(boxes), bool)
    for start in range(0, len(boxes), _CACHED_ROWS):
        rows = slice(start, start + _CACHED_ROWS)
        part = boxes.take(rows) if len(boxes) > _CACHED_ROWS else boxes
        low, high = part.span()
        faulty[rows] = part.live & (part.far | (low < 0) | (high >= size))
    return faulty


def _overrun(kind: Kind, records: Records, faulty: Mask, unit: WorkUnit) -> Finding:
    size = records.buffer.size
    address, record = _lowest_outside(records.boxes.take(faulty), size)
    highest = records.boxes[record].span()[1]
    if address < 0:
        fault = Message("element {address} is before the start of the buffer", address=address)
    elif highest > address:
        fault = Message(
            "element {address} is past the end of the buffer ({size}), and the access reaches element {highest}",
            address=address,
            size=element_count(size),
            highest=highest,
        )
    else:
        fault = Message(
            "element {address} is past the end of the buffer ({size})", address=address, size=element_count(size)
        )
    finding = _finding(kind, records, record, faulty, fault, unit, address)
    # Someone who reads a line of source thinks in the bytes that it copies.
    message = _overrun_in_bytes(records, record) if finding.file else finding.message
    if kind == "out-of-bounds":
        return replace(finding, message=message)
    remark = Message("The overrun is less than one 32-byte data block. It is safe only if the allocation is padded.")
    return replace(finding, message=sentences(message, remark), severity="warning")


def _overrun_in_bytes(records: Records, record: int) -> Message:
    buffer, box = records.buffer, records.boxes[record]
    (low, high), in_bytes = box.span(), buffer.dtype.bytes_of
    values = {"core": int(records.core[record]), "call": records.cause(record).call, "buffer": buffer.name}
    values |= {"bytes": byte_count(in_bytes(math.prod(box.extents))), "size": byte_count(in_bytes(buffer.size))}
    excess = byte_count(in_bytes(-low if low < 0 else high + 1 - buffer.size))
    if low < 0 and records.mode == "read":
        return Message(
            "Core {core} reads {bytes} of {buffer}, starting {excess} before its start ({call}).",
            excess=excess,
            **values,
        )
    if low < 0:
        return Message(
            "Core {core} writes {bytes} to {buffer}, starting {excess} before its start ({call}).",
            excess=excess,
            **values,
        )
    if records.mode == "read":
        return Message(
            "Core {core} reads {bytes} of {buffer}, ending {excess} past its end ({call}). {buffer} has {size}.",
            excess=excess,
            **values,
        )
    return Message(
        "Core {core} writes {bytes} to {buffer}, ending {excess} past its end ({call}). {buffer} has {size}.",
        excess=excess,
        **values,
    )


def _lowest_outside(boxes: Boxes, size: int) -> tuple[int, int]:
    """(address, record). Where a box is too far or too tangled to search, one of its ends stands for it."""
    near = boxes.take(~boxes.far)
    rows, addresses = near.row, near.span()[0]
    if len(near) and addresses.min() >= 0:
        try:
            rows, addresses = near.first_from(size)
        except TooManyBoxesError:
            addresses = near.span()[1]
    candidates = [(int(addresses.min()), int(rows[addresses.argmin()]))] if len(near) else []
    if boxes.far.any():
        position = int(boxes.far.argmax())
        low, high = boxes[position].span()
        candidates.append((high if 0 <= low < size else low, int(boxes.row[position])))
    return min(candidates)


def negative_lengths(records: Records, unit: WorkUnit = TILE) -> Iterator[Finding]:
    if not any(low < 0 for low, _ in records.boxes.extent_ranges):
        return
    faulty = np.logical_or.reduce([extent < 0 for extent in records.boxes.extents])
    record = int(faulty.argmax())
    axis = next(axis for axis, length in enumerate(records.boxes[record].extents) if length < 0)
    fault = Message(
        "a length is negative. The length field on the device is unsigned, so it becomes a very large length"
    )
    yield _finding("field-range", records, record, faulty, fault, unit, axis=axis)


def misaligned(records: Records, unit: WorkUnit = TILE) -> Iterator[Finding]:
    boxes, alignment, bits = records.boxes, records.site.alignment, records.buffer.dtype.bits
    if 8 * alignment <= bits:
        return
    faulty = boxes.live & (boxes.offset * bits % (8 * alignment) != 0)
    if faulty.any():
        rows = np.flatnonzero(faulty)
        record = int(rows[boxes.offset[rows].argmin()])
        address = int(boxes.offset[record])
        fault = Message(
            "the access starts at byte {byte:.17g}, which is not a multiple of {alignment}",
            byte=address * bits / 8,
            alignment=alignment,
        )
        yield _finding("misaligned", records, record, faulty, fault, unit, address)
