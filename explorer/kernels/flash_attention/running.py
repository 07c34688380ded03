"""What surrounds the tile loop in a run: its inputs, its memory, the pre-filled rows and the notes."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from explorer.basics.arith import Array
from explorer.basics.errors import CaseError
from explorer.core.accesses.boxes import FAR, Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Records
from explorer.core.formula.table import Table
from explorer.core.running.machine import Machine
from explorer.core.running.result import Tensors
from explorer.core.running.tensors import Tensor
from explorer.kernels.flash_attention.blueprint import Blueprint
from explorer.kernels.flash_attention.execution import EMPTY_ROW, Executor
from explorer.kernels.flash_attention.folding import TILES_AT_ONCE
from explorer.kernels.flash_attention.outputs import lse_layout
from explorer.kernels.flash_attention.reference import SCORES_AT_ONCE, Reference, generated_mask
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.stored_mask import ZERO_EMPTY_ROWS, stored_mask

_RANGES = {"dScaleQ": (0.5, 1.5), "dScaleK": (0.5, 1.5), "dScaleV": (0.5, 1.5), "quantScale2": (20, 60)}


def seeded_input(shape: Shape, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
    if name == "attenMask":
        return generated_mask(shape)
    if name == "keepMask":
        return rng.random(tensor.shape, np.float32) < shape.problem.keepProb
    bounds = (0.002, 0.03) if name == "pse" and shape.problem.pseType in (2, 3) else _RANGES.get(name)
    return rng.uniform(*bounds, tensor.shape).astype(tensor.dtype.numpy) if bounds else tensor.random(rng)


def by_buffer(shape: Shape, given: Mapping[str, Any]) -> dict[str, Any]:
    """A tensor list may come as a list under `key` or `value`, and a mask with leading axes of length 1."""
    inputs = dict(given)
    for name in ("key", "value", "keyRope") if shape.listed else ():
        if name in inputs:
            tensors = inputs.pop(name)
            if not isinstance(tensors, list | tuple) or len(tensors) != shape.batches:
                raise CaseError(f"inputs.{name}", f"give a list of {shape.batches} tensors, or {name}0, {name}1, …")
            inputs |= {f"{name}{batch}": tensor for batch, tensor in enumerate(tensors)}
    mask = inputs.get("attenMask")
    if isinstance(mask, np.ndarray) and mask.squeeze().shape == tuple(n for n in shape.mask_shape if n != 1):
        inputs["attenMask"] = mask.reshape(shape.mask_shape)
    return inputs


def run_bytes(shape: Shape, buffers: Mapping[str, Buffer], accesses: Sequence[Records], tiles: int) -> int:
    """The tensors and their float32 twins, one batch and one stretch of scores in float64, and a table of tiles."""
    tensors = sum(buffer.size * (2 * buffer.dtype.size + 4) for buffer in buffers.values() if buffer.space == "GM")
    keys, width = shape.s2 + shape.shared_keys, shape.depth + shape.rope_depth + shape.value_depth
    batch = 16 * width * (shape.heads * shape.s1 + shape.key_heads * keys)
    largest = max(access.boxes.sizes().max(initial=0) for access in accesses)
    scores = min(shape.s1 * keys, SCORES_AT_ONCE) + buffers["scores"].size + int(min(largest, FAR))
    return tensors + batch + 40 * scores + 1000 * min(tiles, TILES_AT_ONCE)


def execute(
    blueprint: Blueprint,
    inputs: Tensors,
    machine: Machine,
    prefilled: Mapping[str, Boxes],
    stretches: Iterable[tuple[Table, list[Records]]],
    tiles: int,
) -> Tensors:
    for name, boxes in prefilled.items():
        for box in boxes.take(boxes.live):
            machine.memory(name).write(box, np.array(EMPTY_ROW[name], machine.buffers[name].dtype.numpy))
    executor, progress = Executor(blueprint, inputs, machine), machine.each(tiles)
    for table, accesses in stretches:
        executor.run(table, accesses, (row for row, _ in zip(range(table.rows), progress, strict=False)))
    if blueprint.shape.full_mask and (unseen := _kept_by_tensor(blueprint.shape, inputs) - executor.kept) > 0:
        machine.notes.append(
            f"attenMask keeps {unseen:,} scores that lie in skipped tiles. Widen the tokens, or use mode 1."
        )
    return {name: machine.memory(name).tensor for name in prefilled}


def _kept_by_tensor(shape: Shape, inputs: Tensors) -> int:
    dense = Reference(shape, inputs, zero_empty_rows=False)
    heads = itertools.product(range(shape.batches), range(shape.heads))
    return sum(int((~dense.masked(batch, head, slice(0, shape.queries[batch]))).sum()) for batch, head in heads)


def reference(blueprint: Blueprint, inputs: Tensors, outputs: list[Buffer]) -> Tensors:
    """Empty rows follow the host's implMode, not an overridden one, so that a wrong override shows."""
    shape = blueprint.shape
    mode = stored_mask(shape).implMode if shape.training else shape.problem.innerPrecise
    layout = ("TND" if shape.packed else "BNSD") if shape.training else lse_layout(blueprint)
    return Reference(shape, inputs, mode == ZERO_EMPTY_ROWS).outputs(outputs, layout)
