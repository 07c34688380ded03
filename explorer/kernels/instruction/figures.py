"""The pictures of a copy for a report."""

import plotly.graph_objects as go

from explorer.basics.errors import CaseError
from explorer.basics.messages import tr
from explorer.kernels.instruction.definition import InstructionCopy
from explorer.views import canvas
from explorer.views.copies import memory_figure, natural_width


def pictures(copy: InstructionCopy) -> dict[str, go.Figure]:
    sides = {tr("Source memory"): "src", tr("Destination memory"): "dst"}
    try:
        return {title: memory_figure(copy, side, natural_width(copy, side), None) for title, side in sides.items()}
    except CaseError as refusal:
        return {tr("Data movement"): canvas.notice(refusal.reason.render())}
