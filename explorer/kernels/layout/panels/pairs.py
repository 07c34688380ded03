"""The tabs of the Layouts page that show a linked pair of pictures."""

from dataclasses import replace
from typing import Any

import streamlit as st

from explorer.analysis.tensors.misreadings import C0_VALUES, damage
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, sentences, tr
from explorer.hardware.layouts import FORMATS, Layout
from explorer.kernels.layout.calculator import offset_in_both_units
from explorer.kernels.layout.definition import Packing
from explorer.kernels.layout.fields import MAX_SIDE
from explorer.kernels.layout.figures.pairs import Look, Pair, matrix_and_memory, two_layouts, written_and_read
from explorer.kernels.layout.figures.sheets import MatrixSheet, MemorySheet, Sheet, window_around
from explorer.kernels.layout.panels.calculator import number_in, select, selected_element, show_calculator
from explorer.kernels.layout.panels.names import describe
from explorer.ui.page import Page

_NUMBERS = {"element": Message("Element"), "offset": Message("Offset"), "none": Message("None")}
_PATHS = {
    "fractals": Message("Fractals"),
    "both": Message("Fractals and inside"),
    "elements": Message("Elements"),
    "none": Message("None"),
}


def show_matrix_and_memory(page: Page[Packing]) -> None:
    layout = page.definition.layout
    st.markdown(describe(layout, page.definition.dtype).render())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        look = _look(page)
        help = tr(
            "Draws the storage order on the matrix: from fractal to fractal, also inside the first fractal, or "
            "through every element."
        )
        path: Any = page.choice(tr("Storage order"), "path", _PATHS, help, buttons=True)
        look = replace(look, path=path)
        sheets: dict[str, Sheet] = {"matrix": MatrixSheet(layout), "memory": MemorySheet(layout)}
        _zoom_button(page, sheets)
        st.caption(
            tr("Point at a cell to find it in the other picture. Click it to see the calculation of its offset below.")
        )
    _show_pair(page, list(sheets), matrix_and_memory(layout, look, (page.zoom("matrix"), page.zoom("memory"))))
    show_calculator(page)


def show_two_layouts(page: Page[Packing]) -> None:
    first = page.definition.layout
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help, default = tr("A second layout of the same matrix."), "Nz" if first.name == "ND" else "ND"
        label = tr("Compare {layout} with", layout=first.name)
        name = page.choice(label, "against", list(FORMATS), help, default=default, buttons=True)
        second, look = replace(first, name=name), _look(page)
        sheets: dict[str, Sheet] = {"first": MemorySheet(first), "second": MemorySheet(second)}
        _zoom_button(page, sheets)
    moved = damage(first, second).wrong
    st.markdown(
        tr(
            "A conversion from {first} to {second} moves **{moved:,}** of {total:,} elements. The buffer has "
            "{before:,} elements before and {after:,} after the conversion. Point at a cell to find it in the other "
            "layout.",
            first=first.name,
            second=name,
            moved=moved,
            total=first.rows * first.columns,
            before=first.size,
            after=second.size,
        )
    )
    _show_pair(page, list(sheets), two_layouts(first, second, look, (page.zoom("first"), page.zoom("second"))))
    if look.selected:
        row, column = look.selected
        if row < first.rows and column < first.columns:
            st.text(
                tr(
                    "Element {element} is at offset {before} in {first}, and at offset {after} in {second}.",
                    element=(row, column),
                    before=offset_in_both_units(first.offset(row, column), first),
                    first=first.name,
                    after=offset_in_both_units(second.offset(row, column), second),
                    second=name,
                )
            )


def show_misreading(page: Page[Packing]) -> None:
    written = page.definition.layout
    read = _reading(page)
    wrong, first = damage(written, read)
    total = written.rows * written.columns
    with st.container(key="misreading"):
        if first:
            badge = f":red-badge[:material/close: {tr('Read incorrectly')}]"
            count = Message(
                "**{wrong:,}** of {total:,} elements are read from the wrong offset.", wrong=wrong, total=total
            )
            verdict = sentences(count, _first_fault(written, read, first))
        else:
            badge = f":green-badge[:material/check: {tr('Read correctly')}]"
            caution = (
                None
                if read == written
                else Message("A test of this shape and type would not detect that the layouts are confused.")
            )
            verdict = sentences(Message("Both layouts give every element the same offset."), caution)
        st.markdown(f"{badge} {verdict.render()}")
    pair = written_and_read(written, read, Look(height=560), page.zoom("misread"))
    for column, name, figure in zip(st.columns(2), ("written", "read"), pair, strict=True):
        with column:
            page.chart(name, figure, zoom="misread", on_pick=lambda numbers: select(page, *numbers[2:4]))


def _first_fault(written: Layout, read: Layout, element: tuple[int, int]) -> Message:
    address = read.offset(*element)
    there = written.place(address)
    offset, sought = (offset_in_both_units(place, written) for place in (written.offset(*element), address))
    if address >= written.size:
        return Message(
            "The first one is {element}. It is stored at offset {offset} but read from offset {sought}, "
            "which is beyond the end of the buffer.",
            element=element,
            offset=offset,
            sought=sought,
        )
    if there[0] >= written.rows or there[1] >= written.columns:
        return Message(
            "The first one is {element}. It is stored at offset {offset} but read from offset {sought}, which is "
            "padding.",
            element=element,
            offset=offset,
            sought=sought,
        )
    return Message(
        "The first one is {element}. It is stored at offset {offset} but read from offset {sought}, which holds "
        "{there}.",
        element=element,
        offset=offset,
        sought=sought,
        there=there,
    )


def _reading(page: Page[Packing]) -> Layout:
    """The reader's belief: a format, a C0, and the buffer's size, which sets the pitch."""
    written = page.definition.layout
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = tr("Written as {layout}, read as", layout=written.name)
        default = "Zz" if written.name == "Nz" else "Nz"
        name = page.choice(
            label, "read", list(FORMATS), tr("The layout that the reading code assumes."), default=default, buttons=True
        )
        help = tr(
            "The number of elements in 32 bytes that the reading code assumes. A hard-coded 16 is correct only for "
            "2-byte types."
        )
        c0 = page.choice(
            tr("assumed C0"), "c0", [str(c0) for c0 in C0_VALUES], help, default=str(written.c0), buttons=True
        )
        help = tr(
            "The number of rows that the reading code assumes for the buffer. In Nz, Nn and L0C it determines the "
            "pitch between columns of fractals, and in DN the pitch between columns."
        )
        typed_rows = page.text(tr("buffer rows"), "read.rows", help, placeholder=str(written.rows))
        help = tr(
            "The number of columns that the reading code assumes for the buffer. In Zz and Zn it determines the pitch "
            "between rows of fractals, and in ND the pitch between rows."
        )
        typed_columns = page.text(tr("buffer cols"), "read.cols", help, placeholder=str(written.columns))
    rows = number_in("read.rows", typed_rows or written.rows, MAX_SIDE + 1)
    columns = number_in("read.cols", typed_columns or written.columns, MAX_SIDE + 1)
    if not rows or not columns:
        raise CaseError("read.cols" if rows else "read.rows", Message("must be at least 1"))
    return Layout(name, rows, columns, int(c0))


def _look(page: Page[Packing]) -> Look:
    help = tr(
        "The number in each cell, if there is room for it: the index of the element (row × cols + column), or its "
        "offset in elements."
    )
    numbers: Any = page.choice(tr("Numbers"), "numbers", _NUMBERS, help, buttons=True)
    return Look(numbers=numbers, selected=selected_element(page))


def _zoom_button(page: Page[Packing], sheets: dict[str, Sheet]) -> None:
    row, column = selected_element(page)
    zooms = {f"zoom.{name}": ",".join(map(str, window_around(sheet, row, column))) for name, sheet in sheets.items()}
    help = tr("Zooms both pictures in on the selected element, so that single elements are visible.")
    label = tr("Zoom to ({row}, {column})", row=row, column=column)
    st.button(label, on_click=page.state.show, kwargs=zooms, icon=":material/zoom_in:", help=help)


def _show_pair(page: Page[Packing], names: list[str], pair: Pair) -> None:
    for column, name, figure in zip(st.columns([6, 5] if "matrix" in names else 2), names, pair, strict=True):
        with column:
            page.chart(name, figure, on_pick=lambda numbers: select(page, *numbers[2:4]))
