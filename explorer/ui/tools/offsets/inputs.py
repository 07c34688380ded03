"""What the user brings to "Compare my offsets": the prints, and the names of their columns."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from explorer.basics.decoding import decode_text
from explorer.basics.messages import tr
from explorer.basics.paths import DATA
from explorer.core.cases.document import load_case
from explorer.offsets.columns import CORE_TYPE, LEFT_OUT, comparable_names, match_columns, parse_renames
from explorer.readers.blocks.reading import MAX_BYTES, parse_blocks
from explorer.ui.page import Page
from explorer.ui.results import keep_result, result_for
from explorer.ui.tools.frame import open_example
from explorer.ui.uploads import HeldFile, hold_file, upload_field
from explorer.ui.widgets import bound

_EXAMPLE = DATA / "samples" / "printf_sparse_matmul.log"
_UPLOAD, _PASTED = "diff-upload", "diff-pasted"
_MENUS = 40
# The link parameters that belong to one set of prints.
PARAMETERS = ("example", "rename", "compared", "core", "step")


def frame_of(prints: HeldFile, renames: dict[str, str]) -> pd.DataFrame:
    inputs = prints.digest, renames
    if (frame := result_for("diff-frame", inputs)) is None:
        frame = parse_blocks(prints.data, renames)
        keep_result("diff-frame", inputs, frame, 8 * frame.size)
    return frame


def receive(file: HeldFile) -> None:
    """Prints that were dropped on another page."""
    st.session_state.pop(_PASTED, None)
    hold_file(_UPLOAD, file)


def show_input(page: Page[Any]) -> HeldFile | None:
    """The example if the link names it, else what was pasted or dropped last."""

    def start_over() -> None:
        st.session_state.pop(_PASTED, None)
        page.state.show(example=None, core=None, step=None)

    def keep_text(text: str) -> None:
        start_over()
        if text.strip():
            hold_file(_UPLOAD, None)
            st.session_state[_PASTED] = HeldFile("", text.encode(errors="replace"))

    is_example = "example" in page.state.view
    pasted: HeldFile | None = HeldFile("", _EXAMPLE.read_bytes()) if is_example else st.session_state.get(_PASTED)
    paste, drop = st.columns([5, 3])
    paste.text_area(
        tr("Paste kernel prints or a CSV"),
        height=150,
        placeholder="[AIC Block 1/9] offsetA=0 offsetB=4096\ncore=2 step=0 offsetA=0 offsetB=0x2000",
        help=tr(
            "Write values as name=value, name: value, name[value] or name value, in decimal or hex. The core index "
            "comes from a line prefix, a DumpHead line, or a field such as core or blockIdx. A CSV needs a core "
            "column. Your prints are not part of the link."
        ),
        **bound("diff-text", decode_text(pasted.data) if pasted else "", keep_text),
    )
    with drop:
        limit = MAX_BYTES >> 20
        help = tr("A file with prints or a CSV, of up to {limit} MiB. It is kept while you edit the case.", limit=limit)
        dropped = upload_field(tr("Or drop a file"), _UPLOAD, start_over, max_upload_size=limit, help=help)
        st.button(
            tr("Show an example"), on_click=_open_example, help=tr("Opens a sparse matmul with one wrong offset.")
        )
    if is_example:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(tr("The example's prints are shown. Close the example to compare your own."))
            st.button(tr("Close the example"), on_click=lambda: page.state.show(example=None, core=None, step=None))
    return pasted or dropped


def _open_example() -> None:
    open_example(load_case(_EXAMPLE.with_suffix(".json")).as_dict(), "1")


def show_matching(page: Page[Any], prints: HeldFile) -> dict[str, str]:
    """The renames. They live in the link as text, which the menus edit."""
    help = tr(
        "Write yourName=planName, and separate several with commas. Use yourName=core or yourName=step to name those "
        "fields. Use yourName=- to ignore a column."
    )
    renames = parse_renames([page.text(tr("Renames"), "rename", help, placeholder="offB=offsetB, cid=core")])
    frame = frame_of(prints, renames)
    theirs = [name for name in frame.columns if name != CORE_TYPE]
    matched = match_columns(theirs, page.log.blocks.table, renames, frame.attrs["unread_names"])

    def rename(source: str, target: str | None) -> None:
        target = target or LEFT_OUT
        others = {name: ours for name, ours in renames.items() if ours != target or ours == LEFT_OUT}
        page.state.show(rename=", ".join(f"{name}={ours}" for name, ours in (others | {source: target}).items()))

    options = [LEFT_OUT, *comparable_names(page.log.blocks.table)]
    listed = [name for name in theirs if name not in ("core", "step")][:_MENUS]
    cells = st.columns(4)
    for position, name in enumerate(listed):
        with cells[position % 4]:
            st.text(name)
            st.selectbox(
                tr("Plan's name for column {number}", number=position + 1),
                options,
                index=None,
                placeholder=tr("no match"),
                format_func=lambda option: tr("ignore") if option == LEFT_OUT else option,
                label_visibility="collapsed",
                **bound(f"diff-match-{position}", matched.get(name), partial(rename, name)),
            )
    return renames
