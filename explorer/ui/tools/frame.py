"""The frame of a page that does one job for the current case. It shares that case with the kernel's own page."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message, tr
from explorer.planning.registry import NAMES, all_kernels, kernel_named
from explorer.ui.kernel_page import show_case, show_heading
from explorer.ui.links import case_parameter, linked_kernel
from explorer.ui.navigation import page_link, switch_page
from explorer.ui.next_steps import current_kernel, show_next_steps
from explorer.ui.page import Page
from explorer.ui.state import state_of
from explorer.ui.widgets import show_refusal

TILED_KERNELS = [name for name in NAMES if kernel_named(name).is_tiled]
SHAPED_KERNELS = [name for name in NAMES if kernel_named(name).has_shape]
_EXAMPLE_KERNEL = "example-kernel"


def show_tool_page(
    title: Message, summary: Message, panel: Callable[[Page[Any]], None], kernels: Sequence[str] = TILED_KERNELS
) -> None:
    def show(page: Page[Any]) -> None:
        with heading:
            show_next_steps(page.plan)
        try:
            panel(page)
        except CaseError as refusal:
            show_refusal(refusal)
        view = {name: page.state.view[name] for name in ("core", "step") if name in page.state.view}
        with origin:
            label = tr("Open this case on the {kernel} page", kernel=kernel.title)
            page_link(kernel.name, label, ":material/arrow_back:", case=case_parameter(page.plan.clean_case), **view)

    if case := st.session_state.pop("case-to-open", None):
        switch_page(case["kernel"], case=case_parameter(case))
    heading = show_heading(title)
    kernel = kernel_named(_shown_kernel(kernels))
    with (origin := st.sidebar.container(key="current-case", border=True, gap=None)):
        help = tr("This page works on the case that you saw last. For another kernel, first open its page in the menu.")
        st.markdown(tr("Current case: **{kernel}**", kernel=kernel.title), help=help)
    show_case(kernel.name, summary, show)


def open_example(case: Mapping[str, Any], name: str) -> None:
    """The example may be of another kernel than the case that the address still holds."""
    state_of(case["kernel"]).load(case, {"example": name})
    st.session_state[_EXAMPLE_KERNEL] = case["kernel"]


def _shown_kernel(kernels: Sequence[str]) -> str:
    """That of an example which was just loaded, else the address's, else that of the current case."""
    if chosen := st.session_state.pop(_EXAMPLE_KERNEL, None):
        return chosen
    usual = next(kernel.name for kernel in all_kernels() if kernel.showcase)
    name = str(st.query_params.get("kernel", current_kernel(kernels) or usual))
    try:
        name = linked_kernel(st.query_params["case"]) if "case" in st.query_params else name
    except CaseError:
        return name if name in kernels else kernels[0]  # the page's state reports the damaged link
    if name not in kernels:
        show_refusal(
            CaseError("link", unknown(Message("kernel"), name, kernels)), tr("This link cannot be opened here.")
        )
        st.stop()
    return name
