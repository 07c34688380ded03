"""Copying real data, move by move."""

from explorer.core.running.machine import Machine
from explorer.core.running.memory import poisoned
from explorer.core.running.result import Tensors
from explorer.instructions.moves import Move
from explorer.kernels.instruction.definition import SPLIT_ELEMENTS, InstructionCopy, part_label
from explorer.planning.runner import ReferenceRunner


class InstructionCopyRunner(ReferenceRunner[InstructionCopy]):
    """The runner that makes each move of each instruction issued."""

    def memory_bytes(self) -> int:
        buffers = self.definition.buffers.values()
        return super().memory_bytes() + 3 * sum(buffer.size * buffer.dtype.size for buffer in buffers)

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        call = self.definition.call
        labels = [part_label(number) for number in range(len(call.moves))]
        machine.upload(**inputs)
        if call.splits_elements:
            machine.notes.append(SPLIT_ELEMENTS)
        for row in machine.each(call.count):
            for label, move in zip(labels, call.moves, strict=True):
                values = machine.read("src", row, label) if move.source else None
                if move.target:
                    machine.write("dst", row, call.written(move, values, call.target_type), label)
        return {"dst": machine.memory("dst").tensor}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        """Element by element, where the built-in formulas put them."""
        copy = self.definition
        target, source, is_data = copy.trace_of(copy.formulas.restored(copy.table))
        call, values = copy.call, inputs["src"]
        result = poisoned(copy.buffers["dst"].size, call.target_type)
        inside = (target >= 0) & (target < result.size)
        copied = inside & is_data & (source >= 0) & (source < values.size)
        result[target[copied]] = call.written(Move(None, None), values[source[copied]], call.target_type)
        for move in call.moves:
            if move.fill:
                places = target[inside & ~is_data & (source == move.fill)]
                pattern = call.written(move, None, call.target_type)
                result[places] = pattern[places % copy.scale % pattern.size]
        return {"dst": result}
