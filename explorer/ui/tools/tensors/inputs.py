"""The two files of "Compare my tensors", its examples, and its options."""

from functools import cache, partial
from typing import Any

import streamlit as st

from explorer.analysis.tensors.options import Options
from explorer.basics.data_files import read_data_file
from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message, render, tr, verbatim
from explorer.basics.paths import DATA
from explorer.hardware.layouts import FORMATS
from explorer.readers.tensors.dump_text import find_dumps
from explorer.readers.tensors.files import Upload
from explorer.ui.page import Page
from explorer.ui.results import keep_result, result_for
from explorer.ui.tools.frame import open_example
from explorer.ui.uploads import HeldFile, held_file, hold_file, upload_field

_SAMPLES = DATA / "samples"
ROLES = {"output": Message("Output: what the kernel wrote"), "golden": Message("Golden: the expected output")}
_FORMS = Message(
    "A .npy file, raw little-endian bytes (.bin), a log with DumpTensor text (.log, .txt), or a list or table of "
    "numbers (.txt, .csv)."
)
_DEFAULT = "default"
_DEFAULT_OPTION = {_DEFAULT: Message("default")}
_LISTED_DUMPS = 500
_LABELS = {
    "rtol": Message("Relative tolerance"),
    "atol": Message("Absolute tolerance"),
    "pitch": Message("Output pitch"),
    "start": Message("Output start"),
    "dtype": Message("Output dtype"),
    "layout": Message("Output layout"),
    "golden_dtype": Message("Golden dtype"),
    "golden_layout": Message("Golden layout"),
}
# The link parameters that belong to one pair of files.
PARAMETERS = ("example", "dump", "golden_dump", "element", "picture", "core", "step", *_LABELS)


@cache
def _examples() -> dict[str, Any]:
    return read_data_file(_SAMPLES / "tensors.toml")


def _open_example(name: str) -> None:
    open_example(_examples()[name]["case"], name)


def _key(role: str) -> str:
    return f"tensor-upload-{role}"


def receive(role: str, file: HeldFile) -> None:
    """A tensor that was dropped on another page."""
    hold_file(_key(role), file)


def show_files(page: Page[Any]) -> dict[str, HeldFile]:
    """The files by role: those of the link's example if it names one, else the uploads."""

    def swap() -> None:
        for role, file in zip(ROLES, [held_file(_key(role)) for role in reversed(ROLES)], strict=True):
            hold_file(_key(role), file)
        page.state.show(dump=None, golden_dump=None)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(tr("Examples:"), width="content")
        for name, example in _examples().items():
            st.button(example["title"].render(), on_click=_open_example, args=(name,), icon=":material/lightbulb:")
    files = {}
    for column, (role, label) in zip(st.columns(2), ROLES.items(), strict=True):
        with column:
            start_over = partial(page.state.show, example=None, **{_dump_option(role): None})
            if file := upload_field(label.render(), _key(role), start_over, help=_FORMS.render()):
                files[role] = file
    chosen = page.state.view.get("example")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(tr("Up to {limit} MB per file.", limit=st.get_option("server.maxUploadSize")), width="content")
        if chosen in _examples():
            names = {role: _examples()[chosen][role] for role in ROLES}
            st.text(tr("The example's files are compared: {output} with {golden}.", **names))
            st.button(tr("Close the example"), on_click=lambda: page.state.show(**dict.fromkeys(PARAMETERS)))
            return {role: HeldFile(name, (_SAMPLES / name).read_bytes()) for role, name in names.items()}
        if chosen:
            st.text(tr("Link: {reason}", reason=unknown(Message("example"), chosen, _examples())))
        if files:
            st.button(tr("Swap output and golden"), on_click=swap, icon=":material/swap_horiz:")
    return files


def _dumps_in(role: str, file: HeldFile) -> list[Message]:
    inputs = file.name, file.digest
    if (labels := result_for(f"dumps-{role}", inputs)) is None:
        try:
            dumps = find_dumps(file.data, role) if Upload(file.name, file.data).kind == "text" else []
        except CaseError:
            dumps = []  # the comparison reports it
        labels = [dump.label for dump in dumps[: _LISTED_DUMPS + 1]]
        keep_result(f"dumps-{role}", inputs, labels)
    return labels


def _dump_option(role: str) -> str:
    return "dump" if role == "output" else "golden_dump"


def _help(name: str) -> str:
    return render(Options.model_fields[name].description or "")


def show_options(page: Page[Any], files: dict[str, HeldFile]) -> dict[str, str]:
    """The options that the visitor has set, as typed."""
    options = {}
    if len(names := [buffer.name for buffer in page.log.outputs]) > 1:
        options["buffer"] = page.choice(tr("Tensor"), "tensor", names, _help("buffer"), buttons=True)
    for role, file in files.items():
        name, dumps = _dump_option(role), _dumps_in(role, file)
        label = tr("Dump in the output's log") if role == "output" else tr("Dump in the golden's log")
        if len(dumps) > _LISTED_DUMPS:
            options[name] = page.text(label, name, _help(name))
        elif len(dumps) > 1:
            titles = _DEFAULT_OPTION | {str(dump): dump for dump in dumps}
            options[name] = page.choice(label, name, titles, _help(name)).partition(":")[0]
    layouts = _DEFAULT_OPTION | {name: verbatim(name) for name in FORMATS}
    with st.expander(tr("Tolerances, types and layouts")):
        for column, (name, label) in zip([*st.columns(4), *st.columns(4)], _LABELS.items(), strict=True):
            with column:
                if name.endswith("layout"):
                    options[name] = page.choice(label.render(), name, layouts, _help(name))
                else:
                    options[name] = page.text(label.render(), name, _help(name), placeholder=tr("default"))
    return {name: value for name, value in options.items() if value.strip() not in ("", _DEFAULT)}
