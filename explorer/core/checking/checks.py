"""The checks that every kernel shares. Each is a function that yields findings; none allocates a tensor."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from explorer.basics.arith import Mask, align_down
from explorer.basics.errors import counted
from explorer.core.accesses.boxes import Boxes, TooManyBoxesError
from explorer.core.accesses.buffers import START_ALIGNMENT, Buffer
from explorer.core.accesses.sites import Access, Formula
from explorer.core.checking.coverage import Coverage, cover
from explorer.core.findings import Finding, Kind, Severity
from explorer.core.formula.table import Table
from explorer.hardware.chips import SIZE_FIELDS, Hardware

# Working through this many rows at a time keeps the intermediate columns in the processor's cache.
_CACHED_ROWS = 2**15
_VERBS = {"read": "reads", "write": "writes", "accumulate": "adds to"}


def at_block(
    kind: Kind,
    table: Table,
    row: int,
    message: str,
    *,
    count: int = 1,
    severity: Severity = "error",
    buffer: str | None = None,
    field: str | None = None,
    address: int | None = None,
) -> Finding:
    """A finding that points at one row of the table."""
    return Finding(kind, message, severity, buffer, field, *table.block_at(row), address, count)


def overflows(table: Table) -> Iterator[Finding]:
    for name, found in table.overflows.items():
        first = min(found, key=lambda overflow: overflow.row)
        is_shift_count = first.ctype.bits < 8
        limits = "the range of a shift count" if is_shift_count else str(first.ctype)
        message = (
            f"In {name}, {first.source} does not fit {limits} ({first.ctype.low}..{first.ctype.high}) in "
            f"{counted(first.count, 'block')}, first{table.place(first.row)}: "
            f"{first.true_value} becomes {first.wrapped_value}."
        )
        core, step = (table.values[loop].at(first.row) if loop in table.indices else None for loop in ("core", "step"))
        yield Finding("overflow", message, field=name, core=core, step=step, count=first.count)


def differing(table: Table, built_in: Table, names: Sequence[str]) -> Mask:
    """The rows in which one of the named formulas has another value than the built-in one."""
    return np.logical_or.reduce([np.zeros(table.rows, bool), *(table.values[n].data != built_in[n] for n in names)])


def differences(table: Table, built_in: Table, replaced: Sequence[str], steering: set[str]) -> Iterator[Finding]:
    """A difference is an error in the formulas that steer an access, since data then moves elsewhere."""
    for name in replaced:
        rows = np.flatnonzero(table.values[name].data != built_in[name])
        if rows.size:
            row = int(rows[0])
            message = (
                f"{name} differs from the built-in formula in {rows.size:,} of {counted(table.rows, 'block')}, first"
                f"{table.place(row)}: {table.explain(name, row)}, against {built_in.explain(name, row)}."
            )
            severity: Severity = "error" if name in steering else "warning"
            yield at_block("differs", table, row, message, severity=severity, field=name, count=rows.size)


def _about_access(
    kind: Kind, access: Access, row: int, faulty: Mask, problem: str, address: int | None, blamed: Formula | None = None
) -> Finding:
    table, offset = access.table, access.site.offset if blamed is None else blamed
    core, step = table.block_at(row)
    count = int(faulty.sum())
    field = str(offset) if offset in table.formulas else None
    message = f"Core {core}, step {step} {_VERBS[access.site.mode]} {access.buffer.name}, {access.describe(row)}: "
    message += f"{problem}."
    if field:
        message += f" {field} = {table.explain(field, row)}."
    if count > 1:
        message += f" {count:,} blocks are affected."
    return at_block(kind, table, row, message, count=count, buffer=access.buffer.name, field=field, address=address)


def out_of_bounds(access: Access) -> Iterator[Finding]:
    boxes, size = access.boxes, access.buffer.size
    faulty = np.zeros(len(boxes), bool)
    for start in range(0, len(boxes), _CACHED_ROWS):
        rows = slice(start, start + _CACHED_ROWS)
        part = boxes.take(rows) if len(boxes) > _CACHED_ROWS else boxes
        low, high = part.span()
        faulty[rows] = part.live & (part.far | (low < 0) | (high >= size))
    if not faulty.any():
        return
    address, row = _lowest_outside(boxes.take(faulty), size)
    side = "before its start" if address < 0 else f"past its end ({counted(size, 'element')})"
    highest = boxes[row].span()[1]
    reach = f", and the access reaches {highest}" * (highest > address >= 0)
    yield _about_access("out-of-bounds", access, row, faulty, f"element {address} lies {side}{reach}", address)


def _lowest_outside(boxes: Boxes, size: int) -> tuple[int, int]:
    """(address, row). Where a box is too far or too tangled to search, one of its ends stands for it."""
    near = boxes.take(~boxes.far)
    rows, addresses = near.row, near.span()[0]
    if len(near) and addresses.min() >= 0:
        try:
            rows, addresses = near.first_from(size)
        except TooManyBoxesError:
            addresses = near.span()[1]
    candidates = [(int(addresses.min()), int(rows[addresses.argmin()]))] if len(near) else []
    for position in np.flatnonzero(boxes.far)[:1]:
        low, high = boxes[position].span()
        candidates.append((high if 0 <= low < size else low, int(boxes.row[position])))
    return min(candidates)


def negative_lengths(access: Access) -> Iterator[Finding]:
    faulty = np.logical_or.reduce([extent < 0 for extent in access.boxes.extents])
    if faulty.any():
        problem = "a length is negative, which a device's unsigned length field takes for a huge one"
        row = int(faulty.argmax())
        lengths = zip(access.site.extents, access.boxes[row].extents, strict=True)
        blamed = next(formula for formula, length in lengths if length < 0)
        yield _about_access("field-range", access, row, faulty, problem, None, blamed)


def misaligned(access: Access) -> Iterator[Finding]:
    alignment, bits = access.site.alignment, access.buffer.dtype.bits
    if 8 * alignment <= bits:
        return
    faulty = access.boxes.live & (access.boxes.offset * bits % (8 * alignment) != 0)
    if faulty.any():
        rows = np.flatnonzero(faulty)
        row = int(rows[access.boxes.offset[rows].argmin()])
        address = int(access.boxes.offset[row])
        problem = f"it starts at byte {address * bits / 8:.17g}, not on a multiple of {alignment}"
        yield _about_access("misaligned", access, row, faulty, problem, address)


def write_counts(accesses: Sequence[Access], prefilled: Boxes, start: int, stop: int) -> tuple[Coverage, Coverage]:
    """The writes, and the writes together with the sums, over [start, stop).

    Accumulating counts as writing an element, but never as writing it again.
    """
    writes = [access.boxes for access in accesses if access.site.mode == "write"] + [prefilled] * bool(len(prefilled))
    sums = [access.boxes for access in accesses if access.site.mode == "accumulate"]
    written = cover(Boxes.join(writes), start, stop)
    return written, cover(Boxes.join(writes + sums), start, stop) if sums else written


def exactly_once(buffer: Buffer, accesses: Sequence[Access], prefilled: Boxes) -> Iterator[Finding]:
    writes = [access for access in accesses if access.site.mode == "write"]
    written, changed = write_counts(accesses, prefilled, 0, buffer.size)
    if (written.excess > 0).any():
        yield _written_twice(buffer, writes, written)
    if (changed.excess < 0).any():
        address, count, amount = _faulty_runs(buffer, changed, changed.excess < 0)
        length = int(changed.ends[changed.excess < 0][0]) - address
        message = (
            f"No block writes {amount} of {buffer.name}. "
            f"The first gap starts at {buffer.element(address)} and is {counted(length, 'element')} long."
        )
        message += _last_writer_before(address, writes)
        yield Finding("never-written", message, buffer=buffer.name, address=address, count=count)
    limit = min(written.limit, changed.limit)
    if limit < buffer.size:
        message = f"The writes to {buffer.name} are too irregular to count from element {limit} on."
        yield Finding("not-checked", message, "warning", buffer=buffer.name, address=limit)


def _last_writer_before(address: int, writes: Sequence[Access]) -> str:
    with contextlib.suppress(TooManyBoxesError):
        for row in Boxes.join([access.boxes for access in writes]).rows_holding(address - 1)[:1] if address else ():
            return f" The element before it is written{writes[0].table.place(row)}."
    return ""


def _faulty_runs(buffer: Buffer, coverage: Coverage, which: Mask) -> tuple[int, int, str]:
    count = int((coverage.ends - coverage.starts)[which].sum())
    amount = ("at least " if coverage.limit < buffer.size else "") + counted(count, "element")
    return int(coverage.starts[which][0]), count, amount


def _written_twice(buffer: Buffer, writes: Sequence[Access], coverage: Coverage) -> Finding:
    address, count, amount = _faulty_runs(buffer, coverage, coverage.excess > 0)
    times = int(coverage.excess[coverage.excess > 0][0]) + 1
    message = f"{buffer.name} has {amount} written more than once. The first, {buffer.element(address)}, is written "
    message += f"{times:,} times"
    try:
        rows = Boxes.join([access.boxes for access in writes]).rows_holding(address)
    except TooManyBoxesError:
        rows = np.zeros(0, np.int64)
    if not len(rows):  # the part that is filled beforehand can overlap itself, with no block to blame
        return Finding("written-twice", f"{message}.", buffer=buffer.name, address=address, count=count)
    table = writes[0].table
    writers = "; ".join("core {}, step {}".format(*table.block_at(row)) for row in rows[:3])
    message += f" ({writers}{'; …' if len(rows) > 3 else ''})."
    return at_block("written-twice", table, rows[:2][-1], message, count=count, buffer=buffer.name, address=address)


def allocations(buffers: Mapping[str, Buffer], hardware: Hardware) -> Iterator[Finding]:
    for space, size_field in SIZE_FIELDS.items():
        placed = [buffer for buffer in buffers.values() if buffer.space == space and buffer.total_bytes]
        capacity = hardware.capacity(space)
        if outside := [buffer for buffer in placed if buffer.end > capacity]:
            needed = max(buffer.end for buffer in outside)
            parts = ", ".join(f"{buffer.name} {buffer.copies} × {buffer.copy_bytes}" for buffer in placed)
            message = f"{space} needs {needed} bytes and has {capacity}, {needed - capacity} too few ({parts})."
            largest = max(placed, key=lambda buffer: buffer.total_bytes)
            room = align_down((largest.total_bytes + capacity - needed) // largest.copies, START_ALIGNMENT[space])
            if room > 0:
                fitting = room * 8 // largest.dtype.bits
                message += f" It would fit with at most {fitting} elements in {largest.name}, not {largest.size}."
            yield Finding("capacity", message, buffer=outside[0].name, field=size_field, count=len(outside))
        for buffer in placed:
            if (buffer.start or 0) % START_ALIGNMENT[space]:
                message = f"{buffer.name} starts at byte {buffer.start} of {space}, not on a multiple of "
                yield Finding("misaligned", f"{message}{START_ALIGNMENT[space]}.", buffer=buffer.name, address=0)
        for first, second in combinations(placed, 2):
            start, end = max(first.start or 0, second.start or 0), min(first.end, second.end)
            if start < end:
                message = f"{first.name} and {second.name} share bytes {start}..{end - 1} of {space}."
                yield Finding("buffer-overlap", message, buffer=second.name, count=end - start)
