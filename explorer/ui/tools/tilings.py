"""What the tools for choosing a tiling share: tables of metrics, and the user's measured times."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from explorer.analysis.advice import cells_by_label
from explorer.analysis.measured import with_times
from explorer.analysis.metrics import METRICS
from explorer.analysis.ranking import BY_IMPORTANCE
from explorer.basics.errors import CaseError, in_field
from explorer.basics.messages import Message, render, tr
from explorer.basics.parsing import parse_int
from explorer.ui.page import Page
from explorer.ui.results import keep_result, result_for
from explorer.ui.uploads import held_file, upload_field
from explorer.ui.widgets import show_refusal

_TIMES = {
    "measuredUs": Message("Median time (µs)"),
    "fastestUs": Message("Shortest time (µs)"),
    "slowestUs": Message("Longest time (µs)"),
    "launches": Message("Launches"),
}
_TITLES = _TIMES | {
    "host": Message("Host or default choice"),
    "unbeaten": Message("Pareto-optimal"),
    "status": Message("Status"),
    "rule": Message("Reason"),
    "tiling": Message("Tiling"),
}


def show_assumptions() -> None:
    with st.expander(tr("How tilings are ranked, and what each metric counts")):
        st.caption(
            tr(
                "The metrics are counted from the plans. They are not device times. Values that are displayed alike "
                "are equal. A tiling that gives up double buffering in L1, L0A/B or UB loses to one that keeps it. A "
                "tiling with a warning that the host tiler's choice does not have is not recommended. Reads from HBM "
                "decide only if the tensors do not fit in L2. If the deciding metrics are equal, the tiling with "
                "fewer copies, fewer Mmads or fewer bytes from HBM wins."
            )
        )
        metrics = (METRICS[name] for name in BY_IMPORTANCE)
        st.text("\n".join(tr("{metric} — {meaning}", metric=one.title, meaning=one.meaning) for one in metrics))


def show_figures(rows: pd.DataFrame, name: str, open_row: Callable[[list[int]], None]) -> None:
    """Measured times come before the metrics. A metric that no row has is left out. A click opens a row's case."""

    def choose() -> None:
        open_row([rows.index[position] for position, _ in st.session_state[f"sweep-{name}"].selection.cells])

    cells = list(cells_by_label(rows).values())
    shown = {column: [render(cell[column]) for cell in cells] for column in rows if column not in METRICS}
    warnings = shown.pop("warning", [])
    config = {column: st.column_config.Column(title.render()) for column, title in _TITLES.items() if column in shown}
    if "tiling" in config:
        config["tiling"]["width"] = "medium"
    for column in BY_IMPORTANCE:
        if column in rows and not all(math.isnan(cell[column]) for cell in cells):
            metric = METRICS[column]
            shown[column] = [metric.text(cell[column]).render() for cell in cells]
            config[column] = st.column_config.Column(metric.title.render(), help=metric.meaning.render())
    if any(warnings):
        shown["warning"], config["warning"] = warnings, st.column_config.Column(tr("Warning"))
    options: dict[str, Any] = {"on_select": choose, "selection_mode": "single-cell", "placeholder": ""}
    st.dataframe(pd.DataFrame(shown), key=f"sweep-{name}", hide_index=True, column_config=config, **options)


def ask_for_times(
    page: Page[Any], rows: pd.DataFrame, inputs: object, cases: Callable[[], Mapping[Hashable, Mapping[str, Any]]]
) -> pd.DataFrame:
    """`rows`, with measured times if the visitor gives a profiler table. `inputs` is what `rows` was made from."""
    with st.expander(tr("Your measured times"), expanded=bool(held_file("profiler-table"))):
        help = tr(
            "Launches are matched to rows by their shapes and types. Each row shows the median time of its launches."
        )
        file = upload_field(tr("Profiler table (op_summary or kernel_details CSV)"), "profiler-table", help=help)
        left, right = st.columns(2)
        with left:
            help = tr(
                "Needed if several rows have the same shapes. Launch each legal row this many times, in the order of "
                "the table below."
            )
            repeats = page.text(tr("Launches per row"), "repeats", help).strip()
        with right:
            operator = page.text(tr("OP Type"), "operator", tr("Needed only if several operators have these shapes."))
        if not file:
            return rows
        inputs = inputs, file.digest, repeats, operator
        if (timed := result_for("times", inputs)) is None:
            try:
                with in_field("repeats"):
                    count = parse_int(repeats) if repeats else None
                timed = with_times(rows, cases(), file.data, count, operator)
            except CaseError as refusal:
                show_refusal(refusal)
                return rows
            keep_result("times", inputs, timed)
        for note in timed.attrs["notes"]:
            st.text(note.render())
        return timed
