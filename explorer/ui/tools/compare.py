"""The Compare page: a pinned case A beside the case B on the left."""

from functools import partial
from typing import Any

import streamlit as st

from explorer.analysis.compare import compared_metrics, differing_fields, why_not_ranked
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, Plural, render, tr
from explorer.hardware.chips import CHIPS
from explorer.planning.plan import Plan
from explorer.ui.chart import show_chart
from explorer.ui.form import as_text
from explorer.ui.links import brings_code, case_parameter, linked_case
from explorer.ui.page import Page
from explorer.ui.plans import cached_plan
from explorer.ui.state import PINNED
from explorer.ui.user_code import ask_before_compiling
from explorer.ui.verdict import verdict_line
from explorer.ui.widgets import bound
from explorer.views import canvas
from explorer.views.overview import core_map, pictures


def show_comparison(page: Page[Any]) -> None:
    state, plan = page.state, page.plan
    case = plan.clean_case
    state.view.setdefault(PINNED, case_parameter(_as_the_host_tiles(plan)))

    def pin(pinned: dict[str, Any]) -> None:
        state.show(**{PINNED: case_parameter(pinned)})

    def swap() -> None:
        state.load(linked_case(state.view[PINNED]).as_dict(), {PINNED: case_parameter(case)})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.button(tr("Pin B as A"), on_click=pin, args=(case,), type="primary", icon=":material/push_pin:")
        if plan.kernel.tiling.model_fields:
            label = tr("A: the host tiler's choice") if plan.kernel.has_host_tiler else tr("A: the default tiling")
            st.button(
                label, on_click=pin, args=(_as_the_host_tiles(plan),), help=tr("A becomes B without its overrides.")
            )
        binding = bound("compared-chip", None, lambda chip: pin(case | {"hardware": {"chip": chip}}))
        help = tr("A becomes B with the core counts and buffer sizes of the chosen chip.")
        st.selectbox(
            tr("A: B on another chip"), CHIPS, index=None, placeholder=tr("Chip"), help=help, width=220, **binding
        )
        pinned = _pinned_plan(page)
        st.button(tr("Swap A and B"), on_click=swap, icon=":material/swap_horiz:", disabled=not pinned)
    if pinned:
        _show_sides(page, pinned, plan)
    else:
        offered = linked_case(state.view[PINNED]).as_dict()
        ask_before_compiling(offered, partial(pin, offered), partial(pin, _as_the_host_tiles(plan)))


def _as_the_host_tiles(plan: Plan[Any]) -> dict[str, Any]:
    """Without overrides. Formulas stay if they are the kernel itself, and replace no built-in ones."""
    own = ("tiling", "formulas") if plan.log.blocks.formulas.built_in else ("tiling",)
    return {section: fields for section, fields in plan.clean_case.items() if section not in own}


def _pinned_plan(page: Page[Any]) -> Plan[Any] | None:
    """None while the code in the link waits for the visitor's consent."""
    try:
        if brings_code(page.state.view[PINNED]):
            return None
        pinned = cached_plan(linked_case(page.state.view[PINNED]).as_dict())
    except CaseError as refusal:
        raise CaseError(f"A.{refusal.field}", refusal.reason) from None
    if pinned.kernel.name != page.plan.kernel.name:
        raise CaseError("A.kernel", Message("differs from the kernel of B. Pin another case"))
    return pinned


def _tiling_source(plan: Plan[Any]) -> Message:
    if plan.overrides:
        return Plural("{count:,} tiling override", "{count:,} tiling overrides", len(plan.overrides))
    return Message("the host tiler's choice") if plan.kernel.has_host_tiler else Message("the default tiling")


def _show_sides(page: Page[Any], first: Plan[Any], second: Plan[Any]) -> None:
    fields = differing_fields(first, second)
    if fields.empty:
        st.info(tr("A and B are the same. Change B in the sidebar to see the differences here."))
    titles = {"A": "A", "B": tr("B (the case in the sidebar)")}
    for column, (side, title), plan in zip(st.columns(2), titles.items(), (first, second), strict=True):
        with column, st.container(border=True, height="stretch", key=f"side-{side}"):
            heading = tr(
                "**{side}**: {chip}, {tiling}", side=title, chip=plan.hardware.chip, tiling=_tiling_source(plan)
            )
            st.markdown(f"{heading}  \n{render(verdict_line(plan))}")
            if findings := plan.check():
                st.text(findings[0].message.render())
    _show_pair(*({tr("Which core computes what"): core_map(plan)} for plan in (first, second)))
    left, right = st.columns(2)
    headers = {"field": tr("Field"), "figure": tr("Metric"), "better": tr("Better")}
    if not fields.empty:
        left.caption(tr("Fields that differ, including derived fields."))
        height: Any = 355 if len(fields) > 9 else "content"
        left.dataframe(fields.map(as_text), hide_index=True, height=height, column_config=headers)
    right.caption(tr("The metrics are counted from each plan. They are not device times."))
    if reason := why_not_ranked(first, second):
        right.text(reason.render())
    right.dataframe(compared_metrics(first, second), hide_index=True, height="content", column_config=headers)
    # Drawing all pictures of both cases takes several times as long as the rest of the page.
    binding = bound(
        "all-pictures", "pictures" in page.state.view, lambda on: page.state.show(pictures=1 if on else None)
    )
    if st.toggle(tr("Show all pictures"), **binding):
        _show_pair(*(dict(list(pictures(plan).items())[1:]) for plan in (first, second)))


def _show_pair(first: dict[str, Any], second: dict[str, Any]) -> None:
    for title in first | second:
        for column, name, side in zip(st.columns(2), "AB", (first, second), strict=True):
            if figure := side.get(title):
                canvas.set_layout(
                    figure, meta={"zoom": False}, height=min(figure.layout.height, 420), title={"text": ""}
                )
                with column:
                    st.text(tr("{side}: {title}", side=name, title=title))
                    show_chart(f"{name}: {title}", figure)
