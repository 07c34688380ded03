"""From a user's mask tensor to the kept scores of one batch and head."""

import numpy as np

from explorer.basics.arith import Array, Mask
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.kernels.flash_attention.shape import Shape

FIELD = "attenMask"
# Additive masks use −inf, the type's lowest value, or a number such as −10000. A smaller one is a bias.
_MASKING_ADDEND = -1000


def mask_planes(array: Array) -> Array:
    """The tensor as [batches, heads, rows, keys]. Three axes are [B, S1, S2]."""
    if array.dtype.kind not in "biuf":
        raise CaseError(FIELD, Message("has dtype {dtype}; save it as bool or uint8", dtype=str(array.dtype)))
    if not 2 <= array.ndim <= 4 or not array.size:
        reason = Message(
            "has shape {shape}; a mask must be [S1, S2], [B, S1, S2], [B, 1, S1, S2] or [B, N1, S1, S2]",
            shape=list(array.shape),
        )
        raise CaseError(FIELD, reason)
    return np.expand_dims(array, {2: (0, 1), 3: (1,), 4: ()}[array.ndim])


def kept_in(planes: Array, shape: Shape, batch: int, head: int, *, ones_keep: bool = False) -> Mask:
    """True where a score is kept, in the rows and keys of the batch's keep rule."""
    batches, heads, rows, keys = planes.shape
    needed_keys = shape.s2 + shape.shared_keys
    if batches not in (1, shape.batches):
        raise CaseError(
            FIELD, Message("has {found} batches, but the case has {needed}", found=batches, needed=shape.batches)
        )
    if heads not in (1, shape.heads):
        raise CaseError(
            FIELD, Message("has {found} query heads, but the case has {needed}", found=heads, needed=shape.heads)
        )
    # Only inference takes a mask that is larger than the scores.
    if rows < shape.s1 or keys < needed_keys or (shape.training and (rows, keys) != (shape.s1, needed_keys)):
        reason = Message(
            "has {rows} rows and {keys} keys; the case needs {needed_rows} and {needed_keys}",
            rows=rows,
            keys=keys,
            needed_rows=shape.s1,
            needed_keys=needed_keys,
        )
        raise CaseError(FIELD, reason)
    rule, top, left = shape.rules.take(batch), shape.query_padding[batch], shape.key_padding[batch]
    plane = planes[batch % batches, head % heads, top : top + rule.rows, left : left + rule.keys]
    zeros, ones = plane == 0, plane == 1
    if (zeros | ones).all():
        return ones if ones_keep else zeros
    if (strange := ~(zeros | (plane <= _MASKING_ADDEND))).any():
        row, key = divmod(int(np.argmax(strange & ~ones if (strange & ~ones).any() else strange)), plane.shape[1])
        reason = Message(
            "has the value {value} at row {row}, key {key}; a mask must contain only 0 and 1, or only 0 and −inf",
            value=plane[row, key],
            row=top + row,
            key=left + key,
        )
        raise CaseError(FIELD, reason)
    return zeros
