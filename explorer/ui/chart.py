"""Plotly figures that report clicks and zooms. `st.plotly_chart` cannot: it never fires for a heatmap cell."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import plotly.graph_objects as go
import plotly.offline
import streamlit as st

from explorer.ui import plotly_internals

Handler = Callable[[list[int]], None]
_SCRIPT = plotly_internals.SCRIPT + Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_OFFERS, _MOST_OFFERS = "plotly-offers", 3


@cache
def _plotly_script() -> str:
    return "\n".join([plotly.offline.get_plotlyjs(), "export default function () {}"])


def load_plotly() -> None:
    """Ship plotly.js from the installed package, in a visitor's first reruns and whenever a chart misses it.

    It stays in the window once it has run, and even a cached copy would be decoded again on every rerun.
    """
    st.session_state[_OFFERS] = offers = st.session_state.get(_OFFERS, 0) + 1
    if offers <= _MOST_OFFERS:
        st.components.v2.component("explorer_plotly", js=_plotly_script(), isolate_styles=False)(key="plotly-script")


def show_chart(name: str, figure: go.Figure, on_pick: Handler | None = None, on_zoom: Handler | None = None) -> None:
    """`on_pick` gets a cell's customdata; `on_zoom` gets top, bottom, left and right."""
    key = "chart-" + name.encode().hex()

    def relay(event: str, handler: Handler | None) -> Callable[[], None]:
        def call() -> None:
            numbers = st.session_state[key].get(event)
            if handler and numbers:
                handler([int(number) for number in numbers if isinstance(number, int | float)])

        return call

    html = '<div class="explorer-chart"></div>'
    st.components.v2.component("explorer_chart", html=html, js=_SCRIPT, isolate_styles=False)(
        key=key,
        data={"name": name, "figure": figure.to_json()},
        height=figure.layout.height,
        on_pick_change=relay("pick", on_pick),
        on_zoom_change=relay("zoom", on_zoom),
        on_missing_change=lambda: st.session_state.pop(_OFFERS, None),
    )
