"""The run of attention_update: its inputs, its memory and its tolerance."""

import math
from dataclasses import replace

import numpy as np

from explorer.basics.arith import Array
from explorer.core.running.machine import Machine
from explorer.core.running.result import SMALLEST_HALF_STEP, Tensors, Tolerance, finite_magnitudes
from explorer.core.running.tensors import Tensor
from explorer.kernels.attention_update import execution
from explorer.kernels.attention_update.crews import LARGEST_CREW
from explorer.kernels.attention_update.definition import AttentionUpdate
from explorer.planning.runner import ReferenceRunner

# One unit in the last place of the 16-bit types; float32 allows for exp, log and the order of rounding.
_RELATIVE_TOLERANCE = {"float32": 1e-5, "float16": 2**-10, "bfloat16": 2**-7}
_ABSOLUTE_TOLERANCE = 1e-5
# A marker such as -3e38 in lse must not let every result pass.
_LARGEST_LSE_STEP = 2**-6
_SEEDED_LSE_RANGE = (2.0, 6.0)


class AttentionUpdateRunner(ReferenceRunner[AttentionUpdate]):
    """The runner of an attention update. Each input stacks its sp parts along a first axis."""

    def __init__(self, definition: AttentionUpdate) -> None:
        super().__init__(definition)
        self.problem = definition.problem
        self.output_names = [buffer.name for buffer in definition.log.outputs]

    def input_tensors(self) -> dict[str, Tensor]:
        parts = self.problem.sp
        return {name: replace(one, shape=(parts, *one.shape)) for name, one in super().input_tensors().items()}

    def seeded_input(self, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
        return self._draw_lse(rng, self.problem.bsh) if name == "lse" else tensor.random(rng)

    def memory_bytes(self) -> int:
        # Inputs are drawn as float32 and then converted, so two copies exist for a moment.
        inputs = sum(math.prod(tensor.shape) * (4 + tensor.dtype.size) for tensor in self.input_tensors().values())
        cores = int(self.definition.table["core"].max(initial=0)) + 1
        on_chip = LARGEST_CREW * self.definition.ub_bytes + cores * 4 * self.definition.buffers["weightUb"].size
        return super().memory_bytes() + inputs + on_chip

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        execution.execute(inputs, machine, self.definition.table)
        return {name: machine.memory(name).tensor for name in self.output_names}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        results = execution.reference(inputs)
        return {name: results[name] for name in self.output_names}

    def tolerance(self, output: str, inputs: Tensors | None = None) -> Tolerance:
        """The error of `out` grows with the terms of its sum, and with the float32 step of its row's merged lse."""
        dtype = self.definition.buffers[output].dtype_name
        if inputs is None or output != "out":
            return Tolerance(_RELATIVE_TOLERANCE[dtype], _ABSOLUTE_TOLERANCE)
        terms = execution.reference(inputs | {"go": finite_magnitudes(inputs["go"])})
        lse_step = np.minimum(2**-22 * finite_magnitudes(terms["lseOut"]), _LARGEST_LSE_STEP)[:, None]
        floor = SMALLEST_HALF_STEP if dtype == "float16" else 0
        return Tolerance.per_element(
            _RELATIVE_TOLERANCE[dtype], (_ABSOLUTE_TOLERANCE + lse_step) * terms["out"] + floor
        )

    def seeded_lse(self, rows: range, seed: int = 0) -> Array:
        """`run(seed=seed).inputs["lse"][:, rows]`, at the cost of those rows alone."""
        stream = np.random.PCG64([seed, list(self.input_tensors()).index("lse")])
        return self._draw_lse(np.random.Generator(stream.advance(rows.start * self.problem.sp)), len(rows))

    def _draw_lse(self, rng: np.random.Generator, rows: int) -> Array:
        # One draw per value, row after row, so that the generator can jump to any row.
        return np.ascontiguousarray(rng.uniform(*_SEEDED_LSE_RANGE, (rows, self.problem.sp)).T, np.float32)
