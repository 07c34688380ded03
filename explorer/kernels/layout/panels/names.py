"""Layouts in words: what the chosen one does, and the names that each goes by."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from explorer.basics.errors import CaseError, counted
from explorer.hardware.dtypes import DType
from explorer.hardware.layouts import FORMATS, Layout, format_name
from explorer.kernels.layout.definition import Packing
from explorer.ui.page import Page

_DIRECTION = {True: "along the rows", False: "down the columns"}
_HOMES = {
    "ND": "GM, UB",
    "DN": "GM, for a transposed operand",
    "Nz": "L1; A in L0A on the 950; prepacked weights in GM",
    "Zz": "A in L0A on the 310P, 910B and 910_93",
    "Zn": "B in L0B; a transposed operand in L1",
    "Nn": "B's scales in MX matmul on the 950",
    "L0C": "C in L0C",
}


def describe(layout: Layout, dtype: DType) -> str:
    form, (height, width), (rows, columns) = FORMATS[layout.name], layout.fractal_shape, layout.padded_shape
    size = f"{dtype.bytes_of(layout.size):,} bytes"
    if height == 1:
        return f"**{layout.name}** runs {_DIRECTION[form.inside_by_row]}, with no fractals and no padding: {size}."
    padding = layout.size - layout.rows * layout.columns
    alias = f" (catlass: {form.spellings[0]})" if form.spellings else ""
    waste = f"{counted(padding, 'element')} of padding" if padding else "no padding"
    padded = f"Padded to {rows} × {columns}, it" if padding else "It"
    return (
        f"**{layout.name}**{alias} cuts the matrix into tiles of {height} × {width}, called **fractals**, and stores "
        f"them one after another **{_DIRECTION[form.fractals_by_row]}**. Inside each, elements run "
        f"**{_DIRECTION[form.inside_by_row]}**, as the stripes do. {padded} takes "
        f"{counted(layout.size // (height * width), 'fractal')}: {size}, with {waste}."
    )


def show_names(page: Page[Packing]) -> None:
    st.markdown(
        "Trace the letters: **Z** runs along the rows and **N** down the columns. The **capital** is the order of "
        "fractals and the **small letter** the order inside one, whichever is written first. The Ascend C manual "
        "writes the capital first, and catlass last. So **Nz = zN = FRACTAL_NZ**, while **nZ is Zn**: comparing "
        "names without their case picks the wrong layout. FRACTAL_Z, for convolution weights, is none of these."
    )
    rows = []
    for name, form in FORMATS.items():
        layout, is_tiled = replace(page.definition.layout, name=name), form.height != 1
        rows.append(
            {
                "name": name,
                "catlass": "".join(form.spellings[:1]),
                "also": ", ".join(form.spellings[1:]),
                f"fractal in {page.definition.dtype.name}": "{} × {}".format(*layout.fractal_shape) if is_tiled else "",
                "fractals run": _DIRECTION[form.fractals_by_row] if is_tiled else "",
                "elements run": _DIRECTION[form.inside_by_row],
                "storage shape": str(list(layout.storage_shape)),
                "found in": _HOMES[name],
            }
        )
    st.table(pd.DataFrame(rows).set_index("name"))
    if typed := page.text("Look up a name", "name", "A layout's name as your code spells it.", placeholder="nZ"):
        try:
            name = format_name(typed)
        except ValueError as fault:
            raise CaseError("name", str(fault)) from None
        st.markdown(describe(replace(page.definition.layout, name=name), page.definition.dtype))
        st.button(f"Use {name}", on_click=page.state.edit, args=(("problem", "layout"), name))
