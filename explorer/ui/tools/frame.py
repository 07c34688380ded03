"""The frame of a page that does one job for the case of any kernel. It shares that case with the kernel's own page."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message, tr
from explorer.planning.registry import NAMES, all_kernels, kernel_named
from explorer.ui.kernel_page import show_case
from explorer.ui.links import case_parameter, linked_kernel
from explorer.ui.navigation import case_link, page_path
from explorer.ui.page import Page
from explorer.ui.state import state_of
from explorer.ui.widgets import bound, show_refusal

TILED_KERNELS = [name for name in NAMES if kernel_named(name).is_tiled]
SHAPED_KERNELS = [name for name in NAMES if kernel_named(name).has_shape]


def show_tool_page(
    title: Message, summary: Message, panel: Callable[[Page[Any]], None], kernels: Sequence[str] = TILED_KERNELS
) -> None:
    def choose(name: str) -> None:
        st.session_state["chosen-kernel"] = name
        state_of(name).show()

    def show(page: Page[Any]) -> None:
        try:
            panel(page)
        except CaseError as refusal:
            show_refusal(refusal)
        view = {name: page.state.view[name] for name in ("core", "step") if name in page.state.view}
        case_link(
            page.plan.clean_case, tr("Open this case on the {kernel} page", kernel=page.plan.kernel.title), **view
        )

    if case := st.session_state.pop("case-to-open", None):
        st.switch_page(page_path(case["kernel"]), query_params={"case": case_parameter(case)})
    st.title(title.render(), anchor=False)
    name = _current_kernel(kernels)
    st.sidebar.selectbox(
        tr("Kernel"),
        kernels,
        format_func=lambda name: kernel_named(name).title.render(),
        help=tr("Each kernel keeps its own case, the same here as on its page."),
        **bound("tool-kernel", name, choose),
    )
    show_case(name, summary, show)


def _current_kernel(kernels: Sequence[str]) -> str:
    """The one just chosen, else the address's, else the one last looked at."""
    if chosen := st.session_state.pop("chosen-kernel", None):
        return chosen
    last = st.session_state.get("last-kernel")
    usual = next(kernel.name for kernel in all_kernels() if kernel.showcase)
    name = str(st.query_params.get("kernel", last if last in kernels else usual))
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
