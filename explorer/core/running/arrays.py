"""Arrays in and out of .npy files and raw bytes."""

import io
import os
from pathlib import Path
from typing import BinaryIO

import numpy as np

from explorer.basics.arith import Array
from explorer.basics.errors import CaseError, system_reason
from explorer.basics.messages import Message
from explorer.hardware.dtypes import DType


def load_npy(source: str | os.PathLike[str] | BinaryIO, field: str) -> Array:
    try:
        if isinstance(source, str | os.PathLike):
            return np.lib.format.open_memmap(source, mode="r")
        return np.lib.format.read_array(source, allow_pickle=False)
    except OSError as fault:
        raise CaseError(field, Message("cannot be read: {cause}", cause=system_reason(fault))) from None
    # A damaged header can fail anywhere in numpy's parser, with any exception.
    except Exception as fault:
        reason = Message("is not a .npy file of plain numbers ({cause})", cause=str(fault)[:120])
        raise CaseError(field, reason) from None


def load_input(path: str, field: str, data: bytes | None = None) -> Array | bytes:
    """A .bin file is raw bytes, and any other is .npy. With `data`, `path` is only the name of an upload."""
    if Path(path).suffix.lower() != ".bin":
        return load_npy(path if data is None else io.BytesIO(data), field)
    try:
        return Path(path).read_bytes() if data is None else data
    except OSError as fault:
        raise CaseError(field, Message("cannot be read: {cause}", cause=system_reason(fault))) from None


def npy_bytes(array: Array) -> bytes:
    """Types that numpy lacks, such as bfloat16, are stored as untyped bytes."""
    file = io.BytesIO()
    np.save(file, array if array.dtype.isbuiltin == 1 else array.view(f"V{array.itemsize}"), allow_pickle=False)
    return file.getvalue()


def in_native_order(array: Array) -> Array:
    return array if array.dtype.isnative else array.byteswap().view(array.dtype.newbyteorder("="))


def is_untyped(found: np.dtype) -> bool:
    return found.type is np.void and found.names is None


def holds_bit_patterns(found: np.dtype, wanted: DType) -> bool:
    """A .npy file cannot name bfloat16 or the smaller floats, so they come as untyped bytes or as integers."""
    stands_in = found.kind in "iu" and wanted.is_float and not np.issubdtype(wanted.numpy, np.floating)
    return found.itemsize == wanted.size and (is_untyped(found) or stands_in)


def from_raw(data: bytes | bytearray | memoryview, dtype: DType, field: str) -> Array:
    """A device dump as a flat array. A byte holds two 4-bit values, the low nibble first."""
    raw = np.frombuffer(data, np.uint8)
    if dtype.bits == 4:
        raw = np.stack([raw & 0xF, raw >> 4], axis=-1).reshape(-1)
    if raw.size % dtype.size:
        reason = Message(
            "holds {size:,} bytes, which is not a whole number of {dtype} elements", size=raw.size, dtype=dtype.name
        )
        raise CaseError(field, reason)
    return raw.view(dtype.numpy)


def raw_bytes(array: Array, dtype: DType) -> bytes:
    """The inverse of `from_raw`. After an odd number of 4-bit values the last high nibble is 0."""
    if dtype.bits != 4:
        return array.tobytes()
    nibbles = np.pad(array.ravel().view(np.uint8) & 0xF, (0, array.size % 2))
    return (nibbles[::2] | nibbles[1::2] << 4).tobytes()
