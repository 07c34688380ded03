"""What the user brings to "Compare my offsets": the prints, and the names of their columns."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from explorer.basics.messages import tr
from explorer.basics.paths import DATA
from explorer.core.cases.document import load_case
from explorer.offsets.columns import CORE_TYPE, LEFT_OUT, comparable_names, match_columns, parse_renames
from explorer.readers.blocks.reading import MAX_BYTES, parse_blocks
from explorer.ui.page import Page
from explorer.ui.state import state_of
from explorer.ui.widgets import bound

_EXAMPLE = DATA / "samples" / "printf_sparse_matmul.log"
_KEY = "diff-prints"
_MENUS = 40


@dataclass
class Prints:
    """Kept apart from the widgets, which Streamlit empties whenever a case is refused or another page is shown."""

    data: bytes
    file_name: str = ""
    result: Any = None
    _frames: dict[str, pd.DataFrame] = field(default_factory=dict)

    def frame(self, renames: dict[str, str]) -> pd.DataFrame:
        key = repr(renames)
        if key not in self._frames:
            self._frames = {key: parse_blocks(self.data, renames)}
        return self._frames[key]


def receive(file_name: str, data: bytes) -> None:
    """Prints that were dropped on another page."""
    st.session_state[_KEY] = Prints(data, file_name)


def show_input(page: Page[Any]) -> Prints | None:
    def keep(prints: Prints | None) -> None:
        st.session_state[_KEY] = prints
        page.state.show(example=None, core=None, step=None)

    def keep_upload() -> None:
        file = st.session_state["diff-upload"]
        keep(Prints(file.getvalue(), file.name) if file else None)

    def keep_text(text: str) -> None:
        keep(Prints(text.encode(errors="replace")) if text.strip() else None)

    if "example" in page.state.view:
        st.session_state[_KEY] = Prints(_EXAMPLE.read_bytes())
    prints: Prints | None = st.session_state.get(_KEY)
    paste, drop = st.columns([5, 3])
    paste.text_area(
        "Paste kernel prints or a CSV",
        height=150,
        placeholder="[AIC Block 1/9] offsetA=0 offsetB=4096\ncore=2 step=0 offsetA=0 offsetB=0x2000",
        help="name=value or name: value, decimal or hex. The core comes from a line prefix, a DumpHead line or a "
        "field such as core or blockIdx. A CSV needs a core column. Prints are not part of the link.",
        **bound("diff-text", prints.data.decode() if prints and not prints.file_name else "", keep_text),
    )
    with drop:
        limit = MAX_BYTES >> 20
        help = tr("The same, as a UTF-8 file of up to {limit} MiB. It stays while you edit the case.", limit=limit)
        st.file_uploader("Or drop a file", key="diff-upload", on_change=keep_upload, max_upload_size=limit, help=help)
        st.button("Show an example", on_click=_open_example, help="Opens a sparse matmul with one wrong offset.")
    if prints and prints.file_name:
        st.text(tr("Comparing the file {name}", name=prints.file_name))
    return prints


def _open_example() -> None:
    case = load_case(_EXAMPLE.with_suffix(".json"))
    state_of(case.kernel).load(case.as_dict(), {"example": "1"})
    st.session_state["chosen-kernel"] = case.kernel


def show_matching(page: Page[Any], prints: Prints) -> dict[str, str]:
    """The renames. They live in the link as text, which the menus edit."""
    help = "yourName=planName, separated by commas. Use =core or =step for those fields, and =- to leave a column out."
    renames = parse_renames([page.text("Renames", "rename", help, placeholder="offB=offsetB, cid=core")])
    theirs = [name for name in prints.frame(renames).columns if name != CORE_TYPE]
    matched = match_columns(theirs, page.log.blocks.table, renames)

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
                placeholder="matches nothing",
                format_func=lambda option: "leave out" if option == LEFT_OUT else option,
                label_visibility="collapsed",
                **bound(f"diff-match-{position}", matched.get(name), partial(rename, name)),
            )
    return renames
