"""An instruction with its arguments, issued once or in a loop."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer.basics.arith import Array
from explorer.core.accesses.boxes import Box
from explorer.core.running.memory import Memory, poisoned
from explorer.hardware.dtypes import DTYPES, DType
from explorer.instructions.moves import MOVES, Fields, Fill, Move
from explorer.instructions.parameters import Parameter, parameters_of
from explorer.instructions.paths import PATHS

_GM_GAPS = {"DataCopyPadIn": "srcStride", "DataCopyPadOut": "dstStride"}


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
    chosen_path: str | None = None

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

    @property
    def path(self) -> str:
        """Such as 'GM->UB'. Unless it is chosen, a load that transposes is taken to be B's."""
        return self.chosen_path or ("L1->L0B" if self.fields.get("ifTranspose") else PATHS[self.op][0])

    @cached_property
    def splits_elements(self) -> bool:
        """Whether a gap in GM makes a burst start inside an element. The moves then count bytes."""
        if self.op not in _GM_GAPS or self.fields["blockCount"] < 2 or self.fields["blockLen"] % self.dtype.size:
            return False
        return self.fields[_GM_GAPS[self.op]] % self.dtype.size != 0

    @property
    def target_type(self) -> DType:
        """The type of what the moves write."""
        return DTYPES["uint8"] if self.splits_elements else self.dtype

    @property
    def source_type(self) -> DType:
        """The type of what the moves read. L0C holds int32 or float32."""
        if "quantPre" not in self.fields:
            return self.target_type
        return DTYPES["int32" if (self.fields["quantPre"], self.dtype.name) == ("NoQuant", "int32") else "float32"]

    @cached_property
    def padding(self) -> Array:
        """paddingValue after its conversion to the element type, as an array of one."""
        with np.errstate(all="ignore"):
            return np.array([self.fields["paddingValue"]]).astype(self.dtype.numpy)

    @cached_property
    def moves(self) -> list[Move]:
        """Of one issue."""
        fields = self.fields
        if self.splits_elements:
            pads = fields.keys() & {"leftPadding", "rightPadding"}
            fields = fields | {name: fields[name] * self.dtype.size for name in pads}
        moves = MOVES[self.op](fields, self.target_type.bits, self.arch)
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
            return np.maximum(values, 0) if self.fields.get("reluPre") or self.fields.get("reluEn") else values
        if move.fill == Fill.PADDING_VALUE and move.target:
            return np.resize(self.padding.view(dtype.numpy), move.target.extents[-1])
        return poisoned(1, dtype) if move.fill == Fill.DUMMY else np.zeros(1, dtype.numpy)
