"""Where the selected tile finds its part of the mask."""

import streamlit as st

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
from explorer.ui.widgets import show_text

_HEIGHT = 430


def show_mask_window(scene: Scene) -> None:
    plan, shape = scene.plan, scene.shape
    st.caption(
        "Except in modes 0, 1 and 5 the kernel is not given a whole mask. Each tile reads a window of one fixed "
        "triangle, placed so that the diagonal crosses it where the tile needs it. Click a tile."
    )
    summary = st.container(key="reads")
    left, right = st.columns(2)
    with left:
        scene.show_scores("tiles", tile_map(scene.tiles, scene.window).update_layout(height=_HEIGHT), with_tile=True)
    tile = scene.sweep.tile_at(*scene.score)
    block = plan.definition.tile_at(scene.batch, scene.head, *scene.score) if plan else None
    if not (plan and tile and block):
        row, key = scene.score
        summary.text(f"No tile covers row {row}, key {key}." if plan else "A refused setting has no offsets.")
        return
    table, accesses = plan.log.block(*block)
    reads = mask_reads(accesses)
    heading = f"Core {block[0]}, step {block[1]} is {tile_name(tile)}."
    summary.text("\n".join([heading if reads else f"{heading} It reads no mask.", *map(_sentence, reads)]))
    if shape.has_mask and not shape.full_mask:
        with right:
            figure = compressed_picture(reads, shape.mode == 6, scene.zoom("compressed"))
            scene.chart("compressed", figure.update_layout(height=_HEIGHT), on_pick=lambda _: None)
        _show_values(scene, reads)
    if shape.has_mask:
        with st.container(key="mask-formulas"):
            show_text(_formulas(table), "c")
        st.caption("Offsets count elements and are those of vector sub-core 0; −1 is no read.")
    case_link(plan.clean_case, "Open this tile on the FlashAttention page", core=block[0], step=block[1])


def _sentence(read: MaskRead) -> str:
    row, column = read.corner
    return f"{read.title.capitalize()}: {read.access.describe(0)}, which is row {row}, column {column} of attenMask."


def _show_values(scene: Scene, reads: list[MaskRead]) -> None:
    if scene.plan and scene.plan.tiling.get("optionalDn"):
        st.caption("With optionalDn the window is read transposed: a row of the mask is a key, and **1 keeps**.")
    elif any("attenMaskOffsetPre" in read.access.site.origin.uses() for read in reads):
        joint = "1 in both windows" if scene.shape.mode == 6 else "1 in the first window, or 0 in the second"
        st.caption(f"A score is masked out where it is {joint}.")
    for position, (column, read) in enumerate(zip(st.columns(max(len(reads), 2)), reads, strict=False)):
        name = f"window-{position}"
        with column:
            if figure := window_picture(read, scene.shape.mode == 6, scene.zoom(name)):
                scene.chart(name, figure.update_layout(height=340), on_pick=lambda _: None)
            else:
                st.text(f"The {read.title} does not lie inside the compressed mask.")


def _formulas(table: Table) -> str:
    """The offsets, and the formulas that only the mask needs, in the plan's order."""
    offsets = {name for name in table.formulas if name.startswith("attenMaskOffset")}
    names = table.upstream(offsets) - table.upstream({"s1Offset", "s1RealSize", "s2Offset", "s2RealSize"})
    return "\n".join(f"{name} = {table.explain(name, 0)}" for name in table.formulas if name in names)
