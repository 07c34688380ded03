"""Slice in logs: its tiler prints the window, then the struct of the key that it chose."""

import re

from explorer.basics.messages import Message
from explorer.hardware.dtypes import DTYPES
from explorer.hardware.structs import Values
from explorer.kernels.slice.structs import STRUCTS
from explorer.readers.logs.formats import LogFormat, Part, Stage
from explorer.readers.logs.named_values import colon_fields
from explorer.readers.logs.parsed_launch import ParsedLaunch
from explorer.readers.logs.problems import InferredProblem, known_dtype, picked

_STRUCT_NAME = re.compile(r"\b(Printing )?(Slice\w{1,40}TilingData)\b")
_KEYS = {struct.name: struct.keys[0] for struct in STRUCTS}
_ARRAYS = re.compile(r"begin|end|stride|\w+Shape|(input|output|rowsOffset)Steps|nddmaLoop\w+")
# The log and the operator give the same things different names.
_PROBLEM_NAMES = {"inputShape": "shape", "begin": "offsets", "outputShape": "size"}


def _parse_message(message: str) -> list[Part]:
    if "slice params" in message:
        wanted = ("inputShape", "outputShape", "begin", "end", "isBeginConst")
        values = {name: value for name, value in colon_fields(message, _ARRAYS).items() if name in wanted}
        return [Part(values, "params", Stage.PROBLEM, shared=True)]
    if (match := _STRUCT_NAME.search(message)) and (match[2] in _KEYS or match[2] == "SliceBaseTilingData"):
        key = {"tilingKey": _KEYS[match[2]]} if match[2] in _KEYS else {}
        name = "heading" if match[1] else "own" if key else "base"
        return [Part(key | colon_fields(message[match.end() :], _ARRAYS), name)]
    if message.startswith(("moveAlignInfo", "nddmaLoop")):
        return [Part(colon_fields(message, _ARRAYS), message.partition(":")[0], shared=True)]
    return []


def _comparable_dump(launch: ParsedLaunch) -> Values:
    """Keys 300 and 301 print the same struct name."""
    if (launch.named.get("tilingKey"), launch.decoded.get("tilingKey")) == (300, 301):
        return launch.named | {"tilingKey": 301}
    return launch.named


def _infer_problem(known: Values, launch: ParsedLaunch) -> InferredProblem:
    x, y = launch.inputs.get(0), launch.outputs.get(0)
    inferred = InferredProblem(known_dtype(known, x), ["shape", "offsets", "size", "dtype"])
    window = _small_window(known, inferred) if "lastOneOutputDim" in known else _merged_window(known)
    if known.get("tilingKey") in (100, 150) and (row := (window.get("outputShape") or [0])[-1]) > 0:
        width, rest = divmod(known.get("blockLen", 0), row)
        inferred.derived |= {"elementBytes": width} if width in (1, 2, 4, 8) and not rest else {}
    inferred.derived |= window
    if launch.named.get("tilingKey") == 300 and "tilingKey" not in launch.decoded:
        inferred.notes.append(Message("Keys 300 and 301 print the same struct name. Key 300 is assumed."))
    if "isBeginConst" in known:
        inferred.problem["isBeginConst"] = bool(known["isBeginConst"])
    if not known.get("isBeginConst", True):
        window.pop("begin", None)
    if (dtype := inferred.problem.get("dtype")) and DTYPES[dtype].bits == 4:
        # The tiler counts the last axis of an fp4 tensor in bytes.
        window = {name: [*axes[:-1], 2 * axes[-1]] for name, axes in window.items() if axes}
    if x and y and len(window.get("outputShape", x.shape)) == len(x.shape):
        window |= {"inputShape": x.shape, "outputShape": y.shape}
        inferred.derived = {"inputShape": x.shape, "outputShape": y.shape} | inferred.derived
    elif x and "inputShape" not in window and y:
        window = {"inputShape": x.shape, "outputShape": y.shape}
    elif x and "inputShape" in window:
        inferred.notes.append(
            Message(
                "The shape of x is {shape}. The case uses the axes after the host tiler has merged them.", shape=x.shape
            )
        )
    inferred.problem |= {_PROBLEM_NAMES[name]: axes for name, axes in window.items()}
    return inferred


def _merged_window(known: Values) -> Values:
    window = picked(known, "inputShape", "begin", "outputShape")
    steps = known.get("inputSteps")
    if "inputShape" not in window and steps and min(steps) > 0:
        window["inputShape"] = [outer // inner for outer, inner in zip(steps, [*steps[1:], 1], strict=True)]
    return window


def _small_window(known: Values, inferred: InferredProblem) -> Values:
    """Key 400 holds no shape. Its main cores take blkFactor rows, and the others one fewer."""
    fields = picked(known, "realCoreNum", "mainCoreNum", "blkFactor", "lastOneInputDim", "lastOneDimOffset")
    if "inputShape" in known or len(fields) < 5:
        return _merged_window(known)
    cores, main_cores, share, pitch, first = fields.values()
    rows = cores * (share - 1) + main_cores
    inferred.notes.append(
        Message("Key 400 does not record the number of rows of x. It is assumed to be the same as in y.")
    )
    return {"inputShape": [rows, pitch], "begin": [0, first], "outputShape": [rows, known["lastOneOutputDim"]]}


LOG_FORMAT = LogFormat(
    operators=("Slice",),
    parse_message=_parse_message,
    cues=("slice params", "TilingData", "moveAlignInfo", "nddmaLoop"),
    rank=1,
    comparable_dump=_comparable_dump,
    infer_problem=_infer_problem,
    aliases=_PROBLEM_NAMES,
    non_shape_fields=("offsets",),
    tiling_groups=("moveAlignParams",),
)
