"""A device's tiling data, decoded with the user's struct and held against their host function."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural
from explorer.kernels.source.building.structs import Struct
from explorer.kernels.source.launch import Launch
from explorer.planning.device_tiling import DeviceField, DeviceTiling

Leaves = dict[str, Any]
_LAUNCH_NAMES = {
    "numblocks": "blockDim",
    "blockdim": "blockDim",
    "tilingkey": "tilingKey",
    "workspacesize": "workspaceSize",
}
_MOST_LISTED = 12


def _leaves(values: Mapping[str, Any], prefix: str = "") -> Leaves:
    """By dotted name. An array is one leaf."""
    found: Leaves = {}
    for name, value in values.items():
        found |= _leaves(value, f"{prefix}{name}.") if isinstance(value, Mapping) else {prefix + name: value}
    return found


def _nested(leaves: Leaves) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in leaves.items():
        section, (*outer, last) = values, name.split(".")
        for part in outer:
            section = section.setdefault(part, {})
        section[last] = value
    return values


def _same(first: object, second: object) -> bool:
    """By their text, so that a NaN equals a NaN."""
    return repr(first) == repr(second)


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    return ", ".join(every[:_MOST_LISTED]) + (", …" if len(every) > _MOST_LISTED else "")


def _from_bytes(struct: Struct, data: bytes, notes: list[Message]) -> Leaves:
    sizes = {"given": len(data), "struct": struct.short_name, "size": struct.size}
    if len(data) > struct.size:
        notes.append(
            Message(
                "The data has {given:,} bytes, but {struct} has only {size:,}. The extra bytes are ignored. They may "
                "be padding, or the device may use another version of the struct.",
                **sizes,
            )
        )
    elif len(data) < struct.size:
        notes.append(
            Message(
                "The data has only {given:,} bytes, but {struct} has {size:,}. The log may be truncated, or the "
                "device may use another version of the struct.",
                **sizes,
            )
        )
    # A value that the data does not reach depends on the filling.
    filled, reached = _leaves(struct.decode(data.ljust(struct.size, b"\xff"))), Leaves()
    for name, value in _leaves(struct.decode(data)).items():
        if isinstance(value, list):
            pairs = takewhile(lambda pair: _same(*pair), zip(value, filled[name], strict=True))
            reached |= {name: start} if (start := [item for item, _ in pairs]) else {}
        elif _same(value, filled[name]):
            reached[name] = value
    return reached


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _field_named(printed: str, names: Iterable[str]) -> str | None:
    """A log may leave out an outer struct's name, put a variable's before it, or write block_dim for blockDim."""
    ending, spellings = f".{_plain(printed)}", {name: f".{_plain(name)}" for name in names}
    for fitting in (
        [name for name in spellings if name == printed],
        [name for name, spelling in spellings.items() if ending.endswith(spelling)],
        [name for name, spelling in spellings.items() if spelling.endswith(ending)],
    ):
        if len(fitting) == 1:
            return fitting[0]
    return None


def _with_arrays(printed: Mapping[str, Any]) -> Leaves:
    """`dims[0]`, `dims[1]` and so on become one list, as far as no index is missing."""
    values = dict(printed)
    for name in printed:
        if first := re.fullmatch(r"(.+)\[0\]", name):
            items = values[first[1]] = []
            while (item := f"{first[1]}[{len(items)}]") in values:
                items.append(values.pop(item))
    return values


def _as_stored(struct: Struct, name: str, printed: Any, expected: Any) -> Any:
    """A printed value in the field's type. A float is printed with six digits, so that many must agree."""
    data = bytearray(struct.size)
    is_array = isinstance(_leaves(struct.decode(b""))[name], list)
    given = [printed] if is_array and not isinstance(printed, list) else printed
    struct.patch(memoryview(data), _nested({name: given}), "tiling")
    stored = _leaves(struct.decode(bytes(data)))[name]
    if is_array:
        known = expected or [None] * len(given)
        return [_unrounded(*pair) for pair in zip(stored[: len(given)], known, strict=False)]
    return _unrounded(stored, expected)


def _unrounded(value: Any, expected: Any) -> Any:
    if not isinstance(expected, float):
        return value
    forms = f"{expected:f}", f"{expected:g}", f"{expected:e}"
    return expected if any(math.isclose(value, float(form), rel_tol=1e-7) for form in forms) else value


def _from_names(struct: Struct, printed: Mapping[str, Any], expected: Leaves, notes: list[Message]) -> Leaves:
    names, found, others = _leaves(struct.decode(b"")), {}, []
    for label, value in _with_arrays(printed).items():
        if not (name := _field_named(label, names)):
            others += [] if _plain(label) in _LAUNCH_NAMES else [label]
            continue
        try:
            found[name] = _as_stored(struct, name, value, expected.get(name))
        except CaseError as refusal:
            notes.append(Message("{name} is not compared: {reason}.", name=label, reason=refusal.reason))
    if others:
        notes.append(
            Message("These names match no field of {struct}: {names}.", struct=struct.short_name, names=_listed(others))
        )
    return {name: found[name] for name in names if name in found}


def _expected(launch: Launch, struct: Struct | None) -> Leaves:
    """The host function's own values, whatever the case overrides. Without one, the case's."""
    host = launch.host
    if host.refusal:
        return {}
    if not (struct and host.data):
        return _leaves(launch.fields)
    own = {"blockDim": host.block_dim, "tilingKey": host.key, "workspaceSize": host.workspace_bytes}
    return own | _leaves(struct.decode(host.data))


def _is_finite(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return math.isfinite(value)


def _compared(name: str, value: Any, expected: Any) -> DeviceField:
    expected = expected[: len(value)] if isinstance(value, list) and expected else expected
    # JSON has no infinity and no NaN.
    device, wanted = (one if one is None or _is_finite(one) else str(one) for one in (value, expected))
    return DeviceField(name, device, wanted, expected is not None and not _same(value, expected))


def decode_tiling(launch: Launch, data: bytes | None, printed: Mapping[str, Any]) -> DeviceTiling:
    """`printed` are the values that a log gives by name. The bytes win: they are nearer to what the kernel got."""
    struct, notes = launch.struct or launch.host.struct, list[Message]()
    expected, values = _expected(launch, struct), Leaves()
    members = _leaves(struct.decode(b"")) if struct else {}
    if struct:
        values = _from_names(struct, printed, expected, notes)
        decoded = _from_bytes(struct, data, notes) if data else {}
        if clashes := [
            name for name in values if name in decoded and _compared(name, values[name], decoded[name]).differs
        ]:
            notes.append(
                Message(
                    "The bytes and the printed values differ for {names}. The bytes are used.", names=_listed(clashes)
                )
            )
        values |= decoded
    elif data or any(_plain(label) not in _LAUNCH_NAMES for label in printed):
        notes.append(Message("No tiling struct is known for this case, so the tiling data is not decoded."))
    if (data or values) and (absent := [name for name in members if name not in values]):
        notes.append(
            Plural(
                "The data lacks {names}.", "The data lacks {count} fields: {names}.", len(absent), names=_listed(absent)
            )
        )
    for label, value in printed.items():
        name = _LAUNCH_NAMES.get(_plain(label))
        if name and type(value) is int and not _field_named(label, members):
            values.setdefault(name, value)
    if launch.refusal:
        notes.append(
            Message(
                "The host code rejects this case, so there are no host values to compare with. Enter the shapes of "
                "this launch."
            )
        )
    if endless := [name for name, value in values.items() if not _is_finite(value)]:
        notes.append(
            Message(
                "A case cannot contain infinity or NaN, so these fields cannot be used as overrides: {names}.",
                names=_listed(endless),
            )
        )
    fields = [_compared(name, value, expected.get(name)) for name, value in values.items()]
    overrides = _nested({name: value for name, value in values.items() if name not in endless})
    return DeviceTiling(fields, overrides, notes, is_from_host=bool(launch.host.data))
