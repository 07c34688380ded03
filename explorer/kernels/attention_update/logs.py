"""AttentionUpdate in logs: its tiler prints one field in each message."""

import math
import re

from explorer.hardware.structs import Values
from explorer.kernels.attention_update.fields import EMPTY_KEY, FIELDS, WITH_LSE_KEY, WITHOUT_LSE_KEY
from explorer.readers.logs.formats import LogFormat, Part
from explorer.readers.logs.parsed_launch import ParsedLaunch
from explorer.readers.logs.problems import InferredProblem, known_dtype, picked

_FIELD = re.compile(rf"\b({'|'.join(FIELDS)}) ?:\s{{0,8}}(\d{{1,20}})\b")


def _parse_message(message: str) -> list[Part]:
    if not _FIELD.match(message):
        return []
    fields = _FIELD.findall(message.replace("\\n", " "))
    return [Part({name: int(value)}, name, shared=True, continues=name != "sp") for name, value in fields]


def _infer_problem(known: Values, launch: ParsedLaunch) -> InferredProblem:
    problem = picked(known, "sp", "d")
    if {"usedCoreNum", "perCoreCount", "lastCoreCount"} <= known.keys():
        problem["bsh"] = (known["usedCoreNum"] - 1) * known["perCoreCount"] + known["lastCoreCount"]
    # The inputs are sp tensors of lse, then sp of go.
    go = launch.inputs[max(launch.inputs)] if len(launch.inputs) > 1 else None
    if go and go.shape:
        problem |= {"sp": len(launch.inputs) // 2, "bsh": math.prod(go.shape[:-1]), "d": go.shape[-1]}
    if known.get("tilingKey") in (WITH_LSE_KEY, WITHOUT_LSE_KEY):
        problem["updateType"] = known["tilingKey"] - WITHOUT_LSE_KEY
    elif known.get("tilingKey") == EMPTY_KEY:
        problem["bsh"] = 0
    elif launch.outputs:
        problem["updateType"] = int(1 in launch.outputs and math.prod(launch.outputs[1].shape) > 0)
    return InferredProblem(problem | known_dtype(known, go), ["bsh", "d", "sp", "dtype"], ["updateType"])


LOG_FORMAT = LogFormat(
    operators=("AttentionUpdate",),
    parse_message=_parse_message,
    cues=("sp:", "d:", "sp :", "d :", "Core", "bshInLoop"),
    rank=4,
    common_names=frozenset({"sp", "d"}),
    infer_problem=_infer_problem,
)
