"""What a panel works with: the plan and the selected tile."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, NamedTuple

import numpy as np
import plotly.graph_objects as go

from explorer.basics.errors import CaseError, InvalidValueError
from explorer.basics.messages import Message
from explorer.basics.parsing import parse_int
from explorer.basics.quantities import WorkUnit
from explorer.core.accesses.log import AccessLog
from explorer.planning.plan import Plan
from explorer.planning.runner import DefinitionT
from explorer.ui.chart import Handler
from explorer.ui.controls import Controls
from explorer.views.following import Following
from explorer.views.offsets import offset_buffers

FOLLOW = "follow"
_CANDIDATES = 1024


class Selection(NamedTuple):
    """`row` is the tile's row in `plan.log.blocks.table`. `remark` says why it is not the tile that was asked for."""

    core: int
    step: int
    row: int
    remark: Message | None = None


def opening_tile(log: AccessLog) -> Selection:
    """A tile that shows how offsets are computed: in the first tile, nearly all of them are 0.

    Among a bounded sample of the rows, it is the first with the most offsets that are not 0. Then a core and a step
    other than 0 are preferred, which is all that can be said of a kernel without formulas.
    """
    table = log.blocks.table
    rows = np.linspace(0, table.rows - 1, min(table.rows, _CANDIDATES)).astype(np.int64)
    score = np.zeros(len(rows), np.int64)
    for name in ("core", "step"):
        score += table[name][rows] != 0
    for name in offset_buffers(log).keys() & table.formulas.keys():
        score += 3 * (table[name][rows] != 0)
    row = int(rows[score.argmax()])
    return Selection(*table.block_at(row), row)


@dataclass
class Page(Controls, Generic[DefinitionT]):
    """One plan on one visitor's page. `groups` and the ids in `tabs` are those of its `KernelPage`."""

    plan: Plan[DefinitionT]
    groups: Mapping[str, str] = field(default_factory=dict)
    tabs: Collection[str] = ()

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
        """The selected tile, or `opening_tile` if the link names none. None only in a plan without tiles."""
        blocks, view = self.log.blocks, self.state.view
        if not blocks.table.rows:
            return None
        if "core" not in view and "step" not in view:
            return opening_tile(self.log)
        first = int(blocks.table["core"][0]), int(blocks.first_steps[0])
        try:
            core, step = parse_int(view.get("core", first[0])), parse_int(view.get("step", first[1]))
        except InvalidValueError as fault:
            remark = Message(
                "Note: {reason}; the first {block} is shown.", reason=fault.reason, block=self.unit.singular
            )
            return Selection(*first, 0, remark)
        try:
            return Selection(core, step, blocks.row_of(core, step))
        except CaseError as fault:
            remark = Message(
                "Note: {reason}; the nearest {block} is shown.", reason=fault.reason, block=self.unit.singular
            )
            return self._nearest(core, step)._replace(remark=remark)

    @property
    def following(self) -> Following | None:
        """The selected tile's core or wave, if the visitor follows one with `show_following`."""
        followed = self.state.view.get(FOLLOW)
        if self.selection and followed == "core":
            return Following("core", self.selection.core)
        return Following("wave", self.selection.step) if self.selection and followed == "wave" else None

    def _nearest(self, core: int, step: int) -> Selection:
        blocks = self.log.blocks
        cores, last_steps = blocks.table["core"], blocks.table["step"]
        core = int(cores[cores.searchsorted(min(max(core, 0), int(cores[-1])))])
        start, stop = cores.searchsorted([core, core + 1]).tolist()
        step = min(max(step, 0), int(last_steps[stop - 1]))
        row = start + int(last_steps[start:stop].searchsorted(step))
        return Selection(core, max(step, int(blocks.first_steps[row])), row)

    def select(self, core: int, step: int) -> None:
        self.state.show(core=core, step=step)

    def select_element(self, buffer: str, index: int) -> None:
        """Look up an element, and select the first tile that accesses it unless the selected one does."""
        self.state.show(buffer=buffer, index=index, unit=None)
        self.select_among(buffer, index)

    def select_among(self, buffer: str, index: int) -> None:
        try:
            blocks = self.plan.locate(buffer, index)[["core", "step"]].to_numpy().tolist()
        except CaseError:
            return  # the look-up's own panel shows the message
        if blocks and self.selection and list(self.selection[:2]) not in blocks:
            self.select(*blocks[0])

    def chart(
        self, name: str, figure: go.Figure, *, buffer: str = "", zoom: str = "", on_pick: Handler | None = None
    ) -> None:
        """A picture in which a click selects a tile, or looks up an element of `buffer`."""

        def pick(numbers: list[int]) -> None:
            if figure.layout.meta["pick"] == "block":
                self.select(*numbers[:2])
            else:
                self.select_element(buffer, numbers[0])

        self.picture(name, figure, on_pick or pick, zoom)
