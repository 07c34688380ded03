"""Layouts in words: what the chosen one does, and the names that each goes by."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from explorer.basics.errors import in_field
from explorer.basics.messages import Message, Plural, sentences, tr, verbatim
from explorer.basics.quantities import byte_count, element_count
from explorer.hardware.dtypes import DType
from explorer.hardware.layouts import FORMATS, Layout, format_name
from explorer.kernels.layout.definition import Packing
from explorer.ui.page import Page

_DIRECTION = {True: Message("row by row"), False: Message("column by column")}
_HOMES = {
    "ND": verbatim("GM, UB"),
    "DN": Message("GM, for a transposed operand"),
    "Nz": Message("L1; A in L0A on the 950; prepacked weights in GM"),
    "Zz": Message("A in L0A on the 310P, 910B and 910_93"),
    "Zn": Message("B in L0B; a transposed operand in L1"),
    "Nn": Message("the scales of B in MX matmul on the 950"),
    "L0C": Message("C in L0C"),
}


def describe(layout: Layout, dtype: DType) -> Message:
    form, (height, width) = FORMATS[layout.name], layout.fractal_shape
    size, name = byte_count(dtype.bytes_of(layout.size)), f"**{layout.name}**"
    if height == 1:
        return sentences(
            Message("{name} stores the matrix row by row.", name=name)
            if form.inside_by_row
            else Message("{name} stores the matrix column by column.", name=name),
            Message("It has no fractals and no padding, and needs {size}.", size=size),
        )
    if form.spellings:
        name = Message("{name} (catlass: {alias})", name=name, alias=form.spellings[0])
    return sentences(
        Message(
            "{name} divides the matrix into **fractals** of {height} × {width} elements.",
            name=name,
            height=height,
            width=width,
        ),
        Message("The fractals are stored **row by row**.")
        if form.fractals_by_row
        else Message("The fractals are stored **column by column**."),
        Message("Inside a fractal, the elements are stored **row by row**.")
        if form.inside_by_row
        else Message("Inside a fractal, the elements are stored **column by column**."),
        Message("Stripes show this, unless the picture is sampled."),
        _space_taken(layout, size),
    )


def _space_taken(layout: Layout, size: Message) -> Message:
    (height, width), (rows, columns) = layout.fractal_shape, layout.padded_shape
    fractals = Plural("{count:,} fractal", "{count:,} fractals", layout.size // (height * width))
    if padding := layout.size - layout.rows * layout.columns:
        return Message(
            "The matrix is padded to {rows} × {columns} and needs {fractals} ({size}). This includes {padding} of "
            "padding.",
            rows=rows,
            columns=columns,
            fractals=fractals,
            size=size,
            padding=element_count(padding),
        )
    return Message("The matrix needs {fractals} ({size}) and has no padding.", fractals=fractals, size=size)


def show_names(page: Page[Packing]) -> None:
    st.markdown(
        tr(
            "The shape of each letter shows an order: **Z** is row by row, and **N** is column by column. The "
            "**capital letter** is the order of the fractals, and the **small letter** is the order inside a fractal. "
            "The Ascend C manual writes the capital letter first, and catlass writes it last. So **Nz = zN = "
            "FRACTAL_NZ**, but **nZ = Zn**. A comparison of names that ignores case selects the wrong layout. "
            "FRACTAL_Z is a different format, for convolution weights."
        )
    )
    dtype, rows = page.definition.dtype, []
    for name, form in FORMATS.items():
        layout, is_tiled = replace(page.definition.layout, name=name), form.height != 1
        rows.append(
            {
                tr("name"): name,
                "catlass": "".join(form.spellings[:1]),
                tr("other names"): ", ".join(form.spellings[1:]),
                tr("fractal in {dtype}", dtype=dtype.name): "{} × {}".format(*layout.fractal_shape) if is_tiled else "",
                tr("order of fractals"): _DIRECTION[form.fractals_by_row].render() if is_tiled else "",
                tr("order of elements"): _DIRECTION[form.inside_by_row].render(),
                tr("storage shape"): str(list(layout.storage_shape)),
                tr("used in"): _HOMES[name].render(),
            }
        )
    st.table(pd.DataFrame(rows).set_index(tr("name")))
    if typed := page.text(
        tr("Look up a name"), "name", tr("The name of a layout, as it is written in your code."), placeholder="nZ"
    ):
        with in_field("name"):
            name = format_name(typed)
        st.markdown(describe(replace(page.definition.layout, name=name), dtype).render())
        st.button(tr("Use {layout}", layout=name), on_click=page.state.edit, args=(("problem", "layout"), name))
