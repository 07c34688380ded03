"""What a check reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from explorer.basics.messages import Message, Series

Kind = Literal[
    "out-of-bounds",
    "written-twice",
    "never-written",
    "uninitialised-read",
    "misaligned",
    "capacity",
    "buffer-overlap",
    "overflow",
    "field-range",
    "illegal-tiling",
    "differs",
    "not-checked",
    "host-refuses",
    "not-modelled",
    "padding-overrun",
    "race",
    "deadlock",
    "misuse",
]
Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    """One cause of errors or warnings.

    `address` is the lowest faulty element; `count` is how many blocks or elements the cause hits.
    """

    kind: Kind
    message: Message
    severity: Severity = "error"
    buffer: str | None = None
    field: str | None = None
    core: int | None = None
    step: int | None = None
    address: int | None = None
    count: int = 1
    file: str | None = None
    line: int | None = None

    @property
    def headline(self) -> Message:
        """The finding as one line of a log. With a place in the source, it reads like a compiler's."""
        severity = Message("error") if self.severity == "error" else Message("warning")
        if self.file:
            label = Series("", [severity, ":"])
            return Series(" ", [f"{self.file}:{self.line}:", label, self.message, f"[{self.kind}]"])
        return Series(" ", [severity, f"[{self.kind}]", self.message])

    def render(self) -> str:
        """The headline in the reader's language."""
        return self.headline.render()

    def __str__(self) -> str:
        return str(self.headline)


class ReadFinding(Finding):
    """A finding about an access that only reads. It is a class, as a field would add a key to the JSON output."""


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Errors before warnings. In each group, faulty reads move behind faulty writes, and replaced formulas to the end.

    All else keeps its order, in which a cause such as an illegal tiling or an overflow comes before its effects.
    """

    def rank(finding: Finding) -> tuple[bool, ...]:
        is_read = isinstance(finding, ReadFinding) or finding.kind == "uninitialised-read"
        return finding.severity != "error", finding.kind == "differs", is_read

    return sorted(findings, key=rank)


def block_name(core: int, step: int) -> Message:
    return Message("core {core}, step {step}", core=core, step=step)


def program_name(ids: Iterable[int | str]) -> Message:
    return Message("program ({ids})", ids=", ".join(map(str, ids)))


def illegal(field: str, message: Message, severity: Severity = "error") -> Finding:
    return Finding("illegal-tiling", message, severity, field=field)


def host_refuses(field: str, message: Message) -> Finding:
    """The operator's host code would refuse this case. The plan is still made, so that the user can look at it."""
    return Finding("host-refuses", message, field=field)


def not_modelled(field: str, message: Message) -> Finding:
    """The device would run other code than this plan models."""
    return Finding("not-modelled", message, "warning", field=field)
