"""Plans as Plotly figures, without Streamlit, so they show in a notebook. The names below are public."""

from typing import Any

import plotly.graph_objects as go

from explorer.planning.plan import Plan
from explorer.views import assignment
from explorer.views.overview import pictures
from explorer.views.reports import report
from explorer.views.sweeps import sweep_map

__all__ = ["block_map", "pictures", "report", "sweep_map"]


def block_map(plan: Plan[Any], colour: str = "core", *, buffer: str | None = None) -> go.Figure:
    """The tiles on the first output, or on `buffer`, coloured by any column of `blocks`."""
    return assignment.block_map(plan.log, colour, buffer=buffer)
