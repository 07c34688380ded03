"""What the reader of blocks left out, sorted by whether it could change a verdict."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from explorer.basics.messages import Message
from explorer.readers.unread import Unread

_MAX_NAMES = 4096


@dataclass
class Account:
    """`lost` may always matter. What is `passed` matters only if a plan has one of its names, so it is kept by name."""

    lost: Unread = field(default_factory=Unread)
    passed: Unread = field(default_factory=Unread)
    by_name: dict[str, Unread] = field(default_factory=dict)

    def pass_over(self, reason: Message, line: int, text: str, names: Iterable[str] = ()) -> None:
        self.passed.add(reason, line, text)
        for name in names:
            if name not in self.by_name and len(self.by_name) < _MAX_NAMES:
                self.by_name[name] = Unread()
            self.by_name.get(name, self.lost).add(reason, line, text)

    def as_attributes(self) -> dict[Hashable, object]:
        return {
            "notes": [*self.lost.notes(), *self.passed.notes()],
            "unread": self.lost.notes(),
            "unread_names": {name: unread.notes() for name, unread in self.by_name.items()},
        }
