"""The editors of a custom kernel: constants, formulas, buffers and accesses."""

import contextlib
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.fields import Section
from explorer.basics.messages import Message, render, sentences, tr
from explorer.core.cases.document import case_json
from explorer.core.formula.inspection import free_value
from explorer.core.formula.listing import MAX_LISTING_LENGTH
from explorer.core.formula.syntax import FormulaError, parse
from explorer.kernels.custom.fields import MODES, SPACES, AccessFields, BufferFields, Problem
from explorer.kernels.custom.texts import CONSTANTS, FORMULAS, Editor
from explorer.planning.plan import Plan
from explorer.ui.form import Form, as_text
from explorer.ui.kernel_page import CORES, FOOTPRINTS, OFFSETS, WRITES, KernelPage
from explorer.ui.options import Tab
from explorer.ui.page import Page
from explorer.ui.panels import formulas
from explorer.ui.state import PageState
from explorer.ui.widgets import bound
from explorer.views.assignment import block_map

Rows = list[dict[str, Any]]
_FLAGS = "output", "padded"
# A long line scrolls sideways, because a break inside an expression is easy to misread.
_EDITOR_STYLE = (
    ":is(.st-key-custom-constants, .st-key-custom-formulas) textarea { white-space: pre; overflow-x: auto; }"
)
_CHOICES = {"space": SPACES, "mode": MODES}


def _section(state: PageState, *path: str) -> dict[str, Any]:
    found = state.value(path)
    return dict(found) if isinstance(found, Mapping) else {}


def _text(state: PageState, editor: Editor) -> str:
    return editor.shown(state.value(("problem", editor.text_field)), _section(state, *editor.path))


def show_problem_form(form: Form, plan: Plan[Any] | None) -> None:
    """The constants that depend on no other, which are the ones to play with, and any that were typed here."""
    state, constants = form.state, _section(form.state, *CONSTANTS.path)
    typed_here = st.session_state.setdefault("custom-typed-constants", {})
    shown = [
        name
        for name, value in constants.items()
        if name.isidentifier() and (not _is_derived(value) or typed_here.get(name) == value)
    ]
    for start in range(0, len(shown), 2):
        for column, name in zip(st.columns(2), shown[start : start + 2], strict=False):
            # The entry holds only the value, so that a declared type stays.
            before, value, after = (free_value(str(constants[name])) or ("", str(constants[name]), ""))[:3]

            def store(text: str, name: str = name, before: str = before, after: str = after) -> None:
                typed_here[name] = before + text.strip() + after
                state.edit((*CONSTANTS.path, name), typed_here[name])
                if state.value(("problem", CONSTANTS.text_field)) is not None:
                    state.edit(("problem", CONSTANTS.text_field), _text(state, CONSTANTS))

            binding = bound(f"custom-constant-{name}", value, store)
            column.text_input(name, help=tr("One of your constants. Add or remove them in the Declare tab."), **binding)
    loops = "cores", "steps", "grid", "programSteps"
    form.wide |= {("problem", name) for name in loops}
    form.unread.add(("problem", "programSteps" if state.value(("problem", "grid")) is None else "steps"))
    form.section(("problem",), Problem, {"cores": plan.tiling["blockDim"]} if plan else {}, loops)


def _is_derived(value: object) -> bool:
    try:
        parse(str(value), "constant")
    except CaseError:
        return "\n" in str(value)  # a list, or a slip that is easiest to mend where it was made
    return free_value(str(value)) is None


def show_declaration(page: Page[Any]) -> None:
    plan = page.plan
    editors, picture = st.columns(2, gap="medium")
    with editors:
        _show_statements(page.state)
    with picture:
        if names := list(dict.fromkeys(records.buffer.name for records in plan.log.records)):
            default = next((buffer.name for buffer in plan.log.outputs if buffer.name in names), "")
            help = tr("Each tile is drawn where it writes this buffer. If no tile writes it, the reads are drawn.")
            buffer = page.choice(tr("Buffer to draw the tiles on"), "drawn", names, help, default=default)
            selected, zoom = page.selection.row if page.selection else None, f"declared.{buffer}"
            colour = "program" if plan.definition.grid else "core"
            figure = block_map(plan.log, colour, buffer=buffer, zoom=page.zoom(zoom), selected=selected, height=270)
            page.chart("declared", figure, zoom=zoom)
    _show_tables(page.state)


def show_rescue(state: PageState, refusal: CaseError) -> None:
    for editor in (CONSTANTS, FORMULAS):
        name, has_text = editor.name_in(refusal), state.value(("problem", editor.text_field)) is not None
        if has_text and (name or refusal.field == f"problem.{editor.text_field}"):
            _show_position(refusal, _text(state, editor))
        elif name:
            formulas.show_position(refusal, state.value((*editor.path, name)))
    _show_statements(state)
    _show_tables(state)


def _show_position(refusal: CaseError, text: str) -> None:
    """The faulty line of an editor, with a mark under the place."""
    if isinstance(refusal, FormulaError):
        line, start = text.split("\n")[: refusal.line][-1].replace("\t", " ").rstrip(), max(refusal.column - 60, 0)
        with st.container(key="formula-position"):
            st.code(f"{line[start : start + 110]}\n{'^'.rjust(refusal.column - start)}", None)


def show_types(page: Page[Any]) -> None:
    formulas.show_types(page)
    formulas.show_scope(page.plan)


def _show_statements(state: PageState) -> None:
    constants_help = Message(
        "C statements, which run in order and may use if and else. They can use the chip's sizes: hostUbSize is the "
        "UB size that a host function gets, and physicalUbSize is the full size."
    )
    formulas_help = Message(
        "Evaluated for each tile. Formulas can use core, step and steps, and with a grid also programId0 to "
        "programId2 and programStep. You can paste C, such as uint32_t at = …;"
    )
    st.html(f"<style>{_EDITOR_STYLE}</style>")
    editors = (tr("Constants"), CONSTANTS, constants_help), (tr("Formulas"), FORMULAS, formulas_help)
    for label, editor, meaning in editors:

        def store(text: str, editor: Editor = editor) -> None:
            state.edit(("problem", editor.text_field), text)
            with contextlib.suppress(CaseError):  # planning refuses the kept text, at its line
                state.edit(editor.path, editor.read(text).formulas)

        binding = bound(f"custom-{editor.path[-1]}", _text(state, editor), store)
        help = sentences(meaning, formulas.APPLY_HINT).render()
        st.text_area(label, help=help, height="content", max_chars=MAX_LISTING_LENGTH, **binding)


def _show_tables(state: PageState) -> None:
    def store_buffers(rows: Rows) -> None:
        named: dict[str, Any] = {}
        for number, row in enumerate(rows):
            name = row.pop("name", f"buffer{number}")
            named[f"{name}_{number}" if name in named else name] = row
        state.edit(("problem", "buffers"), named)

    st.caption(
        tr(
            "**Buffers.** Double-click a cell to edit it, then click the button below. Shapes and strides list the "
            "outermost axis first."
        )
    )
    buffers = _section(state, "problem", "buffers")
    _show_table(
        [{"name": name, **fields} for name, fields in buffers.items() if isinstance(fields, Mapping)],
        BufferFields,
        store_buffers,
        "name",
    )
    st.caption(
        tr(
            "**Accesses,** in the order in which a tile makes them, numbered from 0. Offsets, extents and strides are "
            "in elements."
        )
    )
    accesses = state.value(("problem", "accesses"))
    rows = [dict(row) for row in accesses if isinstance(row, Mapping)] if isinstance(accesses, list) else []
    _show_table(rows, AccessFields, lambda rows: state.edit(("problem", "accesses"), rows))


def _show_table(rows: Rows, model: type[Section], store: Callable[[Rows], None], *more_columns: str) -> None:
    # The editor keeps its changes apart from its data, so new data needs a new editor.
    key = f"custom-{model.__name__}-{zlib.crc32(case_json({'rows': rows}).encode())}"

    def apply() -> None:
        changes = st.session_state[key]
        edited = [row | changes["edited_rows"].get(number, {}) for number, row in enumerate(rows)]
        kept = [row for number, row in enumerate(edited) if number not in changes["deleted_rows"]]
        store(
            [
                {name: value for name, value in row.items() if value not in (None, "")}
                for row in kept + changes["added_rows"]
            ]
        )

    name_help = tr("Letters, digits and _. Accesses refer to the buffer by this name.")
    config: dict[str, Any] = {"name": st.column_config.TextColumn(help=name_help)}
    for name, info in model.model_fields.items():
        if name in _CHOICES:
            config[name] = st.column_config.SelectboxColumn(
                help=render(info.description), options=_CHOICES[name], default=_CHOICES[name][0]
            )
        else:
            kind = st.column_config.CheckboxColumn if name in _FLAGS else st.column_config.TextColumn
            config[name] = kind(help=render(info.description))
    columns = [*more_columns, *model.model_fields]
    cells = [{name: _cell(name, row) for name in columns} for row in rows]
    frame = pd.DataFrame(cells, columns=columns)
    # In a form, a row can be filled in before it is planned.
    with st.form(f"custom-{model.__name__}", border=False):
        st.data_editor(frame, key=key, column_config=config, num_rows="dynamic", hide_index=True)
        label = tr("Apply the buffers") if model is BufferFields else tr("Apply the accesses")
        st.form_submit_button(label, on_click=apply)


def _cell(name: str, row: Mapping[str, Any]) -> object:
    return bool(row.get(name)) if name in _FLAGS else as_text(row.get(name, "GM" if name == "space" else None))


PAGE = KernelPage(
    Message(
        "Start from a preset, and declare what each tile reads and writes. The accesses are checked, but no values "
        "are computed."
    ),
    [
        Tab("declare", Message("Declare"), show_declaration),
        CORES,
        OFFSETS,
        FOOTPRINTS,
        WRITES,
        Tab("types", Message("Types"), show_types),
    ],
    problem_form=show_problem_form,
    rescue=show_rescue,
)
