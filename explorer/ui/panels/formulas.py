"""The Formulas and Tiling tabs: the text and the numbers that a plan is made from."""

from typing import Any

import pandas as pd
import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, render, sentences, tr
from explorer.basics.parsing import normalize_text
from explorer.core.findings import block_name
from explorer.core.formula.syntax import FormulaError
from explorer.planning.plan import Plan
from explorer.ui.form import as_text
from explorer.ui.page import Page
from explorer.ui.panels.blocks import column_help
from explorer.ui.state import PageState, has_built_in_formulas
from explorer.ui.widgets import bound, show_formula, show_text
from explorer.views.changes import changed_blocks
from explorer.views.explanations import formula_lines
from explorer.views.offsets import offset_buffers

APPLY_HINT = Message("Press Ctrl+Enter, or click elsewhere, to apply.")
_PASTE_HELP = Message(
    "Enter a C expression, or paste lines from your kernel. You can use comments, declarations such as `uint32_t x = "
    "1;`, `tiling->field`, `params.field`, `GetBlockIdx()` and `sizeof(half)`."
)


def formula_field(state: PageState, name: str, built_in: str) -> None:
    def store(text: str = "") -> None:
        state.edit(("formulas", name), None if text.strip() in ("", built_in) else text.strip())

    replacement = state.value(("formulas", name))
    binding = bound(f"{state.kernel}-formula-{name}", replacement or built_in, store)
    st.text_area(
        name if name.isidentifier() else tr("Formula"),
        help=sentences(_PASTE_HELP, APPLY_HINT).render(),
        height="content",
        **binding,
    )
    if replacement and has_built_in_formulas(state.kernel):
        st.button(
            tr("Reset"),
            key=f"reset-{name}",
            on_click=store,
            icon=":material/undo:",
            help=tr("Restore the built-in formula."),
        )


def show_formulas(page: Page[Any]) -> None:
    plan = page.plan
    editor, picture = st.columns(2, gap="medium")
    with editor:
        names = list({**plan.log.blocks.formulas.built_in, **plan.case.formulas})
        if not names:
            st.info(tr("This case has no formulas."))
            return
        default = next(iter([*plan.case.formulas, *offset_buffers(plan.log), *names]))
        help = tr(
            "The plan is computed from these C expressions. If you change one, the pictures, the findings and the run "
            "use your version."
        )
        name = page.choice(tr("Formula"), "formula", names, help, default=default)
        page.state.view["formula"] = name
        st.caption(column_help(page, name, APPLY_HINT))
        formula_field(page.state, name, plan.log.blocks.formulas.built_in.get(name, ""))
        _show_numbers(page, name)
        show_scope(plan)
    if plan.log.outputs:
        with picture:
            _show_changes(page)
    show_types(page)


def _show_numbers(page: Page[Any], name: str) -> None:
    plan, lines = page.plan, []
    if page.selection and (name in plan.log.blocks.formulas.built_in or name in plan.log.blocks.table.formulas):
        core, step = page.selection[:2]
        lines += [f"// {block_name(core, step).render()}", *formula_lines(name, plan.explain(name, core, step))]
    if name in plan.formulas.index:
        _, ctype, low, high, narrowest = plan.formulas.loc[name]
        values = tr(
            "Type: {type}. Range of all values in the computation: {low}..{high}", type=ctype, low=low, high=high
        )
        lines += [f"// {values}", "// " + tr("Narrowest safe type: {type}", type=narrowest)]
    with st.container(key="formula-numbers"):
        show_formula("\n".join(lines))


def _show_changes(page: Page[Any]) -> None:
    plan = page.plan
    if not plan.case.formulas:
        st.caption(
            tr(
                "When you change a formula, this picture marks the {blocks} in which its value differs from the "
                "built-in formula's.",
                blocks=page.unit.plural,
            )
        )
    else:
        blocks = page.log.blocks
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(
                tr(
                    "Changed: {count:,} of {rows}.",
                    count=int(blocks.changed_rows.sum()),
                    rows=blocks.row_unit.counted(blocks.table.rows),
                )
            )
            st.button(tr("See the effect in a run"), on_click=page.state.show, kwargs={"view": "run"})
    selected = page.selection.row if page.selection else None
    page.chart("changes", changed_blocks(plan.log, page.zoom("output"), selected), zoom="output")


def show_scope(plan: Plan[Any]) -> None:
    with st.expander(tr("Names that a formula can use")):
        indices = dict.fromkeys(name for table in plan.log.blocks.extreme_tables() for name in table.indices)
        fields = [
            f"{name}[{len(value)}]"
            if isinstance(value, list)
            else f"{'tiling.' * (name in plan.log.blocks.table.values)}{name} = {value}"
            for name, value in plan.log.blocks.formulas.constants.items()
            if "." not in name
        ]
        functions = "Min, Max, CeilDiv, AlignUp, AlignDown, GetBlockIdx, GetBlockNum, sizeof"
        groups: dict[str, Any] = {
            tr("loop indices"): indices,
            tr("formulas"): plan.formulas.index,
            tr("fields"): fields,
            tr("functions"): [functions],
        }
        show_text("\n\n".join(f"// {title}\n{', '.join(names)}" for title, names in groups.items()), language="c")


def show_types(page: Page[Any]) -> None:
    frame, key = page.plan.formulas, f"{page.state.kernel}-types"

    def choose() -> None:
        for position, _ in st.session_state[key].selection.cells[:1]:
            page.state.show(formula=frame.index[position])

    st.caption(
        tr("The narrowest safe type can hold every operand and intermediate value, in every tile of this shape.")
    )
    config: dict[str, Any] = {
        "name": tr("name"),
        "narrowest": tr("narrowest safe type"),
        "low": tr("lowest value"),
        "high": tr("highest value"),
        "type": tr("type"),
        "formula": st.column_config.TextColumn(tr("formula"), width="large"),
    }
    shown = frame[["narrowest", "low", "high", "type", "formula"]].astype(str).reset_index()
    st.dataframe(
        shown,
        key=key,
        hide_index=True,
        column_config=config,
        height="content",
        on_select=choose,
        selection_mode="single-cell",
    )


def show_position(refusal: CaseError, formula: object) -> None:
    """The faulty line of a formula, with a mark under the place."""
    if isinstance(refusal, FormulaError):
        lines = normalize_text(str(formula)).strip().split("\n")
        line = lines[min(refusal.line, len(lines)) - 1].replace("\t", " ")
        start = max(refusal.column - 60, 0)
        with st.container(key="formula-position"):
            st.code(f"{line[start : start + 110]}\n{'^'.rjust(refusal.column - start)}", None)


def show_rescue_editor(state: PageState, refusal: CaseError) -> None:
    """The replaced formulas alone, for when one of them keeps the case from being planned."""
    for name, formula in list(state.draft.get("formulas", {}).items()):
        if refusal.field == f"formulas.{name}":
            show_position(refusal, formula)
        formula_field(state, name, "")


def show_tiling(page: Page[Any]) -> None:
    plan = page.plan
    declared = plan.kernel.tiling.model_fields
    frame = pd.DataFrame(
        {
            "field": name,
            "value": as_text(value),
            "source": tr("set by you") if name in plan.overrides else tr("derived"),
            "meaning": render(declared[name].description if name in declared else plan.kernel.columns.get(name, "")),
        }
        for name, value in plan.tiling.items()
    )
    st.caption(tr("All tiling fields, with the vendor's names. Compare them with your host log."))
    titles = {"field": tr("field"), "value": tr("value"), "source": tr("origin"), "meaning": tr("meaning")}
    st.dataframe(frame, hide_index=True, height="content", column_config=titles)
