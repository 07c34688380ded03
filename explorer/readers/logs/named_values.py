"""The ways in which a message prints values by name."""

import re

from explorer.hardware.structs import Values
from explorer.readers.logs.parsed_launch import whole_numbers

_FIELD = re.compile(r"(?<![A-Za-z_])([A-Za-z_]\w{0,40}+)\s{0,8}:\s{0,8}[\[({]?\s{0,8}(true|false|(?:-?\d++[ ,]*+)++)")
_BRACKETED = re.compile(r"(?<![A-Za-z_])([A-Za-z_]\w{0,40}+):? ?[\[(]([^\[\]()]{0,200})[\])]")
_PAIR = re.compile(r"(?<!\w)([A-Za-z_]\w{0,60}+)\s{0,8}[=:]\s{0,8}(0[xX][0-9a-fA-F]{1,16}|-?\d{1,20})")


def number_pairs(message: str) -> list[tuple[str, int]]:
    """Each `name=12` or `name: 0x0c`."""
    return [(name, int(text, 16 if "x" in text.lower() else 10)) for name, text in _PAIR.findall(message)]


def colon_fields(message: str, arrays: re.Pattern[str] | None = None) -> Values:
    """Each `name: 12`, `name: true` or `name: [1, 2]`. Only a name that matches `arrays` keeps a list."""
    values: Values = {}
    for name, text in _FIELD.findall(message):
        numbers = whole_numbers(text) or [int(text == "true")]
        values[name] = numbers if arrays and arrays.fullmatch(name) else numbers[0]
    return values


def bracketed_fields(message: str) -> dict[str, str]:
    """Each `name[text]` or `name(text)`."""
    return dict(_BRACKETED.findall(message))
