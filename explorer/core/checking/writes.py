"""Every element of an output must be written exactly once."""

from collections.abc import Iterator, Sequence

import numpy as np

from explorer.basics.arith import Mask
from explorer.basics.messages import Message, Series, sentences
from explorer.basics.quantities import TILE, WorkUnit, element_count
from explorer.core.accesses.boxes import Boxes, TooManyBoxesError
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Records
from explorer.core.checking.budget import WorkBudget
from explorer.core.checking.coverage import COVERAGE_BUDGET, Coverage, cover
from explorer.core.findings import Finding, block_name

_NAMED_WRITERS = 3


def write_counts(
    chunks: Sequence[Records], prefilled: Boxes, start: int, stop: int, budget: WorkBudget | None = None
) -> tuple[Coverage, Coverage]:
    """The writes, and the writes together with the sums, over [start, stop).

    Accumulating counts as writing an element, but never as writing it again.
    """
    writes = [records.boxes for records in chunks if records.mode == "write"] + [prefilled] * bool(len(prefilled))
    sums = [records.boxes for records in chunks if records.mode == "accumulate"]
    written = cover(Boxes.join(writes), start, stop, work=budget)
    return written, cover(Boxes.join(writes + sums), start, stop, work=budget) if sums else written


def exactly_once(
    buffer: Buffer,
    chunks: Sequence[Records],
    prefilled: Boxes,
    unit: WorkUnit = TILE,
    budget: WorkBudget | None = None,
) -> Iterator[Finding]:
    writes = [records for records in chunks if records.mode == "write"]
    budget = budget or WorkBudget(COVERAGE_BUDGET)
    budget.start_buffer()
    written, changed = write_counts(chunks, prefilled, 0, buffer.size, budget)
    if (written.excess > 0).any():
        yield _written_twice(buffer, writes, written)
    if (changed.excess < 0).any():
        yield _never_written(buffer, writes, changed, unit)
    yield from _uncounted(buffer, min(written.limit, changed.limit))


def gaps(buffer: Buffer, writes: Sequence[Records], unit: WorkUnit = TILE) -> Iterator[Finding]:
    """For an output whose elements may be written more than once."""
    changed = cover(Boxes.join([records.boxes for records in writes]), 0, buffer.size)
    if (changed.excess < 0).any():
        yield _never_written(buffer, writes, changed, unit)
    yield from _uncounted(buffer, changed.limit)


def _uncounted(buffer: Buffer, limit: int) -> Iterator[Finding]:
    if limit < buffer.size:
        message = Message(
            "From element {limit} on, {buffer} was not checked for missing or repeated writes, because the writes are "
            "too irregular.",
            buffer=buffer.name,
            limit=limit,
        )
        yield Finding("not-checked", message, "warning", buffer=buffer.name, address=limit)


def _writers(writes: Sequence[Records], address: int) -> list[tuple[int, int]]:
    """The first few blocks that write an element, by core and step."""
    blocks = set()
    try:
        for records in writes:
            holding = records.boxes.rows_holding(address)
            first = holding[np.lexsort((records.step[holding], records.core[holding]))[: _NAMED_WRITERS + 1]]
            blocks |= {records.block_at(record) for record in first}
    except TooManyBoxesError:
        return []
    return sorted(blocks)


def _faulty_runs(buffer: Buffer, coverage: Coverage, which: Mask) -> tuple[int, int, Message]:
    count = int((coverage.ends - coverage.starts)[which].sum())
    amount = element_count(count)
    if coverage.limit < buffer.size:
        amount = Message("at least {amount}", amount=amount)
    return int(coverage.starts[which][0]), count, amount


def _never_written(buffer: Buffer, writes: Sequence[Records], coverage: Coverage, unit: WorkUnit) -> Finding:
    address, count, amount = _faulty_runs(buffer, coverage, coverage.excess < 0)
    length = element_count(int(coverage.ends[coverage.excess < 0][0]) - address)
    message = Message(
        "{buffer} has {amount} that no {block} writes. The first gap starts at {element} and is {length} long.",
        block=unit.singular,
        amount=amount,
        buffer=buffer.name,
        element=buffer.element(address),
        length=length,
    )
    if address and (before := _writers(writes, address - 1)):
        message = sentences(
            message, Message("The element before the gap is written by {block}.", block=block_name(*before[0]))
        )
    return Finding("never-written", message, buffer=buffer.name, address=address, count=count)


def _written_twice(buffer: Buffer, writes: Sequence[Records], coverage: Coverage) -> Finding:
    address, count, amount = _faulty_runs(buffer, coverage, coverage.excess > 0)
    summary = Message("{buffer} has {amount} written more than once.", buffer=buffer.name, amount=amount)
    element, times = buffer.element(address), int(coverage.excess[coverage.excess > 0][0]) + 1
    blocks = _writers(writes, address)
    if not blocks:  # the part that is filled beforehand can overlap itself, with no block to blame
        first = Message("The first, {element}, is written {times:,} times.", element=element, times=times)
        return Finding("written-twice", sentences(summary, first), buffer=buffer.name, address=address, count=count)
    names = [block_name(*block) for block in blocks[:_NAMED_WRITERS]]
    writers = Series("; ", [*names, "…" if len(blocks) > _NAMED_WRITERS else None])
    first = Message(
        "The first, {element}, is written {times:,} times ({writers}).", element=element, times=times, writers=writers
    )
    core, step = blocks[:2][-1]
    return Finding("written-twice", sentences(summary, first), "error", buffer.name, None, core, step, address, count)
