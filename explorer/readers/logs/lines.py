"""Split a log line into who wrote it and what it says. Every pattern here takes time linear in the line."""

import re
from typing import NamedTuple

from explorer.basics.messages import Message, Series

_HEADER = re.compile(r"\[(DEBUG|INFO|WARN|WARNING|ERROR|EVENT|TRACE)\] {0,4}\w{1,40}\((\d{1,12}),[^)]{0,80}\):")
_ORIGIN = re.compile(
    r"[\d:. -]{0,40}(?:\[([^\]:]{1,200}):\d{1,9}\])? ?(?:(\d{1,12}) [\w:~]{1,100}:)?((?: ?\[[\w:~ ]{0,100}\]){0,8})"
)
_THREAD = re.compile(r"\[(?:tid:)?(\d{1,12})\]")
_OP_NAME = re.compile(r"OpName: ?\[([^\]]{0,300})\] ?")
_WORKER = re.compile(r"\([^()]{0,80}pid=\d{1,12}[^()]{0,80}\)|\[rank\d{1,6}\]")
# grep's "file:12:" or "file-13-", and the tags of launchers.
_PREFIX = re.compile(
    rf"(?:[^\s\"]{{1,300}}?\.(?:log|txt|out)[:-])?(?:\d{{1,12}}[:-](?!\d+[,.]))?(?:\s*(?:{_WORKER.pattern}):?)?"
)
_PREFIX_ROOM = 600
_STATUS = re.compile(r"errno\[(\d{1,9})\] ?")
# The end of each message in the error text that the runtime gives to a framework.
TRAILER = re.compile(r"\[FUNC:[^\]]{0,200}\]\[FILE:([^\]]{0,200})\]\[LINE:\d{1,9}\]")


class Line(NamedTuple):
    """`pid` is empty in a line without a header, such as the later lines of a long message."""

    number: int
    message: str
    worker: str = ""
    pid: str = ""
    tid: str = ""
    operator: str = ""
    file: str = ""
    level: str = ""
    # All that stands between the header and the message, such as the module and the function.
    tags: str = ""

    @property
    def status(self) -> str:
        found = _STATUS.search(self.tags) or _STATUS.match(self.message)
        return found[1] if found else ""

    @property
    def mentions_tiling(self) -> bool:
        return "tiling" in self.tags.lower() or "tiling" in self.message.lower()

    @property
    def origin(self) -> Message:
        process = self.pid and Message("pid {pid}", pid=self.pid)
        thread = Message("tid {tid}", tid=self.tid) if self.tid != self.pid else ""
        return place_in_file(self.number, self.operator, process, thread)


def place_in_file(number: int, *names: str) -> Message:
    """A line's number, after the names of whatever wrote it. Empty names are left out."""
    return Series(", ", [*filter(None, names), Message("line {number}", number=number)])


def split_line(number: int, text: str) -> Line:
    header = _HEADER.search(text, 0, _PREFIX_ROOM)
    tag = (
        _WORKER.search(text, 0, header.start() if header else _PREFIX_ROOM)
        if "pid=" in text or "[rank" in text
        else None
    )
    worker = tag[0] if tag else ""
    pid = tid = file = ""
    if header and (origin := _ORIGIN.match(text, header.end())):
        thread = _THREAD.search(origin[3])
        pid, file, start = header[2], origin[1] or "", origin.end()
        tid = origin[2] or (thread[1] if thread else pid)
        start = min(start, text.find("[AIC_INFO]") % (len(text) + 1))
    else:
        prefix = _PREFIX.match(text, 0, _PREFIX_ROOM)
        start = prefix.end() if prefix else 0
    named = _OP_NAME.search(text, start, start + _PREFIX_ROOM)
    # Space at the end is kept: a launch dump is cut by characters.
    start = named.end() if named else start
    message = text[start:].lstrip()
    if named and message.startswith('"'):
        message = message[1:].rstrip()[:-1] if message[1:].rstrip().endswith('"') else message[1:]
    level, tags = (header[1], text[header.end() : start]) if header else ("", "")
    return Line(number, message, worker, pid, tid, named[1] if named else "", file, level, tags)
