"""The Cores and Offsets tabs: every block at once, as a picture and as a table."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from explorer.basics.arith import Column, Mask
from explorer.basics.messages import Message, Series, render, sentences, tr
from explorer.basics.quantities import row_count
from explorer.core.formula.table import Table
from explorer.ui.page import Page
from explorer.ui.panels.selection import show_block
from explorer.views.assignment import block_map
from explorer.views.resources import buffer_fill, core_load

CLICK_HINT = Message("Click a block to select it; drag a box to zoom.")
COLOURS = {"core": Message("core"), "step": Message("step")}
_TABLE_ROWS = 500


def column_help(page: Page[Any], column: str, hint: Message) -> str:
    """What a column means, followed by a hint."""
    return Series(" ", [page.plan.kernel.columns.get(column), hint]).render()


def _show_block_map(page: Page[Any], name: str, colour: str) -> None:
    selected = page.selection.row if page.selection else None
    figure = block_map(page.log, colour, zoom=page.zoom("output"), selected=selected, groups=page.groups)
    page.chart(name, figure, zoom="output")


def show_cores(page: Page[Any]) -> None:
    picture, numbers = st.columns([5, 3])
    with picture:
        menu, hint = st.columns([1, 3], vertical_alignment="bottom")
        with menu:
            help = "Colour and number each block by the core that computes it, or by its place in that core's order."
            colour = page.choice("Colour by", "colour", COLOURS, help, buttons=True)
        hint.caption(
            sentences(Message("Each block is drawn on the part of the output that it writes."), CLICK_HINT).render()
        )
        _show_block_map(page, "cores", colour)
    with numbers:
        show_block(page)
    show_resources(page)


def show_resources(page: Page[Any]) -> None:
    left, right = st.columns(2)
    with left:
        page.chart("load", core_load(page.log.blocks, page.plan.usage, page.plan.kernel.work_unit))
    with right:
        page.chart("fill", buffer_fill(page.log.buffers, page.plan.usage))


def offset_column(page: Page[Any], default: str = "") -> str:
    table = page.log.blocks.table
    offsets = [name for records in page.log.records if (name := records.site.origin.offset_formula)]
    replaced = [name for name in page.log.blocks.formulas.replaced if name in table.formulas]
    columns = list(dict.fromkeys([*replaced, *offsets, *table.formulas, *table.indices]))
    return page.choice(
        "Column",
        "column",
        columns,
        "Any column of the table below.",
        default="" if replaced else default,
    )


def show_offsets(page: Page[Any]) -> None:
    picture, numbers = st.columns([5, 3])
    with picture:
        menu, meaning = st.columns([2, 3], vertical_alignment="bottom")
        with menu:
            column = offset_column(page)
        meaning.caption(column_help(page, column, CLICK_HINT))
        _show_block_map(page, "offsets", column)
    with numbers:
        show_block(page, first=column)
    show_table(page)


def show_table(page: Page[Any], table: Table | None = None) -> None:
    table = table or page.log.blocks.table
    help = "A C condition on any column or tiling field. Rows where it is 0 are hidden."
    condition = page.text("Filter the table", "filter", help, placeholder="core == 3 && step < 2")
    rows = np.flatnonzero(table.evaluate(condition, "filter")) if condition.strip() else table.positions
    selected = next(iter(np.flatnonzero(_is_selected(page, table))), -1)
    # Start at the selected row, so that it is in view without scrolling.
    position = int(np.searchsorted(rows, selected))
    start = 0 if position < 8 or selected not in rows[position : position + 1] else position - 4
    shown = rows[start : start + _TABLE_ROWS]
    show_rows(page, table.frame(shown), "blocks")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button("Download as CSV", lambda: _csv(table, rows), "blocks.csv", "text/csv", on_click="ignore")
        passing = Message("{count:,} of {rows} pass the filter.", count=len(rows), rows=row_count(table.rows))
        part = Message(
            "Rows {first:,} to {last:,}, around the selected one, are listed.", first=start, last=start + len(shown) - 1
        )
        download = Message("The download has all that pass.")
        st.caption(sentences(passing, part if len(shown) < len(rows) else None, download).render())


def _is_selected(page: Page[Any], rows: Table | pd.DataFrame) -> Mask:
    core, step = page.selection[:2] if page.selection else (-1, -1)
    return np.asarray((rows["core"] == core) & (rows["step"] == step))


def _csv(table: Table, rows: Column) -> str:
    return table.frame(rows).to_csv(index=False, lineterminator="\n")


def show_rows(page: Page[Any], frame: pd.DataFrame, name: str) -> None:
    """Rows of blocks. Clicking a cell selects its block."""
    key = f"{page.state.kernel}-table-{name}"

    def select() -> None:
        for position, _ in st.session_state[key].selection.cells[:1]:
            page.select(*frame[["core", "step"]].iloc[position])

    marked = frame.copy()
    marked.insert(0, " ", np.where(_is_selected(page, frame), "▶", ""))
    meanings = page.plan.kernel.columns
    config: dict[str, Any] = {
        column: st.column_config.NumberColumn(help=render(meanings.get(column)), pinned=column in ("core", "step"))
        for column in frame.columns
    }
    config[" "] = st.column_config.TextColumn(
        pinned=True, width=30, help=tr("Marks the selected {block}.", block=page.unit.singular)
    )
    st.dataframe(marked, key=key, hide_index=True, column_config=config, on_select=select, selection_mode="single-cell")
