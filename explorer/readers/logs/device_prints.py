"""A kernel's own prints. Those that a log format reads make a record; the others point to the page that reads them."""

import re
from collections.abc import Iterator

from explorer.basics.messages import Message
from explorer.readers.logs.kernel_formats import log_formats
from explorer.readers.logs.lines import Line, place_in_file
from explorer.readers.logs.named_values import number_pairs
from explorer.readers.logs.parsed_launch import ParsedLaunch

_CORE = re.compile(r"\[(AI[CV]) Block (\d{1,9})/|DumpHead: ?(AI[CV]|block_id)[-=](\d{1,9})")
_CORE_NAME = re.compile(r"(?i)(core|block|blk)_?(id|idx|index)?")
_ADVICE = {
    "diff": (
        Message("kernel prints"),
        Message(
            'To compare kernel prints with a plan, use "Compare my offsets" (the page /diff, or the command diff).'
        ),
    ),
    "tensors": (
        Message("tensor values"),
        Message(
            'To compare a tensor with its golden, use "Compare my tensors" (the page /tensors, or the command tensors).'
        ),
    ),
}


def pointer(page: str, line: int = 0) -> ParsedLaunch:
    content, advice = _ADVICE[page]
    source = Message("{content}: {place}", content=content, place=place_in_file(line)) if line else content
    return ParsedLaunch(source, line, notes=[advice], page=page)


def names_a_core(name: str) -> bool:
    return bool(_CORE_NAME.fullmatch(name))


class DevicePrints:
    """The parser of the lines that have no log header."""

    def __init__(self) -> None:
        self._header = ""
        self._pointers: dict[str, int] = {}
        self._parsers = [log_format.print_parser() for log_format in log_formats().values() if log_format.print_parser]

    def feed(self, line: Line) -> bool:
        """Say whether the line shows that a core printed it."""
        text = line.message
        core = _CORE.search(text)
        if core and core[3]:
            self._header = f"{core[3]} {core[4]}"
        elif "DumpTensor" in text or "data index" in text:
            self._pointers.setdefault("tensors", line.number)
        elif "CANN Version" not in text and (pairs := number_pairs(text)):
            printer = f"{core[1]} {core[2]}" if core else self._header
            of_a_core = bool(printer) or (len(pairs) > 1 and any(names_a_core(name) for name, _ in pairs))
            if not any(parser.feed(line, printer, pairs) for parser in self._parsers) and of_a_core:
                self._pointers.setdefault("diff", line.number)
            return of_a_core
        else:
            return bool(core)
        return True

    def finish(self) -> Iterator[ParsedLaunch]:
        for parser in self._parsers:
            yield from parser.finish()
        for page, line in self._pointers.items():
            yield pointer(page, line)
