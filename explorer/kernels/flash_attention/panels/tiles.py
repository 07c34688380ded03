"""FlashAttention's views of many tiles. They expand only the tiles that they show."""

from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.basics.arith import Column, ceil_div
from explorer.basics.messages import Message, Series, sentences, tr
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.figures.requests import is_decode, request_map
from explorer.kernels.flash_attention.figures.scores import (
    MOST_HEADS,
    HeadGrid,
    drawn_tile,
    first_rows,
    head_count,
    heads_of,
    score_map,
)
from explorer.kernels.flash_attention.figures.split import even_loads, split_loads, task_map
from explorer.ui.links import case_parameter
from explorer.ui.navigation import page_link
from explorer.ui.page import FOLLOW, Page, Selection
from explorer.ui.panels import blocks, footprints
from explorer.ui.panels.selection import show_block, show_following
from explorer.ui.panels.table import show_table
from explorer.ui.widgets import bound
from explorer.views.resources import buffer_fill

AttentionPage = Page[FlashAttention]

_ONE, _SEVERAL = "one", "several"
_HEADS_SHOWN = {_ONE: Message("one"), _SEVERAL: Message("several")}
_FEW_TILES_ACROSS = 40
_MOST_TASKS_IN_COLOUR = 2000


def selected_tile(page: AttentionPage) -> Selection | None:
    if not page.selection:
        st.info(tr("This plan has no tiles: no query row sees a key."))
    return page.selection


def show_tiles(page: AttentionPage) -> None:
    if selection := selected_tile(page):
        _follow_a_core_if_dense(page)
        _show_scores_by_core(page, selection)


def show_cores(page: AttentionPage) -> None:
    if not (selection := selected_tile(page)):
        return
    _follow_a_core_if_dense(page)
    attention = page.definition
    load, shares = st.columns(2)
    with load:
        _show_load(page)
    with shares:
        (_show_requests if is_decode(attention) else _show_tasks)(page, selection)
    _show_scores_by_core(page, selection)
    if is_decode(attention):
        _show_tasks(page, selection)
    page.chart("fill", buffer_fill(attention.log.buffers, attention.usage, 200))
    st.caption(tr("Only the rotating buffers of the pipeline are counted, so the device uses more memory than this."))


def _follow_a_core_if_dense(page: AttentionPage) -> None:
    """Thousands of tasks that go to the cores in turn are only noise if every core has its colour."""
    if page.definition.tiling.splitCoreMode % 2 and page.definition.table.rows > _MOST_TASKS_IN_COLOUR:
        page.state.view.setdefault(FOLLOW, "core")


def _show_scores_by_core(page: AttentionPage, selection: Selection) -> None:
    attention = page.definition
    across = ceil_div(attention.shape.s2 + attention.shape.shared_keys, attention.tiling.s2BaseSize)
    small = across * min(head_count(attention), MOST_HEADS) <= _FEW_TILES_ACROSS
    controls = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    with controls:
        help = tr("Colour and number each tile by the core that computes it, or by its step on that core.")
        colour = page.choice(tr("Colour by"), "colour", blocks.COLOURS, help, buttons=True)
        show_following(page)
    picture, numbers = st.columns([5, 3])
    with picture:
        _show_scores(page, selection, "cores", colour, controls, _SEVERAL if small else _ONE)
        meaning = Message(
            "The picture shows the scores Q·Kᵀ, divided into tiles. One row of tiles is a task, and one core computes "
            "it."
        )
        st.caption(sentences(meaning, blocks.CLICK_HINT).render())
    with numbers:
        show_block(page, height=380)
        batch, head = (int(attention.table[name][selection.row]) for name in ("boIdx", "headIdx"))
        case = case_parameter(page.plan.clean_case)
        page_link("masks", tr("See this case's mask"), ":material/arrow_forward:", case=case, batch=batch, head=head)


def _show_load(page: AttentionPage) -> None:
    attention = page.definition
    page.chart("load", split_loads(attention, page.following))
    st.caption(
        tr(
            "The busiest core computes **{busiest:,.0f}** scores. In the even split, where each core gets the same "
            "number of consecutive tasks, it would compute **{even:,.0f}**.",
            busiest=attention.usage.work.max(),
            even=even_loads(attention).max(),
        )
    )


def _show_requests(page: AttentionPage, selection: Selection) -> None:
    page.chart("requests", request_map(page.definition, selection.row, page.zoom("requests"), page.following))
    st.caption(
        tr(
            "The keys that each request reads for the selected head, coloured by core. Click a range to select its "
            "first tile."
        )
    )


def _show_tasks(page: AttentionPage, selection: Selection) -> None:
    page.chart("tasks", task_map(page.definition, page.zoom("tasks"), selection.row, page.following))
    st.caption(tr("Each cell is one task. Click a task to select its first tile."))


def show_offsets(page: AttentionPage) -> None:
    if not (selection := selected_tile(page)):
        return
    controls = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    with controls.container(width=220):
        column = blocks.offset_column(page, default="keyOffset")
    with controls:
        show_following(page)
    picture, numbers = st.columns([5, 3])
    with picture:
        _show_scores(page, selection, "offsets", column, controls, _ONE)
        st.caption(Series(" ", [page.plan.kernel.columns.get(column), blocks.CLICK_HINT]).render())
    with numbers:
        show_block(page, first=column)
    show_table(page)


def _show_scores(
    page: AttentionPage, selection: Selection, name: str, colour: str, controls: DeltaGenerator, default: str
) -> None:
    attention, table = page.definition, page.definition.table
    batches, heads = table["boIdx"], heads_of(attention, table)
    for axis, label, along, other, count in (
        ("batch", tr("Batch"), batches, heads, attention.shape.batches),
        (
            "head",
            tr("Key head") if attention.merged else tr("Head"),
            heads,
            batches,
            head_count(attention),
        ),
    ):
        move = partial(_move_selection, page, selection, along, other)
        binding = bound(f"{page.state.kernel}-scores-{axis}", int(along[selection.row]), move)
        help = tr(
            "From 0 to {last}. Selects the tile at the same position there. A batch or head without tiles is skipped.",
            last=count - 1,
        )
        controls.number_input(label, 0, max(count - 1, 1), help=help, width=130, disabled=count == 1, **binding)
    with controls:
        help = tr(
            "Show only the head of the selected tile, or up to four heads from left to right and four batches from "
            "top to bottom."
        )
        several = page.choice(tr("Heads shown"), f"heads.{name}", _HEADS_SHOWN, help, default=default, buttons=True)
    zoom = f"scores.{several}"
    head_grid = HeadGrid.around_task(attention, selection.row, several == _SEVERAL)
    selected = drawn_tile(attention, selection.row, selection.step)
    page.chart(name, score_map(head_grid, colour, page.zoom(zoom), selected, following=page.following), zoom=zoom)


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
                    "This tile writes nothing. The last tile of its task (step {step}) writes these rows.",
                    step=last_step,
                )
            )
            footprints.show_footprint(page, writes)
