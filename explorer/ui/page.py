"""What a panel works with: the plan, the selected block, and controls that keep their value in the link."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple

import plotly.graph_objects as go
import streamlit as st

from explorer.basics.errors import CaseError, InvalidValueError, quoted
from explorer.basics.messages import Message, tr
from explorer.basics.parsing import parse_int, parse_int_list
from explorer.basics.quantities import WorkUnit
from explorer.core.accesses.log import AccessLog
from explorer.planning.plan import Plan
from explorer.planning.runner import DefinitionT
from explorer.ui.chart import Handler, show_chart
from explorer.ui.options import Options, linked_option, show_options
from explorer.ui.state import PageState
from explorer.ui.widgets import bound
from explorer.views.grid import Window


class Selection(NamedTuple):
    """`row` is the block's row in `plan.log.blocks.table`. `remark` says why it is not the block that was asked for."""

    core: int
    step: int
    row: int
    remark: Message | None = None


@dataclass
class Page(Generic[DefinitionT]):
    """One plan on one visitor's page. `groups` are those of its `KernelPage`."""

    plan: Plan[DefinitionT]
    state: PageState
    groups: Mapping[str, str] = field(default_factory=dict)

    @property
    def definition(self) -> DefinitionT:
        return self.plan.definition

    @property
    def log(self) -> AccessLog:
        return self.plan.log

    @property
    def unit(self) -> WorkUnit:
        """What the kernel calls a row of `blocks`."""
        return self.log.blocks.unit

    @cached_property
    def selection(self) -> Selection | None:
        """The selected block, the first by default. None only in a plan without blocks."""
        blocks, view = self.log.blocks, self.state.view
        if not blocks.table.rows:
            return None
        first = int(blocks.table["core"][0]), int(blocks.first_steps[0])
        try:
            core, step = parse_int(view.get("core", first[0])), parse_int(view.get("step", first[1]))
            return Selection(core, step, blocks.row_of(core, step))
        except InvalidValueError as fault:
            remark = Message(
                "Note: {reason}; the first {block} is shown.", reason=fault.reason, block=self.unit.singular
            )
            return Selection(*first, 0, remark)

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
        except (InvalidValueError, TypeError):
            st.text(tr("The link's zoom, {zoom}, is not four numbers; the whole picture is shown.", zoom=quoted(text)))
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
