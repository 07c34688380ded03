"""Pictures of layouts."""

import plotly.graph_objects as go

from explorer.basics.messages import tr
from explorer.kernels.layout.definition import Packing
from explorer.kernels.layout.figures.pairs import matrix_and_memory


def pictures(packing: Packing) -> dict[str, go.Figure]:
    return dict(zip((tr("The matrix"), tr("Its memory")), matrix_and_memory(packing.layout), strict=True))
