"""The run of slice: its input, its memory, and the choice between copying in bulk and block by block."""

from explorer.core.running.machine import Machine
from explorer.core.running.result import Tensors
from explorer.core.running.tensors import Tensor
from explorer.kernels.slice import execution
from explorer.kernels.slice.definition import Slice
from explorer.planning.runner import ReferenceRunner


class SliceRunner(ReferenceRunner[Slice]):
    """The runner of a slice. It moves an fp4 tensor as packed bytes."""

    def input_tensors(self) -> dict[str, Tensor]:
        problem = self.definition.problem
        return {"x": Tensor(tuple(problem.extents), problem.dtype)}

    def memory_bytes(self) -> int:
        problem, buffers = self.definition.problem, self.definition.buffers
        unpacked = 9 * buffers["x"].size + 4 * buffers["y"].size if problem.is_fp4 else 0
        return super().memory_bytes() + unpacked

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        problem, x = self.definition.problem, inputs["x"]
        machine.upload(x=execution.pack_fp4(x) if problem.is_fp4 else x)
        _copy(self.definition, machine)
        stored = machine.memory("y").flat
        y = execution.unpack_fp4(stored, x.dtype) if problem.is_fp4 else stored
        return {"y": y.reshape(problem.sizes)}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        return {"y": execution.reference(inputs["x"], self.definition.problem)}


def _copy(definition: Slice, machine: Machine) -> None:
    if definition.formulas.replaced or definition.stale_rows.size or any(definition.own_findings()):
        execution.copy_blocks(machine, definition.stale_rows)
    elif definition.log.blocks.count:
        kinds = definition.table.evaluate("isTail + 2 * isTailCore" if definition.splits_axes else "isTail")
        execution.copy_in_bulk(machine, kinds, _trim(definition))


def _trim(definition: Slice) -> execution.Trim | None:
    tiler, table = definition.tiler, definition.table
    kept = tiler.window.sizes[-1]
    if tiler.family.gathers:
        return execution.Trim(definition.tiling.lastOneInputDim, int(table["lastDimBegin"][0]), kept)
    return None if definition.splits_axes else execution.Trim(int(table["loopSize0"][0]), 0, kept)
