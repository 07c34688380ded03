"""The user's own mask tensor against the tiles that the case visits."""

import io

import numpy as np
import streamlit as st

from explorer.basics.arith import Mask
from explorer.basics.messages import Message, Plural, sentences, tr
from explorer.core.running.arrays import load_npy
from explorer.kernels.flash_attention.figures.masks.tensor import FIELD, kept_in, mask_planes
from explorer.kernels.flash_attention.figures.masks.tiles import map_of_tensor
from explorer.kernels.flash_attention.panels.masks.scene import Scene
from explorer.kernels.flash_attention.panels.masks.tiles import show_maps
from explorer.ui.uploads import upload_field

_ONES = {"masked-out": Message("masked out"), "kept": Message("kept")}
_HELP = (
    "Saved with numpy.save, shaped [S1, S2], [B, 1, S1, S2] or [B, N1, S1, S2]. True or 1 is masked out; an additive "
    "mask of 0 and −inf works too. The file is not part of the link."
)


def show_own_mask(scene: Scene) -> None:
    st.caption(
        tr(
            "In modes 0, 1 and 5 the tokens only choose which tiles run, and inside a tile your tensor decides. A "
            "score that it keeps outside those tiles is silently lost."
        )
    )
    if not (file := upload_field("Mask tensor (.npy)", "masks-file", help=_HELP)):
        return
    planes, shape = mask_planes(load_npy(io.BytesIO(file.data), FIELD)), scene.shape
    rows, keys = planes.shape[2:]
    if not shape.packed and (rows, keys) != (shape.s1, shape.s2 + shape.shared_keys):
        lengths = scene.state.draft["problem"] | {"s1Size": rows, "s2Size": keys - shape.shared_keys}
        label = tr("Set the lengths to the file's, {rows} × {keys}", rows=rows, keys=keys)
        st.button(label, on_click=scene.state.edit, args=(("problem",), lengths))
    meaning = scene.choice(
        tr("In this file True or 1 means"),
        "ones",
        _ONES,
        tr("The operator takes 1 as masked out. In PyTorch's scaled_dot_product_attention True keeps."),
        buttons=True,
    )
    kept = kept_in(planes, shape, scene.batch, scene.head, ones_keep=meaning == "kept")
    with st.container(key="own-mask"):
        st.text(_against_rule(scene, kept).render())
    show_maps(scene, kept, map_of_tensor(kept, scene.sweep), "own-")


def _against_rule(scene: Scene, kept: Mask) -> Message:
    shape, extra = scene.shape, int(np.count_nonzero(kept & scene.rule.dense()))
    missing = scene.tiles.kept_scores - int(np.count_nonzero(kept)) + extra
    if not (extra or missing):
        verdict = Message("The file equals the rule above.")
    elif extra + missing == kept.size:
        verdict = Message("The file is the exact opposite of the rule above: does 1 mean kept in it?")
    else:
        verdict = Plural(
            "Against the rule above, the file keeps {count:,} more score and masks {missing:,} more.",
            "Against the rule above, the file keeps {count:,} more scores and masks {missing:,} more.",
            extra,
            missing=missing,
        )
    unread = Message("This case reads no full mask; only modes 0, 1 and 5 can.")
    return sentences(verdict, None if shape.full_mask else unread)
