"""What runs round every page."""

import gc
from pathlib import Path

import streamlit as st

from explorer.basics.languages import speaking
from explorer.basics.messages import tr
from explorer.planning.registry import NAMES
from explorer.ui import plotly_internals, streamlit_internals
from explorer.ui.chart import load_plotly
from explorer.ui.kernel_page import page_of
from explorer.ui.language import show_language_switch, visitor_language
from explorer.ui.navigation import SECTION_TITLES, menu, page_path
from explorer.ui.work import interruptible

streamlit_internals.keep_off_the_internet()

# The first visitor should not wait for these imports.
for kernel_name in NAMES:
    page_of(kernel_name)

# Streamlit collects garbage after each rerun, while every visitor waits. This keeps the libraries out of that search.
gc.freeze()

_STYLE = Path(__file__).with_name("style.css").read_text(encoding="utf-8")


def main() -> None:
    st.set_page_config(page_title="Tiling Explorer", layout="wide", initial_sidebar_state=350)
    language = visitor_language()
    with speaking(language):
        _show_page(language)


def _show_page(language: str) -> None:
    pages = {"": [st.Page(page_path("home"), title=tr("Home"), url_path="home", default=True)]}
    for section, items in menu().items():
        listed = [st.Page(page_path(item.name), title=item.title.render(), url_path=item.name) for item in items]
        pages[SECTION_TITLES[section].render()] = listed
    page = st.navigation(pages, position="top")
    st.html(f"<style>{_STYLE}{streamlit_internals.STYLE}{plotly_internals.STYLE}</style>")
    with st.container(key="machinery"):
        load_plotly()
        streamlit_internals.merge_history_entries()
        streamlit_internals.hold_clicks_during_edits()
        streamlit_internals.translate_own_words(language)
    show_language_switch(language)
    with interruptible():
        page.run()
    # Browser tests and benchmarks wait for this counter to know that a rerun is complete.
    st.session_state["reruns"] = st.session_state.get("reruns", 0) + 1
    st.html(f'<i id="reruns" data-count="{st.session_state["reruns"]}" hidden></i>')
