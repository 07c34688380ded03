"""The parameters in the address bar. Once a visitor has chosen a language, every address holds it."""

from collections.abc import Mapping

import streamlit as st

LANGUAGE = "lang"
CHOSEN_LANGUAGE = "chosen-language"


def parameters() -> dict[str, str]:
    """Those of the page itself: all but the language."""
    return {name: value for name, value in st.query_params.to_dict().items() if name != LANGUAGE}


def with_language(own: Mapping[str, object]) -> dict[str, str]:
    language = st.session_state.get(CHOSEN_LANGUAGE)
    return {name: str(value) for name, value in own.items()} | ({LANGUAGE: language} if language else {})


def set_parameters(own: Mapping[str, object]) -> None:
    if st.query_params.to_dict() != (wanted := with_language(own)):
        st.query_params.from_dict(wanted)
