"""The account of what a reader did not use. No verdict may be green while part of its input is in it."""

from dataclasses import dataclass, field

from explorer.basics.errors import quoted
from explorer.basics.messages import Message, Plural


@dataclass
class _Group:
    line: int
    text: str
    count: int = 0


@dataclass
class Unread:
    """Lines and values that were left out, grouped by the reason, with the first of each as an example."""

    _groups: dict[Message, _Group] = field(default_factory=dict)

    def add(self, reason: Message, line: int, text: str) -> None:
        """`reason` is the same for all that were left out for one cause. `line` counts from 1."""
        if reason not in self._groups:
            self._groups[reason] = _Group(line, text.strip())
        self._groups[reason].count += 1

    def extend(self, other: "Unread") -> None:
        for reason, group in other._groups.items():
            self._groups.setdefault(reason, _Group(group.line, group.text)).count += group.count

    def __bool__(self) -> bool:
        return bool(self._groups)

    def notes(self) -> list[Message]:
        return [
            Plural(
                "Not read: {text} in line {line}. {reason}",
                "Not read: {text} in line {line}, the first of {count:,} like it. {reason}",
                group.count,
                text=quoted(group.text),
                line=group.line,
                reason=reason,
            )
            for reason, group in self._groups.items()
        ]
