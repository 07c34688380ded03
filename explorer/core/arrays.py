"""Arrays in and out of .npy files."""

import io
import os
from typing import BinaryIO

import numpy as np

from explorer.core.arith import Array
from explorer.core.errors import CaseError


def load_npy(source: str | os.PathLike[str] | BinaryIO, field: str) -> Array:
    try:
        if isinstance(source, str | os.PathLike):
            return np.lib.format.open_memmap(source, mode="r")
        return np.lib.format.read_array(source, allow_pickle=False)
    except OSError as fault:
        raise CaseError(field, f"cannot be read: {fault.strerror}") from None
    # A damaged header can fail anywhere in numpy's parser, with any exception.
    except Exception as fault:
        raise CaseError(field, f"is not a .npy file of plain numbers ({str(fault)[:120]})") from None


def npy_bytes(array: Array) -> bytes:
    """Types that numpy lacks, such as bfloat16, are stored as untyped bytes."""
    file = io.BytesIO()
    np.save(file, array if array.dtype.isbuiltin == 1 else array.view(f"V{array.itemsize}"), allow_pickle=False)
    return file.getvalue()
