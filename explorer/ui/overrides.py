"""The line above the verdict that lists a case's overrides, so that none acts from inside a closed fold."""

import streamlit as st

from explorer.basics.messages import tr
from explorer.core.cases.overrides import Override, listed
from explorer.ui.state import PageState

_MOST_IN_LINE = 8


def show_overrides(state: PageState, overrides: list[Override]) -> None:
    if state.dropped:
        with st.container(key="dropped-overrides", horizontal=True, vertical_alignment="center"):
            st.text(
                tr(
                    "You changed the preset's shape, so its overrides were removed: {entries}.",
                    entries=listed(state.dropped),
                )
            )
            st.button(tr("Put them back"), on_click=state.restore_dropped, icon=":material/undo:", type="tertiary")
    if not overrides:
        return

    def clear_all() -> None:
        for override in overrides:
            state.edit(override.path, None)

    with st.container(key="overrides", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(tr("Overrides:"), width="content")
        _show_entries(state, overrides[:_MOST_IN_LINE])
        if rest := overrides[_MOST_IN_LINE:]:
            with st.popover(tr("and {count:,} more", count=len(rest)), type="tertiary"):
                _show_entries(state, rest)
        if len(overrides) > 1:
            st.button(tr("Clear all"), key="clear-overrides", on_click=clear_all, type="tertiary")


def _show_entries(state: PageState, overrides: list[Override]) -> None:
    for override in overrides:
        name = "-".join(override.path)
        with st.container(key=f"override-{name}", horizontal=True, vertical_alignment="center", width="content"):
            st.text(override.text)
            st.button(
                ":material/close:",
                key=f"clear-{name}",
                help=tr("Clear this override."),
                on_click=state.edit,
                args=(override.path, None),
                type="tertiary",
            )
