"""Small widgets whose value lives in the page's state rather than in Streamlit's."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from explorer.core.errors import CaseError


def bound(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments that make any widget show `value` and report changes, so a link or preset can always set it."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def show_refusal(refusal: CaseError, heading: str = "This input was refused.") -> None:
    """The message may echo the user's text, so it never passes through Markdown."""
    st.error(heading, icon=":material/block:")
    show_text(str(refusal))


def show_text(text: str, language: str | None = None, **options: Any) -> None:
    """Exact text in a box with a copy button."""
    st.code(text, language, wrap_lines=True, **options)
