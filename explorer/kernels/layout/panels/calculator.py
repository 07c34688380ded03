"""The selected element of the Layouts page, entered by row and column, by offset or by byte."""

import streamlit as st

from explorer.basics.errors import CaseError, in_field, quoted
from explorer.basics.messages import Message, tr
from explorer.basics.parsing import parse_int
from explorer.kernels.layout.calculator import explain_offset, explain_place
from explorer.kernels.layout.definition import Packing
from explorer.ui.page import Page
from explorer.ui.widgets import bound, show_refusal, show_text

_LABELS = {"row": Message("row"), "column": Message("column"), "offset": Message("offset"), "byte": Message("byte")}
_ENTRIES = {
    "row": Message("Row index, from 0. You can also enter a padding row."),
    "column": Message("Column index, from 0. You can also enter a padding column."),
    "offset": Message("Offset from the start of the buffer, in elements."),
    "byte": Message(
        "Offset from the start of the buffer, in bytes. Any byte of an element selects that element. You can enter a "
        "hexadecimal number, such as 0x400."
    ),
}


def number_in(field: str, typed: object, limit: int) -> int:
    with in_field(field):
        number = parse_int(typed)
    if not 0 <= number < limit:
        raise CaseError(field, Message("{value} is outside 0 to {last:,}", value=quoted(typed), last=limit - 1))
    return number


def select(page: Page[Packing], row: int, column: int) -> None:
    page.state.show(row=row, column=column, offset=None, byte=None)


def _entered(page: Page[Packing]) -> tuple[int, int]:
    layout, dtype, view = page.definition.layout, page.definition.dtype, page.state.view
    if "byte" in view:
        return layout.place(number_in("byte", view["byte"], dtype.bytes_of(layout.size)) * 8 // dtype.bits)
    if "offset" in view:
        return layout.place(number_in("offset", view["offset"], layout.size))
    (row, column), (rows, columns) = _example(page), layout.padded_shape
    return number_in("row", view.get("row", row), rows), number_in("column", view.get("column", column), columns)


def _example(page: Page[Packing]) -> tuple[int, int]:
    """An element outside the first fractal where there is one, so that every term of the formula is at work."""
    layout = page.definition.layout
    height, width = layout.fractal_shape
    return min(height + 2, layout.rows - 1), min(width + 3, layout.columns - 1)


def selected_element(page: Page[Packing]) -> tuple[int, int]:
    try:
        return _entered(page)
    except CaseError:
        return _example(page)  # the calculator shows the message


def show_calculator(page: Page[Packing]) -> None:
    layout, bits = page.definition.layout, page.definition.dtype.bits
    row, column = selected_element(page)
    offset = layout.offset(row, column)
    values = {"row": row, "column": column, "offset": offset, "byte": offset * bits // 8}

    def entry(name: str) -> None:
        def store(typed: str) -> None:
            kept = {"row": row, "column": column} if name in ("row", "column") else {}
            page.state.show(**dict.fromkeys(_ENTRIES) | kept | {name: typed.strip() or None})

        shown = page.state.view.get(name, str(values[name]))
        st.text_input(
            _LABELS[name].render(), help=_ENTRIES[name].render(), **bound(f"layout-calculator-{name}", shown, store)
        )

    st.subheader(tr("Calculator"), anchor=False)
    with st.container(key="calculator"):
        for place, name in zip(st.columns(len(_ENTRIES)), _ENTRIES, strict=True):
            with place:
                entry(name)
        try:
            _entered(page)
        except CaseError as refusal:
            show_refusal(refusal)
            return
        forward, backward = st.columns([6, 5])
        with forward:
            show_text(explain_offset(layout, row, column, bits).render())
        with backward:
            show_text(explain_place(layout, offset, bits).render())
