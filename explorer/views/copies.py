"""The source and the destination of a copy, as two linked pictures of flat memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array, Column, ceil_div
from explorer.basics.messages import Message, tr
from explorer.core.accesses.buffers import Buffer
from explorer.hardware.layouts import elements_per_block
from explorer.instructions.call import Call
from explorer.instructions.elements import Trace
from explorer.instructions.moves import Fill
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Window

_SIDE = 88
# Large addresses take twice the room on their way to the browser, so their pictures get fewer cells.
_LARGE_ADDRESS, _SIDE_WHEN_LARGE = 2**23, 64
_DATA, _OUTSIDE, _TWICE = 0, -5, -6
_OTHER_CELLS = {
    Fill.UNTOUCHED: (Message("not written"), palette.EMPTY, ""),
    Fill.ZERO: (Message("zero fill (0)"), palette.PADDING, "0"),
    Fill.PADDING_VALUE: (Message("paddingValue (p)"), "#e8b86d", "p"),
    Fill.DUMMY: (Message("dummy data, any value (?)"), "#e9a6dd", "?"),
    _OUTSIDE: (Message("outside the buffer (!)"), palette.MISSING, "!"),
    _TWICE: (Message("written twice (+)"), palette.REPEATED, "+"),
}


class Copy(Protocol):
    """A call, the buffers 'src' and 'dst' at its ends, and the elements that it writes."""

    @property
    def call(self) -> Call: ...
    @property
    def buffers(self) -> Mapping[str, Buffer]: ...
    @property
    def trace(self) -> Trace: ...


def natural_width(copy: Copy, name: str) -> int:
    """Elements per line of a picture: the pitch of rows or bursts, and otherwise whole blocks."""
    call, buffer = copy.call, copy.buffers[name]
    c0 = 16 if buffer.space == "L0C" else elements_per_block(buffer.dtype.bits)
    box = call.moves[0][name == "dst"] if call.moves else None
    if buffer.space in ("GM", "UB") and isinstance(box, tuple):
        pitch = call.source_step if call.count > 1 and name == "src" else box.strides[-2]
        if 4 <= pitch <= buffer.size and (call.count > 1 or box.extents[-2] > 1):
            return pitch
    width = c0
    while buffer.size > (64 if width == c0 else 3 * width) * width and buffer.size > 64 * width:
        width *= 2
    return width


@dataclass(frozen=True)
class _Cells:
    """A picture's cells: what each holds, an element that stands for it, and its address on the other side."""

    grid: Grid
    kind: Column
    address: Column
    partner: Column


def _cells(window: Window, width: int, addresses: Column, partners: Column, kinds: Column) -> _Cells:
    largest = max(window.bottom * width, np.abs(partners).max(initial=0))
    grid = Grid.even(window, _SIDE if largest < _LARGE_ADDRESS else _SIDE_WHEN_LARGE)
    row, column = np.divmod(addresses, width)
    shown = (row >= window.top) & (row < window.bottom) & (column >= window.left) & (column < window.right)
    # Faults are painted last and fills first, so that a binned cell shows what matters most.
    order = np.flatnonzero(shown)
    order = order[np.argsort(np.where(kinds <= _OUTSIDE, 2, kinds == _DATA)[order].astype(np.int8), kind="stable")]
    line = np.searchsorted(grid.row_edges, row[order], "right") - 1
    cell = line, np.searchsorted(grid.column_edges, column[order], "right") - 1
    cells = _Cells(grid, np.full(grid.shape, Fill.UNTOUCHED.value), grid.first_elements(width), np.full(grid.shape, -1))
    cells.kind[cell], cells.address[cell], cells.partner[cell] = kinds[order], addresses[order], partners[order]
    return cells


def memory_figure(
    copy: Copy, name: str, width: int | None = None, zoom: Window | None = None, height: int = 560
) -> go.Figure:
    """`name` is 'src' or 'dst'. Data has the same colour and number in both: its address in the source."""
    buffer, (target, source, is_data) = copy.buffers[name], copy.trace
    width = width or natural_width(copy, name)
    if name == "src":
        addresses, partners, kinds = source[is_data], target[is_data], np.zeros(is_data.sum(), np.int64)
    else:
        addresses, partners, kinds = target, np.where(is_data, source, -1), np.where(is_data, _DATA, source)
        _, which, counts = np.unique(target, return_inverse=True, return_counts=True)
        kinds[counts[which] > 1] = _TWICE
    kinds[addresses >= buffer.size] = _OUTSIDE
    lines = ceil_div(max(buffer.size, int(addresses.max(initial=0)) + 1), width)
    if zoom is None and width > 4 * _SIDE and len(addresses):
        zoom = Window(0, lines, int((addresses % width).min()), int((addresses % width).max()) + 1)
    window = Window.over(lines, width, zoom)
    cells = _cells(window, width, addresses, partners, kinds)

    side = Message("Source") if name == "src" else Message("Destination")
    title = tr(
        "{side}: {space}, {size:,} × {dtype}", side=side, space=buffer.space, size=buffer.size, dtype=buffer.dtype_name
    )
    axes = tr("row of {width:,} elements", width=width), tr("offset within the row (elements)")
    figure = canvas.picture(window, axes, height, title, link="copy", columns=width)
    _paint(figure, cells, copy, name)
    _draw_borders(figure, cells.grid, width, buffer.space, buffer.dtype.bits)
    return figure


def _place(name: str, element: str, byte: str) -> str:
    return tr("{buffer}: element {element}, byte {byte}", buffer=name, element=element, byte=byte)


def _in_bytes(addresses: Column, bits: int) -> Array:
    """A 4-bit element may start at half a byte."""
    return addresses * (bits // 8) if bits >= 8 and addresses.max(initial=0) < 2**59 else addresses * (bits / 8)


def _paint(figure: go.Figure, cells: _Cells, copy: Copy, name: str) -> None:
    other, arrow = ("dst", "→") if name == "src" else ("src", "←")
    sources, size = np.unique(copy.trace.source[copy.trace.is_data]), copy.buffers[name].size
    grid, is_data = cells.grid, cells.kind == _DATA
    origin = cells.address if name == "src" else cells.partner
    shade = np.where(is_data, np.searchsorted(sources, origin) * 255 // max(len(sources), 1), np.nan)
    own_bytes = _in_bytes(cells.address, copy.buffers[name].dtype.bits)
    partner_bytes = _in_bytes(np.maximum(cells.partner, 0), copy.buffers[other].dtype.bits)
    details = [cells.address, cells.partner, own_bytes, partner_bytes]
    style = {"colorscale": palette.SEQUENTIAL, "zmin": 0, "zmax": 255, "showscale": False}
    here = _place(name, "%{customdata[0]:d}", "%{customdata[2]:.1~f}")
    there = _place(other, "%{customdata[1]:d}", "%{customdata[3]:.1~f}")
    hover = f"{here}<br>{arrow} {there}"
    canvas.add_cells(figure, grid, shade, details, hovertemplate=hover, **style)
    canvas.add_legend_entry(figure, canvas.Category(tr("data (dark to light in source order)"), "#21918c"))

    beyond = (cells.kind == Fill.UNTOUCHED) & (cells.address >= size)
    codes = np.where(is_data | beyond, np.nan, -1 - cells.kind)
    colours = canvas.flat_colours([colour for _, colour, _ in _OTHER_CELLS.values()])
    # The second column of customdata would be taken for a partner, so these cells carry their byte as text.
    hover, texts = _place(name, "%{customdata[0]:d}", "%{hovertext}"), np.char.mod("%.17g", own_bytes)
    canvas.add_cells(figure, grid, codes, details[:1], hovertemplate=hover, hovertext=texts, showscale=False, **colours)
    for kind, (label, colour, _) in _OTHER_CELLS.items():
        if (codes == -1 - kind).any():
            unread = name == "src" and kind == Fill.UNTOUCHED
            canvas.add_legend_entry(figure, canvas.Category(tr("not copied") if unread else label, colour))
    _label(figure, cells, origin, shade)


def _label(figure: go.Figure, cells: _Cells, origin: Column, shade: Array) -> None:
    grid, (lines, places) = cells.grid, cells.grid.shape
    if not grid.exact or lines > 40 or places > 40:
        canvas.add_fault_marks(figure, grid, cells.kind <= _OUTSIDE, "x-thin")
        return
    has_room = places * len(str(origin.max())) <= 60
    down, across = np.nonzero((cells.kind != Fill.UNTOUCHED) & ((cells.kind != _DATA) | has_room))
    kinds = cells.kind[down, across].tolist()
    texts = [
        str(number) if kind == _DATA else _OTHER_CELLS[kind][2]
        for kind, number in zip(kinds, origin[down, across], strict=True)
    ]
    is_dark = (shade[down, across] < 150) | (cells.kind[down, across] <= _OUTSIDE)
    inks = np.where(is_dark, "#ffffff", palette.INK).tolist()
    canvas.add_labels(figure, grid.column_edges[across], grid.row_edges[down], texts, inks)


def _draw_borders(figure: go.Figure, grid: Grid, width: int, space: str, bits: int) -> None:
    if space == "GM" or not grid.exact:
        return
    fractal = 256 if space == "L0C" else 16 * elements_per_block(bits)
    unit = elements_per_block(bits) if space == "UB" else fractal
    legend = tr("data block border (32 bytes)") if space == "UB" else tr("fractal border")
    canvas.add_borders(figure, grid, grid.first_elements(width) // unit, legend, color="#ff7755", width=1.5)
