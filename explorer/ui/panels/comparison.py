"""The verdict of comparing an output with its golden."""

import streamlit as st

from explorer.analysis.tensors.comparison import Comparison
from explorer.basics.messages import Series, tr
from explorer.ui.widgets import show_text


def show_comparison(found: Comparison) -> None:
    with st.container(key="tensor-verdict"):
        if found.ok and found.compared == found.buffer.size:
            st.success(tr("The output matches the golden."))
        elif found.ok:
            st.warning(tr("No difference was found, but not every element was compared."), icon=":material/warning:")
        else:
            st.error(tr("The output differs from the golden."), icon=":material/close:")
        show_text(Series("\n", [*found.summary(), *found.notes]).render())
