"""The page Check my operator: the verdict, then the source beside the pictures."""

from dataclasses import replace
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, tr
from explorer.core.findings import errors_in
from explorer.kernels.source import KERNEL
from explorer.kernels.source.panels.code import show_code, show_refused_code
from explorer.kernels.source.panels.device_data import show_device_data
from explorer.kernels.source.panels.files import show_intake
from explorer.kernels.source.panels.findings import show_finding
from explorer.kernels.source.panels.form import show_form
from explorer.kernels.source.panels.layout import has_cube_copies, show_layout
from explorer.kernels.source.panels.linking import SourcePage
from explorer.kernels.source.panels.run import show_run
from explorer.kernels.source.panels.tabs import (
    has_prints,
    show_cores,
    show_load,
    show_memory,
    show_offsets,
    show_pipes,
    show_prints,
)
from explorer.ui.kernel_page import CORES, FOOTPRINTS, MEMORY, RUN, TILING, WRITES, KernelPage, show_case, show_heading
from explorer.ui.next_steps import show_next_steps
from explorer.ui.options import Tab, show_tabs
from explorer.ui.page import Page
from explorer.ui.panels.probing import show_probe
from explorer.ui.state import PageState, state_of
from explorer.ui.user_code import is_allowed
from explorer.ui.verdict import show_verdict
from explorer.ui.widgets import show_refusal

PAGE = KernelPage(
    Message("Compiles your Ascend C source code and traces it on every core."),
    [
        Tab("cores", Message("Tiles of each core"), show_cores, group=CORES.title),
        Tab("load", Message("Load of each core"), show_load, group=CORES.title),
        Tab("offsets", Message("Offsets"), show_offsets),
        FOOTPRINTS,
        WRITES,
        Tab("memory", Message("On-chip buffers"), show_memory, group=MEMORY),
        Tab("layout", Message("Layout"), show_layout, has_cube_copies, group=MEMORY),
        Tab("pipes", Message("Pipes"), show_pipes),
        Tab("run", Message("Run with values"), show_run, group=RUN.title),
        Tab("prints", Message("Prints"), show_prints, has_prints, group=RUN.title),
        replace(TILING, title=Message("Tiling fields"), group=TILING.title),
        Tab("device", Message("Device data"), show_device_data, group=TILING.title),
    ],
    problem_form=show_form,
    rescue=show_refused_code,
)
_LAYOUTS = {"both": Message("Side by side"), "source": Message("Code"), "pictures": Message("Pictures")}


def show_source_page() -> None:
    def show(common: Page[Any]) -> None:
        page = SourcePage(common.state, common.plan, common.groups, common.tabs)
        with heading:
            show_next_steps(page.plan)
        with intake:
            help = tr("Show the source code beside the pictures, or show only one of them at full width.")
            with st.container(key="source-layout", width="content"):
                layout = page.choice(tr("Page layout"), "layout", _LAYOUTS, help, buttons=True)
        show_verdict(page, show_finding=lambda finding, number: show_finding(page, finding, number))
        # After a clean verdict, other shapes are the next thing to try. After an error, the line is.
        above, work, below = st.container(), st.container(), st.container()
        with work:
            _show_work(page, layout)
        with below if errors_in(page.plan.check()) else above:
            show_probe(page)

    heading = show_heading(KERNEL.title)
    intake = st.container(horizontal=True, vertical_alignment="center", gap="small")
    if is_allowed(KERNEL):
        show_intake(state_of(KERNEL.name), intake)
    show_case(KERNEL.name, PAGE.summary, show, _show_refused)


def _show_work(page: SourcePage, layout: str) -> None:
    if layout == "source":
        show_code(page)
    elif layout == "pictures":
        show_tabs(PAGE.tabs, page, page.state)
    else:
        code, pictures = st.columns(2)
        with code:
            show_code(page)
        with pictures, st.container(key="half-width"):
            show_tabs(PAGE.tabs, page, page.state)


def _show_refused(state: PageState, refusal: CaseError) -> None:
    with st.container(key="verdict"):
        show_refusal(refusal, tr("Nothing was checked. Fix the code below, or the fields on the left."))
    show_refused_code(state, refusal)
