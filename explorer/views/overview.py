"""The pictures that sum up a plan of any kernel."""

from typing import Any

import plotly.graph_objects as go

from explorer.basics.errors import CaseError
from explorer.kernels.flash_attention.figures.scores import Sheets, score_map
from explorer.kernels.flash_attention.plan import FlashAttentionPlan
from explorer.kernels.instruction.figures import memory_figure, natural_width
from explorer.kernels.instruction.plan import InstructionPlan
from explorer.kernels.layout.figures.pairs import matrix_and_memory
from explorer.kernels.layout.plan import LayoutPlan
from explorer.planning.plan import Plan
from explorer.views import canvas
from explorer.views.assignment import block_map
from explorer.views.changes import changed_blocks
from explorer.views.resources import buffer_fill, core_load
from explorer.views.writes import write_map

CORES, LOAD, FILL = "Which core computes what", "Load per core", "On-chip memory"


def core_map(plan: Plan[Any], height: int = 470) -> go.Figure:
    """The blocks on the output, or attention's tiles on the scores of its first heads."""
    if isinstance(plan, FlashAttentionPlan) and plan.table.rows:
        sheets = Sheets.round_task(plan, 0, several=plan.block_count <= 2000)
        return score_map(sheets).update_layout(height=height)
    return block_map(plan, height=height)


def pictures(plan: Plan[Any]) -> dict[str, go.Figure]:
    """Plotly figures by title."""
    if isinstance(plan, LayoutPlan):
        return dict(zip(("The matrix", "Its memory"), matrix_and_memory(plan.layout), strict=True))
    if isinstance(plan, InstructionPlan):
        sides = {"Source": "src", "Destination": "dst"}
        try:
            return {title: memory_figure(plan, side, natural_width(plan, side), None) for title, side in sides.items()}
        except CaseError as refusal:
            return {"The copy": canvas.notice(refusal.reason)}
    found = {CORES: core_map(plan)}
    if plan.replaced or (plan.editable_formulas and plan.case.formulas):
        found["Blocks that the replaced formulas change"] = changed_blocks(plan)
    faulty = {finding.buffer for finding in plan.check()}
    for buffer in plan.outputs:
        if buffer is plan.outputs[0] or buffer.name in faulty:
            found[f"Writes to {buffer.name}"] = write_map(plan, buffer.name)
    return found | {LOAD: core_load(plan), FILL: buffer_fill(plan)}
