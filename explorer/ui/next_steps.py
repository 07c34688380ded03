"""The visitor's current case, and the pages that work on it."""

from collections.abc import Callable, Container
from typing import Any, NamedTuple

import streamlit as st

from explorer.basics.messages import Message
from explorer.core.findings import errors_in
from explorer.planning.plan import Plan
from explorer.ui.links import case_parameter
from explorer.ui.navigation import page_link

_VISITED = "visited-kernels"


class NextStep(NamedTuple):
    page: str
    label: Message
    icon: str
    helps: Callable[[Plan[Any]], bool]


def _can_be_probed(plan: Plan[Any]) -> bool:
    """For a case with errors, the verdict offers the smallest failing shape instead."""
    return plan.kernel.is_tiled and not errors_in(plan.check())


_STEPS = [
    NextStep("shrink", Message("Probe"), "troubleshoot", _can_be_probed),
    NextStep("compare", Message("Compare"), "compare", lambda plan: plan.kernel.is_tiled),
    NextStep("sweep", Message("Sweep"), "grid_view", lambda plan: plan.kernel.is_tiled),
    NextStep("diff", Message("My offsets"), "difference", lambda plan: plan.kernel.is_tiled),
    NextStep("tensors", Message("My tensors"), "data_array", lambda plan: plan.kernel.has_shape),
]


def make_current(kernel: str) -> None:
    st.session_state[_VISITED] = [kernel, *(name for name in st.session_state.get(_VISITED, []) if name != kernel)]


def current_kernel(among: Container[str]) -> str | None:
    """The kernel whose case the visitor saw last."""
    return next((name for name in st.session_state.get(_VISITED, []) if name in among), None)


def show_next_steps(plan: Plan[Any]) -> None:
    link = case_parameter(plan.clean_case)
    for step in _STEPS:
        if step.helps(plan):
            page_link(step.page, step.label.render(), f":material/{step.icon}:", case=link)
