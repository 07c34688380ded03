"""What the training host stores about the mask: the sparse type, the tokens and the valid sizes."""

from typing import Any

import numpy as np

from explorer.basics.arith import Mask, align_up
from explorer.basics.fields import INT32_MAX
from explorer.kernels.flash_attention.shape import Shape, refuse

ALL, NONE, CAUSAL, BAND, PREFIX, BAND_COMPRESS, RIGHT_DOWN, RIGHT_DOWN_BAND, BAND_LEFT_UP = 0, 1, 3, 4, 5, 6, 7, 8, 9
COMPRESS_MODES = {2: 1, 3: 2, 4: 3, 6: 4, 7: 5, 8: 6}
ZERO_EMPTY_ROWS = 2
Fields = dict[str, Any]


def stored_mask_fields(shape: Shape) -> Fields:
    fields = {
        "sparseType": ALL,
        "compressMode": COMPRESS_MODES.get(shape.mode, 0),
        "implMode": ZERO_EMPTY_ROWS * (shape.problem.innerPrecise == 2),
        "bandIndex": shape.band_batch,
        "preTokens": shape.pre_tokens,
        "nextTokens": shape.next_tokens,
    }
    if shape.has_mask:
        fields |= _packed(shape) if shape.packed else _fixed(shape)
    if fields["sparseType"] == ALL and not shape.packed:
        return fields | _valid_sizes(0, 0)
    return _valid_sizes(fields["preTokens"], fields["nextTokens"]) | fields


def _valid_sizes(before: int, after: int) -> Fields:
    return {"s1SparseValidSize": before, "s2SparseValidSize": after}


def _tokens(sparse_type: int, before: int, after: int) -> Fields:
    return {"sparseType": sparse_type, "preTokens": before, "nextTokens": after}


def _whole_tensor(shape: Shape) -> Fields:
    """The tokens of a mode that ignores them are opened up, unless they already reach every key."""
    if shape.pre_tokens >= shape.s1 - 1 and shape.next_tokens >= shape.s2 - 1:
        return {"sparseType": NONE}
    return _tokens(NONE, INT32_MAX, INT32_MAX)


def _is_causal(shape: Shape) -> bool:
    return shape.mode == 2 or (shape.mode == 0 and shape.pre_tokens >= shape.s1 and shape.next_tokens == 0)


def _fixed(shape: Shape) -> Fields:
    lead = shape.s2 - shape.s1
    if _is_causal(shape) or (shape.mode == 3 and not lead):
        return _tokens(CAUSAL, shape.s1, 0)
    if shape.mode == 1:
        return _whole_tensor(shape)
    if shape.mode == 3:
        sizes = _valid_sizes(shape.s1, min(align_up(lead, 128), shape.s2))
        return _tokens(BAND, shape.s1, lead) | sizes | _empty_rows(lead < 0)
    if shape.mode in (5, 6):
        return _whole_tensor(shape) | _prefix(shape)
    shift = lead if shape.mode == 4 else 0
    return _band(shape, shape.pre_tokens - shift, shape.next_tokens + shift)


def _empty_rows(there_are_some: object) -> Fields:
    return {"implMode": ZERO_EMPTY_ROWS} if there_are_some else {}


def _band(shape: Shape, before: int, after: int) -> Fields:
    if before >= shape.s1 and after >= shape.s2:
        return _tokens(ALL, before, after)
    _require_a_band(shape)
    if before <= -shape.s2:
        raise refuse("preTokens", f"is {before} in top-left form, so the band starts after the last of {shape.s2} keys")
    if after <= -shape.s1:
        raise refuse("nextTokens", f"is {after} in top-left form, so none of the {shape.s1} rows sees a key")
    sizes = _valid_sizes(min(align_up(before, 128), shape.s1), min(align_up(after, 128), shape.s2))
    return _tokens(BAND, before, after) | sizes | _empty_rows(before < shape.s1 - shape.s2 or after < 0)


def _require_a_band(shape: Shape) -> None:
    if (width := shape.pre_tokens + shape.next_tokens) < 0:
        raise refuse("preTokens", f"preTokens + nextTokens is {width}, so no row sees a key")


def prefix_fault(shape: Shape) -> tuple[int, str]:
    """The first batch that fails the host's test of the prefix, and why; (batches, "") if none does."""
    if len(shape.problem.prefix or []) != shape.batches:
        return 0, f"needs one value for each of the {shape.batches} batches"
    least = np.maximum(shape.keys - shape.queries, 0)
    for batch in np.flatnonzero((shape.prefixes < least) | (shape.prefixes > shape.keys))[:1]:
        return int(batch), f"must lie between {least[batch]} and {shape.keys[batch]} in batch {batch}"
    return shape.batches, ""


def _prefix(shape: Shape) -> Fields:
    passed, fault = prefix_fault(shape)
    if fault and shape.mode == 6:
        raise refuse("prefix", fault)
    if not fault and shape.mode == 5 and shape.batches > 1 and shape.problem.attenMaskShapeType == 2:
        raise refuse("attenMaskShapeType", "mode 5 needs a mask for each batch: choose 0 or 1")
    blind_rows = (shape.queries > shape.keys) & (shape.prefixes == 0)
    return {"sparseType": ALL if fault else PREFIX} | _empty_rows(blind_rows[:passed].any())


def _packed(shape: Shape) -> Fields:
    before, after, queries, keys = shape.pre_tokens, shape.next_tokens, shape.queries, shape.keys
    in_use = (queries > 0) & (keys > 0)

    def forbid(faulty: Mask, field: str, reason: str) -> None:
        for batch in np.flatnonzero(faulty)[:1]:
            lengths = f"batch {batch} has {queries[batch]} query rows and {keys[batch]} keys"
            raise refuse(field, f"{lengths}, and TND mode {shape.mode} {reason}")

    if _is_causal(shape):
        return _tokens(CAUSAL, shape.s1, 0)
    if shape.mode == 1:
        return _whole_tensor(shape)
    if shape.mode == 6:
        return _prefix(shape)
    if shape.mode == 0:
        if before >= shape.s1 and after >= shape.s2:
            return {"sparseType": ALL}
        _require_sign(after >= 0, "nextTokens", "must not be negative", shape)
        _require_a_band(shape)
        forbid(in_use & (keys + before < queries), "preTokens", "refuses last rows that see no key")
        return {"sparseType": BAND}
    no_blind_rows = "refuses first rows that see no key"
    if shape.mode == 3:
        forbid(queries > keys, "actualSeqQlen", no_blind_rows)
        return _tokens(RIGHT_DOWN, shape.s2, 0)
    if shape.mode == 4:
        _require_sign(before >= 0, "preTokens", "must not be negative", shape)
        _require_a_band(shape)
        forbid(in_use & (queries - after > keys), "nextTokens", no_blind_rows)
        return _tokens(RIGHT_DOWN, shape.s2, 0) if before >= shape.s2 and not after else {"sparseType": BAND_COMPRESS}
    is_band = np.arange(shape.batches) == shape.band_batch
    if shape.mode == 7:
        _require_sign(after <= 0, "nextTokens", "must not be positive", shape)
        forbid(in_use & (queries > keys), "actualSeqQlen", no_blind_rows)
        is_band &= in_use
    forbid(is_band & (before < keys), "preTokens", "needs preTokens to reach all keys of the band's batch")
    forbid(is_band & (queries - after > keys), "nextTokens", no_blind_rows)
    return {"sparseType": RIGHT_DOWN_BAND if shape.mode == 7 else BAND_LEFT_UP}


def _require_sign(holds: bool, field: str, reason: str, shape: Shape) -> None:
    if not holds:
        raise refuse(field, f"{reason} in TND mode {shape.mode}")
