"""What a file says about one launch, as the parsers collect it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural
from explorer.hardware.dtypes import dtype_name
from explorer.hardware.structs import Values

MAX_RECORDS = 500_000
_WHOLE = re.compile(r"-?\d{1,20}")


class Operand(NamedTuple):
    shape: list[int]
    dtype: str | None = None
    format: str = "ND"


@dataclass(frozen=True)
class Fault:
    """A device error or a sanitizer finding. `blocks` are block indices; `core_id` is the physical core."""

    kind: str
    blocks: tuple[int, ...] = ()
    unit: str = ""
    core_id: int | None = None
    size: int | None = None
    space: str = ""
    address: int | None = None
    place: str = ""

    @property
    def message(self) -> Message:
        text = Message("{blocks}: {event}", blocks=name_blocks(self.blocks), event=self._event())
        if self.core_id is not None:
            text = Message("{fault} (physical core {core})", fault=text, core=self.core_id)
        return Message("{fault} ({place})", fault=text, place=self.place) if self.place else text

    def _event(self) -> str:
        kind, size, address, space = self.kind, self.size, self.address, self.space
        if address is None:
            return kind if size is None else Message("{kind} of {size} B", kind=kind, size=size)
        if size is None:
            return Message("{kind} at {address:#x} on {space}", kind=kind, address=address, space=space)
        return Message(
            "{kind} of {size} B at {address:#x} on {space}", kind=kind, size=size, address=address, space=space
        )

    def __str__(self) -> str:
        return str(self.message)


@dataclass
class ParsedLaunch:
    """One launch in a file. `stated` is the problem; `named` and `decoded` are the tiling, by name and as bytes."""

    source: Message
    line: int = 0
    kernel: str | None = None
    stated: Values = field(default_factory=dict)
    named: Values = field(default_factory=dict)
    decoded: Values = field(default_factory=dict)
    inputs: dict[int, Operand] = field(default_factory=dict)
    outputs: dict[int, Operand] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    page: str | None = None
    # The name that the file gives to the operator, its node or its kernel function.
    operator: str = ""
    tiling_bytes: bytes | None = None
    # Whether only the size or key of the data led to `kernel`.
    is_guessed: bool = False
    # Whether the decoded key was read out of the bytes, with a modelled struct.
    is_key_from_struct: bool = False
    # The warnings and notes that tell how the data fits the modelled structs.
    struct_remarks: list[Message] = field(default_factory=list)

    def warn_of_struct(self, warning: Message) -> None:
        self.warnings.append(warning)
        self.struct_remarks.append(warning)


class Hint(NamedTuple):
    """What the user says about data that does not name its own struct."""

    kernel: str | None = None
    tiling_key: int | None = None


def require_room(count: int) -> None:
    if count > MAX_RECORDS:
        raise CaseError(
            "file",
            Message("contains more than the limit of {limit:,} launches or faults; split the file", limit=MAX_RECORDS),
        )


def whole_numbers(text: str) -> list[int]:
    return [int(number) for number in _WHOLE.findall(text)]


def operand(shape: str, dtype: str, layout: str) -> Operand:
    try:
        known = dtype_name(dtype)
    except ValueError:
        known = None
    return Operand(whole_numbers(shape)[:64], known, layout.strip().upper())


def name_blocks(blocks: tuple[int, ...]) -> Message:
    if not blocks:
        return Message("block not reported")
    if len(blocks) > 2 and blocks[-1] - blocks[0] == len(blocks) - 1:
        return Message("blocks {first}..{last}", first=blocks[0], last=blocks[-1])
    return Plural("block {numbers}", "blocks {numbers}", len(blocks), numbers=", ".join(map(str, blocks)))


def same_value(first: object, second: object) -> bool:
    """A struct pads its arrays with zeros, and a log may print them or not."""
    if isinstance(first, list) and isinstance(second, list):
        return first + [0] * (len(second) - len(first)) == second + [0] * (len(first) - len(second))
    return first == second
