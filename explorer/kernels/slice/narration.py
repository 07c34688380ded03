"""The tiler's decisions in words, with the case's numbers."""

from collections.abc import Iterator

from explorer.basics.messages import Message, Series, sentences
from explorer.basics.quantities import core_count, row_count
from explorer.kernels.slice.fields import Problem
from explorer.kernels.slice.routes import ROUTES, Family, conditions_of, first_failure
from explorer.kernels.slice.tiler import Tiler
from explorer.kernels.slice.window import Window, name_axes


def merging(problem: Problem, window: Window) -> Iterator[Message]:
    stored = problem.stored_window()
    if problem.is_fp4:
        yield Message(
            "fp4 packs two values into a byte, so the last axis is halved, and every field and address counts bytes."
        )
    if not problem.isBeginConst:
        yield Message(
            "The offsets are known only at run time, so the host merges no axes and each core reads them from GM."
        )
    elif window.rank != problem.host_window().rank:
        yield Message("inputDims is set to the rank of x, so no axes are merged.")
    elif window.rank == stored.rank:
        yield Message(
            "No axes merge: that takes two neighbouring axes kept whole, or a whole last axis behind another."
        )
    for axis, sources in enumerate(window.sources):
        if len(sources) == 1:
            continue
        extents = " × ".join(str(stored.extents[source]) for source in sources)
        values = {"first": sources[0], "last": sources[-1], "axis": axis, "extents": extents}
        if window.is_whole(axis):
            yield Message(
                "Axes {first}..{last} are kept whole: they become merged axis {axis}, of extent {extents}.", **values
            )
        else:
            yield Message(
                "Axes {first}..{last} are contiguous, as only axis {first} is cut: they become merged axis {axis}, of "
                "extent {extents}.",
                **values,
            )
    yield Message(
        "The kernel sees shape {shape}, begin {begin} and size {size}.",
        shape=window.extents,
        begin=window.begins,
        size=window.sizes,
    )


def route(problem: Problem, tiler: Tiler) -> Iterator[Message]:
    window, chosen = problem.host_window(), tiler.host_family
    for family in Family:
        failed = first_failure(conditions_of(family, window, tiler.hardware))
        if not failed:
            break
        if family != Family.EMPTY:
            yield Message("Not {family}: {condition}.", family=family.value, condition=failed.statement)
    if met := list(conditions_of(chosen, window, tiler.hardware)):
        yield Message("The host takes the {family} route, because:", family=chosen.value)
        yield from (Series(" ", ["  •", condition.statement]) for condition in met)
    else:
        yield Message("The host takes the {family} route, which is for all other slices.", family=chosen.value)
    yield tiler.obstacle.message if tiler.obstacle else sentences(_key_origin(tiler), ROUTES[tiler.key].idea)


def _key_origin(tiler: Tiler) -> Message:
    values = {"key": tiler.key, "kernel": ROUTES[tiler.key].kernel_class}
    if "tilingKey" in tiler.given:
        return Message("The case sets key {key} ({kernel}).", **values)
    if tiler.family in (Family.MOVE_ALIGN, Family.NDDMA):
        return Message(
            "A copy spans {spanned} of the {rank} merged axes, which selects key {key} ({kernel}).",
            spanned=tiler.copy_axes,
            rank=tiler.geometry.rank,
            **values,
        )
    return Message("The key is {key} ({kernel}).", **values)


def splits(tiler: Tiler) -> Iterator[Message]:
    if not tiler.copies:
        return
    tiling = tiler.tiling
    cores = {"used": tiling.realCoreNum, "cores": core_count(tiler.hardware.vectorCores)}
    if tiler.family == Family.SMALL:
        yield Message(
            "The rows go to {used} of {cores}. The first {main} take {rows} each, any others one fewer. Each row "
            "loads {size} bytes.",
            main=tiling.mainCoreNum,
            rows=row_count(tiling.blkFactor),
            size=tiling.blockLen,
            **cores,
        )
        return
    yield sentences(_core_split(tiler), Message("That uses {used} of {cores}.", **cores))
    short_core = Message("On a short core the tail is {tail}.", tail=tiling.ubTailTailFactor)
    yield sentences(_ub_split(tiler), short_core if tiling.splits_share_axis and tiling.blkTailFactor else None)
    could_reach_further = "ubIndex" not in tiler.given and tiling.ubIndex > tiling.blkIndex
    if could_reach_further and (fault := tiler.geometry.stride_fault(tiling.ubIndex - 1)):
        yield Message("A copy cannot reach further out: {reason}.", reason=fault)


def _core_split(tiler: Tiler) -> Message:
    axis, tail = tiler.tiling.blkIndex, tiler.tiling.blkTailFactor
    values = {"axis": axis, "size": tiler.geometry.sizes[axis], "share": tiler.tiling.blkFactor}
    if not axis and not tail:
        return Message("Between cores, merged axis {axis} (size {size}) is cut into shares of {share}.", **values)
    if not axis:
        return Message(
            "Between cores, merged axis {axis} (size {size}) is cut into shares of {share} with a tail of {tail}.",
            tail=tail,
            **values,
        )
    outer = name_axes(list(range(axis)))
    if not tail:
        return Message(
            "Between cores, merged axis {axis} (size {size}) is cut into shares of {share}, once for each index of "
            "{outer}.",
            outer=outer,
            **values,
        )
    return Message(
        "Between cores, merged axis {axis} (size {size}) is cut into shares of {share} with a tail of {tail}, once "
        "for each index of {outer}.",
        tail=tail,
        outer=outer,
        **values,
    )


def _ub_split(tiler: Tiler) -> Message:
    tiling, geometry = tiler.tiling, tiler.geometry
    size = tiling.ubFactor * geometry.room(tiling.ubIndex) * geometry.element_bytes
    values = {"axis": tiling.ubIndex, "load": tiling.ubFactor, "size": size}
    if not tiling.ubTailFactor:
        return Message("For UB, merged axis {axis} is cut into loads of {load} ({size} bytes).", **values)
    return Message(
        "For UB, merged axis {axis} is cut into loads of {load} ({size} bytes) with a tail of {tail}.",
        tail=tiling.ubTailFactor,
        **values,
    )
