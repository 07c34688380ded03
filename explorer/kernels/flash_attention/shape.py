"""A problem worked out: its features, each batch's lengths and its keep rule. What cannot be planned is refused."""

from functools import cached_property

import numpy as np

from explorer.basics.arith import Column, ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.fields import INT32_MAX
from explorer.basics.messages import Message, Plural, verbatim
from explorer.basics.quantities import row_count
from explorer.hardware.dtypes import DTYPES
from explorer.kernels.flash_attention.fields import INPUT_TYPES, MAX_BATCHES, MAX_LENGTH, Problem
from explorer.kernels.flash_attention.heads import count_heads
from explorer.kernels.flash_attention.masks import COMPRESSED_SIDE, KeepRule

MAX_LIST_TENSORS = 256
MAX_PAGE_ENTRIES = 2**22
_PAGE_FIELDS = "blockSize", "paLayoutType", "paBlockNumSum"
INFERENCE_ONLY = (
    *("blockTable", *_PAGE_FIELDS, "kvPrefixSize", "kvListSeqLens"),
    *("queryPaddingSize", "kvPaddingSize", "postQuant", "isPostQuantBF16"),
)
TRAINING_ONLY = "keepProb", "pseOneRow", "softmaxOutLayout"


def refuse(field: str, reason: Message) -> CaseError:
    return CaseError(f"problem.{field}", reason)


class Shape:
    """A problem with its lengths and features worked out.

    `s1` and `s2` are the tensors' lengths, in TND the longest batch's. `ignored` maps a field to the reason.
    With `why_unpaged`, the fields of paged KV are ignored for that reason.
    """

    def __init__(self, given: Problem, why_unpaged: Message | None = None) -> None:
        self.training = given.path == "train"
        self.packed = given.layout == "TND"
        self.ignored = self._ignored_fields(given, why_unpaged)
        defaults = {name: Problem.model_fields[name].default for name in self.ignored}
        self.problem = problem = given.model_copy(update=defaults)
        self.mode, counts = problem.sparseMode, count_heads(given)
        self.heads, self.key_heads, self.group = counts.numHeads, counts.n2Size, counts.gSize
        self.depth, self.value_depth = problem.dSize, problem.dSizeV or problem.dSize
        self.rope_depth, self.shared_keys = problem.dSizeRope, problem.kvPrefixSize
        self.scale = (self.depth + self.rope_depth) ** -0.5 if problem.scaleValue is None else problem.scaleValue
        tokens = problem.preTokens, problem.nextTokens
        self.pre_tokens, self.next_tokens = (min(max(token, -INT32_MAX - 1), INT32_MAX) for token in tokens)
        implied = bool(self.mode) or min(tokens) < INT32_MAX
        self.has_mask = implied if problem.hasAttenMask is None else problem.hasAttenMask
        self.paged = problem.blockTable is not None or problem.blockSize is not None
        self.listed = problem.kvListSeqLens is not None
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

    def _ignored_fields(self, problem: Problem, why_unpaged: Message | None) -> dict[str, Message]:
        other_path = Message("only inference uses it") if self.training else Message("only training uses it")
        reasons = dict.fromkeys(INFERENCE_ONLY if self.training else TRAINING_ONLY, other_path)
        if not self.training and problem.blockTable is None and (problem.kvListSeqLens or not problem.blockSize):
            reasons |= dict.fromkeys(_PAGE_FIELDS, Message("the keys are not paged"))
        elif why_unpaged:
            reasons |= dict.fromkeys(_PAGE_FIELDS, why_unpaged)
        if self.packed:
            reasons |= dict.fromkeys(
                ("bSize", "s1Size", "s2Size"), Message("in TND it follows from actualSeqQlen and actualSeqKvlen")
            )
        elif self.training:
            reasons |= dict.fromkeys(
                ("actualSeqQlen", "actualSeqKvlen"), Message("training uses actual lengths only in TND")
            )
        return {
            name: why for name, why in reasons.items() if getattr(problem, name) != Problem.model_fields[name].default
        }

    def _check_options(self) -> None:
        problem, training, packed = self.problem, self.training, self.packed
        rope_fits = (self.depth, self.rope_depth) == (128, 64) or not self.rope_depth
        refusals = (
            (
                problem.dtype not in INPUT_TYPES,
                "dtype",
                Message("attention supports only {types}", types=", ".join(INPUT_TYPES)),
            ),
            (not 0 < problem.keepProb <= 1, "keepProb", Message("must be above 0 and at most 1")),
            (training and self.depth > 768, "dSize", Message("training supports at most 768")),
            (
                training and self.value_depth > self.depth,
                "dSizeV",
                Message("in training it must not exceed dSize ({depth})", depth=self.depth),
            ),
            (training and not rope_fits, "dSizeRope", Message("in training, rope needs dSizeRope 64 and dSize 128")),
            (training and self.mode > 8, "sparseMode", Message("training supports only modes 0 to 8")),
            (not training and self.mode > 4, "sparseMode", Message("this inference kernel supports only modes 0 to 4")),
            (self.mode in (7, 8) and not packed, "sparseMode", Message("modes 7 and 8 need the layout TND")),
            (self.mode == 5 and packed, "sparseMode", Message("TND supports a prefix only in mode 6")),
            (not training and problem.layout == "SBH", "layout", Message("only training supports SBH")),
            (
                packed and self.left_padded,
                "layout",
                Message("TND does not support padding: clear queryPaddingSize and kvPaddingSize"),
            ),
            (packed and self.shared_keys, "kvPrefixSize", Message("TND does not support a shared prefix")),
            (
                self.descaled and self.shared_keys,
                "kvPrefixSize",
                Message("a shared prefix has no descale factors, so it cannot have an 8-bit type"),
            ),
            (
                self.listed and (packed or self.paged),
                "kvListSeqLens",
                Message("a tensor list cannot be combined with TND or paged KV"),
            ),
            (
                self.listed and problem.kvPaddingSize is not None,
                "kvPaddingSize",
                Message("a tensor list does not support padding"),
            ),
            (self.paged and not problem.blockSize, "blockSize", Message("is required with a blockTable")),
            (not packed and not problem.s1Size, "s1Size", Message("is required, except in TND")),
            (not (packed or problem.s2Size or self.listed), "s2Size", Message("is required, except in TND")),
        )
        for applies, field, reason in refusals:
            if applies:
                raise refuse(field, reason)

    def _packed_lengths(self) -> tuple[Column, Column]:
        lengths = []
        for field in ("actualSeqQlen", "actualSeqKvlen"):
            numbers = getattr(self.problem, field)
            if not numbers:
                raise refuse(field, Message("is required in TND: give the cumulative sums of the batch lengths"))
            if len(numbers) > MAX_BATCHES:
                reason = Message("has {count:,} batches; the limit is {limit:,}", count=len(numbers), limit=MAX_BATCHES)
                raise refuse(field, reason)
            rows = _in_range(field, numbers, MAX_LENGTH, Message("the limit"))
            if field == "actualSeqQlen" or not self.paged:
                # Zeros after the last total are empty batches.
                used = len(np.trim_zeros(rows, "b"))
                rows = np.pad(np.diff(rows[:used], prepend=0), (0, len(rows) - used))
                if (rows < 0).any():
                    batch = int((rows < 0).argmax())
                    reason = Message(
                        "TND needs cumulative sums, which cannot decrease, but {total} follows {previous}",
                        total=numbers[batch],
                        previous=numbers[batch - 1],
                    )
                    raise refuse(field, reason)
            if not rows.any():
                raise refuse(field, Message("every batch is empty"))
            lengths.append(rows)
        if len(lengths[0]) != len(lengths[1]):
            reason = Message(
                "has {keys} entries, but actualSeqQlen has {queries}", keys=len(lengths[1]), queries=len(lengths[0])
            )
            raise refuse("actualSeqKvlen", reason)
        return lengths[0], lengths[1]

    def _fixed_lengths(self) -> tuple[Column, Column]:
        problem = self.problem
        batches = problem.bSize or len(problem.kvListSeqLens or problem.blockTable or [1])
        stored = np.full(batches, problem.s2Size or 0)
        if problem.kvListSeqLens is not None:
            if len(problem.kvListSeqLens) != batches or batches > MAX_LIST_TENSORS:
                reason = Message(
                    "needs one length per batch ({batches}), and can have at most {limit} entries",
                    batches=batches,
                    limit=MAX_LIST_TENSORS,
                )
                raise refuse("kvListSeqLens", reason)
            stored = _in_range("kvListSeqLens", problem.kvListSeqLens, problem.s2Size or MAX_LENGTH, verbatim("s2Size"))

        def per_batch(field: str, whole: Column) -> Column:
            numbers = getattr(problem, field)
            if not numbers:
                return whole
            if 1 < len(numbers) < batches:
                reason = Message(
                    "has {count} entries; give one entry, or one for each of the {batches} batches",
                    count=len(numbers),
                    batches=batches,
                )
                raise refuse(field, reason)
            return _in_range(field, np.resize(numbers, batches).tolist(), whole, Message("the tensor's length"))

        return per_batch("actualSeqQlen", np.full(batches, problem.s1Size)), per_batch("actualSeqKvlen", stored)

    def _page_table(self) -> Column:
        """Short rows are filled up with −1, as unused entries often are."""
        page_rows = self.problem.blockSize or 1
        rows = self._pages_in_order(page_rows) if self.problem.blockTable is None else self.problem.blockTable
        if len(rows) != self.batches:
            reason = Message(
                "has {rows}, but needs one row per batch ({batches})", rows=row_count(len(rows)), batches=self.batches
            )
            raise refuse("blockTable", reason)
        block_elements = 32 // self.dtype.size
        widths = self.depth, self.value_depth, self.rope_depth
        if self.problem.paLayoutType == 2 and any(width % block_elements for width in widths):
            reason = Message("Nz pages need widths that are multiples of {elements}", elements=block_elements)
            raise refuse("paLayoutType", reason)
        width = max(*map(len, rows), 1)
        _require_table_size(width * self.batches)
        table = np.full((self.batches, width), -1)
        for batch, (row, keys) in enumerate(zip(rows, self.keys + self.key_padding, strict=True)):
            if len(row) * page_rows < keys:
                reason = Plural(
                    "batch {batch} has {keys} keys, but only {count:,} page of {rows} rows",
                    "batch {batch} has {keys} keys, but only {count:,} pages of {rows} rows",
                    len(row),
                    batch=batch,
                    keys=keys,
                    rows=page_rows,
                )
                raise refuse("blockTable", reason)
            if row and not -INT32_MAX <= min(row) <= max(row) <= INT32_MAX:
                reason = Message("batch {batch} has an entry that does not fit int32", batch=batch)
                raise refuse("blockTable", reason)
            table[batch, : len(row)] = row
        return table

    def _pages_in_order(self, page_rows: int) -> list[list[int]]:
        counts = ceil_div(self.keys + self.key_padding, page_rows)
        _require_table_size(int(counts.max()) * self.batches)
        return [list(range(stop - count, stop)) for count, stop in zip(counts, np.cumsum(counts), strict=True)]


def _require_table_size(entries: int) -> None:
    if entries > MAX_PAGE_ENTRIES:
        reason = Message("would have {count:,} entries; the limit is {limit:,}", count=entries, limit=MAX_PAGE_ENTRIES)
        raise refuse("blockTable", reason)


def _in_range(field: str, numbers: list[int], limit: int | Column, limit_name: Message) -> Column:
    column = np.array(numbers, np.int64)
    outside = (column < 0) | (column > limit)
    if outside.any():
        batch = int(outside.argmax())
        highest = np.broadcast_to(limit, column.shape)[batch]
        reason = Message(
            "entry {batch} is {value}; it must be between 0 and {limit_name} ({limit})",
            batch=batch,
            value=numbers[batch],
            limit_name=limit_name,
            limit=highest,
        )
        raise refuse(field, reason)
    return column


def _left_padded(lengths: Column, stored: int, right_padding: int | None) -> tuple[Column, Column]:
    """Each batch's rows, and the unused rows before them."""
    if right_padding is None:
        return lengths, np.zeros_like(lengths)
    left = stored - lengths - max(right_padding, 0)
    return np.where(left < 0, 0, lengths), np.maximum(left, 0)
