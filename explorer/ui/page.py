"""What a panel works with: the plan, the selected block, and controls that keep their value in the link."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import plotly.graph_objects as go
import streamlit as st

from explorer.basics.errors import CaseError, quoted
from explorer.basics.parsing import parse_int, parse_int_list
from explorer.planning.plan import Plan
from explorer.ui.chart import Handler, show_chart
from explorer.ui.state import PageState
from explorer.ui.widgets import bound
from explorer.views.grid import Window

PlanT = TypeVar("PlanT", bound=Plan[Any])


class Selection(NamedTuple):
    """`row` is the block's row in `plan.table`. `remark` says why it is not the block that was asked for."""

    core: int
    step: int
    row: int
    remark: str = ""


@dataclass
class Page(Generic[PlanT]):
    """`groups` maps a legend name to a formula whose changes get a heavy border in block maps."""

    plan: PlanT
    state: PageState
    groups: Mapping[str, str] = field(default_factory=dict)

    @property
    def noun(self) -> str:
        """What the kernel calls a row of `blocks`."""
        return self.plan.kernel.block_noun

    @cached_property
    def selection(self) -> Selection | None:
        """The selected block, the first by default. None only in a plan without blocks."""
        if not self.plan.table.rows:
            return None
        first, view = self.plan.table.block_at(0), self.state.view
        if self.plan.block_count > self.plan.table.rows:
            first = first[0], 0  # a row of a folded table stands at the end of its loop
        try:
            core, step = parse_int(view.get("core", first[0])), parse_int(view.get("step", first[1]))
            return Selection(core, step, self.plan.row_of(core, step))
        except ValueError as fault:
            return Selection(*first, 0, f"{getattr(fault, 'reason', fault)}; the first {self.noun} is shown")

    def select(self, core: int, step: int) -> None:
        self.state.show(core=core, step=step)

    def select_element(self, buffer: str, index: int) -> None:
        """Look up an element, and select the first block that touches it unless the selected one does."""
        self.state.show(buffer=buffer, index=index, unit=None)
        self.select_among(buffer, index)

    def select_among(self, buffer: str, index: int) -> None:
        try:
            blocks = self.plan.locate(buffer, index)[["core", "step"]].to_numpy().tolist()
        except CaseError:
            return  # the look-up's own panel shows the message
        if blocks and self.selection and list(self.selection[:2]) not in blocks:
            self.select(*blocks[0])

    def zoom(self, name: str) -> Window | None:
        text = self.state.view.get(f"zoom.{name}")
        try:
            return Window(*parse_int_list(text)) if text else None
        except (ValueError, TypeError):
            st.text(f"The link's zoom, {quoted(text)}, is not four numbers; the whole picture is shown.")
            return None

    def chart(
        self, name: str, figure: go.Figure, *, buffer: str = "", zoom: str = "", on_pick: Handler | None = None
    ) -> None:
        """Show a figure. A click selects a block, or looks up an element of `buffer`.

        Dragging a box sets `self.zoom(zoom or name)`; charts that share a zoom name move together.
        """
        parameter = f"zoom.{zoom or name}"

        def pick(numbers: list[int]) -> None:
            if figure.layout.meta["pick"] == "block":
                self.select(*numbers[:2])
            else:
                self.select_element(buffer, numbers[0])

        show_chart(name, figure, on_pick or pick, lambda box: self.state.show(**{parameter: ",".join(map(str, box))}))
        if parameter in self.state.view:
            reset = {"on_click": self.state.show, "kwargs": {parameter: None}, "icon": ":material/zoom_out_map:"}
            st.button("Zoom out", key=f"zoom-out-{name}", **reset)  # type: ignore[arg-type]

    def choice(
        self, label: str, name: str, options: Sequence[str], help: str, *, default: str = "", buttons: bool = False
    ) -> str:
        """A menu, or a row of buttons, kept in the link as `name`."""
        value = self.state.view.get(name, "")
        value = value if value in options else default or options[0]
        binding = self._bound(name, value)
        if buttons:
            st.segmented_control(label, options, help=help, required=True, **binding)
        else:
            st.selectbox(label, options, help=help, **binding)
        return value

    def text(self, label: str, name: str, help: str, *, default: str = "", placeholder: str = "") -> str:
        """A text field, kept in the link as `name`."""
        value = self.state.view.get(name, default)
        st.text_input(label, help=help, placeholder=placeholder, **self._bound(name, value))
        return value

    def _bound(self, name: str, value: str) -> dict[str, Any]:
        return bound(f"{self.state.kernel}-view-{name}", value, lambda new: self.state.show(**{name: new or None}))


# A tab's title and its content. A CaseError that a panel raises is shown in its place.
Panels = Mapping[str, Callable[[Page[Any]], None]]
