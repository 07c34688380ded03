"""The selected tile: its picker, and its formulas with numbers."""

from collections.abc import Iterator
from typing import Any

import streamlit as st

from explorer.basics.messages import Message, tr
from explorer.core.accesses.records import Records
from explorer.core.findings import program_name
from explorer.core.formula.table import Table
from explorer.ui.page import FOLLOW, Page, Selection
from explorer.ui.widgets import bound, show_formula
from explorer.views.explanations import formula_lines
from explorer.views.following import Following

_FOLLOWED = {"all": Message("all"), "core": Message("this core"), "wave": Message("this wave")}


def show_following(page: Page[Any]) -> Following | None:
    """The control that dims all but the selected tile's core or wave. Give its result to the pictures."""
    help = tr(
        "Follow the core or the wave of the selected tile, and dim the rest. A wave is the tiles that all cores "
        "compute in the same step. Click another tile to follow its core or wave."
    )
    page.choice(tr("Show"), FOLLOW, _FOLLOWED, help, buttons=True)
    return page.following


def show_picker(page: Page[Any], selection: Selection) -> None:
    table, kernel = page.log.blocks.table, page.state.kernel

    def change_core(core: int) -> None:
        steps = table["step"][table["core"] == core]
        page.select(core, min(selection.step, int(steps.max(initial=0))))

    left, right = st.columns(2)
    left.number_input(
        tr("Selected core"),
        min_value=0,
        help=tr("The index of the core: GetBlockIdx() on the device."),
        **bound(f"{kernel}-core", selection.core, change_core),
    )
    right.number_input(
        tr("Selected step"),
        min_value=0,
        help=tr("The position of the {tile} in its core's order, from 0.", tile=page.unit.singular),
        **bound(f"{kernel}-step", selection.step, lambda step: page.select(selection.core, step)),
    )
    if ids := [int(column[selection.row]) for column in table.program_ids]:
        st.text(tr("This tile is in {program}.", program=program_name(ids)))
    if selection.remark:
        st.text(selection.remark.render())


def _places(formula: str, accesses: list[Records]) -> Iterator[str]:
    """Where the accesses with this offset formula start."""
    for records in accesses:
        if records.site.origin.offset_formula == formula and len(records.boxes) == 1:
            element, buffer = int(records.boxes[0].offset), records.buffer
            byte = element * buffer.dtype.bits // 8
            yield tr("{buffer}: element {element}, byte {byte}", buffer=buffer.name, element=element, byte=byte)


def block_report(table: Table, accesses: list[Records], first: str = "") -> str:
    """A one-row table as text, offsets first: each value, with its formula and numbers under it."""
    offsets = [name for name in table.formulas if any(access.site.origin.offset_formula == name for access in accesses)]
    lines = []
    for name in dict.fromkeys([*({first} & table.formulas.keys()), *offsets, *table.formulas]):
        lines += formula_lines(name, table.explain(name, 0))
        lines += dict.fromkeys(f"  // {place}" for place in _places(name, accesses))
    loops = [table.explain(name, 0) for name in table.indices if name not in ("core", "step")]
    return "\n".join([*lines, *loops])


def show_block(page: Page[Any], first: str = "", height: int = 440) -> None:
    if selection := page.selection:
        show_picker(page, selection)
        table, accesses = page.log.block(selection.core, selection.step)
        with st.container(key="block-report"):
            show_formula(block_report(table, accesses, first), height=height)
