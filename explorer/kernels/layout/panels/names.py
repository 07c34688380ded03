"""Layouts in words: what the chosen one does, and the names that each goes by."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from explorer.basics.errors import in_field
from explorer.basics.messages import Message, Plural, sentences, tr
from explorer.basics.quantities import byte_count, element_count
from explorer.hardware.dtypes import DType
from explorer.hardware.layouts import FORMATS, Layout, format_name
from explorer.kernels.layout.definition import Packing
from explorer.ui.page import Page

_DIRECTION = {True: Message("along the rows"), False: Message("down the columns")}
_HOMES = {
    "ND": Message("GM, UB"),
    "DN": Message("GM, for a transposed operand"),
    "Nz": Message("L1; A in L0A on the 950; prepacked weights in GM"),
    "Zz": Message("A in L0A on the 310P, 910B and 910_93"),
    "Zn": Message("B in L0B; a transposed operand in L1"),
    "Nn": Message("B's scales in MX matmul on the 950"),
    "L0C": Message("C in L0C"),
}


def describe(layout: Layout, dtype: DType) -> Message:
    form, (height, width) = FORMATS[layout.name], layout.fractal_shape
    size, name = byte_count(dtype.bytes_of(layout.size)), f"**{layout.name}**"
    if height == 1 and form.inside_by_row:
        return Message("{name} runs along the rows, with no fractals and no padding: {size}.", name=name, size=size)
    if height == 1:
        return Message("{name} runs down the columns, with no fractals and no padding: {size}.", name=name, size=size)
    if form.spellings:
        name = Message("{name} (catlass: {alias})", name=name, alias=form.spellings[0])
    return sentences(
        Message(
            "{name} cuts the matrix into tiles of {height} × {width}, called **fractals**, and stores "
            "them one after another **along the rows**.",
            name=name,
            height=height,
            width=width,
        )
        if form.fractals_by_row
        else Message(
            "{name} cuts the matrix into tiles of {height} × {width}, called **fractals**, and stores "
            "them one after another **down the columns**.",
            name=name,
            height=height,
            width=width,
        ),
        Message("Inside each, elements run **along the rows**, as the stripes do.")
        if form.inside_by_row
        else Message("Inside each, elements run **down the columns**, as the stripes do."),
        _space_taken(layout, size),
    )


def _space_taken(layout: Layout, size: Message) -> Message:
    (height, width), (rows, columns) = layout.fractal_shape, layout.padded_shape
    fractals = Plural("{count:,} fractal", "{count:,} fractals", layout.size // (height * width))
    if padding := layout.size - layout.rows * layout.columns:
        return Message(
            "Padded to {rows} × {columns}, it takes {fractals}: {size}, with {padding} of padding.",
            rows=rows,
            columns=columns,
            fractals=fractals,
            size=size,
            padding=element_count(padding),
        )
    return Message("It takes {fractals}: {size}, with no padding.", fractals=fractals, size=size)


def show_names(page: Page[Packing]) -> None:
    st.markdown(
        tr(
            "Trace the letters: **Z** runs along the rows and **N** down the columns. The **capital** is the order of "
            "fractals and the **small letter** the order inside one, whichever is written first. The Ascend C manual "
            "writes the capital first, and catlass last. So **Nz = zN = FRACTAL_NZ**, while **nZ is Zn**: comparing "
            "names without their case picks the wrong layout. FRACTAL_Z, for convolution weights, is none of these."
        )
    )
    dtype, rows = page.definition.dtype, []
    for name, form in FORMATS.items():
        layout, is_tiled = replace(page.definition.layout, name=name), form.height != 1
        rows.append(
            {
                "name": name,
                "catlass": "".join(form.spellings[:1]),
                "also": ", ".join(form.spellings[1:]),
                tr("fractal in {dtype}", dtype=dtype.name): "{} × {}".format(*layout.fractal_shape) if is_tiled else "",
                "fractals run": _DIRECTION[form.fractals_by_row].render() if is_tiled else "",
                "elements run": _DIRECTION[form.inside_by_row].render(),
                "storage shape": str(list(layout.storage_shape)),
                "found in": _HOMES[name].render(),
            }
        )
    st.table(pd.DataFrame(rows).set_index("name"))
    if typed := page.text(
        tr("Look up a name"), "name", tr("A layout's name as your code spells it."), placeholder="nZ"
    ):
        with in_field("name"):
            name = format_name(typed)
        st.markdown(describe(replace(page.definition.layout, name=name), dtype).render())
        st.button(tr("Use {layout}", layout=name), on_click=page.state.edit, args=(("problem", "layout"), name))
