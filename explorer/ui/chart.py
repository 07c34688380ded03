"""Plotly figures that report clicks and zooms. `st.plotly_chart` cannot: it never fires for a heatmap cell."""

from collections.abc import Callable
from pathlib import Path

import plotly.graph_objects as go
import plotly.offline
import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from explorer.ui import plotly_internals

Handler = Callable[[list[int]], None]
_SCRIPT = plotly_internals.SCRIPT + Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_PLOTLY_FILE = f"plotly-{plotly.offline.get_plotlyjs_version()}.js"
_LOADER = Path(__file__).with_name("load_plotly.js").read_text(encoding="utf-8")


def _send_plotly(request: Request) -> Response:
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(plotly.offline.get_plotlyjs(), media_type="text/javascript", headers=headers)


# plotly.js comes from the installed package. The path may have a prefix, as with Streamlit's server.baseUrlPath.
PLOTLY_ROUTE = Route(f"/{{prefix:path}}{_PLOTLY_FILE}", _send_plotly)


def load_plotly() -> None:
    st.components.v2.component("explorer_plotly", js=_LOADER)(key="plotly-script", data={"file": _PLOTLY_FILE})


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
    )
