"""The home page: what this is, and one click to a picture."""

import streamlit as st

from explorer.core.presets import presets
from explorer.kernels import plan_type
from explorer.ui.chart import show_chart
from explorer.ui.navigation import page_path
from explorer.ui.plans import cached_plan
from explorer.views.assignment import block_map

_KERNELS = {
    "sparse_matmul": "Blocks of a matrix product, dealt to the cube cores one L2 tile at a time.",
    "slice": "A window of an N-d tensor, split between vector cores and then into UB loads.",
    "attention_update": "Partial attention results, merged row by row in two nested loops.",
}


def show_home() -> None:
    st.title("Tiling Explorer", anchor=False)
    st.markdown(
        "An Ascend NPU kernel cuts its tensors into blocks and deals them to its cores. That is its **tiling**, and "
        "most kernel bugs are one wrong term in it. Set a shape here and see **which core computes what, at which "
        "offset**, with the vendor's own tiling rules. Then run it, or break it and see where it fails. "
        "You need no NPU and no CANN install."
    )
    for column, (name, summary) in zip(st.columns(len(_KERNELS)), _KERNELS.items(), strict=True):
        with column, st.container(border=True, height="stretch"):
            _show_kernel(name, summary)
    st.caption(
        "Each picture is an output tensor. A colour is a core, and hatching marks tails: blocks that are cut short."
    )


def _show_kernel(name: str, summary: str) -> None:
    title, cases = plan_type(name).kernel.title, presets(name)
    st.subheader(title, anchor=False)
    st.caption(summary)
    figure = block_map(cached_plan(next(iter(cases.values())).case), height=260)
    figure.update_layout(meta={"zoom": False}, showlegend=False)
    show_chart(f"home.{name}", figure)
    st.page_link(page_path(name), label=f"**Explore {title}**", icon=":material/arrow_forward:")
    broken = next(key for key, preset in cases.items() if preset.broken)
    st.page_link(
        page_path(name), label="See a broken one", icon=":material/bug_report:", query_params={"preset": broken}
    )
