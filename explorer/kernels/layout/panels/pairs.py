"""The tabs of the Layouts page that show a linked pair of pictures."""

from dataclasses import replace
from typing import Any

import streamlit as st

from explorer.analysis.tensors.misreadings import C0_VALUES, damage
from explorer.basics.errors import CaseError
from explorer.hardware.layouts import FORMATS, Layout
from explorer.kernels.layout.definition import Packing
from explorer.kernels.layout.fields import MAX_SIDE
from explorer.kernels.layout.figures.pairs import Look, Pair, matrix_and_memory, two_layouts, written_and_read
from explorer.kernels.layout.figures.sheets import MatrixSheet, MemorySheet, Sheet, window_around
from explorer.kernels.layout.panels.calculator import number_in, select, selected_element, show_calculator
from explorer.kernels.layout.panels.names import describe
from explorer.ui.page import Page

_NUMBERS: dict[str, Any] = {"Element": "index", "Offset": "offset", "None": "none"}
_PATHS: dict[str, Any] = {"Fractals": "fractals", "Elements": "elements", "None": "none"}


def show_matrix_and_memory(page: Page[Packing]) -> None:
    layout = page.definition.layout
    st.markdown(describe(layout, page.definition.dtype))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        look = _look(page)
        help = "Draw the storage order on the matrix: from fractal to fractal, or through every element."
        look = replace(look, path=_PATHS[page.choice("Path", "path", list(_PATHS), help, buttons=True)])
        sheets: dict[str, Sheet] = {"matrix": MatrixSheet(layout), "memory": MemorySheet(layout)}
        _zoom_button(page, sheets)
        st.caption("Point at a cell to find it in the other picture. Click it for its arithmetic, below.")
    _show_pair(page, list(sheets), matrix_and_memory(layout, look, (page.zoom("matrix"), page.zoom("memory"))))
    show_calculator(page)


def show_two_layouts(page: Page[Packing]) -> None:
    first = page.definition.layout
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help, default = "A second layout of the same matrix.", "Nz" if first.name == "ND" else "ND"
        name = page.choice(f"{first.name} against", "against", list(FORMATS), help, default=default, buttons=True)
        second, look = replace(first, name=name), _look(page)
        sheets: dict[str, Sheet] = {"first": MemorySheet(first), "second": MemorySheet(second)}
        _zoom_button(page, sheets)
    moved = damage(first, second).wrong
    st.markdown(
        f"Going from {first.name} to {name} moves **{moved:,}** of {first.rows * first.columns:,} elements, and the "
        f"buffer goes from {first.size:,} to {second.size:,} elements. Point at a cell to see where it goes."
    )
    _show_pair(page, list(sheets), two_layouts(first, second, look, (page.zoom("first"), page.zoom("second"))))
    if look.selected:
        row, column = look.selected
        if row < first.rows and column < first.columns:
            places = " and ".join(f"{layout.offset(row, column)} in {layout.name}" for layout in (first, second))
            st.text(f"({row}, {column}) lies at offset {places}.")


def show_misreading(page: Page[Packing]) -> None:
    written = page.definition.layout
    read = _reading(page)
    wrong, first = damage(written, read)
    total = written.rows * written.columns
    with st.container(key="misreading"):
        if first:
            st.markdown(
                f":red-badge[:material/close: Scrambled] **{wrong:,}** of {total:,} elements are read from the wrong "
                f"place. The first is {first}: {_first_fault(written, read, *first)}."
            )
        else:
            caution = "" if read == written else " A test of this shape and type would hide the mix-up."
            st.markdown(f":green-badge[:material/check: Intact] Both give every element the same offset.{caution}")
    pair = written_and_read(written, read, Look(height=560), page.zoom("misread"))
    for column, name, figure in zip(st.columns(2), ("written", "read"), pair, strict=True):
        with column:
            page.chart(name, figure, zoom="misread", on_pick=lambda numbers: select(page, *numbers[2:4]))


def _first_fault(written: Layout, read: Layout, row: int, column: int) -> str:
    sought = read.offset(row, column)
    there = written.place(sought)
    content = f"which holds {there}" if there[0] < written.rows and there[1] < written.columns else "which is padding"
    content = content if sought < written.size else "past the end of the buffer"
    return f"it lies at offset {written.offset(row, column):,} and is sought at {sought:,}, {content}"


def _reading(page: Page[Packing]) -> Layout:
    """The reader's belief: a format, a C0, and the buffer's size, which sets the pitch."""
    written = page.definition.layout
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label, default = f"Written as {written.name}, read as", "Zz" if written.name == "Nz" else "Nz"
        name = page.choice(
            label, "read", list(FORMATS), "The layout that the reader assumes.", default=default, buttons=True
        )
        help = "The elements in 32 bytes, as the reader assumes. A hard-coded 16 is right only for 2-byte types."
        c0 = page.choice("with C0", "c0", [str(c0) for c0 in C0_VALUES], help, default=str(written.c0), buttons=True)
        sides = []
        for side, own in (("rows", written.rows), ("cols", written.columns)):
            help = f"The buffer's {side} as the reader assumes them, in elements. They set the pitch between strips."
            typed = page.text(f"buffer {side}", f"read.{side}", help, placeholder=str(own))
            sides.append((f"buffer {side}", typed or own))
    rows, columns = (number_in(label, typed, MAX_SIDE + 1) for label, typed in sides)
    if not rows or not columns:
        raise CaseError("buffer cols" if rows else "buffer rows", "must be at least 1")
    return Layout(name, rows, columns, int(c0))


def _look(page: Page[Packing]) -> Look:
    help = "What the cells say, where it fits: the element's number, row × cols + column, or its offset in memory."
    numbers = page.choice("Numbers", "numbers", list(_NUMBERS), help, buttons=True)
    return Look(numbers=_NUMBERS[numbers], selected=selected_element(page))


def _zoom_button(page: Page[Packing], sheets: dict[str, Sheet]) -> None:
    row, column = selected_element(page)
    zooms = {f"zoom.{name}": ",".join(map(str, window_around(sheet, row, column))) for name, sheet in sheets.items()}
    help = "Zoom both pictures to single elements around the selected one."
    st.button(
        f"Zoom to ({row}, {column})", on_click=page.state.show, kwargs=zooms, icon=":material/zoom_in:", help=help
    )


def _show_pair(page: Page[Packing], names: list[str], pair: Pair) -> None:
    for column, name, figure in zip(st.columns([6, 5] if "matrix" in names else 2), names, pair, strict=True):
        with column:
            page.chart(name, figure, on_pick=lambda numbers: select(page, *numbers[2:4]))
