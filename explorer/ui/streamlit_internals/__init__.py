"""The one place that depends on Streamlit's private parts. tests/browser/test_private_parts.py pins them."""

from functools import cache
from pathlib import Path

import streamlit as st
from streamlit import net_util

from explorer.basics.messages import Message

STYLE = Path(__file__).with_name("overrides.css").read_text(encoding="utf-8")
_SCRIPT = Path(__file__).with_name("history.js").read_text(encoding="utf-8")
_PENDING_EDIT = Path(__file__).with_name("pending_edit.js").read_text(encoding="utf-8")
_OWN_WORDS_SCRIPT = Path(__file__).with_name("own_words.js").read_text(encoding="utf-8")
_OWN_WORDS = [
    Message("Upload"),
    Message("Press Enter to apply"),
    Message("Press Ctrl+Enter to apply"),
    Message("Press ⌘+Enter to apply"),
    Message("No results"),
    Message("Stop"),
    Message("Connecting"),
    Message("System"),
    Message("Light"),
    Message("Dark"),
    Message("Record screen"),
    Message("Add row"),
    Message("Delete row(s)"),
    Message("Show/hide columns"),
    Message("Download as CSV"),
    Message("Search"),
    Message("Fullscreen"),
    Message("Close fullscreen"),
    Message("Copy to clipboard"),
    Message("Print"),
    Message("View less"),
    *(Message("View {count} more", count=count) for count in range(1, 21)),
]


def keep_off_the_internet() -> None:
    """Streamlit would ask a service on the internet for this machine's public address, and has no setting for it."""
    net_util.get_external_ip = cache(lambda: None)


def merge_history_entries() -> None:
    st.components.v2.component("explorer_history", js=_SCRIPT)(key="history-script")


def hold_clicks_during_edits() -> None:
    st.components.v2.component("explorer_pending_edit", js=_PENDING_EDIT)(key="pending-edit-script")


def translate_own_words(language: str) -> None:
    data = {"language": language, "words": {str(word): word.render() for word in _OWN_WORDS}}
    st.components.v2.component("explorer_own_words", js=_OWN_WORDS_SCRIPT)(key="own-words-script", data=data)


def serve(script: Path, options: list[str]) -> None:
    """`streamlit run` in this process."""
    from streamlit.web import cli

    cli.main(["run", str(script), *options], prog_name="tiling-explorer")
