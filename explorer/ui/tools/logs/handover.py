"""The way from "Read logs" to the pages that compare prints and tensors."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from explorer.core.cases.document import to_link
from explorer.planning.plan import Plan
from explorer.ui.navigation import page_path, page_title
from explorer.ui.tools.frame import TILED_KERNELS
from explorer.ui.tools.logs.found import MAX_LAUNCHES, Found
from explorer.ui.tools.offsets import inputs as offset_inputs
from explorer.ui.tools.tensors import inputs as tensor_inputs


def hand_over(chosen: Found, found: list[Found], plan_of: Callable[[Found], Plan[Any] | None]) -> None:
    """Take prints or a tensor to the page that compares them, with the case of a launch that was found beside them."""
    page = chosen.record.page or ""
    launches = {entry.label: entry for entry in found[:MAX_LAUNCHES] if entry.record.kernel in TILED_KERNELS}
    parameters = {}
    if launches:
        launch = launches[st.selectbox("Compare it with", launches, help="A launch from your other files.")]
        if not (planned := plan_of(launch)):
            return
        parameters["case"] = to_link(planned.clean_case)
    if st.button(page_title(page).render(), type="primary", icon=":material/arrow_forward:"):
        (offset_inputs if page == "diff" else tensor_inputs).receive(chosen.file, chosen.data)
        st.switch_page(page_path(page), query_params=parameters)
