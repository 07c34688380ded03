"""A copy of the cube in a trace, as the instruction that explorer/instructions models."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

import numpy as np

from explorer.basics.arith import Mask
from explorer.core.accesses.buffers import Buffer
from explorer.hardware.dtypes import DTYPES
from explorer.instructions.call import Call
from explorer.instructions.elements import MAX_TRACED, Trace, trace_of
from explorer.instructions.parameters import parameters_of
from explorer.kernels.source.abi import READ, SPACES, TYPES
from explorer.kernels.source.cores import Cores
from explorer.kernels.source.definition import TracedOperator

_CALLS = ("DataCopy", "LoadData", "Fixpipe")
_CUBE_SPACES = [SPACES.index(name) for name in ("L1", "L0A", "L0B", "L0C")]
# One matrix makes at most this many records before its first write has been seen.
_FIRST_RECORDS = 3


@dataclass(frozen=True)
class CubeCopy:
    """One issue of an instruction. `buffers` are 'src' and 'dst', under the user's names and in the call's types."""

    call: Call
    buffers: Mapping[str, Buffer]
    trace: Trace


def copying_shapes(traced: TracedOperator) -> Mask:
    """By shape: whether it belongs to a call that may be a copy of the cube."""
    trace = traced.trace
    sites = np.unique(trace.shapes["site"][trace.is_access & np.isin(trace.shapes["space"], _CUBE_SPACES)])
    copying = [site for site in sites if trace.places[site].call in _CALLS]
    return trace.is_access & np.isin(trace.shapes["site"], copying)


def _instruction_at(traced: TracedOperator, position: int) -> tuple[str, dict[str, object]] | None:
    """A trace holds no fields, so the core runs again up to the record."""
    trace, launch = traced.trace, traced.launch
    if not launch.kernel:
        return None
    core, cores = int(trace.cores_at(np.array([position]))[0]), Cores(launch, launch.kernel)
    cores.run(core, stop_after=position - int(trace.core_starts[core]))
    cores.sandbox.call("tx_current_copy")
    for op, words in cores.sandbox.answered("copy"):
        fields = zip(parameters_of(op), np.frombuffer(bytes.fromhex(words), np.int64).tolist(), strict=True)
        return op, {field.name: field.options[value] if field.options else value for field, value in fields}
    return None


def copy_at(traced: TracedOperator, position: int) -> CubeCopy | None:
    """The copy that a record belongs to. None if it has no model, or an end in no buffer, or is too large to draw."""
    trace, index = traced.trace, traced.log.index
    first = position - int(trace.shapes["operand"][trace.stream[position]])
    shapes = trace.shapes[trace.stream[first : first + _FIRST_RECORDS]]
    writes = np.flatnonzero((shapes["operand"] == np.arange(len(shapes))) & (shapes["mode"] != READ))
    if shapes["mode"][0] != READ or not len(writes) or not (instruction := _instruction_at(traced, first)):
        return None
    ends, buffers, starts = {"src": 0, "dst": int(writes[0])}, {}, []
    for side, number in ends.items():
        whole, dtype = (
            index.buffer_of(shapes["space"][number], shapes["pool"][number]),
            DTYPES.get(TYPES[shapes["type"][number]], DTYPES["uint8"]),
        )
        buffers[side] = Buffer(whole.name, dtype.name, (whole.size * whole.dtype.bits // dtype.bits,), whole.space)
        starts.append(trace.starts_at(np.array([first + number])) * 8 // dtype.bits)
    call = Call(*instruction, buffers["dst"].dtype, traced.hardware.arch)
    if not 0 < sum(prod(move.target.extents) for move in call.moves if move.target) <= MAX_TRACED:
        return None
    # The first record starts at the first element that is read, which need not be the tensor's first.
    skipped = call.moves[0].source.offset if call.moves[0].source else 0
    return CubeCopy(call, buffers, trace_of(call, starts[0] - skipped, starts[1]))
