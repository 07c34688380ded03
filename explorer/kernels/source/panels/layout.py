"""The tab Layout: where one copy of the cube puts each element."""

from typing import Any

import numpy as np
import streamlit as st

from explorer.basics.messages import tr
from explorer.kernels.source.cube_copies import CubeCopy, copy_at, copying_shapes
from explorer.ui.page import Page
from explorer.ui.results import keep_result, result_for
from explorer.ui.widgets import show_text
from explorer.ui.work import turn
from explorer.views.copies import memory_figure, natural_width
from explorer.views.grid import Window

_HEIGHT = 420


def has_cube_copies(page: Page[Any]) -> bool:
    return bool(copying_shapes(page.definition).any())


def _chosen_record(page: Any) -> int | None:
    """The selected record, if it may be a copy of the cube. Else the next one that may, from the selected block on.

    The selected line's own copies come first.
    """
    trace, position = page.definition.trace, page.focus.position
    copies = copying_shapes(page.definition)
    if position is not None and position < len(trace.stream) and copies[trace.stream[position]]:
        return int(position)
    sites = [site for site, place in enumerate(trace.places) if (place.file, place.line) == page.focus[:2]]
    if (on_line := copies & np.isin(trace.shapes["site"], sites)).any():
        copies = on_line
    start = page.definition.log.index.span_of(page.selection.row).start if page.selection else 0
    found = np.flatnonzero(copies[trace.stream])
    return int(found[min(int(found.searchsorted(start)), len(found) - 1)]) if len(found) else None


def _touched_lines(copy: CubeCopy, side: str, width: int) -> Window | None:
    """A tensor in GM is far larger than a tile, so its picture starts at the part that the copy touches."""
    addresses = copy.trace.source[copy.trace.is_data] if side == "src" else copy.trace.target
    if copy.buffers[side].space != "GM" or addresses.min() < 0:
        return None
    lines, places = np.divmod(addresses, width)
    return Window(int(lines.min()), int(lines.max()) + 1, int(places.min()), int(places.max()) + 1)


def show_layout(page: Any) -> None:
    if (position := _chosen_record(page)) is None:
        return
    inputs = page.plan.clean_case, position
    if (copy := result_for("cube-copy", inputs)) is None:
        with turn():
            copy = copy_at(page.definition, position)
        keep_result("cube-copy", inputs, copy)
    place = page.definition.trace.place_at(position)
    if copy is None:
        st.text(tr("This form of {call} at {place} cannot be drawn.", call=place.call, place=place.label))
    else:
        source, target = (buffer.name for buffer in copy.buffers.values())
        st.text(
            tr(
                "{call} at {place} copies from {source} to {target}.",
                call=place.call,
                place=place.label,
                source=source,
                target=target,
            )
        )
        show_text(copy.call.text())
        for side in copy.buffers:
            width, zoom = natural_width(copy, side), f"{side}-{position}"
            window = page.zoom(zoom) or _touched_lines(copy, side, width)
            page.chart(side, memory_figure(copy, side, width, window, _HEIGHT), zoom=zoom)
    st.caption(
        tr(
            "Click a line with Nd2Nz, a 2D LoadData or Fixpipe to draw it. An element has the same colour in both "
            "pictures."
        )
    )
