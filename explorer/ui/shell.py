"""What runs round every page."""

import gc
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit import net_util

from explorer.ui.chart import load_plotly
from explorer.ui.navigation import SECTIONS, page_path

# Streamlit would ask a service on the internet for this machine's public address, and has no setting against it.
net_util.get_external_ip = cache(lambda: None)

# Streamlit collects garbage after each rerun, while every visitor waits. This keeps the libraries out of that search.
gc.freeze()

_HISTORY_SCRIPT = Path(__file__).with_name("history.js").read_text(encoding="utf-8")


def main() -> None:
    st.set_page_config(page_title="Tiling Explorer", layout="wide", initial_sidebar_state=350)
    pages = {
        section: [
            st.Page(page_path(name), title=title, url_path=name, default=name == "home")
            for name, title in titles.items()
        ]
        for section, titles in SECTIONS.items()
    }
    page = st.navigation(pages, position="top")
    st.html(Path(__file__).with_name("style.css"))
    with st.container(key="machinery"):
        load_plotly()
        st.components.v2.component("explorer_history", js=_HISTORY_SCRIPT)(key="history-script")
    page.run()
    # Browser tests and benchmarks wait for this counter to know that a rerun is complete.
    st.session_state["reruns"] = st.session_state.get("reruns", 0) + 1
    st.html(f'<i id="reruns" data-count="{st.session_state["reruns"]}" hidden></i>')
