"""What makes a slice tiling legal, and the vendor's own faults. The kernels check none of it."""

from collections.abc import Iterator, Mapping

import numpy as np

from explorer.basics.arith import Column, align_up
from explorer.basics.messages import Message, Series, sentences
from explorer.basics.quantities import TILE
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.log import AccessLog
from explorer.core.checking.formulas import at_block
from explorer.core.checking.initialised import uninitialised_reads
from explorer.core.findings import Finding, illegal, not_modelled
from explorer.core.formula.table import Table
from explorer.hardware.chips import Hardware
from explorer.kernels.slice.fields import Problem
from explorer.kernels.slice.routes import BLOCK_BYTES, REGISTER_BYTES, Family, first_failure, gather_admission
from explorer.kernels.slice.structs import field_types
from explorer.kernels.slice.tiler import Tiler

MODELLED_UB_SIZES = range(16384, 262144 + 1, 2 * BLOCK_BYTES)
BUFFER_SIZES = ("ubSize", "ubSizeInput")


def run_time_begin(problem: Problem) -> Iterator[Finding]:
    axes = enumerate(zip(problem.extents, problem.begins, problem.sizes, strict=True))
    outside = [
        Message(
            "axis {axis} reads indices {first}..{last}, but its extent is {extent}",
            axis=axis,
            first=begin,
            last=begin + size - 1,
            extent=extent,
        )
        for axis, (extent, begin, size) in axes
        if not 0 <= begin <= extent - size
    ]
    if outside and all(problem.sizes):
        message = Message(
            "The run-time offsets put the window outside x: {axes}. Neither the host nor the kernel checks them, so y "
            "gets other elements of x, or memory outside x.",
            axes=Series("; ", outside),
        )
        yield Finding("out-of-bounds", message, field="offsets", count=len(outside))


def given_fields(tiler: Tiler) -> Iterator[Finding]:
    for name, expected in tiler.expected_instead.items():
        values = {"name": name, "value": getattr(tiler.tiling, name), "expected": expected}
        if name in BUFFER_SIZES:
            message = Message("{name} is {value} bytes, but on this chip the host sets it to {expected}.", **values)
            yield illegal(name, message, "warning")
        else:
            message = Message("{name} is {value}, but the problem and the other fields require {expected}.", **values)
            yield illegal(name, sentences(message, _tail_origin(tiler, name)))
    if tiler.obstacle:
        yield tiler.obstacle
    elif tiler.unused:
        message = Message(
            "The struct of key {key} has no {names}, so what you set there has no effect.",
            key=tiler.key,
            names=Series(", ", tiler.unused),
        )
        yield illegal(tiler.unused[0], message, "warning")


def _tail_origin(tiler: Tiler, name: str) -> Message | None:
    tiling = tiler.tiling

    def left_of(axis: int, factor: int) -> Message:
        return Message(
            "It is the remainder of {size} divided by {factor}.", size=tiler.geometry.sizes[axis], factor=factor
        )

    def remainder_of(share_name: str, share: int) -> Message:
        return Message(
            "It is {name} % ubFactor = {share} % {factor}.", name=share_name, share=share, factor=tiling.ubFactor
        )

    match name, tiling.splits_share_axis:
        case "blkTailFactor", _:
            return left_of(tiling.blkIndex, tiling.blkFactor)
        case "ubTailFactor", True:
            return remainder_of("blkFactor", tiling.blkFactor)
        case "ubTailFactor", False:
            return left_of(tiling.ubIndex, tiling.ubFactor)
        case "ubTailTailFactor", True:
            return remainder_of("blkTailFactor", tiling.blkTailFactor)
        case "ubTailTailFactor", False:
            return Message("It is used only when blkIndex and ubIndex are the same axis.")
    return None


def field_ranges(tiler: Tiler) -> Iterator[Finding]:
    for name, dtype in field_types(tiler.key).items():
        value, limits = getattr(tiler.tiling, name), np.iinfo(dtype)
        if isinstance(value, int) and not limits.min <= value <= limits.max:
            message = Message(
                "{name} is {value}, which does not fit its {dtype} field. The tiles are computed with the full value.",
                name=name,
                value=value,
                dtype=dtype.name,
            )
            yield Finding("field-range", message, field=name)


def cores(tiler: Tiler) -> Iterator[Finding]:
    used, hardware = tiler.tiling.realCoreNum, tiler.hardware
    if used > hardware.vectorCores:
        message = Message(
            "realCoreNum is {used}, but there are {available} vector cores.", used=used, available=hardware.vectorCores
        )
        yield illegal("realCoreNum", message)


def ub_size(hardware: Hardware) -> Iterator[Finding]:
    if hardware.ubSize not in MODELLED_UB_SIZES:
        message = Message(
            "The host tiler is modelled for a UB of 16384 to 262144 bytes in steps of 64, not {size}. The vendor's "
            "tiler may choose a different tiling.",
            size=hardware.ubSize,
        )
        yield not_modelled("ubSize", message)


def splits(tiler: Tiler) -> Iterator[Finding]:
    tiling, sizes = tiler.tiling, tiler.geometry.sizes
    core_axis, ub_axis = tiling.blkIndex, tiling.ubIndex
    if core_axis > ub_axis:
        message = Message(
            "ubIndex ({ub_axis}) is less than blkIndex ({core_axis}), so one load covers the data of several cores.",
            ub_axis=ub_axis,
            core_axis=core_axis,
        )
        yield illegal("ubIndex", message)
    for name, factor, axis in (("blkFactor", tiling.blkFactor, core_axis), ("ubFactor", tiling.ubFactor, ub_axis)):
        if factor > sizes[axis]:
            message = Message(
                "{name} is {factor}, but merged axis {axis} of y has only {size} indices.",
                name=name,
                factor=factor,
                axis=axis,
                size=sizes[axis],
            )
            yield illegal(name, message)
    if tiling.splits_share_axis and tiling.blkFactor < tiling.ubFactor <= sizes[ub_axis]:
        message = Message(
            "ubFactor is {load}, but a core has only blkFactor = {share} indices.",
            load=tiling.ubFactor,
            share=tiling.blkFactor,
        )
        yield illegal("ubFactor", message)
    if fault := tiler.geometry.stride_fault(ub_axis):
        message = Message("A move-align copy cannot start at ubIndex {axis}: {reason}.", axis=ub_axis, reason=fault)
        yield illegal("ubIndex", message)


def route(tiler: Tiler, problem: Problem) -> Iterator[Finding]:
    window = tiler.window
    if tiler.family.gathers and (failed := first_failure(gather_admission(window))):
        message = Message(
            "Key {key} is a gather, which cannot be used here: {condition}.", key=tiler.key, condition=failed.statement
        )
        yield illegal("tilingKey", message)
    row = window.sizes[-1] * window.element_bytes
    if tiler.family == Family.UNALIGNED_GATHER and row > REGISTER_BYTES:
        message = Message(
            "A row of y has {row} bytes, but key 301 moves it through one {register}-byte register.",
            row=row,
            register=REGISTER_BYTES,
        )
        yield illegal("tilingKey", message)
    if tiler.family == Family.SMALL and not window.is_whole(0):
        message = Message(
            "Key 400 always starts at row 0 and needs all rows to be kept, but this slice keeps {kept} of {rows}.",
            kept=window.sizes[0],
            rows=window.extents[0],
        )
        yield illegal("tilingKey", message)
    if tiler.key == 100 and window.rank == 2:
        yield illegal(
            "tilingKey", Message("Key 100 works with 2 axes, but the host chooses key 150 in this case."), "warning"
        )
    if window.rank != (merged := problem.host_window().rank):
        message = Message(
            "inputDims is {rank}, so the axes are not merged. The host would merge them into {merged}.",
            rank=window.rank,
            merged=merged,
        )
        yield illegal("inputDims", message, "warning")


def load_size(tiler: Tiler, buffers: Mapping[str, Buffer]) -> Iterator[Finding]:
    tiling, width = tiler.tiling, tiler.window.element_bytes
    if tiler.family == Family.SMALL:
        name, factor, each = "blkFactor", tiling.blkFactor, align_up(tiling.blockLen, BLOCK_BYTES)
    else:
        name, factor, each = "ubFactor", tiling.ubFactor, tiler.geometry.room(tiling.ubIndex) * width
    room = buffers["ub"].size * width
    if factor * each > room:
        message = Message(
            "A load with {name} = {factor} needs {factor} × {each} = {total} bytes, but its UB buffer has {room}.",
            name=name,
            factor=factor,
            each=each,
            total=factor * each,
            room=room,
        )
        if room >= each:
            advice = Message("The largest {name} that fits is {largest}.", name=name, largest=room // each)
        else:
            advice = Message("Even a value of 1 does not fit.")
        yield illegal(name, sentences(message, advice))


def repeated_piece(tiler: Tiler, table: Table) -> Iterator[Finding]:
    """Where cores share a row, key 103 advances by ubInLoopSteps, which the host leaves at 0."""
    tiling = tiler.tiling
    if tiler.key != 103 or not tiling.splits_share_axis or tiling.ubInLoopSteps:
        return
    rows = np.flatnonzero((table["piece"][1:] > 0) & (np.diff(table["inputGmAddr"]) == 0)) + 1
    if rows.size:
        message = Message(
            "Key 103 advances through x by ubInLoopSteps, which the host leaves at 0, so a core reads its first piece "
            "again. This affects {blocks}, first at {place}. Give each core only one piece, or set ubInLoopSteps to "
            "{factor}.",
            blocks=TILE.counted(rows.size),
            place=table.place(rows[0]),
            factor=tiling.ubFactor,
        )
        yield at_block("illegal-tiling", table, rows[0], message, count=rows.size, buffer="x", field="ubInLoopSteps")


def harmless_wide_pitch(tiler: Tiler, table: Table) -> Iterator[Finding]:
    """Where key 400's 32-bit pitch does harm, its formula reports the overflow."""
    pitch = tiler.tiling.lastOneInputDim * tiler.window.element_bytes
    if pitch >= 2**32 and "loopSrcStride1" not in table.overflows:
        message = Message(
            "Key 400 stores the row pitch of x in 32 bits, and {pitch} bytes do not fit. All rows are still read "
            "correctly here, because no core skips a gap of 4 GiB or more.",
            pitch=pitch,
        )
        yield Finding("overflow", message, "warning", field="lastOneInputDim")


def stale_stores(log: AccessLog, rows: Column) -> Iterator[Finding]:
    """The stores of `rows` take more than their loads brought.

    The shared check reports this where a read of UB shows it. It cannot see a store that is longer than that read.
    """
    if not rows.size or any(found.kind == "uninitialised-read" for found in uninitialised_reads(log.of_buffer("ub"))):
        return
    table = log.blocks.table
    message = Message(
        "The store to y reads UB data that the load did not write. This affects {blocks}, first at {place}, where "
        "outputCount = {formula}.",
        blocks=TILE.counted(rows.size),
        place=table.place(rows[0]),
        formula=table.explain("outputCount", rows[0]),
    )
    yield at_block("uninitialised-read", table, rows[0], message, count=rows.size, buffer="ub")
