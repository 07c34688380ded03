"""FlashAttentionScore in logs: its attributes, its sizes, and the shapes of its operands."""

import math
import re

from explorer.hardware.structs import Values
from explorer.readers.logs.formats import LogFormat, Part, Stage
from explorer.readers.logs.named_values import bracketed_fields, colon_fields
from explorer.readers.logs.parsed_launch import ParsedLaunch, whole_numbers
from explorer.readers.logs.problems import InferredProblem, known_dtype, picked

_CUES = ("aicNum", "attrs:", "input_layout", "ExistFlag", "bn2gs1s2d", "final basic block")
_SIZES = ("bSize", "n2Size", "gSize", "s1Size", "s2Size", "dSize")
_FIELD_NAMES = {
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


def _parse_message(message: str) -> list[Part]:
    name = next((cue for cue in _CUES if cue in message), None)
    if name is None:
        return []
    bracketed = bracketed_fields(message)
    if name == "final basic block":
        sides = zip(("s1BaseSize", "s2BaseSize", "dBaseSize"), whole_numbers(bracketed.get("block", "")), strict=False)
        return [Part(dict(sides), name, shared=True)]
    values: Values = dict(zip(_SIZES, whole_numbers(bracketed.get("bn2gs1s2d", "")), strict=False))
    values |= {
        flag: value for flag, value in colon_fields(message).items() if flag.endswith("ExistFlag") or flag == "pseType"
    }
    for logged, text in bracketed.items():
        if logged in _FIELD_NAMES and (numbers := whole_numbers(text)):
            values[_FIELD_NAMES[logged]] = numbers[0]
        elif logged == "input_layout":
            values["layout"] = text.strip().upper()
        elif logged.startswith(("scale", "keep")) and re.fullmatch(r"-?\d{1,20}(\.\d+)?", text):
            values["scaleValue" if logged.startswith("scale") else "keepProb"] = float(text)
    return [Part(values, name, Stage.PROBLEM, shared=True)]


def _infer_problem(known: Values, launch: ParsedLaunch) -> InferredProblem:
    problem = _shape_from_operands(known, launch) | known_dtype(known, launch.inputs.get(0))
    options = ("sparseMode", "preTokens", "nextTokens", "innerPrecise", "scaleValue", "keepProb")
    problem |= picked(known, "layout", *_SIZES, *options)
    if "attenMaskExistFlag" in known or launch.inputs:
        problem["hasAttenMask"] = bool(known.get("attenMaskExistFlag", 6 in launch.inputs))
    if (mask := launch.inputs.get(6)) and len(mask.shape) == 4 and math.prod(mask.shape[:2]) > 1:
        problem["attenMaskShapeType"] = int(mask.shape[1] == 1)
    needed, optional = ["layout", *_SIZES, "dtype"], []
    # pseType is logged whether or not there is a pse tensor.
    if known.get("pseExistFlag", 3 in launch.inputs):
        problem |= picked(known, "pseType")
        needed.append("pseType")
    if problem.get("hasAttenMask", True):
        needed += ["sparseMode", *["prefix"] * (problem.get("sparseMode") in (5, 6))]
        optional += ["preTokens", "nextTokens"]
    if problem.get("layout") == "TND":
        padded = ("bSize", "s1Size", "s2Size")
        problem = {name: value for name, value in problem.items() if name not in padded}
        needed = [name for name in needed if name not in padded] + ["actualSeqQlen", "actualSeqKvlen"]
    if launch.inputs and "layout" not in problem:
        needed = [name for name in needed if name not in _SIZES]  # the layout will settle them
    return InferredProblem(problem, needed, optional + ["keepProb"] * (4 in launch.inputs))


def _shape_from_operands(known: Values, launch: ParsedLaunch) -> Values:
    """The sizes under the one layout that Q, K, V and the softmax statistics all allow."""
    if not {0, 1, 2} <= launch.inputs.keys():
        return {}
    shapes = [launch.inputs[slot].shape for slot in range(3)]
    statistics = launch.outputs[0].shape if 0 in launch.outputs else []
    heads = (
        statistics[1] if len(statistics) > 2 else known.get("headNum", known.get("n2Size", 0) * known.get("gSize", 0))
    )
    readings = []
    for layout in [known["layout"]] if "layout" in known else ["BNSD", "BSND", "BSH", "SBH", "TND"]:
        if any(len(shape) != len(layout) or min(shape, default=0) < 1 for shape in shapes):
            continue
        query, key, value = (dict(zip(layout, shape, strict=True)) for shape in shapes)
        if "H" in query and heads > 0 and query["H"] % heads == 0 and key["H"] % (depth := query["H"] // heads) == 0:
            query |= {"N": heads, "D": depth}
            key |= {"N": key["H"] // depth, "D": depth}
            value["D"] = value["H"] // key["N"]
        sizes = {"bSize": query.get("B"), "s1Size": query.get("S"), "s2Size": key.get("S")}
        if "N" in query and "D" in query:
            expected = [query[axis] for axis in ("TN" if "T" in query else "BNS") if axis in query]
            if query["N"] % key["N"] or query["D"] != key["D"] or statistics[:-1] not in ([], expected):
                continue
            sizes |= {"n2Size": key["N"], "gSize": query["N"] // key["N"], "dSize": query["D"]}
            sizes |= {"dSizeV": value["D"]} if value["D"] != query["D"] else {}
        elif heads:
            continue
        if query.get("B") == key.get("B"):
            readings.append({"layout": layout} | {name: size for name, size in sizes.items() if size})
    return readings[0] if len(readings) == 1 else {}


LOG_FORMAT = LogFormat(
    operators=("FlashAttentionScore",),
    parse_message=_parse_message,
    cues=_CUES,
    rank=3,
    infer_problem=_infer_problem,
    non_shape_fields=("sparseMode",),
)
