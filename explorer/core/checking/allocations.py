"""On-chip buffers must fit their memory, start aligned, and not overlap."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from explorer.basics.arith import align_down
from explorer.basics.messages import Message, sentences
from explorer.core.accesses.buffers import START_ALIGNMENT, Buffer
from explorer.core.findings import Finding
from explorer.hardware.chips import SIZE_FIELDS, Hardware


def allocations(buffers: Mapping[str, Buffer], hardware: Hardware) -> Iterator[Finding]:
    for space in SIZE_FIELDS:
        placed = [buffer for buffer in buffers.values() if buffer.space == space and buffer.total_bytes]
        yield from _capacity(placed, space, hardware.capacity(space))
        for buffer in placed:
            if (buffer.start or 0) % START_ALIGNMENT[space]:
                message = Message(
                    "{buffer} starts at byte {start} of {space}, which is not a multiple of {alignment}.",
                    buffer=buffer.name,
                    start=buffer.start,
                    space=space,
                    alignment=START_ALIGNMENT[space],
                )
                yield Finding("misaligned", message, buffer=buffer.name, address=0)
        for first, second in combinations(placed, 2):
            start, end = max(first.start or 0, second.start or 0), min(first.end, second.end)
            if start < end:
                message = Message(
                    "{first} and {second} overlap in bytes {start}..{last} of {space}.",
                    first=first.name,
                    second=second.name,
                    start=start,
                    last=end - 1,
                    space=space,
                )
                yield Finding("buffer-overlap", message, buffer=second.name, count=end - start)


def _capacity(placed: Sequence[Buffer], space: str, capacity: int) -> Iterator[Finding]:
    outside = [buffer for buffer in placed if buffer.end > capacity]
    if not outside:
        return
    needed = max(buffer.end for buffer in outside)
    parts = ", ".join(f"{buffer.name} {buffer.copies} × {buffer.copy_bytes}" for buffer in placed)
    message = Message(
        "The buffers in {space} need {needed} bytes, but it has only {capacity}, which is {lacking} too few (copies × "
        "bytes: {parts}).",
        space=space,
        needed=needed,
        capacity=capacity,
        lacking=needed - capacity,
        parts=parts,
    )
    largest = max(placed, key=lambda buffer: buffer.total_bytes)
    room = align_down((largest.total_bytes + capacity - needed) // largest.copies, START_ALIGNMENT[space])
    if room > 0:
        advice = Message(
            "They would fit if {buffer} had at most {fitting} elements instead of {size}.",
            fitting=room * 8 // largest.dtype.bits,
            buffer=largest.name,
            size=largest.size,
        )
        message = sentences(message, advice)
    yield Finding("capacity", message, buffer=outside[0].name, field=SIZE_FIELDS[space], count=len(outside))
