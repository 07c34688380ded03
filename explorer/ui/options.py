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
    """One view of a page. It is left out where `applies` says no.

    Views with the same `group` share one tab of that title, and a row of buttons chooses between them.
    """

    id: str
    title: Message
    show: Callable[[ContextT], None]
    applies: Callable[[ContextT], bool] = lambda context: True
    group: Message | None = None


def show_tabs(tabs: Sequence[Tab[ContextT]], context: ContextT, state: PageState) -> None:
    """Only the open view is drawn. A CaseError that it raises is shown in its place."""
    by_id = {tab.id: tab for tab in tabs if tab.applies(context)}
    titles = {name: tab.title for name, tab in by_id.items()}
    current = by_id[linked_option(state.view.get("view", ""), titles) or next(iter(by_id))]
    groups: dict[str, list[str]] = {}
    for tab in by_id.values():
        groups.setdefault((tab.group or tab.title).render(), []).append(tab.id)
    opened = (current.group or current.title).render()
    binding = bound(f"{state.kernel}-tabs", opened, lambda title: state.show(view=groups[title][0]))
    with st.tabs(list(groups), **binding)[list(groups).index(opened)]:
        if len(groups[opened]) > 1:
            st.pills(
                opened,
                groups[opened],
                format_func=lambda name: titles[name].render(),
                required=True,
                label_visibility="collapsed",
                **bound(f"{state.kernel}-views", current.id, lambda name: state.show(view=name)),
            )
        try:
            current.show(context)
        except CaseError as refusal:
            show_refusal(refusal)
