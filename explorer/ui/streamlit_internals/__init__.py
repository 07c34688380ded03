"""The one place that depends on Streamlit's private parts. tests/browser/test_private_parts.py pins them."""

from functools import cache
from pathlib import Path

import streamlit as st
from streamlit import net_util

STYLE = Path(__file__).with_name("overrides.css").read_text(encoding="utf-8")
_SCRIPT = Path(__file__).with_name("history.js").read_text(encoding="utf-8")
_PENDING_EDIT = Path(__file__).with_name("pending_edit.js").read_text(encoding="utf-8")


def keep_off_the_internet() -> None:
    """Streamlit would ask a service on the internet for this machine's public address, and has no setting for it."""
    net_util.get_external_ip = cache(lambda: None)


def merge_history_entries() -> None:
    st.components.v2.component("explorer_history", js=_SCRIPT)(key="history-script")


def hold_clicks_during_edits() -> None:
    st.components.v2.component("explorer_pending_edit", js=_PENDING_EDIT)(key="pending-edit-script")


def serve(script: Path, options: list[str]) -> None:
    """`streamlit run` in this process."""
    from streamlit.web import cli

    cli.main(["run", str(script), *options], prog_name="tiling-explorer")
