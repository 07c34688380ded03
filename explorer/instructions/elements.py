"""A call element by element: where each one comes from, and where it lands."""

from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Array, Column
from explorer.core.accesses.boxes import Box
from explorer.instructions.call import Call

MAX_TRACED = 2**22


class Trace(NamedTuple):
    """The elements written, in order of issue. `source` is a Fill where it is not data."""

    target: Column
    source: Column
    is_data: Array


def _addresses(box: Box, starts: Column) -> Column:
    found = starts + box.offset
    for extent, stride in zip(box.extents, box.strides, strict=True):
        found = found[..., None] + np.arange(extent) * (stride if extent > 1 else 0)
    return found.reshape(-1)


def trace_of(call: Call, source_starts: Column, target_starts: Column) -> Trace:
    """The starts have an entry for each issue."""
    parts = [Trace(*(np.zeros(0, kind) for kind in (np.int64, np.int64, bool)))]
    for source, target, fill in call.moves:
        if target:
            written = _addresses(target, target_starts)
            origin = _addresses(source, source_starts) if source else np.full_like(written, fill)
            parts.append(Trace(written, origin, np.full(len(written), source is not None)))
    return Trace(*map(np.concatenate, zip(*parts, strict=True)))
