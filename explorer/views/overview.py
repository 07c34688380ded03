"""The pictures that sum up a plan. A kernel's `figures` module may export its own `core_map` or `pictures`."""

from typing import Any

import plotly.graph_objects as go

from explorer.basics.messages import tr
from explorer.planning.plan import Plan
from explorer.planning.registry import kernel_part
from explorer.views.assignment import block_map
from explorer.views.changes import changed_blocks
from explorer.views.resources import buffer_fill, core_load
from explorer.views.writes import write_map


def core_map(plan: Plan[Any], height: int = 470) -> go.Figure:
    """Which core computes what. By default, the tiles on the output."""
    own = kernel_part(plan.kernel.name, "figures", "core_map")
    return own(plan.definition, height) if own and plan.log.blocks.count else block_map(plan.log, height=height)


def common_pictures(plan: Plan[Any]) -> dict[str, go.Figure]:
    log = plan.log
    found = {tr("Which core computes what"): core_map(plan)}
    if log.blocks.formulas.replaced:
        found[tr("Tiles that the replaced formulas change")] = changed_blocks(log)
    faulty = {finding.buffer for finding in plan.check()}
    for buffer in log.outputs:
        if buffer is log.outputs[0] or buffer.name in faulty:
            found[tr("Writes to {name}", name=buffer.name)] = write_map(log, buffer.name)
    found[tr("Load per core")] = core_load(log.blocks, plan.usage, plan.kernel.work_unit)
    found[tr("On-chip memory")] = buffer_fill(log.buffers, plan.usage)
    return found


def pictures(plan: Plan[Any]) -> dict[str, go.Figure]:
    """Plotly figures by title."""
    own = kernel_part(plan.kernel.name, "figures", "pictures")
    return (common_pictures(plan) if plan.kernel.is_tiled else {}) | (own(plan.definition) if own else {})
