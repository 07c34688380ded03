"""The run of sparse_matmul: its inputs, its memory and its tolerance."""

import numpy as np

from explorer.basics.arith import Array
from explorer.core.running.machine import Machine
from explorer.core.running.result import Tensors
from explorer.core.running.tensors import Tensor
from explorer.kernels.sparse_matmul import execution
from explorer.kernels.sparse_matmul.compression import random_sparse_weight
from explorer.kernels.sparse_matmul.definition import SparseMatmul
from explorer.planning.runner import Runner


class SparseMatmulRunner(Runner[SparseMatmul]):
    def input_tensors(self) -> dict[str, Tensor]:
        problem = self.definition.problem
        stored = super().input_tensors()
        return {
            "x": Tensor((problem.M, problem.Ka), "int8"),
            "weight": Tensor((problem.N, problem.Ka), "int8"),
        } | {name: stored[name] for name in ("xScale", "weightScale", "bias") if name in stored}

    def seeded_input(self, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
        if name == "weight":
            return random_sparse_weight(tensor.shape, rng)
        if name.endswith("Scale"):
            return rng.uniform(0.002, 0.01, tensor.shape).astype(np.float32)
        return tensor.random(rng)

    def memory_bytes(self) -> int:
        rows, columns, depth = self.definition.problem.M, self.definition.problem.N, self.definition.problem.Ka
        return super().memory_bytes() + 8 * (rows + columns) * depth + 12 * rows * columns

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        return execution.execute(
            inputs, machine, self.definition.table["step"], self.definition.tiling["Ka"], self.definition.x_is_nz
        )

    def compute_reference(self, inputs: Tensors) -> Tensors:
        return execution.reference(inputs)
