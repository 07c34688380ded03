"""The ways in which a message prints values by name."""

import re

from explorer.hardware.structs import Values
from explorer.readers.logs.parsed_launch import whole_numbers

_FIELD = re.compile(r"(?<![A-Za-z_])([A-Za-z_]\w{0,40}+)\s{0,8}:\s{0,8}[\[({]?\s{0,8}(true|false|(?:-?\d++[ ,]*+)++)")
_BRACKETED = re.compile(r"(?<![A-Za-z_])([A-Za-z_]\w{0,40}+):? ?[\[(]([^\[\]()]{0,200})[\])]")
_PAIR = re.compile(r"(?<!\w)([A-Za-z_]\w{0,60}+)\s{0,8}[=:]\s{0,8}(0[xX][0-9a-fA-F]{1,16}|-?\d{1,20})")
_NUMBER = r"(?:0[xX][0-9a-fA-F]{1,16}+|-?\d{1,20}+(?:\.\d{1,20}+)?+(?:[eE][-+]?\d{1,2}+)?+)(?!\w|[.:-]\d)"
_NUMBERS = rf"{_NUMBER}(?:[ ,]{{1,8}}+{_NUMBER}){{0,255}}+"
_ENTRY = (
    r"(?<![\w.])([A-Za-z_][\w.]{0,60}+(?:\[\d{1,4}\])?) {0,8}+(?:[:=]|(?<= )is(?= )) {0,8}+"
    rf"(\[ ?{_NUMBERS}[ ,]{{0,2}}\]|{_NUMBERS}|[A-Za-z_]\w{{0,40}}+(?=[,;]|\.?\s*$))"
)
_ANY_ENTRY = re.compile(_ENTRY)
_LIST = re.compile(rf"{_ENTRY}(?:[,;.]?\s{{0,40}}+{_ENTRY})*+[,;.]?\s*")


def listed_values(message: str) -> Values:
    """Each `name: value`, `name = value` or `name is value`. A value is a number, several numbers, or a word."""
    return {name: _value(text) for name, text in _ANY_ENTRY.findall(message)}


def is_list_of_values(message: str, after_label: bool = False) -> bool:
    """Whether the message holds nothing else. With `after_label`, any words may stand before the list."""
    first = _ANY_ENTRY.search(message) if after_label else None
    return bool(_LIST.fullmatch(message, first.start() if first else 0))


def _value(text: str) -> object:
    if text[0].isalpha() or text[0] == "_":
        return {"true": True, "false": False}.get(text.lower(), text)
    numbers = [_number(part) for part in re.findall(_NUMBER, text)]
    return numbers if text[0] == "[" or len(numbers) > 1 else numbers[0]


def _number(text: str) -> float:
    if "x" in text.lower():
        return int(text, 16)
    return int(text) if text.removeprefix("-").isdigit() else float(text)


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
