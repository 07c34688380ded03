"""Tabs and menus whose options have ids. A link holds the id, so a title can change or be translated."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.ui.state import PageState
from explorer.ui.widgets import bound, show_refusal

# Titles by id. Names such as those of buffers are their own ids and titles.
Options = Mapping[str, Message] | Sequence[str]
ContextT = TypeVar("ContextT")


def linked_option(text: str, options: Options) -> str | None:
    """The id that a link means. Links of version 1 hold an English title, such as 'Your data' for 'your-data'."""
    as_id = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    return text if text in options else as_id if isinstance(options, Mapping) and as_id in options else None


def show_options(label: str, options: Options, help: str, buttons: bool, binding: Mapping[str, Any]) -> None:
    titles = {option: options[option].render() if isinstance(options, Mapping) else option for option in options}
    if buttons:
        st.segmented_control(label, titles, format_func=titles.__getitem__, help=help, required=True, **binding)
    else:
        st.selectbox(label, titles, format_func=titles.__getitem__, help=help, **binding)


@dataclass(frozen=True)
class Tab(Generic[ContextT]):
    """One tab of a page. It is left out where `applies` says no."""

    id: str
    title: Message
    show: Callable[[ContextT], None]
    applies: Callable[[ContextT], bool] = lambda context: True


def show_tabs(tabs: Sequence[Tab[ContextT]], context: ContextT, state: PageState) -> None:
    """Only the open tab is drawn. A CaseError that it raises is shown in its place."""
    by_id = {tab.id: tab for tab in tabs if tab.applies(context)}
    titles = {name: tab.title for name, tab in by_id.items()}
    current = linked_option(state.view.get("view", ""), titles) or next(iter(by_id))
    ids = {title.render(): name for name, title in titles.items()}
    binding = bound(f"{state.kernel}-tabs", titles[current].render(), lambda title: state.show(view=ids[title]))
    with st.tabs(list(ids), **binding)[list(by_id).index(current)]:
        try:
            by_id[current].show(context)
        except CaseError as refusal:
            show_refusal(refusal)
