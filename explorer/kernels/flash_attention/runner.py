"""The run of flash_attention: what surrounds the tile loop, from the inputs to the tolerance."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.basics.arith import Array
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, sentences
from explorer.core.accesses.boxes import FAR
from explorer.core.accesses.sites import records_of
from explorer.core.running.machine import Machine
from explorer.core.running.result import Tensors, Tolerance
from explorer.core.running.tensors import Tensor
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.kernels.flash_attention.execution import EMPTY_ROW, Executor
from explorer.kernels.flash_attention.folding import TILES_AT_ONCE
from explorer.kernels.flash_attention.outputs import lse_layout
from explorer.kernels.flash_attention.reference import SCORES_AT_ONCE, Reference, generated_mask
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.stored_mask import ZERO_EMPTY_ROWS, stored_mask
from explorer.kernels.flash_attention.tolerance import tolerance_of
from explorer.planning.runner import ReferenceRunner

_RANGES = {"dScaleQ": (0.5, 1.5), "dScaleK": (0.5, 1.5), "dScaleV": (0.5, 1.5), "quantScale2": (20, 60)}


class FlashAttentionRunner(ReferenceRunner[FlashAttention]):
    """The runner of tiled attention, with dense attention as its reference."""

    def __init__(self, definition: FlashAttention) -> None:
        super().__init__(definition)
        self.shape, self.blueprint, self.log = definition.shape, definition.blueprint, definition.log

    def seeded_input(self, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
        problem = self.shape.problem
        if name == "attenMask":
            return generated_mask(self.shape)
        if name == "keepMask":
            return rng.random(tensor.shape, np.float32) < problem.keepProb
        bounds = (0.002, 0.03) if name == "pse" and problem.pseType in (2, 3) else _RANGES.get(name)
        return rng.uniform(*bounds, tensor.shape).astype(tensor.dtype.numpy) if bounds else tensor.random(rng)

    def complete_inputs(self, given: Mapping[str, Any], seed: int, notes: list[Message]) -> Tensors:
        if self.shape.dtype.name == "hifloat8":
            reason = Message("hifloat8 can be planned and checked, but numpy cannot compute with it")
            raise CaseError("problem.dtype", reason)
        if self.shape.dropout and "keepMask" not in given:
            notes.append(
                Message("keepMask is random data from the seed. It is not the output of the device's Philox generator.")
            )
        notes += _mask_axes(self.shape, given.get("attenMask"))
        return super().complete_inputs(_by_buffer(self.shape, given), seed, notes)

    def memory_bytes(self) -> int:
        """The tensors and their float32 twins, a batch and a stretch of scores in float64, and a table of tiles."""
        shape, buffers = self.shape, self.log.buffers
        tensors = sum(buffer.size * (2 * buffer.dtype.size + 4) for buffer in buffers.values() if buffer.space == "GM")
        keys, width = shape.s2 + shape.shared_keys, shape.depth + shape.rope_depth + shape.value_depth
        batch = 16 * width * (shape.heads * shape.s1 + shape.key_heads * keys)
        largest = max(records.boxes.sizes().max(initial=0) for records in self.log.records)
        scores = min(shape.s1 * keys, SCORES_AT_ONCE) + buffers["scores"].size + int(min(largest, FAR))
        return tensors + batch + 40 * scores + 1000 * min(self.log.blocks.count, TILES_AT_ONCE)

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        for name, boxes in self.log.prefilled.items():
            for box in boxes.take(boxes.live):
                machine.memory(name).write(box, np.array(EMPTY_ROW[name], machine.buffers[name].dtype.numpy))
        executor, progress = Executor(self.blueprint, inputs, machine), machine.each(self.log.blocks.count)
        for tiles in self.definition.loop.stretches():
            rows = (row for row, _ in zip(range(tiles.rows), progress, strict=False))
            executor.run(tiles, records_of(self.blueprint.sites, self.log.buffers, tiles), rows)
        if self.shape.full_mask and (unseen := _kept_by_tensor(self.shape, inputs) - executor.kept) > 0:
            note = Message(
                "attenMask keeps {count:,} scores that are in skipped tiles. Increase preTokens and nextTokens, or "
                "use mode 1.",
                count=unseen,
            )
            machine.notes.append(note)
        return {name: machine.memory(name).tensor for name in self.log.prefilled}

    def compute_reference(self, inputs: Tensors) -> Tensors:
        """Empty rows follow the host's implMode, not an overridden one, so that a wrong override shows."""
        shape = self.shape
        mode = stored_mask(shape).implMode if shape.training else shape.problem.innerPrecise
        layout = ("TND" if shape.packed else "BNSD") if shape.training else lse_layout(self.blueprint)
        return Reference(shape, inputs, mode == ZERO_EMPTY_ROWS).outputs(self.log.outputs, layout)

    def tolerance(self, output: str, inputs: Tensors | None = None) -> Tolerance:
        return tolerance_of(self.log.buffers[output], self.shape, inputs)


def _mask_axes(shape: Shape, mask: object) -> list[Message]:
    """The run takes a mask with or without leading axes of length 1, and the operator does not."""
    if not isinstance(mask, np.ndarray) or not shape.has_mask:
        return []
    if shape.training and mask.ndim not in (2, 4):
        rule = Message("On the 950, training needs a mask with two or four axes.")
    elif not shape.training and shape.full_mask and mask.ndim not in (3, 4):
        rule = Message("On the 950, inference in modes 0 and 1 needs a mask with three or four axes.")
    else:
        return []
    refusal = Message("The operator would refuse an attenMask of shape {shape}.", shape=str(list(mask.shape)))
    return [sentences(refusal, rule)]


def _by_buffer(shape: Shape, given: Mapping[str, Any]) -> dict[str, Any]:
    """A tensor list may come as a list under `key` or `value`, and a mask with leading axes of length 1."""
    inputs = dict(given)
    for name in ("key", "value", "keyRope") if shape.listed else ():
        if name in inputs:
            tensors = inputs.pop(name)
            if not isinstance(tensors, list | tuple) or len(tensors) != shape.batches:
                reason = Message(
                    "give a list of {count} tensors, or {name}0, {name}1, …", count=shape.batches, name=name
                )
                raise CaseError(f"inputs.{name}", reason)
            inputs |= {f"{name}{batch}": tensor for batch, tensor in enumerate(tensors)}
    mask = inputs.get("attenMask")
    if isinstance(mask, np.ndarray) and mask.squeeze().shape == tuple(n for n in shape.mask_shape if n != 1):
        inputs["attenMask"] = mask.reshape(shape.mask_shape)
    return inputs


def _kept_by_tensor(shape: Shape, inputs: Tensors) -> int:
    dense = Reference(shape, inputs, zero_empty_rows=False)
    heads = itertools.product(range(shape.batches), range(shape.heads))
    return sum(int((~dense.masked(batch, head, slice(0, shape.queries[batch]))).sum()) for batch, head in heads)
