"""The run: each block's load and store, by way of UB. And the untiled reference."""

import numpy as np

from explorer.core.arith import Array, Column
from explorer.core.dtypes import DTYPES
from explorer.core.memory import Machine, poisoned, resized
from explorer.kernels.slice.model import Problem


def pack_fp4(values: Array) -> Array:
    """Two values a byte, the first in the low half."""
    pairs = np.ravel(values).view("<u2")
    return (pairs & 0x0F | pairs >> 4 & 0xF0).astype(np.uint8)


def unpack_fp4(packed: Array, dtype: np.dtype) -> Array:
    wide = packed.astype("<u2")
    return ((wide | wide << 4) & 0x0F0F).view(dtype)


def copy_blocks(machine: Machine, stale_rows: Column) -> None:
    """In `stale_rows` a store takes more than its load brought, so UB is poisoned first."""
    sites = list(machine.accesses)
    hops = list(zip(sites[::2], sites[1::2], strict=True))
    dtype, stale = machine.buffers["y"].dtype, set(stale_rows.tolist())
    for row in machine.each(len(machine.accesses["write y"].boxes)):
        if row in stale:
            machine.memory("ub").flat[:] = poisoned(1, dtype)
        for source, target in hops:
            extents = machine.box(target, row).extents
            if min(extents) > 0:
                machine.write(target, row, resized(machine.read(source, row), extents, dtype))


def reference(x: Array, problem: Problem) -> Array:
    """Where run-time offsets leave x there is no right value, and the reference holds poison."""
    y = poisoned(tuple(problem.sizes), DTYPES[problem.dtype])
    source, target = [], []
    for extent, begin, size in zip(problem.extents, problem.begins, problem.sizes, strict=True):
        first, stop = max(begin, 0), min(begin + size, extent)
        if first >= stop:
            return y
        source.append(slice(first, stop))
        target.append(slice(first - begin, stop - begin))
    y[tuple(target)] = x[tuple(source)]
    return y
