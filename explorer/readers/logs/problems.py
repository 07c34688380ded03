"""Work out each kernel's problem from what a file says and what the user adds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from explorer.hardware.dtypes import DTYPES
from explorer.hardware.structs import Values
from explorer.instructions.helpers import HELPERS
from explorer.kernels.attention_update.fields import EMPTY_KEY, WITH_LSE_KEY, WITHOUT_LSE_KEY
from explorer.readers.logs.parsed_launch import Operand, ParsedLaunch


@dataclass
class InferredProblem:
    """`needed` must be in `problem` before it is planned; `optional` has a default that may be wrong for the launch.

    `derived` holds figures that follow from the file and are not fields of the problem.
    """

    problem: Values
    needed: list[str]
    optional: list[str] = field(default_factory=list)
    derived: Values = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def _picked(known: Values, *names: str) -> Values:
    return {name: known[name] for name in names if name in known}


def _dtype(known: Values, tensor: Operand | None) -> Values:
    return _picked(known, "dtype") or ({"dtype": tensor.dtype} if tensor and tensor.dtype else {})


def _attention_update(known: Values, evidence: ParsedLaunch) -> InferredProblem:
    problem = _picked(known, "sp", "d")
    if {"usedCoreNum", "perCoreCount", "lastCoreCount"} <= known.keys():
        problem["bsh"] = (known["usedCoreNum"] - 1) * known["perCoreCount"] + known["lastCoreCount"]
    # The inputs are sp tensors of lse, then sp of go.
    go = evidence.inputs[max(evidence.inputs)] if len(evidence.inputs) > 1 else None
    if go and go.shape:
        problem |= {"sp": len(evidence.inputs) // 2, "bsh": math.prod(go.shape[:-1]), "d": go.shape[-1]}
    if known.get("tilingKey") in (WITH_LSE_KEY, WITHOUT_LSE_KEY):
        problem["updateType"] = known["tilingKey"] - WITHOUT_LSE_KEY
    elif known.get("tilingKey") == EMPTY_KEY:
        problem["bsh"] = 0
    elif evidence.outputs:
        problem["updateType"] = int(1 in evidence.outputs and math.prod(evidence.outputs[1].shape) > 0)
    return InferredProblem(problem | _dtype(known, go), ["bsh", "d", "sp", "dtype"], ["updateType"])


def _sparse_matmul(known: Values, evidence: ParsedLaunch) -> InferredProblem:
    problem = _picked(known, "M", "N", "Ka", "weightScaleDim")
    problem |= {"hasBias": bool(known["isBias"])} if "isBias" in known else {}
    x, weight, scale, y = (*map(evidence.inputs.get, (0, 1, 4)), evidence.outputs.get(0))
    # A shape in fractals is padded, so only shapes of two axes are exact.
    if weight and len(weight.shape) == 2:
        problem["N"] = weight.shape[0]
    elif scale and math.prod(scale.shape) > 1:
        problem["N"] = math.prod(scale.shape)
    if y and len(y.shape) == 2:
        problem["M"], problem["N"] = y.shape
    if x:
        problem |= {"x1Format": "NZ" if "NZ" in x.format else "ND", "hasBias": 5 in evidence.inputs}
        problem |= dict(zip(("M", "Ka"), x.shape, strict=True)) if len(x.shape) == 2 else {}
    if scale:
        problem["weightScaleDim"] = math.prod(scale.shape)
    problem |= _picked(evidence.stated, "M", "N", "Ka", "hasBias", "x1Format")
    if problem.get("weightScaleDim") != 1:
        problem.pop("weightScaleDim", None)
    return InferredProblem(problem, ["M", "N", "Ka"], ["hasBias", "x1Format"])


def _slice(known: Values, evidence: ParsedLaunch) -> InferredProblem:
    x, y = evidence.inputs.get(0), evidence.outputs.get(0)
    sketch = InferredProblem(_dtype(known, x), ["shape", "offsets", "size", "dtype"])
    window = _small_window(known, sketch) if "lastOneOutputDim" in known else _merged_window(known)
    if known.get("tilingKey") in (100, 150) and (row := (window.get("outputShape") or [0])[-1]) > 0:
        width, rest = divmod(known.get("blockLen", 0), row)
        sketch.derived |= {"elementBytes": width} if width in (1, 2, 4, 8) and not rest else {}
    sketch.derived |= window
    if evidence.named.get("tilingKey") == 300 and "tilingKey" not in evidence.decoded:
        sketch.notes.append("Keys 300 and 301 print the same struct name; 300 is taken.")
    if "isBeginConst" in known:
        sketch.problem["isBeginConst"] = bool(known["isBeginConst"])
    if not known.get("isBeginConst", True):
        window.pop("begin", None)
    if (dtype := sketch.problem.get("dtype")) and DTYPES[dtype].bits == 4:
        # The tiler counts the last axis of an fp4 tensor in bytes.
        window = {name: [*axes[:-1], 2 * axes[-1]] for name, axes in window.items() if axes}
    if x and y and len(window.get("outputShape", x.shape)) == len(x.shape):
        window |= {"inputShape": x.shape, "outputShape": y.shape}
        sketch.derived = {"inputShape": x.shape, "outputShape": y.shape} | sketch.derived
    elif x and "inputShape" not in window and y:
        window = {"inputShape": x.shape, "outputShape": y.shape}
    elif x and "inputShape" in window:
        sketch.notes.append(f"x is {x.shape}; the case has the tiler's merged axes.")
    names = {"inputShape": "shape", "begin": "offsets", "outputShape": "size"}
    sketch.problem |= {names[name]: axes for name, axes in window.items()}
    return sketch


def _merged_window(known: Values) -> Values:
    window = _picked(known, "inputShape", "begin", "outputShape")
    steps = known.get("inputSteps")
    if "inputShape" not in window and steps and min(steps) > 0:
        window["inputShape"] = [outer // inner for outer, inner in zip(steps, [*steps[1:], 1], strict=True)]
    return window


def _small_window(known: Values, sketch: InferredProblem) -> Values:
    """Key 400 holds no shape. Its main cores take blkFactor rows, and the others one fewer."""
    fields = _picked(known, "realCoreNum", "mainCoreNum", "blkFactor", "lastOneInputDim", "lastOneDimOffset")
    if "inputShape" in known or len(fields) < 5:
        return _merged_window(known)
    cores, main_cores, share, pitch, first = fields.values()
    rows = cores * (share - 1) + main_cores
    sketch.notes.append("Key 400 does not record the rows of x; it is taken to have as many as y.")
    return {"inputShape": [rows, pitch], "begin": [0, first], "outputShape": [rows, known["lastOneOutputDim"]]}


def _flash_attention(known: Values, evidence: ParsedLaunch) -> InferredProblem:
    problem = _attention_shape(known, evidence) | _dtype(known, evidence.inputs.get(0))
    sizes = ("bSize", "n2Size", "gSize", "s1Size", "s2Size", "dSize")
    options = ("sparseMode", "preTokens", "nextTokens", "innerPrecise", "scaleValue", "keepProb")
    problem |= _picked(known, "layout", *sizes, *options)
    if "attenMaskExistFlag" in known or evidence.inputs:
        problem["hasAttenMask"] = bool(known.get("attenMaskExistFlag", 6 in evidence.inputs))
    if (mask := evidence.inputs.get(6)) and len(mask.shape) == 4 and math.prod(mask.shape[:2]) > 1:
        problem["attenMaskShapeType"] = int(mask.shape[1] == 1)
    needed, optional = ["layout", *sizes, "dtype"], []
    # pseType is logged whether or not there is a pse tensor.
    if known.get("pseExistFlag", 3 in evidence.inputs):
        problem |= _picked(known, "pseType")
        needed.append("pseType")
    if problem.get("hasAttenMask", True):
        needed += ["sparseMode", *["prefix"] * (problem.get("sparseMode") in (5, 6))]
        optional += ["preTokens", "nextTokens"]
    if problem.get("layout") == "TND":
        padded = ("bSize", "s1Size", "s2Size")
        problem = {name: value for name, value in problem.items() if name not in padded}
        needed = [name for name in needed if name not in padded] + ["actualSeqQlen", "actualSeqKvlen"]
    if evidence.inputs and "layout" not in problem:
        needed = [name for name in needed if name not in sizes]  # the layout will settle them
    return InferredProblem(problem, needed, optional + ["keepProb"] * (4 in evidence.inputs))


def _attention_shape(known: Values, evidence: ParsedLaunch) -> Values:
    """The sizes under the one layout that Q, K, V and the softmax statistics all allow."""
    if not {0, 1, 2} <= evidence.inputs.keys():
        return {}
    shapes = [evidence.inputs[slot].shape for slot in range(3)]
    statistics = evidence.outputs[0].shape if 0 in evidence.outputs else []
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


def _instruction(known: Values, evidence: ParsedLaunch) -> InferredProblem:
    """The arguments stay flat here; a case nests them under `params`."""
    helper = HELPERS[known["op"]]
    needed = [parameter.name for parameter in helper.parameters if parameter.default is None]
    problem = _picked(known, "op", *(parameter.name for parameter in helper.parameters))
    return InferredProblem(problem, needed + ["dtype"] * (not helper.half_only))


SKETCHERS: dict[str, Callable[[Values, ParsedLaunch], InferredProblem]] = {
    "attention_update": _attention_update,
    "sparse_matmul": _sparse_matmul,
    "slice": _slice,
    "flash_attention": _flash_attention,
    "instruction": _instruction,
}
