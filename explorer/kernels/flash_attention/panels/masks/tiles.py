"""The mask beside the tiles that the kernel visits, and what both come to."""

import numpy as np
import pandas as pd
import streamlit as st

from explorer.basics.arith import Mask
from explorer.basics.messages import Message, Series, sentences, tr
from explorer.basics.quantities import TILE
from explorer.kernels.flash_attention.figures.masks.maps import element_map, tile_map
from explorer.kernels.flash_attention.figures.masks.tiles import TileMap
from explorer.kernels.flash_attention.figures.masks.words import (
    blind_rows,
    blind_sentence,
    keys_seen,
    listed_keys,
    row_sentence,
    score_count,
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
        selected = sentences(row_sentence(row, seen), _tile_sentence(scene, mask))
        st.text(Series("\n", [selected, blind_sentence(blind)]).render())
    left, right = st.columns(2)
    with left:
        scene.show_scores(
            f"{name}scores", element_map(mask, scene.window, tr("Scores that the mask keeps"), scene.sweep)
        )
    with right:
        title = tr("Tiles that the kernel visits") if scene.plan else tr("Tiles that contain a kept score")
        scene.show_scores(f"{name}tiles", tile_map(tiles, scene.window, title), with_tile=True)


def _show_work(scene: Scene, tiles: TileMap) -> None:
    sweep = tiles.sweep
    full, partial, idle = map(sweep.count, (tiles.full, tiles.partial, tiles.idle))
    visited = tr(
        "{tiles} of up to {rows} × {keys}: **{full:,}** fully kept, **{partial:,}** partly kept, **{idle:,}** fully "
        "masked",
        tiles=TILE.counted(full + partial + idle),
        rows=sweep.tile_rows,
        keys=sweep.tile_keys,
        full=full,
        partial=partial,
        idle=idle,
    )
    parts = (
        tr("kept **{share}**", share=share(tiles.kept_scores / tiles.scores)),
        tr("work saved **{share}**", share=share(tiles.saved)),
        tr("work wasted **{share}**", share=share(tiles.wasted)),
        visited,
        tr("**{count:,}** skipped", count=sweep.skipped_tiles),
    )
    explanation = tr(
        "The numbers are for this batch and head. The mask keeps {kept:,} of {scores:,} scores. Work saved is the "
        "fraction of all scores that are in no tile ({skipped:,} scores). Work wasted is the fraction of the "
        "{computed:,} computed scores that are then masked out. Skipped is the number of additional tiles that would "
        "be needed to visit every score.",
        scores=tiles.scores,
        kept=tiles.kept_scores,
        skipped=tiles.skipped_scores,
        computed=tiles.scores - tiles.skipped_scores,
    )
    with st.container(key="work"):
        st.markdown(" · ".join(parts), help=explanation)
    if tiles.first_lost:
        row, key = tiles.first_lost
        lost = tr(
            "The kernel skips {scores} that the mask keeps, so its output is wrong. The first is at row {row}, key "
            "{key}.",
            scores=score_count(tiles.lost_scores),
            row=row,
            key=key,
        )
        with st.container(key="lost", horizontal=True, vertical_alignment="center"):
            st.error(lost, icon=":material/close:")
            st.button(tr("Show it"), on_click=scene.go_to, args=(row, key))


def _tile_sentence(scene: Scene, mask: KeepRule | Mask) -> Message:
    tile = scene.sweep.tile_at(*scene.score)
    if tile is None:
        return Message("Key {key} of this row is in no tile.", key=scene.score[1])
    top, bottom, left, right = tile
    kept = int(mask.kept(*tile) if isinstance(mask, KeepRule) else mask[top:bottom, left:right].sum())
    return Message(
        "Key {key} of this row is in {tile}. The mask keeps {kept:,} of its {scores:,} scores.",
        key=scene.score[1],
        tile=tile_name(tile),
        kept=kept,
        scores=tile.height * tile.width,
    )


def tile_name(tile: Window) -> Message:
    rows, keys = f"{tile.top}..{tile.bottom - 1}", f"{tile.left}..{tile.right - 1}"
    return Message("the tile of rows {rows} and keys {keys}", rows=rows, keys=keys)


def _show_tokens(scene: Scene) -> None:
    shape, rules = scene.shape, scene.shape.rules
    st.subheader(tr("preTokens and nextTokens in top-left form"), anchor=False)
    st.caption(
        tr(
            "Every mode can be written as a band that is counted from the top left corner: row i sees key j if i − "
            "pre ≤ j ≤ i + next. Modes 3 and 4 count from the bottom right corner. With Δ = keys − rows, mode 4 has "
            "pre = preTokens − Δ and next = nextTokens + Δ, and mode 3 has next = Δ. A value near 2147483647 means no "
            "limit."
        )
    )
    first, stop = rules.seeing_rows()
    columns = {tr("batch"): np.arange(shape.batches), tr("query rows"): rules.rows, tr("key rows"): rules.keys}
    columns |= {"Δ": rules.keys - rules.rows, "pre": rules.before, "next": rules.after}
    columns |= {"prefix": rules.prefix} if np.any(rules.prefix) else {}
    columns |= {
        tr("kept scores"): rules.kept(0, rules.rows, 0, rules.keys),
        tr("rows that see no key"): rules.rows - stop + first,
    }
    st.dataframe(pd.DataFrame(columns), hide_index=True, width="content")
    if scene.plan:
        row = scene.score[0]
        stored = ", ".join(f"{name} = {scene.plan.tiling[name]}" for name in _STORED if name in scene.plan.tiling)
        strips = scene.sweep.meeting(Window(row, row + 1, 0, scene.sweep.keys))
        visited = listed_keys(sorted(zip(strips.left.tolist(), strips.right.tolist(), strict=True)))
        st.text(
            tr(
                "The tiling has {fields}.\nFor row {row}, the kernel visits {keys}.",
                fields=stored,
                row=row,
                keys=visited,
            )
        )
