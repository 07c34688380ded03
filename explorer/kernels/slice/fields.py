"""The fields of a slice case, and the problems that the operator refuses."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from explorer.basics.errors import CaseError, quoted, unknown
from explorer.basics.fields import INT64_MAX, Flag, Int, IntList, Section, form_field, int_range
from explorer.basics.limits import MAX_ELEMENTS
from explorer.basics.messages import Message
from explorer.hardware.dtypes import DTYPES, DTypeName
from explorer.kernels.slice.structs import COPY_FIELDS, MAX_AXES
from explorer.kernels.slice.window import Window

MAX_GIVEN_AXES = 64
_DTYPES = tuple(name for name in DTYPES if name != "int4")


class Problem(Section):
    """The tensor x, and the window of it that becomes y."""

    shape: IntList = form_field(Message("Extent of x on each axis, in elements."))
    offsets: IntList = form_field(Message("First index kept on each axis."))
    size: IntList = form_field(Message("Number of indices kept on each axis; -1 means up to the end."))
    dtype: DTypeName = form_field(
        Message("Element type. Only its size matters; fp4 is moved as bytes."), options=_DTYPES
    )
    isBeginConst: Flag = form_field(
        Message("Whether the host knows the offsets. If not, each core reads them from GM."), True
    )

    @property
    def is_fp4(self) -> bool:
        return DTYPES[self.dtype].bits == 4

    @property
    def extents(self) -> list[int]:
        """A scalar counts as one element on one axis."""
        return self.shape or [1]

    @property
    def begins(self) -> list[int]:
        return self.offsets or [0]

    @property
    def sizes(self) -> list[int]:
        axes = zip(self.extents, self.begins, self.size or [1], strict=True)
        return [extent - begin if size == -1 else size for extent, begin, size in axes]

    def stored_window(self) -> Window:
        """The user's axes as GM holds them: the last axis of an fp4 tensor counts bytes."""
        extents, begins, sizes = (
            [*values[:-1], values[-1] // 2 if self.is_fp4 else values[-1]]
            for values in (self.extents, self.begins, self.sizes)
        )
        return Window(extents, begins, sizes, [[axis] for axis in range(len(extents))], DTYPES[self.dtype].size)

    def host_window(self) -> Window:
        return self.stored_window().merged() if self.isBeginConst else self.stored_window()

    @model_validator(mode="after")
    def _accepted_by_the_operator(self) -> Self:
        if self.dtype not in _DTYPES:
            raise CaseError("dtype", Message("Slice does not support {dtype}", dtype=self.dtype))
        self._require_one_rank()
        self._require_even("shape", self.extents)
        self._require_even("size", self.size)
        if self.isBeginConst:
            self._require_even("offsets", self.begins)
        elif -1 in self.size:
            reason = Message("cannot be -1 when the offsets are known only at run time")
            raise CaseError("size", reason, "sizeUnknown")
        self._require_inside()
        if math.prod(extent or 1 for extent in self.extents) > MAX_ELEMENTS:
            raise CaseError("shape", Message("the number of elements exceeds the limit of 2^56"))
        if (rank := self.host_window().rank) > MAX_AXES:
            if self.isBeginConst:
                reason = Message(
                    "{rank} axes remain after merging; the operator supports at most {most}", rank=rank, most=MAX_AXES
                )
            else:
                reason = Message(
                    "has {rank} axes, and no axes are merged with run-time offsets; the operator supports at most "
                    "{most}",
                    rank=rank,
                    most=MAX_AXES,
                )
            raise CaseError("shape", reason, "dims")
        self._require_even("offsets", self.begins)
        return self

    def _require_one_rank(self) -> None:
        rank = len(self.extents)
        for name, values in (("offsets", self.offsets), ("size", self.size)):
            if len(values) != rank and (self.shape or self.offsets or self.size):
                reason = Message("needs one entry per axis of shape: {rank}, not {given}", rank=rank, given=len(values))
                raise CaseError(name, reason, "rank")
        if rank > MAX_GIVEN_AXES:
            reason = Message("has {rank:,} axes; the limit is {most}", rank=rank, most=MAX_GIVEN_AXES)
            raise CaseError("shape", reason, "dims")

    def _require_even(self, name: str, values: list[int]) -> None:
        if self.is_fp4 and values and values[-1] % 2:
            reason = Message(
                "its last entry must be even, not {value}: fp4 packs two values into a byte", value=values[-1]
            )
            raise CaseError(name, reason, "fp4")

    def _require_inside(self) -> None:
        for axis, (extent, offset, size) in enumerate(zip(self.extents, self.begins, self.sizes, strict=True)):
            begin = offset if self.isBeginConst else 0
            if extent < 0:
                reason = Message("axis {axis} has the negative extent {extent}", axis=axis, extent=extent)
                raise CaseError("shape", reason, "bounds")
            if not 0 <= begin <= extent:
                reason = Message(
                    "axis {axis} starts at {begin}, outside 0..{extent}", axis=axis, begin=begin, extent=extent
                )
                raise CaseError("offsets", reason, "bounds")
            if not 0 <= size <= extent - begin:
                reason = Message(
                    "axis {axis} keeps {size} indices from {begin}, but its extent {extent} allows 0..{most}",
                    axis=axis,
                    size=size,
                    begin=begin,
                    extent=extent,
                    most=extent - begin,
                )
                raise CaseError("size", reason, "bounds")


Factor = Annotated[int, int_range(1, INT64_MAX)]
Slots = Annotated[IntList, Field(max_length=MAX_AXES)]
_TAILS = Message("Tails and cores")
_AXES = Message("Axes and steps")
_BURST = Message("Burst copy (moveAlignParams)")
_NDDMA = Message("NDDMA loops")
_ROWS = Message("UB, gathers and key 400")


def _field(meaning: Message, group: Message | None = None) -> Any:
    return form_field(meaning, None, group=group)


class Tiling(Section):
    """The fields of every key's struct. Those of moveAlignParams may be given flat or nested."""

    tilingKey: Int | None = _field(
        Message(
            "Selects the kernel: 100, 101 and 150 are move-align; 102 and 103 NDDMA; 300 and 301 gather; 400 small 2-D."
        )
    )
    blkIndex: Int | None = _field(Message("The merged axis that is split between cores."))
    blkFactor: Factor | None = _field(Message("Number of indices of axis blkIndex per core."))
    ubIndex: Int | None = _field(Message("The merged axis that is split into UB loads."))
    ubFactor: Factor | None = _field(Message("Number of indices of axis ubIndex per load."))

    blkTailFactor: Int | None = _field(
        Message("Number of indices of axis blkIndex on a tail core; 0 if there is no tail core."), _TAILS
    )
    ubTailFactor: Int | None = _field(
        Message("Number of indices in the tail load that follows the full loads; 0 if there is no tail."), _TAILS
    )
    ubTailTailFactor: Int | None = _field(
        Message("The value of ubTailFactor on a tail core, when blkIndex and ubIndex are the same axis."), _TAILS
    )
    realCoreNum: Int | None = _field(Message("Number of vector cores that are used."), _TAILS)
    mainCoreNum: Int | None = _field(
        Message("Key 400: number of cores with blkFactor rows. The other cores have one row fewer."), _TAILS
    )

    isBeginConst: Int | None = _field(Message("1 if the kernel uses begin, 0 if it reads the offsets from GM."), _AXES)
    inputDims: Int | None = _field(Message("Number of merged axes."), _AXES)
    outputShape: Slots | None = _field(Message("Size of y on each merged axis."), _AXES)
    begin: Slots | None = _field(Message("First index kept on each merged axis."), _AXES)
    inputSteps: Slots | None = _field(
        Message("For each axis: the number of elements of x in that axis and all inner axes."), _AXES
    )
    rowsOffsetSteps: Slots | None = _field(
        Message("For each axis: the number of rows of y in that axis and all inner axes."), _AXES
    )
    ubInLoopSteps: Int | None = _field(Message("Stride in x from one load to the next, in elements."), _AXES)
    ubOutLoopSteps: Int | None = _field(Message("Stride in y from one store to the next, in elements."), _AXES)

    blockCount: Int | None = _field(Message("Bursts in one copy."), _BURST)
    blockLen: Int | None = _field(Message("Bytes in one burst."), _BURST)
    srcStride: Int | None = _field(
        Message(
            "Distance between bursts in x, in bytes. It is measured from start to start, but in gathers from end to "
            "start."
        ),
        _BURST,
    )
    dstStride: Int | None = _field(
        Message("Distance between bursts in UB, in bytes. It has no effect on the addresses here."), _BURST
    )
    loop1Size: Int | None = _field(Message("Number of iterations of loop 1, which repeats the bursts."), _BURST)
    loop1SrcStride: Int | None = _field(Message("Stride of loop 1 in x, in bytes."), _BURST)
    loop1DstStride: Int | None = _field(Message("Stride of loop 1 in UB, in bytes."), _BURST)
    loop2Size: Int | None = _field(Message("Number of iterations of loop 2, which repeats loop 1."), _BURST)
    loop2SrcStride: Int | None = _field(Message("Stride of loop 2 in x, in bytes."), _BURST)
    loop2DstStride: Int | None = _field(Message("Stride of loop 2 in UB, in bytes."), _BURST)

    nddmaTotalNum: Int | None = _field(Message("Elements in one full load."), _NDDMA)
    nddmaLoopSize: Slots | None = _field(
        Message("Lengths of the five loops. The last entry is for the last axis."), _NDDMA
    )
    nddmaLoopSrcStride: Slots | None = _field(Message("Strides of the five loops in x, in elements."), _NDDMA)
    nddmaLoopDstStride: Slots | None = _field(Message("Strides of the five loops in UB, in elements."), _NDDMA)

    ubSize: Int | None = _field(
        Message("Bytes of UB that the kernel uses. In gathers, it is the size of one output buffer."), _ROWS
    )
    ubSizeInput: Int | None = _field(Message("Gathers: bytes of one input buffer."), _ROWS)
    outBlockLen: Int | None = _field(Message("Gathers: bytes of one burst after trimming."), _ROWS)
    lastOneInputDim: Int | None = _field(Message("Elements in a row of x."), _ROWS)
    lastOneOutputDim: Int | None = _field(Message("Key 400: elements in a row of y."), _ROWS)
    lastOneDimOffset: Int | None = _field(Message("Key 400: first column kept."), _ROWS)

    @model_validator(mode="before")
    @classmethod
    def _flatten_copy_fields(cls, data: object) -> object:
        if not isinstance(data, Mapping) or "moveAlignParams" not in data:
            return data
        flat = dict(data)
        nested = flat.pop("moveAlignParams")
        if not isinstance(nested, Mapping | None):
            reason = Message("expected an object of named fields, not {value}", value=quoted(nested))
            raise CaseError("moveAlignParams", reason)
        for name, value in (nested or {}).items():
            if name not in COPY_FIELDS:
                raise CaseError(f"moveAlignParams.{str(name)[:60]}", unknown(Message("field"), name, COPY_FIELDS))
            if flat.setdefault(name, value) != value:
                raise CaseError(
                    name, Message("is given twice with different values: at the top level and in moveAlignParams")
                )
        return flat
