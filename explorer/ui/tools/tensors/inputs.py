"""The two files of "Compare my tensors", its examples, and its options."""

import tomllib
from functools import cache
from typing import Any, NamedTuple

import streamlit as st

from explorer.analysis.tensors.options import Options
from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message, tr
from explorer.basics.paths import DATA
from explorer.basics.quantities import byte_count
from explorer.hardware.layouts import FORMATS
from explorer.readers.tensors.dump_text import find_dumps
from explorer.readers.tensors.files import Upload
from explorer.ui.page import Page
from explorer.ui.state import state_of

_SAMPLES = DATA / "samples"
_ROLES = {"output": "Output: what the kernel wrote", "golden": "Golden: what it should have written"}
_FORMS = "A .npy file, raw little-endian bytes (.bin), or a log with DumpTensor text (.log, .txt)."
_DEFAULT = "default"
_LISTED_DUMPS = 500
_LABELS = {
    "rtol": "Relative tolerance",
    "atol": "Absolute tolerance",
    "pitch": "Output pitch",
    "start": "Output start",
    "dtype": "Output dtype",
    "layout": "Output layout",
    "golden_dtype": "Golden dtype",
    "golden_layout": "Golden layout",
}


class Held(NamedTuple):
    """A file outside its widget, which forgets it whenever a refused case hides the page."""

    identity: str
    file: Upload
    dumps: list[str]

    @classmethod
    def of(cls, identity: str, file: Upload) -> "Held":
        try:
            dumps = find_dumps(file.data, "") if file.kind == "text" else []
        except CaseError:
            dumps = []  # the comparison reports it
        return cls(identity, file, [str(dump) for dump in dumps[: _LISTED_DUMPS + 1]])


@cache
def _examples() -> dict[str, Any]:
    return tomllib.loads((_SAMPLES / "tensors.toml").read_text("utf-8"))


def _open_example(name: str) -> None:
    case = _examples()[name]["case"]
    st.session_state["chosen-kernel"] = case["kernel"]
    state_of(case["kernel"]).load(case, {"example": name})


def receive(file_name: str, data: bytes) -> None:
    """A tensor that was dropped on another page. It is the golden if its name says so."""
    role = "golden" if "golden" in file_name.lower() else "output"
    st.session_state.setdefault("tensor-files", {})[role] = Held.of(str(hash(data)), Upload(file_name, data))


def show_files(page: Page[Any]) -> dict[str, Held]:
    """The files by role: those of the link's example if it names one, else the uploads."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("No files at hand? Try:", width="content")
        for name, example in _examples().items():
            st.button(example["title"], on_click=_open_example, args=(name,), icon=":material/lightbulb:")
    files: dict[str, Held] = st.session_state.setdefault("tensor-files", {})
    chosen = page.state.view.get("example")
    if chosen in _examples():
        names = {role: _examples()[chosen][role] for role in _ROLES}
        files = {role: Held.of(name, Upload(name, (_SAMPLES / name).read_bytes())) for role, name in names.items()}
    elif chosen:
        st.text(tr("Link: {reason}", reason=unknown(Message("example"), chosen, _examples())))
    for column, role in zip(st.columns(2), _ROLES, strict=True):
        with column:
            _show_uploader(page, role, files.get(role))
    return files


def _show_uploader(page: Page[Any], role: str, held: Held | None) -> None:
    key, uploads = f"tensor-upload-{role}", st.session_state["tensor-files"]

    def keep() -> None:
        uploads.pop(role, None)
        if file := st.session_state[key]:
            uploads[role] = Held.of(file.file_id, Upload(file.name, file.getvalue()))
        page.state.show(example=None, **{_dump_option(role): None})

    upload = st.file_uploader(_ROLES[role], key=key, help=_FORMS, on_change=keep)
    if held and (not upload or upload.file_id != held.identity):
        st.text(tr("In use: {name}, {size}", name=held.file.name, size=byte_count(len(held.file.data))))


def _dump_option(role: str) -> str:
    return "dump" if role == "output" else "golden_dump"


def _help(name: str) -> str:
    return Options.model_fields[name].description or ""


def show_options(page: Page[Any], files: dict[str, Held]) -> dict[str, str]:
    """The options that the visitor has set, as typed."""
    options = {}
    if len(names := [buffer.name for buffer in page.log.outputs]) > 1:
        options["buffer"] = page.choice("Tensor", "tensor", names, _help("buffer"), buttons=True)
    for role, held in files.items():
        name = _dump_option(role)
        label = tr("Dump in the output's log") if role == "output" else tr("Dump in the golden's log")
        if len(held.dumps) > _LISTED_DUMPS:
            options[name] = page.text(label, name, _help(name))
        elif len(held.dumps) > 1:
            options[name] = page.choice(label, name, [_DEFAULT, *held.dumps], _help(name)).partition(":")[0]
    with st.expander("Tolerances, types and layouts"):
        for column, (name, label) in zip([*st.columns(4), *st.columns(4)], _LABELS.items(), strict=True):
            with column:
                if name.endswith("layout"):
                    options[name] = page.choice(label, name, [_DEFAULT, *FORMATS], _help(name))
                else:
                    options[name] = page.text(label, name, _help(name), placeholder=_DEFAULT)
    return {name: value for name, value in options.items() if value.strip() not in ("", _DEFAULT)}
