"""What makes a sparse_matmul tiling legal. The kernel itself checks none of it."""

from collections.abc import Iterator, Mapping

import numpy as np

from explorer.basics.arith import Column, ceil_div
from explorer.basics.messages import Message, Plural, sentences
from explorer.core.checking.formulas import at_block
from explorer.core.findings import Finding, illegal
from explorer.core.formula.table import Table
from explorer.cube import field_rules
from explorer.cube.problem import FRACTAL_ROWS
from explorer.hardware.chips import Hardware
from explorer.kernels.sparse_matmul.compression import STRIP
from explorer.kernels.sparse_matmul.fields import Problem, compressed_width
from explorer.kernels.sparse_matmul.schedule import COLUMN_FIRST
from explorer.kernels.sparse_matmul.tiling import Axis, ResolvedTiling

MAX_DEPTH = 65535


def shapes(problem: Problem, tiling: ResolvedTiling) -> Iterator[Finding]:
    if problem.Ka > MAX_DEPTH:
        message = Message(
            "Ka is {depth}, but the operator's API allows at most {limit}.", depth=problem.Ka, limit=MAX_DEPTH
        )
        yield Finding("field-range", message, field="Ka")
    needed = {"M": problem.M, "N": problem.N, "Ka": problem.Ka, "Kb": compressed_width(problem.Ka)}
    needed |= {"singleCoreK": problem.Ka, "weightScaleDim": problem.scale_count}
    yield from field_rules.agrees_with_problem(tiling, needed)


def grid(axis: Axis) -> Iterator[Finding]:
    yield from _block_size(axis)
    if axis.tile_size > axis.blocks:
        field = f"{axis.name}TileBlock"
        message = Message(
            "{field} is {size}, but y has only {blocks}. The first L2 tile always runs at its full size, so some of "
            "its base blocks are outside y.",
            field=field,
            size=axis.tile_size,
            blocks=_block_lines(axis),
        )
        yield illegal(field, message)
    if axis.tiles != (needed := ceil_div(axis.blocks, axis.tile_size)):
        yield _wrong_tile_count(axis, needed)


def _block_lines(axis: Axis) -> Message:
    if axis.name == "m":
        return Plural("{count} row of base blocks", "{count} rows of base blocks", axis.blocks)
    return Plural("{count} column of base blocks", "{count} columns of base blocks", axis.blocks)


def _block_size(axis: Axis) -> Iterator[Finding]:
    base_field, pitch_field = f"base{axis.name.upper()}", f"singleCore{axis.name.upper()}"
    yield from field_rules.whole_fractals(base_field, axis.base, FRACTAL_ROWS)
    if axis.pitch == axis.base:
        return
    if axis.name == "m":
        pitch = Plural("{count} row", "{count} rows", axis.pitch)
    else:
        pitch = Plural("{count} column", "{count} columns", axis.pitch)
    values = {"field": pitch_field, "pitch": pitch, "span": f"{base_field} = {axis.base}"}
    if axis.pitch > axis.base:
        message = Message(
            "The distance between base blocks is {field} = {pitch}, but their size is {span}, so they leave gaps.",
            **values,
        )
    else:
        message = Message(
            "The distance between base blocks is {field} = {pitch}, but their size is {span}, so they overlap.",
            **values,
        )
    yield illegal(pitch_field, message)


def _wrong_tile_count(axis: Axis, needed: int) -> Finding:
    field, last = f"{axis.name}TileCntL2", axis.last_tile
    fault = Message(
        "{field} is {count}, but should be {needed}, because y has {blocks} and an L2 tile has {size}.",
        field=field,
        count=axis.tiles,
        blocks=_block_lines(axis),
        size=axis.tile_size,
        needed=needed,
    )
    if 2 <= axis.tiles < needed:
        effect = Message("This is harmless, because the last L2 tile grows to {size}.", size=last)
        return illegal(field, sentences(fault, effect), "warning")
    if axis.tiles == 0:
        effect = Message("The first L2 tile keeps its size, and no other L2 tile runs.")
    elif axis.tiles < needed and axis.name == "m":
        effect = Message("The first L2 tile keeps its size, so some rows are never computed.")
    elif axis.tiles < needed:
        effect = Message("The first L2 tile keeps its size, so some columns are never computed.")
    elif last < 0:
        effect = Message(
            "The size of the last L2 tile is {size}, which wraps around to a large unsigned value on the device. Its "
            "base blocks are not listed.",
            size=last,
        )
    else:
        effect = Message("The last L2 tile is empty, so no base block gets the tail size.")
    return illegal(field, sentences(fault, effect))


def cores(tiling: ResolvedTiling, hardware: Hardware, given: Mapping[str, int]) -> Iterator[Finding]:
    available, remark = hardware.cubeCores, Message("The base blocks of the other cores are never computed.")
    yield from field_rules.cores_exist(tiling.usedCoreNum, "cubeCores", available, remark)
    if tiling.calOrder > COLUMN_FIRST:
        message = Message(
            "calOrder is {order}, but must be 0, 1 or 2. In each L2 tile, a core computes its first base block "
            "repeatedly.",
            order=tiling.calOrder,
        )
        yield illegal("calOrder", message)
    if available < tiling.mTileBlock and not given.keys() & {"mTileBlock", "nTileBlock", "nTileCntL2"}:
        message = Message(
            "With cubeCores = {available}, the vendor's host tiler gives nTileBlock = 0 and fails. This plan uses 1.",
            available=available,
        )
        yield illegal("nTileBlock", message, "warning")


def cube_buffers(tiling: ResolvedTiling) -> Iterator[Finding]:
    # A fractal of the compressed weight covers two strips of x.
    yield from field_rules.whole_fractals("baseK", tiling.baseK, 2 * STRIP)
    for name, value in (("stepM", tiling.stepM), ("stepN", tiling.stepN)):
        if value != 1:
            yield illegal(name, Message("{name} is {value}, but this kernel supports only 1.", name=name, value=value))
    x_step, weight_step = tiling.stepKa, tiling.stepKb
    yield from field_rules.l0_buffer_counts(tiling)
    yield from field_rules.l1_depth("depthA1", tiling.depthA1, "stepKa", x_step)
    yield from field_rules.l1_depth("depthB1", tiling.depthB1, "stepKb", weight_step)
    if x_step % weight_step and weight_step % x_step:
        message = Message("One of stepKa ({a}) and stepKb ({b}) must divide the other.", a=x_step, b=weight_step)
        yield illegal("stepKa", message)


def vector_buffers(tiling: ResolvedTiling) -> Iterator[Finding]:
    if tiling.ubCalcN < tiling.baseN:
        message = Message(
            "ubCalcN is {columns}, but must be at least baseN = {width}, the width of a chunk.",
            columns=tiling.ubCalcN,
            width=tiling.baseN,
        )
        yield illegal("ubCalcN", message)
    if tiling.needUbBuffer < (needed := 4 * tiling.ubCalcN * max(tiling.ubCalcM, 2)):
        message = Message(
            "needUbBuffer is {size} bytes, but dequantisation needs {needed} bytes.",
            size=tiling.needUbBuffer,
            needed=needed,
        )
        yield illegal("needUbBuffer", message)


def workspace_slots(table: Table) -> Iterator[Finding]:
    """Two blocks may share workspace only on one core, and at least two steps apart."""
    core, start = table["core"], table["offsetWorkspace"]
    end = start + np.maximum(table["singleCoreM"], 0) * np.maximum(table["singleCoreN"], 0)
    used = start < end
    follows = (core[1:] == core[:-1]) & used[1:] & used[:-1] & (start[1:] < end[:-1]) & (start[:-1] < end[1:])
    pairs = [(row, row + 1) for row in np.flatnonzero(follows)[:1]]
    earlier, later = _clashes_between_cores(core, start, end)
    pairs += zip(earlier[:1], later[:1], strict=True)
    if pairs:
        first, second = min(pairs, key=lambda pair: start[list(pair)].max())
        message = Message(
            "The workspace elements {first} ({first_place}) and {second} ({second_place}) overlap, and both ranges "
            "can be in use at the same time.",
            first=f"{start[first]}..{end[first] - 1}",
            first_place=table.place(first),
            second=f"{start[second]}..{end[second] - 1}",
            second_place=table.place(second),
        )
        yield at_block(
            "buffer-overlap",
            table,
            second,
            message,
            count=int(follows.sum()) + len(later),
            buffer="workspace",
            field="offsetWorkspace",
            address=int(max(start[first], start[second])),
        )


def _clashes_between_cores(core: Column, start: Column, end: Column) -> tuple[Column, Column]:
    """Pairs of rows on different cores whose ranges overlap, in the order of the second one's start."""
    firsts = np.unique(core.searchsorted(np.arange(core[-1] + 1)))
    if (np.maximum.reduceat(end, firsts)[:-1] <= np.minimum.reduceat(start, firsts)[1:]).all():
        return core[:0], core[:0]  # each core stays below the next one, so there is no need to sort
    # In order of start, the first clash between cores is with the block that reaches furthest so far.
    rows = np.flatnonzero(start < end)
    rows = rows[np.argsort(start[rows], kind="stable")]
    reach = np.maximum.accumulate(end[rows])
    furthest = rows[np.maximum.accumulate(np.where(end[rows] == reach, np.arange(len(rows)), 0))]
    clashes = (start[rows[1:]] < reach[:-1]) & (core[rows[1:]] != core[furthest[:-1]])
    return furthest[:-1][clashes], rows[1:][clashes]
