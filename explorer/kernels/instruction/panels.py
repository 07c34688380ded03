"""The Instructions page: a form that follows the op, the two memories, and the fields with their units."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from explorer.basics.errors import CaseError, InvalidValueError, in_field
from explorer.basics.messages import Message, Plural, render, tr
from explorer.basics.parsing import parse_int
from explorer.core.cases.presets import presets
from explorer.instructions.helpers import HELPERS
from explorer.instructions.parameters import SIGNATURES, Parameter
from explorer.instructions.paths import PATHS
from explorer.kernels.instruction.definition import SPLIT_ELEMENTS, InstructionCopy
from explorer.kernels.instruction.fields import OPS, Problem, parameter_model
from explorer.planning.plan import Plan
from explorer.ui.form import Form
from explorer.ui.kernel_page import FORMULAS, KernelPage
from explorer.ui.options import Tab
from explorer.ui.page import Page
from explorer.ui.widgets import bound, show_refusal, show_text
from explorer.views.copies import memory_figure, natural_width

_LISTED_CALLS = 4
_OTHER_FORM = {
    "Fixpipe": Message(
        "This is not the function Fixpipe(), which has srcStride before dstStride and writes ND by default. For that "
        "function, choose FixpipeV220."
    ),
    "FixpipeV220": Message("srcStride comes before dstStride here. DataCopyCO12DstParams has them in the other order."),
}


def problem_form(form: Form, plan: Plan[Any] | None) -> None:
    state = form.state
    op = plan.problem.op if plan else state.value(("problem", "op"))

    def change_op(new: str | None) -> None:
        if new is None:
            return
        example = next(p.case for p in presets("instruction").values() if p.case["problem"]["op"] == new)
        state.load(example | {key: state.draft[key] for key in state.draft.keys() & {"hardware"}})

    help = tr("The instructions, followed by the six helpers of data_movers.h. Choosing one loads an example of it.")
    # Without an index the menu has a button that empties it.
    index = 0 if op in OPS else None
    st.selectbox("op", OPS, index=index, help=help, **bound("instruction-op", op if op in OPS else None, change_op))
    if op in OPS:
        if op in SIGNATURES:
            st.caption(f"`{SIGNATURES[op]}`")
        if op in _OTHER_FORM:
            st.caption(_OTHER_FORM[op].render())
        _path_menu(form, plan, PATHS.get(op, ()))
        form.section(("problem", "params"), parameter_model(op), {})
    others = [name for name in Problem.model_fields if name not in ("op", "path", "params")]
    form.section(("problem",), Problem, plan.tiling if plan else {}, others)


def _path_menu(form: Form, plan: Plan[Any] | None, paths: tuple[str, ...]) -> None:
    field = "problem", "path"
    if len(paths) < 2 and form.state.value(field) is None:
        return
    shown = plan.definition.call.path if plan else form.state.value(field)
    binding = bound("instruction-path", shown if shown in paths else None, lambda path: form.state.edit(field, path))
    help = render(Problem.model_fields["path"].description)
    st.selectbox("path", paths, index=0 if shown in paths else None, help=help, **binding)


def _line_width(page: Page[InstructionCopy], name: str) -> int:
    natural = natural_width(page.definition, name)
    help = tr("Memory is one-dimensional. The picture starts a new line after this many elements.")
    label = tr("Elements per line of {buffer}", buffer=name)
    text = page.text(label, f"width.{name}", help, placeholder=str(natural))
    with in_field(label):
        width = parse_int(text) if text.strip() else natural
        if not 1 <= width <= 2**40:
            raise InvalidValueError(Message("must be from 1 to 2^40"))
    return width


def show_copy(page: Page[InstructionCopy]) -> None:
    copy = page.definition
    st.caption(tr("Point at an element to highlight its position in the other buffer. Drag a box to zoom."))
    if copy.call.splits_elements:
        st.info(SPLIT_ELEMENTS.render())
    try:
        copy.trace  # noqa: B018
    except CaseError as refusal:
        show_refusal(refusal, tr("This copy cannot be drawn."))
    else:
        for column, name in zip(st.columns(2), ("src", "dst"), strict=True):
            with column:
                picture = st.container()
                width = _line_width(page, name)
                with picture:
                    page.chart(name, memory_figure(copy, name, width, page.zoom(name)))
    _show_calls(copy)


def _start(copy: InstructionCopy, name: str, address: int) -> str:
    byte = address * copy.buffers[name].dtype.bits / 8
    return tr("{buffer}[{element}] (byte {byte:.17g})", buffer=name, element=address // copy.scale, byte=byte)


def _show_calls(copy: InstructionCopy) -> None:
    call, issued = copy.call, copy.instructions
    if copy.problem.op in HELPERS:
        st.subheader(tr("Arguments"))
        _show_fields(HELPERS[copy.problem.op].parameters, copy.arguments, copy.arguments)
    st.subheader(Plural("{count:,} call of {op}", "{count:,} calls of {op}", call.count, op=call.op).render())
    first_calls = zip(
        issued["dstStart"][:_LISTED_CALLS].tolist(), issued["srcStart"][:_LISTED_CALLS].tolist(), strict=True
    )
    starts = [f"  {_start(copy, 'dst', target)} ← {_start(copy, 'src', source)}" for target, source in first_calls]
    with st.container(key="calls"):
        show_text("\n".join([call.text(), *starts, *["  …"] * (call.count > _LISTED_CALLS)]))
    if call.count > 1:
        st.download_button(tr("Download all calls as CSV"), lambda: issued.to_csv(index=False), "calls.csv", "text/csv")
    _show_fields(call.parameters, call.given, call.fields)


def _show_fields(parameters: list[Parameter], given: dict[str, Any], narrowed: dict[str, Any]) -> None:
    rows = [
        {
            tr("field"): name,
            tr("value"): str(given[name]) + (f" → {narrowed[name]}" if narrowed[name] != given[name] else ""),
            tr("unit"): field.unit.render(),
            tr("C type"): str(field.ctype or ""),
            tr("range"): "{}..{}".format(*field.range) if field.range else "",
            tr("meaning"): field.meaning.render(),
        }
        for field in parameters
        if (name := field.name)
    ]
    st.dataframe(pd.DataFrame(rows), hide_index=True, height="content")
    if any(field.is_stride for field in parameters):
        st.caption(
            tr(
                "A pitch is measured from one start to the next start. A gap is measured from one end to the next "
                "start. The API calls both a stride."
            )
        )


PAGE = KernelPage(
    Message("One copy between two memories, shown element by element. The parameters are those of the real API."),
    [Tab("copy", Message("Data movement"), show_copy), replace(FORMULAS, group=None)],
    problem_form=problem_form,
)
