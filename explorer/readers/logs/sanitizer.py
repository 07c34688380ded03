"""msSanitizer's memory findings. They name blocks and sizes, but no shape."""

import re
from collections.abc import Iterator
from typing import Any

from explorer.basics.limits import MAX_CORES
from explorer.basics.messages import Message
from explorer.readers.logs.kernel_formats import kernel_of_operator
from explorer.readers.logs.lines import Line
from explorer.readers.logs.parsed_launch import Fault, Hint, ParsedLaunch, require_room

_HEADING = re.compile(r"\b(?:ERROR|WARNING) ?: ?(.{0,200})")
_KIND = re.compile(
    r"(illegal (?:read|write)|misaligned access|uninitialized read|out of bounds)(?: of size (\d{1,20}))?"
)
_PLACE = re.compile(r"\bat (0x[0-9a-fA-F]{1,16}) on (\w{1,8})(?:.{0,40}? in (\S{1,300}))?")
_BLOCKS = re.compile(r"\bin block (.{1,20000}?)(?: on device|$)")
# The first frames lie in the vendor's library; the first one outside it is the user's line.
_LIBRARY = "kernel_operator"
_FRAME = re.compile(r"#\d{1,3} (\S{1,400})")


class SanitizerReports:
    cues = ("======",)
    wants_every_line = False

    def __init__(self, hint: Hint) -> None:
        self._hint = hint
        self._findings: list[dict[str, Any]] = []
        self._open: dict[str, dict[str, Any]] = {}

    def feed(self, line: Line) -> None:
        text = line.message.partition("======")[2]
        if heading := _HEADING.search(text):
            self._open.pop(line.worker, None)
            if kind := _KIND.match(heading[1]):
                name = Message("overlap with another core (out of bounds)") if kind[1] == "out of bounds" else kind[1]
                self._open[line.worker] = {"line": line.number, "kind": name, "size": kind[2] and int(kind[2])}
                self._findings.append(self._open[line.worker])
                require_room(len(self._findings))
        elif finding := self._open.get(line.worker):
            if place := _PLACE.search(text):
                finding |= {"address": int(place[1], 16), "space": place[2].upper(), "function": place[3] or ""}
            elif blocks := _BLOCKS.search(text):
                finding |= {"blocks": _block_numbers(blocks[1]), "unit": "aic" if "aic(" in blocks[1] else "aiv"}
            elif (frame := _FRAME.search(text)) and _LIBRARY in finding.get("place", _LIBRARY):
                finding["place"] = frame[1]

    def finish(self) -> Iterator[ParsedLaunch]:
        by_function: dict[str, ParsedLaunch] = {}
        for finding in self._findings:
            function, line = finding.pop("function", ""), finding.pop("line")
            if function not in by_function:
                kernel = kernel_of_operator(function) or self._hint.kernel
                by_function[function] = ParsedLaunch(
                    Message("msSanitizer: line {number}", number=line), line, kernel, {"kernelName": function}
                )
            by_function[function].faults.append(Fault(**finding))
        for launch in by_function.values():
            launch.faults = list(dict.fromkeys(launch.faults))
            yield launch


def _block_numbers(text: str) -> tuple[int, ...]:
    """'aiv(0-2,7)' is 0, 1, 2 and 7."""
    blocks: set[int] = set()
    for first, last in set(re.findall(r"(\d{1,9})(?: ?- ?(\d{1,9}))?", text)):
        blocks.update(range(int(first), min(int(last or first), int(first) + MAX_CORES) + 1))
        if len(blocks) > MAX_CORES:
            break
    return tuple(sorted(blocks))
