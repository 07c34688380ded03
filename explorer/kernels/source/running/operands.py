"""The elements of one instruction's operands, before and after it."""

from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Array, Column, Mask
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.running.arrays import from_raw
from explorer.core.running.machine import Progress
from explorer.core.running.result import Tensors
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.source.abi import READ, SCRATCH, TYPES
from explorer.kernels.source.running.journal import Journal, watch
from explorer.kernels.source.running.runner import SourceRunner


class Contents(NamedTuple):
    values: Array
    undefined: Mask


class SeenOperand(NamedTuple):
    """The first elements of an operand that has `size`. `offsets` count elements from the start of its buffer."""

    buffer: str
    is_written: bool
    dtype: str
    size: int
    offsets: Column
    before: Contents
    after: Contents


def _seen(journal: Journal, number: int) -> SeenOperand:
    row, seen = journal.seen_operands[number], journal.seen_bytes[journal.seen_bytes["operand"] == number]
    name = TYPES[row["type"]]
    bits = 1 if name == "bit" else DTYPES[name].bits
    starts = np.arange(len(seen) * 8 // bits) * bits

    def contents(values: str, states: str) -> Contents:
        data = seen[values][: -(-len(starts) * bits // 8)].astype(np.uint8)
        by_bit = np.repeat(seen[states] > 0, 8)[: len(starts) * bits]
        undefined = np.asarray(by_bit.reshape(-1, bits).any(axis=1))
        if name == "bit":
            return Contents(np.unpackbits(data, bitorder="little"), undefined)
        return Contents(from_raw(data.tobytes(), DTYPES[name], "operand"), undefined)

    return SeenOperand(
        journal.buffer_name(row["space"], row["pool"]),
        bool(row["mode"] != READ),
        name,
        int(row["bytes"]) * 8 // bits,
        (seen["offset"][starts // 8] * 8 + starts % 8) // bits,
        contents("before", "stateBefore"),
        contents("after", "stateAfter"),
    )


def operands_at(
    runner: SourceRunner, inputs: Tensors, position: int, progress: Progress | None = None
) -> list[SeenOperand]:
    """Of the instruction that makes a record of the trace. Empty if the run moves no data there."""
    trace = runner.definition.trace
    if not isinstance(position, int | np.integer) or not 0 <= position < len(trace.stream):
        raise CaseError("position", Message("the trace has only {count:,} records", count=len(trace.stream)))
    core = int(trace.cores_at(np.array([position]))[0])
    journal = watch(runner, inputs, core, int(position - trace.core_starts[core]), progress)
    return [
        _seen(journal, number)
        for number, row in enumerate(journal.seen_operands)
        if row["mode"] != SCRATCH and journal.places[row["site"]] == trace.place_at(position)
    ]
