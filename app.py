"""`streamlit run app.py` serves the app. With `st.App`, links into pages/ work on a cold server too."""

import streamlit as st

from explorer.ui.chart import PLOTLY_ROUTE
from explorer.ui.shell import main

app = st.App(main, routes=[PLOTLY_ROUTE])
