"""Controls that keep their value in the link."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from explorer.basics.errors import InvalidValueError, quoted
from explorer.basics.messages import tr
from explorer.basics.parsing import parse_int_list
from explorer.ui.chart import Handler, show_chart
from explorer.ui.options import Options, linked_option, show_options
from explorer.ui.state import PageState
from explorer.ui.widgets import bound
from explorer.views.grid import Window


@dataclass
class Controls:
    """The menus, fields and charts of one visitor's page."""

    state: PageState

    def zoom(self, name: str) -> Window | None:
        text = self.state.view.get(f"zoom.{name}")
        try:
            return Window(*parse_int_list(text)) if text else None
        except (InvalidValueError, TypeError):
            st.text(tr("The link's zoom, {zoom}, is not four numbers; the whole picture is shown.", zoom=quoted(text)))
            return None

    def picture(self, name: str, figure: go.Figure, on_pick: Handler | None = None, zoom: str = "") -> None:
        """Dragging a box sets `self.zoom(zoom or name)`; pictures that share a zoom name move together."""
        parameter = f"zoom.{zoom or name}"
        show_chart(name, figure, on_pick, lambda box: self.state.show(**{parameter: ",".join(map(str, box))}))
        if parameter in self.state.view:
            reset = partial(self.state.show, **{parameter: None})
            st.button(tr("Zoom out"), key=f"zoom-out-{name}", on_click=reset, icon=":material/zoom_out_map:")

    def choice(
        self,
        label: str,
        name: str,
        options: Options,
        help: str,
        *,
        default: str = "",
        buttons: bool = False,
        former: Mapping[str, str] | None = None,
    ) -> str:
        """A menu, or a row of buttons, kept in the link as `name`. `former` maps older link values to ids."""
        linked = self.state.view.get(name, "")
        value = linked_option((former or {}).get(linked, linked), options) or default or next(iter(options))
        show_options(label, options, help, buttons, self._bound(name, value))
        return value

    def text(self, label: str, name: str, help: str, *, default: str = "", placeholder: str = "") -> str:
        """A text field, kept in the link as `name`."""
        value = self.state.view.get(name, default)
        st.text_input(label, help=help, placeholder=placeholder, **self._bound(name, value))
        return value

    def _bound(self, name: str, value: str) -> dict[str, Any]:
        return bound(f"{self.state.kernel}-view-{name}", value, lambda new: self.state.show(**{name: new or None}))
