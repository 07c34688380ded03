"""Dense attention in float64, one head at a time. It reaches the tensors by axes, never by the plan's offsets."""

import numpy as np

from explorer.basics.arith import Array, Mask, align_up
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.result import Tensors
from explorer.kernels.flash_attention.execution import EMPTY_ROW, FLOAT_MAX
from explorer.kernels.flash_attention.extras import scale_rows
from explorer.kernels.flash_attention.masks import compressed_mask
from explorer.kernels.flash_attention.shape import Shape

SCORES_AT_ONCE = 2**22


def generated_mask(shape: Shape) -> Mask:
    """The tensor that makes the kernel follow the mode's rule. One that all batches share holds batch 0's rule."""
    if not shape.full_mask:
        return compressed_mask(shape.mode == 6)
    rows, keys = (np.arange(length) for length in shape.mask_shape[-2:])
    tensor = np.empty(shape.mask_shape, bool)
    for batch, matrices in enumerate(tensor if tensor.ndim == 4 else [tensor]):
        matrices[...] = shape.rules_for(*_unbounded_lengths(shape)).take(batch).dense(rows, keys)
    return tensor


def _unbounded_lengths(shape: Shape) -> tuple[Array, Array]:
    """The rules of the full masks do not depend on a batch's own lengths, so they fill the whole tensor."""
    rows, keys = shape.mask_shape[-2:]
    return np.full(shape.batches, rows), np.full(shape.batches, keys)


class Reference:
    """Untiled attention for one set of inputs."""

    def __init__(self, shape: Shape, inputs: Tensors, zero_empty_rows: bool) -> None:
        self.shape, self.problem, self.inputs, self.zero_empty_rows = shape, shape.problem, inputs, zero_empty_rows

    def outputs(self, buffers: list[Buffer], lse_layout: str) -> Tensors:
        shape = self.shape
        outputs = {buffer.name: np.full(buffer.shape, EMPTY_ROW[buffer.name], buffer.dtype.numpy) for buffer in buffers}
        for batch in np.flatnonzero((shape.queries > 0) & (shape.rules.keys > 0)).tolist():
            targets = {name: self._target(name, tensor, batch, lse_layout) for name, tensor in outputs.items()}
            query = self._operand("query", "dScaleQ", batch)
            key, value = self._operand("key", "dScaleK", batch), self._operand("value", "dScaleV", batch)
            stretch = max(SCORES_AT_ONCE // key.shape[1], 1)
            for head in range(shape.heads):
                for top in range(0, query.shape[1], stretch):
                    rows = slice(top, min(top + stretch, query.shape[1]))
                    scores = self._biased(query[head, rows] @ key[head // shape.group].T, batch, head, rows)
                    results = self._attend(scores, value[head // shape.group], batch, head, rows)
                    for name, target in targets.items():
                        target[head, rows] = results[name]
        return outputs

    def masked(self, batch: int, head: int, rows: slice) -> Mask:
        shape = self.shape
        if not shape.full_mask:
            return shape.rules.take(batch).dense(np.arange(rows.start, rows.stop))
        return self._score_tensor(self.inputs["attenMask"], batch, head, rows)

    def _heads(self, tensor: Array, layout: str, batch: int, heads: int, first: int, count: int) -> Array:
        """A view of one batch, as (head, row, width). In TND `first` counts from the start of all batches."""
        if layout == "BNSD":
            return tensor[batch, :, first : first + count]
        rows = tensor if layout == "TND" else tensor[:, batch] if layout == "SBH" else tensor[batch]
        return rows.reshape(len(rows), heads, rows[:1].size // heads)[first : first + count].swapaxes(0, 1)

    def _query_heads(self, tensor: Array, layout: str, batch: int) -> Array:
        shape = self.shape
        first = shape.query_starts[batch] if shape.packed else shape.query_padding[batch]
        return self._heads(tensor, layout, batch, shape.heads, first, shape.queries[batch])

    def _target(self, name: str, tensor: Array, batch: int, lse_layout: str) -> Array:
        shape = self.shape
        if name == "attentionOut":
            return self._query_heads(tensor, self.problem.layout, batch)
        view = self._query_heads(tensor, lse_layout, batch)
        by_head = shape.training and shape.packed and self.problem.softmaxOutLayout == "default"
        return view.swapaxes(0, 1).reshape(view.shape) if by_head else view

    def _key_heads(self, name: str, batch: int) -> Array:
        shape, layout, heads = self.shape, self.problem.layout, self.shape.key_heads
        first, count = shape.key_padding[batch], shape.keys[batch]
        if shape.paged:
            own = self._unpaged(self.inputs[name], batch)[:, first : first + count]
        elif shape.listed:
            own = self._heads(self.inputs[f"{name}{batch}"], layout, 0, heads, 0, count)
        else:
            own = self._heads(
                self.inputs[name], layout, batch, heads, first + shape.packed * shape.key_starts[batch], count
            )
        if not shape.shared_keys:
            return own
        shared = self._heads(self.inputs[f"{name}SharedPrefix"], layout, 0, heads, 0, shape.shared_keys)
        return np.concatenate([shared, own], axis=1) if count else shared

    def _unpaged(self, cache: Array, batch: int) -> Array:
        """A page outside the cache is a finding of the checker; here the nearest page stands in."""
        pages, heads, rows = (
            cache.take(self.shape.page_table[batch], 0, mode="clip"),
            self.shape.key_heads,
            self.problem.blockSize or 1,
        )
        if self.problem.paLayoutType == 1:
            pages = pages.reshape(len(pages), rows, heads, -1).swapaxes(1, 2)
        elif self.problem.paLayoutType == 2:
            pages = pages.swapaxes(2, 3)
        return pages.swapaxes(0, 1).reshape(heads, len(pages) * rows, -1)

    def _operand(self, name: str, scale: str, batch: int) -> Array:
        """With its rope columns appended, and descaled."""
        shape, is_query = self.shape, name == "query"
        names = [name, *[f"{name}Rope"] * bool(shape.rope_depth and name != "value")]
        parts = [
            self._query_heads(self.inputs[part], self.problem.layout, batch)
            if is_query
            else self._key_heads(part, batch)
            for part in names
        ]
        operand = np.concatenate([part.astype(np.float64) for part in parts], axis=2)
        if shape.descaled:
            rows = np.arange(operand.shape[1]) + (shape.query_padding if is_query else shape.key_padding)[batch]
            operand *= self.inputs[scale][batch][:, rows // scale_rows(shape)[scale], None]
        return operand

    def _score_tensor(self, tensor: Array, batch: int, head: int, rows: slice) -> Array:
        """The part of a mask or pse tensor that lies over these rows' scores."""
        shape = self.shape
        whole = np.broadcast_to(tensor, (shape.batches, shape.heads, shape.s1, shape.s2 + shape.shared_keys))
        unpadded = whole[batch, head, shape.query_padding[batch] :, shape.key_padding[batch] :]
        return unpadded[rows, : shape.keys[batch] + shape.shared_keys]

    def _biased(self, products: Array, batch: int, head: int, rows: slice) -> Array:
        problem, scale = self.problem, self.shape.scale
        if problem.pseType is None:
            return products * scale
        pse = self.inputs["pse"]
        if problem.pseType < 2:
            bias = self._score_tensor(pse, batch, head, rows).astype(np.float64)
            return (products + bias) * scale if problem.pseType else products * scale + bias
        positions = np.arange(rows.start, rows.stop) + problem.qStartIdx
        distance = np.abs(np.subtract.outer(positions, np.arange(products.shape[1]) + problem.kvStartIdx))
        slope = pse[batch, head] if problem.psePerBatch else pse[head]
        return products * scale - slope * distance ** (1 if problem.pseType == 2 else 0.5)

    def _attend(self, scores: Array, value: Array, batch: int, head: int, rows: slice) -> Tensors:
        shape, inputs = self.shape, self.inputs
        masked = self.masked(batch, head, rows)
        scores[masked] = -FLOAT_MAX
        sink = inputs["sink"][head] if self.problem.hasSink else -np.inf
        maximum = np.maximum(scores.max(axis=1, keepdims=True), sink)
        weights = np.exp(scores - maximum)
        total = weights.sum(axis=1, keepdims=True) + np.exp(sink - maximum)
        if shape.dropout:
            pitches = align_up(shape.keys, 16)
            start, size = (shape.heads * int((shape.queries * pitches)[part].sum()) for part in (slice(batch), batch))
            keep = inputs["keepMask"][start : start + size].reshape(shape.heads, -1, pitches[batch])
            weights = weights * keep[head, rows, : len(value)] / self.problem.keepProb
        output = weights @ value / total
        if shape.post_quant:
            factor, offset = (
                np.broadcast_to(inputs[name].astype(np.float64), (shape.heads, shape.value_depth))[head]
                for name in ("quantScale2", "quantOffset2")
            )
            output = np.clip(np.rint(output * factor + offset), -128, 127)
        empty = masked.all(axis=1, keepdims=True)
        if not self.zero_empty_rows:
            by_rule = shape.rules.take(batch).dense(np.arange(rows.start, rows.stop)).all(axis=1, keepdims=True)
            empty &= by_rule & (not shape.training)
        results = {
            "attentionOut": output,
            "softmaxMax": maximum,
            "softmaxSum": total,
            "softmaxLse": maximum + np.log(total),
        }
        return {name: np.where(empty, EMPTY_ROW[name], result) for name, result in results.items()}
