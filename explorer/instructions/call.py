"""An instruction with its arguments, issued once or in a loop."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer.basics.arith import Array
from explorer.core.accesses.boxes import Box
from explorer.core.running.memory import Memory, poisoned
from explorer.hardware.dtypes import DType
from explorer.instructions.moves import MOVES, Fields, Fill, Move
from explorer.instructions.parameters import Parameter, parameters_of


@dataclass(frozen=True)
class Call:
    """`arguments` are as the caller wrote them. Issue i adds i times the steps, in elements, to both addresses."""

    op: str
    arguments: Fields
    dtype: DType
    arch: int
    count: int = 1
    source_step: int = 0
    target_step: int = 0

    @cached_property
    def parameters(self) -> list[Parameter]:
        return parameters_of(self.op, self.arch)

    @cached_property
    def given(self) -> dict[str, Any]:
        return {field.name: self.arguments.get(field.name, field.default) for field in self.parameters}

    @cached_property
    def fields(self) -> dict[str, Any]:
        """What the instruction gets: its constructor narrows every argument to the field's type."""
        narrowed = dict(self.given)
        for name, ctype, *_ in self.parameters:
            if ctype and ctype.bits > 1:
                narrowed[name] = (narrowed[name] - ctype.low) % 2**ctype.bits + ctype.low
        return narrowed

    @cached_property
    def moves(self) -> list[Move]:
        """Of one issue."""
        moves = MOVES[self.op](self.fields, self.dtype.bits, self.arch)
        return [move for move in moves if all(min(box.extents) > 0 for box in move[:2] if isinstance(box, Box))]

    def text(self) -> str:
        """'LoadData2D(startIndex=0, repeatTimes=4, ...)'"""
        values = (f"{name}={str(v).lower() if isinstance(v, bool) else v}" for name, v in self.fields.items())
        return f"{self.op}({', '.join(values)})"

    def perform(self, source: Memory, target: Memory, source_offset: int = 0, target_offset: int = 0) -> None:
        """All issues at once, as one strided copy per move."""
        for move in self.moves:
            values = source.read(self.over_all(move.source, source_offset, self.source_step)) if move.source else None
            if move.target:
                box = self.over_all(move.target, target_offset, self.target_step)
                target.write(box, self.written(move, values, target.buffer.dtype))

    def over_all(self, box: Box, offset: int, step: int) -> Box:
        """A box of one issue, widened to all issues."""
        return Box(offset + box.offset, (self.count, *box.extents), (step, *box.strides))

    def written(self, move: Move, values: Array | None, dtype: DType) -> Array:
        """What a move stores, given what it read."""
        if values is not None:
            return np.maximum(values, 0) if self.fields.get("reluPre") else values
        if move.fill == Fill.DUMMY:
            return poisoned(1, dtype)
        return np.array([self.fields["paddingValue"] if move.fill == Fill.PADDING_VALUE else 0]).astype(dtype.numpy)
