"""Where the selected tile finds its part of the mask."""

import streamlit as st

from explorer.basics.messages import Message, Series, sentences, tr
from explorer.core.formula.table import Table
from explorer.kernels.flash_attention.figures.masks.maps import tile_map
from explorer.kernels.flash_attention.figures.masks.visits import (
    MaskRead,
    compressed_picture,
    mask_reads,
    window_picture,
)
from explorer.kernels.flash_attention.panels.masks.scene import Scene
from explorer.kernels.flash_attention.panels.masks.tiles import tile_name
from explorer.ui.navigation import case_link
from explorer.ui.widgets import show_formula

_HEIGHT = 430


def show_mask_window(scene: Scene) -> None:
    plan, shape = scene.plan, scene.shape
    st.caption(
        tr(
            "Only modes 0, 1 and 5 pass a full mask to the kernel. The other modes pass one fixed triangular mask, "
            "and each tile reads a window of it. The position of the window puts the diagonal where the tile needs "
            "it. Click a tile to see its window."
        )
    )
    summary = st.container(key="reads")
    left, right = st.columns(2)
    with left:
        scene.show_scores("tiles", tile_map(scene.tiles, scene.window).update_layout(height=_HEIGHT), with_tile=True)
    tile = scene.sweep.tile_at(*scene.score)
    block = plan.definition.tile_at(scene.batch, scene.head, *scene.score) if plan else None
    if not (plan and tile and block):
        row, key = scene.score
        uncovered = tr("No tile covers row {row}, key {key}.", row=row, key=key)
        summary.text(uncovered if plan else tr("A refused setting has no offsets."))
        return
    table, of_tile = plan.log.block(*block)
    reads = mask_reads(of_tile)
    place = Message("Core {core}, step {step} is {tile}.", core=block[0], step=block[1], tile=tile_name(tile))
    heading = sentences(place, None if reads else Message("It reads no mask."))
    summary.text(Series("\n", [heading, *map(_sentence, reads)]).render())
    if shape.has_mask and not shape.full_mask:
        with right:
            figure = compressed_picture(reads, shape.mode == 6, scene.zoom("compressed"))
            scene.picture("compressed", figure.update_layout(height=_HEIGHT))
        _show_values(scene, reads)
    if shape.has_mask:
        with st.container(key="mask-formulas"):
            show_formula(_formulas(table))
        st.caption(tr("The offsets are in elements, for vector sub-core 0. −1 means no read."))
    case_link(plan.clean_case, tr("Open this tile on the FlashAttention page"), core=block[0], step=block[1])


def _sentence(read: MaskRead) -> Message:
    row, column = read.corner
    return Message(
        "The {window} reads {elements}. It starts at row {row}, column {column} of attenMask.",
        window=read.title,
        elements=read.records.describe(0),
        row=row,
        column=column,
    )


def _show_values(scene: Scene, reads: list[MaskRead]) -> None:
    if scene.plan and scene.plan.definition.tiling.optionalDn:
        st.caption(
            tr("With optionalDn, the window is read transposed: each row of the mask is a key, and **1 means kept**.")
        )
    elif any("attenMaskOffsetPre" in read.records.site.origin.uses() for read in reads):
        if scene.shape.mode == 6:
            st.caption(tr("A score is masked out where it is 1 in both windows."))
        else:
            st.caption(tr("A score is masked out where it is 1 in the first window, or 0 in the second."))
    for position, (column, read) in enumerate(zip(st.columns(max(len(reads), 2)), reads, strict=False)):
        name = f"window-{position}"
        with column:
            if figure := window_picture(read, scene.shape.mode == 6, scene.zoom(name)):
                scene.picture(name, figure.update_layout(height=340))
            else:
                st.text(tr("The {window} is not completely inside the compressed mask.", window=read.title))


def _formulas(table: Table) -> str:
    """The offsets, and the formulas that only the mask needs, in the plan's order."""
    offsets = {name for name in table.formulas if name.startswith("attenMaskOffset")}
    names = table.upstream(offsets) - table.upstream({"s1Offset", "s1RealSize", "s2Offset", "s2RealSize"})
    return "\n".join(f"{name} = {table.explain(name, 0)}" for name in table.formulas if name in names)
