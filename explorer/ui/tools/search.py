"""The part of the Sweep page that searches all tiling fields."""

from typing import Any

import pandas as pd
import streamlit as st

from explorer.analysis.advice import comparison
from explorer.analysis.search import DEFAULT_TRIALS, find_tilings, listed
from explorer.basics.messages import Series, tr
from explorer.ui.navigation import case_link
from explorer.ui.page import Page
from explorer.ui.results import keep_result, result_for
from explorer.ui.tools.tilings import ask_for_times, show_figures
from explorer.ui.work import heavy_work


def show_search(page: Page[Any]) -> None:
    case = page.plan.clean_case
    st.caption(
        tr(
            "The search changes all tiling fields together. It lists legal tilings with better metrics than the host "
            "tiler's choice or the default tiling."
        )
    )
    left, right = st.columns([1, 3], vertical_alignment="bottom")
    with left:
        trials: Any = page.text(
            tr("Tilings to plan"),
            "trials",
            tr("The search stops after it has planned this many tilings."),
            default=str(DEFAULT_TRIALS),
        )
    inputs = case, trials
    found = result_for("search", inputs)
    if right.button(tr("Search"), type="primary", icon=":material/search:") and found is None:
        with heavy_work(tr("Searching")) as progress:
            found = find_tilings(case, trials=trials, progress=progress)
        keep_result("search", inputs, found)
    if found is not None:
        _show_found(page, found, inputs)


def _show_found(page: Page[Any], found: pd.DataFrame, inputs: object) -> None:
    def open_row(numbers: list[int]) -> None:
        if numbers:
            st.session_state["case-to-open"] = found["case"].iloc[numbers[0]]

    host = tr("the host tiler's choice") if page.plan.kernel.has_host_tiler else tr("the default tiling")
    st.text(found.attrs["summary"].render())
    if not found["legal"].iloc[0]:
        st.warning(
            tr("The starting tiling has errors, so any legal tiling can be listed, even if its metrics are worse.")
        )
    if len(found) == 1:
        st.info(tr("No better tiling was found. Planning more tilings may find one."))
    records: list[dict[Any, Any]] = found.to_dict("records")
    for number, row in enumerate(records[1:], 1):
        with st.container(border=True, key=f"found-{number}", gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(f"{number}. {listed(row['tiling'])}", width="stretch")
                case_link(row["case"], tr("Open"))
            st.text(Series("\n", comparison(row, records[0])).render())
    rows = ask_for_times(page, found, inputs, lambda: found["case"][found["legal"]].to_dict())
    names = [host, *map(str, range(1, len(rows)))]
    show_figures(
        rows.drop(columns=["host", "legal", "gains", "losses", "case"]).assign(tiling=names), "found", open_row
    )
