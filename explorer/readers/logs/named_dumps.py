"""The messages in which each host tiler prints fields by name."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from explorer.hardware.structs import Values
from explorer.kernels.attention_update.fields import FIELDS as UPDATE_FIELDS
from explorer.kernels.slice.structs import STRUCTS as SLICE_STRUCTS
from explorer.kernels.sparse_matmul.fields import STRUCT as MATMUL_STRUCT
from explorer.readers.logs.parsed_launch import whole_numbers


class Stage(IntEnum):
    """A launch logs these in order, so a step back begins the next launch."""

    PROBLEM = 0
    NAMED = 1
    WORDS = 2
    LAUNCH = 3


class Part(NamedTuple):
    """A launch has each `name` once. `shared` wording is used by other operators too."""

    kernel: str
    name: str
    stage: Stage
    values: Values
    shared: bool = False


CUES = (
    *("slice params", "TilingData", "moveAlignInfo", "nddmaLoop", "MKN[", "Basic tiling", "aicNum", "attrs:"),
    *("ExistFlag", "bn2gs1s2d", "final basic block", "input_layout", "sp:", "d:", "sp :", "d :", "Core", "bshInLoop"),
)
_FIELD = re.compile(r"(?<![A-Za-z_])([A-Za-z_]\w{0,40}+)\s{0,8}:\s{0,8}[\[({]?\s{0,8}(true|false|(?:-?\d++[ ,]*+)++)")
_BRACKETED = re.compile(r"(?<![A-Za-z_])([A-Za-z_]\w{0,40}+):? ?[\[(]([^\[\]()]{0,200})[\])]")
_UPDATE_FIELD = re.compile(rf"\b({'|'.join(UPDATE_FIELDS)}) ?:\s{{0,8}}(\d{{1,20}})\b")
_SLICE_STRUCT = re.compile(r"\b(Printing )?(Slice\w{1,40}TilingData)\b")
_SLICE_KEYS = {struct.name: struct.keys[0] for struct in SLICE_STRUCTS}
_SLICE_ARRAY = re.compile(r"begin|end|stride|\w+Shape|(input|output|rowsOffset)Steps|nddmaLoop\w+")
_MATMUL_NAMES = {name.lower(): name for name in MATMUL_STRUCT.layout.names or ()}
_MATMUL_NAMES |= {"msize": "M", "nsize": "N", "ksize": "Ka"}
_ATTENTION_NAMES = {
    "pre_tockens": "preTokens",
    "next_tockens": "nextTokens",
    "pre_tokens": "preTokens",
    "next_tokens": "nextTokens",
    "head_num": "headNum",
    "inner_precise": "innerPrecise",
    "sparse_mode": "sparseMode",
    "pseType": "pseType",
    "aivNum": "vectorCores",
    "aicNum": "cubeCores",
    **{name: name for name in ("ubSize", "l1Size", "l0cSize")},
}


def named_parts(message: str) -> Iterator[Part]:
    if part := _slice_part(message) or _matmul_part(message) or _attention_part(message):
        yield part
    elif _UPDATE_FIELD.match(message):
        for name, value in _UPDATE_FIELD.findall(message.replace("\\n", " ")):
            yield Part("attention_update", name, Stage.NAMED, {name: int(value)}, shared=True)


def _fields(message: str) -> Values:
    values: Values = {}
    for name, text in _FIELD.findall(message):
        numbers = whole_numbers(text) or [int(text == "true")]
        values[name] = numbers if _SLICE_ARRAY.fullmatch(name) else numbers[0]
    return values


def _slice_part(message: str) -> Part | None:
    if "slice params" in message:
        wanted = ("inputShape", "outputShape", "begin", "end", "isBeginConst")
        values = {name: value for name, value in _fields(message).items() if name in wanted}
        return Part("slice", "params", Stage.PROBLEM, values, shared=True)
    if (match := _SLICE_STRUCT.search(message)) and (match[2] in _SLICE_KEYS or match[2] == "SliceBaseTilingData"):
        key = {"tilingKey": _SLICE_KEYS[match[2]]} if match[2] in _SLICE_KEYS else {}
        name = "heading" if match[1] else "own" if key else "base"
        return Part("slice", name, Stage.NAMED, key | _fields(message[match.end() :]))
    if message.startswith(("moveAlignInfo", "nddmaLoop")):
        return Part("slice", message.partition(":")[0], Stage.NAMED, _fields(message), shared=True)
    return None


def _matmul_part(message: str) -> Part | None:
    if "MKN[" in message:
        bracketed = dict(_BRACKETED.findall(message))
        values: Values = dict(zip(("M", "Ka", "N"), whole_numbers(bracketed.get("MKN", "")), strict=False))
        values |= {"hasBias": bracketed["bias"] in ("true", "1")} if "bias" in bracketed else {}
        return Part("sparse_matmul", "params", Stage.PROBLEM, values, shared=True)
    if "Basic tiling" in message and "m_size" in message:
        fields = _fields(message).items()
        values = {_MATMUL_NAMES.get(name.replace("_", "").lower(), name): value for name, value in fields}
        return Part("sparse_matmul", "tiling", Stage.NAMED, values, shared=True)
    return None


def _attention_part(message: str) -> Part | None:
    cues = ("aicNum", "attrs:", "input_layout", "ExistFlag", "bn2gs1s2d", "final basic block")
    name = next((cue for cue in cues if cue in message), None)
    if name is None:
        return None
    bracketed = dict(_BRACKETED.findall(message))
    if name == "final basic block":
        sides = zip(("s1BaseSize", "s2BaseSize", "dBaseSize"), whole_numbers(bracketed.get("block", "")), strict=False)
        return Part("flash_attention", name, Stage.NAMED, dict(sides), shared=True)
    sizes = ("bSize", "n2Size", "gSize", "s1Size", "s2Size", "dSize")
    values: Values = dict(zip(sizes, whole_numbers(bracketed.get("bn2gs1s2d", "")), strict=False))
    values |= {
        flag: value for flag, value in _fields(message).items() if flag.endswith("ExistFlag") or flag == "pseType"
    }
    for logged, text in bracketed.items():
        if logged in _ATTENTION_NAMES and (numbers := whole_numbers(text)):
            values[_ATTENTION_NAMES[logged]] = numbers[0]
        elif logged == "input_layout":
            values["layout"] = text.strip().upper()
        elif logged.startswith(("scale", "keep")) and re.fullmatch(r"-?\d{1,20}(\.\d+)?", text):
            values["scaleValue" if logged.startswith("scale") else "keepProb"] = float(text)
    return Part("flash_attention", name, Stage.PROBLEM, values, shared=True)
