"""Give the user's code its inputs, run it in the sandbox, and collect its outputs."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from explorer.basics.arith import Array, Mask
from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message, sentences
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.arrays import from_raw, raw_bytes
from explorer.core.running.machine import Progress
from explorer.core.running.result import Tensors, Tolerance
from explorer.core.running.tensors import Tensor
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.source.abi import ACCUMULATE, READ
from explorer.kernels.source.building.diagnostics import SourceError
from explorer.kernels.source.building.header_texts import feature_named
from explorer.kernels.source.checking.events import fault_of
from explorer.kernels.source.cores import Cores, run_bytes
from explorer.kernels.source.definition import TracedOperator
from explorer.kernels.source.launch import GmBuffer
from explorer.kernels.source.running.result import SourceRun
from explorer.kernels.source.running.schedule import Ending, run_cores
from explorer.kernels.source.tracing.trace import Report, Tables
from explorer.planning.runner import Runner

# Small enough that sums and products of seeded integers stay in range.
_LARGEST_SEEDED_INTEGER = 100
_MOST_FAULTS = 8
# Two steps of a 16-bit type. Sums in float32 differ by more, with their order.
_RELATIVE_TOLERANCES = {"float16": 0.002, "bfloat16": 0.016, "float32": 0.0001}
_ABSOLUTE_TOLERANCE = 1e-5


def _tensor_in(data: Array, tensor: Tensor, name: str) -> Array:
    """An allocation of main() can end inside an element, and the last byte of int4 can be half used."""
    count = math.prod(tensor.shape)
    flat = from_raw(data[: tensor.dtype.bytes_of(count)].data, tensor.dtype, name)
    return flat[:count].reshape(tensor.shape).copy()


def _undefined_elements(states: Array, tensor: Tensor) -> Mask:
    states = states if tensor.dtype.bits >= 8 else states.repeat(2)
    return np.asarray(states[: tensor.array_bytes].reshape(*tensor.shape, -1).any(axis=-1))


class SourceRunner(Runner[TracedOperator]):
    """The arithmetic is the user's own."""

    def _tensors(self, *roles: str) -> Iterator[tuple[int, GmBuffer, Tensor]]:
        """What the source leaves open is taken from the trace."""
        buffers = zip(self.definition.launch.buffers, self.definition.log.index.gm_buffers, strict=True)
        for number, (declared, traced) in enumerate(buffers):
            if traced.role in roles:
                dtype = declared.dtype or traced.dtype_name
                count = declared.byte_size * 8 // DTYPES[dtype].bits
                yield number, declared, Tensor((count,) if declared.shape is None else declared.shape, dtype)

    def input_tensors(self) -> dict[str, Tensor]:
        """An output that the kernel changes in place is an input too."""
        return {
            declared.name: tensor
            for number, declared, tensor in self._tensors("input", "output")
            if declared.role == "input" or declared.is_in_place or (not declared.role and self._is_read_first(number))
        }

    def _is_read_first(self, number: int) -> bool:
        """Also true for a buffer that is never touched."""
        shapes = self.definition.trace.shapes
        own = shapes[self.definition.trace.in_gm & (shapes["pool"] == number)]
        return not len(own) or own["mode"][own["first"].argmin()] == READ

    def output_buffer(self, name: str) -> Buffer:
        """An output in its own elements. The log may hold it as bytes."""
        tensors = {declared.name: tensor for _, declared, tensor in self._tensors("output")}
        if name not in tensors:
            raise CaseError("buffer", unknown(Message("output"), name, tensors))
        return Buffer(name, tensors[name].dtype_name, tensors[name].shape or (1,), role="output")

    def seeded_input(self, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
        contents = next(buffer.contents for buffer in self.definition.launch.buffers if buffer.name == name)
        if contents is not None:
            return _tensor_in(np.frombuffer(contents, np.uint8), tensor, name)
        if np.dtype(tensor.dtype.numpy).kind in "iu":
            return np.asarray(rng.integers(1, _LARGEST_SEEDED_INTEGER, tensor.shape, tensor.dtype.numpy))
        return tensor.random(rng)

    def complete_inputs(self, given: Mapping[str, Any], seed: int, notes: list[Message]) -> Tensors:
        """A tensor with `values` in the case has those, unless it is given. An output may be given its start."""
        tensors, buffers = self.input_tensors(), self.definition.launch.buffers
        stated = {
            buffer.name: self.seeded_input(buffer.name, tensors[buffer.name], np.random.default_rng(seed))
            for buffer in buffers
            if buffer.contents is not None and buffer.name in tensors and buffer.name not in given
        }
        notes += [Message("{name} uses the values in the case.", name=name) for name in stated]
        starts = {
            declared.name: tensor.accept(declared.name, given[declared.name], notes)
            for _, declared, tensor in self._tensors("output")
            if declared.name in given and declared.name not in tensors
        }
        inputs = {name: array for name, array in given.items() if name not in starts}
        return super().complete_inputs(stated | inputs, seed, notes) | starts

    def tolerance(self, output: str, inputs: Tensors | None = None) -> Tolerance:
        """For a golden file. A kernel that only copies must match bit for bit."""
        trace = self.definition.trace
        shapes = trace.shapes[trace.is_access]
        pipes = {trace.places[site].pipe for site in np.unique(shapes["site"])}
        only_copies = pipes <= {"MTE2", "MTE3"} and ACCUMULATE not in shapes["mode"]
        relative = None if only_copies else _RELATIVE_TOLERANCES.get(self.definition.log.buffers[output].dtype_name)
        return Tolerance(relative, _ABSOLUTE_TOLERANCE) if relative else Tolerance()

    def memory_bytes(self) -> int:
        return 2 * run_bytes(self.definition.launch)

    def start(self, inputs: Tensors) -> Cores:
        """A sandbox that holds these inputs, before its first core runs."""
        launch = self.definition.launch
        tensors = {declared.name: tensor for _, declared, tensor in self._tensors("input", "output")}
        if not launch.kernel:
            reason = launch.refusal.message if launch.refusal else None
            raise CaseError("problem", sentences(Message("cannot run, because the host function rejects it."), reason))
        data = {name: np.frombuffer(raw_bytes(array, tensors[name].dtype), np.uint8) for name, array in inputs.items()}
        for buffer in launch.buffers:
            if buffer.is_prefilled and buffer.contents is None:
                data.setdefault(buffer.name, np.zeros(buffer.byte_size, np.uint8))
        return Cores(launch, launch.kernel, data)

    def result(self, inputs: Tensors, are_given: bool, notes: list[Message], progress: Progress | None) -> SourceRun:
        cores = self.start(inputs)
        sandbox, ending = cores.sandbox, run_cores(cores, progress)
        reports = Tables(sandbox).reports()
        _refuse_what_is_not_modelled(reports)
        outputs, poisoned = {}, {}
        for number, declared, tensor in self._tensors("output"):
            if states := sandbox.runtime("states", number):
                poisoned[declared.name] = _undefined_elements(
                    sandbox.runtime_memory[states:][: declared.byte_size], tensor
                )
            outputs[declared.name] = _tensor_in(
                sandbox.runtime_memory[cores.addresses[number] :][: declared.byte_size], tensor, declared.name
            )
        strays = {buffer.name: sandbox.runtime("strays", number) for number, buffer in enumerate(cores.launch.buffers)}
        strays[Message("an on-chip buffer")] = sandbox.runtime("strays", -1)
        strays = {name: count for name, count in strays.items() if count}
        faults = list(dict.fromkeys(self._faults(ending, reports)))[:_MOST_FAULTS]
        return SourceRun(
            inputs, outputs, strays, notes, lambda _: Tolerance(), lambda _: {}, poisoned, faults, ending.printed
        )

    def _faults(self, ending: Ending, reports: list[Report]) -> Iterator[Message]:
        if ending.stuck:
            yield Message("Core {core} waits forever for another core.", core=ending.stuck[0])
        for core, halt in list(ending.halts.items())[:1]:
            yield Message("Core {core} does not finish.", core=core)
            if halt.cause != "stopped":
                yield halt.describe()
        yield from filter(None, map(fault_of, reports))


def _refuse_what_is_not_modelled(reports: list[Report]) -> None:
    for report in reports:
        if report.event in ("NoArithmetic", "Unsupported"):
            reason = Message(
                "the arithmetic of {call} is not modelled, so this operator cannot run",
                call=feature_named(report.place.call),
            )
            raise SourceError(reason, report.place.file, report.place.line)
