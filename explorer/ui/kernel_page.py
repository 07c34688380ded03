"""The frame of every kernel page: entries on the left, then the verdict, then one tab at a time."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, sentences, tr
from explorer.basics.quantities import core_count
from explorer.core.cases.overrides import overrides_in
from explorer.hardware.chips import CHIPS
from explorer.planning.kernel import Kernel
from explorer.planning.plan import Plan
from explorer.planning.registry import kernel_named, kernel_part
from explorer.ui.next_steps import make_current, show_next_steps
from explorer.ui.options import Tab, show_tabs
from explorer.ui.overrides import show_overrides
from explorer.ui.page import Page
from explorer.ui.panels import blocks, footprints, formulas, run
from explorer.ui.plans import cached_plan
from explorer.ui.sidebar import ProblemForm, show_sidebar
from explorer.ui.state import PageState, state_of
from explorer.ui.user_code import ask_before_compiling, require_allowed
from explorer.ui.verdict import show_verdict
from explorer.ui.widgets import show_refusal

MEMORY = Message("Memory")
CORES = Tab("cores", Message("Cores"), blocks.show_cores)
OFFSETS = Tab("offsets", Message("Offsets"), blocks.show_offsets, group=Message("Offsets"))
FOOTPRINTS = Tab("footprints", Message("Footprints"), footprints.show_footprints, group=MEMORY)
WRITES = Tab("writes", Message("Writes"), footprints.show_writes, group=MEMORY)
RUN = Tab("run", Message("Run"), run.show_run, lambda page: page.plan.runner is not None)
FORMULAS = Tab("formulas", Message("Formulas"), formulas.show_formulas, group=OFFSETS.group)
TILING = Tab("tiling", Message("Tiling"), formulas.show_tiling)


def common_tabs(*own: Tab[Page[Any]]) -> list[Tab[Page[Any]]]:
    """The tabs of a tiled kernel, with its own in the middle."""
    return [CORES, OFFSETS, FOOTPRINTS, WRITES, *own, RUN, FORMULAS, TILING]


@dataclass(frozen=True)
class KernelPage:
    """What a kernel's `panels` module exports as `PAGE`.

    `groups` maps a legend name to a formula whose changes get a heavy border in block maps. `rescue` shows the entries
    that the sidebar lacks, when the case cannot be planned.
    """

    summary: Message
    tabs: Sequence[Tab[Page[Any]]]
    groups: Mapping[str, str] = field(default_factory=dict)
    problem_form: ProblemForm | None = None
    rescue: Callable[[PageState, CaseError], None] = formulas.show_rescue_editor


def page_of(name: str) -> KernelPage:
    return kernel_part(name, "panels", "PAGE")


def show_kernel_page(name: str) -> None:
    kernel, declared = kernel_named(name), page_of(name)

    def show(page: Page[Any]) -> None:
        with heading:
            show_next_steps(page.plan)
        show_verdict(page)
        show_tabs(declared.tabs, page, page.state)

    heading = show_heading(kernel.title)
    show_case(name, declared.summary, show)


def show_heading(title: Message) -> DeltaGenerator:
    """The page's title, in a row that has room for the next steps."""
    heading = st.container(key="heading", horizontal=True, vertical_alignment="center", gap="small")
    heading.title(title.render(), anchor=False)
    return heading


def show_case(
    name: str,
    summary: Message,
    body: Callable[[Page[Any]], None],
    refused: Callable[[PageState, CaseError], None] | None = None,
) -> None:
    """The visitor's case of one kernel: its entries on the left, and `body` if it can be planned.

    Otherwise `refused` is shown, by default the reason and the `rescue` of the kernel's page.
    """
    kernel, declared, state = kernel_named(name), page_of(name), state_of(name)
    make_current(name)
    try:
        require_allowed(kernel)
    except CaseError as fault:
        show_refusal(fault, tr("Source code is turned off on this server."))
        return
    state.follow_address()
    if state.offered:
        ask_before_compiling(state.offered[0], partial(state.load, *state.offered), state.show)
        return
    if state.link_error:
        show_refusal(state.link_error, tr("This link cannot be opened, so no case is shown."))
        st.button(tr("Start from a preset"), on_click=state.show)
        return

    plan: Plan[Any] | None = None
    refusal: CaseError | None = None
    try:
        with st.spinner(tr("Compiling and tracing"), show_time=True) if kernel.runs_user_code else nullcontext():
            plan = cached_plan(state.draft)
    except CaseError as fault:
        refusal = fault
    show_sidebar(kernel, state, plan, refusal, declared.problem_form)
    st.caption(sentences(summary, _what_is_modelled(kernel, plan)).render())
    show_overrides(state, plan.all_overrides if plan else overrides_in(state.draft))
    if plan:
        body(Page(state, plan, declared.groups, [tab.id for tab in declared.tabs]))
    elif refusal and refused:
        refused(state, refusal)
    elif refusal:
        show_refusal(refusal, tr("This case cannot be planned. Your entries are kept."))
        declared.rescue(state, refusal)
    state.publish(plan.clean_case if plan else state.draft)


def _what_is_modelled(kernel: Kernel, plan: Plan[Any] | None) -> Message:
    if not plan or not kernel.hardware_fields:
        return Message("Models {upstream}.", upstream=kernel.upstream)
    chip, kind = plan.hardware.chip, plan.log.blocks.core_kind
    if (cores := getattr(plan.hardware, kind)) == CHIPS[chip][kind]:
        return Message("Models {upstream} on Ascend {chip}.", upstream=kernel.upstream, chip=chip)
    return Message(
        "Models {upstream} on Ascend {chip}, with **{cores}** instead of the chip's {own}.",
        upstream=kernel.upstream,
        chip=chip,
        cores=core_count(cores),
        own=CHIPS[chip][kind],
    )
