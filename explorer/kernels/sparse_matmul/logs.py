"""Sparse4to2QuantMatmul in logs and in tables of unit tests."""

import math
from collections.abc import Iterator

from explorer.basics.parsing import parse_bool
from explorer.hardware.structs import Values
from explorer.kernels.sparse_matmul.fields import STRUCT
from explorer.readers.logs.formats import LogFormat, Part, Row, Stage, UnitTestTable
from explorer.readers.logs.named_values import bracketed_fields, colon_fields
from explorer.readers.logs.parsed_launch import ParsedLaunch, whole_numbers
from explorer.readers.logs.problems import InferredProblem, picked

_FIELD_NAMES = {name.lower(): name for name in STRUCT.layout.names or ()}
_FIELD_NAMES |= {"msize": "M", "nsize": "N", "ksize": "Ka"}


def _parse_message(message: str) -> list[Part]:
    if "MKN[" in message:
        bracketed = bracketed_fields(message)
        values: Values = dict(zip(("M", "Ka", "N"), whole_numbers(bracketed.get("MKN", "")), strict=False))
        values |= {"hasBias": bracketed["bias"] in ("true", "1")} if "bias" in bracketed else {}
        return [Part(values, "params", Stage.PROBLEM, shared=True)]
    if "Basic tiling" in message and "m_size" in message:
        fields = colon_fields(message).items()
        values = {_FIELD_NAMES.get(name.replace("_", "").lower(), name): value for name, value in fields}
        return [Part(values, shared=True)]
    return []


def _read_test_row(row: Row) -> Iterator[tuple[str, object]]:
    if row.get("x1format"):
        yield "x1Format", "NZ" if "NZ" in row["x1format"].upper() else "ND"
    if row.get("biasflag"):
        yield "hasBias", parse_bool(row["biasflag"].removesuffix(".0"))


def _infer_problem(known: Values, launch: ParsedLaunch) -> InferredProblem:
    problem = picked(known, "M", "N", "Ka", "weightScaleDim")
    problem |= {"hasBias": bool(known["isBias"])} if "isBias" in known else {}
    x, weight, scale, y = (*map(launch.inputs.get, (0, 1, 4)), launch.outputs.get(0))
    # A shape in fractals is padded, so only shapes of two axes are exact.
    if weight and len(weight.shape) == 2:
        problem["N"] = weight.shape[0]
    elif scale and math.prod(scale.shape) > 1:
        problem["N"] = math.prod(scale.shape)
    if y and len(y.shape) == 2:
        problem["M"], problem["N"] = y.shape
    if x:
        problem |= {"x1Format": "NZ" if "NZ" in x.format else "ND", "hasBias": 5 in launch.inputs}
        problem |= dict(zip(("M", "Ka"), x.shape, strict=True)) if len(x.shape) == 2 else {}
    if scale:
        problem["weightScaleDim"] = math.prod(scale.shape)
    problem |= picked(launch.stated, "M", "N", "Ka", "hasBias", "x1Format")
    if problem.get("weightScaleDim") != 1:
        problem.pop("weightScaleDim", None)
    return InferredProblem(problem, ["M", "N", "Ka"], ["hasBias", "x1Format"])


LOG_FORMAT = LogFormat(
    operators=("Sparse4to2QuantMatmul", "SparseMatmul"),
    parse_message=_parse_message,
    cues=("MKN[", "Basic tiling"),
    rank=2,
    test_table=UnitTestTable({"m": "M", "k": "Ka", "n": "N"}, {"corenum": "cubeCores"}, _read_test_row),
    infer_problem=_infer_problem,
)
