"""The pictures that only a traced operator has."""

import plotly.graph_objects as go

from explorer.basics.messages import tr
from explorer.kernels.source.definition import TracedOperator
from explorer.kernels.source.figures.lanes import Program, lanes
from explorer.kernels.source.figures.memory import memory_map


def pictures(traced: TracedOperator) -> dict[str, go.Figure]:
    """Of the core with the first finding. Its memory replaces the common picture, which would mix the cores."""
    trace = traced.trace
    if not len(trace.stream):
        return {}
    placed = [(one.core, position) for one, position in traced.placed_findings if one.core is not None]
    core, position = placed[0] if placed else (0, None)
    program = Program(traced.log.index, core)
    first = 0 if position is None else program.window_around(position)
    return {
        tr("On-chip memory"): memory_map(traced, core),
        tr("Instructions of core {core}", core=core): lanes(program, first, position),
    }
