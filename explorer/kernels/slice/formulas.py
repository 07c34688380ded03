"""The offsets and sizes of a block, written in the fields that each key's kernel reads."""

from explorer.basics.messages import Message
from explorer.kernels.slice.routes import Family
from explorer.kernels.slice.structs import MAX_AXES
from explorer.kernels.slice.tiler import Tiler

LEVELS = 5
COLUMNS = {
    "isTailCore": Message("1 on a tail core, which has only blkTailFactor indices of axis blkIndex."),
    "outerLoop": Message("Index of this core's loop over the axes before ubIndex."),
    "piece": Message("Index of the load along axis ubIndex."),
    "isTail": Message("1 if this load is a tail."),
    "rowsOffset": Message("The core's first row of y; rows are counted over all axes but the last."),
    "rowIdx": Message("The row of y at which the loop over piece starts."),
    **{
        f"coord{axis}": Message("Index of row rowIdx on merged axis {axis} of y.", axis=axis)
        for axis in range(MAX_AXES - 1)
    },
    "lastDimBegin": Message("First column of x that is kept."),
    "columnOffset": Message("The core's first column of y, when cores share a row."),
    "rowInputAddr": Message("Where row rowIdx starts in x, in elements."),
    "tailLength": Message("Number of indices of axis ubIndex in this core's tail load."),
    "inputGmAddr": Message("Start of the load in x, in elements."),
    "outputGmAddr": Message("Start of the store in y, in elements."),
    "loopSize0": Message("Contiguous elements in the load's innermost loop."),
    **{
        f"loopSize{level}": Message("Number of iterations of the load's loop {level}.", level=level)
        for level in range(1, LEVELS)
    },
    **{
        f"loopSrcStride{level}": Message("Stride of the load's loop {level} in x, in elements.", level=level)
        for level in range(1, LEVELS)
    },
    "trimmedCount": Message("Elements left of one burst after trimming."),
    "outputCount": Message("Contiguous elements stored to y."),
}


def formulas(tiler: Tiler, is_fp4: bool) -> dict[str, str]:
    if not tiler.copies:
        return {"inputGmAddr": "0", "outputGmAddr": "0", **_levels(["0"], []), "outputCount": "0"}
    if tiler.family == Family.SMALL:
        return _small_matrix(tiler, is_fp4)
    shared = tiler.tiling.splits_share_axis
    tail = "isTailCore ? ubTailTailFactor : ubTailFactor" if shared else "ubTailFactor"
    return _rows(tiler) | _addresses(tiler, is_fp4) | {"tailLength": tail} | _sizes(tiler)


def _run_time_begin(axis: int, halved: bool) -> str:
    return f"offsets[{axis}]" + (" / 2" if halved else "")


def _small_matrix(tiler: Tiler, is_fp4: bool) -> dict[str, str]:
    # The kernel hands the copy the gap between rows, which it works out in 32 bits.
    pitch = "(blockLen + (uint32_t)(lastOneInputDim * elementBytes - blockLen)) / elementBytes"
    return {
        "rowIdx": "core * blkFactor - (isTail ? core - mainCoreNum : 0)",
        "lastDimBegin": "lastOneDimOffset" if tiler.tiling.isBeginConst else _run_time_begin(1, is_fp4),
        "inputGmAddr": "rowIdx * lastOneInputDim + lastDimBegin",
        "outputGmAddr": "rowIdx * lastOneOutputDim",
        **_levels(["blockLen / elementBytes", "isTail ? blkFactor - 1 : blkFactor"], [pitch]),
        "outputCount": "loopSize1 * lastOneOutputDim",
    }


def _shares_rows(tiler: Tiler) -> bool:
    return tiler.copy_axes == 1 and tiler.tiling.splits_share_axis


def _rows(tiler: Tiler) -> dict[str, str]:
    if tiler.key == 150:
        return {"rowIdx": "core * blkFactor"}
    last = tiler.geometry.rank - 1
    if _shares_rows(tiler):
        rows = {"rowIdx": "core / blkSplitOutNum", "columnOffset": "core % blkSplitOutNum * blkFactor"}
    else:
        first = "core / blkSplitOutNum * rowsOffsetSteps[blkIndex]"
        if tiler.tiling.blkIndex < last:
            first += " + core % blkSplitOutNum * blkFactor * rowsOffsetSteps[blkIndex + 1]"
        advance = "outerLoop" if tiler.copy_axes == 1 else "outerLoop * rowsOffsetSteps[ubIndex]"
        rows = {"rowsOffset": first, "rowIdx": f"rowsOffset + {advance}"}
    for axis in range(last):
        inner = " * ".join(f"outputShape[{other}]" for other in range(axis + 1, last))
        divided = f" / ({inner})" if "*" in inner else f" / {inner}" if inner else ""
        rows[f"coord{axis}"] = f"rowIdx{divided} % outputShape[{axis}]"
    return rows


def _addresses(tiler: Tiler, is_fp4: bool) -> dict[str, str]:
    last = tiler.geometry.rank - 1
    begins = [
        f"begin[{axis}]" if tiler.tiling.isBeginConst else _run_time_begin(axis, is_fp4 and axis == last)
        for axis in range(last + 1)
    ]
    coordinates = ["rowIdx"] if tiler.key == 150 else [f"coord{axis}" for axis in range(last)]
    terms = [f"({begins[axis]} + {index}) * inputSteps[{axis + 1}]" for axis, index in enumerate(coordinates)]
    if not tiler.family.gathers:
        terms.append("lastDimBegin")
    source_step, target_step = ("ubFactor", "ubFactor") if tiler.copy_axes == 1 else ("ubInLoopSteps", "ubOutLoopSteps")
    if tiler.key == 103 and _shares_rows(tiler):
        source_step = "ubInLoopSteps"
    column = " + columnOffset" if _shares_rows(tiler) else ""
    return {
        "lastDimBegin": begins[last],
        "rowInputAddr": " + ".join(terms),
        "inputGmAddr": f"rowInputAddr{column} + piece * {source_step}",
        "outputGmAddr": f"rowIdx * outputShape[{last}]{column} + piece * {target_step}",
    }


def _sizes(tiler: Tiler) -> dict[str, str]:
    cut = tiler.copy_axes - 1
    if cut == 0:
        return _levels(["ubFactor"], [], cut) | {"outputCount": "loopSize0"}
    if tiler.family == Family.NDDMA:
        slots = [LEVELS - 1 - level for level in range(tiler.copy_axes)]
        lengths, strides = ([f"nddmaLoop{array}[{slot}]" for slot in slots] for array in ("Size", "SrcStride"))
        return _levels(lengths, strides[1:], cut) | {"outputCount": _scaled_in_tail("nddmaTotalNum")}
    lengths = ["blockLen / elementBytes", "blockCount", "loop1Size", "loop2Size"]
    strides = [f"{name} / elementBytes" for name in ("srcStride", "loop1SrcStride", "loop2SrcStride")]
    if tiler.key == 150:
        return _levels(lengths[:2], strides[:1], cut) | {"outputCount": "loopSize0 * loopSize1"}
    if tiler.key == 100:
        return _levels(lengths, strides, cut) | {"outputCount": "loopSize0 * loopSize1 * loopSize2 * loopSize3"}

    # A gather's burst covers the last two axes, and its srcStride is the gap after a burst.
    strides[0], trimmed = "(blockLen + srcStride) / elementBytes", "outBlockLen / elementBytes"
    if cut == 1:
        lengths[0], trimmed = _scaled_in_tail(lengths[0]), _scaled_in_tail(trimmed)
    levels = _levels(lengths, strides, cut - 1 if cut > 1 else None)
    return levels | {"trimmedCount": trimmed, "outputCount": "trimmedCount * loopSize1 * loopSize2"}


def _scaled_in_tail(full: str) -> str:
    return f"isTail ? {full} / ubFactor * tailLength : {full}"


def _levels(lengths: list[str], strides: list[str], cut: int | None = None) -> dict[str, str]:
    """`strides` start at level 1. A tail shortens level `cut`. A loop that runs once has stride 0."""
    levels = {f"loopSize{level}": "1" for level in range(LEVELS)}
    levels |= {f"loopSrcStride{level}": "0" for level in range(1, LEVELS)}
    for level, length in enumerate(lengths):
        levels[f"loopSize{level}"] = f"isTail ? tailLength : {length}" if level == cut else length
    for level, stride in enumerate(strides, 1):
        levels[f"loopSrcStride{level}"] = f"loopSize{level} > 1 ? {stride} : 0"
    return levels
