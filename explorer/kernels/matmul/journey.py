"""One tile, instruction by instruction. Memory holds where each element came from, so no tensor is allocated."""

from dataclasses import replace

import numpy as np

from explorer.basics.arith import Array, Column
from explorer.basics.errors import CaseError
from explorer.core.accesses.boxes import FAR, Box
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.memory import Memory
from explorer.hardware.layouts import Layout
from explorer.kernels.matmul.cube import Cube, left_format
from explorer.kernels.matmul.definition import Matmul
from explorer.kernels.matmul.program import Instruction, Mmad, slice_values, tile_program

MAX_SLICES = 4096
MAX_ON_CHIP_ELEMENTS = 2**22
MAX_OPERAND_ELEMENTS = 2**26
# A tag packs an element's address with its sample value: address * _TAG_BASE + value. 0 is zero fill, NaN poison.
_TAG_BASE = 8
SAMPLE_RANGE = (1, 7)


def sample(row: Column, column: Column) -> Column:
    """Diagonal stripes, which any misplaced fractal breaks."""
    return (row + column) // 6 % SAMPLE_RANGE[1] + 1


def value_of(tags: Array) -> Array:
    return (tags - np.floor(tags / _TAG_BASE) * _TAG_BASE).astype(np.float32)


def address_of(tags: Array) -> Array:
    return np.floor(tags / _TAG_BASE)


def _addresses(box: Box) -> Column:
    axes = np.ix_(*(np.arange(extent) * stride for extent, stride in zip(box.extents, box.strides, strict=True)))
    return sum(axes, np.array(min(max(box.offset, -FAR), FAR)))


class _SampleInput(Memory):
    def __init__(self, buffer: Buffer) -> None:
        super().__init__(buffer, np.empty(0))

    def read(self, box: Box) -> Array:
        addresses = _addresses(box)
        tags = addresses * _TAG_BASE + sample(*np.divmod(addresses, self.buffer.columns))
        return np.where((addresses >= 0) & (addresses < self.buffer.size), tags, np.nan)


class _SparseOutput(Memory):
    def __init__(self, buffer: Buffer) -> None:
        super().__init__(buffer, np.empty(0))
        self.addresses, self.values = np.empty(0, np.int64), np.empty(0, np.float16)

    def write(self, box: Box, values: Array) -> None:
        self.addresses = np.append(self.addresses, _addresses(box))
        self.values = np.append(self.values, values.astype(np.float16))


class Journey:
    """The state of one core just after instruction `position` of one tile."""

    def __init__(self, plan: Matmul, tile: int, position: int) -> None:
        _require_small_enough(plan)
        self.plan = plan
        self.tile = tile
        self.slices = plan.slices(np.array([tile]))
        self.program = list(tile_program(self.slices, slice(0, self.slices.rows), plan.problem, plan.hardware.arch))
        self.position = min(max(position, 0), len(self.program) - 1)
        self.output = _SparseOutput(plan.buffers["c"])
        gm = {"a": _SampleInput(plan.buffers["a"]), "b": _SampleInput(plan.buffers["b"]), "c": self.output}
        self.cube = Cube(plan.buffers, gm, plan.hardware.arch, "float64", value_of)
        self.last_write: dict[str, Instruction] = {}
        with np.errstate(all="ignore"):
            for instruction in self.program[: self.position + 1]:
                self.cube.perform(instruction)
                self.last_write[instruction.target.buffer] = instruction
            self.cube.settle()

    @property
    def current(self) -> Instruction:
        return self.program[self.position]

    def filling(self, buffer: str) -> Instruction:
        """The instruction that last wrote an on-chip buffer, or else the first that will."""
        return self.last_write.get(buffer) or next(step for step in self.program if step.target.buffer == buffer)

    def layout(self, buffer: str) -> Layout:
        """How that instruction lays out the buffer."""
        row = self.filling(buffer).row
        (at,) = slice_values(self.slices, slice(row, row + 1))
        name, *sides = {
            "aL1": ("Nz", "mRound", "kActual"),
            "bL1": ("Nz", "kRound", "nActual"),
            "aL0": (left_format(self.plan.hardware.arch), "mRound", "kPartRound"),
            "bL0": ("Zn", "kPartRound", "nRound"),
            "cL0": ("L0C", "mmadM", "nRound"),
        }[buffer]
        rows, columns = (max(at[side], 1) for side in sides)
        if rows * columns > MAX_ON_CHIP_ELEMENTS:
            raise CaseError("formulas", f"{buffer} would be {rows:,} × {columns:,} elements, too large to draw")
        return Layout(name, rows, columns, 16)

    def content(self, buffer: str) -> Array:
        """The buffer's padded matrix: tags, or sums in L0C. What lies past the buffer's end is poison."""
        layout = self.layout(buffer)
        stored = self.cube.memories[self.filling(buffer).target[:2]].read(Box(0, (layout.size,), (1,)))
        return replace(layout, rows=layout.padded_shape[0], columns=layout.padded_shape[1]).unpack(stored)

    def touched(self, buffer: str) -> list[Box]:
        """What the current instruction reads or writes in a buffer."""
        _, operation, source, target = self.current
        if isinstance(operation, Mmad):
            return []
        if buffer == source.buffer:
            boxes = (move.source for move in operation.moves)
            return [operation.over_all(box, source.offset, operation.source_step) for box in boxes if box]
        boxes = (move.target for move in operation.moves if buffer == target.buffer)
        return [operation.over_all(box, target.offset, operation.target_step) for box in boxes if box]

    def touched_cells(self, buffer: str) -> Array:
        """The same for an on-chip buffer, as a mask over `content`. For Mmad, the operand as it reads it."""
        layout, operation = self.layout(buffer), self.current.operation
        places = [_addresses(box).ravel() for box in self.touched(buffer)]
        if isinstance(operation, Mmad) and buffer.endswith("L0"):
            rows, columns, depth = operation.narrowed
            shape = {"aL0": (rows, depth), "bL0": (depth, columns), "cL0": (rows, columns)}[buffer]
            is_gemv = buffer == "aL0" and rows == 1
            places = [Layout("ND" if is_gemv else layout.name, *shape, 16).offsets().ravel()]
        mask = np.zeros(layout.padded_shape, bool)
        for offsets in places:
            mask[layout.place(offsets[(offsets >= 0) & (offsets < layout.size)])] = True
        return mask


def _require_small_enough(plan: Matmul) -> None:
    problem, tiling = plan.problem, plan.tiling
    operands = (min(problem.M, tiling["l1M"]) + min(problem.N, tiling["l1N"])) * problem.K
    on_chip = sum(buffer.size * buffer.copies for buffer in plan.buffers.values() if buffer.space != "GM")
    for noun, count, limit in (
        ("slices in a tile", tiling["slicesPerTile"], MAX_SLICES),
        ("operand elements in a tile", operands, MAX_OPERAND_ELEMENTS),
        ("on-chip elements", on_chip, MAX_ON_CHIP_ELEMENTS),
        ("elements in an input", max(problem.M, problem.N) * problem.K, 2**50),
    ):
        if count > limit:
            raise CaseError("tiling", f"the journey follows at most {limit:,} {noun}; this case has {count:,}")
