"""What makes a sparse_matmul tiling legal. The kernel itself checks none of it."""

from collections.abc import Iterator, Mapping

import numpy as np

from explorer.basics.arith import ceil_div
from explorer.core.checking.formulas import at_block
from explorer.core.findings import Finding, illegal
from explorer.core.formula.table import Table
from explorer.hardware.chips import Hardware
from explorer.kernels.sparse_matmul.fields import Problem, compressed_width
from explorer.kernels.sparse_matmul.schedule import COLUMN_FIRST, last_tile

MAX_DEPTH = 65535
Fields = Mapping[str, int]


def shapes(problem: Problem, tiling: Fields) -> Iterator[Finding]:
    if problem.Ka > MAX_DEPTH:
        yield Finding("field-range", f"Ka is {problem.Ka}; the operator's API takes at most {MAX_DEPTH}.", field="Ka")
    expected = {"M": problem.M, "N": problem.N, "Ka": problem.Ka, "Kb": compressed_width(problem.Ka)}
    for name, value in (expected | {"singleCoreK": problem.Ka, "weightScaleDim": problem.scale_count}).items():
        if tiling[name] != value:
            yield illegal(name, f"The tiling has {name} = {tiling[name]}, but the tensors call for {value}.")


def grid(tiling: Fields, axis: str, lines: str) -> Iterator[Finding]:
    """`axis` is 'm' or 'n', and `lines` is 'rows' or 'columns'."""
    base_name, pitch_name = f"base{axis.upper()}", f"singleCore{axis.upper()}"
    base, pitch = tiling[base_name], tiling[pitch_name]
    size, count, total = (tiling[f"{axis}{name}"] for name in ("TileBlock", "TileCntL2", "TotalCnt"))
    if base % 16:
        yield illegal(base_name, f"{base_name} is {base}, not a multiple of 16, so blocks cut through fractals.")
    if pitch != base:
        effect = "leave gaps" if pitch > base else "overlap"
        message = f"Blocks start {pitch_name} = {pitch} {lines} apart but span {base_name} = {base}, so they {effect}."
        yield illegal(pitch_name, message)
    if size > total:
        message = f"{axis}TileBlock is {size}, but y has only {total} block {lines}. The first L2 tile always runs "
        yield illegal(f"{axis}TileBlock", f"{message}at full size, so it has blocks outside y.")
    needed, last = ceil_div(total, size), last_tile(tiling, axis)
    if count == needed:
        return
    message = f"{axis}TileCntL2 is {count}, but {total} block {lines} in L2 tiles of {size} need {needed}. "
    if 2 <= count < needed:
        yield illegal(f"{axis}TileCntL2", f"{message}This is harmless: the last tile grows to {last}.", "warning")
        return
    if count < needed:
        message += "The first tile keeps its size, and " + ("no other runs." if count == 0 else f"leaves {lines} out.")
    elif last < 0:
        message += f"The last tile's size, {last}, wraps round as unsigned on the device; its blocks are not listed."
    else:
        message += "The last tile is empty, so no block gets the tail size."
    yield illegal(f"{axis}TileCntL2", message)


def cores(tiling: Fields, hardware: Hardware, given: Fields) -> Iterator[Finding]:
    used, available = tiling["usedCoreNum"], hardware.cubeCores
    if used > available:
        message = f"usedCoreNum is {used}, but there are {available} cube cores: the others' blocks are lost."
        yield illegal("usedCoreNum", message)
    if tiling["calOrder"] > COLUMN_FIRST:
        message = f"calOrder is {tiling['calOrder']}, not 0, 1 or 2, so a core repeats its first block of each L2 tile."
        yield illegal("calOrder", message)
    if available < tiling["mTileBlock"] and not given.keys() & {"mTileBlock", "nTileBlock", "nTileCntL2"}:
        message = f"With {available} cube cores the vendor's tiler gives nTileBlock = 0 and fails; 1 is used here."
        yield illegal("nTileBlock", message, "warning")


def pipeline(tiling: Fields) -> Iterator[Finding]:
    if tiling["baseK"] % 64:
        yield illegal("baseK", f"baseK is {tiling['baseK']}, not a multiple of 64, so pieces cut through fractals.")
    allowed: dict[str, tuple[int, ...]] = {"stepM": (1,), "stepN": (1,)}
    allowed |= dict.fromkeys(("dbL0A", "dbL0B", "dbL0C"), (1, 2))
    allowed |= {f"depth{side}1": (tiling[step], 2 * tiling[step]) for side, step in (("A", "stepKa"), ("B", "stepKb"))}
    for name, values in allowed.items():
        if tiling[name] not in values:
            yield illegal(name, f"{name} is {tiling[name]}; the cube's queues need {' or '.join(map(str, values))}.")
    x_step, weight_step = tiling["stepKa"], tiling["stepKb"]
    if x_step % weight_step and weight_step % x_step:
        yield illegal("stepKa", f"One of stepKa ({x_step}) and stepKb ({weight_step}) must divide the other.")
    if tiling["ubCalcN"] < tiling["baseN"]:
        yield illegal("ubCalcN", f"ubCalcN is {tiling['ubCalcN']}, but a chunk is baseN = {tiling['baseN']} wide.")
    scratch = 4 * tiling["ubCalcN"] * max(tiling["ubCalcM"], 2)
    if tiling["needUbBuffer"] < scratch:
        yield illegal("needUbBuffer", f"needUbBuffer is {tiling['needUbBuffer']} bytes; dequantising needs {scratch}.")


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
        spans = [f"{start[row]}..{end[row] - 1} at {table.place(row)}" for row in (first, second)]
        message = f"Workspace elements {spans[0]} and {spans[1]} overlap, and both can be in use at the same time."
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
