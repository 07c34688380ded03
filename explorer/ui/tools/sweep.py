"""The Sweep page: one or two fields against a figure."""

from typing import Any

import pandas as pd
import streamlit as st

from explorer.analysis.metrics import METRICS
from explorer.analysis.sweep import LEGAL, as_csv, column_name, sweep
from explorer.analysis.variables import Variable, variables_of, with_values
from explorer.basics.arith import ceil_div
from explorer.basics.errors import counted
from explorer.core.cases.document import case_json
from explorer.ui.page import Page
from explorer.ui.widgets import show_text
from explorer.ui.work import heavy_work
from explorer.views.sweeps import sweep_map

_NONE = "none"
_SWEPT_AT_ONCE_BLOCKS = 3000
_FIRST_CHOICES = (
    "baseM",
    "baseN",
    "l1M",
    "l1N",
    "s1BaseSize",
    "s2BaseSize",
    "blkFactor",
    "ubFactor",
    "perCore",
    "tile",
)


def _around(knob: Variable) -> str:
    """Halves and doubles of the present value, or its neighbours if it is small."""
    if knob.value < 8:
        return f"{min(knob.value, 1)}..8"
    values = {ceil_div(knob.value * quarters, 8) for quarters in (2, 4, 6, 8, 12, 16, 32)}
    return ", ".join(str(value) for value in sorted(values) if knob.value % 16 or not value % 16)


def _axes(page: Page[Any]) -> dict[Variable, str]:
    knobs = variables_of(page.plan)
    likely = sorted(knobs, key=lambda name: (name not in _FIRST_CHOICES, knobs[name].path[0] != "tiling"))
    columns, axes = st.columns([2, 3, 2, 3]), {}
    for number, (label, options) in enumerate((("Across", likely), ("Up", [_NONE, *likely]))):
        with columns[2 * number]:
            help = "A whole-number field of the tiling, the problem or the chip."
            name = page.choice(label, label.lower(), options, help, default=likely[min(number, len(likely) - 1)])
        if name != _NONE and knobs[name] not in axes:
            with columns[2 * number + 1]:
                help = "A list such as 16, 32, 64; a range such as 1..20; or one with a step: 16..256:16, 16..4096:x2."
                axes[knobs[name]] = page.text(
                    f"Values {label.lower()}", f"values.{name}", help, default=_around(knobs[name])
                )
    return axes


def show_sweep(page: Page[Any]) -> None:
    plan, axes = page.plan, _axes(page)
    swept = {knob.path[1] for knob in axes if knob.path[0] == "tiling"}
    if held := {name: value for name, value in plan.overrides.items() if name not in swept}:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text("Held fixed in every cell: " + ", ".join(f"{name} = {value}" for name, value in held.items())[:300])
            free = {name: value for name, value in plan.overrides.items() if name in swept}
            st.button("Let them follow", on_click=page.state.edit, args=(("tiling",), free))
    fields = {knob.name: values for knob, values in axes.items()}
    question = case_json({"case": with_values(plan.clean_case, dict.fromkeys(axes, 0)), "fields": fields})
    asked, cells = st.session_state.get("sweep", (None, None))
    is_quick = plan.block_count <= _SWEPT_AT_ONCE_BLOCKS and not any(".." in text for text in page.state.view.values())
    if asked != question:
        if not is_quick and not st.button("Sweep", type="primary", icon=":material/grid_view:"):
            return
        with heavy_work("Sweeping") as progress:
            cells = sweep(plan.clean_case, fields, progress=progress)
        st.session_state["sweep"] = question, cells
    _show_cells(page, list(axes), cells)


def _show_cells(page: Page[Any], knobs: list[Variable], cells: pd.DataFrame) -> None:
    def open_cell(numbers: list[int]) -> None:
        for number in [number for number in numbers[:1] if 0 <= number < len(cells)]:
            values = {knob: int(cells[column_name(knob)].iloc[number]) for knob in knobs}
            st.session_state["case-to-open"] = with_values(page.plan.clean_case, values)

    titles = {score.title: name for name, score in METRICS.items()}
    menu, meaning = st.columns([2, 5], vertical_alignment="bottom")
    with menu:
        figure = titles[page.choice("Figure", "figure", list(titles), "Counted from each plan. None is a device time.")]
    meaning.caption(f"{METRICS[figure].meaning} Point at a crossed cell for its rule; click a cell to open its case.")
    current = {column_name(knob): knob.value for knob in knobs}
    page.chart("sweep", sweep_map(cells, figure, current), on_pick=open_cell)
    legal = cells["status"] == LEGAL
    st.text(f"{int(legal.sum()):,} of {counted(len(cells), 'cell')} are legal.")
    if (cells["host"] & ~legal).any() and page.plan.overrides.keys() - current.keys():
        st.caption("The starred choice breaks a rule here, where other fields are held fixed.")
    if not legal.any():
        show_text(cells["rule"].iloc[0])
    if cells["unbeaten"].any():
        st.subheader("Tilings that no other beats", anchor=False)
        st.caption(
            "No legal cell is better in balance, traffic, padding, copies or burst without being worse in another."
        )
        _show_table(cells[cells["unbeaten"]].drop(columns=["status", "rule", "unbeaten"]), "unbeaten", open_cell)
    if not legal.all():
        with st.expander("The rules that the other cells break"):
            _show_table(cells.loc[~legal, [*current, "status", "rule"]], "illegal", open_cell)
    st.download_button("Download all cells as CSV", lambda: as_csv(cells), "sweep.csv", "text/csv", on_click="ignore")


def _show_table(cells: pd.DataFrame, name: str, open_cell: Any) -> None:
    def choose() -> None:
        open_cell([cells.index[position] for position, _ in st.session_state[f"sweep-{name}"].selection.cells])

    shown = cells.assign(
        **{column: [format(v, METRICS[column].style) for v in cells[column]] for column in METRICS.keys() & set(cells)}
    )
    config: dict[str, Any] = {
        column: st.column_config.Column(score.title, help=score.meaning) for column, score in METRICS.items()
    }
    options: dict[str, Any] = {"on_select": choose, "selection_mode": "single-cell"}
    st.dataframe(shown, key=f"sweep-{name}", hide_index=True, column_config=config, **options)
