"""The exceptions for refused input, and wording shared by their messages."""

import difflib
import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from explorer.basics.messages import Message, verbatim

_SYSTEM_REASONS: dict[int | None, Message] = {
    errno.ENOENT: Message("No such file or directory"),
    errno.EACCES: Message("Permission denied"),
    errno.EISDIR: Message("Is a directory"),
    errno.ENOTDIR: Message("Not a directory"),
    errno.EEXIST: Message("File exists"),
    errno.ENOSPC: Message("No space left on device"),
    errno.EROFS: Message("Read-only file system"),
    errno.ENAMETOOLONG: Message("File name too long"),
}


class InvalidValueError(ValueError):
    """A value that is refused by code that does not know which field it came from."""

    def __init__(self, reason: Message) -> None:
        super().__init__(reason)
        self.reason = reason


class CaseError(InvalidValueError):
    """Input that is refused. `field` is its dotted path; `code` tags a refusal that the operator itself makes."""

    def __init__(self, field: str, reason: Message, code: str | None = None) -> None:
        super().__init__(reason)
        self.args = field, reason, code
        self.field = field
        self.code = code

    @property
    def message(self) -> Message:
        return Message("{field}: {reason}", field=self.field, reason=self.reason)

    def __str__(self) -> str:
        return str(self.message)


@contextmanager
def in_field(field: str) -> Iterator[None]:
    """Report a value that the body refuses as a fault of `field`."""
    try:
        yield
    except InvalidValueError as fault:
        raise CaseError(field, fault.reason) from None


def quoted(value: object, limit: int = 60) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return f"'{text[:limit]}…'" if len(text) > limit else f"'{text}'"


def system_reason(fault: OSError) -> Message:
    """Why a file could not be read or written. The common reasons have a translation."""
    return _SYSTEM_REASONS.get(fault.errno) or verbatim(fault.strerror or str(fault))


def unknown(what: Message, name: object, known: Iterable[str]) -> Message:
    """Say that a name is not known, and suggest the nearest one that is. `what` is a noun such as 'buffer'."""
    names, given = list(known), quoted(name)
    by_lower_case = {candidate.lower(): candidate for candidate in names}
    if close := difflib.get_close_matches(str(name)[:100].lower(), by_lower_case, n=1, cutoff=0.5):
        nearest = by_lower_case[close[0]]
        return Message("unknown {what} {name}; did you mean '{nearest}'?", what=what, name=given, nearest=nearest)
    if not names:
        return Message("unknown {what} {name}; none is defined", what=what, name=given)
    listed = ", ".join(names[:24]) + (", …" if len(names) > 24 else "")
    return Message("unknown {what} {name}; known: {known}", what=what, name=given, known=listed)
