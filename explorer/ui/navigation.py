"""The pages and their addresses. A page's URL is its file's name. Each kernel declares its own place in the menu."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from explorer.basics.messages import Message
from explorer.basics.paths import ROOT
from explorer.planning.kernel import MenuEntry
from explorer.planning.registry import all_kernels
from explorer.ui.address import with_language
from explorer.ui.links import case_parameter


class MenuItem(NamedTuple):
    name: str
    title: Message
    entry: MenuEntry


SECTION_TITLES = {"Learn": Message("Learn"), "Explore": Message("Explore"), "Debug": Message("Debug")}
_SHARED_PAGES = [
    MenuItem(
        "learn",
        Message("Lessons"),
        MenuEntry("Learn", 10, Message("Eight short lessons on fractal layouts. Start here if Ascend is new to you.")),
    ),
    MenuItem(
        "masks",
        Message("Attention masks"),
        MenuEntry("Learn", 40, Message("Which keys a row sees, and which tiles are skipped.")),
    ),
    MenuItem(
        "compare",
        Message("Compare two cases"),
        MenuEntry("Explore", 100, Message("Your tiling beside the host's, or one chip beside another.")),
    ),
    MenuItem(
        "sweep",
        Message("Sweep"),
        MenuEntry("Explore", 110, Message("Find better tilings, or map the counts over fields and shapes.")),
    ),
    MenuItem(
        "read",
        Message("Read logs"),
        MenuEntry("Debug", 10, Message("Paste a host log, a fault report or a test string.")),
    ),
    MenuItem(
        "diff",
        Message("Compare my offsets"),
        MenuEntry("Debug", 30, Message("Paste your kernel's prints, and find which term is wrong.")),
    ),
    MenuItem(
        "tensors",
        Message("Compare my tensors"),
        MenuEntry("Debug", 40, Message("Trace wrong values to their cores and tails.")),
    ),
    MenuItem(
        "shrink",
        Message("Smallest failing shape"),
        MenuEntry("Debug", 50, Message("Cut a failing case down until the bug is plain.")),
    ),
    MenuItem(
        "gallery",
        Message("Bug gallery"),
        MenuEntry("Debug", 60, Message("Real kinds of bug: broken, hidden and fixed.")),
    ),
]


@cache
def menu() -> dict[str, list[MenuItem]]:
    """Every page but Home, by section."""
    items = [*_SHARED_PAGES, *(MenuItem(kernel.name, kernel.title, kernel.menu) for kernel in all_kernels())]
    items.sort(key=lambda item: item.entry.position)
    return {section: [item for item in items if item.entry.section == section] for section in SECTION_TITLES}


def page_names() -> list[str]:
    return ["home", *(item.name for items in menu().values() for item in items)]


def page_title(name: str) -> Message:
    return next(item.title for items in menu().values() for item in items if item.name == name)


def page_path(name: str) -> Path:
    return ROOT / "pages" / f"{name}.py"


def page_link(name: str, label: str, icon: str | None = None, /, **parameters: object) -> None:
    st.page_link(page_path(name), label=label, icon=icon, query_params=with_language(parameters))


def switch_page(name: str, /, **parameters: object) -> None:
    st.switch_page(page_path(name), query_params=with_language(parameters))


def case_link(case: Mapping[str, Any], label: str, **view: object) -> None:
    """A link that opens a case on its kernel's page."""
    page_link(case["kernel"], label, ":material/arrow_forward:", case=case_parameter(case), **view)
