"""The page that looks for the smallest failing shape."""

import zlib
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from explorer.analysis.shrink import DEFAULT_TRIALS, MAX_FIELDS, Shrunk, default_range, default_ranges, shrink
from explorer.analysis.variables import variables_of
from explorer.basics.errors import in_field
from explorer.basics.messages import Series, tr
from explorer.basics.parsing import parse_int
from explorer.core.cases.document import case_json
from explorer.core.cases.presets import presets
from explorer.core.findings import Finding, errors_in
from explorer.planning.plan import Plan
from explorer.ui.chart import show_chart
from explorer.ui.navigation import case_link
from explorer.ui.page import Page
from explorer.ui.panels.probing import show_probe
from explorer.ui.plans import cached_plan
from explorer.ui.verdict import show_verdict
from explorer.ui.widgets import bound
from explorer.ui.work import heavy_work
from explorer.views.changes import changed_blocks
from explorer.views.overview import core_map
from explorer.views.spans import reach
from explorer.views.writes import write_map

_MOST_BARS = 40


def show_shrinking(page: Page[Any]) -> None:
    plan, state = page.plan, page.state
    show_verdict(page, with_buttons=False)
    if not errors_in(plan.check()):
        st.info(
            tr(
                "This case has no error, so there is nothing to shrink. Change it in the sidebar, or start from a "
                "case that has a bug."
            )
        )
        if preset := next((preset for preset in presets(state.kernel).values() if preset.broken), None):
            st.button(tr("Try a broken case"), on_click=state.load, args=(preset.case,), type="primary")
    else:
        _show_search(page)
    st.divider()
    show_probe(page)


def _show_search(page: Page[Any]) -> None:
    plan, state = page.plan, page.state
    variables = {name: variable for name, variable in variables_of(plan).items() if variable.is_free}
    named = state.view.get("vary", ",".join(default_ranges(plan))).split(",")
    chosen = [name for name in named if name in variables][:MAX_FIELDS]
    binding = bound(f"{state.kernel}-vary", chosen, lambda names: state.show(vary=",".join(names)))
    help = tr("The other fields keep their values. A constant that is defined by a formula is computed again.")
    st.multiselect(
        tr("Fields to vary"),
        variables,
        max_selections=MAX_FIELDS,
        placeholder=tr("Choose fields"),
        help=help,
        **binding,
    )
    ranges = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name in chosen:
            help = tr("A range includes both ends. 16..256:16 means from 16 to 256 in steps of 16.")
            ranges[name] = page.text(name, f"range.{name}", help, default=default_range(variables[name]))
        trials = page.text(
            tr("Maximum trials"),
            "trials",
            tr("The maximum number of shapes to check. A very large shape counts as several."),
            default=str(DEFAULT_TRIALS),
        )
        start = st.button(tr("Search"), type="primary", icon=":material/search:")
    question = case_json({"case": plan.clean_case, "ranges": ranges, "trials": trials})
    # The link names the question that was searched, so that opening it searches again and a later edit does not.
    name = f"{zlib.crc32(question.encode()):x}"
    if start:
        state.view["searched"] = name
    if state.view.get("searched") == name:
        if st.session_state.get("shrunk", [None])[0] != question:
            st.session_state["shrunk"] = question, _search(plan.clean_case, ranges, trials)
        _show_result(st.session_state["shrunk"][1])


def _search(case: dict[str, Any], ranges: dict[str, str], trials: str) -> Shrunk:
    with in_field("trials"):
        count = parse_int(trials)
    with heavy_work(tr("Searching")) as progress:
        return shrink(case, ranges, trials=count, progress=progress)


def _show_result(found: Shrunk) -> None:
    with st.container(key="shrunk", border=True):
        st.text(Series("\n", found.summary()).render())
    shapes = (
        ("failing", found.failing, tr("Open the failing shape")),
        ("passing", found.passing, tr("Open the passing shape")),
    )
    for column, (title, case, label) in zip(st.columns(2), shapes, strict=True):
        if case:
            with column:
                case_link(case, label)
                show_chart(
                    title, _picture(cached_plan(case), found.finding).update_layout(meta={"zoom": False}, height=320)
                )


def _picture(plan: Plan[Any], finding: Finding | None) -> go.Figure:
    kind, buffer = (finding.kind, finding.buffer) if finding else ("", None)
    if kind in ("written-twice", "never-written") and buffer in plan.log.buffers:
        return write_map(plan.log, buffer)
    is_drawn = buffer in plan.log.buffers and plan.log.blocks.count <= _MOST_BARS and plan.log.of_buffer(buffer or "")
    if kind == "out-of-bounds" and buffer and is_drawn:
        return reach(plan.log, buffer)
    return changed_blocks(plan.log) if kind == "differs" else core_map(plan)
