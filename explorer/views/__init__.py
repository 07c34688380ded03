"""Plotly figures of a plan. They need no Streamlit, so they show in a notebook too."""
