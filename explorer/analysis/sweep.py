"""Plan a case for every value of one or two fields."""

import contextlib
import copy
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.metrics import METRICS, figures_of
from explorer.analysis.ranking import unbeaten
from explorer.analysis.variables import Variable, parse_values, variable_named, with_values
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.cases.document import CaseSource
from explorer.core.running.machine import Progress
from explorer.planning.plan import Plan
from explorer.planning.registry import plan

MAX_CELLS = 2500
MAX_SWEPT_BLOCKS = 60_000_000
LEGAL, ILLEGAL, REFUSED, NOT_TRIED = "legal", "illegal", "refused", "not tried"
# Scripts may read the CSV by position, so a new column goes at the end.
_FIRST_FIGURES = ("balance", "traffic", "padding", "copies", "burst", "fill", "gmBytes", "cores", "blocks")
_OWN_COLUMNS = list(dict.fromkeys(["status", "rule", *_FIRST_FIGURES, "host", "unbeaten", *METRICS]))


def column_name(variable: Variable) -> str:
    """A user's constant may be called like one of the result's own columns."""
    return f"problem.{variable.name}" if variable.name in _OWN_COLUMNS else variable.name


def sweep(case: CaseSource, fields: Mapping[str, object], *, progress: Progress | None = None) -> pd.DataFrame:
    """A row per combination: the fields, `status`, the `rule` that it breaks, the figures, `host` and `unbeaten`.

    `fields` gives the values of one or two fields as a list, a `range`, or text such as '16..256:16'.
    """
    planned = plan(case)
    if not 1 <= len(fields) <= 2:
        raise CaseError("fields", Message("give the values of one or two fields"))
    axes = {
        variable_named(planned, name, "fields"): parse_values(given, f"fields.{name}") for name, given in fields.items()
    }
    if len(axes) < len(fields):
        raise CaseError("fields", Message("the two fields are the same"))
    if (count := math.prod(map(len, axes.values()))) > MAX_CELLS:
        raise CaseError(
            "fields", Message("this sweep has {count:,} cells; the limit is {limit:,}", count=count, limit=MAX_CELLS)
        )
    rows, blocks = [], 0.0
    for values in itertools.product(*axes.values()):
        row = dict(zip(map(column_name, axes), values, strict=True))
        rows.append(
            row
            | _cell(with_values(planned.clean_case, dict(zip(axes, values, strict=True))), MAX_SWEPT_BLOCKS - blocks)
        )
        blocks += rows[-1].get("blocks", 0)
        if progress:
            progress(len(rows) / count)
    frame = pd.DataFrame(rows, columns=[*map(column_name, axes), "status", "rule", *METRICS])
    # A column of strings would drop the templates of the messages.
    frame["rule"] = pd.Series([row["rule"] for row in rows], dtype=object)
    frame["host"] = frame["unbeaten"] = False
    # Only cells with the same problem and chip compete with each other.
    settings = [variable for variable in axes if not _is_tiling(variable)]
    groups = frame.groupby([column_name(variable) for variable in settings]) if settings else [((), frame)]
    for fixed, cells in groups:
        setting = with_values(planned.clean_case, dict(zip(settings, np.array(fixed, np.int64).tolist(), strict=True)))
        choice = host_choice(setting, [variable for variable in axes if variable.path[0] == "tiling"])
        frame.loc[cells.index, "host"] = bool(choice) and (cells[list(choice)] == pd.Series(choice)).all(axis=1)
        if len(settings) < len(axes):
            legal = cells.index[cells["status"] == LEGAL]
            frame.loc[legal, "unbeaten"] = unbeaten([rows[number] for number in legal])
    return frame[[*map(column_name, axes), *_OWN_COLUMNS]]


def _is_tiling(variable: Variable) -> bool:
    """Which of a custom kernel's constants are sizes is not known, so all count as tiling."""
    return variable.path[0] == "tiling" or variable.path[1] == "constants"


def _cell(case: Mapping[str, Any], blocks_left: float) -> dict[str, Any]:
    limit = Message("A sweep counts at most {limit:,} blocks in all.", limit=MAX_SWEPT_BLOCKS)
    not_tried = {"status": NOT_TRIED, "rule": limit}
    if blocks_left <= 0:
        return not_tried
    try:
        planned = plan(case)
        if planned.log.blocks.count > blocks_left:
            return not_tried
        errors = [finding for finding in planned.check() if finding.severity == "error"]
        rule = Message("{kind}: {reason}", kind=errors[0].kind, reason=errors[0].message) if errors else ""
        return {"status": ILLEGAL if errors else LEGAL, "rule": rule, **figures_of(planned)}
    except CaseError as refusal:
        return {"status": REFUSED, "rule": refusal.message}


def host_choice(case: Mapping[str, Any], variables: Sequence[Variable]) -> dict[str, int]:
    """What the host tiler, or the kernel's default, gives these fields when the case leaves them open."""
    tiling = copy.deepcopy(case.get("tiling", {}))
    for variable in variables:
        _section_of(variable, tiling).pop(variable.path[-1], None)
    with contextlib.suppress(CaseError):
        chosen: Plan[Any] = plan({**case, "tiling": tiling})
        values = {column_name(one): _section_of(one, chosen.tiling).get(one.path[-1]) for one in variables}
        return {name: value for name, value in values.items() if value is not None}
    return {}


def _section_of(variable: Variable, tiling: dict[Any, Any]) -> dict[Any, Any]:
    """The tiling itself, or the nested struct that holds the field."""
    for name in variable.path[1:-1]:
        tiling = tiling.get(name, {})
    return tiling


def as_csv(cells: pd.DataFrame) -> str:
    return cells.to_csv(index=False, lineterminator="\n", float_format="%.15g")
