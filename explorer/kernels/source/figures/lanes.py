"""One core's instructions in program order, in a lane for each pipe. Nothing here is a time."""

import html
import math
from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go

from explorer.basics.messages import tr
from explorer.basics.quantities import element_count
from explorer.kernels.source.abi import (
    ALLOCATE,
    BARRIER,
    FIRST_QUEUE_CHANNEL,
    PIPES,
    SIGNAL,
    WAIT,
    flag_name,
)
from explorer.kernels.source.listing import access_columns
from explorer.kernels.source.log import TraceIndex
from explorer.views import canvas, palette

WINDOW = 28
_ROW_PIXELS = 19
# In the order in which data passes through a core.
_LANES = ("S", "MTE2", "MTE1", "M", "V", "FIX", "MTE3")
_COLOURS = {
    "MTE2": palette.READ,
    "MTE1": palette.READ,
    "MTE3": palette.WRITE,
    "FIX": palette.WRITE,
    "S": palette.UNKNOWN,
}
_COMPUTE, _ARROW = "#22aa77", "#8a8fa0"
_HALF_WIDTH = 0.42


class Program:
    """The instructions of one core. Instruction i is the records from `starts[i]` on."""

    def __init__(self, index: TraceIndex, core: int) -> None:
        self.index, self.trace, self.core = index, index.trace, core
        first, self.end = self.trace.core_starts[core : core + 2].tolist()
        shapes, stream = self.trace.shapes, self.trace.stream[first : self.end]
        opens = np.where(self.trace.is_access, shapes["operand"] == 0, shapes["mode"] != ALLOCATE)
        self.starts = first + np.flatnonzero(opens[stream])
        heads = self.trace.stream[self.starts]
        self.modes, self.channels = shapes["mode"][heads], shapes["start"][heads]

    def __len__(self) -> int:
        return len(self.starts)

    def number_at(self, position: int) -> int:
        return max(int(self.starts.searchsorted(position, "right")) - 1, 0)

    def window_around(self, position: int) -> int:
        """The first instruction of a window that shows a record and what leads to it."""
        number = self.number_at(position)
        near = (earlier for earlier, later in self.races() if later == number and later - earlier < WINDOW - 4)
        return max(min(next(near, number - WINDOW // 3) - 3, len(self) - WINDOW), 0)

    def pipe(self, number: int) -> str:
        position = int(self.starts[number])
        if self.modes[number] in (SIGNAL, WAIT, BARRIER):
            return PIPES[self.trace.shapes["pool"][self.trace.stream[position]]]
        return self.trace.place_at(position).pipe

    def signal_for(self, wait: int) -> int | None:
        found = np.flatnonzero((self.modes[:wait] == SIGNAL) & (self.channels[:wait] == self.channels[wait]))
        return int(found[-1]) if len(found) else None

    def races(self) -> list[tuple[int, int]]:
        """The earlier and the later instruction of each race that was first seen on this core."""
        reports = (one for one in self.trace.reports if one.event == "Race" and one.core == self.core)
        return [(self.number_at(one.values[3]), self.number_at(one.position)) for one in reports]

    def details(self, number: int) -> Iterator[str]:
        start = int(self.starts[number])
        place, channel = self.trace.place_at(start), int(self.channels[number])
        yield f"{place.call}, {place.label}" if place.file else place.call
        if self.modes[number] in (SIGNAL, WAIT) and 0 <= channel < FIRST_QUEUE_CHANNEL:
            yield flag_name(channel)
        stop = self.starts[number + 1] if number + 1 < len(self) else self.end
        accesses = access_columns(self.index, np.arange(start, min(stop, start + 6)))
        for row, mode in enumerate(accesses["mode"]):
            count = math.prod(int(accesses[name][row]) for name in ("length", "count", "outerCount"))
            values = {
                "buffer": accesses["buffer"][row],
                "offset": accesses["offset"][row],
                "elements": element_count(count),
            }
            if mode == "read":
                yield tr("reads {elements} of {buffer}, from offset {offset:,}", **values)
            else:
                yield tr("writes {elements} of {buffer}, from offset {offset:,}", **values)


def _tint(colour: str) -> str:
    """Pale enough for the page's own text colour, on a light and on a dark page."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},0.42)"


def _arrow(start: tuple[float, float], end: tuple[float, float], colour: str, width: float) -> dict[str, object]:
    """From the side of one box to the side of another."""
    side = _HALF_WIDTH * float(np.sign(end[0] - start[0]))
    tail, head = (start[0] + side, end[0] - side) if side else (start[0] + _HALF_WIDTH, end[0] + _HALF_WIDTH)
    ends = {"ax": tail, "ay": start[1], "x": head, "y": end[1], "axref": "x", "ayref": "y"}
    return ends | {"text": "", "arrowcolor": colour, "arrowwidth": width, "arrowhead": 2}


def lanes(program: Program, first: int, selected: int | None = None) -> go.Figure:
    """A window of instructions, and the other end of any race in it. A click gives an instruction's position."""
    window = range(first, min(first + WINDOW, len(program)))
    if not window:
        return canvas.notice(tr("Core {core} runs no instruction.", core=program.core))
    races = [pair for pair in program.races() if pair[0] in window or pair[1] in window]
    racing = {number for pair in races for number in pair}
    numbers = sorted({*window, *racing})
    waits = {number: program.signal_for(number) for number in window if program.modes[number] == WAIT}
    used = {program.pipe(number) for number in (*numbers, *waits.values()) if number is not None}
    pipes = [pipe for pipe in _LANES if pipe in used] or ["S"]
    # An empty row stands for the instructions that are left out.
    rows = dict(zip(numbers, np.cumsum(np.minimum(np.diff(numbers, prepend=numbers[0]), 2)).tolist(), strict=True))

    def point(number: int) -> tuple[float, float]:
        pipe = program.pipe(number)
        return pipes.index(pipe) if pipe in pipes else (len(pipes) - 1) / 2, rows.get(number, -0.7)

    chosen = None if selected is None else program.number_at(selected)
    bars, labels = [], []
    for number in numbers:
        (x, y), pipe, place = point(number), program.pipe(number), program.trace.place_at(program.starts[number])
        half = _HALF_WIDTH if pipe in pipes else len(pipes) / 2 - 0.5 + _HALF_WIDTH
        is_flag = program.modes[number] in (SIGNAL, WAIT, BARRIER)
        is_faulty = number in racing or waits.get(number, 0) is None
        fill = (
            _tint(palette.MISSING) if is_faulty else palette.EMPTY if is_flag else _tint(_COLOURS.get(pipe, _COMPUTE))
        )
        hover = "<br>".join(map(html.escape, program.details(number)))
        bars.append((y, x - half, 2 * half, fill, 2 * (number == chosen), hover, [int(program.starts[number])]))
        labels.append((x, y, html.escape(f"{place.call} :{place.line}" if place.file else place.call)))
    ys, lefts, widths, fills, outlines, hovers, picks = zip(*bars, strict=True)
    height = 60 + _ROW_PIXELS * (ys[-1] + 1)
    figure = canvas.blank("", tr("instruction, in program order"), height, pick="record")
    marker = {"color": fills, "line": {"color": palette.SELECTED, "width": outlines}}
    figure.add_bar(
        orientation="h", y=ys, base=lefts, x=widths, width=0.86, marker=marker, hovertext=hovers, customdata=picks
    )
    figure.update_traces(hoverinfo="text")
    across, down, texts = zip(*labels, strict=True)
    figure.add_scatter(x=across, y=down, text=texts, mode="text", textfont={"size": 11}, hoverinfo="skip")
    arrows = [_arrow(point(signal), point(wait), _ARROW, 1.3) for wait, signal in waits.items() if signal is not None]
    for earlier, later in races:
        (x, y), tail = point(later), point(earlier)
        arrows.append(_arrow(tail, (x, y), palette.MISSING, 2.2))
        label = {"text": tr("race"), "bgcolor": palette.MISSING, "font": {"color": "#fff", "size": 11}}
        arrows.append(label | {"x": (x + tail[0]) / 2, "y": (y + tail[1]) / 2, "showarrow": False})
    figure.update_layout(annotations=arrows, barmode="overlay", showlegend=False, hovermode="closest")
    axis = {"ticks": "", "fixedrange": True}
    figure.layout.xaxis.update(
        axis, side="top", tickvals=list(range(len(pipes))), ticktext=pipes, range=[-0.5, len(pipes) - 0.5]
    )
    figure.layout.yaxis.update(axis, tickvals=ys, ticktext=[f"{one:,}" for one in numbers], range=[ys[-1] + 0.6, -0.8])
    return figure
