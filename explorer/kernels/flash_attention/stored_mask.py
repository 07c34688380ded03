"""What the training host stores about the mask: the sparse type, the tokens and the valid sizes."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Mask, align_up
from explorer.basics.fields import INT32_MAX
from explorer.basics.messages import Message
from explorer.kernels.flash_attention.shape import Shape, refuse

ALL, NONE, CAUSAL, BAND, PREFIX, BAND_COMPRESS, RIGHT_DOWN, RIGHT_DOWN_BAND, BAND_LEFT_UP = 0, 1, 3, 4, 5, 6, 7, 8, 9
COMPRESS_MODES = {2: 1, 3: 2, 4: 3, 6: 4, 7: 5, 8: 6}
ZERO_EMPTY_ROWS = 2


@dataclass(frozen=True)
class StoredMask:
    """The tiling fields that describe the mask."""

    sparseType: int
    compressMode: int
    implMode: int
    bandIndex: int
    preTokens: int
    nextTokens: int
    s1SparseValidSize: int
    s2SparseValidSize: int


class PrefixFault(NamedTuple):
    """The first batch that fails the host's test of the prefix, and why."""

    batch: int
    reason: Message


def stored_mask(shape: Shape) -> StoredMask:
    if shape.packed:
        return _packed(shape) if shape.has_mask else _stored(shape, ALL)
    mask = _fixed(shape) if shape.has_mask else _stored(shape, ALL)
    return _with_valid_sizes(mask, 0, 0) if mask.sparseType == ALL else mask


def _stored(shape: Shape, sparse_type: int, tokens: tuple[int, int] | None = None) -> StoredMask:
    """The tokens are the case's own, unless others are given. The valid sizes equal them."""
    before, after = tokens or (shape.pre_tokens, shape.next_tokens)
    return StoredMask(
        sparseType=sparse_type,
        compressMode=COMPRESS_MODES.get(shape.mode, 0),
        implMode=ZERO_EMPTY_ROWS * (shape.problem.innerPrecise == 2),
        bandIndex=shape.band_batch,
        preTokens=before,
        nextTokens=after,
        s1SparseValidSize=before,
        s2SparseValidSize=after,
    )


def _with_valid_sizes(mask: StoredMask, before: int, after: int) -> StoredMask:
    return replace(mask, s1SparseValidSize=before, s2SparseValidSize=after)


def _with_empty_rows(mask: StoredMask, there_are_some: bool) -> StoredMask:
    return replace(mask, implMode=ZERO_EMPTY_ROWS) if there_are_some else mask


def _whole_tensor(shape: Shape) -> StoredMask:
    """The tokens of a mode that ignores them are opened up, unless they already reach every key."""
    if shape.pre_tokens >= shape.s1 - 1 and shape.next_tokens >= shape.s2 - 1:
        return _stored(shape, NONE)
    return _stored(shape, NONE, (INT32_MAX, INT32_MAX))


def _is_causal(shape: Shape) -> bool:
    return shape.mode == 2 or (shape.mode == 0 and shape.pre_tokens >= shape.s1 and shape.next_tokens == 0)


def _fixed(shape: Shape) -> StoredMask:
    lead = shape.s2 - shape.s1
    if _is_causal(shape) or (shape.mode == 3 and not lead):
        return _stored(shape, CAUSAL, (shape.s1, 0))
    if shape.mode == 1:
        return _whole_tensor(shape)
    if shape.mode == 3:
        mask = _with_empty_rows(_stored(shape, BAND, (shape.s1, lead)), lead < 0)
        return _with_valid_sizes(mask, shape.s1, min(align_up(lead, 128), shape.s2))
    if shape.mode in (5, 6):
        return _with_prefix(_whole_tensor(shape), shape)
    shift = lead if shape.mode == 4 else 0
    return _band(shape, shape.pre_tokens - shift, shape.next_tokens + shift)


def _band(shape: Shape, before: int, after: int) -> StoredMask:
    if before >= shape.s1 and after >= shape.s2:
        return _stored(shape, ALL, (before, after))
    _require_a_band(shape)
    if before <= -shape.s2:
        reason = Message(
            "is {tokens} in top-left form, so the band starts after the last of {keys} keys",
            tokens=before,
            keys=shape.s2,
        )
        raise refuse("preTokens", reason)
    if after <= -shape.s1:
        reason = Message(
            "is {tokens} in top-left form, so none of the {rows} rows sees a key", tokens=after, rows=shape.s1
        )
        raise refuse("nextTokens", reason)
    mask = _with_empty_rows(_stored(shape, BAND, (before, after)), before < shape.s1 - shape.s2 or after < 0)
    return _with_valid_sizes(mask, min(align_up(before, 128), shape.s1), min(align_up(after, 128), shape.s2))


def _require_a_band(shape: Shape) -> None:
    if (width := shape.pre_tokens + shape.next_tokens) < 0:
        raise refuse("preTokens", Message("preTokens + nextTokens is {width}, so no row sees a key", width=width))


def prefix_fault(shape: Shape) -> PrefixFault | None:
    if len(shape.problem.prefix or []) != shape.batches:
        return PrefixFault(0, Message("needs one value for each of the {batches} batches", batches=shape.batches))
    least = np.maximum(shape.keys - shape.queries, 0)
    faulty = (shape.prefixes < least) | (shape.prefixes > shape.keys)
    if not faulty.any():
        return None
    batch = int(faulty.argmax())
    reason = Message(
        "must be between {least} and {most} in batch {batch}", least=least[batch], most=shape.keys[batch], batch=batch
    )
    return PrefixFault(batch, reason)


def _with_prefix(mask: StoredMask, shape: Shape) -> StoredMask:
    fault = prefix_fault(shape)
    if fault and shape.mode == 6:
        raise refuse("prefix", fault.reason)
    if not fault and shape.mode == 5 and shape.batches > 1 and shape.problem.attenMaskShapeType == 2:
        raise refuse("attenMaskShapeType", Message("mode 5 needs a mask for each batch: choose 0 or 1"))
    blind_rows = (shape.queries > shape.keys) & (shape.prefixes == 0)
    passed = fault.batch if fault else shape.batches
    return _with_empty_rows(replace(mask, sparseType=ALL if fault else PREFIX), bool(blind_rows[:passed].any()))


def _packed(shape: Shape) -> StoredMask:
    before, after, queries, keys = shape.pre_tokens, shape.next_tokens, shape.queries, shape.keys
    in_use = (queries > 0) & (keys > 0)

    def forbid(faulty: Mask, field: str, rule: Message) -> None:
        if faulty.any():
            batch = int(faulty.argmax())
            reason = Message(
                "batch {batch} has {rows} query rows and {keys} keys, but {rule}",
                batch=batch,
                rows=queries[batch],
                keys=keys[batch],
                rule=rule,
            )
            raise refuse(field, reason)

    _require_packed_signs(shape)
    if _is_causal(shape):
        return _stored(shape, CAUSAL, (shape.s1, 0))
    if shape.mode == 1:
        return _whole_tensor(shape)
    if shape.mode == 6:
        return _with_prefix(_stored(shape, ALL), shape)
    if shape.mode == 0:
        if before >= shape.s1 and after >= shape.s2:
            return _stored(shape, ALL)
        _require_a_band(shape)
        forbid(
            in_use & (keys + before < queries),
            "preTokens",
            Message("TND mode 0 does not allow trailing rows that see no key"),
        )
        return _stored(shape, BAND)
    no_blind_rows = Message("TND mode {mode} does not allow leading rows that see no key", mode=shape.mode)
    if shape.mode == 3:
        forbid(queries > keys, "actualSeqQlen", no_blind_rows)
        return _stored(shape, RIGHT_DOWN, (shape.s2, 0))
    if shape.mode == 4:
        _require_a_band(shape)
        forbid(in_use & (queries - after > keys), "nextTokens", no_blind_rows)
        if before >= shape.s2 and not after:
            return _stored(shape, RIGHT_DOWN, (shape.s2, 0))
        return _stored(shape, BAND_COMPRESS)
    is_band = np.arange(shape.batches) == shape.band_batch
    if shape.mode == 7:
        forbid(in_use & (queries > keys), "actualSeqQlen", no_blind_rows)
        is_band &= in_use
    whole_band = Message(
        "in TND mode {mode}, preTokens must cover all keys of the batch that uses the band mask", mode=shape.mode
    )
    forbid(is_band & (before < keys), "preTokens", whole_band)
    forbid(is_band & (queries - after > keys), "nextTokens", no_blind_rows)
    return _stored(shape, RIGHT_DOWN_BAND if shape.mode == 7 else BAND_LEFT_UP)


def _require_packed_signs(shape: Shape) -> None:
    negative = Message("must not be negative in TND mode {mode}", mode=shape.mode)
    if shape.mode == 0 and shape.next_tokens < 0:
        raise refuse("nextTokens", negative)
    if shape.mode == 4 and shape.pre_tokens < 0:
        raise refuse("preTokens", negative)
    if shape.mode == 7 and shape.next_tokens > 0:
        raise refuse("nextTokens", Message("must not be positive in TND mode 7"))
