"""The run of cube_matmul. A block multiplies what it fetches with what earlier blocks left in L1."""

import math
from dataclasses import replace
from itertools import accumulate

import numpy as np

from explorer.basics.arith import Array, Column, align_up
from explorer.core.running.machine import Machine
from explorer.core.running.memory import Memory
from explorer.core.running.result import SMALLEST_HALF_STEP, Tensors, Tolerance, finite_magnitudes
from explorer.core.running.tensors import Tensor
from explorer.cube.operands import Operand
from explorer.cube.problem import FRACTAL_ROWS
from explorer.kernels.cube_matmul.accesses import batch_axis
from explorer.kernels.cube_matmul.definition import CubeMatmul
from explorer.kernels.cube_matmul.formulas import COLUMNS
from explorer.planning.runner import ReferenceRunner

_OUTPUT_STEP = {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-20}
_SUMMING_ERROR = 2**-17
_SEEDED_BIAS = 2**16
# What an integer sum becomes if it takes an element from outside its buffer.
_POISONED_SUM = 0xA5A5A5A5


class _Factors:
    """One operand's way through L1. Each matrix here has the operand's own side down, and K across."""

    def __init__(self, operand: Operand, matmul: CubeMatmul, machine: Machine) -> None:
        self.operand, self.machine = operand, machine
        column = COLUMNS[operand.name]
        names = column.block, column.actual, column.kept, column.fetched
        self.blocks = np.maximum([matmul.table[name] for name in names], 0).T.tolist()
        self.starts = matmul.table[column.start].tolist()
        self.opens_share = (matmul.table["mBlock"] == 0) & (matmul.table["nBlock"] == 0)
        self.held: dict[int, Array] = {}

    def of_blocks(self, rows: list[int]) -> tuple[Array, list[slice]]:
        """The factors of several blocks as one matrix, and each block's place in it."""
        factors = {self.starts[row]: self._of_block(row) for row in rows}
        ends = accumulate(map(len, factors.values()))
        places = {start: slice(end - len(factors[start]), end) for start, end in zip(factors, ends, strict=True)}
        return np.concatenate(list(factors.values())), [places[self.starts[row]] for row in rows]

    def _of_block(self, row: int) -> Array:
        index, actual, kept, fetched = self.blocks[row]
        depth, base = self.operand.problem.K, self.operand.base
        if self.opens_share[row]:
            self.held = {}
        if kept < depth:
            new = self._fetch(row, fetched, kept)
            if kept:
                new = np.concatenate([_fitted(self.held.get(index), len(new), kept), new], axis=1)
            self.held |= {index + start // base: new[start:] for start in range(0, len(new), base)}
        return _fitted(self.held.get(index), actual, depth)

    def _fetch(self, row: int, side: int, kept: int) -> Array:
        operand, values = self.operand, self.machine.read(self.operand.name, row)
        if operand.is_nz:
            strips, rows, c0 = values.shape
            values = values.transpose(1, 0, 2).reshape(rows, strips * c0)[:, 0 if operand.has_k_rows else kept % c0 :]
        return (values.T if operand.has_k_rows else values)[:side, : operand.problem.K - kept]


def _fitted(matrix: Array | None, rows: int, columns: int) -> Array:
    """The top left corner of a matrix in L1. What was never fetched is poison."""
    corner = np.empty((0, 0), np.float32) if matrix is None else matrix[:rows, :columns]
    if corner.shape == (rows, columns):
        return corner
    return np.pad(corner, [(0, rows - corner.shape[0]), (0, columns - corner.shape[1])], constant_values=np.nan)


def _as_nz(matrix: Array, c0: int) -> Array:
    *batch, rows, columns = matrix.shape
    padded = np.zeros((*batch, align_up(rows, FRACTAL_ROWS), align_up(columns, c0)), matrix.dtype)
    padded[..., :rows, :columns] = matrix
    return padded.reshape(*padded.shape[:-1], -1, c0).swapaxes(-3, -2)


def _wrapped(sums: Array) -> Array:
    return np.nan_to_num(sums, nan=_POISONED_SUM).astype(np.int64).astype(np.int32)


class CubeMatmulRunner(ReferenceRunner[CubeMatmul]):
    """The runner of cube_matmul. It takes a and b as plain matrices in their stored orientation, also for NZ."""

    def input_tensors(self) -> dict[str, Tensor]:
        product = self.definition.product
        return super().input_tensors() | {
            operand.name: Tensor((*batch_axis(product, operand.name), *operand.stored_shape), product.dtype)
            for operand in self.definition.operands
        }

    def seeded_input(self, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
        if tensor.dtype_name == "int32":
            return rng.integers(-_SEEDED_BIAS, _SEEDED_BIAS, tensor.shape, np.int32)
        return tensor.random(rng)

    def memory_bytes(self) -> int:
        """The inputs and the result as they are, widened for the run, and in float64 for the reference."""
        buffers = self.definition.buffers
        return super().memory_bytes() + 16 * (buffers["a"].size + buffers["b"].size) + 16 * buffers["c"].size

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        matmul, product = self.definition, self.definition.product
        # float64 holds every sum of int8 products exactly, and numpy multiplies it much faster than integers.
        wide = "float64" if product.is_int8 else "float32"
        stored = inputs | {one.name: _as_nz(inputs[one.name], product.c0) for one in matmul.operands if one.is_nz}
        for name, tensor in stored.items():
            machine.memories[name] = Memory(replace(matmul.buffers[name], dtype_name=wide), tensor.astype(wide, "C"))
        machine.follow(matmul.used_records)
        a, b = (_Factors(operand, matmul, machine) for operand in matmul.operands)
        parts = self._multiplied_together()
        for part in machine.each(len(parts)):
            rows = parts[part].tolist()
            (left, heights), (right, widths) = a.of_blocks(rows), b.of_blocks(rows)
            products = left @ right.T
            for row, down, across in zip(rows, heights, widths, strict=True):
                sums = products[down, across]
                if product.hasBias:
                    sums += machine.read("bias", row)
                machine.write("c", row, _wrapped(sums) if product.is_int8 else sums)
        return {"c": machine.memory("c").tensor}

    def _multiplied_together(self) -> list[Column]:
        """The rows of `blocks` in groups, since one large product is much faster than many small ones.

        With the built-in formulas, all blocks of a batch in one row of c have the same a, and likewise for b.
        """
        table = self.definition.table
        if self.definition.formulas.replaced:
            return list(table.positions[:, None])
        return np.split(np.argsort(table["batchIndex"], kind="stable"), self.definition.product.batch)

    def compute_reference(self, inputs: Tensors) -> Tensors:
        a, b = (matrix.astype(np.float64) for matrix in self._oriented(inputs))
        sums = a @ b
        if "bias" in inputs:
            sums += inputs["bias"]
        output = self.definition.buffers["c"].dtype
        return {"c": sums.astype(output.numpy) if output.is_float else _wrapped(sums)}

    def tolerance(self, output: str, inputs: Tensors | None = None) -> Tolerance:
        """One step of the output type, and float32's summing error, which grows with the row of a and column of b."""
        product = self.definition.product
        if product.is_int8:
            return Tolerance()
        unit = Tolerance(_OUTPUT_STEP[product.outDtype], _SUMMING_ERROR * math.sqrt(product.K))
        if inputs is None:
            return unit
        a, b = self._oriented(inputs)
        rows, columns = _root_mean_square(a)[..., None], _root_mean_square(b.swapaxes(-1, -2))[..., None, :]
        floor = SMALLEST_HALF_STEP if product.outDtype == "float16" else 0
        bias = _OUTPUT_STEP["float32"] * finite_magnitudes(inputs["bias"]) if product.hasBias else 0
        absolutes = unit.absolute * rows * columns + (bias + floor)
        return Tolerance(unit.relative, float(absolutes.max()), absolutes)

    def _oriented(self, inputs: Tensors) -> tuple[Array, Array]:
        """a as (M, K) and b as (K, N)."""
        product, a, b = self.definition.product, inputs["a"], inputs["b"]
        return a.swapaxes(-1, -2) if product.transA else a, b.swapaxes(-1, -2) if product.transB else b


def _root_mean_square(matrix: Array) -> Array:
    """Of each row. It is 0 where it is not finite, so that inf and NaN cannot widen a tolerance."""
    wide = matrix.astype(np.float32, copy=False)
    squares = np.einsum("...k,...k->...", wide, wide, dtype=np.float64)
    return finite_magnitudes(np.sqrt(squares / matrix.shape[-1]))
