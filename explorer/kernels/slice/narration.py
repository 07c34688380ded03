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
            "fp4 packs two values into a byte, so the last axis is halved, and all fields and addresses are in bytes."
        )
    if not problem.isBeginConst:
        yield Message(
            "The offsets are known only at run time, so the host merges no axes and each core reads them from GM."
        )
    elif window.rank != problem.host_window().rank:
        yield Message("inputDims is set to the rank of x, so no axes are merged.")
    elif window.rank == stored.rank:
        yield Message(
            "No axes are merged. Merging needs two adjacent axes that are both kept whole, or a last axis that is "
            "kept whole and has an axis before it."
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
                "Axes {first}..{last} are contiguous, because only axis {first} is sliced. They become merged axis "
                "{axis}, of extent {extents}.",
                **values,
            )
    yield Message(
        "The kernel receives shape {shape}, begin {begin} and size {size}.",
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
            yield Message(
                "The {family} route does not apply: {condition}.", family=family.value, condition=failed.statement
            )
    if met := list(conditions_of(chosen, window, tiler.hardware)):
        yield Message("The host chooses the {family} route, because:", family=chosen.value)
        yield from (Series(" ", ["  •", condition.statement]) for condition in met)
    else:
        yield Message("The host chooses the {family} route, which handles all other cases.", family=chosen.value)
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
            "The rows are split between {used} of {cores}. The first {main} get {rows} each, and any others get one "
            "row fewer. For each row, {size} bytes are loaded.",
            main=tiling.mainCoreNum,
            rows=row_count(tiling.blkFactor),
            size=tiling.blockLen,
            **cores,
        )
        return
    yield sentences(_core_split(tiler), Message("This uses {used} of {cores}.", **cores))
    short_core = Message("On a tail core, the tail is {tail}.", tail=tiling.ubTailTailFactor)
    yield sentences(_ub_split(tiler), short_core if tiling.splits_share_axis and tiling.blkTailFactor else None)
    could_reach_further = "ubIndex" not in tiler.given and tiling.ubIndex > tiling.blkIndex
    if could_reach_further and (fault := tiler.geometry.stride_fault(tiling.ubIndex - 1)):
        yield Message("A copy cannot include the next outer axis: {reason}.", reason=fault)


def _core_split(tiler: Tiler) -> Message:
    axis, tail = tiler.tiling.blkIndex, tiler.tiling.blkTailFactor
    values = {"axis": axis, "size": tiler.geometry.sizes[axis], "share": tiler.tiling.blkFactor}
    if not axis and not tail:
        return Message("Core split: merged axis {axis} (size {size}) is split into {share} per core.", **values)
    if not axis:
        return Message(
            "Core split: merged axis {axis} (size {size}) is split into {share} per core, with a tail of {tail}.",
            tail=tail,
            **values,
        )
    outer = name_axes(list(range(axis)))
    if not tail:
        return Message(
            "Core split: for each index of {outer}, merged axis {axis} (size {size}) is split into {share} per core.",
            outer=outer,
            **values,
        )
    return Message(
        "Core split: for each index of {outer}, merged axis {axis} (size {size}) is split into {share} per core, with "
        "a tail of {tail}.",
        tail=tail,
        outer=outer,
        **values,
    )


def _ub_split(tiler: Tiler) -> Message:
    tiling, geometry = tiler.tiling, tiler.geometry
    size = tiling.ubFactor * geometry.room(tiling.ubIndex) * geometry.element_bytes
    values = {"axis": tiling.ubIndex, "load": tiling.ubFactor, "size": size}
    if not tiling.ubTailFactor:
        return Message("UB split: merged axis {axis} is split into {load} per load ({size} bytes).", **values)
    return Message(
        "UB split: merged axis {axis} is split into {load} per load ({size} bytes), with a tail of {tail}.",
        tail=tiling.ubTailFactor,
        **values,
    )
