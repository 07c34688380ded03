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
_HELP = Message(
    "A file from numpy.save, with the shape [S1, S2], [B, S1, S2], [B, 1, S1, S2] or [B, N1, S1, S2]. True or 1 means "
    "masked out. An additive mask of 0 and −inf also works. The file is not part of the link."
)


def show_own_mask(scene: Scene) -> None:
    st.caption(
        tr(
            "In modes 0, 1 and 5, your mask tensor decides which scores are kept inside a tile. preTokens and "
            "nextTokens only select the tiles that are computed. If your tensor keeps a score outside these tiles, "
            "that score is lost and no error is reported."
        )
    )
    if not (file := upload_field(tr("Mask tensor (.npy)"), "masks-file", help=_HELP.render())):
        return
    planes, shape = mask_planes(load_npy(io.BytesIO(file.data), FIELD)), scene.shape
    rows, keys = planes.shape[2:]
    if not shape.packed and (rows, keys) != (shape.s1, shape.s2 + shape.shared_keys):
        lengths = scene.state.draft["problem"] | {"s1Size": rows, "s2Size": keys - shape.shared_keys}
        label = tr("Use the lengths of the file: {rows} × {keys}", rows=rows, keys=keys)
        st.button(label, on_click=scene.state.edit, args=(("problem",), lengths))
    meaning = scene.choice(
        tr("In this file True or 1 means"),
        "ones",
        _ONES,
        tr("For the operator, 1 means masked out. For PyTorch's scaled_dot_product_attention, True means kept."),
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
        verdict = Message("The file matches the rule above.")
    elif extra + missing == kept.size:
        verdict = Message("The file is the exact opposite of the rule above. Check whether 1 means kept in this file.")
    else:
        verdict = Plural(
            "The file keeps {count:,} score that the rule above masks, and masks {missing:,} that the rule keeps.",
            "The file keeps {count:,} scores that the rule above masks, and masks {missing:,} that the rule keeps.",
            extra,
            missing=missing,
        )
    unread = Message("This case does not read a full mask. Only modes 0, 1 and 5 do.")
    return sentences(verdict, None if shape.full_mask else unread)
