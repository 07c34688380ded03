"""Pictures of cube_matmul: one share and its blocks, and what L1 holds and reloads."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go

from explorer.basics.arith import ceil_div
from explorer.basics.messages import Message, tr
from explorer.cube.operands import Operand
from explorer.kernels.cube_matmul.definition import CubeMatmul
from explorer.kernels.cube_matmul.formulas import COLUMNS, holds_groups
from explorer.views import canvas, palette
from explorer.views.assignment import block_map
from explorer.views.grid import Window

SHARE_BORDERS: dict[str, str] = {Message("share border"): "(batchIndex * mCnt + mCoreIndex) * nCnt + nCoreIndex"}
_FETCHED, _REUSED, _WAITING = (
    Message("loaded in this step"),
    Message("already in L1"),
    Message("in L1 for other base blocks"),
)
_COLOURS = {_FETCHED: palette.WRITE, _REUSED: palette.READ, _WAITING: palette.FINE}
_MOST_STEPS = 200
_MOST_LINES = 64


def share_span(matmul: CubeMatmul, operand: Operand, row: int) -> tuple[int, int]:
    """Where the share of a block starts and ends along an operand's own side."""
    start = int(matmul.table[COLUMNS[operand.name].share_index][row]) * operand.share
    return start, min(start + operand.share, operand.side)


def share_map(matmul: CubeMatmul, row: int, height: int = 420) -> go.Figure:
    """The blocks of one share, numbered in the order in which its core takes them."""
    (top, bottom), (left, right) = (share_span(matmul, operand, row) for operand in matmul.operands)
    above = int(matmul.table["batchIndex"][row]) * matmul.product.M
    return block_map(
        matmul.log, "step", zoom=Window(above + top, above + bottom, left, right), selected=row, height=height
    )


def l1_contents(matmul: CubeMatmul, operand: Operand, row: int) -> Iterator[tuple[Message, int, int, int, int]]:
    """The parts of a share's operand in L1 during one block: a state, a range of its blocks, and a range of K."""
    table, depth = matmul.table, matmul.product.K
    index, kept = (int(table[name][row]) for name in (COLUMNS[operand.name].block, COLUMNS[operand.name].kept))
    kept = min(max(kept, 0), depth)
    start, stop = share_span(matmul, operand, row)
    first = index - index % operand.step
    end = min(first + operand.step, ceil_div(stop - start, operand.base))
    if holds_groups(operand):
        yield _WAITING if kept else _FETCHED, first, end, 0, depth
    elif matmul.product.template == "Norm" and operand.is_outer:
        is_first_pass = table["nBlock" if operand.name == "a" else "mBlock"][row] == 0
        whole, rest = divmod(operand.cached_pieces, operand.slices)
        loaded = index if is_first_pass else end
        yield _WAITING, first, min(first + whole, loaded), 0, depth
        yield _WAITING, first + whole, min(first + whole + 1, loaded), 0, rest * operand.base_k
    yield _REUSED, index, index + 1, 0, kept
    yield _FETCHED, index, index + 1, kept, depth


def l1_map(matmul: CubeMatmul, operand: Operand, row: int) -> go.Figure:
    """A share's part of one operand, with its own side down and K across."""
    (start, stop), depth = share_span(matmul, operand, row), matmul.product.K
    title = tr("The part of {name} that this share uses", name=operand.name)
    axes = tr("{side}, in elements", side=operand.names.side), tr("K, in elements")
    figure = canvas.picture(Window(start, stop, 0, depth), axes, 300, title, zoom=False)
    figure.layout.plot_bgcolor = palette.EMPTY
    named = set()
    for state, first, end, left, right in l1_contents(matmul, operand, row):
        top, bottom = start + first * operand.base, min(start + end * operand.base, stop)
        if top < bottom and left < right:
            x, y = np.array([left, right, right, left]) - 0.5, np.array([top, top, bottom, bottom]) - 0.5
            style = {"fill": "toself", "fillcolor": _COLOURS[state], "mode": "none", "hoverinfo": "skip"}
            canvas.add_trace(figure, "scatter", x=x, y=y, name=state.render(), showlegend=state not in named, **style)
            named.add(state)
    line = {"color": palette.RULE, "width": 1}
    if operand.slices <= _MOST_LINES:
        cuts = np.arange(operand.base_k, depth, operand.base_k)
        canvas.add_paths(figure, [cuts, cuts], [np.full_like(cuts, start), np.full_like(cuts, stop)], line=line)
    if stop - start <= _MOST_LINES * operand.base:
        cuts = np.arange(start + operand.base, stop, operand.base)
        canvas.add_paths(figure, [np.zeros_like(cuts), np.full_like(cuts, depth)], [cuts, cuts], line=line)
    return figure


def reload_chart(matmul: CubeMatmul, row: int) -> go.Figure:
    """The bytes that each step of a block's core fetches. A long run of steps is cut to those near the block."""
    table = matmul.table
    core, step = table.block_at(row)
    first, end = table["core"].searchsorted([core, core + 1]).tolist()
    first = max(first, min(row - _MOST_STEPS // 2, end - _MOST_STEPS))
    rows = slice(first, min(first + _MOST_STEPS, end))
    steps = table["step"][rows]
    figure = canvas.blank(tr("step on core {core}", core=core), tr("bytes loaded from GM"), 280, pick="block")
    blocks = np.column_stack([np.full_like(steps, core), steps])
    hover = canvas.block_hover() + "<br>" + tr("{count} bytes", count="%{y:,d}")
    for operand, colour in zip(matmul.operands, (palette.core_colour(3), palette.core_colour(10)), strict=True):
        fetched = table[COLUMNS[operand.name].load][rows] * float(matmul.product.element_bytes)
        style = {"marker": {"color": colour}, "customdata": blocks, "hovertemplate": hover}
        canvas.add_trace(figure, "bar", x=steps, y=fetched, name=operand.name, **style)
    canvas.set_layout(figure, barmode="stack", xaxis={"dtick": ceil_div(len(steps), 25)}, yaxis={"tickformat": ",d"})
    outline = {"color": palette.SELECTED, "width": 2}
    return figure.add_shape(type="rect", x0=step - 0.5, x1=step + 0.5, y0=0, y1=1, yref="paper", line=outline)


def pictures(matmul: CubeMatmul) -> dict[str, go.Figure]:
    return {
        tr("Base blocks of the first share"): share_map(matmul, 0),
        tr("Loads from GM on core 0"): reload_chart(matmul, 0),
    }
