"""A block's way from x to y: the UB buffers of each key, and where data lies in them."""

from collections.abc import Iterator

from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import Formula, FormulaSite
from explorer.kernels.slice.formulas import LEVELS
from explorer.kernels.slice.routes import BLOCK_BYTES, REGISTER_BYTES, Family
from explorer.kernels.slice.tiler import Tiler

_LOOPS = tuple(f"loopSize{level}" for level in reversed(range(LEVELS)))
_MAX_UB_BYTES = 2**32


def ub_buffers(tiler: Tiler, dtype: str) -> Iterator[Buffer]:
    def buffer(name: str, size: int, copies: int) -> Buffer:
        # A size outside its field's range has a finding of its own.
        elements = min(max(size, 0), _MAX_UB_BYTES) // tiler.window.element_bytes
        return Buffer(name, dtype, (elements,), "UB", copies=copies)

    if not tiler.copies:
        return
    size = tiler.tiling.ubSize
    if tiler.family.gathers:
        yield buffer("ub", tiler.tiling.ubSizeInput, 2)
        yield buffer("ubOut", size, 2)
        if tiler.family == Family.INDEX_GATHER:
            yield Buffer("gatherIndex", "uint8", (2 * REGISTER_BYTES,), "UB")
    else:
        yield buffer("ub", size, 1) if tiler.family == Family.SMALL else buffer("ub", size // 2, 2)


def sites(tiler: Tiler) -> Iterator[FormulaSite]:
    """Reads and writes alternate: each write stores what the read before it fetched."""
    element_stride = "nddmaLoopSrcStride[4]" if tiler.copies and tiler.family == Family.NDDMA else 1
    strides = (*(f"loopSrcStride{level}" for level in reversed(range(1, LEVELS))), element_stride)
    yield FormulaSite("x", "read", "inputGmAddr", _LOOPS, strides, payload="outputCount")
    if tiler.copies:
        yield from _through_ub(tiler)
    yield FormulaSite("y", "write", "outputGmAddr", ("outputCount",))


def short_load(tiler: Tiler) -> str:
    """A formula that is not 0 where a block stores something that it did not load."""
    if not tiler.copies:
        return "0"
    if tiler.family == Family.SMALL:
        return "lastOneOutputDim > loopSize0 || outputCount > loopSize1 * lastOneOutputDim"
    if tiler.family.gathers:
        end = f"lastDimBegin + ({_trimmed_rows(tiler)} - 1) * lastOneInputDim + {_row(tiler)}"
        return f"lastDimBegin < 0 || {end} > loopSize0 || outputCount > trimmedCount * loopSize1 * loopSize2"
    return f"outputCount > {' * '.join(_LOOPS)}"


def _row(tiler: Tiler) -> str:
    return f"outputShape[{tiler.geometry.rank - 1}]"


def _trimmed_rows(tiler: Tiler) -> str:
    return f"trimmedCount / {_row(tiler)}"


def _through_ub(tiler: Tiler) -> Iterator[FormulaSite]:
    def padded(count: str) -> str:
        return f"AlignUp({count}, {BLOCK_BYTES // tiler.window.element_bytes})"

    def load(*strides: Formula) -> FormulaSite:
        return FormulaSite("ub", "write", 0, _LOOPS, (0,) * (LEVELS - len(strides)) + strides)

    repeats = ("loop2DstStride / elementBytes", "loop1DstStride / elementBytes")
    if tiler.family == Family.SMALL:
        yield load(padded("loopSize0"), 1)
        yield FormulaSite("ub", "read", 0, ("loopSize1", "lastOneOutputDim"), (padded("loopSize0"), 1))
    elif tiler.family.gathers:
        bursts, row = "loopSize1 * loopSize2", _row(tiler)
        kept = (bursts, _trimmed_rows(tiler), row)
        yield load(*repeats, padded("loopSize0"), 1)
        yield FormulaSite("ub", "read", "lastDimBegin", kept, (padded("loopSize0"), "lastOneInputDim", 1))
        yield FormulaSite("ubOut", "write", 0, kept, (padded("trimmedCount"), row, 1))
        yield FormulaSite("ubOut", "read", 0, (bursts, "trimmedCount"), (padded("trimmedCount"), 1))
    elif tiler.key == 100:
        plane = "loopSize0 * loopSize1"
        yield load(*repeats, "loopSize0", 1)
        yield FormulaSite("ub", "read", 0, ("loopSize2 * loopSize3", plane), (padded(plane), 1))
    else:
        if tiler.family == Family.NDDMA:
            yield load(*(f"nddmaLoopDstStride[{slot}]" for slot in range(LEVELS)))
        else:
            yield load("loopSize0", 1)
        yield FormulaSite("ub", "read", 0, ("outputCount",))
