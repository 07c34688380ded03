"""The runtime's report of an AI Core error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from explorer.basics.messages import Message
from explorer.readers.logs.kernel_formats import kernel_of_operator
from explorer.readers.logs.lines import TRAILER, Line
from explorer.readers.logs.parsed_launch import Fault, Hint, ParsedLaunch, operand, require_room
from explorer.readers.logs.tiling_bytes import decode_bytes
from explorer.readers.logs.tiling_words import MAX_WORDS, pack_words
from explorer.readers.unread import Unread

_CORE = re.compile(
    r"(aivec|aicore)(?:tor)? error(?: exception)?, core ?id(?: is| ?[=:]) ?(\d{1,9})(?:, error code ?= ?(\w{1,20}))?"
)
_PROCESS = re.compile(r"\[PID: ?(\d{1,12})\]")
_LAUNCH = re.compile(r"tilingKey ?= ?(\d{1,20}), print .{0,100}?\b(?:blockDim|numBlocks) ?= ?(\d{1,9})")
_BASE = re.compile(r"para base: ?(0x[0-9a-fA-F]{1,16})")
_REASON = re.compile(r"errorStr: ?(.{0,400}?)\.?(?: fixp_error|,? ?fsmId|,? blk:|,? subErrType|\s*$)")
_BLOCK = re.compile(r"\bblk: ?(\d{1,9})")
_NAME = re.compile(r"(?:fault kernel_name ?=|dev_func:) ?([\w/]{1,300})")
_KEY_IN_NAME = re.compile(r"_(\d{1,20})(?:_mix_ai[cv])?(?:_+kernel\d)?$")
_ARGS = re.compile(r"args(?:\((\d{1,6}) to \d+\) after execute| after execute ?\((\d{1,6}) to \d+\)) ?:")
_WORD = re.compile(r"\b(?:0[xX])?([0-9a-fA-F]{1,16})\b")
_OPERAND = re.compile(r"\b(in|out)put:(\d{1,4});shape:\[([^\]]{0,400})\];format:(\w{1,40});dtype:(\w{1,40})")
_NUMBER = re.compile(r"\b(block_dim|tiling_key): ?(\d{1,20})")
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_SIGNS = ("core id is", "error from device", "errorStr", "fault kernel_name", "after execute(", ") after execute")
_UNKNOWN_FORM = Message("It looks like a part of an AI Core error report, but its format is not supported.")
_LETTERS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))


@dataclass
class _Report:
    launch: ParsedLaunch
    worker: str
    process: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    core_lines: set[str] = field(default_factory=set)
    bases: set[int] = field(default_factory=set)
    arguments: dict[int, int] = field(default_factory=dict)
    # By thread, the fault whose second line is still to come.
    halves: dict[str, int] = field(default_factory=dict)


class FaultReports:
    cues = (*_SIGNS, "extend info", "argsSize", "[AIC_INFO]", "tiling_data:")
    wants_every_line = False

    def __init__(self, hint: Hint, unread: Unread) -> None:
        self._hint, self._unread = hint, unread
        self._reports: list[_Report] = []
        self._latest: dict[str, _Report] = {}

    def feed(self, line: Line) -> bool:
        if "[FUNC:" not in line.message:
            return self._add_message(line)
        # An error text that lost its line breaks still has the end of each message.
        messages = TRAILER.split(line.message)[::2]
        taken = [self._add_message(line._replace(message=message)) for message in messages]
        return any(taken)

    def _add_message(self, line: Line) -> bool:
        message = line.message
        core, reason = _CORE.search(message), _REASON.search(message)
        # Older runtimes name the core again in the second line.
        if core and "extend info" in message[: core.start()]:
            core = None
        if core:
            self._add_core(line, core)
        if reason:
            self._add_reason(line, reason[1].strip())
        return bool(core or reason) or "extend info from" in message or self._add_launch_message(line)

    def _add_launch_message(self, line: Line) -> bool:
        message = line.message
        if launched := _LAUNCH.search(message):
            self._add_fact(line, "launched key", launched[1])
            self._add_fact(line, "launched blocks", launched[2])
        elif name := _NAME.search(message):
            self._add_fact(line, "function" if name[0].startswith("dev_func") else "name", name[1])
        elif start := _ARGS.search(message):
            first, words = int(start[1] or start[2]), _WORD.findall(message[start.end() :])[:MAX_WORDS]
            report = self._add_fact(line, f"args[{first}]", " ".join(words))
            report.arguments |= {first + position: int(word, 16) for position, word in enumerate(words)}
        elif "tiling_data:" in message:
            self._add_fact(line, "tiling_data", message.partition("tiling_data:")[2])
        elif any(sign in message for sign in _SIGNS):
            self._unread.add(_UNKNOWN_FORM, line.number, message)
        elif "[AIC_INFO]" in message:
            for label, number in _NUMBER.findall(message):
                self._add_fact(line, label, number)
            for side, slot, shape, layout, dtype in _OPERAND.findall(message):
                launch = self._add_fact(line, f"{side}put[{slot}]", shape).launch
                (launch.inputs if side == "in" else launch.outputs)[int(slot)] = operand(shape, dtype, layout)
        else:
            return False
        return True

    def _report(self, line: Line, fresh: bool = False) -> _Report:
        writer = line.pid or line.worker
        if not (fresh or line.pid) and (begun := self._begun_under_another_tag(line)):
            self._latest[writer] = begun
        if fresh or writer not in self._latest:
            launch = ParsedLaunch(Message("AI Core error: {place}", place=line.origin), line.number)
            self._latest[writer] = _Report(launch, line.worker)
            self._reports.append(self._latest[writer])
            require_room(len(self._reports))
        return self._latest[writer]

    def _begun_under_another_tag(self, line: Line) -> _Report | None:
        """A launcher may tag only the first line of an error text, or all but the first."""
        own = self._latest.get(line.worker)
        if not self._reports or (own and own.halves) or _CORE.search(line.message):
            return None
        last = self._reports[-1]
        return last if "" in last.halves and not (last.worker and line.worker) else None

    def _add_fact(self, line: Line, name: str, text: str) -> _Report:
        report = self._report(line, fresh=self._report(line).facts.get(name, text) != text)
        report.facts[name] = text
        return report

    def _add_core(self, line: Line, core: re.Match[str]) -> None:
        report = self._report(line)
        report.halves.pop(line.tid, None)
        # What stands before the runtime's own words differs when a framework repeats the error.
        own_words = line.message.rpartition("error from device")[2]
        if own_words in report.core_lines:
            return
        process = named[1] if (named := _PROCESS.search(line.message)) else report.process
        is_another = report.facts or process != report.process
        report = self._report(line, fresh=bool(is_another and report.core_lines))
        report.process = process
        report.core_lines.add(own_words)
        report.bases |= {int(base, 16) for base in _BASE.findall(line.message)}
        report.halves[line.tid] = len(report.launch.faults)
        unit = "aiv" if core[1] == "aivec" else "aic"
        kind = (
            Message("{unit} error {code}", unit=core[1], code=core[3])
            if core[3]
            else Message("{unit} error", unit=core[1])
        )
        report.launch.faults.append(Fault(kind, unit=unit, core_id=int(core[2])))

    def _add_reason(self, line: Line, reason: str) -> None:
        report, blocks = self._report(line), tuple(map(int, _BLOCK.findall(line.message)[:1]))
        faults = report.launch.faults
        if (half := report.halves.pop(line.tid, None)) is not None:
            faults[half] = replace(faults[half], kind=reason or faults[half].kind, blocks=blocks)
        elif not report.core_lines:
            faults.append(Fault(reason, blocks))

    def finish(self) -> Iterator[ParsedLaunch]:
        for report in self._reports:
            launch, facts = report.launch, report.facts
            name = facts.get("name") or facts.get("function")
            if not (name or launch.faults or launch.inputs or report.arguments or "tiling_data" in facts):
                continue
            launch.kernel = kernel_of_operator(name) if name else self._hint.kernel
            launch.operator = name or ""
            suffix = _KEY_IN_NAME.search(facts.get("name", ""))
            key_text = facts.get("tiling_key") or (suffix and suffix[1]) or facts.get("launched key")
            key = int(key_text) if key_text else self._hint.tiling_key
            launch.stated |= {"kernelName": name} if name else {}
            if blocks := facts.get("block_dim") or facts.get("launched blocks"):
                launch.stated["numBlocks"] = int(blocks)
            if data := _tiling_of(report):
                decode_bytes(launch, data, key, loose=True)
            elif key is not None:
                launch.decoded["tilingKey"] = key
            if any(not fault.blocks for fault in launch.faults):
                launch.warnings.append(
                    Message(
                        "The report has no blk field, so the block index is unknown. Its core id is a physical core, "
                        "not a block index."
                    )
                )
            yield launch


def _tiling_of(report: _Report) -> bytes:
    """The arguments hold all of the tiling, while the tiling_data line is cut at about a thousand characters."""
    printed, passed = _printed_bytes(report.facts.get("tiling_data", "")), _bytes_in_arguments(report)
    if printed[: len(passed)] != passed[: len(printed)]:
        report.launch.warnings.append(
            Message("The tiling in the args differs from the tiling_data line. The args are used.")
        )
        return passed
    if report.arguments and not (passed or printed):
        report.launch.warnings.append(
            Message("The tiling was not found, because no argument points into the argument area (para base).")
        )
    return max(passed, printed, key=len)


def _bytes_in_arguments(report: _Report) -> bytes:
    arguments = report.arguments
    starts = [
        (word - base) // 8
        for base in sorted(report.bases)[:8]
        for position, word in arguments.items()
        if word % 8 == base % 8 and (word - base) // 8 > position and (word - base) // 8 in arguments
    ]
    words: list[int] = []
    position = min(starts, default=-1)
    while position + len(words) in arguments and len(words) < MAX_WORDS:
        words.append(arguments[position + len(words)])
    return pack_words(words, 8)


def _printed_bytes(text: str) -> bytes:
    if re.match(r"\s*0[xX][0-9a-fA-F]", text):
        return bytes.fromhex("".join(re.findall(r"\b0[xX]([0-9a-fA-F]{2})\b", text)))
    if "\\" not in text:
        return b""
    if opening := re.match(r"\s*b?([\"'])", text):
        text = text[opening.end() :]
    if opening and text.rstrip().endswith(opening[1]):
        text = text.rstrip()[:-1]
    elif broken := re.search(r"(?<!\\)(?:\\\\)*+(\\(?:[0-7]{0,2}|x[0-9a-fA-F]?))$", text):
        text = text[: broken.start(1)]
    return _ESCAPE.sub(_unescaped, text.encode(errors="replace"))


def _unescaped(escape: re.Match[bytes]) -> bytes:
    octal, hexadecimal, letter = escape.groups()
    if letter:
        return bytes([_LETTERS.get(letter[0], letter[0])])
    return bytes([int(octal, 8) % 256 if octal else int(hexadecimal, 16)])
