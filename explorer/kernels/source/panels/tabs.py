"""The tabs that only a traced operator has."""

from typing import Any

import streamlit as st

from explorer.basics.messages import Message, Series, tr
from explorer.kernels.source.figures.lanes import WINDOW, Program, lanes
from explorer.kernels.source.figures.memory import memory_map
from explorer.kernels.source.panels.linking import linked_number
from explorer.kernels.source.summary import cores_in_words, prints_by_core
from explorer.ui.page import Page
from explorer.ui.panels import blocks
from explorer.ui.panels.selection import show_following, show_picker
from explorer.ui.widgets import show_text
from explorer.views.assignment import block_map
from explorer.views.resources import core_load

_MOST_DESCRIBED_OUTPUTS = 4
_MOST_PRINTED_CHARACTERS = 100_000


def show_cores(page: Page[Any]) -> None:
    if not page.selection:
        st.info(tr("No core accessed memory."))
        return
    words = (cores_in_words(page.definition, output) for output in page.log.outputs[:_MOST_DESCRIBED_OUTPUTS])
    with st.container(key="cores-in-words"):
        st.text(Series("\n", words).render())
    following = show_following(page)
    figure = block_map(page.log, zoom=page.zoom("output"), selected=page.selection.row, height=400, following=following)
    page.chart("cores", figure, zoom="output")
    st.caption(tr("Each colour is one core. Click a tile to see the line that writes it. Drag a box to zoom."))


def show_load(page: Page[Any]) -> None:
    if not page.selection:
        st.info(tr("No core accessed memory."))
        return
    page.chart("load", core_load(page.log.blocks, page.plan.usage, page.plan.kernel.work_unit))


def show_offsets(page: Page[Any]) -> None:
    columns = (f"{buffer.name}Offset" for buffer in page.log.outputs)
    blocks.show_offsets(page, next((name for name in columns if name in page.log.blocks.table.names), ""))


def show_memory(page: Any) -> None:
    if not page.selection:
        st.info(tr("No core accessed memory."))
        return
    trace = page.definition.trace
    show_picker(page, page.selection)

    def select_pool(numbers: list[int]) -> None:
        for site in trace.pools["site"][numbers[0] : numbers[0] + 1]:
            page.select_line(trace.places[site].file, trace.places[site].line)

    page.chart("memory", memory_map(page.definition, page.selection.core), on_pick=select_pool)
    st.caption(
        tr(
            "Each row is one allocation, labelled with its number of buffers × the bytes of each. The red line is the "
            "capacity of the memory. Click a buffer to see the line that allocates it."
        )
    )


def show_pipes(page: Any) -> None:
    if not page.selection:
        st.info(tr("No core accessed memory."))
        return
    core, position = page.selection.core, page.focus.position
    index, trace = page.definition.log.index, page.definition.trace
    show_picker(page, page.selection)
    program = Program(index, core)
    if position is not None and not trace.core_starts[core] <= position <= program.end:
        position = None
    first = linked_number(page.state, "first")
    if first is None or not 0 <= first < len(program):
        block = program.number_at(index.span_of(page.selection.row).start)
        first = block if position is None else program.window_around(position)

    def select_instruction(numbers: list[int]) -> None:
        page.select_record(numbers[0])
        page.state.show(first=first)

    _show_pager(page, first, len(program))
    page.chart("lanes", lanes(program, first, position), on_pick=select_instruction)
    st.caption(
        tr(
            "Each column is one pipe, which executes its instructions from top to bottom. An arrow is a flag or a "
            "queue that makes one pipe wait for another. Red marks the first occurrence of a race, or a wait that "
            "never ends. The picture shows order, not time."
        )
    )


def _show_pager(page: Page[Any], first: int, count: int) -> None:
    end = max(count - WINDOW, 0)
    moves = {
        "first_page": (0, tr("The first instructions")),
        "chevron_left": (max(first - WINDOW + 4, 0), tr("Earlier instructions")),
        "chevron_right": (max(min(first + WINDOW - 4, end), first), tr("Later instructions")),
        "last_page": (end, tr("The last instructions")),
    }
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        last = max(min(first + WINDOW, count) - 1, 0)
        st.text(
            tr("Instructions {first:,} to {last:,} of {count:,}", first=first, last=last, count=count), width="stretch"
        )
        for icon, (target, help) in moves.items():
            action: dict[str, Any] = {"on_click": page.state.show, "kwargs": {"first": target}}
            st.button(f":material/{icon}:", key=f"lanes-{icon}", help=help, disabled=target == first, **action)


def has_prints(page: Page[Any]) -> bool:
    return bool(page.definition.trace.printed or page.definition.launch.host.printed)


def show_prints(page: Page[Any]) -> None:
    traced = page.definition
    parts = prints_by_core(traced.trace.printed, traced.launch.host.printed)
    st.caption(
        tr(
            "What the code printed during the check. Tensor data that you did not provide is read as 0 here. A run "
            "prints the real values."
        )
    )
    show_printed(parts)


def show_printed(parts: list[Message]) -> None:
    whole = Series("\n", parts).render()
    with st.container(key="prints"):
        show_text(whole[:_MOST_PRINTED_CHARACTERS], height=480)
    if len(whole) > _MOST_PRINTED_CHARACTERS:
        st.text(
            tr(
                "The first {count:,} characters are shown. The download contains the whole text.",
                count=_MOST_PRINTED_CHARACTERS,
            )
        )
    st.download_button(tr("Download the prints"), whole, "prints.txt", "text/plain", on_click="ignore")
