"""The two attention operators in logs: their attributes, their sizes, and the shapes of their operands."""

import math
import re
from typing import NamedTuple

from explorer.basics.messages import Message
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


class _Operator(NamedTuple):
    """An operator's layouts, and the slot of its mask."""

    layouts: tuple[str, ...]
    mask: int


_TRAINING = _Operator(("BNSD", "BSND", "BSH", "SBH", "TND"), mask=6)
_INFERENCE = _Operator(("BNSD", "BSND", "BSH", "TND"), mask=4)
_PSE, _DROP_MASK = 3, 4
# Inference only.
_QUERY_LENGTHS, _BLOCK_TABLE, _QUERY_ROPE, _SINK = 5, 14, 24, 28
_ANTIQUANT = {12, 13, 17, 18, 19, 20}
# Tensors whose values the case needs. A log has only their shapes.
_FIELD_OF_SLOT = {
    5: "actualSeqQlen",
    6: "actualSeqKvlen",
    10: "postQuant",
    15: "queryPaddingSize",
    16: "kvPaddingSize",
    21: "kvPrefixSize",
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
    return [Part(values, name, Stage.PROBLEM, shared=True)] if values else []


def _infer_problem(known: Values, launch: ParsedLaunch) -> InferredProblem:
    is_inference = "fusedinfer" in launch.operator.lower().replace("_", "")
    operator = _INFERENCE if is_inference else _TRAINING
    problem = _shape_from_operands(known, launch, operator) | known_dtype(known, launch.inputs.get(0))
    options = ("sparseMode", "preTokens", "nextTokens", "innerPrecise", "scaleValue", "keepProb")
    problem |= picked(known, "layout", *_SIZES, *options)
    if "attenMaskExistFlag" in known or launch.inputs:
        problem["hasAttenMask"] = bool(known.get("attenMaskExistFlag", operator.mask in launch.inputs))
    if (mask := launch.inputs.get(operator.mask)) and len(mask.shape) == 4 and math.prod(mask.shape[:2]) > 1:
        problem["attenMaskShapeType"] = int(mask.shape[1] == 1)
    needed, optional = ["layout", *_SIZES, "dtype"], []
    # pseType is logged whether or not there is a pse tensor.
    if known.get("pseExistFlag", _PSE in launch.inputs):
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
    inferred = InferredProblem(problem, needed, optional)
    if is_inference:
        _add_inference_inputs(inferred, launch)
    elif _DROP_MASK in launch.inputs:
        optional.append("keepProb")
    # The tiler launches all cube cores or one for each task, so a chip with just these gets the same tiling.
    if (cores := known.get("numBlocks")) and "cubeCores" not in known:
        inferred.hardware["cubeCores"] = cores
        inferred.notes.append(
            Message("The launch used {cores} cores, so the case sets cubeCores to that number.", cores=cores)
        )
    return inferred


def _add_inference_inputs(inferred: InferredProblem, launch: ParsedLaunch) -> None:
    problem, inputs = inferred.problem, launch.inputs
    problem["path"] = "infer"
    inferred.needed += [name for slot, name in _FIELD_OF_SLOT.items() if slot in inputs and name not in inferred.needed]
    if _SINK in inputs:
        problem["hasSink"] = True
    if (rope := inputs.get(_QUERY_ROPE)) and rope.shape and "D" in problem.get("layout", ""):
        problem["dSizeRope"] = rope.shape[-1]
    elif rope:
        inferred.needed.append("dSizeRope")
    if _BLOCK_TABLE in inputs:
        inferred.optional.append("blockTable")
    if inputs.keys() & _ANTIQUANT:
        inferred.notes.append(
            Message("The launch has quantised keys and values. The case uses the type of Q for them.")
        )


def _shape_from_operands(known: Values, launch: ParsedLaunch, operator: _Operator) -> Values:
    """The sizes under the one layout that all operands allow."""
    if not {0, 1, 2} <= launch.inputs.keys():
        return {}
    shapes = [launch.inputs[slot].shape for slot in range(3)]
    layouts = [known["layout"]] if "layout" in known else list(operator.layouts)
    heads = known.get("headNum", known.get("n2Size", 0) * known.get("gSize", 0))
    if operator is _TRAINING:
        statistics = launch.outputs[0].shape if 0 in launch.outputs else []
        readings = _readings(layouts, shapes, statistics[1] if len(statistics) > 2 else heads, statistics)
    else:
        if _QUERY_LENGTHS not in launch.inputs and "layout" not in known:
            layouts.remove("TND")
        if table := launch.inputs.get(_BLOCK_TABLE):
            return _paged_shape(layouts, shapes, table.shape, heads)
        readings = _readings(layouts, shapes, heads, [])
    return readings[0] if len(readings) == 1 else {}


def _paged_shape(layouts: list[str], shapes: list[list[int]], table: list[int], heads: int) -> Values:
    """A page is [blockSize, N2·D], [N2, blockSize, D], or in Nz [N2, D / 16, blockSize, 16]."""
    query, key, value = shapes
    if len(key) not in (3, 4, 5) or len(value) != len(key) or len(table) != 2 or min(*query, *key, *value, *table) < 1:
        return {}
    rows = key[-2]
    pages = {"blockSize": rows, "paLayoutType": {3: 1, 4: 0, 5: 2}[len(key)], "paBlockNumSum": key[0]}
    widths = [math.prod(shape[1:]) // rows for shape in (key, value)]
    readings = []
    for layout in (layout for layout in layouts if len(layout) == len(query)):
        axes = dict(zip(layout, query, strict=True))
        sizes = axes | {"B": table[0], "S": table[1] * rows}
        if "H" in axes:
            fits = axes["H"] % widths[0] == 0
            count = heads or (axes["H"] // widths[0] * key[1] if len(key) > 3 else 0)
            caches = [[(sizes | {"H": width})[axis] for axis in layout] for width in widths]
        else:
            count, key_heads = heads, max(widths[0] // axes["D"], 1)
            fits = len(key) == 3 or key[1] == key_heads
            caches = [
                [(sizes | {"N": key_heads, "D": width // key_heads})[axis] for axis in layout] for width in widths
            ]
        # The pages of a batch stand for the contiguous tensor that they hold.
        readings += _readings([layout], [query, *caches], count, []) if fits else []
    return pages | (readings[0] if len(readings) == 1 else {})


def _readings(layouts: list[str], shapes: list[list[int]], heads: int, statistics: list[int]) -> list[Values]:
    """The sizes under each layout that Q, K, V and the softmax statistics allow. `heads` is 0 if it is unknown."""
    readings = []
    for layout in layouts:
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
    return readings


LOG_FORMAT = LogFormat(
    operators=("FlashAttentionScore", "FlashAttentionVarLenScore", "FusedInferAttentionScore"),
    parse_message=_parse_message,
    cues=_CUES,
    rank=3,
    infer_problem=_infer_problem,
    non_shape_fields=("sparseMode",),
)
