"""The run of slice: its inputs, its memory and its tolerance."""

from explorer.core.running.machine import Machine
from explorer.core.running.result import Tensors
from explorer.core.running.tensors import Tensor
from explorer.kernels.slice import execution
from explorer.kernels.slice.definition import Slice
from explorer.planning.runner import Runner


class SliceRunner(Runner[Slice]):
    def input_tensors(self) -> dict[str, Tensor]:
        return {"x": Tensor(tuple(self.definition.problem.extents), self.definition.problem.dtype)}

    def memory_bytes(self) -> int:
        unpacked = (
            9 * self.definition.buffers["x"].size + 4 * self.definition.buffers["y"].size
            if self.definition.problem.is_fp4
            else 0
        )
        return super().memory_bytes() + unpacked

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        x = inputs["x"]
        machine.upload(x=execution.pack_fp4(x) if self.definition.problem.is_fp4 else x)
        if self.definition.formulas.replaced or any(self.definition.own_findings()):
            execution.copy_blocks(machine, self.definition.stale_rows)
        elif self.definition.log.blocks.count:
            kinds = self.definition.table.evaluate(
                "isTail + 2 * isTailCore" if self.definition.splits_axes else "isTail"
            )
            execution.copy_in_bulk(machine, kinds, self._trim)
        y = machine.memory("y").flat
        return {
            "y": (execution.unpack_fp4(y, x.dtype) if self.definition.problem.is_fp4 else y).reshape(
                self.definition.problem.sizes
            )
        }

    def compute_reference(self, inputs: Tensors) -> Tensors:
        return {"y": execution.reference(inputs["x"], self.definition.problem)}

    @property
    def _trim(self) -> execution.Trim | None:
        kept = self.definition.tiler.window.sizes[-1]
        if self.definition.tiler.family.gathers:
            return execution.Trim(
                self.definition.tiling["lastOneInputDim"], int(self.definition.table["lastDimBegin"][0]), kept
            )
        return (
            None if self.definition.splits_axes else execution.Trim(int(self.definition.table["loopSize0"][0]), 0, kept)
        )
