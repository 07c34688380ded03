"""The tabs that only Slice has."""

import pandas as pd
import streamlit as st

from explorer.basics.messages import Message, Series, tr
from explorer.kernels.slice.definition import Slice
from explorer.kernels.slice.figures import Plane, stored_ranges, window_figure
from explorer.kernels.slice.window import name_axes
from explorer.ui.kernel_page import TILING, KernelPage, common_tabs
from explorer.ui.options import Tab
from explorer.ui.page import Page
from explorer.ui.panels.blocks import CLICK_HINT
from explorer.ui.panels.selection import show_following, show_picker

_WHOLE, _CLOSE = "all-of-x", "the-window"
_FRAMES = {_WHOLE: Message("all of x"), _CLOSE: Message("the window")}


def show_window(page: Page[Slice]) -> None:
    selected = page.selection.row if page.selection else None
    picture, numbers = st.columns([5, 3])
    with picture:
        *menus, framing = st.columns([2, 2, 3], vertical_alignment="bottom")
        axes = list(range(len(page.definition.problem.extents)))
        down, across = None, 0
        if len(axes) > 1:
            with menus[0]:
                down = _choose_axis(page, tr("Vertical axis"), "down", axes, axes[-2])
            others = [axis for axis in axes if axis != down]
            with menus[1]:
                across = _choose_axis(page, tr("Horizontal axis"), "across", others, others[-1])
        with framing:
            plane = Plane.of(page.definition, down, across, selected)
            top, bottom, left, right = plane.kept
            is_small = 8 * min((bottom - top) / max(plane.extents[0], 1), (right - left) / max(plane.extents[1], 1)) < 1
            help, default = tr("How much of x is drawn."), _CLOSE if is_small else _WHOLE
            close = page.choice(tr("Area"), "frame", _FRAMES, help, default=default, buttons=True) == _CLOSE
        zoom = f"window.{down}.{across}.{int(close)}"
        drawn = Message(
            "The picture shows `{plane}`. Each tile is drawn on the part that it must copy.", plane=plane.label
        )
        follows = Message("This is the plane in which the selected tile starts.") if len(axes) > 2 else None
        st.caption(Series(" ", [drawn, follows, CLICK_HINT]).render())
        frame = page.zoom(zoom) or (plane.close_up if close else None)
        page.chart("window", window_figure(plane, frame, selected, page.following), zoom=zoom)
    with numbers:
        if page.selection:
            show_picker(page, page.selection)
            show_following(page)
        st.dataframe(_axes_table(page.definition, selected), hide_index=True)
        st.text(Series("\n\n", page.definition.splits).render())


def _choose_axis(page: Page[Slice], label: str, name: str, axes: list[int], default: int) -> int:
    by_id = {f"axis-{axis}": axis for axis in axes}
    options = {option: name_axes([axis]) for option, axis in by_id.items()}
    help = tr("The axis of x that is drawn in this direction.")
    return by_id[page.choice(label, name, options, help, default=f"axis-{default}")]


def _axes_table(definition: Slice, selected: int | None) -> pd.DataFrame:
    stored, y = definition.problem.stored_window(), definition.buffers["y"]
    columns: dict[str, list[int] | list[str]] = {
        tr("axis"): list(range(stored.rank)),
        tr("extent"): stored.extents,
        tr("window"): [f"{begin}:{begin + size}" for begin, size in zip(stored.begins, stored.sizes, strict=True)],
    }
    start, stop = (0, 0) if selected is None else (int(ends[selected]) for ends in stored_ranges(definition))
    for title, address in ((tr("tile start"), start), (tr("tile end"), stop - 1)) if start < stop else ():
        columns[title] = [str(sum(parts)) for parts in zip(stored.begins, y.coordinates(address), strict=True)]
    return pd.DataFrame(columns)


def show_route(page: Page[Slice]) -> None:
    definition = page.definition
    for title, lines in (
        (tr("How the axes are merged"), definition.merging),
        (tr("How the tiling key is chosen"), definition.route),
        (tr("How the work is split"), definition.splits),
    ):
        if lines:
            st.subheader(title, anchor=False)
            st.text(Series("\n", lines).render())


PAGE = KernelPage(
    Message("y = x[offsets : offsets + size] on every axis, copied through UB by the vector cores."),
    [
        # The window in x is the picture that says what a slice is, so it comes first.
        Tab("window", Message("Window"), show_window),
        *common_tabs(),
        Tab("route", Message("Why this tiling"), show_route, group=TILING.title),
    ],
)
