"""Each visitor's language: that of the link or the switch, and otherwise that of the browser."""

import streamlit as st
from babel import Locale

from explorer.basics.errors import unknown
from explorer.basics.languages import LANGUAGES, language_of
from explorer.basics.messages import Message, tr
from explorer.ui.address import CHOSEN_LANGUAGE, LANGUAGE
from explorer.ui.widgets import bound

_OWN_NAMES = {code: Locale(code).display_name or code for code in LANGUAGES}


def visitor_language() -> str:
    linked = st.query_params.get(LANGUAGE)
    if chosen := language_of(linked or "") or st.session_state.get(CHOSEN_LANGUAGE):
        st.session_state[CHOSEN_LANGUAGE] = chosen
        if linked is None:  # the menu opens a page without parameters
            st.query_params[LANGUAGE] = chosen
    return chosen or language_of(st.context.locale or "") or "en"


def show_language_switch(current: str) -> None:
    def choose(language: str) -> None:
        st.query_params[LANGUAGE] = st.session_state[CHOSEN_LANGUAGE] = language

    st.segmented_control(
        tr("Language"),
        LANGUAGES,
        format_func=_OWN_NAMES.__getitem__,
        required=True,
        label_visibility="collapsed",
        **bound("language", current, choose),
    )
    if (linked := st.query_params.get(LANGUAGE)) and not language_of(linked):
        st.text(tr("link: {reason}", reason=unknown(Message("language"), linked, LANGUAGES)))
