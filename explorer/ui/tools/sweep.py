"""The Sweep page: one or two fields against a metric, a list of shapes, or a search."""

from collections.abc import Collection
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from explorer.analysis.advice import Cell, best_first, cells_by_label
from explorer.analysis.metrics import METRICS
from explorer.analysis.ranking import BY_IMPORTANCE, RANKED, deciding
from explorer.analysis.shapes import parse_shapes
from explorer.analysis.sweep import (
    ILLEGAL,
    LEGAL,
    NOT_TRIED,
    REFUSED,
    advice_on,
    as_csv,
    case_of,
    column_name,
    host_choice,
    legal_cases,
    sweep,
    swept_fields,
)
from explorer.analysis.variables import Variable, variables_of, with_values
from explorer.basics.arith import ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural, Series, render, sentences, tr, verbatim
from explorer.core.findings import errors_in
from explorer.planning.plan import Plan
from explorer.ui.page import Page
from explorer.ui.plans import cached_plan
from explorer.ui.results import keep_result, result_for
from explorer.ui.tools.search import show_search
from explorer.ui.tools.tilings import ask_for_times, show_assumptions, show_figures
from explorer.ui.widgets import bound, show_text
from explorer.ui.work import heavy_work
from explorer.views.sweeps import sweep_map

_NONE = "none"
_SWEPT_AT_ONCE_BLOCKS = 3000
_SWEPT_AT_ONCE_SHAPES = 12
_FIRST_CHOICES = (
    "baseM",
    "baseN",
    "l1M",
    "l1N",
    "s1BaseSize",
    "s2BaseSize",
    "blkFactor",
    "ubFactor",
    "perCore",
    "tile",
)
_STATUSES = {ILLEGAL: Message("illegal"), REFUSED: Message("cannot be planned"), NOT_TRIED: Message("not tried")}
# The values that links of version 1 hold.
_RELEASED_FIGURES = {
    "Balance": "balance",
    "GM bytes ÷ minimum": "traffic",
    "Padding waste": "padding",
    "Copies": "copies",
    "Mean burst, in bytes": "burst",
    "Buffer fill": "fill",
    "GM bytes": "gmBytes",
    "Cores used": "cores",
    "Blocks": "blocks",
}


def _around(variable: Variable, hosts: int | None) -> str:
    """Halves and doubles of the present value, or its neighbours if it is small, and the host's value."""
    if variable.value < 8 and 1 <= (hosts or 1) <= 8:
        return f"{min(variable.value, 1, 1 if hosts is None else hosts)}..8"
    values = {ceil_div(variable.value * quarters, 8) for quarters in (2, 4, 6, 8, 12, 16, 32)}
    values = {value for value in values if variable.value % 16 or not value % 16}
    return ", ".join(map(str, sorted(values if hosts is None else values | {hosts})))


def _without_overrides(plan: Plan[Any], kept: Collection[str | int] = ()) -> dict[str, Any]:
    return plan.clean_case | {"tiling": {name: value for name, value in plan.overrides.items() if name in kept}}


def _host_values(plan: Plan[Any]) -> dict[str, int]:
    try:
        host = cached_plan(_without_overrides(plan)) if plan.overrides else plan
    except CaseError:
        return {}
    return {name: one.value for name, one in variables_of(host).items() if one.path[0] == "tiling"}


def _axes(page: Page[Any]) -> dict[Variable, str]:
    variables = variables_of(page.plan)
    likely = sorted(variables, key=lambda name: (name not in _FIRST_CHOICES, variables[name].path[0] != "tiling"))
    if page.plan.kernel.runs_user_code:
        # The other fields of the user's tiling do not follow one that is set, so the shape is the better start.
        likely.sort(key=lambda name: variables[name].path[0] != "problem")
    names, host = {name: verbatim(name) for name in likely}, _host_values(page.plan)
    columns, axes = st.columns([2, 3, 2, 3]), {}
    directions = (
        ("across", tr("Field on the x axis"), tr("Values on the x axis"), names),
        ("up", tr("Field on the y axis"), tr("Values on the y axis"), {_NONE: Message("none")} | names),
    )
    for number, (parameter, label, values_label, options) in enumerate(directions):
        with columns[2 * number]:
            help = tr("An integer field of the tiling, the problem or the chip.")
            name = page.choice(label, parameter, options, help, default=likely[min(number, len(likely) - 1)])
        if name != _NONE and variables[name] not in axes:
            with columns[2 * number + 1]:
                help = tr(
                    "A list such as 16, 32, 64, a range such as 1..20, or a range with a step such as 16..256:16 or "
                    "16..4096:x2."
                )
                axes[variables[name]] = page.text(
                    values_label,
                    f"values.{name}",
                    help,
                    default=_around(variables[name], host.get(name)),
                )
    return axes


def show_sweep(page: Page[Any]) -> None:
    jobs = {
        "fields": Message("One or two fields"),
        "shapes": Message("A list of shapes"),
        "search": Message("Find better tilings"),
    }
    job = page.choice(
        tr("What to vary"), "vary", jobs, tr("All other values come from the case in the sidebar."), buttons=True
    )
    {"fields": _sweep_fields, "shapes": _sweep_shapes, "search": show_search}[job](page)
    show_assumptions()


def _spoils_host_choice(plan: Plan[Any], variables: Collection[Variable]) -> bool:
    """Whether the host's values of `variables` are legal, but not together with the case's other overrides."""

    def is_legal(case: dict[str, Any]) -> bool:
        try:
            chosen = host_choice(case, list(variables), cached_plan)
            values = {one: chosen[column_name(one)] for one in variables if column_name(one) in chosen}
            return not errors_in(cached_plan(with_values(case, values)).check())
        except CaseError:
            return False

    return bool(variables) and not is_legal(plan.clean_case) and is_legal(_without_overrides(plan))


def _base_plan(page: Page[Any], variables: Collection[Variable]) -> Plan[Any]:
    """The case's other overrides are held, unless they would make the host's own choice look illegal."""
    plan, tiling = page.plan, [variable for variable in variables if variable.path[0] == "tiling"]
    swept = {variable.path[1] for variable in tiling}
    if not (held := {name: value for name, value in plan.overrides.items() if name not in swept}):
        return plan
    listed = ", ".join(f"{name} = {value}" for name, value in held.items())[:300]
    free = _without_overrides(plan, swept)
    with st.container(horizontal=True, vertical_alignment="center"):
        if "hold" in page.state.view or plan.kernel.runs_user_code or not _spoils_host_choice(plan, tiling):
            st.text(tr("These overrides apply to every cell: {fields}", fields=listed))
            st.button(tr("Clear these overrides"), on_click=page.state.edit, args=(("tiling",), free["tiling"]))
            return plan
        st.text(
            tr(
                "These overrides are ignored, because they make the host tiler's choice illegal: {fields}",
                fields=listed,
            )
        )
        st.button(tr("Apply them anyway"), on_click=partial(page.state.show, hold="1"))
    return cached_plan(free)


def _swept(plan: Plan[Any], inputs: object, is_quick: bool, **arguments: Any) -> pd.DataFrame | None:
    if (cells := result_for("sweep", inputs)) is None:
        # The number of blocks does not bound the time that the user's code takes.
        needs_click = not is_quick or plan.kernel.runs_user_code
        if needs_click and not st.button(tr("Sweep"), type="primary", icon=":material/grid_view:"):
            return None
        with heavy_work(tr("Sweeping")) as progress:
            cells = sweep(plan.clean_case, progress=progress, **arguments)
        keep_result("sweep", inputs, cells)
    return cells


def _sweep_fields(page: Page[Any]) -> None:
    axes = _axes(page)
    plan, fields = _base_plan(page, axes), {variable.name: values for variable, values in axes.items()}
    inputs = with_values(plan.clean_case, dict.fromkeys(axes, 0)), list(fields.items())
    is_quick = plan.log.blocks.count <= _SWEPT_AT_ONCE_BLOCKS and not any(
        ".." in text for text in page.state.view.values()
    )
    if (cells := _swept(plan, inputs, is_quick, fields=fields)) is not None:
        _show_advice(plan, cells)
        _show_map(page, plan, list(axes), cells)
        _show_tables(page, plan, cells, inputs)


def _sweep_shapes(page: Page[Any]) -> None:
    sizes = [one for one in variables_of(page.plan).values() if one.path[0] == "problem" and one.is_free][:3]
    example = "\n".join([", ".join(one.name for one in sizes), ", ".join(str(one.value) for one in sizes)])
    text = page.state.view.get("shapes", example)
    binding = bound(f"{page.state.kernel}-view-shapes", text, lambda new: page.state.show(shapes=new or None))
    help = tr("The first line names integer fields, which may include tiling fields. Each further line is one shape.")
    st.text_area(tr("Shapes"), help=help, height=150, **binding)
    shapes = parse_shapes(text)
    plan = _base_plan(page, ())
    inputs = plan.clean_case, shapes
    if (cells := _swept(plan, inputs, len(shapes) <= _SWEPT_AT_ONCE_SHAPES, shapes=shapes)) is not None:
        _show_advice(plan, cells)
        _show_tables(page, plan, cells, inputs)


def _open_cell(plan: Plan[Any], cells: pd.DataFrame, numbers: list[int]) -> None:
    if numbers and 0 <= numbers[0] < len(cells):
        st.session_state["case-to-open"] = case_of(plan, cells, numbers[0])


def _legal_rows(cells: pd.DataFrame) -> list[Cell]:
    return [cell for cell in cells_by_label(cells).values() if cell["status"] == LEGAL]


def _show_advice(plan: Plan[Any], cells: pd.DataFrame) -> None:
    if lines := advice_on(plan, cells):
        with st.container(border=True, key="advice"):
            st.text(Series("\n", lines).render())


def _most_telling(rows: list[Cell]) -> str:
    """The deciding metric that differs most between the rows, else any that differs."""

    def spread(name: str) -> float:
        values = [METRICS[name].rounded(row[name]) for row in rows if row[name] > 0]
        return max(values, default=1) / min(values, default=1)

    widest = max(deciding(rows), key=spread, default=RANKED[0])
    return next((name for name in (widest, *RANKED) if spread(name) > 1), "")


def _show_map(page: Page[Any], plan: Plan[Any], variables: list[Variable], cells: pd.DataFrame) -> None:
    titles = {name: METRICS[name].title for name in BY_IMPORTANCE}
    menu, meaning = st.columns([2, 5], vertical_alignment="bottom")
    with menu:
        figure = page.choice(
            tr("Metric"),
            "figure",
            titles,
            tr("The metrics are counted from each plan. They are not device times."),
            default=_most_telling(_legal_rows(cells)),
            former=_RELEASED_FIGURES,
        )
    hint = Message("Hover over a cell with a cross to see the rule that it breaks. Click a cell to open its case.")
    meaning.caption(sentences(METRICS[figure].meaning, hint).render())
    current = {column_name(variable): variable.value for variable in variables}
    page.chart("sweep", sweep_map(cells, figure, current), on_pick=partial(_open_cell, plan, cells))
    if (cells["host"] & (cells["status"] != LEGAL)).any() and plan.overrides.keys() - current.keys():
        st.caption(tr("The cell with the star is illegal here because of the overrides of other fields."))


def _open_fold(title: str, name: str, starts_open: bool) -> Any:
    """None while it is closed, since a table takes a while to make."""
    fold = st.expander(title, expanded=starts_open, key=f"sweep-fold-{name}-{starts_open}", on_change="rerun")
    return fold if fold.open else None


def _show_tables(page: Page[Any], plan: Plan[Any], cells: pd.DataFrame, inputs: object) -> None:
    legal, open_cell = cells["status"] == LEGAL, partial(_open_cell, plan, cells)
    st.text(
        Plural(
            "{legal:,} of {count:,} cell is legal.",
            "{legal:,} of {count:,} cells are legal.",
            len(cells),
            legal=int(legal.sum()),
        ).render()
    )
    if not legal.any():
        show_text(render(cells["rule"].iloc[0]))
    if order := best_first(cells_by_label(cells), cells.attrs["settingFields"]):
        st.subheader(tr("Pareto-optimal tilings"), anchor=False)
        st.caption(
            tr(
                "A launch lasts as long as its busiest core, so these metrics decide: {metrics}. For each tiling "
                "below, no other cell is better in one of them without being worse in another. Cells with new "
                "warnings are left out. The most promising tiling comes first.",
                metrics=Series("; ", (METRICS[name].title for name in deciding(_legal_rows(cells)))),
            )
        )
        show_figures(cells.loc[order].drop(columns=["status", "rule", "unbeaten"]), "unbeaten", open_cell)
    timed = ask_for_times(page, cells, inputs, lambda: legal_cases(plan, cells))
    if legal.any() and (fold := _open_fold(tr("All legal cells"), "legal", timed is not cells or not order)):
        with fold:
            marks = [mark for mark in ("host", "unbeaten") if not cells[mark].any()]
            show_figures(timed[legal].drop(columns=["status", "rule", *marks]), "legal", open_cell)
    title = tr("Illegal cells and the rules that they break")
    if not legal.all() and (fold := _open_fold(title, "illegal", bool(cells.attrs["shapeFields"]))):
        with fold:
            broken = cells.loc[~legal, [*swept_fields(cells), "status", "rule"]]
            statuses = [_STATUSES[status].render() for status in broken["status"]]
            show_figures(broken.assign(status=statuses), "illegal", open_cell)
    st.download_button(
        tr("Download all cells as CSV"), lambda: as_csv(timed), "sweep.csv", "text/csv", on_click="ignore"
    )
