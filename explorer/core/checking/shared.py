"""All the checks that an access log gets, whichever kernel made it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from explorer.basics.limits import checkpoint
from explorer.basics.messages import Message, sentences
from explorer.basics.quantities import WorkUnit
from explorer.core.accesses.blocks import Blocks
from explorer.core.accesses.folding import FoldedLoop
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.records import Records
from explorer.core.checking.allocations import allocations
from explorer.core.checking.bounds import misaligned, negative_lengths, out_of_bounds
from explorer.core.checking.budget import WorkBudget
from explorer.core.checking.coverage import COVERAGE_BUDGET
from explorer.core.checking.formulas import differences, overflows
from explorer.core.checking.initialised import REPLAY_BUDGET, uninitialised_reads
from explorer.core.checking.writes import exactly_once
from explorer.core.findings import Finding
from explorer.core.formula.table import Table
from explorer.hardware.chips import Hardware


def check_log(log: AccessLog, hardware: Hardware) -> Iterator[Finding]:
    blocks = log.blocks
    yield from blocks.formulas.ambiguities(blocks.table)
    yield from allocations(log.buffers, hardware)
    found = [] if blocks.is_folded else list(_stretch_findings(blocks, blocks.table, log.records, blocks.unit))
    yield from found
    if blocks.loop and not blocks.loop.known_sound:
        # A block's record may sum up accesses of its loop, and then both show the same fault.
        reported = {_cause(finding) for finding in found}
        yield from (finding for finding in _loop_findings(log, blocks.loop) if _cause(finding) not in reported)
    budget = WorkBudget(COVERAGE_BUDGET)
    for buffer in log.outputs:
        checkpoint()
        yield from exactly_once(
            buffer, log.of_buffer(buffer.name), log.prefilled_part(buffer.name), blocks.unit, budget
        )


def _stretch_findings(blocks: Blocks, table: Table, chunks: Sequence[Records], unit: WorkUnit) -> Iterator[Finding]:
    """The faults of consecutive blocks, or of consecutive iterations of a loop inside them."""
    # The formulas of the blocks are checked once, and not again in the loop inside them.
    outer = () if table is blocks.table or blocks.is_folded else blocks.table.formulas
    yield from (finding for finding in overflows(table, unit) if finding.field not in outer)
    by_buffer: dict[str, list[Records]] = {}
    for records in chunks:
        checkpoint()
        yield from negative_lengths(records, unit)
        yield from out_of_bounds(records, unit)
        yield from misaligned(records, unit)
        if records.buffer.space != "GM" and records.buffer.role != "input":
            by_buffer.setdefault(records.buffer.name, []).append(records)
    budget = WorkBudget(REPLAY_BUDGET)
    for on_chip in by_buffer.values():
        checkpoint()
        yield from uninitialised_reads(on_chip, unit, budget)
    formulas = blocks.formulas
    if replaced := [name for name in formulas.replaced if name in table.formulas and name not in outer]:
        yield from differences(table, formulas.restored(table, replaced), replaced, formulas.harmless, unit)


def _loop_findings(log: AccessLog, loop: FoldedLoop) -> list[Finding]:
    """Every iteration is checked only where the edges of the loop cannot answer for it, or show a fault."""

    def findings_in(tables: Iterable[Table]) -> Iterator[Iterator[Finding]]:
        for table in tables:
            yield _stretch_findings(log.blocks, table, log.records_for(table) if log.records_for else (), loop.unit)

    if loop.total > loop.max_walked:
        found = list({_cause(one): one for part in findings_in(loop.edges()) for one in part}.values())
        if loop.edges_suffice and not found:
            return []
        message = Message(
            "This plan has {total}. That is more than {limit:,}, so only the iterations at the start and end of each "
            "loop are checked and counted.",
            total=loop.unit.counted(loop.total),
            limit=loop.max_walked,
        )
        return [*found, Finding("not-checked", message, "warning")]
    if loop.edges_suffice and not any(any(part) for part in findings_in(loop.edges())):
        return []
    return _merged([list(part) for part in findings_in(loop.stretches())], loop)


def _cause(finding: Finding) -> object:
    return finding.kind, finding.buffer, finding.field


def _merged(parts: Sequence[Sequence[Finding]], loop: FoldedLoop) -> list[Finding]:
    """One finding per cause, from those of several stretches. The lowest address speaks for all."""
    by_cause: dict[object, list[Finding]] = {}
    for findings in parts:
        for finding in findings:
            by_cause.setdefault(_cause(finding), []).append(finding)
    merged = []
    for same in by_cause.values():
        first, count = min(same, key=lambda finding: finding.address or 0), sum(finding.count for finding in same)
        note = Message(
            "That count is for one part of the plan. In the whole plan, it is {count:,} of {total}.",
            count=count,
            total=loop.unit.counted(loop.total),
        )
        merged.append(replace(first, count=count, message=sentences(first.message, note if len(parts) > 1 else None)))
    return merged
