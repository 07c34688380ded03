"""Pack or unpack the user's own file, and find out which layout a dump is in."""

import io
from functools import partial

import numpy as np
import streamlit as st

from explorer.analysis.tensors.misreadings import identify
from explorer.basics.arith import Array
from explorer.basics.messages import Message
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.arrays import from_raw, load_npy, npy_bytes, raw_bytes
from explorer.core.running.tensors import Tensor
from explorer.hardware.layouts import Layout
from explorer.kernels.layout.definition import Packing
from explorer.ui.page import Page
from explorer.views.values import shared_range, value_map

_RAW = "A .npy file, or raw little-endian bytes in the case's dtype; 4-bit values two to a byte, low nibble first."


def show_files(page: Page[Packing]) -> None:
    plan, layout = page.definition, page.definition.layout
    st.caption(
        f"Give a matrix to pack it as {layout.name}, or a dump to unpack it. Give both to find which layout the dump "
        "is really in. From Python: `explorer.plan(case).pack(matrix)` and `.unpack(stored)`."
    )
    verdict = st.container()
    left, right = st.columns(2)
    with left:
        matrix = _upload(f"Row-major matrix, {layout.rows} × {layout.columns} {plan.dtype.name}", "matrix")
    with right:
        dump = _upload(f"Dump in {layout.name}, {plan.dtype.bytes_of(layout.size):,} bytes", "stored")
    if isinstance(matrix, np.ndarray) and matrix.ndim == 2 and matrix.shape != (layout.rows, layout.columns):
        shaped = page.plan.clean_case["problem"] | dict(zip(("rows", "cols"), matrix.shape, strict=True))
        label = "Set the shape to the file's, {} × {}".format(*matrix.shape)
        st.button(label, on_click=page.state.edit, args=(("problem",), shaped))
    notes: list[Message] = []
    if matrix is not None:
        packed = plan.pack(matrix, notes)
        with left:
            _offer(page, packed, f"packed-{layout.name}", "Packed", notes)
        if dump is not None:
            with verdict:
                _show_identity(plan, layout.unpack(packed), dump)
    if dump is not None:
        notes = []
        unpacked = plan.unpack(dump, notes)
        with right:
            _offer(page, unpacked, "matrix", "Unpacked", notes)


def _upload(label: str, field: str) -> Array | bytes | None:
    file = st.file_uploader(label, key=f"layout-file-{field}", help=_RAW)
    if not file:
        return None
    data = file.getvalue()
    is_npy = data.startswith(np.lib.format.MAGIC_PREFIX) or file.name.lower().endswith(".npy")
    return load_npy(io.BytesIO(data), field) if is_npy else data


def _offer(page: Page[Packing], array: Array, stem: str, title: str, notes: list[Message]) -> None:
    dtype, name = page.definition.dtype, title.lower()
    with st.container(key=name):
        st.text(
            "\n".join([f"{title}: {dtype.name} {list(array.shape)}, {dtype.bytes_of(array.size):,} bytes.", *notes])
        )
    with st.container(horizontal=True):
        for suffix, content in (("npy", partial(npy_bytes, array)), ("bin", partial(raw_bytes, array, dtype))):
            st.download_button(f"Download {name} .{suffix}", content, f"{stem}.{suffix}", on_click="ignore")
    buffer = Buffer(name, dtype.name, array.shape, axes=("row", "column") if array.ndim == 2 else ("line", "place"))
    figure = value_map(buffer, array, title, shared_range(array), page.zoom(name))
    page.chart(name, figure, on_pick=lambda _: None)


def _show_identity(plan: Packing, matrix: Array, dump: Array | bytes) -> None:
    if isinstance(dump, bytes):
        flat = from_raw(dump, plan.dtype, "stored")
    else:
        flat = Tensor(dump.shape, plan.dtype.name).accept("stored", dump, []).reshape(-1)
    readings = identify(matrix, flat, plan.layout.c0)

    def wording(reading: Layout) -> str:
        c0 = "" if reading.c0 == plan.layout.c0 else f" with C0 = {reading.c0}"
        is_tight = (reading.rows, reading.columns) == matrix.shape
        return reading.name + c0 + ("" if is_tight else f" in a buffer of {reading.rows} × {reading.columns}")

    with st.container(key="identity"):
        if plan.layout in readings:
            st.success(f"The dump equals the matrix when read as {plan.layout.name}.", icon=":material/check:")
        elif readings:
            found = ", or as ".join(map(wording, readings))
            st.warning(f"The dump equals the matrix when read as {found}; not as {wording(plan.layout)}.")
        else:
            st.warning("No layout, C0 or pitch that fills this dump turns it into the matrix, bit for bit.")
