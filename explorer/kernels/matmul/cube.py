"""One cube core: its L1 and L0 buffers, and what each instruction does between its reads and its write."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from explorer.basics.arith import Array, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.memory import Memory, resized
from explorer.kernels.matmul.accesses import FRACTAL
from explorer.kernels.matmul.on_chip import OnChipMemory, as_lines, copy_lines
from explorer.kernels.matmul.program import Access, Instruction

MAX_INSTRUCTION_ELEMENTS = 2**24
# Operands wait until this much of K has gathered: one deep product is far quicker than many shallow ones.
BATCH_DEPTH = 2048
_REMEMBERED = 4096


def _require_affordable(*accesses: Access) -> None:
    for access in accesses:
        if (size := math.prod(access.box.extents)) > MAX_INSTRUCTION_ELEMENTS:
            reason = Message("one instruction would access {size:,} elements; the simulator's limit is 2^24", size=size)
            raise CaseError("tiling", reason)


def _fitted(matrix: Array, rows: int, columns: int, fill: float) -> Array:
    """The matrix cut or padded to a shape."""
    kept = matrix[:rows, :columns]
    if kept.shape == (rows, columns):
        return kept
    padded = np.full((rows, columns), fill, matrix.dtype)
    padded[: kept.shape[0], : kept.shape[1]] = kept
    return padded


class Cube:
    """A core that moves data only through the boxes of the instructions that it is given.

    On-chip elements are stored as `held_as`, since numpy's float16 is slow. `value_of` decodes them for Mmad.
    """

    def __init__(
        self,
        buffers: Mapping[str, Buffer],
        gm: Mapping[str, Memory],
        held_as: str = "float32",
        value_of: Callable[[Array], Array] = np.asarray,
    ) -> None:
        self.gm = gm
        self.on_chip = {
            (name, stage): OnChipMemory(replace(buffer, dtype_name=held_as))
            for name, buffer in buffers.items()
            if buffer.space != "GM"
            for stage in range(buffer.copies)
        }
        self.value_of = value_of
        self._last_load: dict[tuple[str, int], Access] = {}
        self._known_loads: dict[tuple[Access, Access], tuple[Array, Array]] = {}
        # The Mmads that wait: where their sum goes, its rows and columns, and their factors side by side.
        self._sum: Access | None = None
        self._shape = 0, 0
        self._depth = 0
        self._left = self._right = np.empty((0, 0), np.float32)

    def perform(self, instruction: Instruction) -> None:
        _, sources, target, sizes = instruction
        if len(sources) != (2 if target.buffer == "cL0" else 1):
            # Without its operands an instruction writes nothing, and poison stays.
            return
        if target.buffer == "cL0":
            self._mmad(sources[0], sources[1], target, sizes)
        elif target.buffer == "c":
            self._store(sources[0], target)
        else:
            # Whatever a load leaves untouched is stale. A repeat of the last load touches the same places.
            if self._last_load.get(target[:2]) != target:
                self.on_chip[target[:2]].flat.fill(np.nan)
                self._last_load[target[:2]] = target
            (self._load_slab if sources[0].buffer in self.gm else self._load_slice)(sources[0], target)

    def start_tile(self) -> None:
        self.settle()
        self.on_chip["cL0", 0].flat.fill(np.nan)

    def settle(self) -> None:
        """Carry out the Mmads that are waiting, so that L0C can be read."""
        if self._sum is None:
            return
        _require_affordable(self._sum)
        (rows, columns), accumulator, box = self._shape, self.on_chip["cL0", 0], self._sum.box
        product = np.empty((16 * ceil_div(rows, 16), 16 * ceil_div(columns, 16)), np.float32)
        product[rows:] = product[:, columns:] = np.nan
        left, right = (self.value_of(operand[:, : self._depth]) for operand in (self._left, self._right))
        np.matmul(left, right.T, out=product[:rows, :columns])
        strips = product.reshape(len(product), -1, 16).swapaxes(0, 1)
        if self._sum.mode == "accumulate":
            strips = resized(accumulator.read(box), strips.shape, accumulator.buffer.dtype) + strips
        accumulator.write(box, strips)
        self._sum, self._depth = None, 0

    def _load_slab(self, source: Access, target: Access) -> None:
        """Nd2Nz cuts a matrix into strips of 16 columns, and fills the last one with zeros."""
        _require_affordable(source, target)
        matrix = self.gm[source.buffer].read(source.box)
        rows, strips = len(matrix), ceil_div(matrix.shape[1], 16)
        lines = _fitted(matrix, rows, 16 * strips, 0).reshape(rows, strips, 16)
        self.on_chip[target[:2]].write(target.box, lines.swapaxes(0, 1))

    def _load_slice(self, source: Access, target: Access) -> None:
        """LoadData2D moves whole fractals, and transposes each on the way to L0B."""
        if known := self._known_loads.get((source, target)):
            known[0][...] = known[1]
            return
        _require_affordable(source, target)
        l1, l0, shape = self.on_chip[source[:2]], self.on_chip[target[:2]], (*source.box.extents[:2], 16, 16)
        fractals = resized(l1.read(source.box), shape, l1.buffer.dtype)
        if target.buffer == "bL0":
            fractals = fractals.swapaxes(2, 3)
        l0.write(target.box, fractals)
        place, is_whole = l0.view(target.box), source.box.extents == target.box.extents == (*shape[:2], FRACTAL)
        if is_whole and place is not None and l1.view(source.box) is not None:
            if len(self._known_loads) >= _REMEMBERED:
                self._known_loads.clear()
            self._known_loads[source, target] = as_lines(place.reshape(shape), fractals)

    def _store(self, source: Access, target: Access) -> None:
        """Fixpipe joins the strips of L0C into rows, and drops their padding."""
        self.settle()
        _require_affordable(source, target)
        l0c, (strips, length) = self.on_chip[source[:2]], source.box.extents
        lines = resized(l0c.read(source.box), (strips, length // 16, 16), l0c.buffer.dtype)
        matrix = lines.swapaxes(0, 1).reshape(length // 16, 16 * strips)
        rows, columns = target.box.extents
        if rows > 0 and columns > 0:
            self.gm[target.buffer].write(target.box, _fitted(matrix, rows, columns, np.nan))

    def _mmad(self, left: Access, right: Access, target: Access, sizes: tuple[int, int, int]) -> None:
        rows, columns, depth = sizes
        if not (rows and columns and depth):
            return
        factors = self._factor(left, rows, depth, is_vector=rows == 1), self._factor(right, columns, depth)
        fits = self._shape == (rows, columns) and self._depth + depth <= self._left.shape[1]
        if not (fits and target.mode == "accumulate" and self._sum and self._sum.box == target.box):
            self.settle()
            self._sum = target
        if self._shape != (rows, columns) or depth > self._left.shape[1]:
            self._shape = rows, columns
            self._left, self._right = (
                np.empty((side, max(depth, BATCH_DEPTH)), factors[0].dtype) for side in self._shape
            )
        for factor, waiting in zip(factors, (self._left, self._right), strict=True):
            place = waiting[:, self._depth : self._depth + depth]
            if place.size == factor.size:
                copy_lines(place.reshape(factor.shape), factor)
            else:
                place[...] = factor.reshape(factor.shape[0] * factor.shape[1], -1)[: len(place), :depth]
        self._depth += depth

    def _factor(self, access: Access, side: int, depth: int, is_vector: bool = False) -> Array:
        """A factor of Mmad in the order of its padded rows, with K as the last two axes."""
        memory = self.on_chip[access[:2]]
        values = memory.view(access.box)
        if values is None:
            _require_affordable(access)
            values = memory.read(access.box)
        shape = (1, 1, 1, depth) if is_vector else (ceil_div(side, 16), ceil_div(depth, 16), 16, 16)
        return resized(values, shape, memory.buffer.dtype).swapaxes(1, 2)
