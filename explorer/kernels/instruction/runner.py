"""The run of instruction: its inputs, its memory and its tolerance."""

from explorer.core.running.machine import Machine
from explorer.core.running.memory import poisoned
from explorer.core.running.result import Tensors
from explorer.instructions.moves import Move
from explorer.kernels.instruction.definition import InstructionCopy, part_label
from explorer.planning.runner import Runner


class InstructionCopyRunner(Runner[InstructionCopy]):
    def memory_bytes(self) -> int:
        return super().memory_bytes() + 3 * sum(
            buffer.size * buffer.dtype.size for buffer in self.definition.buffers.values()
        )

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        machine.upload(**inputs)
        for row in machine.each(self.definition.table.rows):
            for number, move in enumerate(self.definition.call.moves):
                values = machine.read("src", row, part_label(number)) if move.source else None
                if move.target:
                    machine.write(
                        "dst",
                        row,
                        self.definition.call.written(move, values, self.definition.call.dtype),
                        part_label(number),
                    )
        return {"dst": machine.memory("dst").tensor}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        """Element by element, where the built-in formulas put them."""
        target, source, is_data = self.definition.trace_of(self.definition.formulas.restored(self.definition.table))
        call, values = self.definition.call, inputs["src"]
        result = poisoned(self.definition.buffers["dst"].size, call.dtype)
        inside = (target >= 0) & (target < result.size)
        copied = inside & is_data & (source >= 0) & (source < values.size)
        result[target[copied]] = call.written(Move(None, None), values[source[copied]], call.dtype)
        for fill in {move.fill for move in call.moves if move.fill}:
            result[target[inside & ~is_data & (source == fill)]] = call.written(
                Move(None, None, fill), None, call.dtype
            )
        return {"dst": result}
