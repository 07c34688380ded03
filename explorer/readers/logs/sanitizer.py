"""msSanitizer's memory findings and races. They name blocks and sizes, but no shape."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from explorer.basics.limits import MAX_CORES
from explorer.basics.messages import Message
from explorer.readers.logs.kernel_formats import kernel_of_operator
from explorer.readers.logs.lines import Line
from explorer.readers.logs.parsed_launch import Fault, Hint, ParsedLaunch, require_room
from explorer.readers.unread import Unread

_HEADING = re.compile(r"\b(?:ERROR|WARNING) ?: ?(.{0,1000})")
_KIND = re.compile(
    r"(illegal (?:read|write)|misaligned access|uninitialized read|out of bounds)(?: of size (\d{1,20}))?"
)
_PLACE = re.compile(r"\bat (0x[0-9a-fA-F]{1,16}) on (\w{1,8})(?:.{0,40}? in (.{1,1000}))?")
_RACE = re.compile(r"Potential ([RW]A[RW]) hazard detected at (\w{1,8})(?:.{0,40}? in (.{1,1000}))?")
_RACE_ACCESS = re.compile(
    r"(\w{1,20} (?:Read|Write)) at (?:\w{1,8}\(\)\+)?(0x[0-9a-fA-F]{1,16}) in block (.{1,2000}?)(?: on device| at pc|$)"
)
_BLOCKS = re.compile(r"\bin block (.{1,20000}?)(?: on device|$)")
# The first frames lie in the vendor's library; the first one outside it is the user's line.
_LIBRARY = "kernel_operator"
_FRAME = re.compile(r"#\d{1,3} (\S{1,400})")
_OTHER_KIND = Message("Only invalid memory accesses and races are read from an msSanitizer report.")
_NO_ACCESSES = Message("The lines with the two accesses of this race are missing.")


@dataclass
class _Finding:
    """One run of lines. `places` has an entry for each access, and `accesses` names those of a race."""

    heading: Line
    kind: str
    size: int | None = None
    is_race: bool = False
    function: str = ""
    space: str = ""
    address: int | None = None
    unit: str = ""
    blocks: set[int] = field(default_factory=set)
    accesses: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)

    def add(self, text: str) -> None:
        if self.is_race and (access := _RACE_ACCESS.search(text)):
            self.address = int(access[2], 16) if self.address is None else self.address
            self.accesses.append(access[1])
            self._add_blocks(access[3])
        elif place := _PLACE.search(text):
            self.address, self.space, self.function = int(place[1], 16), place[2].upper(), _function(place[3])
        elif blocks := _BLOCKS.search(text):
            self._add_blocks(blocks[1])
        elif frame := _FRAME.search(text):
            self.places += [""] * (max(len(self.accesses), 1) - len(self.places))
            if not self.places[-1] or _LIBRARY in self.places[-1]:
                self.places[-1] = frame[1]

    def _add_blocks(self, text: str) -> None:
        self.blocks.update(_block_numbers(text))
        self.unit = "aic" if "aic" in text else "aiv"

    def fault(self) -> Fault:
        sides = itertools.zip_longest(self.accesses, self.places, fillvalue="")
        place = "; ".join(" ".join(filter(None, side)) for side in sides)
        return Fault(self.kind, tuple(sorted(self.blocks)), self.unit, None, self.size, self.space, self.address, place)


class SanitizerReports:
    cues = ("======",)
    wants_every_line = False

    def __init__(self, hint: Hint, unread: Unread) -> None:
        self._hint, self._unread = hint, unread
        self._findings: list[_Finding] = []
        self._open: dict[str, _Finding | None] = {}

    def feed(self, line: Line) -> bool:
        text = line.message.partition("======")[2]
        if heading := _HEADING.search(text):
            if finding := _begun(line, heading[1]):
                self._findings.append(finding)
                require_room(len(self._findings))
            else:
                self._unread.add(_OTHER_KIND, line.number, heading[1])
            self._open[line.worker] = finding
        elif finding := self._open.get(line.worker):
            finding.add(text)
        return line.worker in self._open

    def finish(self) -> Iterator[ParsedLaunch]:
        by_function: dict[str, ParsedLaunch] = {}
        for finding in self._findings:
            function, number = finding.function, finding.heading.number
            if finding.is_race and not finding.accesses:
                self._unread.add(_NO_ACCESSES, number, finding.heading.message.strip("= "))
                continue
            if function not in by_function:
                by_function[function] = ParsedLaunch(
                    Message("msSanitizer: line {number}", number=number),
                    number,
                    kernel_of_operator(function) or self._hint.kernel,
                    {"kernelName": function} if function else {},
                    operator=function,
                )
            by_function[function].faults.append(finding.fault())
        for launch in by_function.values():
            launch.faults = list(dict.fromkeys(launch.faults))
            yield launch


def _begun(line: Line, heading: str) -> _Finding | None:
    if race := _RACE.match(heading):
        name = Message("race ({order} hazard)", order=race[1])
        return _Finding(line, name, is_race=True, space=race[2].upper(), function=_function(race[3]))
    if kind := _KIND.match(heading):
        text = Message("overlap with another core (out of bounds)") if kind[1] == "out of bounds" else kind[1]
        return _Finding(line, text, int(kind[2]) if kind[2] else None)
    return None


def _function(text: str | None) -> str:
    """The name alone, from 'add_custom on device 0:' or from a quoted C++ signature."""
    text = (text or "").replace("(anonymous namespace)::", "")
    words = re.findall(r"[\w:]+", re.split(r"[<(]| on device", text, maxsplit=1)[0])
    return words[-1 if text.startswith('"') or "(" in text else 0].strip(":").rpartition("::")[2] if words else ""


def _block_numbers(text: str) -> tuple[int, ...]:
    """'aiv(0-2,7)' is 0, 1, 2 and 7."""
    blocks: set[int] = set()
    for first, last in set(re.findall(r"(\d{1,9})(?: ?- ?(\d{1,9}))?", text)):
        blocks.update(range(int(first), min(int(last or first), int(first) + MAX_CORES) + 1))
        if len(blocks) > MAX_CORES:
            break
    return tuple(sorted(blocks))
