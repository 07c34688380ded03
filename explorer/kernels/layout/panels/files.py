"""Pack or unpack the user's own file, and find out which layout a dump is in."""

import io
from functools import partial, reduce

import numpy as np
import streamlit as st

from explorer.analysis.tensors.misreadings import identify
from explorer.basics.arith import Array
from explorer.basics.messages import Message, Series, tr, verbatim
from explorer.basics.quantities import byte_count
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.arrays import from_raw, load_npy, npy_bytes, raw_bytes
from explorer.core.running.tensors import Tensor
from explorer.hardware.layouts import Layout
from explorer.kernels.layout.definition import Packing
from explorer.ui.page import Page
from explorer.views.values import shared_range, value_map

_RAW = "A .npy file, or raw little-endian bytes in the case's dtype; 4-bit values two to a byte, low nibble first."


def show_files(page: Page[Packing]) -> None:
    packing, layout, dtype = page.definition, page.definition.layout, page.definition.dtype
    st.caption(
        tr(
            "Give a matrix to pack it as {layout}, or a dump to unpack it. Give both to find which layout the dump "
            "is really in. From Python: `explorer.plan(case).pack(matrix)` and `.unpack(stored)`.",
            layout=layout.name,
        )
    )
    verdict = st.container()
    left, right = st.columns(2)
    with left:
        label = tr(
            "Row-major matrix, {rows} × {columns} {dtype}", rows=layout.rows, columns=layout.columns, dtype=dtype.name
        )
        matrix = _upload(label, "matrix")
    with right:
        label = tr("Dump in {layout}, {size}", layout=layout.name, size=byte_count(dtype.bytes_of(layout.size)))
        dump = _upload(label, "stored")
    if isinstance(matrix, np.ndarray) and matrix.ndim == 2 and matrix.shape != (layout.rows, layout.columns):
        shaped = page.plan.clean_case["problem"] | dict(zip(("rows", "cols"), matrix.shape, strict=True))
        label = tr("Set the shape to the file's, {rows} × {columns}", rows=matrix.shape[0], columns=matrix.shape[1])
        st.button(label, on_click=page.state.edit, args=(("problem",), shaped))
    notes: list[Message] = []
    if matrix is not None:
        packed = packing.pack(matrix, notes)
        with left:
            _offer(page, packed, "packed", f"packed-{layout.name}", notes)
        if dump is not None:
            with verdict:
                _show_identity(packing, layout.unpack(packed), dump)
    if dump is not None:
        notes = []
        unpacked = packing.unpack(dump, notes)
        with right:
            _offer(page, unpacked, "unpacked", "matrix", notes)


def _upload(label: str, field: str) -> Array | bytes | None:
    file = st.file_uploader(label, key=f"layout-file-{field}", help=_RAW)
    if not file:
        return None
    data = file.getvalue()
    is_npy = data.startswith(np.lib.format.MAGIC_PREFIX) or file.name.lower().endswith(".npy")
    return load_npy(io.BytesIO(data), field) if is_npy else data


def _offer(page: Page[Packing], array: Array, name: str, stem: str, notes: list[Message]) -> None:
    """`name` is 'packed' or 'unpacked'."""
    dtype, is_packed = page.definition.dtype, name == "packed"
    title = tr("Packed") if is_packed else tr("Unpacked")
    size = byte_count(dtype.bytes_of(array.size))
    summary = Message(
        "{title}: {dtype} {shape}, {size}.", title=title, dtype=dtype.name, shape=list(array.shape), size=size
    )
    with st.container(key=name):
        st.text(Series("\n", [summary, *notes]).render())
    with st.container(horizontal=True):
        for suffix, content in (("npy", partial(npy_bytes, array)), ("bin", partial(raw_bytes, array, dtype))):
            label = (
                tr("Download packed .{suffix}", suffix=suffix)
                if is_packed
                else tr("Download unpacked .{suffix}", suffix=suffix)
            )
            st.download_button(label, content, f"{stem}.{suffix}", on_click="ignore")
    axes = (Message("row"), Message("column")) if array.ndim == 2 else (Message("line"), Message("place"))
    buffer = Buffer(name, dtype.name, array.shape, axes=axes)
    figure = value_map(buffer, array, title, shared_range(array), page.zoom(name))
    page.chart(name, figure, on_pick=lambda _: None)


def _show_identity(packing: Packing, matrix: Array, dump: Array | bytes) -> None:
    if isinstance(dump, bytes):
        flat = from_raw(dump, packing.dtype, "stored")
    else:
        flat = Tensor(dump.shape, packing.dtype.name).accept("stored", dump, []).reshape(-1)
    readings = identify(matrix, flat, packing.layout.c0)

    def wording(reading: Layout) -> Message:
        layout = verbatim(reading.name)
        if reading.c0 != packing.layout.c0:
            layout = Message("{layout} with C0 = {c0}", layout=layout, c0=reading.c0)
        if (reading.rows, reading.columns) == matrix.shape:
            return layout
        return Message(
            "{layout} in a buffer of {rows} × {columns}", layout=layout, rows=reading.rows, columns=reading.columns
        )

    def either(first: Message, second: Message) -> Message:
        return Message("{first}, or as {second}", first=first, second=second)

    with st.container(key="identity"):
        if packing.layout in readings:
            verdict = tr("The dump equals the matrix when read as {layout}.", layout=packing.layout.name)
            st.success(verdict, icon=":material/check:")
        elif readings:
            found, chosen = reduce(either, map(wording, readings)), wording(packing.layout)
            st.warning(
                tr("The dump equals the matrix when read as {found}; not as {chosen}.", found=found, chosen=chosen)
            )
        else:
            st.warning("No layout, C0 or pitch that fills this dump turns it into the matrix, bit for bit.")
