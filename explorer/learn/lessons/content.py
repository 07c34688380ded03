"""The lessons in data/lessons.toml: their cases, their figures, and the answers that the engine computes."""

import copy
import tomllib
from dataclasses import dataclass, field
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import Message, verbatim
from explorer.basics.paths import DATA
from explorer.kernels.instruction.definition import InstructionCopy
from explorer.kernels.layout.calculator import explain_offset
from explorer.kernels.layout.definition import Packing
from explorer.kernels.layout.figures.pairs import Look, matrix_and_memory
from explorer.planning.plan import Plan
from explorer.views.assignment import block_map
from explorer.views.copies import memory_figure

Case = dict[str, Any]
_HEIGHT = 520


class Answer(NamedTuple):
    """The right number for a lesson's question, and how it is reached."""

    value: int
    working: Message


@dataclass(frozen=True)
class Lesson:
    """One lesson: a text, a picture with several settings, and a question.

    The settings are `case` with each option of `knob`, or else its `stages`. `onward` is a further case to open.
    """

    title: str
    text: str
    question: str
    ask: dict[str, Any]
    case: Case = field(default_factory=dict)
    knob: dict[str, Any] = field(default_factory=dict)
    stages: dict[str, Case] = field(default_factory=dict)
    onward: Case = field(default_factory=dict)

    @property
    def knob_name(self) -> str:
        return self.knob.get("field", "trip").rpartition(".")[2]

    @property
    def settings(self) -> dict[str, Case]:
        settings = dict(self.stages)
        for option in self.knob.get("options", ()):
            settings[str(option)] = case = copy.deepcopy(self.case)
            reduce(dict.__getitem__, self.knob["field"].split(".")[:-1], case)[self.knob_name] = option
        return settings

    @property
    def first_setting(self) -> str:
        return next(name for name, case in self.settings.items() if self.stages or case == self.case)


@cache
def lessons() -> dict[str, Lesson]:
    entries = tomllib.loads((DATA / "lessons.toml").read_text(encoding="utf-8"))
    return {name: Lesson(**entry) for name, entry in entries.items()}


def figures(plan: Plan[Any]) -> list[go.Figure]:
    if isinstance(plan.definition, Packing):
        drawn = list(matrix_and_memory(plan.definition.layout, Look(numbers="none", height=_HEIGHT)))
    elif isinstance(plan.definition, InstructionCopy):
        drawn = [memory_figure(plan.definition, name, height=_HEIGHT) for name in ("src", "dst")]
    else:
        drawn = [block_map(plan.log, colour, height=_HEIGHT) for colour in ("core", "step")]
    return [figure.update_layout(meta=figure.layout.meta | {"zoom": False, "pick": None}) for figure in drawn]


def answer(ask: dict[str, Any], plan: Plan[Any]) -> Answer:
    definition, blocks = plan.definition, plan.log.blocks
    if isinstance(definition, Packing):
        layout, (row, column) = definition.layout, ask["offset"]
        return Answer(layout.offset(row, column), explain_offset(layout, row, column, definition.dtype.bits))
    if isinstance(definition, InstructionCopy):
        landed = definition.source_map()
        if "destination" in ask:
            place = int(np.flatnonzero(landed == ask["destination"])[0])
            return Answer(place, verbatim(f"{definition.call.text()}\ndst[{place}] ← src[{ask['destination']}]"))
        data, zeros, stale = (int(part.sum()) for part in (landed >= 0, landed == -2, landed == -1))
        working = Message(
            "{total} elements - {data} of data - {zeros} zeros = {stale}",
            total=landed.size,
            data=data,
            zeros=zeros,
            stale=stale,
        )
        return Answer(stale, working)
    name, block = ask["column"], (ask["core"], ask["step"])
    return Answer(int(blocks.table[name][blocks.row_of(*block)]), verbatim(f"{name} = {plan.explain(name, *block)}"))
