"""The Formulas and Tiling tabs: the text and the numbers that a plan is made from."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from explorer.ui.form import as_text
from explorer.ui.page import Page
from explorer.ui.state import PageState
from explorer.ui.widgets import bound


def formula_field(state: PageState, name: str, built_in: str, meaning: str | None) -> None:
    def store(text: str) -> None:
        state.edit(("formulas", name), None if text.strip() in ("", built_in) else text.strip())

    replacement = state.value(("formulas", name))
    field, action = st.columns([8, 1], vertical_alignment="bottom")
    label = name if name.isidentifier() else "formula"
    binding = bound(f"{state.kernel}-formula-{name}", replacement or built_in, store)
    field.text_input(label, help=meaning, icon=":material/edit:" if replacement else None, **binding)
    if replacement:
        action.button("Reset", key=f"reset-{name}", on_click=partial(store, ""), help="Back to the built-in formula.")


def show_formulas(page: Page[Any]) -> None:
    plan = page.plan
    st.caption(
        "These C expressions are what is evaluated. Change one, and the pictures, the findings and the run follow. "
        "They may use each other, the loop indices, and every problem and tiling field."
    )
    for name in plan.table.formulas:
        formula_field(page.state, name, plan.built_in_formulas.get(name, ""), plan.kernel.columns.get(name))


def show_rescue_editor(state: PageState) -> None:
    """The replaced formulas alone, for when one of them keeps the case from being planned."""
    for name in list(state.draft["formulas"]):
        formula_field(state, name, "", None)


def show_tiling(page: Page[Any]) -> None:
    plan = page.plan
    declared = plan.kernel.tiling.model_fields
    frame = pd.DataFrame(
        {
            "field": name,
            "value": as_text(value),
            "source": "set by you" if name in plan.overrides else "derived",
            "meaning": declared[name].description if name in declared else "",
        }
        for name, value in plan.tiling.items()
    )
    st.caption("Every resolved field, under the vendor's names, to hold against a host log.")
    st.dataframe(frame, hide_index=True, height="content")
