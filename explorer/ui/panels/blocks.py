"""The Cores and Offsets tabs: every tile at once, as a picture and as a table."""

from typing import Any

import streamlit as st

from explorer.basics.messages import Message, Series, sentences, tr
from explorer.ui.page import Page
from explorer.ui.panels.selection import show_block, show_following
from explorer.ui.panels.table import show_table
from explorer.views.assignment import block_map
from explorer.views.offsets import offset_buffers
from explorer.views.resources import buffer_fill, core_load

CLICK_HINT = Message("Click a tile to select it. Drag a box to zoom in.")
COLOURS = {"core": Message("core"), "step": Message("step")}


def column_help(page: Page[Any], column: str, hint: Message) -> str:
    """What a column means, followed by a hint."""
    return Series(" ", [page.plan.kernel.columns.get(column), hint]).render()


def _show_block_map(page: Page[Any], name: str, colour: str) -> None:
    selected = page.selection.row if page.selection else None
    figure = block_map(
        page.log, colour, zoom=page.zoom("output"), selected=selected, groups=page.groups, following=page.following
    )
    page.chart(name, figure, zoom="output")


def show_cores(page: Page[Any]) -> None:
    picture, numbers = st.columns([5, 3])
    with picture:
        with st.container(horizontal=True, gap="medium"):
            help = tr(
                "Each tile gets the colour and number of its core, or of its step. The step is the tile's position in "
                "its core's order."
            )
            colours = COLOURS | ({"program": Message("program")} if page.log.blocks.table.program_ids else {})
            colour = page.choice(tr("Colour by"), "colour", colours, help, buttons=True)
            show_following(page)
        _show_block_map(page, "cores", colour)
        st.caption(
            sentences(Message("Each tile is drawn on the part of the output that it writes."), CLICK_HINT).render()
        )
    with numbers:
        show_block(page)
    show_resources(page)


def show_resources(page: Page[Any]) -> None:
    left, right = st.columns(2)
    with left:
        page.chart(
            "load", core_load(page.log.blocks, page.plan.usage, page.plan.kernel.work_unit, following=page.following)
        )
    with right:
        page.chart("fill", buffer_fill(page.log.buffers, page.plan.usage))


def offset_column(page: Page[Any], default: str = "") -> str:
    table = page.log.blocks.table
    replaced = [name for name in page.log.blocks.formulas.replaced if name in table.formulas]
    columns = list(dict.fromkeys([*replaced, *offset_buffers(page.log), *table.formulas, *table.indices]))
    return page.choice(
        tr("Column"),
        "column",
        columns,
        tr("The column of the table below that colours the tiles."),
        default="" if replaced else default,
    )


def show_offsets(page: Page[Any], default: str = "") -> None:
    picture, numbers = st.columns([5, 3])
    with picture:
        with st.container(horizontal=True, gap="medium"):
            column = offset_column(page, default)
            show_following(page)
        _show_block_map(page, "offsets", column)
        st.caption(column_help(page, column, CLICK_HINT))
    with numbers:
        show_block(page, first=column)
    show_table(page)
