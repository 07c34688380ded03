"""The home page: what this is, one click to a picture, and the way to every page."""

import streamlit as st

from explorer.core.cases.presets import presets
from explorer.planning.registry import kernel_named
from explorer.ui.chart import show_chart
from explorer.ui.navigation import SECTIONS, page_path
from explorer.ui.plans import cached_plan
from explorer.views.overview import core_map

_SHOWN_KERNELS = {
    "sparse_matmul": "Blocks of a matrix product, dealt to the cube cores.",
    "slice": "A window of a tensor, split between vector cores.",
    "flash_attention": "Tiles of the scores under a causal mask, for four heads.",
}
_PURPOSES = {
    "learn": "Eight short lessons on fractal layouts. Start here if Ascend is new to you.",
    "layout": "Where an element lies in ND, Nz, Zz or Zn.",
    "instruction": "What DataCopy, Nd2Nz or Fixpipe does with your parameters.",
    "masks": "Which keys a row sees, and which tiles are skipped.",
    "matmul": "Follow a tile from GM through L1 and L0, step by step.",
    "sparse_matmul": "L2 tiles, snake order and compressed weights.",
    "slice": "Merged axes, tails and every tiling key.",
    "flash_attention": "Training and inference, pages and FlashDecode.",
    "attention_update": "Merging partial attention results.",
    "compare": "Your tiling beside the host's, or one chip beside another.",
    "sweep": "A heatmap of balance or traffic over two fields.",
    "read": "Paste a host log, a fault report or a test string.",
    "custom": "Declare your buffers and offsets, and have them checked.",
    "diff": "Paste your kernel's prints, and get the wrong term.",
    "tensors": "Trace wrong values to their cores and tails.",
    "shrink": "Cut a failing case down until the bug is plain.",
    "gallery": "Real kinds of bug: broken, hidden and fixed.",
}


def show_home() -> None:
    st.title("Tiling Explorer", anchor=False)
    st.markdown(
        "An Ascend NPU kernel cuts its tensors into blocks and deals them to its cores. That is its **tiling**, and "
        "most kernel bugs are one wrong term in it. Set a shape here and see **which core computes what, at which "
        "offset**, with the vendor's own tiling rules. Then run it, or break it and see where it fails. "
        "You need no NPU and no CANN install."
    )
    for column, (name, summary) in zip(st.columns(len(_SHOWN_KERNELS)), _SHOWN_KERNELS.items(), strict=True):
        with column, st.container(border=True, height="stretch"):
            _show_kernel(name, summary)
    st.caption("A colour and its number are a core. Hatching marks tails: blocks that are cut short.")
    sections = {title: pages for title, pages in SECTIONS.items() if title}
    for column, (section, pages) in zip(st.columns(len(sections)), sections.items(), strict=True):
        with column:
            st.subheader(section, anchor=False)
            with st.container(key=f"directory-{section}", gap=None):
                for name, title in pages.items():
                    st.page_link(page_path(name), label=f"**{title}** · {_PURPOSES.get(name, '')}")


def _show_kernel(name: str, summary: str) -> None:
    title, cases = kernel_named(name).title, presets(name)
    st.caption(summary)
    figure = core_map(cached_plan(next(iter(cases.values())).case), height=250)
    figure.update_layout(meta={"zoom": False}, showlegend=False)
    show_chart(f"home.{name}", figure)
    broken = next(key for key, preset in cases.items() if preset.broken)
    with st.container(horizontal=True):
        st.page_link(page_path(name), label=f"**Explore {title}**", icon=":material/arrow_forward:")
        st.page_link(
            page_path(name), label="A broken one", icon=":material/bug_report:", query_params={"preset": broken}
        )
