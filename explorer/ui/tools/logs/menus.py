"""Menus whose choice is not in the link, but outlasts a change of language and a visit to another page."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from explorer.ui.widgets import bound


def _choices() -> dict[str, str | None]:
    return st.session_state.setdefault("read-choices", {})


def lasting_choice(label: str, key: str, titles: Mapping[str, str], help: str) -> str:
    """The id of one of `titles`, the first by default."""
    kept = _choices().get(key)
    chosen = kept if kept is not None and kept in titles else next(iter(titles))
    binding = bound(f"read-choice-{key}", chosen, partial(_choices().__setitem__, key))
    st.selectbox(label, titles, format_func=titles.__getitem__, help=help, **binding)
    return chosen


def optional_choice(
    label: str,
    key: str,
    titles: Mapping[str, str],
    placeholder: str,
    help: str | None = None,
    default: str | None = None,
) -> str | None:
    chosen = _choices().get(key, default)
    binding = bound(f"read-choice-{key}", chosen, partial(_choices().__setitem__, key))
    st.selectbox(
        label, titles, index=None, format_func=titles.__getitem__, placeholder=placeholder, help=help, **binding
    )
    return chosen
