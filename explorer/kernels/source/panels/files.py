"""The ways in which an operator's files reach the page: dropped, chosen or pasted."""

import base64
import posixpath
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.basics.errors import CaseError, in_field
from explorer.basics.messages import Message, tr
from explorer.basics.quantities import byte_count
from explorer.core.cases.document import VERSION
from explorer.core.cases.presets import presets
from explorer.kernels.source.building.includes import with_included
from explorer.kernels.source.building.project import SOURCE_SUFFIXES
from explorer.kernels.source.fields import relative_path
from explorer.kernels.source.panels.component import show_component
from explorer.kernels.source.panels.linking import files_of
from explorer.kernels.source.reading import case_of, include_folder, source_files
from explorer.ui.state import PageState
from explorer.ui.widgets import show_refusal
from explorer.ui.work import turn

# A drop travels as one message of text, and Streamlit limits the size of those.
_MOST_DROPPED_BYTES = 16 * 2**20
_KERNEL_FUNCTION = re.compile(r"__global__[^;{]{0,200}?\bvoid\s+(\w+)")
_REFUSAL = "source-files-refusal"


def _kernel_functions(files: dict[str, str]) -> set[str]:
    return {name for text in files.values() for name in _KERNEL_FUNCTION.findall(text)}


def _with_shapes_only(case: dict[str, Any]) -> dict[str, Any]:
    """The form shows the rest in grey. Left open, the other types follow when one type is changed."""
    problem = case["problem"]
    tensors = {name: {"shape": tensor["shape"]} for name, tensor in problem["tensors"].items() if "shape" in tensor}
    return case | {"problem": {"files": problem["files"], "tensors": tensors}}


def _open(state: PageState, files: dict[str, str]) -> None:
    """New files for the visitor's own operator keep the entries. Any other operator starts from its source."""
    current, functions = files_of(state), _kernel_functions(files)
    if current and all(preset.case != state.draft for preset in presets(state.kernel).values()):
        if not any("__global__" in text for text in files.values()):
            _add(state, files)
            return
        if files.keys() == current.keys() and functions == _kernel_functions(current):
            state.load(state.draft | {"problem": state.draft["problem"] | {"files": files}})
            return
    try:
        with turn():
            case = _with_shapes_only(case_of(files))
    except CaseError:
        # Planning it gives the same refusal, with the form and the code to mend it.
        case = {"version": VERSION, "kernel": state.kernel, "problem": {"files": files}}
    state.load(case)


def _add(state: PageState, files: dict[str, str]) -> None:
    """A file replaces the only one that has its name."""
    current = files_of(state)
    for path, text in files.items():
        namesakes = [other for other in current if posixpath.basename(other) == posixpath.basename(path)]
        target = namesakes[0] if len(namesakes) == 1 and path not in current else path
        state.edit(("problem", "files", target), text)
        state.show(file=target, line=None)


def _include(state: PageState, uploads: dict[str, bytes]) -> None:
    current = files_of(state)
    files = with_included(current, include_folder(".", {path: partial(bytes, data) for path, data in uploads.items()}))
    if files == current:
        raise CaseError("include", Message("that folder contains none of the headers that are missing"))
    if state.draft["problem"].get("tensors"):
        state.edit(("problem", "files"), files)
    else:
        # Without these headers the form could not be filled in.
        state.load({"version": VERSION, "kernel": state.kernel, "problem": {"files": {}}})
        _open(state, files)


def _keeping_refusals(action: Callable[..., None]) -> Callable[..., None]:
    def call(*arguments: Any) -> None:
        try:
            action(*arguments)
        except CaseError as refusal:
            st.session_state[_REFUSAL] = refusal

    return call


def _show_drop_zone(key: str, prompt: str, take: Callable[[dict[str, bytes]], None], anywhere: bool = False) -> None:
    """With `anywhere`, it also takes what is dropped on the rest of the page."""

    def receive(drop: dict[str, Any]) -> None:
        if drop["size"] > _MOST_DROPPED_BYTES:
            reason = Message(
                "the files have {size}, but the limit of this page is {limit}. Choose the folder of a single operator",
                size=byte_count(drop["size"]),
                limit=byte_count(_MOST_DROPPED_BYTES),
            )
            raise CaseError("problem.files", reason)
        take({path: base64.b64decode(text) for path, text in drop["files"]})

    data = {
        "prompt": prompt,
        "anywhere": anywhere,
        "choose": {"files": tr("Choose files"), "folder": tr("Choose a folder")},
        "suffixes": [*SOURCE_SUFFIXES, ".zip"],
        "limit": _MOST_DROPPED_BYTES,
    }
    show_component("drop", key, data, drop=_keeping_refusals(receive))


def _show_paste(state: PageState) -> None:
    def pasted() -> dict[str, str]:
        if not st.session_state["source-pasted"].strip():
            raise CaseError("problem.files", Message("no code was pasted"))
        with in_field("problem.files"):
            path = relative_path(st.session_state["source-pasted-name"].strip() or "kernel.cpp")
        return {path: st.session_state["source-pasted"]}

    with st.form("source-paste", border=False):
        st.text_area(tr("Code"), key="source-pasted", height=260, placeholder='extern "C" __global__ __aicore__ void …')
        st.text_input(tr("File name"), key="source-pasted-name", placeholder="kernel.cpp")
        with st.container(horizontal=True):
            check, add = (_keeping_refusals(lambda act=act: act(state, pasted())) for act in (_open, _add))
            st.form_submit_button(tr("Check this code"), on_click=check, type="primary")
            st.form_submit_button(tr("Add it to the current operator"), on_click=add)


def _show_files(state: PageState) -> None:
    _show_drop_zone("source-add", tr("Add or replace files"), lambda files: _add(state, source_files(files)))
    _show_drop_zone("source-include", tr("Add an include folder"), lambda files: _include(state, files))
    for number, path in enumerate(files_of(state)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(path, width="stretch")
            remove = {"on_click": state.edit, "args": (("problem", "files", path), None)}
            st.button(tr("Remove"), key=f"source-remove-{number}", type="tertiary", **remove)  # type: ignore[arg-type]


def show_intake(state: PageState, row: DeltaGenerator) -> None:
    with row:
        with st.container(width="stretch"):
            prompt = tr("Drop your operator here: its folder, a zip or its files")
            _show_drop_zone("source-drop", prompt, lambda files: _open(state, source_files(files)), anywhere=True)
        paste = st.popover(tr("Paste"), icon=":material/content_paste:", key="source-paste-fold", on_change="rerun")
        with paste:
            if paste.open:
                _show_paste(state)
        with (files := st.popover(tr("Files"), icon=":material/folder_open:", key="source-files", on_change="rerun")):
            if files.open:
                _show_files(state)
    if refusal := st.session_state.pop(_REFUSAL, None):
        show_refusal(refusal, tr("Those files were not opened. The result below is for the previous code."))
