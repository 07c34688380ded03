"""The run: a cube stage and a vector stage per block, joined through the workspace. And the untiled reference."""

import numpy as np
from cachetools import LRUCache
from ml_dtypes import bfloat16

from explorer.basics.arith import Array, Column, align_up
from explorer.core.accesses.boxes import Box
from explorer.core.running.machine import Machine
from explorer.core.running.result import Tensors
from explorer.kernels.sparse_matmul.compression import STRIP, compress_4to2, decompress

# 2048 columns hold 1024 kept values, so their sum stays within 2^24 and float32 is exact.
_EXACT_DEPTH = 2048
DECODED_CACHE_BYTES = 2**27


def execute(inputs: Tensors, machine: Machine, steps: Column, depth: int, x_is_nz: bool) -> Tensors:
    kept, index = compress_4to2(inputs["weight"])
    scales = {name: array for name, array in inputs.items() if name not in ("x", "weight")}
    machine.upload(x=_to_nz(inputs["x"]) if x_is_nz else inputs["x"], sparseWeight=kept, index=index, **scales)
    stages = _Stages(machine, depth, x_is_nz)
    # The cores run side by side and each cube stays a block ahead of its vector cores, so that workspace slots
    # which clash on the device clash here too.
    blocks = len(steps)
    events = np.argsort(np.concatenate([2 * steps, 2 * steps + 3]), kind="stable")
    for position in machine.each(len(events)):
        is_vector, row = divmod(int(events[position]), blocks)
        if min(machine.box("y", "write", row).extents) > 0:
            (stages.vector if is_vector else stages.cube)(row)
    return {"y": machine.memory("y").tensor}


def _to_nz(x: Array) -> Array:
    rows, depth = x.shape
    padded = np.pad(x, ((0, align_up(rows, 16) - rows), (0, align_up(depth, STRIP) - depth)))
    return padded.reshape(len(padded), -1, STRIP).transpose(1, 0, 2)


class _Stages:
    """The cube stage and the vector stage of a block. Decompressed weights are cached, as blocks share them."""

    def __init__(self, machine: Machine, depth: int, x_is_nz: bool) -> None:
        self.machine = machine
        self.depth = depth
        self.x_is_nz = x_is_nz
        self.decoded: LRUCache[tuple[Box, Box], Array] = LRUCache(DECODED_CACHE_BYTES, lambda array: array.nbytes)

    def cube(self, row: int) -> None:
        height, width = self.machine.box("workspace", "write", row).extents
        x = self.machine.read("x", row)
        if self.x_is_nz:
            x = x.transpose(1, 0, 2).reshape(x.shape[1], -1)
        x, weight = x[:height, : self.depth].astype(np.float32), self._weight(row)[:width, : self.depth]
        product = np.zeros((height, width), np.int32)
        for start in range(0, self.depth, _EXACT_DEPTH):
            piece = slice(start, start + _EXACT_DEPTH)
            product += (x[:, piece] @ weight[:, piece].T).astype(np.int32)
        self.machine.write("workspace", row, product)

    def _weight(self, row: int) -> Array:
        kept, index = self.machine.read("sparseWeight", row), self.machine.read("index", row)
        key = self.machine.box("sparseWeight", "read", row), self.machine.box("index", "read", row)
        if key in self.decoded:
            return self.decoded[key]
        weight = decompress(kept, index)
        if weight.nbytes <= DECODED_CACHE_BYTES:
            self.decoded[key] = weight
        return weight

    def vector(self, row: int) -> None:
        """Both sub-cores at once: their chunks are disjoint rows of the same arithmetic."""
        read = self.machine.read
        bias = read("bias", row) if "bias" in self.machine.buffers else None
        values = _dequantise(read("workspace", row), read("weightScale", row), read("xScale", row), bias)
        self.machine.write("y", row, values)


def _dequantise(product: Array, weight_scale: Array, x_scale: Array, bias: Array | None) -> Array:
    values = product.astype(np.float32)
    values *= weight_scale
    values *= x_scale[:, None]
    if bias is not None:
        values += bias.astype(np.float32)
    return values.astype(bfloat16)


def reference(inputs: Tensors) -> Tensors:
    product = (inputs["x"].astype(np.float64) @ inputs["weight"].astype(np.float64).T).astype(np.int64)
    scaled = product.astype(np.int32).astype(np.float32) * inputs["weightScale"] * inputs["xScale"][:, None]
    return {"y": (scaled + inputs["bias"].astype(np.float32) if "bias" in inputs else scaled).astype(bfloat16)}
