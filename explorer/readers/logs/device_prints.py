"""A kernel's own prints. Arguments of a data mover make a record; the rest is pointed to the page that reads it."""

import re
from collections.abc import Iterator

from explorer.instructions.helpers import HELPERS
from explorer.readers.logs.lines import Line
from explorer.readers.logs.parsed_launch import ParsedLaunch, require_room

_ARGUMENTS = {op: {parameter.name for parameter in helper.parameters} for op, helper in HELPERS.items()}
_REQUIRED = {
    op: {parameter.name for parameter in helper.parameters if parameter.default is None}
    for op, helper in HELPERS.items()
}
_SPELLING = {name.lower(): name for names in _ARGUMENTS.values() for name in names}
_PAIR = re.compile(r"(?<!\w)([A-Za-z_]\w{0,60}+)\s{0,8}[=:]\s{0,8}(0[xX][0-9a-fA-F]{1,16}|-?\d{1,20})")
_CORE = re.compile(r"\[(AI[CV]) Block (\d{1,9})/|DumpHead: ?(AI[CV]|block_id)[-=](\d{1,9})")
_CORE_NAME = re.compile(r"(?i)(core|block|blk)_?(id|idx|index)?")
_ADVICE = {
    "diff": ("kernel prints", "Kernel prints are compared with a plan's offsets"),
    "tensors": ("tensor values", "Tensors are compared with a reference"),
}


def pointer(page: str, line: int = 0) -> ParsedLaunch:
    what, job = _ADVICE[page]
    return ParsedLaunch(
        what + (f": line {line}" if line else ""), line, notes=[f"{job} on the page /{page}."], page=page
    )


def names_a_core(name: str) -> bool:
    return bool(_CORE_NAME.fullmatch(name))


class DevicePrints:
    """It is fed the lines that have no log header."""

    def __init__(self) -> None:
        self._header = ""
        self._pointers: dict[str, int] = {}
        self._calls: list[ParsedLaunch] = []
        self._latest: dict[str, ParsedLaunch] = {}

    def feed(self, line: Line) -> None:
        text = line.message
        core = _CORE.search(text)
        if core and core[3]:
            self._header = f"{core[3]} {core[4]}"
        elif "DumpTensor" in text or "data index" in text:
            self._pointers.setdefault("tensors", line.number)
        elif "CANN Version" not in text and (pairs := _PAIR.findall(text)):
            arguments = {
                _SPELLING[name.lower()]: int(value, 16 if "x" in value.lower() else 10)
                for name, value in pairs
                if name.lower() in _SPELLING
            }
            if arguments:
                self._add_arguments(line, f"{core[1]} {core[2]}" if core else self._header, arguments)
            elif core or self._header or (len(pairs) > 1 and any(names_a_core(name) for name, _ in pairs)):
                self._pointers.setdefault("diff", line.number)

    def _add_arguments(self, line: Line, core: str, arguments: dict[str, int]) -> None:
        """One call's arguments may be printed over several lines."""
        call = self._latest.get(core)
        known = call.stated.keys() - {"op"} if call else set()
        if (
            not call
            or known & arguments.keys()
            or not any(known | arguments.keys() <= own for own in _ARGUMENTS.values())
        ):
            source = f"printed arguments: {core + ', ' if core else ''}line {line.number}"
            call = self._latest[core] = ParsedLaunch(source, line.number, "instruction")
            self._calls.append(call)
            require_room(len(self._calls))
        call.stated |= arguments | next(({"op": op} for op in HELPERS if op in line.message), {})

    def finish(self) -> Iterator[ParsedLaunch]:
        seen = set()
        for call in self._calls:
            names = call.stated.keys() - {"op"}
            if len(names) > 1 and (content := frozenset(call.stated.items())) not in seen:
                seen.add(content)
                nearest = min(HELPERS, key=lambda op: (len(names - _ARGUMENTS[op]), len(_REQUIRED[op] - names)))
                call.stated = {"op": nearest} | call.stated
                yield call
        for page, line in self._pointers.items():
            yield pointer(page, line)
