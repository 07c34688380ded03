"""Whether this server compiles visitors' code, and the question that comes before it compiles a link's."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.limits import ALLOW_SOURCE_VARIABLE
from explorer.basics.messages import Message, tr
from explorer.core.cases.document import case_json
from explorer.planning.kernel import Kernel
from explorer.ui.widgets import show_text

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def is_allowed(kernel: Kernel) -> bool:
    """A server without an address listens on all of them."""
    is_private = st.get_option("server.address") in _LOOPBACK
    return not kernel.runs_user_code or is_private or os.environ.get(ALLOW_SOURCE_VARIABLE) == "1"


def require_allowed(kernel: Kernel) -> None:
    if not is_allowed(kernel):
        reason = Message(
            "other machines can reach this server, so it compiles no source code. Run tiling-explorer on your own "
            "machine, or ask the owner of the server to start it with --allow-source"
        )
        raise CaseError("kernel", reason)


def _texts(section: Mapping[str, Any]) -> dict[str, Any]:
    """The values of a case by name, with the sections opened."""
    found: dict[str, Any] = {}
    for name, value in section.items():
        if isinstance(value, Mapping):
            found |= {f"{name}.{inner}": text for inner, text in value.items()}
        else:
            found[name] = value
    return found


def ask_before_compiling(case: Mapping[str, Any], accept: Callable[[], None], decline: Callable[[], None]) -> None:
    with st.container(key="consent"):
        st.warning(tr("This link holds source code. Nothing has been compiled yet."), icon=":material/code:")
        st.caption(tr("The code is compiled on the server and runs in a sandbox. Go on only if you trust its sender."))
        with st.container(horizontal=True):
            st.button(tr("Compile and check it"), on_click=accept, type="primary")
            st.button(tr("Discard it"), on_click=decline)
        entries = _texts(case["problem"]).items()
        parts = [f"// {name}\n{text if isinstance(text, str) else case_json(text)}" for name, text in entries]
        show_text("\n\n".join(parts), height=520)
