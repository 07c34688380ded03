"""The struct that each tiling key selects."""

from functools import partial
from typing import Any

import numpy as np

from explorer.basics.messages import Message
from explorer.hardware.structs import TilingStruct, Values

MAX_AXES = 8
NDDMA_SLOTS = 5
AXIS_ARRAYS = ("outputShape", "begin", "inputSteps", "rowsOffsetSteps")

Members = list[tuple[str, Any]]


def _members(**names_by_type: str) -> Members:
    return [(name, f"<{kind}") for kind, names in names_by_type.items() for name in names.split()]


def _arrays(length: int, *names: str) -> Members:
    return [(name, ("<i8", length)) for name in names]


_UB = _members(i4="ubSize ubFactor ubTailFactor ubTailTailFactor")
_BASE = [
    *_members(i1="isBeginConst", i8="blkFactor blkTailFactor ubInLoopSteps"),
    *_UB,
    *_members(i2="realCoreNum inputDims blkIndex ubIndex"),
    *_arrays(MAX_AXES, *AXIS_ARRAYS),
]
_BURST = _members(u2="blockCount", u4="blockLen srcStride dstStride")
_COPY = [
    *_BURST,
    *_members(u2="loop1Size loop2Size", u4="loop1SrcStride"),
    *_members(u2="loop1DstStride", u4="loop2SrcStride"),
    *_members(u2="loop2DstStride"),
]
COPY_FIELDS = [name for name, _ in _COPY]
_OUT_STEP = _members(i8="ubOutLoopSteps")
_NDDMA_STRIDES = _arrays(NDDMA_SLOTS, "nddmaLoopSrcStride", "nddmaLoopDstStride")


def _nested(members: Members) -> Members:
    return [("moveAlignParams", np.dtype(members, align=True))]


def _tidy(keys: tuple[int, ...], values: Values) -> Values:
    if 1 <= (rank := values.get("inputDims", 0)) <= MAX_AXES:
        values |= {name: values[name][:rank] for name in AXIS_ARRAYS}
    return {"tilingKey": keys[0]} | values if len(keys) == 1 else values


def _struct(name: str, keys: tuple[int, ...], members: Any) -> TilingStruct:
    return TilingStruct(name, keys, np.dtype(members, align=True), tidy=partial(_tidy, keys))


STRUCTS = (
    _struct("SliceMoveAlignTilingData", (100,), _BASE + _nested(_COPY) + _OUT_STEP),
    _struct("SliceMoveAlignLastDimTilingData", (101,), _BASE),
    _struct(
        "SliceNDDMATilingData",
        (102,),
        _BASE + _OUT_STEP + _members(i8="nddmaTotalNum") + _arrays(NDDMA_SLOTS, "nddmaLoopSize") + _NDDMA_STRIDES,
    ),
    _struct("SliceNDDMALastDimTilingData", (103,), _BASE + _NDDMA_STRIDES),
    _struct(
        "SliceMoveAlignLast2DimTilingData",
        (150,),
        _members(i8="blkFactor blkTailFactor ubInLoopSteps ubOutLoopSteps")
        + _UB
        + _members(i2="realCoreNum", i1="isBeginConst")
        + _nested(_BURST)
        + _arrays(2, "outputShape", "begin", "inputSteps"),
    ),
    # No kernel reads this one; only its core count means anything.
    _struct(
        Message("the struct of an empty Slice"),
        (200,),
        {"names": ["realCoreNum"], "formats": ["<i8"], "offsets": [56], "itemsize": 752},
    ),
    _struct(
        "SliceMoveAlignGatherTilingData",
        (300, 301),
        _BASE + _OUT_STEP + _members(i4="ubSizeInput", u4="lastOneInputDim outBlockLen") + _nested(_COPY),
    ),
    _struct(
        "SliceTwoDimSmallSapeTilingData",  # The vendor's spelling.
        (400,),
        _members(
            i1="isBeginConst",
            i2="realCoreNum mainCoreNum",
            u4="ubSize blockLen blkFactor",
            u8="lastOneInputDim lastOneOutputDim lastOneDimOffset",
        ),
    ),
)
_LAYOUTS = {key: struct.layout for struct in STRUCTS for key in struct.keys}


def field_types(key: int) -> dict[str, np.dtype]:
    """The integer type of each field in the struct of `key`, with moveAlignParams flattened."""
    return _leaves(_LAYOUTS[key]) if key in _LAYOUTS else {}


def _leaves(layout: np.dtype) -> dict[str, np.dtype]:
    types: dict[str, np.dtype] = {}
    for name in layout.names or ():
        types |= _leaves(layout[name]) if layout[name].names else {name: layout[name].base}
    return types


def as_in_struct(fields: Values) -> Values:
    """The flat fields with those of moveAlignParams nested, for the keys that have it."""
    layout = _LAYOUTS.get(fields["tilingKey"])
    if layout is None or "moveAlignParams" not in (layout.names or ()):
        return dict(fields)
    nested = {name: fields[name] for name in layout["moveAlignParams"].names or () if name in fields}
    return {name: value for name, value in fields.items() if name not in nested} | {"moveAlignParams": nested}
