"""What runs round every page."""

from pathlib import Path

import streamlit as st

from explorer.ui.chart import load_plotly
from explorer.ui.navigation import SECTIONS, page_path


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
    page.run()
    # Browser tests and benchmarks wait for this counter to know that a rerun is complete.
    st.session_state["reruns"] = st.session_state.get("reruns", 0) + 1
    st.html(f'<i id="reruns" data-count="{st.session_state["reruns"]}" hidden></i>')
