"""The tiler's decisions in words, with the case's numbers."""

from collections.abc import Iterator

from explorer.basics.errors import counted
from explorer.kernels.slice.fields import Problem
from explorer.kernels.slice.routes import ROUTES, Family, conditions_of, first_failure
from explorer.kernels.slice.tiler import Tiler
from explorer.kernels.slice.window import Window, name_axes


def merging(problem: Problem, window: Window) -> Iterator[str]:
    stored = problem.stored_window()
    if problem.is_fp4:
        yield "fp4 packs two values into a byte, so the last axis is halved, and every field and address counts bytes."
    if not problem.isBeginConst:
        yield "The offsets are known only at run time, so the host merges no axes and each core reads them from GM."
    elif window.rank != problem.host_window().rank:
        yield "inputDims is set to the rank of x, so no axes are merged."
    elif window.rank == stored.rank:
        yield "No axes merge: that takes two neighbouring axes kept whole, or a whole last axis behind another."
    for axis, sources in enumerate(window.sources):
        if len(sources) > 1:
            extents = " × ".join(str(stored.extents[source]) for source in sources)
            why = "are kept whole" if window.is_whole(axis) else f"are contiguous, as only axis {sources[0]} is cut"
            yield f"{name_axes(sources).capitalize()} {why}: they become merged axis {axis}, of extent {extents}."
    yield f"The kernel sees shape {window.extents}, begin {window.begins} and size {window.sizes}."


def route(problem: Problem, tiler: Tiler) -> Iterator[str]:
    window = problem.host_window()
    for family in Family:
        failed = first_failure(conditions_of(family, window, tiler.hardware))
        if not failed:
            met = [f"  • {condition}" for condition in conditions_of(family, window, tiler.hardware)]
            yield f"The host takes the {family} route, " + ("because:" if met else "which is for all other slices.")
            yield from met
            break
        if family != Family.EMPTY:
            yield f"Not {family}: {failed}."
    if tiler.obstacle:
        yield tiler.obstacle.message
        return
    chosen, origin = ROUTES[tiler.key], "The key is"
    if "tilingKey" in tiler.given:
        origin = "The case sets key"
    elif tiler.family in (Family.MOVE_ALIGN, Family.NDDMA):
        origin = f"A copy spans {tiler.copy_axes} of the {tiler.geometry.rank} merged axes, which selects key"
    yield f"{origin} {tiler.key} ({chosen.kernel_class}). It {chosen.idea}."


def splits(tiler: Tiler) -> Iterator[str]:
    if not tiler.copies:
        return
    fields = tiler.fields
    cores = f"{fields['realCoreNum']} of {counted(tiler.hardware.vectorCores, 'core')}"
    if tiler.family == Family.SMALL:
        shares = f"The first {fields['mainCoreNum']} take {counted(fields['blkFactor'], 'row')} each"
        yield f"The rows go to {cores}. {shares}, any others one fewer. Each row loads {fields['blockLen']} bytes."
        return
    geometry, core_axis, ub_axis = tiler.geometry, fields["blkIndex"], fields["ubIndex"]
    outer = f", once for each index of {name_axes(list(range(core_axis)))}" if core_axis else ""
    yield (
        f"Between cores, merged axis {core_axis} (size {geometry.sizes[core_axis]}) is cut into shares of "
        f"{fields['blkFactor']}{_tail(fields['blkTailFactor'])}{outer}. That uses {cores}."
    )
    load = fields["ubFactor"] * geometry.room(ub_axis) * geometry.element_bytes
    line = f"For UB, merged axis {ub_axis} is cut into loads of {fields['ubFactor']} ({load} bytes)"
    line += f"{_tail(fields['ubTailFactor'])}."
    if core_axis == ub_axis and fields["blkTailFactor"]:
        line += f" On a short core the tail is {fields['ubTailTailFactor']}."
    yield line
    if "ubIndex" not in tiler.given and ub_axis > core_axis and (fault := geometry.stride_fault(ub_axis - 1)):
        yield f"A copy cannot reach further out: {fault}."


def _tail(length: int) -> str:
    return f" with a tail of {length}" if length else ""
