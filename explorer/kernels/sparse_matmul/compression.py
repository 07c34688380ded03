"""4:2 compression: of every four weights, two values and two 2-bit position codes are kept."""

import numpy as np
from numpy.typing import ArrayLike

from explorer.basics.arith import Array, align_up
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.running.tensors import Tensor

STRIP = 32  # compressed columns in one NZ strip
INDEX_STRIP = 8  # bytes of codes that go with them


def _codes(positions: list[int]) -> tuple[int, int]:
    """The first value belongs at its code, and the second at its code + 1."""
    if len(positions) == 2:
        return positions[0], positions[1] - 1
    if positions == [3]:
        return 0, 2
    return (positions[0] if positions else 0), 0


# Indexed by a group's pattern: bit p is set where position p is not zero.
_POSITIONS = [[position for position in range(4) if pattern >> position & 1] for pattern in range(16)]
_FIRST_CODE, _SECOND_CODE = np.array([_codes(positions) for positions in _POSITIONS], np.uint8).T
_TOO_DENSE = np.array([len(positions) > 2 for positions in _POSITIONS])
_LONE_AT_ONE = 0b0010


def compress_4to2(weight: ArrayLike) -> tuple[Array, Array]:
    """An int8 (N, K) weight as `sparseWeight` (⌈K/64⌉, ⌈N/16⌉, 16, 32) and `index` (⌈K/64⌉, ⌈N/16⌉, 16, 8)."""
    try:
        rows, depth = np.shape(weight)
    except ValueError:
        raise CaseError("inputs.weight", Message("must be a matrix of shape (N, K)")) from None
    padded = np.zeros((align_up(rows, 16), align_up(depth, 2 * STRIP)), np.int8)
    padded[:rows, :depth] = Tensor((rows, depth), "int8").accept("weight", weight, [])
    pairs = np.packbits(padded != 0, axis=1, bitorder="little")
    pattern = np.stack([pairs & 15, pairs >> 4], axis=-1).reshape(len(padded), padded.shape[1] // 4)
    if (too_dense := _TOO_DENSE[pattern]).any():
        row, group = np.argwhere(too_dense)[0]
        values = padded[row, 4 * group : 4 * group + 4].tolist()
        reason = Message(
            "is not 4:2 sparse. Row {row}, columns {first}..{last} contain {values}, but at most two of every four "
            "values may be non-zero",
            row=int(row),
            first=4 * int(group),
            last=4 * int(group) + 3,
            values=values,
        )
        raise CaseError("inputs.weight", reason, "not-sparse")

    first_code, second_code = _FIRST_CODE[pattern], _SECOND_CODE[pattern]
    groups = padded.view("<u4")
    first = (groups >> 8 * first_code).astype(np.uint8)
    second = (groups >> 8 * (second_code + 1)).astype(np.uint8) * (pattern != _LONE_AT_ONE)
    codes = first_code | second_code << 2
    kept = np.stack([first, second], axis=-1).view(np.int8)

    def strips(matrix: Array, width: int) -> Array:
        shape = (len(padded) // 16, 16, padded.shape[1] // (2 * STRIP), width)
        return np.ascontiguousarray(matrix.reshape(shape).transpose(2, 0, 1, 3))

    return strips(kept, STRIP), strips(codes[:, ::2] | codes[:, 1::2] << 4, INDEX_STRIP)


def unpack_codes(index: Array) -> Array:
    """One 2-bit code per kept value, from the index bytes; the lowest bits come first."""
    return np.stack([index >> shift & 3 for shift in (0, 2, 4, 6)], axis=-1).reshape(*index.shape[:-1], -1)


def decompress(kept: Array, index: Array) -> Array:
    """The dense float32 rows that (strips, rows, 32) values and (strips, rows, 8) index bytes stand for."""
    values, codes = kept.transpose(1, 0, 2), unpack_codes(index.transpose(1, 0, 2))
    first, second = values[..., ::2].astype(np.int16), values[..., 1::2].astype(np.int16)
    first_place, second_place = codes[..., ::2].copy(), codes[..., 1::2] + 1
    dense = np.empty((*first.shape, 4), np.float32)
    for position in range(4):
        # Both codes may point at position 1, so the values add.
        dense[..., position] = first * (first_place == position) + second * (second_place == position)
    return dense.reshape(len(dense), -1)


def random_sparse_weight(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Mostly two non-zeros in four, with some sparser groups so that every code appears."""
    rows, depth = shape
    patterns = [
        [position in positions for position in range(4)]
        for positions in _POSITIONS
        for _ in range({0: 1, 1: 1, 2: 5}.get(len(positions), 0))
    ]
    keep = np.array(patterns)[rng.integers(len(patterns), size=(rows, align_up(depth, 4) // 4), dtype=np.uint8)]
    return rng.integers(-128, 128, shape, np.int8) * keep.reshape(rows, -1)[:, :depth]
