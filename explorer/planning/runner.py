"""What a kernel supplies if it can run with real data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from explorer.basics.arith import Array
from explorer.basics.errors import CaseError, unknown
from explorer.basics.messages import Message
from explorer.core.accesses.boxes import FAR
from explorer.core.running.machine import Machine, Progress
from explorer.core.running.result import Run, Tensors, Tolerance
from explorer.core.running.tensors import Tensor
from explorer.planning.definition import Definition

DefinitionT = TypeVar("DefinitionT", bound=Definition[Any], covariant=True)


class Runner(ABC, Generic[DefinitionT]):
    """Runs a kernel with real data: its inputs, its memory, and its result."""

    def __init__(self, definition: DefinitionT) -> None:
        self.definition = definition

    @abstractmethod
    def result(self, inputs: Tensors, are_given: bool, notes: list[Message], progress: Progress | None) -> Run:
        """`are_given` is False if all inputs are seeded."""

    def input_tensors(self) -> dict[str, Tensor]:
        inputs = (buffer for buffer in self.definition.log.buffers.values() if buffer.role == "input")
        return {buffer.name: Tensor(buffer.shape, buffer.dtype_name) for buffer in inputs}

    def seeded_input(self, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
        return tensor.random(rng)

    def tolerance(self, output: str, inputs: Tensors | None = None) -> Tolerance:
        """For these inputs. Without them, for inputs of about unit size, as seeded ones are."""
        return Tolerance()

    def memory_bytes(self) -> int:
        """An estimate of a run's peak memory: GM, its reference, and the address lists of the largest access."""
        log = self.definition.log
        tensors = sum(buffer.size * buffer.dtype.size for buffer in log.buffers.values() if buffer.space == "GM")
        largest = max((records.boxes.sizes().max(initial=0) for records in log.records), default=0)
        return 3 * tensors + 32 * int(min(largest, FAR))

    def complete_inputs(self, given: Mapping[str, Any], seed: int, notes: list[Message]) -> Tensors:
        tensors = self.input_tensors()
        for name in given:
            if name not in tensors:
                raise CaseError(f"inputs.{name}", unknown(Message("input"), name, tensors))
        arrays = {}
        for position, (name, tensor) in enumerate(tensors.items()):
            if name in given:
                arrays[name] = tensor.accept(name, given[name], notes)
            else:
                arrays[name] = self.seeded_input(name, tensor, np.random.default_rng([seed, position]))
                notes += (
                    [Message("{name} was not given, so it is filled with random data.", name=name)] if given else []
                )
        if not given:
            notes.append(Message("No input was given, so all inputs are random data (seed {seed}).", seed=seed))
        return arrays

    def run(self, inputs: Mapping[str, Any], seed: int, memory_limit: int, progress: Progress | None) -> Run:
        if (needed := self.memory_bytes()) > memory_limit:
            reason = Message(
                "this run needs about {needed:,.0f} MiB and the limit is {limit:,.0f} MiB; "
                "raise the limit or use a smaller shape",
                needed=needed / 2**20,
                limit=memory_limit / 2**20,
            )
            raise CaseError("memory_limit", reason)
        notes: list[Message] = []
        return self.result(self.complete_inputs(inputs, seed, notes), bool(inputs), notes, progress)


class ReferenceRunner(Runner[DefinitionT]):
    """The arithmetic of a kernel in numpy, and its untiled reference."""

    @abstractmethod
    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        """Run block by block, moving data only through `machine`."""

    @abstractmethod
    def compute_reference(self, inputs: Tensors) -> Tensors:
        """The same outputs from untiled numpy."""

    def result(self, inputs: Tensors, are_given: bool, notes: list[Message], progress: Progress | None) -> Run:
        machine = Machine(self.definition.log.buffers, self.definition.log.records, progress)
        with np.errstate(all="ignore"):
            outputs = self.execute(inputs, machine)
        tolerance = partial(self.tolerance, inputs=inputs if are_given else None)
        counts = {name: memory.out_of_bounds_count for name, memory in machine.memories.items()}
        out_of_bounds = {name: count for name, count in counts.items() if count}
        return Run(inputs, outputs, out_of_bounds, notes + machine.notes, tolerance, self.compute_reference)
