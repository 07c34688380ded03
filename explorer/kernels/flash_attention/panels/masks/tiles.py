"""The mask beside the tiles that the kernel visits, and what both come to."""

import numpy as np
import pandas as pd
import streamlit as st

from explorer.basics.arith import Mask
from explorer.basics.errors import counted
from explorer.kernels.flash_attention.figures.masks.maps import element_map, tile_map
from explorer.kernels.flash_attention.figures.masks.tiles import TileMap
from explorer.kernels.flash_attention.figures.masks.words import (
    blind_rows,
    blind_sentence,
    keys_seen,
    listed,
    row_sentence,
    share,
    spans_of,
)
from explorer.kernels.flash_attention.masks import KeepRule
from explorer.kernels.flash_attention.panels.masks.scene import Scene
from explorer.views.grid import Window

_STORED = "sparseType", "preTokens", "nextTokens", "s1SparseValidSize", "s2SparseValidSize", "implMode"


def show_mask_and_tiles(scene: Scene) -> None:
    show_maps(scene, scene.rule, scene.tiles, "")
    _show_tokens(scene)


def show_maps(scene: Scene, mask: KeepRule | Mask, tiles: TileMap, name: str) -> None:
    """`mask` is a rule, or True where a score is kept. `name` tells this pair of charts from another."""
    row = scene.score[0]
    seen = keys_seen(mask, row) if isinstance(mask, KeepRule) else spans_of(mask[row])
    blind = blind_rows(mask) if isinstance(mask, KeepRule) else spans_of(np.asarray(~mask.any(axis=1)))
    _show_work(scene, tiles)
    with st.container(key="selected"):
        st.text(f"{row_sentence(row, seen)} {_tile_sentence(scene, mask)}\n{blind_sentence(blind)}")
    left, right = st.columns(2)
    with left:
        scene.show_scores(f"{name}scores", element_map(mask, scene.window, "Scores that the mask keeps", scene.sweep))
    with right:
        title = "Tiles that the kernel visits" if scene.plan else "Tiles that keep something"
        scene.show_scores(f"{name}tiles", tile_map(tiles, scene.window, title), with_tile=True)


def _show_work(scene: Scene, tiles: TileMap) -> None:
    sweep = tiles.sweep
    full, partial, idle = map(sweep.count, (tiles.full, tiles.partial, tiles.idle))
    visited = f"{counted(full + partial + idle, 'tile')} of up to {sweep.tile_rows} × {sweep.tile_keys}"
    parts = (
        f"kept **{share(tiles.kept_scores / tiles.scores)}**",
        f"work saved **{share(tiles.saved)}**",
        f"work wasted **{share(tiles.wasted)}**",
        f"{visited}: **{full:,}** full, **{partial:,}** partial, **{idle:,}** keeping nothing",
    )
    explanation = (
        f"For this batch and head. Of {tiles.scores:,} scores the mask keeps {tiles.kept_scores:,}. Saved is the share "
        f"of all scores that no tile covers: {tiles.skipped_scores:,} scores. Wasted is the share of the "
        f"{tiles.scores - tiles.skipped_scores:,} computed scores that is then masked out."
    )
    with st.container(key="work"):
        st.markdown(" · ".join(parts), help=explanation)
    if tiles.first_lost:
        row, key = tiles.first_lost
        with st.container(key="lost", horizontal=True, vertical_alignment="center"):
            st.error(
                f"The kernel skips {counted(tiles.lost_scores, 'score')} that the mask keeps, so its output is wrong. "
                f"The first is row {row}, key {key}.",
                icon=":material/close:",
            )
            st.button("Show it", on_click=scene.go_to, args=(row, key))


def _tile_sentence(scene: Scene, mask: KeepRule | Mask) -> str:
    tile = scene.sweep.tile_at(*scene.score)
    if tile is None:
        return f"No tile covers its key {scene.score[1]}."
    top, bottom, left, right = tile
    kept = int(mask.kept(*tile) if isinstance(mask, KeepRule) else mask[top:bottom, left:right].sum())
    return f"Its key {scene.score[1]} is in {tile_name(tile)}, which keeps {kept:,} of {tile.height * tile.width:,}."


def tile_name(tile: Window) -> str:
    return f"the tile of rows {tile.top}..{tile.bottom - 1} and keys {tile.left}..{tile.right - 1}"


def _show_tokens(scene: Scene) -> None:
    shape, rules = scene.shape, scene.shape.rules
    st.subheader("Tokens in their top-left form", anchor=False)
    st.caption(
        "Every mode is a band counted from the top left corner: row i sees key j if i − pre ≤ j ≤ i + next. Modes 3 "
        "and 4 count from the bottom right, so with Δ = keys − rows, pre = preTokens − Δ and next = nextTokens + Δ. "
        "A value near 2147483647 is no bound."
    )
    first, stop = rules.seeing_rows()
    columns = {"batch": np.arange(shape.batches), "rows": rules.rows, "keys": rules.keys}
    columns |= {"Δ": rules.keys - rules.rows, "pre": rules.before, "next": rules.after}
    columns |= {"prefix": rules.prefix} if np.any(rules.prefix) else {}
    columns |= {
        "kept scores": rules.kept(0, rules.rows, 0, rules.keys),
        "rows seeing nothing": rules.rows - stop + first,
    }
    st.dataframe(pd.DataFrame(columns), hide_index=True, width="content")
    if scene.plan:
        tiling = scene.plan.tiling
        stored = ", ".join(f"{name} = {tiling[name]}" for name in _STORED if name in tiling)
        strips = scene.sweep.meeting(Window(scene.score[0], scene.score[0] + 1, 0, scene.sweep.keys))
        visited = listed("key", sorted(zip(strips.left.tolist(), strips.right.tolist(), strict=True)))
        st.text(f"The tiling holds {stored}.\nFor row {scene.score[0]} the kernel visits {visited}.")
