"""Pictures of FlashAttention."""

import plotly.graph_objects as go

from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.figures.scores import HeadGrid, score_map


def core_map(attention: FlashAttention, height: int) -> go.Figure:
    """The tiles on the scores of the first heads."""
    head_grid = HeadGrid.around_task(attention, 0, several=attention.log.blocks.count <= 2000)
    return score_map(head_grid).update_layout(height=height)
