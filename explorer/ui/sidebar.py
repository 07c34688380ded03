"""The left side of a page: presets, the case's fields, and the case as a file."""

from collections.abc import Callable
from contextvars import copy_context
from dataclasses import asdict
from functools import partial
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import tr
from explorer.core.cases.document import Case, case_json, parse_case, to_link
from explorer.core.cases.presets import presets
from explorer.hardware.chips import HardwareFields
from explorer.planning.kernel import Kernel
from explorer.planning.plan import Plan
from explorer.planning.registry import kernel_named
from explorer.ui.address import with_language
from explorer.ui.form import Form
from explorer.ui.navigation import switch_page
from explorer.ui.plans import cached_plan
from explorer.ui.state import PINNED, PageState, state_of
from explorer.ui.widgets import bound, show_refusal
from explorer.views.reports import report

ProblemForm = Callable[[Form, Plan[Any] | None], None]
# The server refuses a request whose head has over 64 KiB.
_LONGEST_LINK = 60_000


def show_sidebar(
    kernel: Kernel,
    state: PageState,
    plan: Plan[Any] | None,
    refusal: CaseError | None,
    problem_form: ProblemForm | None = None,
) -> None:
    form = Form(state, refusal)
    with st.sidebar:
        preset_menu(state)
        st.subheader(tr("Problem"))
        if problem_form:
            problem_form(form, plan)
        else:
            form.section(("problem",), kernel.problem, plan.tiling if plan else {})
        if kernel.tiling.model_fields:
            if kernel.has_host_tiler:
                hint = tr("A grey value is the host tiler's choice. Type a value to override it.")
                reset = tr("Back to the host tiler's choice")
            else:
                hint, reset = (
                    tr("A grey value is the default. Type a value to override it."),
                    tr("Back to the default"),
                )
            st.subheader(tr("Tiling"))
            st.caption(hint)
            form.section(("tiling",), kernel.tiling, plan.tiling if plan else {})
            if state.draft.get("tiling"):
                st.button(reset, on_click=state.edit, args=(("tiling",), None), width="stretch")
        if kernel.hardware_fields:
            st.subheader(tr("Hardware"))
            hardware = asdict(plan.hardware) if plan else {"chip": kernel.default_chip}
            form.section(("hardware",), HardwareFields, hardware, ["chip", *kernel.hardware_fields])
        _case_file(kernel, state, plan)


def preset_menu(state: PageState) -> None:
    by_title = {preset.title.render(): preset for preset in presets(state.kernel).values()}
    current = next((title for title, preset in by_title.items() if preset.case == state.draft), None)

    def load(title: str | None) -> None:
        if title:
            state.load(by_title[title].case)

    binding = bound(f"{state.kernel}-preset", current, load)
    st.selectbox(
        tr("Preset"),
        by_title,
        index=None,
        placeholder=tr("Your own case"),
        help=tr("Example cases that come with the app."),
        **binding,
    )
    if current:
        st.caption(by_title[current].note.render())
    if state.earlier:
        help = tr("Another case has replaced yours. If you had several cases, each click opens an earlier one.")
        st.button(
            tr("Back to your own case"), on_click=state.go_back, help=help, icon=":material/undo:", width="stretch"
        )


def _openable(case: Case) -> dict[str, Any]:
    """An unfinished case opens as it was saved. One with a field that no form has could not be finished there."""
    kernel = kernel_named(case.kernel)
    for section, model in (("problem", kernel.problem), ("tiling", kernel.tiling), ("hardware", HardwareFields)):
        entries = getattr(case, section)
        if strangers := {name: value for name, value in entries.items() if name not in model.model_fields}:
            model.parse(strangers, section)
    try:
        return cached_plan(case.as_dict()).clean_case
    except CaseError:
        return case.as_dict() | {"kernel": kernel.name}


def _link_with_code(state: PageState, case: dict[str, Any]) -> None:
    st.caption(
        tr(
            "The address contains no source code. It opens this case only on this server, and only until the server "
            "stops."
        )
    )
    if st.button(
        tr("Make a link with the source"), help=tr("Anyone who gets that link can read the code."), width="stretch"
    ):
        view = {name: value for name, value in state.view.items() if name != PINNED}
        link = f"{st.context.url or ''}?{urlencode(with_language({'case': to_link(case), **view}))}"
        with st.container(key="link-with-code"):
            if len(link) > _LONGEST_LINK:
                st.text(tr("The code is too long for a link. Download the case, and send that file."))
            else:
                st.code(link, None)


def _case_file(kernel: Kernel, state: PageState, plan: Plan[Any] | None) -> None:
    st.subheader(tr("Save and share"))
    if kernel.runs_user_code:
        _link_with_code(state, plan.clean_case if plan else state.draft)
    else:
        st.caption(tr("The address always contains this case and this view. Copy it to share them."))
    text = case_json(plan.clean_case if plan else state.draft, indent=2)
    saved = text, f"{state.kernel}.json", "application/json"
    st.download_button(tr("Download the case"), *saved, on_click="ignore", width="stretch")
    if plan:
        help = tr("One HTML file with the case, its findings and its pictures. It opens without a network.")
        # Streamlit makes the file in another thread, which must know the visitor's language.
        file = partial(copy_context().run, report, plan), f"{state.kernel}-report.html", "text/html"
        st.download_button(tr("Download a report"), *file, help=help, on_click="ignore", width="stretch")
    upload_key, text_key = f"{state.kernel}-upload", f"{state.kernel}-json"

    def open_case(data: bytes | str) -> None:
        try:
            case = _openable(parse_case(data))
        except CaseError as refusal:
            st.session_state["refused-case"] = refusal, data
            return
        state_of(case["kernel"]).load(case)
        st.session_state["opened-kernel"] = case["kernel"]

    def open_upload() -> None:
        if file := st.session_state[upload_key]:
            open_case(file.getvalue())

    st.file_uploader(
        tr("Open a case file"),
        help=tr("A case of any kernel, as JSON."),
        key=upload_key,
        on_change=open_upload,
        max_upload_size=4,
    )
    refusal, refused_data = st.session_state.pop("refused-case", (None, None))
    with (fold := st.expander(tr("The case as JSON"), key=f"{text_key}-fold", on_change="rerun")):
        if fold.open:
            shown = refused_data if isinstance(refused_data, str) else text
            st.text_area(tr("Edit or paste a case"), height=260, **bound(text_key, shown, open_case))
    if refusal:
        show_refusal(refusal, tr("That case was not opened. Your entries are unchanged."))
    if (opened := st.session_state.pop("opened-kernel", state.kernel)) != state.kernel:
        switch_page(opened)
