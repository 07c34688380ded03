"""Tiling strings in the C++ source of unit tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.readers.logs.kernel_formats import kernel_of_operator
from explorer.readers.logs.lines import Line, place_in_file
from explorer.readers.logs.parsed_launch import Hint, ParsedLaunch, require_room
from explorer.readers.logs.tiling_bytes import decode_string
from explorer.readers.logs.tiling_words import parse_words

_TEST = re.compile(r"\bTEST(?:_[FP])? ?\( ?(\w{1,200}), ?(\w{1,200})")
_KEY = re.compile(r"(?i)expect_?Tiling_?Key\s{0,40}=\s{0,40}(0x[0-9a-f]{1,16}|\d{1,20})")
_DATA = re.compile(r"(?i)expect_?Tiling_?Data\w{0,8}\s{0,40}=")
_LITERAL = re.compile(r'"([^"]*+)"')


@dataclass
class _Test:
    launch: ParsedLaunch
    key: int | None = None
    literals: list[str] | None = None


class SourceStrings:
    cues = ("expect", "TEST")

    def __init__(self, hint: Hint) -> None:
        self._hint = hint
        self._tests: list[_Test] = []
        self._unfinished: list[str] | None = None

    @property
    def wants_every_line(self) -> bool:
        return self._unfinished is not None

    def feed(self, line: Line) -> bool:
        text = line.message.partition("//")[0]
        if test := _TEST.search(text):
            self._begin(line, test[2], kernel_of_operator(test[1]))
        if key := _KEY.search(text):
            self._current(line, "key").key = int(key[1], 16 if "x" in key[1].lower() else 10)
        if data := _DATA.search(text):
            self._unfinished = self._current(line, "literals").literals = []
            text = text[data.end() :]
        in_string = self._unfinished is not None
        if self._unfinished is not None:
            text, end, _ = text.partition(";")
            self._unfinished += _LITERAL.findall(text)
            if end or (text.strip() and '"' not in text):
                self._unfinished = None
        return bool(test or key or in_string)

    def _begin(self, line: Line, name: str = "", kernel: str | None = None) -> None:
        source = Message("unit test: {place}", place=place_in_file(line.number, name))
        self._tests.append(_Test(ParsedLaunch(source, line.number, kernel or self._hint.kernel)))
        require_room(len(self._tests))

    def _current(self, line: Line, wanted: str) -> _Test:
        if not self._tests or getattr(self._tests[-1], wanted) is not None:
            self._begin(line)
        return self._tests[-1]

    def finish(self) -> Iterator[ParsedLaunch]:
        for test in self._tests:
            if text := "".join(test.literals or ()).strip():
                key = self._hint.tiling_key if test.key is None else test.key
                try:
                    decode_string(test.launch, parse_words(text), key)
                except CaseError as refusal:
                    test.launch.warnings.append(Message("The string is not decoded: {reason}.", reason=refusal.message))
                yield test.launch
