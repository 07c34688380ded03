"""The one exception for refused input, and wording shared by its messages."""

import difflib
from collections.abc import Iterable


class CaseError(ValueError):
    """Input that is refused. `field` is its dotted path; `code` tags a refusal that the operator itself makes."""

    def __init__(self, field: str, reason: str, code: str | None = None) -> None:
        super().__init__(field, reason, code)
        self.field = field
        self.reason = reason
        self.code = code

    def __str__(self) -> str:
        return f"{self.field}: {self.reason}"


def quoted(value: object, limit: int = 60) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return f"'{text[:limit]}…'" if len(text) > limit else f"'{text}'"


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Say that a name is not known, and suggest the nearest one that is."""
    names = list(known)
    by_lower_case = {candidate.lower(): candidate for candidate in names}
    nearest = difflib.get_close_matches(str(name)[:100].lower(), by_lower_case, n=1, cutoff=0.5)
    if nearest:
        return f"unknown {what} {quoted(name)}; did you mean '{by_lower_case[nearest[0]]}'?"
    listed = ", ".join(names[:24]) + (", …" if len(names) > 24 else "")
    return f"unknown {what} {quoted(name)}; known: {listed or 'none'}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
