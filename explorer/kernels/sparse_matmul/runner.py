"""The run of sparse_matmul: its inputs and its memory."""

import numpy as np

from explorer.basics.arith import Array
from explorer.core.running.machine import Machine
from explorer.core.running.result import Tensors
from explorer.core.running.tensors import Tensor
from explorer.kernels.sparse_matmul import execution
from explorer.kernels.sparse_matmul.compression import random_sparse_weight
from explorer.kernels.sparse_matmul.definition import SparseMatmul
from explorer.planning.runner import ReferenceRunner


class SparseMatmulRunner(ReferenceRunner[SparseMatmul]):
    """The runner of a sparse matmul. It takes x and the uncompressed weight as plain matrices."""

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
        problem = self.definition.problem
        return super().memory_bytes() + 8 * (problem.M + problem.N) * problem.Ka + 12 * problem.M * problem.N

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        matmul = self.definition
        return execution.execute(inputs, machine, matmul.table["step"], matmul.tiling.Ka, matmul.x_is_nz)

    def compute_reference(self, inputs: Tensors) -> Tensors:
        return execution.reference(inputs)
