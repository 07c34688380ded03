"""Uploaded files that stay. Streamlit empties an upload field whenever it is not drawn, as on another tab."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import streamlit as st

from explorer.basics.messages import tr
from explorer.basics.quantities import byte_count


@dataclass(frozen=True, eq=False)
class HeldFile:
    """A visitor's file. `digest` stands for its contents in the inputs of a result."""

    name: str
    data: bytes

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


def _held() -> dict[str, HeldFile]:
    return st.session_state.setdefault("held-files", {})


def held_file(key: str) -> HeldFile | None:
    return _held().get(key)


def hold_file(key: str, file: HeldFile | None) -> None:
    """Set or remove the file of an upload field, from any page. The field itself starts empty again."""
    _held().pop(key, None)
    if file:
        _held()[key] = file
    st.session_state[f"{key}-round"] = st.session_state.get(f"{key}-round", 0) + 1


def upload_field(label: str, key: str, on_change: Callable[[], None] = lambda: None, **options: Any) -> HeldFile | None:
    """An upload field, and under it the file in use. `options` are those of `st.file_uploader`."""
    widget = f"{key}-{st.session_state.get(f'{key}-round', 0)}"

    def take() -> None:
        if file := st.session_state[widget]:
            hold_file(key, HeldFile(file.name, file.getvalue()))
            on_change()

    def remove() -> None:
        hold_file(key, None)
        on_change()

    with st.container(key=key):
        st.file_uploader(label, key=widget, on_change=take, **options)
        if file := held_file(key):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(tr("In use: {name}, {size}", name=file.name, size=byte_count(len(file.data))))
                st.button(tr("Remove"), key=f"{key}-remove", on_click=remove, icon=":material/close:", type="tertiary")
    return file
