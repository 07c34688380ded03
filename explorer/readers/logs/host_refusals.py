"""Calls that an operator's host code refused, as a framework prints them and as the host log has them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from explorer.basics.messages import Message, sentences
from explorer.readers.logs.kernel_formats import kernel_of_operator
from explorer.readers.logs.lines import TRAILER, Line, place_in_file
from explorer.readers.logs.named_values import is_list_of_values, listed_values
from explorer.readers.logs.parsed_launch import Hint, ParsedLaunch, require_room
from explorer.readers.unread import Unread

_CALL = re.compile(r"\bcall (aclnn\w{1,100}) failed|\b(aclnn\w{1,100})GetWorkspaceSize failed")
_STATUS = re.compile(r"(?:error code is |ERROR: ?|errno\[)(\d{6})\b")
# An error's class, then in any combination the process, the time, and the class again.
_HEAD = re.compile(
    r"\b(E[A-Z\d]\d{4})(?:: ?|(?=\[PID))(?:\[PID: ?\d{1,12}\] ?)?(?:\d{4}-[\d:.-]{1,30} ?)?(?:\w{0,40}\(E\w{5}\):)?"
)
_TRACE = re.compile(r"(?i)[\w\[\] ]{0,60}?tiling ?(?:data|info|params?)?(?: is)? ?:")
_TILER = re.compile(r"\b(\w{1,100}) do tiling failed")
# 161xxx is a bad argument, and 561xxx an error in the operator's host code. A device's errors are 507xxx.
_HOST_STATUSES = ("161", "561")
_BAD_ARGUMENT = "EZ1"
_MAX_GAP = 30
_MAX_REASON = 600
_OTHER_FAILURE = Message("A call failed, but the file reports neither a refusal by the host nor an AI Core error.")


@dataclass
class _Failure:
    """A call that failed. Only some of its messages show whether the host refused it."""

    first: Line
    last: int
    operator: str = ""
    file: str = ""
    status: str = ""
    reason: str = ""
    by_host: bool = False
    by_device: bool = False


class HostRefusals:
    cues = (
        "call aclnn",
        "WorkspaceSize failed",
        "[FUNC:",
        "[PID",
        "EZ1",
        "EZ9",
        "E89",
        "errno[",
        "tiling failed",
        "[ERROR] OP",
    )

    def __init__(self, hint: Hint, unread: Unread) -> None:
        self._hint, self._unread = hint, unread
        self._failures: list[_Failure] = []
        self._latest: dict[str, _Failure] = {}

    def feed(self, line: Line) -> bool:
        if not line.pid:
            return self._add_printed(line)
        if line.level != "ERROR" or not (line.operator or line.status) or _is_a_trace(line.message):
            return False
        by_host = line.status.startswith(_HOST_STATUSES) or line.mentions_tiling
        failure = self._open(line)
        if failure is None and not by_host:
            return False
        failure = failure or self._begin(line)
        failure.by_host |= by_host
        failure.operator, failure.file = failure.operator or line.operator, failure.file or line.file
        failure.status, failure.reason = failure.status or line.status, failure.reason or line.message.strip()
        return True

    def _add_printed(self, line: Line) -> bool:
        text = line.message
        call, head, trailer, tiler = (pattern.search(text) for pattern in (_CALL, _HEAD, TRAILER, _TILER))
        if not (call or head or trailer or tiler):
            return False
        failure = None if call else self._open(line)
        failure = failure or self._begin(line)
        if call:
            failure.operator = call[1] or call[2]
            failure.status = status[1] if (status := _STATUS.search(text)) else ""
        failure.operator = failure.operator or (tiler[1] if tiler else "")
        failure.file = failure.file or (trailer[1] if trailer else "")
        failure.by_device |= "core id is" in text or "errorStr" in text or "kernel_name" in text
        failure.by_host |= bool(
            tiler
            or failure.status.startswith(_HOST_STATUSES)
            or (head and head[1].startswith(_BAD_ARGUMENT))
            or (trailer and "tiling" in trailer[1])
        )
        reason = text[head.end() if head else 0 : trailer.start() if trailer else None].strip()
        if (head or not call) and not reason.startswith("Inner Error"):
            # The first message is the cause. The others are its callers, which only say that it failed.
            failure.reason = failure.reason or reason
        return True

    def _open(self, line: Line) -> _Failure | None:
        """A launcher may tag only some lines of a message, so a line without a tag goes with any other."""
        writers = [line.pid] if line.pid else [line.worker, ""] if line.worker else ["", "any"]
        for failure in filter(None, map(self._latest.get, writers)):
            if line.number - failure.last <= _MAX_GAP:
                failure.last = line.number
                return failure
        return None

    def _begin(self, line: Line) -> _Failure:
        failure = _Failure(line, line.number)
        self._latest |= dict.fromkeys([line.pid] if line.pid else [line.worker, "any"], failure)
        self._failures.append(failure)
        require_room(len(self._failures))
        return failure

    def finish(self) -> Iterator[ParsedLaunch]:
        on_device = any(failure.by_device for failure in self._failures)
        seen = set()
        for failure in self._failures:
            if failure.by_device or (failure.operator, failure.reason) in seen:
                continue
            seen.add((failure.operator, failure.reason))
            if failure.by_host:
                yield self._launch(failure)
            elif not on_device:
                self._unread.add(_OTHER_FAILURE, failure.first.number, failure.reason or failure.first.message)

    def _launch(self, failure: _Failure) -> ParsedLaunch:
        number, reason = failure.first.number, failure.reason[:_MAX_REASON]
        name = failure.operator or failure.file
        launch = ParsedLaunch(
            Message("refusal by the host: {place}", place=place_in_file(number, failure.operator)),
            number,
            kernel_of_operator(name) if name else self._hint.kernel,
            operator=name,
        )
        launch.stated |= {"errorCode": int(failure.status)} if failure.status else {}
        launch.stated |= {"reason": reason} if reason else {}
        if reason:
            why = Message("Its reason: {reason}", reason=reason)
        else:
            why = Message("The reason is not in this file. Look for ERROR lines in the host log.")
        launch.warnings.append(sentences(Message("The host refused the call, so no kernel ran."), why))
        return launch


def _is_a_trace(message: str) -> bool:
    """Developers print their tiling at level ERROR to see it in a default log."""
    return is_list_of_values(message) or bool(_TRACE.match(message) and len(listed_values(message)) > 1)
