"""What each instruction does, as strided moves. Addresses count elements from the tensors passed to the call."""

from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from explorer.basics.arith import align_down, align_up
from explorer.core.accesses.boxes import Box
from explorer.hardware.layouts import elements_per_block
from explorer.instructions.parameters import ARCH_950

Fields = Mapping[str, Any]


class Fill(IntEnum):
    """What a destination element holds if not data."""

    UNTOUCHED = -1
    ZERO = -2
    PADDING_VALUE = -3
    DUMMY = -4


class Move(NamedTuple):
    """Without a source, the target is filled. Without a target, the source is read and dropped."""

    source: Box | None
    target: Box | None
    fill: Fill | None = None


def _copy(extents: tuple[int, ...], source: tuple[int, ...], target: tuple[int, ...]) -> Move:
    """`source` and `target` are an offset followed by the strides."""
    return Move(Box(source[0], extents, source[1:]), Box(target[0], extents, target[1:]))


def _data_copy(fields: Fields, bits: int, arch: int) -> Iterator[Move]:
    c0, length = elements_per_block(bits), fields["blockLen"]
    source_pitch, target_pitch = ((length + fields[gap]) * c0 for gap in ("srcGap", "dstGap"))
    yield _copy((fields["blockCount"], length * c0), (0, source_pitch, 1), (0, target_pitch, 1))


def _data_copy_count(fields: Fields, bits: int, arch: int) -> Iterator[Move]:
    # The call puts the number of whole blocks into the 16 bits of blockLen.
    blocks = fields["count"] // elements_per_block(bits) % 2**16
    return _data_copy({"blockCount": 1, "blockLen": blocks, "srcGap": 0, "dstGap": 0}, bits, arch)


def _nd2nz(fields: Fields, bits: int, arch: int) -> Iterator[Move]:
    c0 = elements_per_block(bits)
    pieces, rest = divmod(fields["dValue"], c0)
    matrices, rows = fields["ndNum"], fields["nValue"]
    matrix_pitch = align_down(fields["dstNzMatrixStride"], c0 if arch == ARCH_950 else 1)
    source = fields["srcNdMatrixStride"], c0, fields["srcDValue"], 1
    target = matrix_pitch, fields["dstNzC0Stride"] * c0, fields["dstNzNStride"] * c0, 1
    yield _copy((matrices, pieces, rows, c0), (0, *source), (0, *target))
    if rest:
        last = pieces * target[1]
        yield _copy((matrices, 1, rows, rest), (pieces * c0, *source), (last, *target))
        yield Move(None, Box(last + rest, (matrices, 1, rows, c0 - rest), target), Fill.ZERO)


def _load_2d(fields: Fields, bits: int, arch: int) -> Iterator[Move]:
    c0 = elements_per_block(bits)
    fractal = 16 * c0
    source_pitch = (-1 if fields["addrMode"] == 1 else 1) * fields["srcStride"] * fractal
    target_pitch = (1 if arch == ARCH_950 else fields["dstGap"] + 1) * fractal
    inside = (1, c0) if fields["ifTranspose"] and bits == 16 else (c0, 1)
    source = fields["startIndex"] * fractal, source_pitch, *inside
    yield _copy((fields["repeatTimes"], 16, c0), source, (0, target_pitch, c0, 1))


def writes_nd(fields: Fields) -> bool:
    """Whether a copy out of L0C, in either form, writes rows rather than 16-column strips."""
    return fields["nz2ndEn"] if "nz2ndEn" in fields else fields["config"] == "CFG_ROW_MAJOR"


def _fixpipe(fields: Fields, bits: int, arch: int) -> Iterator[Move]:
    return _out_of_l0c(fields, bits, 16 if arch == ARCH_950 else 256)


def _fixpipe_v220(fields: Fields, bits: int, arch: int) -> Iterator[Move]:
    if fields["ndNum"]:
        yield from _out_of_l0c(fields, bits, 256)


def _out_of_l0c(fields: Fields, bits: int, matrix_unit: int) -> Iterator[Move]:
    source = fields["srcNdStride"] * matrix_unit, fields["srcStride"] * 16, 16, 1
    if writes_nd(fields):
        matrices, target = fields["ndNum"], (fields["dstNdStride"], 16, fields["dstStride"], 1)
    else:
        matrices, target = 1, (0, fields["dstStride"] * elements_per_block(bits), 16, 1)
    strips, rest = divmod(fields["nSize"], 16)
    yield _copy((matrices, strips, fields["mSize"], 16), (0, *source), (0, *target))
    yield _copy((matrices, 1, fields["mSize"], rest), (strips * source[1], *source), (strips * target[1], *target))


def _pad_in(fields: Fields, bits: int, arch: int) -> Iterator[Move]:
    size, c0 = bits // 8, elements_per_block(bits)
    length, left, right = fields["blockLen"] // size, fields["leftPadding"], fields["rightPadding"]
    bursts, slot = fields["blockCount"] if length else 0, align_up(left + length + right, c0)
    target = slot + fields["dstStride"] * c0, 1
    yield _copy((bursts, length), (0, (fields["blockLen"] + fields["srcStride"]) // size, 1), (left, *target))
    fill = Fill.PADDING_VALUE if fields["isPad"] and left + right else Fill.DUMMY
    yield Move(None, Box(0, (bursts, left), target), fill)
    yield Move(None, Box(left + length, (bursts, slot - left - length), target), fill)


def _pad_out(fields: Fields, bits: int, arch: int) -> Iterator[Move]:
    size, c0 = bits // 8, elements_per_block(bits)
    bursts, length = fields["blockCount"], fields["blockLen"] // size
    source = align_up(length, c0) + fields["srcStride"] * c0, 1
    yield _copy((bursts, length), (0, *source), (0, (fields["blockLen"] + fields["dstStride"]) // size, 1))
    yield Move(Box(length, (bursts, -length % c0), source), None)


MOVES: dict[str, Callable[[Fields, int, int], Iterator[Move]]] = {
    "DataCopy": _data_copy,
    "DataCopyCount": _data_copy_count,
    "Nd2Nz": _nd2nz,
    "LoadData2D": _load_2d,
    "Fixpipe": _fixpipe,
    "FixpipeV220": _fixpipe_v220,
    "DataCopyPadIn": _pad_in,
    "DataCopyPadOut": _pad_out,
}
