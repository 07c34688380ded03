"""The selected FlashAttention tile from close by: its structs, its pages, and its way through the pipeline."""

from itertools import groupby

import numpy as np
import pandas as pd
import streamlit as st

from explorer.basics.errors import counted
from explorer.kernels.flash_attention import const_info
from explorer.kernels.flash_attention.figures.pages import page_table, pieces_of
from explorer.kernels.flash_attention.figures.pipeline import pipeline_chart
from explorer.kernels.flash_attention.figures.struct import byte_map, is_bit_field, value_text
from explorer.kernels.flash_attention.panels.tiles import AttentionPage, selected_tile
from explorer.kernels.flash_attention.pipeline import beats_round
from explorer.kernels.flash_attention.shared_params import CACHE_LINE_BYTES, STRUCTS, struct_name
from explorer.ui.page import Selection
from explorer.ui.panels.blocks import show_rows
from explorer.ui.panels.selection import show_picker

_PIPELINE_COLUMNS = (
    *("core", "step", "multiCoreInnerIdx", "s2LoopCount", "s2LoopLimit"),
    *("taskIdMod2", "taskIdMod3", "multiCoreIdxMod3"),
)


def _pick_tile(page: AttentionPage, hint: str) -> Selection | None:
    if selection := selected_tile(page):
        picker, words = st.columns([3, 5], vertical_alignment="bottom")
        with picker:
            show_picker(page, selection)
        words.caption(hint)
    return selection


def show_run_info(page: AttentionPage) -> None:
    hint = (
        "Under the names of util_regbase.h, to hold against a device log. Members that are not modelled are left out."
    )
    if not (selection := _pick_tile(page, hint)):
        return
    plan, core = page.definition, selection.core
    fields = const_info.run_info(plan, plan.log.block(core, selection.step)[0])
    with st.container():
        st.markdown(f"**RunInfo** on vector cores {2 * core} and {2 * core + 1}")
        rows = [(name, *("" if value is None else str(value) for value in values), why) for name, values, why in fields]
        frame = pd.DataFrame(rows, columns=["member", "sub-core 0", "sub-core 1", "meaning"])
        st.dataframe(frame, hide_index=True, height="content")
    left, right = st.columns([3, 2])
    with left:
        st.markdown("**ConstInfo** strides")
        _show_constants(const_info.strides(plan))
    with right:
        st.markdown("**ConstInfo** products")
        st.caption("Each as its name spells it. The device sets only those that its path and layout use.")
        _show_constants(const_info.products(plan))


def _show_constants(fields: list[const_info.ConstField]) -> None:
    frame = pd.DataFrame(
        [(name, str(value), why) for name, value, why in fields], columns=["member", "value", "meaning"]
    )
    st.dataframe(frame, hide_index=True, height="content" if len(fields) < 20 else 700)


def show_pipeline(page: AttentionPage) -> None:
    hint = "A core works on four tiles at once, one in each stage. Beats give the order of work, not its duration."
    if not (selection := _pick_tile(page, hint)):
        return
    beats = beats_round(page.definition, selection.core, selection.step)
    page.chart("pipeline", pipeline_chart(beats, selection.step))
    st.caption(
        f"Beats {beats.numbers[0]}..{beats.numbers[-1]} of core {selection.core}'s {beats.total:,} are shown; its last "
        "three only drain the pipeline. "
        "**Mod2** (taskIdMod2) selects the mask and Vec1 output buffers. **Mod3** (taskIdMod3) selects the tile's "
        "coordinates, its weights P in L1 and its rescale factor. multiCoreIdxMod3 selects the task's running max and "
        "sum. Click a cell to select its tile."
    )
    show_rows(page, beats.tiles.frame()[list(_PIPELINE_COLUMNS)], "pipeline")


def show_pages(page: AttentionPage) -> None:
    plan = page.definition
    if not plan.shape.paged:
        st.info("This case has no blockTable, so its keys are not paged.")
        return
    hint = "Each number is the page of the cache that holds those keys. Click one to select a tile that reads it."
    if not (selection := _pick_tile(page, hint)):
        return
    tile = plan.log.block(*selection[:2])[0]

    def select_reader(numbers: list[int]) -> None:
        batch, entry = numbers[:2]
        key = (
            max(entry * (plan.problem.blockSize or 1) - int(plan.shape.key_padding[batch]), 0) + plan.shape.shared_keys
        )
        first, stop = plan.visited
        readers = np.flatnonzero((plan.table["boIdx"] == batch) & (first <= key) & (key < stop))
        for task in sorted(readers, key=lambda task: plan.table["n2oIdx"][task] != tile["n2oIdx"][0])[:1]:
            tiles = plan.loop.unfold(np.array([task]))
            page.select(*tiles.block_at(int(np.argmax(tiles["s2Offset"] + tiles["s2RealSize"] > key))))

    page.chart("pages", page_table(plan, tile, page.zoom("pages")), on_pick=select_reader)
    pieces = pieces_of(plan, tile)
    if not pieces.page.size:
        st.caption("This tile reads the shared prefix, which is not paged.")
        return
    st.caption(f"A copy ends at a page's border, so this tile's keys come in {counted(len(pieces.page), 'piece')}.")
    frame = pd.DataFrame(dict(zip(("entry", "page", "first row in the page", "key rows"), pieces, strict=True)))
    for name in ("key", "value"):
        reads = [access for access in plan.log.block(*selection[:2])[1] if access.buffer.name == name]
        offsets = [str(access.boxes.offset[0]) for access in reads if access.boxes.live.any()]
        frame[f"start in {name}, in elements"] = pd.Series(offsets, dtype=str)
    st.dataframe(frame, hide_index=True)


def show_shared_params(page: AttentionPage) -> None:
    ours = struct_name(page.definition.shape)
    titles = {f"{name}: {struct.size} B": name for name, struct in STRUCTS.items()}
    default = next(title for title, name in titles.items() if name == ours)
    help = "The three forms of CVSharedParams, with their sizes in bytes. This case's values are in its own form."
    name = titles[page.choice("Struct", "struct", list(titles), help, default=default, buttons=True)]
    struct, values = STRUCTS[name], page.definition.shared_values if name == ours else {}
    padding = struct.size - sum(member.bits for member in struct.members) // 8
    note = (
        "A member without a value differs by core, or is not modelled."
        if values
        else f"This case uses the {ours} form."
    )
    st.caption(
        f"Vector sub-core 0 hands this struct to its cube core. The header says that it fits a {CACHE_LINE_BYTES}-byte "
        f"cache line, but it takes **{struct.size} bytes**, {padding} of them padding. All of it is copied. {note}"
    )
    page.chart("struct", byte_map(struct, values))
    narrow = (member for member in struct.members if member.bits <= 8)
    for row, members in groupby(narrow, lambda member: member.first_bit // 64):
        names = (" = ".join(filter(None, (member.name, value_text(member, values)))) for member in members)
        st.caption(f"Narrow members in row {8 * row}, from the left: {', '.join(names)}.")
    frame = pd.DataFrame(
        {
            "member": member.name,
            "value": value_text(member, values),
            "type": member.ctype + f" : {member.bits}" * is_bit_field(member),
            "byte": member.first_bit // 8,
            "first bit": member.first_bit,
        }
        for member in struct.members
    )
    st.dataframe(frame, hide_index=True)
