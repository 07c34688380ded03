"""How far float32 attention may be from its float64 reference."""

import re

import numpy as np

from explorer.core.accesses.buffers import Buffer
from explorer.core.running.result import SMALLEST_HALF_STEP, Tensors, Tolerance, finite_magnitudes
from explorer.kernels.flash_attention.shape import Shape

_SUM_ERROR = 5e-4
_TWO_STEPS = {"float16": 2**-9, "bfloat16": 2**-6}
# With a larger share of the values allowed, a wrong result could pass.
_LARGEST_WEIGHT_ERROR = 2**-3
# A bias beyond this is a mask, and the scores under it have no weight.
_LARGEST_BIAS = 2**16


def tolerance_of(output: Buffer, shape: Shape, inputs: Tensors | None) -> Tolerance:
    """Two steps of the output's type, float32's error in sums, and the effect of its error in the scores."""
    relative = _TWO_STEPS.get(output.dtype_name, _SUM_ERROR)
    if inputs is None:
        return Tolerance(0, 1) if output.dtype_name == "int8" else Tolerance(relative, _SUM_ERROR)
    score_error = 2**-23 * _largest_score(shape, inputs)
    # A score that is off by x changes its weight by the factor exp(x).
    weight_error = min(score_error, _LARGEST_WEIGHT_ERROR)
    if output.name == "softmaxSum":
        return Tolerance(relative + 4 * weight_error, _SUM_ERROR)
    if output.name != "attentionOut":
        return Tolerance(relative, _SUM_ERROR + 4 * score_error)
    value = _largest(inputs, "value") * _largest(inputs, "dScaleV", absent=1)
    if shape.dropout:
        value /= shape.problem.keepProb
    # Values of unit size reach about 4.
    absolute = (_SUM_ERROR / 4 + weight_error) * value
    if output.dtype_name == "int8":
        return Tolerance(0, 1 + absolute * _largest(inputs, "quantScale2"))
    return Tolerance(relative, absolute + (SMALLEST_HALF_STEP if output.dtype_name == "float16" else 0))


def _largest_score(shape: Shape, inputs: Tensors) -> float:
    """A bound: a dot product is at most the product of its rows' lengths."""
    products = _largest(inputs, "query", shape.depth) * _largest(inputs, "key", shape.depth)
    if shape.rope_depth:
        products += _largest(inputs, "queryRope", shape.rope_depth) * _largest(inputs, "keyRope", shape.rope_depth)
    descale = _largest(inputs, "dScaleQ", absent=1) * _largest(inputs, "dScaleK", absent=1)
    bias = _largest(inputs, "pse")
    if shape.problem.pseType in (2, 3):
        bias *= shape.s1 + shape.s2
    return abs(shape.scale) * descale * products + min(bias, _LARGEST_BIAS)


def _largest(inputs: Tensors, operand: str, width: int = 1, absent: float = 0) -> float:
    """The length of the longest row of `width` elements, over an operand's tensor, tensor list and shared prefix."""
    tensors = (tensor for name, tensor in inputs.items() if re.fullmatch(rf"{operand}(\d*|SharedPrefix)", name))
    rows = (finite_magnitudes(tensor).reshape(-1, width) for tensor in tensors if tensor.size % width == 0)
    squares = (np.einsum("rw,rw->r", part, part, dtype=np.float64).max(initial=0) for part in rows)
    return max((float(square) ** 0.5 for square in squares), default=absent)
