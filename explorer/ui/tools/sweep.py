"""The Sweep page: one or two fields against a figure."""

from typing import Any

import pandas as pd
import streamlit as st

from explorer.analysis.metrics import METRICS
from explorer.analysis.sweep import LEGAL, as_csv, column_name, sweep
from explorer.analysis.variables import Variable, variables_of, with_values
from explorer.basics.arith import ceil_div
from explorer.basics.messages import Message, Plural, render, sentences, tr
from explorer.ui.page import Page
from explorer.ui.results import keep_result, result_for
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
# The values that links of version 1 hold.
_RELEASED_FIGURES = {
    "Balance": "balance",
    "GM bytes ÷ minimum": "traffic",
    "Padding waste": "padding",
    "Copies": "copies",
    "Mean burst, in bytes": "burst",
    "Buffer fill": "fill",
    "GM bytes": "gmBytes",
    "Cores used": "cores",
    "Blocks": "blocks",
}


def _around(variable: Variable) -> str:
    """Halves and doubles of the present value, or its neighbours if it is small."""
    if variable.value < 8:
        return f"{min(variable.value, 1)}..8"
    values = {ceil_div(variable.value * quarters, 8) for quarters in (2, 4, 6, 8, 12, 16, 32)}
    return ", ".join(str(value) for value in sorted(values) if variable.value % 16 or not value % 16)


def _axes(page: Page[Any]) -> dict[Variable, str]:
    variables = variables_of(page.plan)
    likely = sorted(variables, key=lambda name: (name not in _FIRST_CHOICES, variables[name].path[0] != "tiling"))
    if page.plan.kernel.runs_user_code:
        # The other fields of the user's tiling do not follow one that is set, so the shape is the better start.
        likely.sort(key=lambda name: variables[name].path[0] != "problem")
    columns, axes = st.columns([2, 3, 2, 3]), {}
    directions = (
        ("across", tr("Across"), tr("Values across"), likely),
        ("up", tr("Up"), tr("Values up"), [_NONE, *likely]),
    )
    for number, (parameter, label, values_label, options) in enumerate(directions):
        with columns[2 * number]:
            help = "A whole-number field of the tiling, the problem or the chip."
            name = page.choice(label, parameter, options, help, default=likely[min(number, len(likely) - 1)])
        if name != _NONE and variables[name] not in axes:
            with columns[2 * number + 1]:
                help = "A list such as 16, 32, 64; a range such as 1..20; or one with a step: 16..256:16, 16..4096:x2."
                axes[variables[name]] = page.text(
                    values_label, f"values.{name}", help, default=_around(variables[name])
                )
    return axes


def show_sweep(page: Page[Any]) -> None:
    plan, axes = page.plan, _axes(page)
    swept = {variable.path[1] for variable in axes if variable.path[0] == "tiling"}
    if held := {name: value for name, value in plan.overrides.items() if name not in swept}:
        with st.container(horizontal=True, vertical_alignment="center"):
            listed = ", ".join(f"{name} = {value}" for name, value in held.items())[:300]
            st.text(tr("Held fixed in every cell: {fields}", fields=listed))
            free = {name: value for name, value in plan.overrides.items() if name in swept}
            st.button("Let them follow", on_click=page.state.edit, args=(("tiling",), free))
    fields = {variable.name: values for variable, values in axes.items()}
    inputs = with_values(plan.clean_case, dict.fromkeys(axes, 0)), list(fields.items())
    cells = result_for("sweep", inputs)
    is_quick = plan.log.blocks.count <= _SWEPT_AT_ONCE_BLOCKS and not any(
        ".." in text for text in page.state.view.values()
    )
    if cells is None:
        # The number of blocks does not bound the time that the user's code takes.
        needs_click = not is_quick or plan.kernel.runs_user_code
        if needs_click and not st.button("Sweep", type="primary", icon=":material/grid_view:"):
            return
        with heavy_work("Sweeping") as progress:
            cells = sweep(plan.clean_case, fields, progress=progress)
        keep_result("sweep", inputs, cells)
    _show_cells(page, list(axes), cells)


def _show_cells(page: Page[Any], variables: list[Variable], cells: pd.DataFrame) -> None:
    def open_cell(numbers: list[int]) -> None:
        if numbers and 0 <= (number := numbers[0]) < len(cells):
            values = {variable: int(cells[column_name(variable)].iloc[number]) for variable in variables}
            st.session_state["case-to-open"] = with_values(page.plan.clean_case, values)

    titles = {name: metric.title for name, metric in METRICS.items()}
    menu, meaning = st.columns([2, 5], vertical_alignment="bottom")
    with menu:
        figure = page.choice(
            "Figure", "figure", titles, "Counted from each plan. None is a device time.", former=_RELEASED_FIGURES
        )
    hint = Message("Point at a crossed cell for its rule; click a cell to open its case.")
    meaning.caption(sentences(METRICS[figure].meaning, hint).render())
    current = {column_name(variable): variable.value for variable in variables}
    page.chart("sweep", sweep_map(cells, figure, current), on_pick=open_cell)
    legal = cells["status"] == LEGAL
    st.text(
        Plural(
            "{legal:,} of {count:,} cell is legal.",
            "{legal:,} of {count:,} cells are legal.",
            len(cells),
            legal=int(legal.sum()),
        ).render()
    )
    if (cells["host"] & ~legal).any() and page.plan.overrides.keys() - current.keys():
        st.caption("The starred choice breaks a rule here, where other fields are held fixed.")
    if not legal.any():
        show_text(render(cells["rule"].iloc[0]))
    if cells["unbeaten"].any():
        st.subheader("Tilings that no other beats", anchor=False)
        st.caption(
            "No legal cell is better in balance, traffic, padding, copies or burst without being worse in another."
        )
        _show_table(cells[cells["unbeaten"]].drop(columns=["status", "rule", "unbeaten"]), "unbeaten", open_cell)
    if not legal.all():
        with st.expander("The rules that the other cells break"):
            broken = cells.loc[~legal, [*current, "status"]].assign(rule=cells["rule"].map(render))
            _show_table(broken, "illegal", open_cell)
    st.download_button("Download all cells as CSV", lambda: as_csv(cells), "sweep.csv", "text/csv", on_click="ignore")


def _show_table(cells: pd.DataFrame, name: str, open_cell: Any) -> None:
    def choose() -> None:
        open_cell([cells.index[position] for position, _ in st.session_state[f"sweep-{name}"].selection.cells])

    shown = cells.assign(
        **{column: [METRICS[column].text(v).render() for v in cells[column]] for column in METRICS.keys() & set(cells)}
    )
    config: dict[str, Any] = {
        column: st.column_config.Column(metric.title.render(), help=metric.meaning.render())
        for column, metric in METRICS.items()
    }
    options: dict[str, Any] = {"on_select": choose, "selection_mode": "single-cell"}
    st.dataframe(shown, key=f"sweep-{name}", hide_index=True, column_config=config, **options)
