"""The frame of every kernel page: entries on the left, then the verdict, then one tab at a time."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError, counted
from explorer.core.cases.document import to_link
from explorer.hardware.chips import CHIPS
from explorer.planning.plan import Plan
from explorer.planning.registry import kernel_named
from explorer.ui.navigation import page_path
from explorer.ui.page import Page, Panels
from explorer.ui.panels import blocks, footprints, formulas, run
from explorer.ui.plans import cached_plan
from explorer.ui.sidebar import ProblemForm, show_sidebar
from explorer.ui.state import PageState, state_of
from explorer.ui.verdict import show_verdict
from explorer.ui.widgets import bound, show_refusal

_TOOLS = {
    "compare": ":material/compare: Compare",
    "sweep": ":material/grid_view: Sweep",
    "diff": ":material/difference: My offsets",
    "tensors": ":material/data_array: My tensors",
}
# Shows the entries that the sidebar lacks, when the case cannot be planned.
Rescue = Callable[[PageState, CaseError], None]


def with_common_panels(own: Panels) -> Panels:
    """The tabs of a tiled kernel, with its own in the middle."""
    return {
        "Cores": blocks.show_cores,
        "Offsets": blocks.show_offsets,
        "Footprints": footprints.show_footprints,
        "Writes": footprints.show_writes,
        **own,
        "Run": run.show_run,
        "Formulas": formulas.show_formulas,
        "Tiling": formulas.show_tiling,
    }


def show_kernel_page(
    name: str,
    summary: str,
    panels: Panels,
    *,
    groups: Mapping[str, str] | None = None,
    problem_form: ProblemForm | None = None,
    rescue: Rescue = formulas.show_rescue_editor,
) -> None:
    def show(page: Page[Any]) -> None:
        if "Cores" in panels:
            with heading:
                _show_tools(page)
        show_verdict(page, with_figures="Cores" in panels)
        _show_tabs(page, panels)

    heading = st.container(horizontal=True, vertical_alignment="center", gap="small")
    heading.title(kernel_named(name).title, anchor=False)
    show_case(name, summary, show, groups, problem_form, rescue)


def _show_tools(page: Page[Any]) -> None:
    """Links that take this case to the pages that work on any kernel."""
    link = to_link(page.plan.clean_case)
    for name, label in _TOOLS.items():
        st.page_link(page_path(name), label=label, query_params={"case": link})


def show_case(
    name: str,
    summary: str,
    body: Callable[[Page[Any]], None],
    groups: Mapping[str, str] | None = None,
    problem_form: ProblemForm | None = None,
    rescue: Rescue = formulas.show_rescue_editor,
) -> None:
    """The visitor's case of one kernel: its entries on the left, and `body` if it can be planned."""
    kernel, state = kernel_named(name), state_of(name)
    st.session_state["last-kernel"] = name
    state.follow_address()
    if state.link_error:
        show_refusal(state.link_error, "This link cannot be opened, so no case is shown.")
        st.button("Start from a preset", on_click=state.show)
        return

    plan: Plan[Any] | None = None
    refusal: CaseError | None = None
    try:
        plan = cached_plan(state.draft)
    except CaseError as fault:
        refusal = fault
    show_sidebar(kernel, state, plan, refusal, problem_form)
    chip = f" on Ascend {plan.hardware.chip}" if plan and kernel.hardware_fields else ""
    if plan and chip and (own := CHIPS[plan.hardware.chip][plan.kernel.cores]) != plan.available_cores:
        chip += f", **set to {counted(plan.available_cores, 'core')}** in place of its {own}"
    st.caption(f"{summary} Models {kernel.upstream}{chip}.")
    if plan:
        body(Page(plan, state, groups or {}))
    elif refusal:
        show_refusal(refusal, "This case cannot be planned. Your entries are kept.")
        rescue(state, refusal)
    state.publish(plan.clean_case if plan else state.draft)


def _show_tabs(page: Page[Any], panels: Panels) -> None:
    titles, state = list(panels), page.state
    current = state.view["view"] if state.view.get("view") in titles else titles[0]
    tabs = st.tabs(titles, **bound(f"{state.kernel}-tabs", current, lambda title: state.show(view=title)))
    with tabs[titles.index(current)]:
        try:
            panels[current](page)
        except CaseError as refusal:
            show_refusal(refusal)
