"""A finding for each event that the runtime reports."""

from collections.abc import Callable, Iterator

from explorer.basics.messages import Message, sentences
from explorer.core.findings import Finding, Kind, Severity
from explorer.kernels.source.abi import GM, RULES, SPACES, flag_name
from explorer.kernels.source.building.header_texts import BROKEN_RULES, feature_named
from explorer.kernels.source.limits import MAX_GM_RECORDS, MAX_RECORDS
from explorer.kernels.source.log import TraceIndex
from explorer.kernels.source.tracing.trace import Report

_BUDGETS = (
    Message(
        "The trace exceeds the limit of {records:,} records, or of {gm:,} records in GM.",
        records=MAX_RECORDS,
        gm=MAX_GM_RECORDS,
    ),
    Message("The trace has more than one million different on-chip accesses."),
    Message("The trace has too many different findings."),
    Message("A core allocates too many buffers."),
)
# Two of the states of cpp/runtime/storage.h.
_PADDING, _STALE = 2, 3


class _Wording:
    """The sentences for one report. `values` are those that cpp/runtime passes with the event."""

    def __init__(self, report: Report, index: TraceIndex) -> None:
        self.report, self.index, self.values = report, index, report.values
        self.core, self.call, self.other = report.core, report.place.call, report.other.label
        self.buffer: str | None = None

    def queue(self, number: int = 0) -> str:
        self.buffer = self.index.chip_buffers[self.values[number]].name
        return self.buffer

    def unallocated(self) -> Message:
        if self.values[0] == GM:
            return Message(
                "On core {core}, {call} gets a tensor that does not point into any buffer. Either it is an optional "
                "input that was not passed, or it was never given an address or a buffer.",
                core=self.core,
                call=self.call,
            )
        return Message(
            "On core {core}, {call} gets an on-chip address that is outside every allocation.",
            core=self.core,
            call=self.call,
        )

    def misaligned(self) -> Message:
        pool, offset, alignment, space, _ = self.values
        buffer = self.index.buffer_of(space, pool)
        self.buffer = buffer.name
        return Message(
            "On core {core}, an operand of {call} starts at byte {offset:,} of {buffer}, which is byte {address:,} of "
            "{space}. It must be aligned to {alignment} bytes.",
            core=self.core,
            call=self.call,
            offset=offset,
            buffer=buffer.name,
            address=(buffer.start or 0) + offset,
            space=SPACES[space],
            alignment=alignment,
        )

    def field_range(self) -> Message:
        value, low, high, *_ = self.values
        return Message(
            "On core {core}, {call} gets {field} = {value:,}. The valid range is {low:,}..{high:,}.",
            core=self.core,
            call=self.call,
            field=self.report.text,
            value=value,
            low=low,
            high=high,
        )

    def race(self) -> Message:
        byte, space, pool, _, modes = self.values
        buffer, earlier = self.index.buffer_of(space, pool), self.report.other
        self.buffer = buffer.name
        values = {
            "core": self.core,
            "buffer": buffer.name,
            "byte": (byte - (buffer.start or 0)) % max(buffer.copy_bytes, 1),
            "first": earlier.call,
            "firstPlace": earlier.label,
            "firstPipe": earlier.pipe,
            "second": self.call,
            "secondPlace": self.report.place.label,
            "secondPipe": self.report.place.pipe,
        }
        if modes == 1:
            clash = Message(
                "On core {core}, {second} ({secondPlace}, pipe {secondPipe}) writes byte {byte:,} of {buffer} while "
                "{first} ({firstPlace}, pipe {firstPipe}) may still read it.",
                **values,
            )
        elif modes == 2:
            clash = Message(
                "On core {core}, {second} ({secondPlace}, pipe {secondPipe}) reads byte {byte:,} of {buffer} while "
                "{first} ({firstPlace}, pipe {firstPipe}) may still write it.",
                **values,
            )
        else:
            clash = Message(
                "On core {core}, {second} ({secondPlace}, pipe {secondPipe}) and {first} ({firstPlace}, pipe "
                "{firstPipe}) both write byte {byte:,} of {buffer}.",
                **values,
            )
        return sentences(
            clash,
            Message("No queue or {event} flag synchronises them.", event=f"{earlier.pipe}_{self.report.place.pipe}"),
        )

    def race_unchecked(self) -> Message:
        return Message(
            "Another pipe made more than {count:,} accesses without a flag between them. Races with the oldest of "
            "these accesses are not checked.",
            count=self.values[0],
        )

    def no_free_tensor(self) -> Message:
        return Message(
            "Core {core} waits forever in AllocTensor: {queue} has {count} buffers, and none was freed.",
            core=self.core,
            queue=self.queue(),
            count=self.values[1],
        )

    def empty_queue(self) -> Message:
        return Message(
            "Core {core} waits forever in DeQue: nothing was put into {queue}.", core=self.core, queue=self.queue()
        )

    def no_flag(self) -> Message:
        return Message(
            "Core {core} waits forever for the flag {flag}: no SetFlag comes before this WaitFlag.",
            core=self.core,
            flag=flag_name(self.values[0]),
        )

    def queue_full(self) -> Message:
        pool, count, limit, *_ = self.values
        if pool < 0:
            return Message("InitBuffer requests {count} buffers. The limit is {limit}.", count=count, limit=limit)
        return Message(
            "Core {core} puts tensor number {count} into {queue}, whose depth is {depth}.",
            core=self.core,
            count=count,
            queue=self.queue(),
            depth=limit,
        )

    def flag_set_twice(self) -> Message:
        return Message(
            "Core {core} sets the flag {flag} again. It was already set at {other}, and no WaitFlag has cleared it.",
            core=self.core,
            flag=flag_name(self.values[0]),
            other=self.other,
        )

    def used_after_free(self) -> Message:
        return Message(
            "On core {core}, {call} uses a tensor of {queue} after FreeTensor. The last queue operation on its buffer "
            "was at {other}.",
            core=self.core,
            call=self.call,
            queue=self.queue(),
            other=self.other,
        )

    def freed_twice(self) -> Message:
        return Message(
            "Core {core} frees a tensor of {queue} that is already free. The last queue operation on its buffer was "
            "at {other}.",
            core=self.core,
            queue=self.queue(),
            other=self.other,
        )

    def foreign_tensor(self) -> Message:
        if self.values[1] < 0:
            return Message(
                "On core {core}, {call} gives {queue} a tensor that was never allocated.",
                core=self.core,
                call=self.call,
                queue=self.queue(),
            )
        return Message(
            "On core {core}, {call} gives {queue} a tensor that belongs to {owner}.",
            core=self.core,
            call=self.call,
            owner=self.queue(1),
            queue=self.queue(),
        )

    def tensor_left(self) -> Message:
        return Message("Core {core} ends without freeing this tensor of {queue}.", core=self.core, queue=self.queue())

    def flag_left(self) -> Message:
        return Message(
            "Core {core} ends with the flag {flag} still set. A WaitFlag in the next kernel on that core can then "
            "pass too early.",
            core=self.core,
            flag=flag_name(self.values[0]),
        )

    def queue_not_initialised(self) -> Message:
        return Message(
            "Core {core} calls {call} on a queue that was not initialised with InitBuffer.",
            core=self.core,
            call=self.call,
        )

    def no_event_id(self) -> Message:
        return Message(
            "On core {core}, {call} gets the event id {id}. Valid ids are 0 to 7.",
            core=self.core,
            call=self.call,
            id=self.values[0],
        )

    def division_by_zero(self) -> Message:
        return Message("Core {core} divides {value:,} by zero.", core=self.core, value=self.values[0])

    def assertion(self) -> Message:
        return Message("On core {core}, this assertion fails: {condition}", core=self.core, condition=self.report.text)

    def broken_rule(self) -> Message:
        rule = BROKEN_RULES[RULES[self.values[0] % len(RULES)]]
        return sentences(rule, Message("This happens first on core {core}.", core=self.core))

    def approximate(self) -> Message:
        return Message(
            "The footprint of {call} depends on data or is only approximate, so faults in it can be missed.",
            call=self.call,
        )

    def unsupported(self) -> Message:
        return Message(
            "{call} is not modelled, so the trace of core {core} ends here.",
            call=feature_named(self.call),
            core=self.core,
        )

    def cross_core_flag(self) -> Message:
        return Message("{call} is not traced, so races between cores are not checked.", call=self.call)

    def undefined(self) -> Message:
        pool, state, output, byte, _ = self.values
        values = {"call": self.report.other.call, "other": self.other, "buffer": self.queue() if pool >= 0 else "GM"}
        if state == _PADDING:
            origin = Message("{call} at {other} reads padding bytes of {buffer}.", **values)
        elif state == _STALE:
            origin = Message(
                "{call} at {other} reads bytes of {buffer} that are left from before AllocTensor.", **values
            )
        else:
            origin = Message("{call} at {other} reads bytes of {buffer} that were never written.", **values)
        if output < 0:
            reach = Message("On core {core}, {call} reads an undefined value.", core=self.core, call=self.call)
            return sentences(reach, origin)
        buffer = self.index.gm_buffers[output]
        reach = Message(
            "Core {core} writes undefined values to {buffer}, first at element {element:,} ({place}).",
            core=self.core,
            buffer=buffer.name,
            element=byte // buffer.dtype.size,
            place=self.report.place.label,
        )
        return sentences(origin, reach)

    def budget(self) -> Message:
        ended = Message(
            "Tracing stops here, on core {core}. Use a smaller shape, or look for an endless loop.", core=self.core
        )
        return sentences(_BUDGETS[self.values[0]], ended)


_RULES: dict[str, tuple[Kind, Severity, Callable[[_Wording], Message]]] = {
    "Unallocated": ("out-of-bounds", "error", _Wording.unallocated),
    "Misaligned": ("misaligned", "error", _Wording.misaligned),
    "FieldRange": ("field-range", "error", _Wording.field_range),
    "Race": ("race", "error", _Wording.race),
    "RaceUnchecked": ("not-checked", "warning", _Wording.race_unchecked),
    "NoFreeTensor": ("deadlock", "error", _Wording.no_free_tensor),
    "EmptyQueue": ("deadlock", "error", _Wording.empty_queue),
    "NoFlag": ("deadlock", "error", _Wording.no_flag),
    "QueueFull": ("misuse", "error", _Wording.queue_full),
    "FlagSetTwice": ("misuse", "error", _Wording.flag_set_twice),
    "UsedAfterFree": ("misuse", "error", _Wording.used_after_free),
    "FreedTwice": ("misuse", "error", _Wording.freed_twice),
    "ForeignTensor": ("misuse", "error", _Wording.foreign_tensor),
    "TensorLeft": ("misuse", "warning", _Wording.tensor_left),
    "FlagLeft": ("misuse", "warning", _Wording.flag_left),
    "QueueNotInitialised": ("out-of-bounds", "error", _Wording.queue_not_initialised),
    "NoEventId": ("field-range", "error", _Wording.no_event_id),
    "DivisionByZero": ("overflow", "error", _Wording.division_by_zero),
    "Assertion": ("misuse", "error", _Wording.assertion),
    "BrokenRule": ("misuse", "error", _Wording.broken_rule),
    "Approximate": ("not-checked", "warning", _Wording.approximate),
    "Unsupported": ("not-checked", "warning", _Wording.unsupported),
    "CrossCoreFlag": ("not-checked", "warning", _Wording.cross_core_flag),
    "Undefined": ("uninitialised-read", "error", _Wording.undefined),
    "Budget": ("not-checked", "warning", _Wording.budget),
}


def event_findings(index: TraceIndex) -> Iterator[tuple[Finding, int]]:
    """Each with its position in the trace."""
    for report in index.trace.reports:
        if report.event in _RULES:
            kind, severity, word = _RULES[report.event]
            wording = _Wording(report, index)
            message, field = word(wording), report.text if report.event == "FieldRange" else None
            core, step = index.block_of(report.core, report.position)
            place = report.other if report.event == "Undefined" and report.other.file else report.place
            yield (
                Finding(
                    kind,
                    message,
                    severity,
                    wording.buffer,
                    field,
                    core,
                    step,
                    None,
                    report.times,
                    place.file,
                    place.line,
                ),
                report.position,
            )


def fault_of(report: Report) -> Message | None:
    """For a report of a run with values, whose buffers are numbered in another order than those of the trace."""
    if report.event == "Undefined" and report.values[2] < 0:
        return Message("At {place}, {call} reads poison.", place=report.place.label, call=report.place.call)
    if report.event in _RULES and report.event != "Undefined":
        kind, severity, _ = _RULES[report.event]
        if severity == "error" or report.event == "Budget":
            return Message(
                "At {place}, {call} has a fault: {kind}.", place=report.place.label, call=report.place.call, kind=kind
            )
    return None


def halt_findings(index: TraceIndex) -> Iterator[Finding]:
    """For the cores that ended early for a reason that no report gives."""
    for core, halt in index.trace.halts.items():
        if halt.cause != "stopped":
            file, line = halt.stack[0][1:] if halt.stack else (None, None)
            message = sentences(Message("Core {core} does not finish.", core=core), halt.describe())
            _, step = index.block_of(core, int(index.trace.core_starts[core + 1]))
            if halt.cause == "memory":
                yield Finding("out-of-bounds", message, core=core, step=step, file=file, line=line)
            else:
                yield Finding("not-checked", message, "warning", core=core, step=step, file=file, line=line)
