"""Plan a case for every value of one or two fields, and for each of a list of shapes."""

import contextlib
import copy
import itertools
import math
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.advice import advice, cells_by_label
from explorer.analysis.compare import tensors_of
from explorer.analysis.measured import TIME_COLUMNS, with_times
from explorer.analysis.metrics import METRICS, figures_of
from explorer.analysis.ranking import unbeaten
from explorer.analysis.shapes import Shapes, load_shapes
from explorer.analysis.variables import Variable, parse_values, variable_named, variables_of, with_values
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Series
from explorer.core.cases.document import CaseSource, read_file
from explorer.core.findings import Finding, errors_in
from explorer.core.running.machine import Progress
from explorer.planning.plan import Plan
from explorer.planning.registry import plan
from explorer.readers.timings import MAX_TABLE_BYTES

MAX_CELLS = 2500
MAX_SWEPT_BLOCKS = 60_000_000
LEGAL, ILLEGAL, REFUSED, NOT_TRIED = "legal", "illegal", "refused", "not tried"
# Scripts may read the CSV by position, so a new column goes at the end.
_FIRST_FIGURES = ("balance", "traffic", "padding", "copies", "burst", "fill", "gmBytes", "cores", "blocks")
_OWN_COLUMNS = list(dict.fromkeys(["status", "rule", *_FIRST_FIGURES, "host", "unbeaten", *METRICS, "warning"]))


def column_name(variable: Variable) -> str:
    """A user's constant may be called like one of the result's own columns."""
    return f"problem.{variable.name}" if variable.name in _OWN_COLUMNS + TIME_COLUMNS else variable.name


def sweep(
    case: CaseSource,
    fields: Mapping[str, object] | None = None,
    *,
    shapes: Shapes | None = None,
    times: str | os.PathLike[str] | None = None,
    repeats: int | None = None,
    operator: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A row per combination: the fields, `status`, the broken `rule`, the metrics, `host`, `unbeaten` and `warning`.

    `fields` gives the values of one or two fields as a list, a `range`, or text such as '16..256:16'. They are tried
    for each of `shapes`. `times` is the path of a profiler table; `with_times` describes `repeats` and `operator`.
    If only tiling fields vary, `attrs["advice"]` says which cell to try first and why.
    """
    planned, fields = plan(case), fields or {}
    if len(fields) > 2 or (not fields and shapes is None):
        raise CaseError("fields", Message("give values for one or two fields, or give a list of shapes"))
    table = None if times is None else read_file(times, MAX_TABLE_BYTES, "times")
    if table is None and (repeats is not None or operator):
        raise CaseError("times", Message("is required when repeats or operator is given"))
    listed = [{}] if shapes is None else load_shapes(shapes)
    axes = [variable_named(planned, name, "shapes") for name in listed[0]]
    axes += [variable_named(planned, name, "fields") for name in fields]
    if len(set(axes)) < len(axes):
        raise CaseError("fields", Message("the same field is given twice"))
    ranges = [parse_values(given, f"fields.{name}") for name, given in fields.items()]
    if (count := len(listed) * math.prod(map(len, ranges))) > MAX_CELLS:
        raise CaseError(
            "fields",
            Message("this sweep has {count:,} cells, but the limit is {limit:,}", count=count, limit=MAX_CELLS),
        )
    distinct = dict.fromkeys(tuple(shape.values()) for shape in listed)
    if any(abs(value) >= 2**62 for shape in distinct for value in shape):
        raise CaseError("shapes", Message("values must be less than 2^62"))
    combinations = [(*shape, *values) for shape in distinct for values in itertools.product(*ranges)]
    cells = _swept(planned, axes, combinations, progress)
    cells.attrs["shapeFields"] = [column_name(variable) for variable in axes[: len(listed[0])]]
    cells.attrs["advice"] = Series("\n", advice_on(planned, cells))
    return cells if table is None else with_times(cells, legal_cases(planned, cells), table, repeats, operator)


def swept_fields(cells: pd.DataFrame) -> list[str]:
    return list(cells.columns[: list(cells.columns).index("status")])


def advice_on(planned: Plan[Any], cells: pd.DataFrame) -> list[Message]:
    """Nothing unless all cells have the same problem and chip, and one is legal."""
    if not cells.attrs["isOneProblem"]:
        return []
    legal = {label: cell for label, cell in cells_by_label(cells).items() if cell["status"] == LEGAL}
    return advice(legal, swept_fields(cells), planned.kernel.has_host_tiler)


def case_of(planned: Plan[Any], cells: pd.DataFrame, label: int) -> dict[str, Any]:
    """The case of one row of a sweep of `planned`."""
    by_column = {column_name(variable): variable for variable in variables_of(planned).values()}
    values = {by_column[name]: int(cells[name][label]) for name in swept_fields(cells)}
    return with_values(planned.clean_case, values)


def legal_cases(planned: Plan[Any], cells: pd.DataFrame) -> dict[Hashable, dict[str, Any]]:
    return {label: case_of(planned, cells, label) for label in cells.index[cells["status"] == LEGAL]}


def every_shape_has_a_legal_cell(cells: pd.DataFrame) -> bool:
    legal = cells["status"] == LEGAL
    keys = [cells[name] for name in cells.attrs["shapeFields"]]
    return bool(legal.groupby(keys).any().all() if keys else legal.any())


def _swept(
    planned: Plan[Any], axes: Sequence[Variable], combinations: Sequence[tuple[int, ...]], progress: Progress | None
) -> pd.DataFrame:
    rows, blocks = [], 0.0
    for values in combinations:
        case = with_values(planned.clean_case, dict(zip(axes, values, strict=True)))
        rows.append(dict(zip(map(column_name, axes), values, strict=True)) | _cell(case, MAX_SWEPT_BLOCKS - blocks))
        blocks += rows[-1].get("blocks", 0)
        if progress:
            progress(len(rows) / len(combinations))
    frame = pd.DataFrame(rows, columns=[*map(column_name, axes), "status", "rule", *METRICS])
    # A column of strings would drop the templates of the messages.
    for column in ("rule", "warning"):
        frame[column] = pd.Series([row.get(column, "") for row in rows], dtype=object)
    frame["host"] = frame["unbeaten"] = False
    # Only cells with the same problem and chip compete with each other.
    settings = [variable for variable in axes if not is_tiling(variable)]
    groups = frame.groupby([column_name(variable) for variable in settings]) if settings else [((), frame)]
    for fixed, cells in groups:
        setting = with_values(planned.clean_case, dict(zip(settings, np.array(fixed, np.int64).tolist(), strict=True)))
        choice = host_choice(setting, [variable for variable in axes if variable.path[0] == "tiling"])
        frame.loc[cells.index, "host"] = bool(choice) and (cells[list(choice)] == pd.Series(choice)).all(axis=1)
        if len(settings) < len(axes):
            legal = cells.index[cells["status"] == LEGAL]
            # A custom kernel's constant may be a size, and a smaller problem is not a better tiling.
            for tensors in {rows[number]["tensors"] for number in legal}:
                warned = {number: rows[number]["warned"] for number in legal if rows[number]["tensors"] == tensors}
                rivals = _without_new_warnings(warned, frame["host"])
                frame.loc[rivals, "unbeaten"] = unbeaten([rows[number] for number in rivals])
    frame = frame[[*map(column_name, axes), *_OWN_COLUMNS]]
    frame.attrs["settingFields"] = [column_name(variable) for variable in settings]
    frame.attrs["isOneProblem"] = not settings and len({row["tensors"] for row in rows if row["status"] == LEGAL}) == 1
    return frame


def _without_new_warnings(warned: Mapping[int, set[object]], is_host: pd.Series) -> list[int]:
    """The cells that have only the warnings of the host's cell, or else those of all cells. All, if there is none."""
    hosts = [causes for number, causes in warned.items() if is_host[number]] or list(warned.values())
    accepted = set.intersection(*hosts) if hosts else set()
    return [number for number, causes in warned.items() if causes <= accepted] or list(warned)


def is_tiling(variable: Variable) -> bool:
    """Which of a custom kernel's constants are sizes is not known, so all count as tiling."""
    return variable.path[0] == "tiling" or variable.path[1] == "constants"


def _cell(case: Mapping[str, Any], blocks_left: float) -> dict[str, Any]:
    limit = Message("A sweep can count at most {limit:,} tiles in total.", limit=MAX_SWEPT_BLOCKS)
    not_tried = {"status": NOT_TRIED, "rule": limit}
    if blocks_left <= 0:
        return not_tried
    try:
        planned = plan(case)
        if planned.log.blocks.count > blocks_left:
            return not_tried
        errors = errors_in(planned.check())
        warnings = [one for one in planned.check() if one.severity != "error" and one.kind != "not-checked"]
        return {
            "status": ILLEGAL if errors else LEGAL,
            "rule": _first(errors),
            "warning": _first(warnings),
            "tensors": tuple(tensors_of(planned).items()),
            "warned": {(one.kind, one.field) for one in warnings},
            **figures_of(planned),
        }
    except CaseError as refusal:
        return {"status": REFUSED, "rule": refusal.message}


def _first(findings: Sequence[Finding]) -> str:
    return Message("{kind}: {reason}", kind=findings[0].kind, reason=findings[0].message) if findings else ""


def host_choice(
    case: Mapping[str, Any], variables: Sequence[Variable], planner: Callable[[Mapping[str, Any]], Plan[Any]] = plan
) -> dict[str, int]:
    """What the host tiler, or the kernel's default, gives these fields when the case leaves them open."""
    tiling = copy.deepcopy(case.get("tiling", {}))
    for variable in variables:
        _section_of(variable, tiling).pop(variable.path[-1], None)
    with contextlib.suppress(CaseError):
        chosen = planner({**case, "tiling": tiling})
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
