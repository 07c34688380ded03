"""The home page: what this is, one click to a picture, and the way to every page."""

import streamlit as st

from explorer.basics.messages import render, tr
from explorer.core.cases.presets import presets
from explorer.planning.kernel import Kernel
from explorer.planning.registry import all_kernels
from explorer.ui.chart import show_chart
from explorer.ui.navigation import SECTION_TITLES, menu, page_path
from explorer.ui.plans import cached_plan
from explorer.ui.user_code import is_allowed
from explorer.views.overview import core_map


def show_home() -> None:
    st.title("Tiling Explorer", anchor=False)
    for kernel in all_kernels():
        if kernel.invitation and is_allowed(kernel):
            _invite(kernel)
    st.markdown(
        tr(
            "An Ascend NPU kernel cuts its tensors into blocks and deals them to its cores. That is its **tiling**, "
            "and most kernel bugs are one wrong term in it. Set a shape here and see **which core computes what, at "
            "which offset**, with the vendor's own tiling rules. Then run it, or break it and see where it fails. You "
            "need no NPU and no CANN install."
        )
    )
    shown = [kernel for kernel in all_kernels() if kernel.showcase]
    for column, kernel in zip(st.columns(len(shown)), shown, strict=True):
        with column, st.container(border=True, height="stretch"):
            _show_kernel(kernel)
    st.caption(tr("A colour and its number are a core. Hatching marks tails: blocks that are cut short."))
    for column, (section, items) in zip(st.columns(len(menu())), menu().items(), strict=True):
        with column:
            st.subheader(SECTION_TITLES[section].render(), anchor=False)
            with st.container(key=f"directory-{section}", gap=None):
                for name, title, entry in items:
                    st.page_link(page_path(name), label=f"**{title.render()}** · {entry.purpose.render()}")


def _invite(kernel: Kernel) -> None:
    broken = next(key for key, preset in presets(kernel.name).items() if preset.broken)
    with st.container(border=True, key="invitation", horizontal=True, vertical_alignment="center"):
        st.page_link(page_path(kernel.name), label=f"**{kernel.title.render()}**", icon=":material/upload_file:")
        st.markdown(render(kernel.invitation), width="stretch")
        st.page_link(
            page_path(kernel.name),
            label=tr("See it find a bug"),
            icon=":material/bug_report:",
            query_params={"preset": broken},
        )


def _show_kernel(kernel: Kernel) -> None:
    name, cases = kernel.name, presets(kernel.name)
    st.caption(render(kernel.showcase))
    figure = core_map(cached_plan(next(iter(cases.values())).case), height=250)
    figure.update_layout(meta={"zoom": False}, showlegend=False)
    show_chart(f"home.{name}", figure)
    broken = next(key for key, preset in cases.items() if preset.broken)
    with st.container(horizontal=True):
        st.page_link(
            page_path(name), label=tr("**Explore {kernel}**", kernel=kernel.title), icon=":material/arrow_forward:"
        )
        st.page_link(
            page_path(name), label=tr("A broken one"), icon=":material/bug_report:", query_params={"preset": broken}
        )
