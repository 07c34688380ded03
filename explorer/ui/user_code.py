"""Whether this server compiles visitors' code, and the question that comes before it compiles a link's."""

import os
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.limits import ALLOW_SOURCE_VARIABLE
from explorer.basics.messages import Message, tr
from explorer.core.cases.document import case_json
from explorer.core.findings import Finding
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


def quoted_line(case: Mapping[str, Any], finding: Finding, context: int = 1) -> str:
    """The line of a finding and its neighbours, numbered. The case holds the file under its name."""
    sections = (section for section in case["problem"].values() if isinstance(section, Mapping))
    lines = next(section[finding.file] for section in sections if finding.file in section).splitlines()
    first = max((finding.line or 1) - context, 1)
    shown = textwrap.dedent("\n".join(lines[first - 1 : first + 2 * context])).splitlines()
    marked = (f"{'▶' if number == finding.line else ' '} {number} {text}" for number, text in enumerate(shown, first))
    return "\n".join(marked)


def ask_before_compiling(case: Mapping[str, Any], accept: Callable[[], None], decline: Callable[[], None]) -> None:
    with st.container(key="consent"):
        st.warning(tr("This link contains source code. Nothing has been compiled yet."), icon=":material/code:")
        st.caption(
            tr("The code is compiled on the server and runs in a sandbox. Continue only if you trust the sender.")
        )
        with st.container(horizontal=True):
            st.button(tr("Compile and check it"), on_click=accept, type="primary")
            st.button(tr("Discard it"), on_click=decline)
        entries = _texts(case["problem"]).items()
        parts = [f"// {name}\n{text if isinstance(text, str) else case_json(text)}" for name, text in entries]
        show_text("\n\n".join(parts), height=520)
