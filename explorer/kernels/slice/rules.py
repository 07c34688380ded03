"""What makes a slice tiling legal, and the vendor's own faults. The kernels check none of it."""

from collections.abc import Iterator, Mapping

import numpy as np

from explorer.basics.arith import align_up
from explorer.basics.errors import counted
from explorer.core.accesses.buffers import Buffer
from explorer.core.checking.formulas import at_block
from explorer.core.findings import Finding, illegal
from explorer.core.formula.table import Table
from explorer.kernels.slice.fields import Problem
from explorer.kernels.slice.routes import BLOCK_BYTES, REGISTER_BYTES, Family, first_failure, gather_admission
from explorer.kernels.slice.structs import field_types
from explorer.kernels.slice.tiler import Tiler

MODELLED_UB_SIZES = range(16384, 262144 + 1, 2 * BLOCK_BYTES)
BUFFER_SIZES = ("ubSize", "ubSizeInput")


def run_time_begin(problem: Problem) -> Iterator[Finding]:
    axes = enumerate(zip(problem.extents, problem.begins, problem.sizes, strict=True))
    outside = [
        f"axis {axis} takes indices {begin}..{begin + size - 1} of {extent}"
        for axis, (extent, begin, size) in axes
        if not 0 <= begin <= extent - size
    ]
    if outside and all(problem.sizes):
        message = f"The run-time offsets put the window outside x: {'; '.join(outside)}. Neither host nor kernel "
        message += "checks them, so y gets other elements of x, or memory beyond it."
        yield Finding("out-of-bounds", message, field="offsets", count=len(outside))


def given_fields(tiler: Tiler) -> Iterator[Finding]:
    for name, expected in tiler.expected.items():
        if (value := tiler.fields[name]) == expected:
            continue
        if name in BUFFER_SIZES:
            yield illegal(name, f"{name} is {value} bytes; on this chip the host gives {expected}.", "warning")
        else:
            message = f"{name} is {value}, but the problem and the other fields call for {expected}."
            yield illegal(name, message + _tail_origin(tiler, name))
    if tiler.obstacle:
        yield tiler.obstacle
    elif tiler.unused:
        message = f"The struct of key {tiler.key} has no {', '.join(tiler.unused)}: what is given there has no effect."
        yield illegal(tiler.unused[0], message, "warning")


def _tail_origin(tiler: Tiler, name: str) -> str:
    fields = tiler.fields
    if name == "blkTailFactor":
        return f" It is what is left of {tiler.geometry.sizes[fields['blkIndex']]} in pieces of {fields['blkFactor']}."
    if name not in ("ubTailFactor", "ubTailTailFactor"):
        return ""
    if fields["blkIndex"] == fields["ubIndex"]:
        whole = "blkFactor" if name == "ubTailFactor" else "blkTailFactor"
        return f" It is {whole} % ubFactor = {fields[whole]} % {fields['ubFactor']}."
    if name == "ubTailFactor":
        return f" It is what is left of {tiler.geometry.sizes[fields['ubIndex']]} in pieces of {fields['ubFactor']}."
    return " It is used only when blkIndex and ubIndex are the same axis."


def field_ranges(tiler: Tiler) -> Iterator[Finding]:
    for name, dtype in field_types(tiler.key).items():
        value, limits = tiler.fields.get(name, 0), np.iinfo(dtype)
        if isinstance(value, int) and not limits.min <= value <= limits.max:
            message = f"{name} is {value}, which does not fit its {dtype.name} field. The blocks show the full value."
            yield Finding("field-range", message, field=name)


def chip(tiler: Tiler) -> Iterator[Finding]:
    used, hardware = tiler.fields["realCoreNum"], tiler.hardware
    if used > hardware.vectorCores:
        message = f"realCoreNum is {used}, but there are {hardware.vectorCores} vector cores."
        yield illegal("realCoreNum", message)
    if hardware.ubSize not in MODELLED_UB_SIZES:
        message = f"The host tiler is modelled for a UB of 16384 to 262144 bytes in steps of 64, not {hardware.ubSize}."
        yield Finding("not-checked", f"{message} The vendor's may choose otherwise.", "warning", field="ubSize")


def splits(tiler: Tiler) -> Iterator[Finding]:
    fields, sizes = tiler.fields, tiler.geometry.sizes
    core_axis, ub_axis = fields["blkIndex"], fields["ubIndex"]
    if core_axis > ub_axis:
        yield illegal("ubIndex", f"ubIndex ({ub_axis}) is outside blkIndex ({core_axis}), so loads span several cores.")
    for name, axis in (("blkFactor", core_axis), ("ubFactor", ub_axis)):
        if fields[name] > sizes[axis]:
            yield illegal(
                name, f"{name} is {fields[name]}, but merged axis {axis} of y has only {sizes[axis]} indices."
            )
    if core_axis == ub_axis and fields["blkFactor"] < fields["ubFactor"] <= sizes[ub_axis]:
        message = f"ubFactor is {fields['ubFactor']}, but a core owns only blkFactor = {fields['blkFactor']} indices."
        yield illegal("ubFactor", message)
    if fault := tiler.geometry.stride_fault(ub_axis):
        yield illegal("ubIndex", f"A move-align copy cannot start at ubIndex {ub_axis}: {fault}.")


def route(tiler: Tiler, problem: Problem) -> Iterator[Finding]:
    window = tiler.window
    if tiler.family.gathers and (failed := first_failure(gather_admission(window))):
        yield illegal("tilingKey", f"Key {tiler.key} cannot gather here: {failed}.")
    row = window.sizes[-1] * window.element_bytes
    if tiler.family == Family.UNALIGNED_GATHER and row > REGISTER_BYTES:
        message = f"A row of y has {row} bytes, but key 301 moves it through one {REGISTER_BYTES}-byte register."
        yield illegal("tilingKey", message)
    if tiler.family == Family.SMALL and not window.is_whole(0):
        message = f"Key 400 is for slices that keep every row, not {window.sizes[0]} of {window.extents[0]}."
        yield illegal("tilingKey", f"{message} It always starts at row 0.")
    if tiler.key == 100 and window.rank == 2:
        yield illegal("tilingKey", "Key 100 works on 2 axes, but the host gives them key 150.", "warning")
    if window.rank != (merged := problem.host_window().rank):
        message = f"inputDims is {window.rank}, so the axes are taken as given; the host merges them into {merged}."
        yield illegal("inputDims", message, "warning")


def load_size(tiler: Tiler, buffers: Mapping[str, Buffer]) -> Iterator[Finding]:
    width = tiler.window.element_bytes
    if tiler.family == Family.SMALL:
        name, each = "blkFactor", align_up(tiler.fields["blockLen"], BLOCK_BYTES)
    else:
        name, each = "ubFactor", tiler.geometry.room(tiler.fields["ubIndex"]) * width
    factor, room = tiler.fields[name], buffers["ub"].size * width
    if factor * each > room:
        message = f"A load of {name} = {factor} takes {factor} × {each} = {factor * each} bytes, and its UB buffer has "
        advice = f"The largest {name} that fits is {room // each}." if room >= each else "Not even one index fits."
        yield illegal(name, f"{message}{room}. {advice}")


def repeated_piece(tiler: Tiler, table: Table) -> Iterator[Finding]:
    """Where cores share a row, key 103 advances by ubInLoopSteps, which the host leaves at 0."""
    if tiler.key != 103 or tiler.fields["blkIndex"] != tiler.fields["ubIndex"] or tiler.fields["ubInLoopSteps"]:
        return
    rows = np.flatnonzero((table["piece"][1:] > 0) & (np.diff(table["inputGmAddr"]) == 0)) + 1
    if rows.size:
        message = (
            f"Key 103 advances through x by ubInLoopSteps, which the host leaves at 0, so a core's first piece is read "
            f"again in {counted(rows.size, 'block')}, first at {table.place(rows[0])}. Give each core one piece, or set "
            f"ubInLoopSteps to {tiler.fields['ubFactor']}."
        )
        yield at_block("illegal-tiling", table, rows[0], message, count=rows.size, buffer="x", field="ubInLoopSteps")


def harmless_wide_pitch(tiler: Tiler, table: Table) -> Iterator[Finding]:
    """Where key 400's 32-bit pitch does harm, its formula reports the overflow."""
    pitch = tiler.fields["lastOneInputDim"] * tiler.window.element_bytes
    if pitch >= 2**32 and "loopSrcStride1" not in table.overflows:
        message = f"Key 400 holds the row pitch of x in 32 bits, and {pitch} bytes do not fit. No row is misread here, "
        message += "because no core steps over a gap of 4 GiB or more."
        yield Finding("overflow", message, "warning", field="lastOneInputDim")


def stale_stores(table: Table, rows: np.ndarray) -> Iterator[Finding]:
    if rows.size:
        message = f"The store to y takes data from UB that the load did not bring in {counted(rows.size, 'block')}, "
        message += f"first at {table.place(rows[0])}, where outputCount = {table.explain('outputCount', rows[0])}."
        yield at_block("uninitialised-read", table, rows[0], message, count=rows.size, buffer="ub")
