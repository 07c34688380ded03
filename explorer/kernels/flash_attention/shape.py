"""A problem worked out: its features, each batch's lengths and its keep rule. What the operator refuses is refused."""

from functools import cached_property

import numpy as np

from explorer.basics.arith import Column
from explorer.basics.errors import CaseError, counted
from explorer.basics.fields import INT32_MAX
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.flash_attention.fields import INPUT_TYPES, MAX_BATCHES, MAX_LENGTH, Problem
from explorer.kernels.flash_attention.masks import COMPRESSED_SIDE, KeepRule

MAX_LIST_TENSORS = 256
_INFERENCE_ONLY = ("blockTable", "kvPrefixSize", "queryPaddingSize", "kvPaddingSize", "kvListSeqLens", "postQuant")
_TRAINING_ONLY = ("keepProb", "pseOneRow")


def refuse(field: str, reason: str) -> CaseError:
    return CaseError(f"problem.{field}", reason)


class Shape:
    """`s1` and `s2` are the tensors' lengths, in TND the longest batch's. `ignored` maps a field to the reason."""

    def __init__(self, given: Problem) -> None:
        self.training = given.path == "train"
        self.packed = given.layout == "TND"
        self.ignored = self._ignored_fields(given)
        defaults = {name: Problem.model_fields[name].default for name in self.ignored}
        self.problem = problem = given.model_copy(update=defaults)
        self.mode, self.group, self.key_heads = problem.sparseMode, problem.gSize, problem.n2Size
        self.heads = self.group * self.key_heads
        self.depth, self.value_depth = problem.dSize, problem.dSizeV or problem.dSize
        self.rope_depth, self.shared_keys = problem.dSizeRope, problem.kvPrefixSize
        self.scale = (self.depth + self.rope_depth) ** -0.5 if problem.scaleValue is None else problem.scaleValue
        tokens = problem.preTokens, problem.nextTokens
        self.pre_tokens, self.next_tokens = (min(max(token, -INT32_MAX - 1), INT32_MAX) for token in tokens)
        implied = bool(self.mode) or min(tokens) < INT32_MAX
        self.has_mask = implied if problem.hasAttenMask is None else problem.hasAttenMask
        self.paged, self.listed = problem.blockTable is not None, problem.kvListSeqLens is not None
        self.left_padded = problem.queryPaddingSize is not None or problem.kvPaddingSize is not None
        self.dropout, self.post_quant = problem.keepProb < 1, problem.postQuant != "none"
        self.dtype = DTYPES[problem.dtype]
        self.descaled = self.dtype.bits == 8
        self.plain = not (self.has_mask or self.dropout or problem.pseType is not None)
        self.mla = not self.training and (self.depth, self.value_depth, self.rope_depth) == (512, 512, 64)
        self.output_dtype = "int8" if self.post_quant else "bfloat16" if self.descaled else problem.dtype
        self._check_options()

        # The host tiles for the stated lengths. A batch that its padding does not fit is emptied only on the device.
        self.stated_queries, self.stated_keys = self._packed_lengths() if self.packed else self._fixed_lengths()
        self.batches = len(self.stated_queries)
        self.s1 = problem.s1Size or int(self.stated_queries.max())
        self.s2 = problem.s2Size or int(max(problem.kvListSeqLens or self.stated_keys))
        self.queries, self.query_padding = _left_padded(self.stated_queries, self.s1, problem.queryPaddingSize)
        self.keys, self.key_padding = _left_padded(self.stated_keys, self.s2, problem.kvPaddingSize)
        self.query_starts, self.key_starts = (np.cumsum(rows) - rows for rows in (self.queries, self.keys))
        self.page_table = self._page_table() if self.paged else np.zeros((self.batches, 0), np.int64)

    @cached_property
    def band_batch(self) -> int:
        with_rows = np.flatnonzero(self.queries)
        return int(with_rows[-1 if self.mode == 7 else 0]) if self.has_mask and self.mode in (7, 8) else 0

    @cached_property
    def prefixes(self) -> Column:
        """One per batch; 0 where the case gives none."""
        given = np.clip((self.problem.prefix or [])[: self.batches], -1, 2 * MAX_LENGTH).astype(np.int64)
        return np.pad(given, (0, self.batches - len(given)))

    @property
    def full_mask(self) -> bool:
        """The mask tensor has an element per score, and is not the compressed one."""
        return self.has_mask and self.mode in (0, 1, 5)

    @property
    def mask_shape(self) -> tuple[int, ...]:
        if not self.full_mask:
            return COMPRESSED_SIDE * (3 if self.mode == 6 else 2) // 2, COMPRESSED_SIDE
        leading = [(self.batches, self.heads), (self.batches, 1), ()][self.problem.attenMaskShapeType]
        return *leading, self.s1, self.s2 + self.shared_keys

    @property
    def ignores_tokens(self) -> bool:
        return not self.has_mask or self.mode == 1 or (self.mode == 0 and self.left_padded)

    @cached_property
    def rules(self) -> KeepRule:
        """The keep rule of every batch. A shared prefix counts among the keys."""
        return self.rules_for(self.queries, self.keys + self.shared_keys)

    def rules_for(self, queries: Column, keys: Column) -> KeepRule:
        zero, lead = np.zeros_like(queries), keys - queries
        unbounded = zero + INT32_MAX
        band = self.pre_tokens - lead, self.next_tokens + lead
        if self.ignores_tokens:
            before, after = unbounded, unbounded
        elif self.mode == 0:
            before, after = zero + self.pre_tokens, zero + self.next_tokens
        elif self.mode == 4:
            before, after = band
        else:
            is_band = (np.arange(len(queries)) == self.band_batch) & (self.mode in (7, 8))
            before, after = np.where(is_band, band, (unbounded, zero if self.mode in (2, 8) else lead))
        return KeepRule(queries, keys, before, after, self.prefixes * (self.has_mask and self.mode in (5, 6)))

    def _ignored_fields(self, problem: Problem) -> dict[str, str]:
        other_path = "only inference has it" if self.training else "only training has it"
        reasons = dict.fromkeys(_INFERENCE_ONLY if self.training else _TRAINING_ONLY, other_path)
        if self.packed:
            reasons |= dict.fromkeys(("bSize", "s1Size", "s2Size"), "TND takes it from the actual lengths")
        elif self.training:
            reasons |= dict.fromkeys(("actualSeqQlen", "actualSeqKvlen"), "training reads lengths only in TND")
        return {
            name: why for name, why in reasons.items() if getattr(problem, name) != Problem.model_fields[name].default
        }

    def _check_options(self) -> None:
        problem, training, packed = self.problem, self.training, self.packed
        rope_fits = (self.depth, self.rope_depth) == (128, 64) or not self.rope_depth
        refusals = (
            (problem.dtype not in INPUT_TYPES, "dtype", f"attention takes {', '.join(INPUT_TYPES)}"),
            (not 0 < problem.keepProb <= 1, "keepProb", "must be above 0 and at most 1"),
            (training and self.depth > 768, "dSize", "training takes at most 768"),
            (training and self.value_depth > self.depth, "dSizeV", f"training takes at most dSize, {self.depth}"),
            (training and not rope_fits, "dSizeRope", "training takes rope only as 64, with dSize 128"),
            (training and self.mode > 8, "sparseMode", "training takes modes 0 to 8"),
            (not training and self.mode > 4, "sparseMode", "this inference kernel takes modes 0 to 4"),
            (self.mode in (7, 8) and not packed, "sparseMode", "modes 7 and 8 need the layout TND"),
            (self.mode == 5 and packed, "sparseMode", "TND takes a prefix only as mode 6"),
            (not training and problem.layout == "SBH", "layout", "only training takes SBH"),
            (packed and self.left_padded, "layout", "TND has no padding: clear queryPaddingSize and kvPaddingSize"),
            (packed and self.shared_keys, "kvPrefixSize", "TND takes no shared prefix"),
            (self.descaled and self.shared_keys, "kvPrefixSize", "a shared prefix has no descale factors"),
            (self.listed and (packed or self.paged), "kvListSeqLens", "a tensor list is neither TND nor paged"),
            (self.listed and problem.kvPaddingSize is not None, "kvPaddingSize", "a tensor list has no padding"),
            (self.paged and not problem.blockSize, "blockSize", "is required with a blockTable"),
            (not packed and not problem.s1Size, "s1Size", "is required, except in TND"),
            (not (packed or problem.s2Size or self.listed), "s2Size", "is required, except in TND"),
        )
        for applies, field, reason in refusals:
            if applies:
                raise refuse(field, reason)

    def _packed_lengths(self) -> tuple[Column, Column]:
        lengths = []
        for field in ("actualSeqQlen", "actualSeqKvlen"):
            numbers = getattr(self.problem, field)
            if not numbers:
                raise refuse(field, "is required in TND: the running totals of the batches' lengths")
            if len(numbers) > MAX_BATCHES:
                raise refuse(field, f"has {len(numbers):,} batches; the limit is {MAX_BATCHES:,}")
            rows = _in_range(field, numbers, MAX_LENGTH, "the limit")
            if field == "actualSeqQlen" or not self.paged:
                rows = np.diff(rows, prepend=0)
                for batch in np.flatnonzero(rows < 0)[:1]:
                    reason = f"TND takes running totals, but {numbers[batch]} follows {numbers[batch - 1]}"
                    raise refuse(field, reason)
            if not rows.any():
                raise refuse(field, "every batch is empty")
            lengths.append(rows)
        if len(lengths[0]) != len(lengths[1]):
            raise refuse("actualSeqKvlen", f"has {len(lengths[1])} entries, and actualSeqQlen {len(lengths[0])}")
        return lengths[0], lengths[1]

    def _fixed_lengths(self) -> tuple[Column, Column]:
        problem = self.problem
        batches = problem.bSize or len(problem.kvListSeqLens or problem.blockTable or [1])
        stored = np.full(batches, problem.s2Size or 0)
        if problem.kvListSeqLens is not None:
            if len(problem.kvListSeqLens) != batches or batches > MAX_LIST_TENSORS:
                raise refuse("kvListSeqLens", f"needs one length per batch ({batches}), and takes {MAX_LIST_TENSORS}")
            stored = _in_range("kvListSeqLens", problem.kvListSeqLens, problem.s2Size or MAX_LENGTH, "s2Size")

        def per_batch(field: str, whole: Column) -> Column:
            numbers = getattr(problem, field)
            if not numbers:
                return whole
            if 1 < len(numbers) < batches:
                raise refuse(field, f"has {len(numbers)} entries; give one, or one for each of {batches} batches")
            return _in_range(field, np.resize(numbers, batches).tolist(), whole, "the tensor's length")

        return per_batch("actualSeqQlen", np.full(batches, problem.s1Size)), per_batch("actualSeqKvlen", stored)

    def _page_table(self) -> Column:
        """Short rows are filled up with −1, as unused entries often are."""
        rows, page_rows = self.problem.blockTable or [], self.problem.blockSize or 1
        if len(rows) != self.batches:
            raise refuse("blockTable", f"has {counted(len(rows), 'row')}; it needs one per batch, {self.batches}")
        block_elements = 32 // self.dtype.size
        widths = self.depth, self.value_depth, self.rope_depth
        if self.problem.paLayoutType == 2 and any(width % block_elements for width in widths):
            raise refuse("paLayoutType", f"Nz pages need widths that are multiples of {block_elements}")
        width = max(*map(len, rows), 1)
        if width * self.batches > 2**22:
            raise refuse("blockTable", f"would hold {width * self.batches:,} entries; the limit is {2**22:,}")
        table = np.full((self.batches, width), -1)
        for batch, (row, keys) in enumerate(zip(rows, self.keys + self.key_padding, strict=True)):
            if len(row) * page_rows < keys:
                reason = f"batch {batch} has {keys} keys, but {counted(len(row), 'page')} of {page_rows} rows"
                raise refuse("blockTable", reason)
            if row and not -INT32_MAX <= min(row) <= max(row) <= INT32_MAX:
                raise refuse("blockTable", f"batch {batch} has an entry that does not fit int32")
            table[batch, : len(row)] = row
        return table


def _in_range(field: str, numbers: list[int], limit: int | Column, limit_name: str) -> Column:
    column = np.array(numbers, np.int64)
    for batch in np.flatnonzero((column < 0) | (column > limit))[:1]:
        highest = np.broadcast_to(limit, column.shape)[batch]
        raise refuse(field, f"entry {batch} is {numbers[batch]}; it must lie between 0 and {limit_name}, {highest}")
    return column


def _left_padded(lengths: Column, stored: int, right_padding: int | None) -> tuple[Column, Column]:
    """Each batch's rows, and the unused rows before them."""
    if right_padding is None:
        return lengths, np.zeros_like(lengths)
    left = stored - lengths - max(right_padding, 0)
    return np.where(left < 0, 0, lengths), np.maximum(left, 0)
