"""The selected FlashAttention tile from close by: its structs, its pages, and its way through the pipeline."""

from itertools import groupby

import numpy as np
import pandas as pd
import streamlit as st

from explorer.basics.messages import Message, Plural, render, sentences, tr
from explorer.kernels.flash_attention import const_info
from explorer.kernels.flash_attention.figures.pages import page_table, pieces_of
from explorer.kernels.flash_attention.figures.pipeline import pipeline_chart
from explorer.kernels.flash_attention.figures.struct import byte_map, is_bit_field, value_text
from explorer.kernels.flash_attention.panels.tiles import AttentionPage, selected_tile
from explorer.kernels.flash_attention.pipeline import beats_round
from explorer.kernels.flash_attention.shared_params import CACHE_LINE_BYTES, STRUCTS, struct_name
from explorer.ui.page import Selection
from explorer.ui.panels.selection import show_picker
from explorer.ui.panels.table import show_rows

_STRUCT_TITLES = {
    "training": Message("training"),
    "inference": Message("inference"),
    "paged inference": Message("paged inference"),
}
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
    hint = tr(
        "The members have the names from util_regbase.h, so you can compare them with a device log. Members that are "
        "not modelled are not listed."
    )
    if not (selection := _pick_tile(page, hint)):
        return
    attention, core = page.definition, selection.core
    fields = const_info.run_info(attention, page.log.block(core, selection.step)[0])
    with st.container():
        st.markdown(tr("**RunInfo** on vector cores {first} and {second}", first=2 * core, second=2 * core + 1))
        rows = [
            (name, *("" if value is None else str(value) for value in values), render(why))
            for name, values, why in fields
        ]
        frame = pd.DataFrame(rows, columns=[tr("member"), tr("sub-core 0"), tr("sub-core 1"), tr("meaning")])
        st.dataframe(frame, hide_index=True, height="content")
    left, right = st.columns([3, 2])
    with left:
        st.markdown(tr("**ConstInfo** strides"))
        _show_constants(const_info.strides(attention))
    with right:
        st.markdown(tr("**ConstInfo** products"))
        st.caption(
            tr(
                "The name of a product lists its factors. The device sets only the products that its path and layout "
                "use."
            )
        )
        _show_constants(const_info.products(attention))


def _show_constants(fields: list[const_info.ConstField]) -> None:
    frame = pd.DataFrame(
        [(name, str(value), render(why)) for name, value, why in fields],
        columns=[tr("member"), tr("value"), tr("meaning")],
    )
    st.dataframe(frame, hide_index=True, height="content" if len(fields) < 20 else 700)


def show_pipeline(page: AttentionPage) -> None:
    hint = tr(
        "A core works on four tiles at the same time, one in each stage. A beat is one iteration of the pipeline. "
        "Beats show the order of the work, not its duration."
    )
    if not (selection := _pick_tile(page, hint)):
        return
    beats = beats_round(page.definition, selection.core, selection.step)
    page.chart("pipeline", pipeline_chart(beats, selection.step))
    st.caption(
        tr(
            "The picture shows beats {first}..{last} of core {core}, which has {total:,} beats. Its last three beats "
            "start no new tile. **Mod2** (taskIdMod2) selects the mask buffer and the Vec1 output buffer. **Mod3** "
            "(taskIdMod3) selects the tile's coordinates, its weights P in L1 and its rescale factor. "
            "multiCoreIdxMod3 selects the task's running max and sum. Click a cell to select its tile.",
            first=beats.numbers[0],
            last=beats.numbers[-1],
            core=selection.core,
            total=beats.total,
        )
    )
    show_rows(page, beats.tiles.frame()[list(_PIPELINE_COLUMNS)], "pipeline")


def show_pages(page: AttentionPage) -> None:
    attention = page.definition
    hint = tr("Each number is the cache page that stores those keys. Click a page to select a tile that reads it.")
    if not (selection := _pick_tile(page, hint)):
        return
    tile, of_tile = page.log.block(selection.core, selection.step)

    def select_reader(numbers: list[int]) -> None:
        batch, entry = numbers[:2]
        own_key = entry * (attention.problem.blockSize or 1) - int(attention.shape.key_padding[batch])
        key = max(own_key, 0) + attention.shape.shared_keys
        first, stop = attention.visited
        readers = np.flatnonzero((attention.table["boIdx"] == batch) & (first <= key) & (key < stop))
        if readers.size:
            task = min(readers, key=lambda reader: attention.table["n2oIdx"][reader] != tile["n2oIdx"][0])
            tiles = attention.loop.unfold(np.array([task]))
            page.select(*tiles.block_at(int(np.argmax(tiles["s2Offset"] + tiles["s2RealSize"] > key))))

    page.chart("pages", page_table(attention, tile, page.zoom("pages")), on_pick=select_reader)
    pieces = pieces_of(attention, tile)
    if not pieces.page.size:
        st.caption(tr("This tile reads the shared prefix, which is not paged."))
        return
    count = Plural(
        "A copy cannot cross a page boundary. The keys of this tile are copied in {count:,} piece.",
        "A copy cannot cross a page boundary. The keys of this tile are copied in {count:,} pieces.",
        len(pieces.page),
    )
    st.caption(count.render())
    frame = pd.DataFrame(
        dict(
            zip((tr("blockTable entry"), tr("page"), tr("first row in the page"), tr("key rows")), pieces, strict=True)
        )
    )
    for name in ("key", "value"):
        reads = [records.boxes for records in of_tile if records.buffer.name == name]
        offsets = [str(boxes.offset[0]) for boxes in reads if boxes.live.any()]
        frame[tr("offset in {buffer} (elements)", buffer=name)] = pd.Series(offsets, dtype=str)
    st.dataframe(frame, hide_index=True)


def _choose_struct(page: AttentionPage, ours: str) -> str:
    """The name of one of the STRUCTS. A link holds it with its size, as in 'training-144-b'."""
    ids = {name: "-".join([*name.split(), str(struct.size), "b"]) for name, struct in STRUCTS.items()}
    titles = {
        ids[name]: Message("{form}: {size} B", form=_STRUCT_TITLES[name], size=struct.size)
        for name, struct in STRUCTS.items()
    }
    help = tr(
        "The three variants of CVSharedParams, with their sizes in bytes. Values are shown only in the variant that "
        "this case uses."
    )
    chosen = page.choice(tr("Struct"), "struct", titles, help, default=ids[ours], buttons=True)
    return next(name for name in STRUCTS if ids[name] == chosen)


def show_shared_params(page: AttentionPage) -> None:
    ours = struct_name(page.definition.shape)
    name = _choose_struct(page, ours)
    struct, values = STRUCTS[name], page.definition.shared_values if name == ours else {}
    padding = struct.size - sum(member.bits for member in struct.members) // 8
    size = Message(
        "Vector sub-core 0 passes this struct to its cube core. The header says that it fits in a {line}-byte cache "
        "line, but its size is **{size} bytes**, including {padding} bytes of padding. The whole struct is copied.",
        line=CACHE_LINE_BYTES,
        size=struct.size,
        padding=padding,
    )
    if values:
        note = Message("A member has no value here if it differs between cores or is not modelled.")
    else:
        note = Message("This case uses the variant for {form}.", form=_STRUCT_TITLES[ours])
    st.caption(sentences(size, note).render())
    page.chart("struct", byte_map(struct, values))
    narrow = (member for member in struct.members if member.bits <= 8)
    for row, members in groupby(narrow, lambda member: member.first_bit // 64):
        names = (" = ".join(filter(None, (member.name, value_text(member, values)))) for member in members)
        st.caption(
            tr(
                "Small members in the row at byte {row}, from left to right: {members}.",
                row=8 * row,
                members=", ".join(names),
            )
        )
    frame = pd.DataFrame(
        {
            tr("member"): member.name,
            tr("value"): value_text(member, values),
            tr("type"): member.ctype + f" : {member.bits}" * is_bit_field(member),
            tr("byte"): member.first_bit // 8,
            tr("first bit"): member.first_bit,
        }
        for member in struct.members
    )
    st.dataframe(frame, hide_index=True)
