"""The known bugs in data/gallery. Each is one case and three sets of changes to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, NamedTuple

from explorer.basics.data_files import read_data_file
from explorer.basics.messages import Message
from explorer.basics.paths import DATA
from explorer.core.cases.document import VERSION

Changes = Mapping[str, Any]
# Two faults that are no finding of the checker's: only a run shows the first, and only decoding the second.
WRONG_RESULT, REFUSED = "wrong-result", "refused"


class Variant(NamedTuple):
    """One case of a bug. `decode` holds `words` and `tilingKey`, if the bug lies in reading the tiling data."""

    case: dict[str, Any]
    decode: dict[str, Any] | None


@dataclass(frozen=True)
class Bug:
    """A known bug: a case, its `wrong` and `right` lines, and the shape that `hides` the wrong one."""

    title: Message
    explanation: Message
    finding: str
    case: Changes
    wrong: Changes
    right: Changes
    hides: Changes
    buffer: str = ""
    picture: str = ""

    @property
    def triggers(self) -> Changes:
        """The values that `hides` replaces."""
        return _picked(self.case, self.hides)

    @property
    def broken(self) -> Variant:
        return self._with(self.wrong)

    @property
    def hidden(self) -> Variant:
        return self._with(self.wrong, self.hides)

    @property
    def fixed(self) -> Variant:
        return self._with(self.right)

    def _with(self, *changes: Changes) -> Variant:
        case: Any = reduce(_merged, (self.case, *changes), {"version": VERSION, "kernel": "custom"})
        return Variant(case, case.pop("decode", None))


@dataclass(frozen=True)
class BugKind:
    """A group of bugs with one cause, and the public reports of it. `note` is a remark on those reports."""

    title: Message
    symptom: Message
    sources: list[str]
    bugs: dict[str, Bug]
    note: Message | None = None


def _merged(base: Changes, changes: Changes) -> dict[str, Any]:
    """Tables merge key by key; any other value is replaced."""
    return dict(base) | {
        key: _merged(base.get(key, {}), value) if isinstance(value, Mapping) else value
        for key, value in changes.items()
    }


def _picked(values: Changes, like: Changes) -> dict[str, Any]:
    return {
        key: _picked(values[key], like[key]) if isinstance(like[key], Mapping) else values[key]
        for key in like
        if key in values
    }


def assignments(changes: Changes, owner: str = "") -> Iterator[str]:
    """'name = value' for each value that is set. A buffer's fields carry its name."""
    for key, value in changes.items():
        if isinstance(value, Mapping):
            yield from assignments(value, f"{key}." if owner == "buffers." or key == "buffers" else "")
        else:
            yield f"{owner}{key} = {value}"


@cache
def bug_kinds() -> dict[str, BugKind]:
    """By the file's name without its number, in the order of the numbers."""
    kinds = {}
    for path in sorted((DATA / "gallery").glob("*.toml")):
        entry = read_data_file(path)
        shared = entry.pop("case", {})
        bugs = {
            name: Bug(**bug | {"case": _merged(shared, bug.get("case", {}))}) for name, bug in entry.pop("bugs").items()
        }
        kinds[path.stem.partition("-")[2]] = BugKind(**entry, bugs=bugs)
    return kinds
