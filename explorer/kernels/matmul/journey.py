"""One tile, instruction by instruction. Memory holds where each element came from, so no tensor is allocated."""

from dataclasses import replace

import numpy as np

from explorer.basics.arith import Array, Column
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.accesses.boxes import FAR, Box
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.memory import Memory
from explorer.hardware.layouts import Layout
from explorer.instructions.call import Call
from explorer.kernels.matmul.calls import Mmad, left_format, operation_of, sizes_at
from explorer.kernels.matmul.cube import Cube
from explorer.kernels.matmul.definition import Matmul
from explorer.kernels.matmul.program import Instruction, tile_programs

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

    def __init__(self, definition: Matmul, tile: int, position: int) -> None:
        _require_small_enough(definition)
        self.definition = definition
        self.tile = tile
        self.slices = definition.loop.unfold(np.array([tile]))
        (self.program,) = tile_programs(definition.log, np.array([tile]), self.slices)
        self.position = min(max(position, 0), len(self.program) - 1)
        self.output = _SparseOutput(definition.buffers["c"])
        gm = {"a": _SampleInput(definition.buffers["a"]), "b": _SampleInput(definition.buffers["b"]), "c": self.output}
        self.cube = Cube(definition.buffers, gm, "float64", value_of)
        self.last_write: dict[str, Instruction] = {}
        with np.errstate(all="ignore"):
            for instruction in self.program[: self.position + 1]:
                self.cube.perform(instruction)
                self.last_write[instruction.target.buffer] = instruction
            self.cube.settle()

    @property
    def current(self) -> Instruction:
        return self.program[self.position]

    @property
    def operation(self) -> Call | Mmad:
        """The call that the current instruction's records come from."""
        target = self.current.target.buffer
        sizes = sizes_at(self.slices, self.current.row, target)
        return operation_of(target, sizes, self.definition.problem, self.definition.hardware.arch)

    def filling(self, buffer: str) -> Instruction:
        """The instruction that last wrote an on-chip buffer, or else the first that will."""
        return self.last_write.get(buffer) or next(step for step in self.program if step.target.buffer == buffer)

    def layout(self, buffer: str) -> Layout:
        """How that instruction lays out the buffer."""
        row = self.filling(buffer).row
        name, *sides = {
            "aL1": ("Nz", "mRound", "kActual"),
            "bL1": ("Nz", "kRound", "nActual"),
            "aL0": (left_format(self.definition.hardware.arch), "mRound", "kPartRound"),
            "bL0": ("Zn", "kPartRound", "nRound"),
            "cL0": ("L0C", "mmadM", "nRound"),
        }[buffer]
        rows, columns = (max(int(self.slices[side][row]), 1) for side in sides)
        if rows * columns > MAX_ON_CHIP_ELEMENTS:
            reason = Message(
                "{buffer} would be {rows:,} × {columns:,} elements, too large to draw",
                buffer=buffer,
                rows=rows,
                columns=columns,
            )
            raise CaseError("formulas", reason)
        return Layout(name, rows, columns, 16)

    def content(self, buffer: str) -> Array:
        """The buffer's padded matrix: tags, or sums in L0C. What lies past the buffer's end is poison."""
        layout = self.layout(buffer)
        stored = self.cube.on_chip[self.filling(buffer).target[:2]].read(Box(0, (layout.size,), (1,)))
        return replace(layout, rows=layout.padded_shape[0], columns=layout.padded_shape[1]).unpack(stored)

    def touched(self, buffer: str) -> list[Box]:
        """What the current instruction reads or writes in a buffer."""
        accesses = *self.current.sources, self.current.target
        return [access.box for access in accesses if access.buffer == buffer]

    def touched_cells(self, buffer: str) -> Array:
        """The same for an on-chip buffer, as a mask over `content`. For Mmad, the operand as it reads it."""
        layout, operation = self.layout(buffer), self.operation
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


def _require_small_enough(definition: Matmul) -> None:
    problem, tiling = definition.problem, definition.tiling
    operands = (min(problem.M, tiling.l1M) + min(problem.N, tiling.l1N)) * problem.K
    on_chip = sum(buffer.size * buffer.copies for buffer in definition.buffers.values() if buffer.space != "GM")
    largest_input = max(problem.M, problem.N) * problem.K
    for what, count, limit in (
        (Message("L0 steps per tile"), tiling.slicesPerTile, MAX_SLICES),
        (Message("Operand elements per tile"), operands, MAX_OPERAND_ELEMENTS),
        (Message("On-chip elements"), on_chip, MAX_ON_CHIP_ELEMENTS),
        (Message("Elements per input"), largest_input, 2**50),
    ):
        if count > limit:
            reason = Message(
                "this case is too large for this tab. {what}: {count:,}; the limit is {limit:,}",
                what=what,
                count=count,
                limit=limit,
            )
            raise CaseError("tiling", reason)
