"""What makes an attention_update tiling legal, and how its data must lie in UB. The kernel checks none of it."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from explorer.basics.arith import Mask
from explorer.basics.messages import Message, sentences
from explorer.basics.quantities import TILE, row_count
from explorer.core.accesses.buffers import Buffer
from explorer.core.checking.formulas import at_block
from explorer.core.findings import Finding, Kind, illegal
from explorer.core.formula.table import Table
from explorer.hardware.chips import Hardware
from explorer.kernels.attention_update.fields import EMPTY_KEY, UB_BLOCK_BYTES, WITH_LSE_KEY, WITHOUT_LSE_KEY, Problem
from explorer.kernels.attention_update.tiler import cores_needed, pass_sizes, passes_needed
from explorer.kernels.attention_update.tiling import CoreShare, ResolvedTiling

_KEY_EFFECTS = {
    EMPTY_KEY: Message("That kernel does no work."),
    WITHOUT_LSE_KEY: Message("That kernel writes out, but not the merged lse."),
    WITH_LSE_KEY: Message("That kernel writes out and the merged lse."),
}
_UNKNOWN_KEY = Message("No kernel that is modelled here has this key, so no tile is listed.")
_WRAPS = Message("On the device, a negative value wraps around to a large unsigned one. Those passes are not listed.")


def shapes(problem: Problem, tiling: ResolvedTiling) -> Iterator[Finding]:
    for name, value, wanted in (("sp", tiling.sp, problem.sp), ("d", tiling.d, problem.d)):
        if value != wanted:
            message = Message(
                "The tiling has {name} = {value}, but the tensors require {wanted}.",
                name=name,
                value=value,
                wanted=wanted,
            )
            yield illegal(name, message)
    if (key := tiling.tilingKey) != problem.tiling_key:
        fault = Message("tilingKey is {key}, but this problem requires {wanted}.", key=key, wanted=problem.tiling_key)
        yield illegal("tilingKey", sentences(fault, _KEY_EFFECTS.get(key, _UNKNOWN_KEY)))


def cores(problem: Problem, tiling: ResolvedTiling, hardware: Hardware) -> Iterator[Finding]:
    used, share, last = tiling.usedCoreNum, tiling.perCoreCount, tiling.lastCoreCount
    wraps = _WRAPS if last < 0 else None
    if used > hardware.vectorCores:
        message = Message(
            "usedCoreNum is {used}, but there are {available} vector cores.", used=used, available=hardware.vectorCores
        )
        yield illegal("usedCoreNum", message)
    if problem.bsh and not share:
        yield illegal("perCoreCount", Message("perCoreCount is 0, so every core starts at row 0."))
    elif used != (needed := cores_needed(problem.bsh, share)):
        fault = Message(
            "usedCoreNum is {used}, but {rows} at {share} per core need {needed}. lastCoreCount is {last}.",
            used=used,
            rows=row_count(problem.bsh),
            share=share,
            needed=needed,
            last=last,
        )
        yield illegal("usedCoreNum", sentences(fault, wraps))
    if last != (left := problem.bsh - (used - 1) * share):
        working = f"{problem.bsh} - {used - 1} × {share} = {left}"
        fault = Message(
            "lastCoreCount is {last}, but the number of rows left after the other cores is {working}.",
            last=last,
            working=working,
        )
        yield illegal("lastCoreCount", sentences(fault, wraps))


def loops(tiling: ResolvedTiling) -> Iterator[Finding]:
    outer, inner = tiling.perCorePerLoopCount, tiling.bshInLoop
    if inner > outer:
        message = Message(
            "bshInLoop is {inner}, but only perCorePerLoopCount = {outer} rows have weights. The kernel reduces "
            "bshInLoop to that number.",
            inner=inner,
            outer=outer,
        )
        yield illegal("bshInLoop", message)
    yield from _outer_passes(tiling.per_core, outer)
    yield from _outer_passes(tiling.last_core, outer)


def _outer_passes(share: CoreShare, outer: int) -> Iterator[Finding]:
    prefix, rows, passes, last = share
    passes_field, last_field = f"{prefix}Loops", f"{prefix}LastLoopCount"
    wraps = _WRAPS if last < 0 else None
    if passes != (needed := passes_needed(rows, outer)):
        fault = Message(
            "{field} is {passes}, but {rows} at {outer} per pass need {needed}. {last_field} is {last}.",
            field=passes_field,
            passes=passes,
            rows=row_count(rows),
            outer=outer,
            needed=needed,
            last_field=last_field,
            last=last,
        )
        yield illegal(passes_field, sentences(fault, wraps))
    if last != (left := rows - (passes - 1) * outer):
        working = f"{rows} - {passes - 1} × {outer} = {left}"
        values = {"field": last_field, "last": last, "working": working, "rows": row_count(abs(last - left))}
        if last > left:
            fault = Message("{field} is {last}, but the earlier passes leave {working}: {rows} too many.", **values)
        else:
            fault = Message("{field} is {last}, but the earlier passes leave {working}: {rows} too few.", **values)
        yield illegal(last_field, sentences(fault, wraps))


def has_host_pass_sizes(problem: Problem, tiling: ResolvedTiling, hardware: Hardware) -> bool:
    sizes = pass_sizes(problem.sp, problem.d, problem.dtype, hardware.ubSize)
    fits_problem = (tiling.sp, tiling.d, tiling.tilingKey) == (problem.sp, problem.d, problem.tiling_key)
    return fits_problem and (tiling.perCorePerLoopCount, tiling.bshInLoop) == sizes


class Pitch(NamedTuple):
    """The distance between the pieces of a UB buffer, as column `name`.

    Each piece is `length` long, and there are several in the blocks where `applies`. Both are formulas.
    """

    name: str
    buffer: str
    piece: Callable[[int], Message]
    length: str
    applies: str

    def misaligned(self, table: Table, buffers: Mapping[str, Buffer]) -> Mask:
        # A power of two, so a bit mask gives the remainder.
        per_block = UB_BLOCK_BYTES // buffers[self.buffer].dtype.size
        return self._where_it_applies(table, table[self.name] & (per_block - 1) != 0)

    def overlapping(self, table: Table) -> Mask:
        values = table[self.name]
        return self._where_it_applies(table, (values >= 0) & (values < table.evaluate(self.length)))

    def _where_it_applies(self, table: Table, faulty: Mask) -> Mask:
        return faulty & (table.evaluate(self.applies) != 0) if faulty.any() else faulty


def _part(number: int) -> Message:
    return Message("part {number}", number=number)


def _row(number: int) -> Message:
    return Message("row {number}", number=number)


LSE_PARTS = Pitch("bshAlignNum", "lseUb", _part, "perLoopCount", "sp > 1 && perLoopCount > 0 && bshInLoopCount == 0")
GO_PARTS = Pitch("goAlignNum", "goUb", _part, "bshInLoopNum * AlignUp(d, goBlockNum)", "sp > 1 && bshInLoopNum > 0")
GO_ROWS = Pitch("dAlignNum", "goUb", _row, "d", "bshInLoopNum > 1")


def ub_pitches(table: Table, buffers: Mapping[str, Buffer]) -> Iterator[Finding]:
    """Every part and row is a copy or load of its own, so each must start on 32 bytes and clear of the one before."""
    for pitch in (LSE_PARTS, GO_PARTS, GO_ROWS):
        faults: dict[Kind, Mask] = {
            "misaligned": pitch.misaligned(table, buffers),
            "buffer-overlap": pitch.overlapping(table),
        }
        for kind, faulty in faults.items():
            if faulty.any():
                yield _pitch_finding(kind, pitch, table, faulty, buffers[pitch.buffer])


def _pitch_finding(kind: Kind, pitch: Pitch, table: Table, faulty: Mask, buffer: Buffer) -> Finding:
    row, count = int(faulty.argmax()), int(faulty.sum())
    start = int(table[pitch.name][row])
    values = {
        "blocks": TILE.counted(count),
        "place": table.place(row),
        "second": pitch.piece(1),
        "buffer": buffer.name,
        "working": f"{pitch.name} = {table.explain(pitch.name, row)}",
    }
    if kind == "misaligned":
        message = Message(
            "In {buffer}, {second} starts at byte {byte}, which is not a multiple of {alignment}. This affects "
            "{blocks}, first at {place}. {working}.",
            byte=start * buffer.dtype.size,
            alignment=UB_BLOCK_BYTES,
            **values,
        )
    else:
        message = Message(
            "In {buffer}, {second} starts at element {start}, so it overlaps the {length} elements of {first}. This "
            "affects {blocks}, first at {place}. {working}.",
            start=start,
            length=int(table.evaluate(pitch.length)[row]),
            first=pitch.piece(0),
            **values,
        )
    return at_block(kind, table, row, message, count=count, buffer=buffer.name, field=pitch.name, address=start)


def weight_reads(table: Table) -> Iterator[Finding]:
    """An inner pass may use only the weights that its outer pass computed.

    The shared check misses a read that runs on into the next part's weights, since those are written.
    """
    start, rows, computed = table["lseUbOffset"], table["bshInLoopNum"], table["perLoopCount"]
    faulty = (rows > 0) & (start > computed - rows)
    if faulty.any():
        row, count = int(faulty.argmax()), int(faulty.sum())
        first, last = int(start[row]), int(start[row]) + int(rows[row]) - 1
        message = Message(
            "The inner pass reads weights {first}..{last} of each part, but its outer pass computed only {computed}. "
            "This affects {blocks}, first at {place}. lseUbOffset = {working}.",
            blocks=TILE.counted(count),
            place=table.place(row),
            first=first,
            last=last,
            computed=int(computed[row]),
            working=table.explain("lseUbOffset", row),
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
