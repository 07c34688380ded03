"""A TCubeTiling as text: read from a log or a dump of words, and written as C++ setter calls."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from explorer.basics.errors import InvalidValueError, quoted
from explorer.basics.messages import Message
from explorer.cube.tiling import FIELD_NAMES, SIZE_FIELDS, CubeTiling
from explorer.kernels.cube_matmul.fields import UNUSED_WORDS
from explorer.readers.unread import Unread

# Names in lower case and without underscores.
_FIELDS = {name.lower(): name for name in FIELD_NAMES}
_FIELDS |= {"usedl1size": "shareL1Size", "usedl0csize": "shareL0CSize", "usedubsize": "shareUbSize"}
_FIELDS |= {"mvalue": "M", "nvalue": "N", "kvalue": "Ka", "msize": "M", "nsize": "N", "ksize": "Ka"}
# The quantised matmuls print the reverse of the API's names.
_ORDERS = {"orderM": 1, "orderN": 0, "ORDER_M": 0, "ORDER_N": 1}
_PAIR = re.compile(
    r"(?<![A-Za-z_])([A-Za-z_]\w{0,60}+)(?:\"?\s*+[:=(]\s*+|\s++)"
    rf"(0[xX][0-9a-fA-F]{{1,16}}+|-?\d{{1,20}}+(?!\d|\.\d)|{'|'.join(_ORDERS)})"
)
# What makes a number the start of something longer: an operator and its operand, a thousands separator, an exponent.
_GOES_ON = re.compile(
    r"[uUlL]*+\s*+(?:[-+*/%&^?]|<<|>>)\s*+(?:[\d(~]|[A-Za-z_]\w*+(?!\s*[:=]))|[,']\d{3}|[eE]\d|[kK]\b"
)
_COMMENT = re.compile(r"(?<![^\s;),\d])(?://.*|/\*(?s:.*?)(?:\*/|\Z))|^[ \t]*+#.*", re.MULTILINE)
_WORDS = re.compile(r"[\s\"'\[{(]*+(?:-?\d{1,20}+(?:[\s,\"']++|(?!\d)))++[\s\"'\]});]*+")
_MATMUL_V3_WORDS = 70
_MATMUL_V3_FLAGS = {"transA": 56, "transB": 57}
_MATMUL_V3_FORMATS = {"formatA": 60, "formatB": 61}
_DEFAULTS = {name: getattr(CubeTiling, name) for name in UNUSED_WORDS if name not in ("shareL1Size", "shareL0CSize")}


@dataclass
class PastedTiling:
    """The struct's fields that a text holds, and the fields of the problem that follow from it."""

    words: dict[str, int] = field(default_factory=dict)
    problem: dict[str, Any] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)

    def applied_to(self, case: Mapping[str, Any]) -> dict[str, Any]:
        """The case with this tiling in place of its own. The struct's copy of the problem becomes the problem."""
        tiling = {name: value for name, value in self.words.items() if value != _DEFAULTS.get(name)}
        sizes = {size: tiling.pop(name) for name, size in (("M", "M"), ("N", "N"), ("Ka", "K")) if name in tiling}
        if tiling.get("Kb", 0) == sizes.get("K"):
            del tiling["Kb"]
        bias = {"hasBias": bool(tiling.pop("isBias"))} if tiling.get("isBias") in (0, 1) else {}
        batch = {"batch": max(self.words["BatchNum"], 1)} if "BatchNum" in self.words else {}
        return {**case, "problem": case["problem"] | sizes | bias | batch | self.problem, "tiling": tiling}

    def take_as_matmul_v3(self) -> None:
        self.problem |= {"template": "MDL", "launch": "loop"}
        self.notes.append(
            Message(
                "This text is in MatMulV3's format, so template is set to MDL and launch is set to loop. MatMulV3's "
                "L2 tiles and its order of shares are not modelled."
            )
        )


def read_tiling(text: str) -> PastedTiling:
    pasted = _read_words(text) if _WORDS.fullmatch(text) else _read_names(text)
    if missing := [name for name in SIZE_FIELDS if name not in pasted.words]:
        note = Message(
            "The text does not contain {names}. The host tiler chooses these values.", names=", ".join(missing)
        )
        pasted.notes.append(note)
    if missing := [name for name in ("M", "N", "Ka") if name not in pasted.words]:
        pasted.notes.append(
            Message(
                "The text does not contain {names}. The problem keeps its current values for them.",
                names=", ".join(missing),
            )
        )
    switches = "usedCoreNum", "iterateOrder", "dbL0A", "dbL0B", "dbL0C"
    if missing := [name for name in switches if name not in pasted.words]:
        pasted.notes.append(
            Message("The text does not contain {names}. Their default values are used.", names=", ".join(missing))
        )
    return pasted


def _read_words(text: str) -> PastedTiling:
    words = [int(word) for word in re.findall(r"-?\d+", text)]
    if len(words) < len(FIELD_NAMES):
        raise InvalidValueError(Message("a TCubeTiling has 50 words of 32 bits, not {count}", count=len(words)))
    pasted = PastedTiling(dict(zip(FIELD_NAMES, words, strict=False)))
    if len(words) == _MATMUL_V3_WORDS:
        pasted.problem |= {name: bool(words[place]) for name, place in _MATMUL_V3_FLAGS.items()}
        pasted.problem |= {name: "NZ" if words[place] else "ND" for name, place in _MATMUL_V3_FORMATS.items()}
        pasted.take_as_matmul_v3()
    elif len(words) > len(FIELD_NAMES):
        pasted.notes.append(Message("The text has {count:,} words. Only the first 50 were read.", count=len(words)))
    return pasted


def _read_names(text: str) -> PastedTiling:
    pasted, unread, changed = PastedTiling(), Unread(), set()
    code = _without_comments("\n".join(text.splitlines()), unread)
    lines = [(number, line) for number, line in enumerate(code.split("\n"), 1) if line.strip()]
    is_matmul_v3 = any("mvalue" in line.lower() and _values_in(line, 0, Unread()) for _, line in lines)
    for number, line in lines:
        values = _values_in(line, number, unread)
        if is_matmul_v3 and "MatmulTiling:" in line:
            unread.add(
                Message("This line is a draft from the Matmul library, which MatMulV3 overwrites."),
                number,
                line.partition("MatmulTiling:")[2],
            )
            values = {name: value for name, value in values.items() if name == "isBias"}
        changed |= {name for name, value in values.items() if pasted.words.get(name, value) != value}
        pasted.words |= values
    if not pasted.words:
        raise InvalidValueError(Message("contains no field of TCubeTiling, and is not a list of decimal words"))
    if is_matmul_v3:
        pasted.take_as_matmul_v3()
    if changed:
        names = ", ".join(sorted(changed))
        pasted.notes.append(Message("The text gives {names} more than once. The last value is used.", names=names))
    pasted.notes += unread.notes()
    return pasted


def _without_comments(text: str, unread: Unread) -> str:
    """Every line keeps its number."""
    code = _COMMENT.sub(lambda comment: re.sub(".", " ", comment[0]), text)
    for number, (line, kept) in enumerate(zip(text.split("\n"), code.split("\n"), strict=True), 1):
        if line != kept:
            comment = "".join(own for own, left in zip(line, kept, strict=True) if left == " ")
            unread.add(Message("It is a comment."), number, comment)
    return code


def _values_in(line: str, number: int, unread: Unread) -> dict[str, int]:
    """What stands before a line's first field is the log's prefix."""
    values: dict[str, int] = {}
    for pair in _PAIR.finditer(line):
        name, value = pair.groups()
        if known := _FIELDS.get(name.lower().removeprefix("set_").replace("_", "")):
            if _GOES_ON.match(line, pair.end()):
                reason = Message(
                    "line {line} has {text}. Write the value of {name} as one plain integer",
                    line=number,
                    text=quoted(line[pair.start() :]),
                    name=known,
                )
                raise InvalidValueError(reason)
            values[known] = _ORDERS[value] if value in _ORDERS else int(value, 16 if "x" in value.lower() else 10)
        elif values:
            unread.add(Message("It is not a field of TCubeTiling."), number, pair.group())
    if not values:
        unread.add(Message("The line contains no field of TCubeTiling with an integer value."), number, line)
    return values


def setter_calls(tiling: CubeTiling) -> str:
    """For the host's TCubeTiling, which starts with every word at 0."""
    words = vars(tiling).items()
    return "\n".join(f"tiling.set_{name}({value});" for name, value in words if value or name not in UNUSED_WORDS)
