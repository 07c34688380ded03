"""One cube core: its L1 and L0 buffers, and Mmad."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from explorer.basics.arith import Array
from explorer.basics.errors import CaseError
from explorer.core.accesses.boxes import Box
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.memory import Memory
from explorer.hardware.layouts import Layout
from explorer.instructions.call import Call
from explorer.instructions.parameters import ARCH_950
from explorer.kernels.matmul.on_chip import OnChipMemory, copy_lines, plain_copies
from explorer.kernels.matmul.program import Instruction, Mmad, Place

MAX_INSTRUCTION_ELEMENTS = 2**24
# Operands wait until this much of K has gathered: one deep product is far quicker than many shallow ones.
BATCH_DEPTH = 512
_REMEMBERED_LOADS = 4096


def left_format(arch: int) -> str:
    return "Nz" if arch == ARCH_950 else "Zz"


@lru_cache(256)
def fractals(name: str, rows: int, columns: int) -> Box:
    """A packed float16 matrix, read in the order of its padded rows and columns."""
    down, across = Layout(name, rows, columns, 16).axes
    extents = down.count, down.fractal, across.count, across.fractal
    return _affordable(
        Box(0, extents, (down.outer_stride, down.inner_stride, across.outer_stride, across.inner_stride))
    )


def _affordable(box: Box) -> Box:
    if (size := math.prod(box.extents)) > MAX_INSTRUCTION_ELEMENTS:
        raise CaseError("tiling", f"one instruction would touch {size:,} elements; the simulator's limit is 2^24")
    return box


class Cube:
    """On-chip elements are stored as `held_as`, since numpy's float16 is slow. `value_of` decodes them for Mmad."""

    def __init__(
        self,
        buffers: Mapping[str, Buffer],
        gm: Mapping[str, Memory],
        arch: int,
        held_as: str = "float32",
        value_of: Callable[[Array], Array] = np.asarray,
    ) -> None:
        self.memories = {(name, 0): memory for name, memory in gm.items()}
        for name, buffer in buffers.items():
            if buffer.space != "GM":
                held = replace(buffer, dtype_name=held_as)
                self.memories |= {(name, stage): OnChipMemory(held) for stage in range(buffer.copies)}
        self.left_format = left_format(arch)
        self.value_of = value_of
        self._last_load: dict[tuple[str, int], Call] = {}
        self._known_loads: dict[tuple[Place, Place], tuple[Call, list[tuple[Array, Array]] | None]] = {}
        self._shape = 0, 0
        self._depth = 0
        self._from_zero = False
        self._left = self._right = np.empty((0, 0), np.float32)

    def perform(self, instruction: Instruction) -> None:
        _, operation, source, target = instruction
        if isinstance(operation, Mmad):
            self._mmad(operation, source.stage)
            return
        memory = self.memories[target[:2]]
        if target.buffer == "c":
            self.settle()
        # Whatever a load leaves untouched is stale. A repeat of the last load touches the same places.
        if self._last_load.get(target[:2]) is not operation:
            for move in operation.moves:
                _affordable(operation.over_all(move.target or Box(0, (), ()), 0, 0))
            if target.buffer != "c":
                memory.flat.fill(np.nan)
            self._last_load[target[:2]] = operation
        copies = None if target.buffer == "c" else self._copies(operation, source, target)
        if copies is None:
            operation.perform(self.memories[source[:2]], memory, source.offset, target.offset)
        for place, values in copies or ():
            place[...] = values

    def _copies(self, load: Call, source: Place, target: Place) -> list[tuple[Array, Array]] | None:
        known = self._known_loads.get((source, target))
        if known is None or known[0] is not load:
            if len(self._known_loads) >= _REMEMBERED_LOADS:
                self._known_loads.clear()
            memories = self.memories[source[:2]], self.memories[target[:2]]
            known = load, plain_copies(load, *memories, source.offset, target.offset)
            self._known_loads[source, target] = known
        return known[1]

    def start_tile(self) -> None:
        self.memories["cL0", 0].flat.fill(np.nan)

    def settle(self) -> None:
        """Carry out the Mmads that are waiting, so that L0C can be read."""
        if not self._depth:
            return
        (rows, columns), accumulator = self._shape, self.memories["cL0", 0]
        box = fractals("L0C", rows, columns)
        product = np.empty((16 * box.extents[0], 16 * box.extents[2]), np.float32)
        product[rows:] = product[:, columns:] = np.nan
        left, right = (self.value_of(operand[:, : self._depth]) for operand in (self._left, self._right))
        np.matmul(left, right.T, out=product[:rows, :columns])
        product = product.reshape(box.extents)
        accumulator.write(box, product if self._from_zero else accumulator.read(box) + product)
        self._depth, self._from_zero = 0, False

    def _mmad(self, mmad: Mmad, stage: int) -> None:
        rows, columns, depth = mmad.narrowed
        if not (rows and columns and depth):
            return
        left, right = self.memories["aL0", stage], self.memories["bL0", stage]
        is_gemv = rows == 1
        left_box = Box(0, (1, 1, 1, depth), (0, 0, 0, 1)) if is_gemv else fractals(self.left_format, rows, depth)
        # Zn of a matrix is Nz of its transpose.
        operands = left.read(left_box), right.read(fractals("Nz", columns, depth))
        fits = self._shape == (rows, columns) and self._depth + depth <= self._left.shape[1]
        if mmad.cmatrixInitVal or not fits:
            self.settle()
            self._from_zero = mmad.cmatrixInitVal
        if self._shape != (rows, columns) or depth > self._left.shape[1]:
            self._shape = rows, columns
            self._left, self._right = (
                np.empty((side, max(depth, BATCH_DEPTH)), left.flat.dtype) for side in self._shape
            )
        for operand, waiting in zip(operands, (self._left, self._right), strict=True):
            place = waiting[:, self._depth : self._depth + depth]
            if place.size == operand.size:
                copy_lines(place.reshape(operand.shape), operand)
            else:
                place[...] = operand.reshape(operand.shape[0] * operand.shape[1], -1)[: len(place), :depth]
        self._depth += depth
