"""Tiling data from a device, under the names of a case's own struct."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from explorer.basics.messages import Message


class DeviceField(NamedTuple):
    """A member of a nested struct is named as in `outer.inner`. `expected` is None if the case has no value for it."""

    name: str
    device: Any
    expected: Any
    differs: bool


@dataclass
class DeviceTiling:
    """`overrides` is the device's values as the `tiling` of a case. `notes` tell what was not compared, and why.

    The expected values are the host function's if `is_from_host`, and otherwise the case's own.
    """

    fields: list[DeviceField] = field(default_factory=list)
    overrides: dict[str, Any] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    is_from_host: bool = True

    @property
    def verdict(self) -> Message:
        compared = [one for one in self.fields if one.expected is not None]
        if not compared:
            return Message("No tiling field was compared.")
        counts = {"differing": sum(one.differs for one in compared), "count": len(compared)}
        if self.is_from_host:
            return Message(
                "Fields that differ from what your host function gives for this case: {differing} of {count} compared.",
                **counts,
            )
        return Message("Fields that differ from this case's tiling: {differing} of {count} compared.", **counts)

    def differences(self) -> list[Message]:
        return [self._difference(one) for one in self.fields if one.differs]

    def _difference(self, one: DeviceField) -> Message:
        values = {"name": one.name, "device": one.device, "expected": one.expected}
        if self.is_from_host:
            return Message("differs: {name} is {device}; your host function gives {expected}", **values)
        return Message("differs: {name} is {device}; the case has {expected}", **values)
