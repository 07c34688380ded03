"""What every tab of the Masks page works with: one batch and head of a case, and the selected score."""

from dataclasses import dataclass
from functools import cached_property

import plotly.graph_objects as go
import streamlit as st

from explorer.basics.errors import quoted
from explorer.basics.messages import Message, tr
from explorer.basics.parsing import parse_int
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.fields import Tiling
from explorer.kernels.flash_attention.figures.masks.maps import add_selection
from explorer.kernels.flash_attention.figures.masks.tiles import Sweep, TileMap, map_of_rule
from explorer.kernels.flash_attention.figures.masks.visits import sweep_of
from explorer.kernels.flash_attention.masks import KeepRule
from explorer.kernels.flash_attention.shape import Shape
from explorer.planning.plan import Plan
from explorer.ui.controls import Controls
from explorer.views.grid import Window

USUAL_TILE_SIDE = 128
_CLOSE_SIDE = 24
_ZOOM = "scores"
# What can be chosen, by its name in the link: the field's label, and its meaning.
_CHOOSERS = {
    "batch": (Message("batch"), Message("The batch that is drawn")),
    "head": (Message("head"), Message("The query head whose tiles are drawn")),
    "row": (Message("row"), Message("The selected query row, counted within its batch")),
    "key": (Message("key"), Message("The selected key, counted within its batch")),
}


@dataclass(kw_only=True)
class Scene(Controls):
    """One batch and head of a case. `plan` is None if the host refuses the case; its keep rule can still be drawn."""

    shape: Shape
    tiling: Tiling
    plan: Plan[FlashAttention] | None

    @cached_property
    def batch(self) -> int:
        return self._index("batch", self.shape.batches)

    @cached_property
    def head(self) -> int:
        return self._index("head", self.shape.heads)

    @cached_property
    def rule(self) -> KeepRule:
        return self.shape.rules.take(self.batch)

    @cached_property
    def score(self) -> tuple[int, int]:
        """The selected row and key: unless chosen, the middle row and the last key that it sees."""
        rows, keys = int(self.rule.rows), int(self.rule.keys)
        row = self._index("row", rows, rows // 2)
        return row, self._index("key", keys, max(int(self.rule.interval(row)[1]) - 1, 0))

    @cached_property
    def sweep(self) -> Sweep:
        if self.plan:
            return sweep_of(self.plan.definition, self.batch, self.head)
        sides = self.tiling.s1BaseSize, self.tiling.s2BaseSize
        return Sweep.least(self.rule, *(side or USUAL_TILE_SIDE for side in sides))

    @cached_property
    def tiles(self) -> TileMap:
        return map_of_rule(self.rule, self.sweep)

    @cached_property
    def window(self) -> Window:
        """All pictures of the scores zoom together."""
        return Window.over(int(self.rule.rows), int(self.rule.keys), self.zoom(_ZOOM))

    def show_choosers(self) -> None:
        shape, (row, key) = self.shape, self.score
        fields = (
            ("batch", self.batch, shape.batches),
            ("head", self.head, shape.heads),
            ("row", row, self.rule.rows),
            ("key", key, self.rule.keys),
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for name, value, count in fields:
                if count > 1 or name in self.state.view:
                    label, meaning = _CHOOSERS[name]
                    help = tr("{meaning}: 0..{last}.", meaning=meaning, last=count - 1)
                    with st.container(width=105):
                        self.text(label.render(), name, help, placeholder=str(value))
            if self.rule.rows and self.rule.keys:
                self._show_zoom_buttons()

    def show_scores(self, name: str, figure: go.Figure, *, with_tile: bool = False) -> None:
        """A picture of the scores, with the selection on it. A click selects a score."""
        add_selection(figure, self.window, *self.score, self.sweep.tile_at(*self.score) if with_tile else None)
        self.picture(name, figure, zoom=_ZOOM, on_pick=lambda cell: self.state.show(row=cell[0], key=cell[1]))

    def go_to(self, row: int, key: int) -> None:
        """Select a score, and zoom in until single scores show."""
        corner = zip((row, key), (int(self.rule.rows), int(self.rule.keys)), strict=True)
        top, left = (max(min(at - _CLOSE_SIDE // 2, length - _CLOSE_SIDE), 0) for at, length in corner)
        self.state.show(row=row, key=key)
        self._zoom_to(Window(top, top + _CLOSE_SIDE, left, left + _CLOSE_SIDE))

    def _show_zoom_buttons(self) -> None:
        (row, key), down, across = self.score, 4 * self.sweep.tile_rows, 4 * self.sweep.tile_keys
        near = Window(max(row - down, 0), row + down, max(key - across, 0), key + across)
        st.button(
            tr("Zoom to nearby tiles"),
            on_click=self._zoom_to,
            args=(near,),
            help=tr("Show the tiles near the selected score."),
        )
        st.button(
            tr("Zoom to single scores"),
            on_click=self.go_to,
            args=self.score,
            help=tr("You can also drag a box in a picture."),
        )

    def _zoom_to(self, window: Window) -> None:
        self.state.show(**{f"zoom.{_ZOOM}": ",".join(map(str, window))})

    def _index(self, name: str, count: int, default: int = 0) -> int:
        if not (text := self.state.view.get(name, "").strip()) or not count:
            return default
        try:
            if 0 <= (index := parse_int(text)) < count:
                return index
        except ValueError:
            pass
        with st.container(key=f"bad-{name}"):
            st.text(
                tr(
                    "{field}: {text} is not in the range 0..{last}, so {field} {default} is shown.",
                    field=_CHOOSERS[name][0],
                    text=quoted(text),
                    last=count - 1,
                    default=default,
                )
            )
        return default
