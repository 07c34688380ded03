"""The picture in which a known bug shows, drawn the same way for its broken, hidden and fixed case."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import Array
from explorer.hardware.structs import TilingStruct
from explorer.learn.gallery.bugs import REFUSED, Bug
from explorer.planning.plan import Plan
from explorer.views import canvas, palette
from explorer.views.assignment import block_cells
from explorer.views.footprint import footprint
from explorer.views.grid import Grid, Window, rectangles
from explorer.views.values import error_map
from explorer.views.writes import write_map

_HEIGHT = 300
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
    "reach": "Each bar runs from the first to the last element that a block touches. It must stay in the shaded band.",
    "writes": "How often each element of the output is written: × marks gaps and + double writes.",
    "footprint": "What one block writes and then reads. An element that is only read (×) holds no data of this tile.",
    "fill": "Where each buffer lies in the on-chip memory. Hatched bytes are shared, or lie beyond its capacity.",
    "run": "The output of a real run against plain numpy: × marks wrong values.",
    "struct": "The bytes that the host sends, against the fields that the kernel reads from them.",
}


def picture_name(bug: Bug) -> str:
    return bug.picture or _PICTURE_OF_FINDING[bug.finding]


def bug_picture(bug: Bug, plan: Plan[Any]) -> go.Figure:
    """For every picture but "struct", which needs no plan."""
    draw = {"reach": reach, "writes": _writes, "footprint": _unwritten_reads, "fill": _fill, "run": _errors}
    figure = draw[picture_name(bug)](plan, bug.buffer)
    figure.layout.meta["zoom"] = False
    return figure.update_xaxes(fixedrange=True).update_yaxes(fixedrange=True)


def _writes(plan: Plan[Any], buffer: str) -> go.Figure:
    return write_map(plan, buffer, height=_HEIGHT)


def _fill(plan: Plan[Any], buffer: str) -> go.Figure:
    """A row for each buffer, so that neither of two that overlap hides the other."""
    target = plan.buffers[buffer]
    placed = [other for other in plan.buffers.values() if other.space == target.space]
    capacity = plan.hardware.capacity(target.space)
    figure = canvas.blank(f"byte of {target.space}", "buffer", _HEIGHT)
    starts, ends = np.array([[other.start or 0, other.end] for other in placed]).T
    names = np.array([html.escape(other.name) for other in placed])
    _add_bars(figure, names, starts, ends, "reserved")
    earlier_end = np.maximum.accumulate(np.append(0, ends[:-1]))
    _add_bars(figure, names, starts, np.minimum(ends, earlier_end), "shared with another", faulty=True)
    _add_bars(figure, names, np.maximum(starts, capacity), ends, "does not fit", faulty=True)
    if ends.max() > capacity / 4:
        _add_limit(figure, capacity, "capacity")
    return _finished(figure)


def _errors(plan: Plan[Any], buffer: str) -> go.Figure:
    target = plan.buffers[buffer]
    blocks = block_cells(plan, target, Window.of(target))
    return error_map(target, plan.run().mismatches[buffer], blocks, height=_HEIGHT).update_layout(title_text="")


def _unwritten_reads(plan: Plan[Any], buffer: str) -> go.Figure:
    """The first faulty block, or else the last one, where tails are."""
    faults = [(found.core, found.step) for found in plan.check() if found.buffer == buffer]
    core, step = faults[0] if faults else plan.table.block_at(plan.table.rows - 1)
    accesses = [access for access in plan.block(core or 0, step or 0)[1] if access.buffer.name == buffer]
    figure = footprint(accesses, height=_HEIGHT)
    target = plan.buffers[buffer]
    grid = Grid.even(Window.of(target))
    touched = {mode: np.zeros(grid.shape, bool) for mode in ("read", "write")}
    for access in accesses:
        touched[access.site.mode] |= grid.touched(rectangles(access.boxes, target.columns, grid.window))
    canvas.add_fault_marks(figure, grid, touched["read"] & ~touched["write"], "x-thin")
    return figure.update_layout(title_text=f"Core {core}, step {step}", margin_t=34)


def reach(plan: Plan[Any], buffer: str) -> go.Figure:
    """The span of each block's accesses, on an axis that goes on beyond both ends of the buffer."""
    size, accesses = plan.buffers[buffer].size, plan.accesses_of(buffer)
    live = np.array([access.boxes.live for access in accesses])
    lows, highs = np.array([access.boxes.span() for access in accesses]).transpose(1, 0, 2)
    # A fill of the whole buffer would hide where the block reads.
    shown = live & np.array([access.site.mode == accesses[-1].site.mode for access in accesses])[:, None]
    rows = np.flatnonzero(shown.any(axis=0))
    starts = lows.min(axis=0, where=shown, initial=np.iinfo(np.int64).max)[rows]
    ends = highs.max(axis=0, where=shown, initial=np.iinfo(np.int64).min)[rows] + 1
    names = np.array(["{}, {}".format(*plan.table.block_at(int(row))) for row in rows])
    figure = canvas.blank(f"element of {buffer}", "core, step", _HEIGHT)
    figure.add_vrect(0, size, fillcolor=palette.EMPTY, line={"color": palette.RULE, "width": 1}, layer="below")
    _add_bars(figure, names, np.maximum(starts, 0), np.minimum(ends, size), "inside")
    _add_bars(figure, names, starts, np.minimum(ends, 0), "before the start", faulty=True)
    _add_bars(figure, names, np.maximum(starts, size), ends, "past the end", faulty=True)
    figure.layout.yaxis.update(categoryorder="array", categoryarray=names)
    return _finished(figure)


def struct_picture(struct: TilingStruct, sent_bytes: int) -> go.Figure:
    fields: Any = struct.layout.fields
    starts, ends = np.array([(offset, offset + kind.itemsize) for kind, offset, *_ in fields.values()]).T
    figure = canvas.blank("byte of the tiling data", "field", 420, struct.name)
    names = np.array(list(fields))
    _add_bars(figure, names, starts, np.minimum(ends, sent_bytes), "read from what was sent")
    _add_bars(figure, names, np.maximum(starts, sent_bytes), ends, "read beyond it", faulty=True)
    _add_limit(figure, sent_bytes, f"{sent_bytes} bytes sent")
    figure.layout.yaxis.update(dtick=1, tickfont_size=10)
    return _finished(figure)


def _add_bars(figure: go.Figure, names: Array, starts: Array, ends: Array, legend: str, faulty: bool = False) -> None:
    """Bars over [start, end), where that is not empty. Faulty ones are hatched."""
    drawn = starts < ends
    if not drawn.any():
        return
    starts, ends = starts[drawn], ends[drawn]
    figure.add_bar(
        orientation="h",
        y=names[drawn].tolist(),
        base=starts.tolist(),
        x=(ends - starts).tolist(),
        name=legend,
        marker={
            "color": palette.MISSING if faulty else palette.FINE,
            "line": {"color": palette.RULE, "width": 1},
            "pattern": {"shape": "x" if faulty else "", "fillmode": "overlay"},
        },
        hovertext=[f"{start}..{end - 1}" for start, end in zip(starts, ends, strict=True)],
        hoverinfo="text",
    )


def _add_limit(figure: go.Figure, position: int, legend: str) -> None:
    figure.add_vline(position, line={"color": palette.UNKNOWN, "dash": "dash"}, name=legend, showlegend=True)


def _finished(figure: go.Figure) -> go.Figure:
    largest = max(abs(base) + length for bars in figure.data for base, length in zip(bars.base, bars.x, strict=True))
    figure.layout.xaxis.update(fixedrange=True, tickformat="~s" if largest > 10**6 else "~f")
    figure.layout.yaxis.update(fixedrange=True, type="category", autorange="reversed")
    return figure.update_layout(barmode="overlay")
