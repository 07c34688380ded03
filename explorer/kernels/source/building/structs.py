"""The user's C structs, as clang lays them out: bytes to named values, and back."""

import math
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explorer.basics.errors import CaseError, InvalidValueError, in_field, quoted, unknown
from explorer.basics.messages import Message
from explorer.basics.parsing import parse_bool, parse_int, parse_real

# clang's name for each plain type, and its code in Python's struct module.
_CODES = {
    "_Bool": "?",
    "bool": "?",
    "char": "b",
    "signed char": "b",
    "unsigned char": "B",
    "short": "h",
    "unsigned short": "H",
    "int": "i",
    "unsigned int": "I",
    "long": "q",
    "unsigned long": "Q",
    "long long": "q",
    "unsigned long long": "Q",
    "__fp16": "e",
    "float": "f",
    "double": "d",
}
_C_NAMES = {
    "?": "bool",
    "b": "int8_t",
    "B": "uint8_t",
    "h": "int16_t",
    "H": "uint16_t",
    "i": "int32_t",
    "I": "uint32_t",
    "q": "int64_t",
    "Q": "uint64_t",
    "e": "half",
    "f": "float",
    "d": "double",
}
CUBE_TILING = "TCubeTiling"
DTYPE_CODES = {np.dtype(code).name: code for code in _C_NAMES}
_MEMBER = re.compile(r" *(?P<offset>\d+)(?::(?P<low>\d+)-(?P<high>\d+))? \| {3}(?P<text>\S.*)")
_RECORD = re.compile(r"^ +0 \| (?:struct|class|union) (.+?)(?: \(empty\))?\n(.*?)^ +\| \[sizeof=(\d+)", re.M | re.S)


@dataclass(frozen=True)
class Member:
    """`type` is a struct, or a code of Python's struct module. `bits` is (lowest bit, width) in a bit-field."""

    name: str
    offset: int
    type: "Struct | str"
    extents: tuple[int, ...] = ()
    bits: tuple[int, int] | None = None

    @property
    def size(self) -> int:
        one = self.type.size if isinstance(self.type, Struct) else struct.calcsize(self.type)
        return one * math.prod(self.extents)

    @property
    def c_type(self) -> str:
        return self.type.short_name if isinstance(self.type, Struct) else _C_NAMES[self.type]

    def _items(self) -> list["Member"]:
        first = replace(self, extents=self.extents[1:])
        return [replace(first, offset=self.offset + index * first.size) for index in range(self.extents[0])]

    def read(self, data: bytes) -> Any:
        if self.extents:
            return [item.read(data) for item in self._items()]
        if isinstance(self.type, Struct):
            return self.type.decode(data[self.offset :])
        if self.bits:
            low, width = self.bits
            value = int.from_bytes(data[self.offset : self.offset + 9], "little") >> low & (1 << width) - 1
            return value - (1 << width) if self.type.islower() and value >> (width - 1) else value
        return struct.unpack_from(f"<{self.type}", data, self.offset)[0]

    def write(self, data: memoryview, value: object, field: str) -> None:
        """A list may be shorter than its array."""
        if self.extents:
            given = re.findall(r"[^\s,;\[\]]+", value) if isinstance(value, str) else value
            if not isinstance(given, list | tuple) or len(given) > self.extents[0]:
                raise CaseError(field, Message("must be a list of at most {count} values", count=self.extents[0]))
            for item, one in zip(self._items(), given, strict=False):
                item.write(data, one, field)
        elif isinstance(self.type, Struct):
            self.type.patch(data[self.offset :], value, field)
        else:
            with in_field(field):
                self._write_number(data, self.type, value)

    def _write_number(self, data: memoryview, code: str, value: object) -> None:
        number = parse_bool(value) if code == "?" else parse_real(value) if code in "efd" else parse_int(value)
        if not self.bits:
            try:
                return struct.pack_into(f"<{code}", data, self.offset, number)
            except (struct.error, OverflowError):
                raise self._misfit(value) from None
        (low, width), word = self.bits, data[self.offset : self.offset + 9]
        mask = (1 << width) - 1 << low
        word[:] = (int.from_bytes(word, "little") & ~mask | int(number) << low & mask).to_bytes(len(word), "little")
        if self.read(bytes(data)) != number:
            raise self._misfit(value)
        return None

    def _misfit(self, value: object) -> InvalidValueError:
        ctype = f"{self.c_type}:{self.bits[1]}" if self.bits else self.c_type
        return InvalidValueError(Message("{value} does not fit {type}", value=quoted(value), type=ctype))


@dataclass(frozen=True)
class Struct:
    """A C struct. The members of its bases and of anonymous unions count as its own."""

    name: str
    size: int
    members: tuple[Member, ...]

    @property
    def short_name(self) -> str:
        return self.name.partition("<")[0].rpartition("::")[2]

    @property
    def is_provided(self) -> bool:
        """Whether it is the tiling of a high-level call, which our headers declare."""
        return self.name.startswith("AscendC::tiling::")

    def decode(self, data: bytes) -> dict[str, Any]:
        """Missing bytes count as 0."""
        whole = data[: self.size].ljust(self.size, b"\0")
        return {member.name: member.read(whole) for member in self.members}

    def patch(self, data: memoryview, values: object, field: str) -> None:
        if not isinstance(values, Mapping):
            raise CaseError(field, Message("expected an object of named fields, not {value}", value=quoted(values)))
        members = {member.name: member for member in self.members}
        for name, value in values.items():
            if name not in members:
                raise CaseError(f"{field}.{str(name)[:60]}", unknown(Message("field"), name, members))
            members[name].write(data, value, f"{field}.{name}")

    def nested(self) -> Iterator["Struct"]:
        """Each struct after those that it holds."""
        for member in self.members:
            if isinstance(member.type, Struct):
                yield from member.type.nested()
        yield self

    def declaration(self) -> str:
        """C++ for a struct with the same members at the same offsets."""
        lines, end = [], 0
        for member in self.members:
            if member.offset > end:
                lines.append(f"char txGap{end}[{member.offset - end}];")
            lines.append(f"{member.c_type} {member.name}{''.join(f'[{extent}]' for extent in member.extents)};")
            end = member.offset + member.size
        padding = [f"char txGap{end}[{self.size - end}];"] if self.size > end else []
        return " ".join(["struct", self.short_name, "{", *lines, *padding, "};"])


def _plain(name: str) -> str:
    return re.sub(r"\b(struct|class|union|const|volatile) ", "", name)


class Layouts:
    """The structs in clang's dump of record layouts, by qualified name."""

    def __init__(self, dump: str) -> None:
        self._records = {_plain(name): (body, int(size)) for name, body, size in _RECORD.findall(dump)}

    def named(self, name: str) -> Struct | None:
        """`name` may also be what the C++ side's NameOf gives."""
        name = _plain(name.partition("[T = ")[2].removesuffix("]") or name)
        if name not in self._records:
            return None
        body, size = self._records[name]
        lines = [found for line in body.splitlines() if (found := _MEMBER.fullmatch(line))]
        ends = [int(found["offset"]) for found in lines[1:]] + [size]
        return Struct(
            name,
            size,
            tuple(member for found, end in zip(lines, ends, strict=False) for member in self._members(found, end)),
        )

    def defined_by_macros(self) -> list[Struct]:
        """The structs of BEGIN_TILING_DATA_DEF."""
        names = [
            name
            for name, (body, _) in self._records.items()
            if re.match(r" +0 \|   struct tx::TilingDefinition<", body)
        ]
        return [found for name in names if (found := self.named(name))]

    def tilings_of_size(self, size: int) -> list[Struct]:
        names = [name for name, record in self._records.items() if record[1] == size and "tiling" in name.lower()]
        return [found for name in names if not name.startswith("tx::") and (found := self.named(name))]

    def around_cube_tiling(self) -> Struct | None:
        """The largest tiling struct that is or holds a TCubeTiling."""
        structs = (self.named(name) for name in self._records if "tiling" in name.lower() and "<" not in name)
        holders = [one for one in structs if one and any(part.short_name == CUBE_TILING for part in one.nested())]
        return max(holders, key=lambda one: one.size, default=None)

    def _members(self, line: re.Match[str], end: int) -> Iterator[Member]:
        offset, text = int(line["offset"]), _plain(line["text"]).removesuffix(" (empty)")
        declared, _, name = text.removesuffix("(base)").rpartition(" ")
        extents = tuple(map(int, re.findall(r"\[(\d+)\]", declared[declared.rfind(">") + 1 :])))
        declared = re.sub(r"(\[\d+\])+$", "", declared).strip()
        inner = self.named(declared)
        if not name:
            yield from (replace(member, offset=offset + member.offset) for member in (inner.members if inner else ()))
            return
        bits = (int(line["low"]), int(line["high"]) - int(line["low"]) + 1) if line["low"] else None
        # The dump does not give the width of an enumeration, so the room up to the next member decides.
        room = (end - offset) // max(math.prod(extents), 1)
        other = "Q" if declared.endswith("*") else "I" if bits else "i" if room >= 4 else "H" if room >= 2 else "B"
        yield Member(name, offset, inner or _CODES.get(declared, other), extents, bits)
