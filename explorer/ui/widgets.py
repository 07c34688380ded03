"""Small widgets whose value lives in the page's state rather than in Streamlit's."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import tr, verbatim
from explorer.ui.address import set_parameters


def bound(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments that make any widget show `value` and report changes, so a link or preset can always set it."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def address_choice(label: str, parameter: str, titles: Mapping[str, str], **within: str) -> str:
    """A list in the sidebar, kept in the address. A link to something that is not in it stops the page.

    After a choice the address holds only that and the wider choices that it lies `within`.
    """
    chosen = st.query_params.get(parameter, next(iter(titles)))

    def choose(name: str) -> None:
        set_parameters({**within, parameter: name})

    binding = bound(f"choice-{parameter}", chosen if chosen in titles else None, choose)
    st.sidebar.radio(label, titles, index=None, format_func=titles.__getitem__, **binding)
    if chosen not in titles:
        show_refusal(CaseError("link", unknown(verbatim(parameter), chosen, titles)), tr("This link cannot be opened."))
        st.stop()
    return chosen


def show_refusal(refusal: CaseError, heading: str = "") -> None:
    """The message may echo the user's text, so it never passes through Markdown."""
    st.error(heading or tr("This input was refused."), icon=":material/block:")
    show_text(refusal.message.render())


def show_text(text: str, language: str | None = None, **options: Any) -> None:
    """Exact text in a box with a copy button."""
    st.code(text, language, wrap_lines=True, **options)


def show_formula(text: str, **options: Any) -> None:
    """C expressions. A long line scrolls sideways, because a break inside an expression is easy to misread."""
    st.code(text, "c", wrap_lines=False, **options)
