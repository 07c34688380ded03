"""FlashAttention's Cores, Offsets and Footprints tabs. They expand only the tiles that they show."""

from functools import partial
from urllib.parse import urlencode

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.basics.arith import Column, ceil_div
from explorer.basics.messages import Message, Series, sentences, tr
from explorer.core.cases.document import to_link
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.figures.requests import is_decode, request_map
from explorer.kernels.flash_attention.figures.scores import (
    MOST_HEADS,
    HeadGrid,
    first_rows,
    head_count,
    heads_of,
    score_map,
)
from explorer.kernels.flash_attention.figures.split import even_loads, split_loads, task_map
from explorer.ui.page import Page, Selection
from explorer.ui.panels import blocks, footprints
from explorer.ui.panels.selection import show_block
from explorer.ui.panels.table import show_table
from explorer.ui.widgets import bound
from explorer.views.resources import buffer_fill

AttentionPage = Page[FlashAttention]

_CLICK_HINT = Message("Click a tile to select it; drag a box to zoom.")
_ONE, _SEVERAL = "one", "several"
_HEADS_SHOWN = {_ONE: Message("one"), _SEVERAL: Message("several")}
_FEW_TILES_ACROSS = 40


def selected_tile(page: AttentionPage) -> Selection | None:
    if not page.selection:
        st.info(tr("This plan has no tiles: no query row sees a key."))
    return page.selection


def show_cores(page: AttentionPage) -> None:
    if not (selection := selected_tile(page)):
        return
    attention = page.definition
    load, shares = st.columns(2)
    with load:
        _show_load(page)
    with shares:
        (_show_requests if is_decode(attention) else _show_tasks)(page, selection)
    picture, numbers = st.columns([5, 3])
    with picture:
        menu, *choosers = st.columns([3, 2, 2, 3], vertical_alignment="bottom")
        with menu:
            help = "Colour and number each tile by the core that computes it, or by its place in that core's order."
            colour = page.choice(tr("Colour by"), "colour", ("core", "step"), help, buttons=True)
        across = ceil_div(attention.shape.s2 + attention.shape.shared_keys, attention.tiling.s2BaseSize)
        small = across * min(head_count(attention), MOST_HEADS) <= _FEW_TILES_ACROSS
        _show_scores(page, selection, "cores", colour, choosers, _SEVERAL if small else _ONE)
        meaning = Message("The scores Q·Kᵀ, cut into tiles. A row of tiles is a task, which one core runs.")
        st.caption(sentences(meaning, _CLICK_HINT).render())
    with numbers:
        show_block(page)
        batch, head = attention.table["boIdx"][selection.row], attention.table["headIdx"][selection.row]
        link = urlencode({"case": to_link(page.plan.clean_case), "batch": batch, "head": head})
        st.link_button("See this case's mask", f"masks?{link}", icon=":material/open_in_new:", type="tertiary")
    if is_decode(attention):
        _show_tasks(page, selection)
    page.chart("fill", buffer_fill(attention.log.buffers, attention.usage, 200))
    st.caption(tr("Only the pipeline's rotating buffers are counted, so the device uses more."))


def _show_load(page: AttentionPage) -> None:
    attention = page.definition
    page.chart("load", split_loads(attention))
    st.caption(
        tr(
            "The busiest core computes **{busiest:,.0f}** scores. If each core took an equal run of whole tasks "
            "(the even split), it would be **{even:,.0f}**.",
            busiest=attention.usage.work.max(),
            even=even_loads(attention).max(),
        )
    )


def _show_requests(page: AttentionPage, selection: Selection) -> None:
    page.chart("requests", request_map(page.definition, selection.row, page.zoom("requests")))
    st.caption(tr("The keys that each request reads, by core, for the head that is selected below. Click to select."))


def _show_tasks(page: AttentionPage, selection: Selection) -> None:
    page.chart("tasks", task_map(page.definition, page.zoom("tasks"), selection.row))
    st.caption(tr("Every task of every head. Click one to select its first tile."))


def show_offsets(page: AttentionPage) -> None:
    if not (selection := selected_tile(page)):
        return
    picture, numbers = st.columns([5, 3])
    with picture:
        menu, *choosers = st.columns([3, 2, 2, 3], vertical_alignment="bottom")
        with menu:
            column = blocks.offset_column(page, default="keyOffset")
        _show_scores(page, selection, "offsets", column, choosers, _ONE)
        st.caption(Series(" ", [page.plan.kernel.columns.get(column), _CLICK_HINT]).render())
    with numbers:
        show_block(page, first=column)
    show_table(page)


def _show_scores(
    page: AttentionPage, selection: Selection, name: str, colour: str, choosers: list[DeltaGenerator], default: str
) -> None:
    attention, table = page.definition, page.definition.table
    batches, heads = table["boIdx"], heads_of(attention, table)
    for column, axis, label, along, other, count in (
        (choosers[0], "batch", "Batch", batches, heads, attention.shape.batches),
        (choosers[1], "head", "Key head" if attention.merged else "Head", heads, batches, head_count(attention)),
    ):
        move = partial(_move_selection, page, selection, along, other)
        binding = bound(f"{page.state.kernel}-scores-{axis}", int(along[selection.row]), move)
        help = tr("0 to {last}. Selects the same tile there; one without tiles is skipped.", last=count - 1)
        column.number_input(label, 0, max(count - 1, 1), help=help, disabled=count == 1, **binding)
    with choosers[2]:
        help = "The selected tile's head alone, or up to four heads across and four batches down."
        several = page.choice(tr("Heads shown"), f"heads.{name}", _HEADS_SHOWN, help, default=default, buttons=True)
    zoom = f"scores.{several}"
    head_grid = HeadGrid.around_task(attention, selection.row, several == _SEVERAL)
    page.chart(name, score_map(head_grid, colour, page.zoom(zoom), attention.log.block(*selection[:2])[0]), zoom=zoom)


def _move_selection(page: AttentionPage, selection: Selection, along: Column, other: Column, wanted: int) -> None:
    """Select the tile nearest to the selected one, in another batch or head."""
    attention, here = page.definition, selection.row
    onward = (along - wanted) * np.sign(wanted - along[here])
    tasks = np.flatnonzero((other == other[here]) & (onward >= 0))
    if tasks.size:
        rows, keys, first_steps = (
            first_rows(attention, attention.table),
            attention.visited[0],
            attention.log.blocks.first_steps,
        )
        task = tasks[np.lexsort([np.abs(keys[tasks] - keys[here]), np.abs(rows[tasks] - rows[here]), onward[tasks]])[0]]
        loop_count = min(selection.step - first_steps[here], attention.loop.counts[task] - 1)
        page.select(int(attention.table["core"][task]), int(first_steps[task] + loop_count))


def show_footprints(page: AttentionPage) -> None:
    """A task writes only on its last tile, so the others show where that one does."""
    footprints.show_footprints(page)
    if not page.selection:
        return
    core, last_step = page.definition.table.block_at(page.selection.row)
    of_tile = page.log.block(core, last_step)[1]
    writes = [records for records in of_tile if records.buffer.name == "attentionOut" and records.boxes.live.any()]
    if writes and last_step != page.selection.step:
        with st.container(border=True):
            st.caption(
                tr(
                    "This tile writes nothing. The last tile of its task, step {step}, writes these rows.",
                    step=last_step,
                )
            )
            footprints.show_footprint(page, writes)
