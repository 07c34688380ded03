"""What differs between two cases of one kernel."""

import math
import threading
from collections.abc import Mapping
from dataclasses import asdict
from itertools import zip_longest
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
from cachetools import cached

from explorer.analysis.metrics import METRICS, figures_of
from explorer.analysis.ranking import BY_IMPORTANCE, gains
from explorer.basics.messages import Message, tr
from explorer.core.findings import errors_in
from explorer.planning.plan import Plan

_MOST_LINES = 4
# A pinned plan is compared again after each change of the other one.
_figures_of = cached(WeakKeyDictionary(), key=lambda plan: plan, lock=threading.Lock())(figures_of)


def _flat(fields: Mapping[str, Any], path: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in fields.items():
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            value = dict(enumerate(value))
        found |= _flat(value, f"{path}.{name}") if isinstance(value, Mapping) else {f"{path}.{name}": value}
    return found


def _fields(plan: Plan[Any]) -> dict[str, Any]:
    hardware = {
        name: value for name, value in asdict(plan.hardware).items() if name in ("chip", *plan.kernel.hardware_fields)
    }
    sections = {"problem": plan.problem.model_dump(), "hardware": hardware, "tiling": plan.tiling}
    formulas = _flat({**plan.log.blocks.formulas.built_in, **plan.case.formulas}, "formulas")
    return {name: value for path, fields in sections.items() for name, value in _flat(fields, path).items()} | formulas


def _differing_part(a: Any, b: Any) -> tuple[Any, Any]:
    """Of two long texts, such as source files, the first line that differs, with its number."""
    if not (isinstance(a, str) and isinstance(b, str) and max(a.count("\n"), b.count("\n")) > _MOST_LINES):
        return a, b
    pairs = enumerate(zip_longest(a.split("\n"), b.split("\n")), 1)
    number, lines = next((number, lines) for number, lines in pairs if lines[0] != lines[1])
    first, second = (None if line is None else f"{number}: {line.strip()}" for line in lines)
    return first, second


def differing_fields(first: Plan[Any], second: Plan[Any]) -> pd.DataFrame:
    """Columns `field`, `A` and `B`. Derived fields count too; one that a plan lacks is None."""
    a, b = _fields(first), _fields(second)
    rows = [(name, *_differing_part(a.get(name), b.get(name))) for name in a | b if a.get(name) != b.get(name)]
    return pd.DataFrame(rows, columns=["field", "A", "B"], dtype=object)


def tensors_of(plan: Plan[Any]) -> dict[str, object]:
    buffers = plan.log.buffers.values()
    return {buffer.name: (buffer.shape, buffer.dtype) for buffer in buffers if buffer.role in ("input", "output")}


def why_not_ranked(first: Plan[Any], second: Plan[Any]) -> Message | None:
    """One case is better than another only if both do the same work, and do it right."""
    # A kernel without tiling fields has its tiling inside the problem, so only its tensors say what the work is.
    if first.kernel.tiling.model_fields:
        a, b = (_flat(plan.problem.model_dump(), "problem") for plan in (first, second))
    else:
        a, b = tensors_of(first), tensors_of(second)
    if names := [name for name in a | b if a.get(name) != b.get(name)]:
        return Message("A and B are not ranked, because their problems differ in {names}.", names=", ".join(names[:8]))
    faulty = [side for side, plan in zip("AB", (first, second), strict=True) if errors_in(plan.check())]
    if len(faulty) == 2:
        return Message("A and B are not ranked, because both have errors.")
    return Message("A and B are not ranked, because {side} has errors.", side=faulty[0]) if faulty else None


def compared_metrics(first: Plan[Any], second: Plan[Any]) -> pd.DataFrame:
    """Columns `figure`, `A`, `B` and, if the two can be ranked, `better`, as text."""
    a, b = _figures_of(first), _figures_of(second)
    better = dict.fromkeys(gains(a, b), "A") | dict.fromkeys(gains(b, a), "B")
    rows = []
    for name in BY_IMPORTANCE:
        if not (math.isnan(a[name]) and math.isnan(b[name])):
            metric = METRICS[name]
            texts = [metric.text(side[name]).render() for side in (a, b)]
            rows.append((metric.title.render(), *texts, tr("equal") if texts[0] == texts[1] else better.get(name, "")))
    frame = pd.DataFrame(rows, columns=["figure", "A", "B", "better"])
    return frame.drop(columns="better") if why_not_ranked(first, second) else frame
