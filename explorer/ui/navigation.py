"""The pages and their addresses. A page's URL is its file's name. Each kernel declares its own place in the menu."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from explorer.basics.messages import Message
from explorer.basics.paths import ROOT
from explorer.planning.registry import all_kernels
from explorer.ui.address import with_language
from explorer.ui.links import case_parameter


class MenuItem(NamedTuple):
    """`section`, `position` and `purpose` are those of a kernel's `MenuEntry`."""

    name: str
    title: Message
    section: str
    position: int = 0
    purpose: Message | None = None


SECTION_TITLES = {
    "Debug": Message("Check"),
    "Explore": Message("Explore"),
    "Learn": Message("Learn"),
    "Case": Message("Current case"),
}
_SHARED_PAGES = [
    MenuItem("read", Message("Read logs"), "Debug", 10, Message("Get a case from a host log or a fault report.")),
    MenuItem("learn", Message("Lessons"), "Learn", 10, Message("Start here if you are new to Ascend.")),
    MenuItem("masks", Message("Attention masks"), "Learn", 40, Message("Which keys a query sees.")),
    MenuItem("gallery", Message("Bug gallery"), "Learn", 60, Message("Common bugs: broken, hidden and fixed.")),
    MenuItem("shrink", Message("Probe and shrink"), "Case"),
    MenuItem("compare", Message("Compare two cases"), "Case"),
    MenuItem("sweep", Message("Sweep"), "Case"),
    MenuItem("diff", Message("Compare my offsets"), "Case"),
    MenuItem("tensors", Message("Compare my tensors"), "Case"),
]


@cache
def menu() -> dict[str, list[MenuItem]]:
    """Every page but Home, by section."""
    items = [*_SHARED_PAGES, *(MenuItem(kernel.name, kernel.title, *kernel.menu) for kernel in all_kernels())]
    items.sort(key=lambda item: item.position)
    return {section: [item for item in items if item.section == section] for section in SECTION_TITLES}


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
