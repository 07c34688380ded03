"""The page's own parts in the browser. Each has a script and a style sheet in this folder."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import streamlit as st


@cache
def _text(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def show_component(name: str, key: str, data: dict[str, Any], **handlers: Callable[[Any], None]) -> None:
    """Each handler gets the value that the script sends under its name."""

    def relay(event: str) -> None:
        if (value := st.session_state[key].get(event)) is not None:
            handlers[event](value)

    callbacks: dict[str, Any] = {f"on_{event}_change": partial(relay, event) for event in handlers}
    parts = {"html": f'<div class="source-{name}"></div>', "js": _text(f"{name}.js"), "css": _text(f"{name}.css")}
    st.components.v2.component(f"explorer_source_{name}", **parts, isolate_styles=False)(
        key=key, data=data, **callbacks
    )
