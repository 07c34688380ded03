"""The picture in which a known bug shows, drawn the same way for its broken, hidden and fixed case."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import Message, tr
from explorer.hardware.structs import TilingStruct
from explorer.learn.gallery.bugs import REFUSED, Bug
from explorer.planning.plan import Plan
from explorer.views import canvas, palette
from explorer.views.assignment import block_cells
from explorer.views.footprint import footprint
from explorer.views.grid import Grid, Window, rectangles
from explorer.views.spans import add_bars, finish_bars, reach
from explorer.views.values import error_map
from explorer.views.writes import write_map

_HEIGHT = 260
_PICTURE_OF_FINDING = {
    "out-of-bounds": "reach",
    "overflow": "reach",
    "written-twice": "writes",
    "never-written": "writes",
    "uninitialised-read": "footprint",
    "capacity": "fill",
    "buffer-overlap": "fill",
    "differs": "run",
    REFUSED: "struct",
}
CAPTIONS = {
    "reach": Message(
        "Each bar goes from the first to the last element that a tile accesses. The shaded band is the buffer, and a "
        "bar must stay inside it."
    ),
    "writes": Message(
        "The pictures show how often each element of the output is written. × marks elements that are never written, "
        "and + marks elements that are written twice."
    ),
    "footprint": Message(
        "The pictures show what one tile writes and then reads. × marks elements that are read but not written, so "
        "they hold no data of this tile."
    ),
    "fill": Message(
        "The pictures show where each buffer is in on-chip memory. Hatched bytes belong to two buffers, or exceed the "
        "capacity."
    ),
    "run": Message("The pictures compare the output of a run with the numpy reference. × marks wrong values."),
    "struct": Message("The pictures compare the bytes that the host sends with the fields that the kernel reads."),
}


def picture_name(bug: Bug) -> str:
    return bug.picture or _PICTURE_OF_FINDING[bug.finding]


def bug_picture(bug: Bug, plan: Plan[Any]) -> go.Figure:
    """For every picture but "struct", which needs no plan."""
    draw = {"reach": _reach, "writes": _writes, "footprint": _unwritten_reads, "fill": _fill, "run": _errors}
    figure = draw[picture_name(bug)](plan, bug.buffer)
    figure.layout.meta["zoom"] = False
    return figure.update_xaxes(fixedrange=True).update_yaxes(fixedrange=True)


def _writes(plan: Plan[Any], buffer: str) -> go.Figure:
    return write_map(plan.log, buffer, height=_HEIGHT)


def _reach(plan: Plan[Any], buffer: str) -> go.Figure:
    return reach(plan.log, buffer, _HEIGHT)


def _fill(plan: Plan[Any], buffer: str) -> go.Figure:
    """A row for each buffer, so that neither of two that overlap hides the other."""
    target = plan.log.buffers[buffer]
    placed = [other for other in plan.log.buffers.values() if other.space == target.space]
    capacity = plan.hardware.capacity(target.space)
    figure = canvas.blank(tr("offset in {space} (bytes)", space=target.space), tr("buffer"), _HEIGHT)
    starts, ends = np.array([[other.start or 0, other.end] for other in placed]).T
    names = np.array([html.escape(other.name) for other in placed])
    add_bars(figure, names, starts, ends, tr("reserved"))
    earlier_end = np.maximum.accumulate(np.append(0, ends[:-1]))
    add_bars(figure, names, starts, np.minimum(ends, earlier_end), tr("overlaps another buffer"), faulty=True)
    add_bars(figure, names, np.maximum(starts, capacity), ends, tr("exceeds the capacity"), faulty=True)
    if ends.max() > capacity / 4:
        _add_limit(figure, capacity, tr("capacity"))
    return finish_bars(figure)


def _errors(plan: Plan[Any], buffer: str) -> go.Figure:
    target = plan.log.buffers[buffer]
    blocks = block_cells(plan.log, target, Window.of(target))
    return error_map(target, plan.run().mismatches[buffer], blocks, height=_HEIGHT).update_layout(title_text="")


def _unwritten_reads(plan: Plan[Any], buffer: str) -> go.Figure:
    """The first faulty block, or else the last one, where tails are."""
    faults = [(found.core, found.step) for found in plan.check() if found.buffer == buffer]
    core, step = faults[0] if faults else plan.log.blocks.table.block_at(plan.log.blocks.table.rows - 1)
    chunks = [records for records in plan.log.block(core or 0, step or 0)[1] if records.buffer.name == buffer]
    figure = footprint(chunks, height=_HEIGHT)
    target = plan.log.buffers[buffer]
    grid = Grid.even(Window.of(target))
    touched = {mode: np.zeros(grid.shape, bool) for mode in ("read", "write")}
    for records in chunks:
        touched[records.mode] |= grid.touched(rectangles(records.boxes, target.columns, grid.window))
    canvas.add_fault_marks(figure, grid, touched["read"] & ~touched["write"], "x-thin")
    return figure.update_layout(title_text=tr("Core {core}, step {step}", core=core, step=step), margin_t=34)


def struct_picture(struct: TilingStruct, sent_bytes: int) -> go.Figure:
    fields: Any = struct.layout.fields
    starts, ends = np.array([(offset, offset + kind.itemsize) for kind, offset, *_ in fields.values()]).T
    figure = canvas.blank(tr("offset in the tiling data (bytes)"), tr("field"), 420, struct.name)
    names = np.array(list(fields))
    add_bars(figure, names, starts, np.minimum(ends, sent_bytes), tr("inside the sent data"))
    add_bars(figure, names, np.maximum(starts, sent_bytes), ends, tr("beyond the sent data"), faulty=True)
    _add_limit(figure, sent_bytes, tr("{size} bytes sent", size=sent_bytes))
    figure.layout.yaxis.update(dtick=1, tickfont_size=10)
    return finish_bars(figure)


def _add_limit(figure: go.Figure, position: int, legend: str) -> None:
    figure.add_vline(position, line={"color": palette.UNKNOWN, "dash": "dash"}, name=legend, showlegend=True)
