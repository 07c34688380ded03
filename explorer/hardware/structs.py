"""The C structs in which a host tiler hands its tiling to the kernel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Values = dict[str, Any]


@dataclass(frozen=True)
class TilingStruct:
    """`layout` is a numpy structured dtype; `word_bytes` is the word size in which unit tests print it.

    `tidy` may trim or add to the decoded values, for example by cutting arrays to the rank.
    """

    name: str
    keys: tuple[int, ...]
    layout: np.dtype
    word_bytes: int = 8
    tidy: Callable[[Values], Values] = dict

    @property
    def size(self) -> int:
        return self.layout.itemsize

    def decode(self, data: bytes) -> Values:
        """A flat dict of the fields, nested structs included. Missing bytes count as 0."""
        record = np.frombuffer(data[: self.size].ljust(self.size, b"\0"), self.layout)[0]
        return self.tidy(_flatten(record))


def _flatten(record: np.void) -> Values:
    values: Values = {}
    for name in record.dtype.names or ():
        value = record[name]
        values |= _flatten(value) if value.dtype.names else {name: value.tolist()}
    return values
