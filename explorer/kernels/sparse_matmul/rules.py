"""What makes a sparse_matmul tiling legal. The kernel itself checks none of it."""

from collections.abc import Iterator, Mapping

import numpy as np

from explorer.basics.arith import ceil_div
from explorer.basics.messages import Message, Plural, sentences
from explorer.core.checking.formulas import at_block
from explorer.core.findings import Finding, illegal
from explorer.core.formula.table import Table
from explorer.hardware.chips import Hardware
from explorer.kernels.sparse_matmul.fields import Problem, compressed_width
from explorer.kernels.sparse_matmul.schedule import COLUMN_FIRST
from explorer.kernels.sparse_matmul.tiling import Axis, ResolvedTiling

MAX_DEPTH = 65535


def shapes(problem: Problem, tiling: ResolvedTiling) -> Iterator[Finding]:
    if problem.Ka > MAX_DEPTH:
        message = Message("Ka is {depth}; the operator's API takes at most {limit}.", depth=problem.Ka, limit=MAX_DEPTH)
        yield Finding("field-range", message, field="Ka")
    for name, value, wanted in (
        ("M", tiling.M, problem.M),
        ("N", tiling.N, problem.N),
        ("Ka", tiling.Ka, problem.Ka),
        ("Kb", tiling.Kb, compressed_width(problem.Ka)),
        ("singleCoreK", tiling.singleCoreK, problem.Ka),
        ("weightScaleDim", tiling.weightScaleDim, problem.scale_count),
    ):
        if value != wanted:
            message = Message(
                "The tiling has {name} = {value}, but the tensors call for {wanted}.",
                name=name,
                value=value,
                wanted=wanted,
            )
            yield illegal(name, message)


def grid(axis: Axis) -> Iterator[Finding]:
    yield from _block_size(axis)
    if axis.tile_size > axis.blocks:
        field = f"{axis.name}TileBlock"
        message = Message(
            "{field} is {size}, but y has only {blocks}. "
            "The first L2 tile always runs at full size, so it has blocks outside y.",
            field=field,
            size=axis.tile_size,
            blocks=_block_lines(axis),
        )
        yield illegal(field, message)
    if axis.tiles != (needed := ceil_div(axis.blocks, axis.tile_size)):
        yield _wrong_tile_count(axis, needed)


def _block_lines(axis: Axis) -> Message:
    if axis.name == "m":
        return Plural("{count} block row", "{count} block rows", axis.blocks)
    return Plural("{count} block column", "{count} block columns", axis.blocks)


def _block_size(axis: Axis) -> Iterator[Finding]:
    base_field, pitch_field = f"base{axis.name.upper()}", f"singleCore{axis.name.upper()}"
    if axis.base % 16:
        message = Message(
            "{field} is {base}, not a multiple of 16, so blocks cut through fractals.", field=base_field, base=axis.base
        )
        yield illegal(base_field, message)
    if axis.pitch == axis.base:
        return
    if axis.name == "m":
        pitch = Plural("{count} row", "{count} rows", axis.pitch)
    else:
        pitch = Plural("{count} column", "{count} columns", axis.pitch)
    values = {"field": pitch_field, "pitch": pitch, "span": f"{base_field} = {axis.base}"}
    if axis.pitch > axis.base:
        message = Message("Blocks start {field} = {pitch} apart but span {span}, so they leave gaps.", **values)
    else:
        message = Message("Blocks start {field} = {pitch} apart but span {span}, so they overlap.", **values)
    yield illegal(pitch_field, message)


def _wrong_tile_count(axis: Axis, needed: int) -> Finding:
    field, last = f"{axis.name}TileCntL2", axis.last_tile
    fault = Message(
        "{field} is {count}, but {blocks} in L2 tiles of {size} need {needed}.",
        field=field,
        count=axis.tiles,
        blocks=_block_lines(axis),
        size=axis.tile_size,
        needed=needed,
    )
    if 2 <= axis.tiles < needed:
        effect = Message("This is harmless: the last tile grows to {size}.", size=last)
        return illegal(field, sentences(fault, effect), "warning")
    if axis.tiles == 0:
        effect = Message("The first tile keeps its size, and no other runs.")
    elif axis.tiles < needed and axis.name == "m":
        effect = Message("The first tile keeps its size, and leaves rows out.")
    elif axis.tiles < needed:
        effect = Message("The first tile keeps its size, and leaves columns out.")
    elif last < 0:
        effect = Message(
            "The last tile's size, {size}, wraps round as unsigned on the device; its blocks are not listed.", size=last
        )
    else:
        effect = Message("The last tile is empty, so no block gets the tail size.")
    return illegal(field, sentences(fault, effect))


def cores(tiling: ResolvedTiling, hardware: Hardware, given: Mapping[str, int]) -> Iterator[Finding]:
    used, available = tiling.usedCoreNum, hardware.cubeCores
    if used > available:
        message = Message(
            "usedCoreNum is {used}, but there are {available} cube cores: the others' blocks are lost.",
            used=used,
            available=available,
        )
        yield illegal("usedCoreNum", message)
    if tiling.calOrder > COLUMN_FIRST:
        message = Message(
            "calOrder is {order}, not 0, 1 or 2, so a core repeats its first block of each L2 tile.",
            order=tiling.calOrder,
        )
        yield illegal("calOrder", message)
    if available < tiling.mTileBlock and not given.keys() & {"mTileBlock", "nTileBlock", "nTileCntL2"}:
        message = Message(
            "With {available} cube cores the vendor's tiler gives nTileBlock = 0 and fails; 1 is used here.",
            available=available,
        )
        yield illegal("nTileBlock", message, "warning")


def cube_buffers(tiling: ResolvedTiling) -> Iterator[Finding]:
    if tiling.baseK % 64:
        message = Message("baseK is {depth}, not a multiple of 64, so pieces cut through fractals.", depth=tiling.baseK)
        yield illegal("baseK", message)
    for name, value in (("stepM", tiling.stepM), ("stepN", tiling.stepN)):
        if value != 1:
            yield illegal(name, Message("{name} is {value}; the cube's queues need 1.", name=name, value=value))
    x_step, weight_step = tiling.stepKa, tiling.stepKb
    for name, value, single in (
        ("dbL0A", tiling.dbL0A, 1),
        ("dbL0B", tiling.dbL0B, 1),
        ("dbL0C", tiling.dbL0C, 1),
        ("depthA1", tiling.depthA1, x_step),
        ("depthB1", tiling.depthB1, weight_step),
    ):
        if value not in (single, 2 * single):
            message = Message(
                "{name} is {value}; the cube's queues need {single} or {double}.",
                name=name,
                value=value,
                single=single,
                double=2 * single,
            )
            yield illegal(name, message)
    if x_step % weight_step and weight_step % x_step:
        message = Message("One of stepKa ({a}) and stepKb ({b}) must divide the other.", a=x_step, b=weight_step)
        yield illegal("stepKa", message)


def vector_buffers(tiling: ResolvedTiling) -> Iterator[Finding]:
    if tiling.ubCalcN < tiling.baseN:
        message = Message(
            "ubCalcN is {columns}, but a chunk is baseN = {width} wide.", columns=tiling.ubCalcN, width=tiling.baseN
        )
        yield illegal("ubCalcN", message)
    if tiling.needUbBuffer < (needed := 4 * tiling.ubCalcN * max(tiling.ubCalcM, 2)):
        message = Message(
            "needUbBuffer is {size} bytes; dequantising needs {needed}.", size=tiling.needUbBuffer, needed=needed
        )
        yield illegal("needUbBuffer", message)


def workspace_slots(table: Table) -> Iterator[Finding]:
    """Two blocks may share workspace only on one core, and at least two steps apart."""
    core, start = table["core"], table["offsetWorkspace"]
    end = start + np.maximum(table["singleCoreM"], 0) * np.maximum(table["singleCoreN"], 0)
    used = start < end
    follows = (core[1:] == core[:-1]) & used[1:] & used[:-1] & (start[1:] < end[:-1]) & (start[:-1] < end[1:])
    pairs = [(row, row + 1) for row in np.flatnonzero(follows)[:1]]

    # In order of start, the first clash between cores is with the block that reaches furthest so far.
    rows = np.flatnonzero(used)
    rows = rows[np.argsort(start[rows], kind="stable")]
    reach = np.maximum.accumulate(end[rows])
    furthest = rows[np.maximum.accumulate(np.where(end[rows] == reach, np.arange(len(rows)), 0))]
    clashes = (start[rows[1:]] < reach[:-1]) & (core[rows[1:]] != core[furthest[:-1]])
    pairs += [(furthest[position], rows[position + 1]) for position in np.flatnonzero(clashes)[:1]]
    if pairs:
        first, second = min(pairs, key=lambda pair: start[list(pair)].max())
        message = Message(
            "Workspace elements {first} at {first_place} and {second} at {second_place} overlap, "
            "and both can be in use at the same time.",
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
            count=int(follows.sum() + clashes.sum()),
            buffer="workspace",
            field="offsetWorkspace",
            address=int(max(start[first], start[second])),
        )
