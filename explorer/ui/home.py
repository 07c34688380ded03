"""The home page: three ways in, each with a live example and its pages."""

from collections.abc import Iterator
from contextlib import contextmanager

import plotly.graph_objects as go
import streamlit as st

from explorer.basics.messages import Message, render, sentences, tr
from explorer.core.cases.presets import presets
from explorer.planning.kernel import Kernel
from explorer.planning.registry import all_kernels
from explorer.ui.chart import show_chart
from explorer.ui.navigation import menu, page_link
from explorer.ui.plans import cached_plan
from explorer.ui.user_code import is_allowed, quoted_line
from explorer.ui.widgets import show_text
from explorer.views.overview import core_map, pictures

_PICTURE_HEIGHT = 270


def show_home() -> None:
    st.title("Tiling Explorer", anchor=False)
    st.markdown(
        tr(
            "An Ascend NPU kernel divides its tensors into tiles and assigns them to its cores. This is its "
            "**tiling**. See which core computes what, at which offset, and find the line that is wrong. "
            "You need no NPU and no CANN installation."
        )
    )
    with st.container(key="ways-in"):
        check, explore, learn = st.columns([1.25, 1, 1])
    with explore:
        _show_exploring(next(kernel for kernel in all_kernels() if kernel.showcase))
    with learn:
        _show_learning(next(kernel for kernel in all_kernels() if kernel.bare_matrix))
    st.caption(
        tr(
            "The case that you saw last is your current case. From its page you can probe other shapes, compare or "
            "sweep tilings, and compare the offsets and tensors of a device with it."
        )
    )
    # Last, because the first compilation on a machine takes some seconds.
    with check:
        _show_checking(next(kernel for kernel in all_kernels() if kernel.invitation))


@contextmanager
def _way_in(section: str, page: str, title: Message, icon: str, purpose: Message | None) -> Iterator[None]:
    """A card that leads to `page`. The body draws its example, above the other pages of the menu's `section`."""
    with st.container(border=True, key=f"way-{section}", height="stretch"):
        with st.container(key=f"entrance-{section}"):
            page_link(page, f"**{title.render()}**", f":material/{icon}:")
        st.markdown(render(purpose))
        example = st.container(key=f"example-{section}")
        with st.container(key=f"directory-{section}", gap=None):
            for item in menu()[section]:
                page_link(item.name, f"**{item.title.render()}** · {render(item.purpose)}")
    with example:
        yield


def _show_checking(kernel: Kernel) -> None:
    with _way_in("Debug", kernel.name, kernel.title, "upload_file", kernel.invitation):
        if not is_allowed(kernel):
            st.info(tr("Source code is turned off on this server."))
            return
        name, preset = next((name, preset) for name, preset in presets(kernel.name).items() if preset.broken)
        with st.spinner(tr("Checking an example operator"), show_time=True):
            finding = cached_plan(preset.case).traced_findings()[0]
        show_text(quoted_line(preset.case, finding), "cpp")
        with st.container(key="home-finding"):
            st.text(finding.headline.render())
        page_link(kernel.name, tr("Open this example"), ":material/bug_report:", preset=name)


def _show_exploring(kernel: Kernel) -> None:
    purpose = Message("Set a shape, and see the tiling that the vendor's rules choose. Then change it, and compare.")
    with _way_in("Explore", kernel.name, Message("Explore a kernel"), "grid_view", purpose):
        _show_picture(kernel, core_map(cached_plan(_first_case(kernel)), height=_PICTURE_HEIGHT))
        legend = Message("Each colour is one core, and the number is its index. Hatching marks a tail.")
        st.caption(sentences(kernel.showcase, legend).render())


def _show_learning(kernel: Kernel) -> None:
    purpose = Message("Short lessons with live pictures: the memories, fractals, and the formats ND, Nz, Zz and Zn.")
    with _way_in("Learn", "learn", Message("Learn the layouts"), "school", purpose):
        figure = next(iter(pictures(cached_plan(_first_case(kernel))).values()))
        _show_picture(kernel, figure.update_traces(texttemplate="", selector="heatmap"))
        st.caption(tr("A matrix in fractals. The arrows show their order in memory."))


def _first_case(kernel: Kernel) -> dict[str, object]:
    return next(iter(presets(kernel.name).values())).case


def _show_picture(kernel: Kernel, figure: go.Figure) -> None:
    figure.update_layout(meta={"zoom": False}, showlegend=False, height=_PICTURE_HEIGHT, title_text="")
    show_chart(f"home.{kernel.name}", figure)
