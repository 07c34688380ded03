"""The run of matmul: its inputs, its memory and its tolerance."""

from dataclasses import replace

import numpy as np

from explorer.basics.arith import Array, ceil_div
from explorer.core.running.machine import Machine
from explorer.core.running.memory import Memory
from explorer.core.running.result import SMALLEST_HALF_STEP, Tensors, Tolerance, finite_magnitudes
from explorer.kernels.matmul.cube import BATCH_DEPTH, Cube
from explorer.kernels.matmul.definition import Matmul
from explorer.kernels.matmul.program import tile_programs
from explorer.planning.runner import ReferenceRunner

_SLICES_AT_ONCE = 8192


class MatmulRunner(ReferenceRunner[Matmul]):
    """A run that performs the records of the access log on one simulated core, tile after tile."""

    def memory_bytes(self) -> int:
        """Both inputs and the result in float16 and float32, and the on-chip buffers with their address lists."""
        sizes = {name: buffer.size * buffer.copies for name, buffer in self.definition.buffers.items()}
        inputs, output = sizes.pop("a") + sizes.pop("b"), sizes.pop("c")
        tiling = self.definition.tiling
        waiting = (tiling.l1M + tiling.l1N) * BATCH_DEPTH
        slices = max(tiling.slicesPerTile, _SLICES_AT_ONCE)
        return 10 * inputs + 24 * output + 36 * sum(sizes.values()) + 4 * waiting + 2000 * slices

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        log, loop = self.definition.log, self.definition.loop
        for name, tensor in inputs.items():
            widened = replace(log.buffers[name], dtype_name="float32")
            machine.memories[name] = Memory(widened, tensor.astype(np.float32))
        cube = Cube(log.buffers, {name: machine.memory(name) for name in "abc"})
        batch = ceil_div(_SLICES_AT_ONCE, self.definition.tiling.slicesPerTile)
        for tile in machine.each(log.blocks.count):
            if tile % batch == 0:
                tiles = log.blocks.table.positions[tile : tile + batch]
                programs = tile_programs(log, tiles, loop.unfold(tiles))
            cube.start_tile()
            for instruction in programs[tile % batch]:
                cube.perform(instruction)
        for (name, _), memory in cube.on_chip.items():
            if machine.memories.setdefault(name, memory) is not memory:
                machine.memories[name].out_of_bounds_count += memory.out_of_bounds_count
        return {"c": machine.memory("c").tensor}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        return {"c": (inputs["a"].astype(np.float64) @ inputs["b"].astype(np.float64)).astype(np.float16)}

    def tolerance(self, output: str, inputs: Tensors | None = None) -> Tolerance:
        """One float16 step, and float32's summing error, which grows with an element's row of a and column of b."""
        unit = Tolerance(2**-10, 2**-17 * self.definition.problem.K**0.5)
        if inputs is None:
            return unit
        rows, columns = _root_mean_square(inputs["a"], axis=1), _root_mean_square(inputs["b"], axis=0)
        return Tolerance.per_element(unit.relative, unit.absolute * rows * columns + SMALLEST_HALF_STEP)


def _root_mean_square(matrix: Array, axis: int) -> Array:
    return np.sqrt(np.square(finite_magnitudes(matrix)).mean(axis, keepdims=True))
