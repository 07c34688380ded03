"""The run: each block's load and store, by way of UB. And the untiled reference."""

from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Array, Column
from explorer.core.accesses.boxes import Box
from explorer.core.running.machine import Machine
from explorer.core.running.memory import poisoned, resized
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.slice.fields import Problem
from explorer.kernels.slice.window import products_from


class Trim(NamedTuple):
    """The stored part of each loaded row of `row` elements: `kept` elements, from `first` on."""

    row: int
    first: int
    kept: int


def pack_fp4(values: Array) -> Array:
    """Two values a byte, the first in the low half."""
    pairs = np.ravel(values).view("<u2")
    return (pairs & 0x0F | pairs >> 4 & 0xF0).astype(np.uint8)


def unpack_fp4(packed: Array, dtype: np.dtype) -> Array:
    wide = packed.astype("<u2")
    return ((wide | wide << 4) & 0x0F0F).view(dtype)


def copy_blocks(machine: Machine, stale_rows: Column) -> None:
    """In `stale_rows` a store takes more than its load brought, so UB is poisoned first."""
    buffers = [buffer for buffer, _, _ in machine.records]
    hops = list(zip(buffers[::2], buffers[1::2], strict=True))
    dtype, stale = machine.buffers["y"].dtype, set(stale_rows.tolist())
    for row in machine.each(len(machine.of_site("y", "write"))):
        if row in stale:
            machine.memory("ub").flat[:] = poisoned(1, dtype)
        for source, target in hops:
            extents = machine.box(target, "write", row).extents
            if min(extents) > 0:
                machine.write(target, row, resized(machine.read(source, row), extents, dtype))


def copy_in_bulk(machine: Machine, kinds: Column, trim: Trim | None) -> None:
    """The same loads and stores for a legal plan, where UB hands back what it is given and order does not matter.

    Blocks of one kind have one shape, and their addresses form a grid, so one strided copy serves them all.
    """
    loads, stores = machine.of_site("x", "read").boxes, machine.of_site("y", "write").boxes
    for kind in machine.each(int(kinds.max(initial=-1)) + 1):
        # A core may be left without a row.
        rows = np.flatnonzero((kinds == kind) & stores.live)
        starts, counts, steps = _as_grid(np.stack([loads.offset[rows], stores.offset[rows]]))
        for source, target in starts.T.tolist():
            load = loads[int(rows[0])]
            values = machine.memory("x").read(Box(source, (*counts, *load.extents), (*steps[0], *load.strides)))
            if trim:
                values = values.reshape(*values.shape[:-1], -1, trim.row)[..., trim.first : trim.first + trim.kept]
            dense = [*products_from(list(values.shape[len(counts) :]))[1:], 1]
            machine.memory("y").write(Box(target, values.shape, (*steps[1], *dense)), values)


def _as_grid(addresses: Column) -> tuple[Column, list[int], tuple[list[int], list[int]]]:
    """Rewrite two rows of addresses as nested loops: (their starts, the loops' lengths, each row's strides)."""
    counts: list[int] = []
    steps: tuple[list[int], list[int]] = ([], [])
    while (total := addresses.shape[1]) > 1:
        gaps = np.diff(addresses)
        breaks = np.flatnonzero((gaps != gaps[:, :1]).any(axis=0)) + 1
        count = int(breaks[0]) if breaks.size else total
        if total % count or (breaks % count).any():
            break
        counts.insert(0, count)
        for strides, gap in zip(steps, gaps[:, 0].tolist(), strict=True):
            strides.insert(0, gap)
        addresses = addresses[:, ::count]
    return addresses, counts, steps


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
