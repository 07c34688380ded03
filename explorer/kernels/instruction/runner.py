"""Copying real data, move by move."""

from explorer.core.running.machine import Machine
from explorer.core.running.memory import poisoned
from explorer.core.running.result import Tensors
from explorer.instructions.moves import Move
from explorer.kernels.instruction.definition import InstructionCopy, part_label
from explorer.planning.runner import Runner


class InstructionCopyRunner(Runner[InstructionCopy]):
    """The runner that makes each move of each instruction issued."""

    def memory_bytes(self) -> int:
        buffers = self.definition.buffers.values()
        return super().memory_bytes() + 3 * sum(buffer.size * buffer.dtype.size for buffer in buffers)

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        call = self.definition.call
        labels = [part_label(number) for number in range(len(call.moves))]
        machine.upload(**inputs)
        for row in machine.each(call.count):
            for label, move in zip(labels, call.moves, strict=True):
                values = machine.read("src", row, label) if move.source else None
                if move.target:
                    machine.write("dst", row, call.written(move, values, call.dtype), label)
        return {"dst": machine.memory("dst").tensor}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        """Element by element, where the built-in formulas put them."""
        copy = self.definition
        target, source, is_data = copy.trace_of(copy.formulas.restored(copy.table))
        call, values = copy.call, inputs["src"]
        result = poisoned(copy.buffers["dst"].size, call.dtype)
        inside = (target >= 0) & (target < result.size)
        copied = inside & is_data & (source >= 0) & (source < values.size)
        result[target[copied]] = call.written(Move(None, None), values[source[copied]], call.dtype)
        for fill in {move.fill for move in call.moves if move.fill}:
            filled = inside & ~is_data & (source == fill)
            result[target[filled]] = call.written(Move(None, None, fill), None, call.dtype)
        return {"dst": result}
