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
from explorer.hardware.dtypes import DTYPES
from explorer.hardware.layouts import Layout
from explorer.kernels.layout.definition import Packing
from explorer.kernels.layout.loading import loading_code
from explorer.ui.page import Page
from explorer.ui.uploads import HeldFile, upload_field
from explorer.views.values import shared_range, value_map

_RAW = Message(
    "A .npy file, or raw little-endian bytes in the dtype of the case. For 4-bit types, each byte holds two values, "
    "with the low nibble first."
)


def show_files(page: Page[Packing]) -> None:
    packing, layout, dtype = page.definition, page.definition.layout, page.definition.dtype
    st.caption(
        tr(
            "Upload a matrix to pack it as {layout}, or upload a dump to unpack it. Upload both to find the actual "
            "layout of the dump. In Python: `explorer.plan(case).pack(matrix)` and `.unpack(stored)`.",
            layout=layout.name,
        )
    )
    verdict = st.container()
    left, right = st.columns(2)
    with left:
        label = tr(
            "Row-major matrix, {rows} × {columns} {dtype}", rows=layout.rows, columns=layout.columns, dtype=dtype.name
        )
        matrix_file = upload_field(label, "layout-file-matrix", help=_RAW.render())
    with right:
        label = tr("Dump in {layout}, {size}", layout=layout.name, size=byte_count(dtype.bytes_of(layout.size)))
        dump_file = upload_field(label, "layout-file-stored", help=_RAW.render())
    matrix, dump = _content(matrix_file, "matrix"), _content(dump_file, "stored")
    other_types = [_other_type(packing, content) for content in (matrix, dump)]
    for column, field, other in zip((left, right), ("matrix", "stored"), other_types, strict=True):
        if other:
            with column:
                _offer_type(page, field, other)
    if isinstance(matrix, np.ndarray) and matrix.ndim == 2 and matrix.shape != (layout.rows, layout.columns):
        shaped = page.plan.clean_case["problem"] | dict(zip(("rows", "cols"), matrix.shape, strict=True))
        label = tr("Use the shape of the file, {rows} × {columns}", rows=matrix.shape[0], columns=matrix.shape[1])
        st.button(label, on_click=page.state.edit, args=(("problem",), shaped))
    notes: list[Message] = []
    if matrix is not None:
        packed = packing.pack(matrix, notes)
        with left:
            _offer(page, packed, "packed", f"packed-{layout.name}", notes)
        if dump is not None:
            with verdict:
                _show_identity(packing, layout.unpack(packed), dump, is_converted=any(other_types))
    if dump is not None:
        notes = []
        unpacked = packing.unpack(dump, notes)
        with right:
            _offer(page, unpacked, "unpacked", "matrix", notes)


def _content(file: HeldFile | None, field: str) -> Array | bytes | None:
    if not file:
        return None
    is_npy = file.data.startswith(np.lib.format.MAGIC_PREFIX) or file.name.lower().endswith(".npy")
    return load_npy(io.BytesIO(file.data), field) if is_npy else file.data


def _other_type(packing: Packing, content: Array | bytes | None) -> str | None:
    """The type that a file states, if it is not the case's."""
    name = content.dtype.name if isinstance(content, np.ndarray) else None
    return name if name in DTYPES and name != packing.dtype.numpy.name else None


def _offer_type(page: Page[Packing], field: str, name: str) -> None:
    with st.container(key=f"other-type-{field}"):
        st.warning(
            tr(
                "This file holds {given}. It is read as {wanted}, which is the dtype of the case.",
                given=name,
                wanted=page.definition.dtype.name,
            )
        )
        if DTYPES[name].bits <= 32:
            label = tr("Use the dtype of the file, {dtype}", dtype=name)
            st.button(label, f"use-type-{field}", on_click=page.state.edit, args=(("problem", "dtype"), name))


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
    if code := loading_code(stem, array, dtype):
        st.caption(tr("numpy has no {dtype}, so the files hold its bit patterns. To load them:", dtype=dtype.name))
        st.code(code, wrap_lines=True)
    axes = (
        (Message("row"), Message("column")) if array.ndim == 2 else (Message("line"), Message("position in the line"))
    )
    buffer = Buffer(name, dtype.name, array.shape, axes=axes)
    figure = value_map(buffer, array, title, shared_range(array), page.zoom(name))
    page.chart(name, figure, on_pick=lambda _: None)


def _show_identity(packing: Packing, matrix: Array, dump: Array | bytes, is_converted: bool) -> None:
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
        return Message("{first} or {second}", first=first, second=second)

    with st.container(key="identity"):
        if packing.layout in readings and is_converted:
            st.info(
                tr(
                    "After conversion to {dtype}, the dump equals the matrix when read as {layout}.",
                    dtype=packing.dtype.name,
                    layout=packing.layout.name,
                )
            )
        elif packing.layout in readings:
            verdict = tr("The dump equals the matrix when read as {layout}.", layout=packing.layout.name)
            st.success(verdict, icon=":material/check:")
        elif readings:
            found, chosen = reduce(either, map(wording, readings)), wording(packing.layout)
            st.warning(
                tr(
                    "The dump equals the matrix when read as {found}, but not when read as {chosen}.",
                    found=found,
                    chosen=chosen,
                )
            )
        else:
            st.warning(
                tr("The dump does not equal the matrix bit for bit with any layout, C0 or pitch that fits its size.")
            )
