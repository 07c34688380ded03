"""A button that tries awkward shapes, and the smallest failing shape for each cause that it finds."""

from typing import Any

import streamlit as st

from explorer.analysis.probe import DEFAULT_TRIALS, Probed, probe
from explorer.basics.errors import CaseError
from explorer.basics.messages import Series, tr
from explorer.core.cases.document import case_json
from explorer.ui.page import Page
from explorer.ui.results import keep_result, result_for
from explorer.ui.work import heavy_work


def show_probe(page: Page[Any]) -> None:
    case = page.plan.clean_case
    with st.container(horizontal=True, vertical_alignment="center"):
        start = st.button(tr("Probe awkward shapes"), key="probe", icon=":material/troubleshoot:")
        st.caption(
            tr(
                "Checks up to {count} shapes. Their sizes are 1, or are close to 32 bytes, the tile size, the core "
                "count or a prime number.",
                count=DEFAULT_TRIALS,
            )
        )
    if start:
        try:
            with heavy_work(tr("Probing")) as progress:
                probed = probe(case, progress=progress)
            keep_result("probe", case, probed, 2 * len(probed) * len(case_json(case)))
        except CaseError as refusal:
            st.text(refusal.message.render())
    if (found := result_for("probe", case)) is not None:
        _show_causes(page, found)


def _show_causes(page: Page[Any], found: Probed) -> None:
    with st.container(key="probed"):
        st.text(Series("\n", found.summary()).render())
        for number, cause in enumerate(found):
            with st.container(border=True):
                st.text(Series("\n", cause.shapes()).render())
                st.button(
                    tr("Use the failing shape"), key=f"probed-{number}", on_click=page.state.load, args=(cause.failing,)
                )
