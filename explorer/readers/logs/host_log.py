"""Gather the messages of a host log (plog) into launches."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from explorer.basics.messages import Message
from explorer.readers.logs.formats import Part, Stage
from explorer.readers.logs.kernel_formats import format_of, kernel_of_operator, log_formats
from explorer.readers.logs.lines import Line
from explorer.readers.logs.named_values import is_list_of_values, listed_values
from explorer.readers.logs.parsed_launch import Hint, ParsedLaunch, operand, require_room, whole_numbers
from explorer.readers.logs.word_dumps import LaunchDump, WordDump, decode_dump
from explorer.readers.unread import Unread

_WORDS = re.compile(r"(?:content|tiling data) ?:(?=\s*+(?:[\[\d-]|$))")
_KEY = re.compile(r"(?i)tiling ?key ?: ?(\d{1,20})")
_SIZE = re.compile(r"(?:data size|len) ?: ?(\d{1,9})")
_BLOCKS = re.compile(r"(?i)(?:numBlocks|block ?dim) ?: ?(\d{1,9})")
_CHUNK = re.compile(r"PrintTilingData\[(\d{1,6})\]: ?")
_ONLY_WORDS = re.compile(r"(?:-?\d++\s*+,\s*+)++(?:-?\d++\s*+)?")
_OPERAND = re.compile(
    r"(in|out)put(\d{1,4}): ?\(dtype: ?(\w{1,40})\), ?\(shape: ?\[([^\]]{0,400})\]\), ?"
    r"\(ori_shape: ?\[([^\]]{0,400})\]\), ?\(format: ?(\w{1,40})"
)
_PLATFORM = {"vectorCores", "cubeCores", "ubSize", "l1Size", "l0cSize"}
_UNKNOWN_MESSAGE = Message("It lists values of a built-in operator, but its format is not supported.")
_UNKNOWN_DUMP = Message("It looks like a dump of tiling data or of operands, but its format is not supported.")
_DUMP = re.compile(r"(?i)tiling[ _]?data\b.{0,60}?(?:(?:0x[\da-f]{1,16}|\d{1,20})[ ,]{1,3}){4}")


@dataclass
class _OpenLaunch:
    parsed: ParsedLaunch
    stage: Stage = Stage.PROBLEM
    parts: dict[str, object] = field(default_factory=dict)
    dumps: list[WordDump] = field(default_factory=list)
    # The messages that were read as plain lists of values, with no format of a kernel.
    lists: list[Line] = field(default_factory=list)

    def takes(self, name: str, stage: Stage, content: object) -> bool:
        # A tiler that tries several templates prints the same problem for each.
        repeated = name in self.parts and (stage > Stage.PROBLEM or self.parts[name] != content)
        return stage >= self.stage and not repeated


class HostLog:
    """The parser of the messages that host tilers and the launcher write."""

    # Any line that `feed_list` takes holds one of these.
    list_cues = ("iling", "ILING", "OpName")

    def __init__(self, hint: Hint, unread: Unread) -> None:
        self._formats = log_formats()
        named = (cue for log_format in self._formats.values() for cue in log_format.cues or log_format.operators)
        self.cues = (*named, "PrintTilingData", "tiling data", "Tiling Key", "TilingContext")
        self._hint, self._unread = hint, unread
        self._understood: set[str] = set()
        self._launches: list[_OpenLaunch] = []
        self._latest: dict[tuple[str | None, ...], _OpenLaunch] = {}
        self._unfinished: dict[tuple[str, str], WordDump] = {}

    @property
    def wants_every_line(self) -> bool:
        return bool(self._unfinished)

    def feed(self, line: Line) -> bool:
        message = line.message
        if chunk := _CHUNK.search(message):
            self._add_chunk(line, int(chunk[1]), message[chunk.end() :])
        elif "Tiling Key" in message and _KEY.search(message):
            launch = self._launch(line, self._kernel(line), "launch", Stage.LAUNCH)
            launch.dumps.append(LaunchDump(_number(_KEY, message), _number(_SIZE, message)))
            if (blocks := _number(_BLOCKS, message)) is not None:
                launch.parsed.stated["numBlocks"] = blocks
        elif "tiling data" in message and (start := _WORDS.search(message)):
            dump = WordDump(_number(_KEY, message), _number(_SIZE, message))
            self._launch(line, self._kernel(line), "words", Stage.WORDS).dumps.append(dump)
            self._unfinished[line.pid, line.tid] = dump
            self._add_words(line, message[start.end() :])
        elif "TilingContext" in message and "dtype" in message:
            self._add_operands(line)
        elif self._unfinished and _ONLY_WORDS.fullmatch(message):
            self._add_words(line, message)
        else:
            return self._add_named(line)
        return True

    def feed_list(self, line: Line) -> None:
        """Take a line that no parser knows, if a tiler lists values in it."""
        of_tiling, message = line.mentions_tiling, line.message
        only_values = bool(line.operator) and is_list_of_values(message)
        if not (of_tiling or only_values):
            return
        values = listed_values(message)
        numbers = sum(not isinstance(value, str) for value in values.values())
        if of_tiling and numbers < 2 and _DUMP.search(message):
            self._unread.add(_UNKNOWN_DUMP, line.number, message)
            return
        # One value alone needs more signs that a tiler wrote it.
        if numbers < (1 if of_tiling and only_values else 2):
            return
        launch = self._latest.get((line.pid, line.tid, None, line.operator))
        if not launch or launch.stage == Stage.LAUNCH or values.keys() & launch.parsed.named.keys():
            launch = self._begin(line, None)
        launch.stage = max(launch.stage, Stage.NAMED)
        launch.parsed.named |= values
        launch.lists.append(line)
        self._latest[line.pid, line.tid, None, line.operator] = launch

    def finish(self) -> Iterator[ParsedLaunch]:
        listed = set()
        for launch in self._launches:
            parsed = launch.parsed
            for dump in launch.dumps:
                decode_dump(parsed, dump)
            tiling = (parsed.named | parsed.decoded).keys()
            if parsed.kernel is None:
                if "int32" in tiling or parsed.inputs:
                    yield parsed
                elif launch.lists and self._kernel(launch.lists[0]) in self._understood:
                    for line in launch.lists:
                        self._unread.add(_UNKNOWN_MESSAGE, line.number, line.message)
                elif launch.lists and (content := (parsed.operator, repr(parsed.named))) not in listed:
                    listed.add(content)
                    yield parsed
            elif parsed.inputs or parsed.stated.keys() - _PLATFORM or tiling - format_of(parsed.kernel).common_names:
                yield parsed

    def _kernel(self, line: Line) -> str | None:
        """A graph's node can have any name, but the tiler's source file still tells the operator."""
        return (
            (kernel_of_operator(line.operator) or kernel_of_operator(line.file)) if line.operator else self._hint.kernel
        )

    def _launch(self, line: Line, kernel: str | None, name: str, stage: Stage, content: object = None) -> _OpenLaunch:
        """The launch that a message belongs to: the thread's last one, unless that has gone past this message."""
        own = (line.pid, line.tid, kernel, line.operator)
        by_kernel = (line.pid, line.tid, kernel) if kernel else own
        by_worker = (line.worker, kernel)
        # The launch line names the operator otherwise than its tiler did, and a bare line names nothing.
        places: list[tuple[str | None, ...]]
        places = [own, by_kernel] if stage == Stage.LAUNCH else [own] if line.pid or line.operator else [by_worker]
        if not (line.pid or line.operator or kernel):
            places = [(line.worker,), own]
        candidates = (self._latest.get(place) for place in places)
        launch = next((found for found in candidates if found and found.takes(name, stage, content)), None)
        launch = launch or self._begin(line, kernel)
        launch.stage, launch.parts[name] = stage, content
        self._latest |= dict.fromkeys((own, by_kernel, by_worker, (line.worker,)), launch)
        self._unfinished.pop((line.pid, line.tid), None)
        return launch

    def _begin(self, line: Line, kernel: str | None) -> _OpenLaunch:
        source = Message("host log: {place}", place=line.origin)
        operator = line.file if kernel and not kernel_of_operator(line.operator) else line.operator
        self._launches.append(_OpenLaunch(ParsedLaunch(source, line.number, kernel, operator=operator)))
        require_room(len(self._launches))
        return self._launches[-1]

    def _add_named(self, line: Line) -> bool:
        for kernel, log_format in self._formats.items():
            if parts := log_format.parse_message(line.message):
                taken = [self._add_part(line, kernel, part) for part in parts]
                return any(taken)
        return False

    def _add_part(self, line: Line, kernel: str, part: Part) -> bool:
        if part.shared and line.operator and self._kernel(line) != kernel:
            return False
        if part.continues and not line.operator:
            begun = self._latest.get((line.pid, line.tid, kernel) if line.pid else (line.worker, kernel))
            if not (begun and begun.takes(part.name, part.stage, None)):
                return False
        self._understood.add(kernel)
        parsed = self._launch(line, kernel, part.name, part.stage, part.values).parsed
        (parsed.stated if part.stage == Stage.PROBLEM else parsed.named).update(part.values)
        return True

    def _add_chunk(self, line: Line, index: int, text: str) -> None:
        kernel = self._kernel(line)
        launch = self._latest.get((line.pid, line.tid, kernel, line.operator))
        dump = launch.dumps[-1] if launch and launch.dumps else None
        if not isinstance(dump, LaunchDump) or index in dump.chunks:
            dump = LaunchDump()
            self._launch(line, kernel, "launch", Stage.LAUNCH).dumps.append(dump)
        dump.chunks[index] = text

    def _add_words(self, line: Line, text: str) -> None:
        if dump := self._unfinished.get((line.pid, line.tid)):
            dump.words += whole_numbers(text)
            if not dump.wants_more:
                del self._unfinished[line.pid, line.tid]

    def _add_operands(self, line: Line) -> None:
        kernel, operands = self._kernel(line), _OPERAND.findall(line.message)
        if not operands:
            self._unread.add(_UNKNOWN_DUMP, line.number, line.message)
            return
        # This message may come before or after the named tiling.
        last = self._latest.get((line.pid, line.tid, kernel, line.operator))
        goes_on = last and last.stage <= Stage.NAMED and "operands" not in last.parts
        stage = last.stage if last and goes_on else Stage.PROBLEM
        parsed = self._launch(line, kernel, "operands", stage, line.message).parsed
        for side, slot, dtype, stored, original, layout in operands:
            (parsed.inputs if side == "in" else parsed.outputs)[int(slot)] = operand(original or stored, dtype, layout)


def _number(pattern: re.Pattern[str], message: str) -> int | None:
    match = pattern.search(message)
    return int(match[1]) if match else None
