"""The entries of a case that stand in for what the chip, the host tiler or the kernel would supply."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from explorer.basics.messages import Message, Series

_LONGEST_VALUE = 40
_MOST_LISTED = 6


class Override(NamedTuple):
    section: str
    name: str
    value: Any

    @property
    def path(self) -> tuple[str, str]:
        return self.section, self.name

    @property
    def text(self) -> str:
        value = " ".join(str(self.value).split())
        return f"{self.name} = {value[:_LONGEST_VALUE]}{'…' * (len(value) > _LONGEST_VALUE)}"


def overrides_in(case: Mapping[str, Any], derived: Collection[str] = (), formulas: bool = False) -> list[Override]:
    """`derived` are the problem's fields that follow from its others. Formulas count only with `formulas`."""
    found = [Override("problem", name, value) for name, value in case["problem"].items() if name in derived]
    for section in ("tiling", "hardware", "formulas") if formulas else ("tiling", "hardware"):
        found += [Override(section, name, value) for name, value in case.get(section, {}).items()]
    return [override for override in found if override.path != ("hardware", "chip")]


def without(case: Mapping[str, Any], overrides: Iterable[Override]) -> dict[str, Any]:
    rest = dict(case)
    for section, name, _ in overrides:
        rest[section] = {other: value for other, value in rest.get(section, {}).items() if other != name}
    return rest


def listed(overrides: list[Override]) -> Message:
    more = len(overrides) - _MOST_LISTED
    rest = Message("and {count:,} more", count=more) if more > 0 else None
    return Series(", ", [*(override.text for override in overrides[:_MOST_LISTED]), rest])
