"""All findings of a traced launch: the shared checks on its log, and those that need the trace."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from explorer.basics.messages import Message, sentences
from explorer.core.checking.bounds import out_of_bounds
from explorer.core.checking.writes import gaps
from explorer.core.findings import Finding
from explorer.hardware.chips import SIZE_FIELDS, TABLE_SIZES, Hardware
from explorer.kernels.source.abi import ALLOCATE, REGION_BITS, TYPES
from explorer.kernels.source.checking.core_order import CoreOrder
from explorer.kernels.source.checking.cross_core import shared_elements, skipped_meetings
from explorer.kernels.source.checking.events import event_findings, halt_findings
from explorer.kernels.source.checking.wraps import numbers_in, wrap_finding
from explorer.kernels.source.launch import Launch
from explorer.kernels.source.log import SourceLog, TraceIndex
from explorer.kernels.source.tracing.trace import Trace

# A finding, and the position of its record in the trace if it has one.
Placed = tuple[Finding, int | None]
_ADDRESS_FAULTS = ("out-of-bounds", "never-written", "written-twice")
_COMPARISONS = ("Compare", "CompareScalar", "Compares")


def pools_of(index: TraceIndex, core: int) -> list[int]:
    """The on-chip allocations of one core, in their order."""
    trace = index.trace
    shapes = trace.stream[trace.core_starts[core] : trace.core_starts[core + 1]]
    return list(dict.fromkeys(trace.shapes["pool"][shapes[(trace.shapes["mode"] == ALLOCATE)[shapes]]].tolist()))


def _capacity(index: TraceIndex, hardware: Hardware) -> Iterator[Placed]:
    trace, buffers = index.trace, index.chip_buffers
    allocations = trace.shapes[trace.shapes["mode"] == ALLOCATE]
    for space in (*SIZE_FIELDS, *TABLE_SIZES):
        capacity, size_field = hardware.capacity(space), SIZE_FIELDS.get(space)
        beyond = [
            row for row in allocations if buffers[row["pool"]].space == space and buffers[row["pool"]].end > capacity
        ]
        if not beyond:
            continue
        position, pool = int(beyond[0]["first"]), int(beyond[0]["pool"])
        core, place = int(trace.cores_at(np.array([position]))[0]), trace.place_at(position)
        together = [
            buffers[other]
            for other in pools_of(index, core)
            if buffers[other].space == space and trace.pools["round"][other] == trace.pools["round"][pool]
        ]
        needed = max(buffer.end for buffer in together)
        message = Message(
            "Core {core} allocates {needed:,} bytes of {space}, but the capacity is {capacity:,} bytes. {buffer} is "
            "the first buffer that does not fit ({parts}).",
            core=core,
            needed=needed,
            space=space,
            capacity=capacity,
            buffer=buffers[pool].name,
            parts=", ".join(f"{buffer.name} {buffer.copies} × {buffer.copy_bytes:,}" for buffer in together[:24]),
        )
        yield (
            Finding(
                "capacity",
                message,
                "error",
                buffers[pool].name,
                size_field,
                *index.block_of(core, position),
                None,
                1,
                place.file,
                place.line,
            ),
            position,
        )


def _bounds(log: SourceLog) -> Iterator[Placed]:
    for records in log.records:
        for finding in out_of_bounds(records):
            at = (records.core == finding.core) & (records.step == finding.step)
            low, high = records.boxes.take(at).span()
            yield finding, int(records.sequence[at][((low < 0) | (high >= records.buffer.size)).argmax()])


def _unwritten(log: SourceLog, launch: Launch) -> Iterator[Placed]:
    trace = log.index.trace
    for number, (declared, buffer) in enumerate(zip(launch.buffers, log.index.gm_buffers, strict=True)):
        if buffer.role != "output" or declared.is_prefilled:
            continue
        writes = log.writes_to(buffer.name)
        for finding in gaps(buffer, writes):
            rounded = [
                one
                for one in trace.reports
                if one.event == "RoundedDown" and one.values[2] >> REGION_BITS == number + 1
            ]
            if rounded and finding.kind == "never-written":
                report = rounded[0]
                cause = Message(
                    "On core {core}, DataCopy rounds a count of {count:,} down to {moved:,}, because it copies only "
                    "multiples of 32 bytes. Use DataCopyPad for the tail.",
                    core=report.core,
                    count=report.values[0],
                    moved=report.values[1],
                )
                yield (
                    replace(
                        finding,
                        message=sentences(finding.message, cause),
                        file=report.place.file,
                        line=report.place.line,
                    ),
                    report.position,
                )
                continue
            before = (
                log.positions_touching(buffer.name, (finding.address or 0) - 1) if writes else np.zeros(0, np.int64)
            )
            position = next(iter([*before, *(records.sequence[0] for records in writes)]), None)
            entry = launch.kernel.recipe.entry if launch.kernel else None
            place = entry if position is None else trace.place_at(position)
            yield replace(finding, file=place and place.file, line=place and place.line), position  # type: ignore[arg-type]


def _wraps(log: SourceLog, launch: Launch, others: list[Placed]) -> Iterator[Placed]:
    index = log.index
    harmed = {finding.core for finding, _ in others if finding.kind in _ADDRESS_FAULTS and finding.severity == "error"}
    largest = max((buffer.byte_size for buffer in launch.buffers), default=0)
    tiling = set(numbers_in(launch.fields)) - {0}
    for report in launch.host.reports:
        if report.event == "Wrap":
            yield wrap_finding(report, None, None, bool(harmed), largest, tiling), None
    for report in index.trace.reports:
        if report.event == "Wrap":
            yield (
                wrap_finding(
                    report, *index.block_of(report.core, report.position), bool(harmed & {None, report.core}), largest
                ),
                report.position,
            )


def _data_note(log: SourceLog) -> Iterator[Placed]:
    trace = log.index.trace
    if trace.gm_follows_data or trace.chip_follows_data:
        report = next(report for report in trace.reports if report.event == "DataRead")
        message = sentences(
            Message(
                "The kernel's addresses depend on tensor data that you did not provide. The check reads such data as "
                "0. The first such read is on this line."
            ),
            Message(
                "Missing and repeated writes are not checked, and other faults are reported only as warnings. For a "
                "full check, enter the tensor's values."
            )
            if trace.gm_follows_data
            else None,
        )
        yield (
            Finding("not-checked", message, "warning", file=report.place.file, line=report.place.line),
            report.position,
        )


def _explained(finding: Finding, position: int | None, log: SourceLog, launch: Launch) -> Finding:
    """Add the cause where the line of source does not show it. A size that was only assumed proves no error."""
    if finding.kind not in ("out-of-bounds", "never-written"):
        return finding
    if any(buffer.is_assumed and buffer.name == finding.buffer for buffer in launch.buffers):
        cause = Message(
            "The shape inference gives no shape for {buffer}, so the shape of the first tensor is assumed. Enter the "
            "real shape to check it.",
            buffer=finding.buffer,
        )
        return replace(finding, severity="warning", message=sentences(finding.message, cause))
    trace = log.index.trace
    if position is not None and position < len(trace.stream) and trace.place_at(position).call in _COMPARISONS:
        cause = Message(
            "A comparison always processes whole repeats of 256 bytes. Its mask has an effect only on the 950."
        )
        return replace(finding, message=sentences(finding.message, cause))
    return finding


def _with_sure_undefined_reads(trace: Trace, found: list[Placed]) -> list[Placed]:
    """What lies outside a buffer is never defined, which is no fault of its own. And an integer that was not given
    may be an index, so that the trace misses writes.
    """
    if any(finding.kind == "out-of-bounds" for finding, _ in found):
        return [(finding, position) for finding, position in found if finding.kind != "uninitialised-read"]
    reads_integers = any(one.event == "DataRead" and "float" not in TYPES[one.values[0]] for one in trace.reports)
    if not (reads_integers or trace.chip_follows_data):
        return found
    doubt = Message(
        "This may be a false alarm, because the kernel reads data that you did not provide. Enter the tensor's "
        "values, or run the kernel with values."
    )
    return [
        (replace(one, severity="warning", message=sentences(one.message, doubt)), position)
        if one.kind == "uninitialised-read"
        else (one, position)
        for one, position in found
    ]


def _between_cores(log: SourceLog, launch: Launch) -> Iterator[Placed]:
    trace = log.index.trace
    order = CoreOrder(log.index, launch.mix) if len(trace.core_flags) else None
    if order and order.stuck:
        # A core that ended early sets no more flags, and that is no fault of its own.
        yield from () if trace.halts else order.deadlocks()
        return
    yield from skipped_meetings(log.index)
    if not any(report.event == "CrossCoreFlag" for report in trace.reports):
        yield from shared_elements(log, order)


def _merged(found: Iterable[Placed]) -> list[Placed]:
    """One finding for each cause and line."""
    by_cause: dict[object, list[Placed]] = {}
    for finding, position in found:
        buffer = (finding.buffer or "").partition("#")[0] if finding.kind != "misaligned" else ""
        by_cause.setdefault(
            (
                finding.kind,
                finding.severity,
                finding.file,
                finding.line,
                buffer,
                finding.field,
                getattr(finding.message, "template", ""),
            ),
            [],
        ).append((finding, position))
    merged = []
    for (finding, position), *others in by_cause.values():
        count = finding.count + sum(other.count for other, _ in others)
        counts_elements = finding.kind in ("never-written", "written-twice") or (
            finding.kind == "race" and finding.address is not None
        )
        times = (
            Message("It happens {count:,} times.", count=count)
            if count > 1 and not counts_elements and finding.kind != "not-checked"
            else None
        )
        merged.append((replace(finding, count=count, message=sentences(finding.message, times)), position))
    return merged


def find_all(log: SourceLog, launch: Launch, hardware: Hardware) -> list[Placed]:
    index, trace = log.index, log.index.trace
    found: list[Placed] = [*_bounds(log), *event_findings(index), *((one, None) for one in halt_findings(index))]
    found = _with_sure_undefined_reads(trace, found)
    if trace.is_whole and not trace.gm_follows_data:
        found += _between_cores(log, launch)
        # A core that ended early leaves gaps, and those are no fault of their own.
        found += () if trace.halts else _unwritten(log, launch)
    found = [(_explained(finding, position, log, launch), position) for finding, position in found]
    found = [*_wraps(log, launch, found), *found]
    if trace.gm_follows_data:
        found = [(replace(finding, severity="warning"), position) for finding, position in found]
    refusals: list[Placed] = [(launch.refusal, None)] if launch.refusal else []
    if launch.kernel and not launch.block_dim:
        refusals.append((Finding("illegal-tiling", Message("blockDim is 0, so no core runs."), field="blockDim"), None))
    return _merged([*refusals, *_capacity(index, hardware), *found, *_data_note(log)])
