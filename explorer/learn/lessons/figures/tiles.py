"""The order in which a matmul assigns its tiles to the cores."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import tr
from explorer.kernels.layout.figures import marks
from explorer.planning.plan import Plan
from explorer.views import canvas, palette
from explorer.views.grid import Grid, Window

_BAND_BORDER = "#808898"


def tile_order(plan: Plan[Any], height: int) -> go.Figure:
    """One cell for each tile, with its core and step, and arrows from each tile to the next."""
    core, step, down, across = (plan.log.blocks.table[name] for name in ("core", "step", "mIdx", "nIdx"))
    grid = Grid.even(Window.over(plan.tiling["mTiles"], plan.tiling["nTiles"], None))
    figure = canvas.picture(grid.window, ("mIdx", "nIdx"), height).update_layout(plot_bgcolor=palette.EMPTY)
    canvas.add_borders(figure, grid, grid.first_elements(grid.shape[1]), color=palette.RULE, width=1)
    bands = np.indices(grid.shape)[0] // plan.tiling["swizzleOffset"]
    canvas.add_borders(figure, grid, bands, tr("band border"), color=_BAND_BORDER, width=4, dash="dash")
    marks.add_numbered_path(figure, step * plan.hardware.cubeCores + core, across, down, tr("order of tiles"))
    return figure.update_layout(annotations=list(map(_label, core, step, down, across)))


def _label(core: int, step: int, down: int, across: int) -> dict[str, Any]:
    """In the corner of a tile, in the colour of its core."""
    colour = palette.core_colour(core)
    corner = {"x": across - 0.48, "y": down - 0.45, "xanchor": "left", "yanchor": "top", "showarrow": False}
    text = tr("core {core}<br>step {step}", core=core, step=step)
    return corner | {"text": text, "bgcolor": colour, "font": {"color": palette.ink_on(colour), "size": 11}}
