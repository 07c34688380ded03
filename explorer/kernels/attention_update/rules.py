"""What makes an attention_update tiling legal, and how its data must lie in UB. The kernel checks none of it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from explorer.basics.arith import Mask, ceil_div
from explorer.basics.errors import counted
from explorer.core.accesses.buffers import Buffer
from explorer.core.checking.formulas import at_block
from explorer.core.findings import Finding, Kind, illegal
from explorer.core.formula.table import Table
from explorer.hardware.chips import Hardware
from explorer.kernels.attention_update.fields import EMPTY_KEY, UB_BLOCK_BYTES, WITH_LSE_KEY, WITHOUT_LSE_KEY, Problem
from explorer.kernels.attention_update.tiler import Fields, cores_needed, pass_sizes

_KEY_EFFECTS = {
    EMPTY_KEY: "That kernel does no work.",
    WITHOUT_LSE_KEY: "That kernel writes out but no merged lse.",
    WITH_LSE_KEY: "That kernel writes out and a merged lse.",
}
_WRAPS = " Below zero it wraps round as unsigned on the device; those passes are not listed."


def shapes(problem: Problem, tiling: Fields) -> Iterator[Finding]:
    for name, value in (("sp", problem.sp), ("d", problem.d)):
        if tiling[name] != value:
            yield illegal(name, f"The tiling has {name} = {tiling[name]}, but the tensors call for {value}.")
    if (key := tiling["tilingKey"]) != problem.tiling_key:
        effect = _KEY_EFFECTS.get(key, "No kernel modelled here has that key, so no block is listed.")
        yield illegal("tilingKey", f"tilingKey is {key}, but this problem calls for {problem.tiling_key}. {effect}")


def cores(problem: Problem, tiling: Fields, hardware: Hardware) -> Iterator[Finding]:
    used, share, last = tiling["usedCoreNum"], tiling["perCoreCount"], tiling["lastCoreCount"]
    if used > hardware.vectorCores:
        yield illegal("usedCoreNum", f"usedCoreNum is {used}, but there are {hardware.vectorCores} vector cores.")
    if problem.bsh and not share:
        yield illegal("perCoreCount", "perCoreCount is 0, so every core starts at row 0.")
    elif used != (needed := cores_needed(problem.bsh, share)):
        message = f"usedCoreNum is {used}, but {counted(problem.bsh, 'row')} in shares of {share} need {needed}. "
        yield illegal("usedCoreNum", f"{message}lastCoreCount is {last}.{_WRAPS if last < 0 else ''}")
    if last != (left := problem.bsh - (used - 1) * share):
        message = f"lastCoreCount is {last}, but the other cores leave {problem.bsh} - {used - 1} × {share} = {left}."
        yield illegal("lastCoreCount", message + (_WRAPS if last < 0 else ""))


def loops(tiling: Fields) -> Iterator[Finding]:
    outer, inner = tiling["perCorePerLoopCount"], tiling["bshInLoop"]
    if inner > outer:
        message = f"bshInLoop is {inner}, more than the perCorePerLoopCount = {outer} rows that have weights."
        yield illegal("bshInLoop", f"{message} The kernel cuts it down to that.")
    for core in ("perCore", "lastCore"):
        rows, passes, last = (tiling[f"{core}{name}"] for name in ("Count", "Loops", "LastLoopCount"))
        wraps = _WRAPS if last < 0 else ""
        if passes != (needed := max(ceil_div(rows, outer), 0)):
            message = f"{core}Loops is {passes}, but {counted(rows, 'row')} in passes of {outer} need {needed}. "
            yield illegal(f"{core}Loops", f"{message}{core}LastLoopCount is {last}.{wraps}")
        if last != (left := rows - (passes - 1) * outer):
            message = f"{core}LastLoopCount is {last}, but the earlier passes leave {rows} - {passes - 1} × {outer} = "
            excess = f"{counted(abs(last - left), 'row')} too {'many' if last > left else 'few'}"
            yield illegal(f"{core}LastLoopCount", f"{message}{left}: {excess}.{wraps}")


def has_host_pass_sizes(problem: Problem, tiling: Fields, hardware: Hardware) -> bool:
    sizes = pass_sizes(problem.sp, problem.d, problem.dtype, hardware.ubSize)
    names = ("perCorePerLoopCount", "bshInLoop", "sp", "d", "tilingKey")
    return [tiling[name] for name in names] == [*sizes, problem.sp, problem.d, problem.tiling_key]


class Pitch(NamedTuple):
    """Column `name` sets apart the pieces of a UB buffer, each `length` long, in the blocks where `applies`."""

    name: str
    buffer: str
    piece: str
    length: str
    applies: str

    def misaligned(self, table: Table, buffers: Mapping[str, Buffer]) -> Mask:
        per_block = UB_BLOCK_BYTES // buffers[self.buffer].dtype.size
        return (table.evaluate(self.applies) != 0) & (table[self.name] % per_block != 0)


LSE_PARTS = Pitch("bshAlignNum", "lseUb", "part", "perLoopCount", "sp > 1 && perLoopCount > 0 && bshInLoopCount == 0")
GO_PARTS = Pitch("goAlignNum", "goUb", "part", "bshInLoopNum * AlignUp(d, goBlockNum)", "sp > 1 && bshInLoopNum > 0")
GO_ROWS = Pitch("dAlignNum", "goUb", "row", "d", "bshInLoopNum > 1")


def ub_pitches(table: Table, buffers: Mapping[str, Buffer]) -> Iterator[Finding]:
    """Every part and row is a copy or load of its own, so each must start on 32 bytes and clear of the one before."""
    for pitch in (LSE_PARTS, GO_PARTS, GO_ROWS):
        values, lengths = table[pitch.name], table.evaluate(pitch.length)
        overlapping = (table.evaluate(pitch.applies) != 0) & (values >= 0) & (values < lengths)
        faults: dict[Kind, Mask] = {"misaligned": pitch.misaligned(table, buffers), "buffer-overlap": overlapping}
        for kind, faulty in faults.items():
            if not faulty.any():
                continue
            row, count = int(faulty.argmax()), int(faulty.sum())
            start = int(values[row])
            if kind == "misaligned":
                fault = f"byte {start * buffers[pitch.buffer].dtype.size}, not on a multiple of {UB_BLOCK_BYTES}"
            else:
                fault = f"element {start}, inside the {lengths[row]} elements of {pitch.piece} 0"
            message = (
                f"In {counted(count, 'block')}, first at {table.place(row)}, {pitch.piece} 1 of {pitch.buffer} starts at "
                f"{fault}. {pitch.name} = {table.explain(pitch.name, row)}."
            )
            yield at_block(kind, table, row, message, count=count, buffer=pitch.buffer, field=pitch.name, address=start)


def weight_reads(table: Table) -> Iterator[Finding]:
    """An inner pass may use only the weights that its outer pass computed."""
    start, rows, computed = table["lseUbOffset"], table["bshInLoopNum"], table["perLoopCount"]
    faulty = (rows > 0) & (start > computed - rows)
    if faulty.any():
        row, count = int(faulty.argmax()), int(faulty.sum())
        first, last = int(start[row]), int(start[row]) + int(rows[row]) - 1
        message = (
            f"In {counted(count, 'block')}, first at {table.place(row)}, the inner pass reads weights {first}..{last} of "
            f"each part, but its outer pass computed {computed[row]}. "
            f"lseUbOffset = {table.explain('lseUbOffset', row)}."
        )
        address = max(first, int(computed[row]))
        yield at_block(
            "uninitialised-read",
            table,
            row,
            message,
            count=count,
            buffer="weightUb",
            field="lseUbOffset",
            address=address,
        )
