"""The Footprints and Writes tabs: from a tile to its elements, and from an element to its tiles."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from explorer.basics.errors import CaseError, in_field
from explorer.basics.messages import Message, Series, render, sentences, tr
from explorer.basics.parsing import parse_int_list
from explorer.basics.quantities import WorkUnit, element_count
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Records
from explorer.core.findings import block_name
from explorer.ui.page import Page
from explorer.ui.panels.selection import show_picker
from explorer.ui.panels.table import show_rows
from explorer.ui.widgets import bound, show_formula, show_refusal
from explorer.views.explanations import formula_lines
from explorer.views.footprint import footprint
from explorer.views.writes import write_map

_LISTED_RECORDS = 4
_BYTE = "byte"
_UNITS = {"element": Message("element"), _BYTE: Message("byte")}


def show_footprints(page: Page[Any]) -> None:
    if not page.selection:
        st.info(tr("This plan has no {blocks}.", blocks=page.unit.plural))
        return
    picker, hint = st.columns([3, 5], vertical_alignment="bottom")
    with picker:
        show_picker(page, page.selection)
    hint.caption(
        tr(
            "The elements that this {block} accesses in each buffer, in storage order. Click a cell to look up its "
            "element. Drag a box to zoom in.",
            block=page.unit.singular,
        )
    )
    show_lookup(page)
    by_buffer: dict[str, list[Records]] = {}
    for access in page.log.block(*page.selection[:2])[1]:
        if access.boxes.live.any():
            by_buffer.setdefault(access.buffer.name, []).append(access)
    # A tile of a traced kernel touches many buffers, so those with a faulty line come first.
    faulty = {finding.buffer for finding in page.plan.check() if finding.line}
    names = sorted(by_buffer, key=lambda name: (name not in faulty, len(by_buffer[name][0].buffer.shape) == 1))
    ordered = [by_buffer[name] for name in names]
    for start in range(0, len(ordered), 2):
        for column, accesses in zip(st.columns(2), ordered[start : start + 2], strict=False):
            with column, st.container(border=True):
                show_footprint(page, accesses)


def _record_lines(records: Records, record: int) -> Iterator[Message]:
    box, values = records.boxes[record], {"site": records.site.title, "box": records.describe(record)}
    if padding := int(records.boxes.sizes()[record] - records.payload()[record]):
        yield Message("{site}: {box} (padding elements: {padding})", padding=padding, **values)
    else:
        yield Message("{site}: {box}", **values)
    low, high = box.span()
    bits = records.buffer.dtype.bits
    span = {"low": low, "high": high, "first": int(low) * bits // 8, "last": ((int(high) + 1) * bits - 1) // 8}
    if low < 0 or high >= records.buffer.size:
        yield Message("Out of bounds: elements {low}..{high}, bytes {first}..{last}", **span)
    else:
        yield Message("Address range: elements {low}..{high}, bytes {first}..{last}", **span)


def _offset_lines(records: Records, record: int) -> tuple[str, ...]:
    """How the record's offset was computed, if a formula gives it."""
    name, _, explanation = render(records.cause(record).explanation or "").partition(" = ")
    return tuple(formula_lines(name, explanation)) if name else ()


def show_footprint(page: Page[Any], accesses: list[Records]) -> None:
    buffer = accesses[0].buffer
    heading = Message(
        "{name}: {dtype} {shape} in {space}",
        name=buffer.name,
        dtype=buffer.dtype_name,
        shape=list(buffer.shape),
        space=buffer.space,
    )
    listed = [
        (records, int(record))
        for records in accesses
        for record in np.flatnonzero(records.boxes.live)[:_LISTED_RECORDS]
    ]
    lines = [line for place in listed for line in _record_lines(*place)]
    st.text(Series("\n", dict.fromkeys([heading, *lines])).render())
    offsets = dict.fromkeys(_offset_lines(*place) for place in listed)
    if formulas := "\n".join(line for offset in offsets for line in offset):
        show_formula(formulas)
    name = f"footprint.{buffer.name}"
    page.chart(name, footprint(accesses, page.zoom(name)), buffer=buffer.name)


def output_choice(page: Page[Any]) -> Buffer:
    names = [buffer.name for buffer in page.log.outputs]
    if len(names) > 1:
        return page.log.buffers[
            page.choice(tr("Output"), "output", names, tr("The output tensor to draw."), buttons=True)
        ]
    return page.log.outputs[0]


def show_writes(page: Page[Any]) -> None:
    if not page.log.outputs:
        st.info(tr("No buffer is marked as an output."))
        return
    buffer = output_choice(page)
    st.caption(
        tr(
            "Every element of an output must be written exactly once. A cell has the colour of a fault if any of its "
            "elements has that fault. × marks elements that are never written, and + marks elements that are written "
            "more than once. Click a cell to see which tiles write it. Drag a box to zoom in."
        )
    )
    zoom = f"writes.{buffer.name}"
    page.chart("writes", write_map(page.log, buffer.name, page.zoom(zoom)), buffer=buffer.name, zoom=zoom)
    show_lookup(page)


def element_index(buffer: Buffer, text: str, unit: str) -> int:
    """A flat index, a byte offset, or one coordinate per axis."""
    with in_field("index"):
        numbers = parse_int_list(text)
    if len(numbers) == 1:
        return numbers[0] * 8 // buffer.dtype.bits if unit == _BYTE else numbers[0]
    if len(numbers) != len(buffer.shape) or unit == _BYTE:
        raise CaseError(
            "index",
            Message("give one number without commas, or one coordinate per axis of {shape}", shape=list(buffer.shape)),
        )
    index = 0
    for coordinate, extent in zip(numbers, buffer.shape, strict=True):
        if not 0 <= coordinate < extent:
            raise CaseError(
                "index", Message("{index} is outside the shape {shape}", index=numbers, shape=list(buffer.shape))
            )
        index = index * extent + coordinate
    return index


def _who_accesses(buffer: Buffer, index: int, found: pd.DataFrame, unit: WorkUnit) -> Message:
    values = {
        "element": buffer.element(index),
        "byte": index * buffer.dtype.bits // 8,
        "tiles": unit.counted(len(found)),
    }
    if 0 < len(found) <= 4:
        names = Series("; ", (block_name(core, step) for core, step in found[["core", "step"]].to_numpy()))
        accessed = Message("{element}, at byte {byte}, is accessed by {tiles}: {names}.", names=names, **values)
    else:
        accessed = Message("{element}, at byte {byte}, is accessed by {tiles}.", **values)
    outside = Message("It is outside the buffer, which has {size}.", size=element_count(buffer.size))
    return sentences(accessed, None if 0 <= index < buffer.size else outside)


def show_lookup(page: Page[Any]) -> None:
    plan, view = page.plan, page.state.view
    names = list(dict.fromkeys(access.buffer.name for access in plan.log.records))
    if not names:
        return
    columns = st.columns([2, 3, 2], vertical_alignment="bottom")
    with columns[0]:
        default = next((buffer.name for buffer in plan.log.outputs if buffer.name in names), "")
        buffer = plan.log.buffers[
            page.choice(
                tr("Look up an element of"),
                "buffer",
                names,
                tr("The buffer to search. The result lists the tiles that access the element."),
                default=default,
            )
        ]
    with columns[2]:
        help = tr("Whether the number counts elements or bytes from the start of the buffer.")
        unit = page.choice(tr("Unit"), "unit", _UNITS, help, buttons=True)

    def look_up(text: str) -> None:
        page.state.show(index=text.strip() or None)
        try:
            page.select_among(buffer.name, element_index(buffer, text, unit))
        except CaseError:
            return  # shown below, once the page is drawn

    columns[1].text_input(
        tr("Index or offset"),
        placeholder=tr("1024, 0x400, or coordinates"),
        help=tr("A flat element index, a byte offset, or one coordinate per axis."),
        **bound(f"{page.state.kernel}-index", view.get("index", ""), look_up),
    )
    if "index" not in view:
        return
    try:
        index = element_index(buffer, view["index"], unit)
        found = plan.locate(buffer.name, index)
    except CaseError as refusal:
        show_refusal(refusal)
        return
    with st.container(key="lookup"):
        st.text(_who_accesses(buffer, index, found, page.unit).render())
    if len(found):
        show_rows(page, found[:1000], "found")
