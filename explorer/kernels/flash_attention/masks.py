"""A mask, described once: each query row keeps one interval of keys. Dense form, tile classes and counts follow."""

from dataclasses import dataclass

import numpy as np

from explorer.basics.arith import Array, Column, Mask

SKIPPED, PARTIAL, FULL = 0, 1, 2
COMPRESSED_SIDE = 2048
Numbers = int | Column


@dataclass(frozen=True)
class KeepRule:
    """The scores that a mask keeps.

    Row i of `rows` keeps key j of `keys` if i − before ≤ j ≤ i + after, or j < prefix.

    `before` and `after` are the top-left form of preTokens and nextTokens. A prefix comes only with an unbounded
    `before`. Every field may be a column, one entry per batch or per task. Ranges are half-open.
    """

    rows: Numbers
    keys: Numbers
    before: Numbers
    after: Numbers
    prefix: Numbers = 0

    def take(self, which: Numbers) -> "KeepRule":
        """The rule of one batch, with plain integers, or of a column of batches."""
        picked = [np.asarray(field)[which] for field in (self.rows, self.keys, self.before, self.after, self.prefix)]
        return KeepRule(*(field if field.ndim else int(field) for field in picked))

    def interval(self, row: Numbers) -> tuple[Column, Column]:
        """(first, stop): the row keeps the keys in [first, stop)."""
        first = clip(row - self.before, 0, self.keys)
        return first, clip(np.maximum(row + self.after + 1, self.prefix), first, self.keys)

    def dense(self, rows: Column | None = None, keys: Column | None = None) -> Mask:
        """True where a score is masked out, for the given rows and keys or for all."""
        first, stop = self.interval((np.arange(int(self.rows)) if rows is None else rows)[:, None])
        keys = np.arange(int(self.keys)) if keys is None else keys
        return (keys < first) | (keys >= stop)

    def kept(self, top: Numbers, bottom: Numbers, left: Numbers, right: Numbers) -> Column:
        """The number of kept scores in each rectangle."""
        top, left = clip(top, 0, self.rows), clip(left, 0, self.keys)
        bottom, right = clip(bottom, top, self.rows), clip(right, left, self.keys)
        reach = self.rows + self.keys

        def edge_sum(shift: Numbers, low: Numbers) -> Column:
            """Σ clip(i + shift, low, right) over the rows."""
            shift = clip(shift, -reach, reach)
            start, stop = top + shift, bottom + shift
            above_low, above_right = (_ramp(stop - at) - _ramp(start - at) for at in (low, right))
            return (bottom - top) * low + above_low - above_right

        stops = edge_sum(self.after + 1, clip(self.prefix, left, right))
        return np.maximum(stops - edge_sum(-self.before, left), 0)

    def seeing_rows(self) -> tuple[Column, Column]:
        """(first, stop): every row outside [first, stop) keeps nothing."""
        first = clip(np.where(self.prefix > 0, 0, -self.after), 0, self.rows)
        stop = clip(self.keys + self.before, first, self.rows)
        return first, np.where((self.keys > 0) & (self.before + self.after >= 0), stop, first)

    def classes(self, row_edges: Column, key_edges: Column) -> Array:
        """SKIPPED, PARTIAL or FULL for each cell of a grid over one batch. The cost is by the cell."""
        first_row, stop_row = self.seeing_rows()
        top, last = outer_rows = np.array([row_edges[:-1], row_edges[1:] - 1])[..., None]
        # Keys fit 32 bits, and the comparisons over the whole grid run faster in them.
        (top_first, last_first), (top_stop, last_stop) = np.array(self.interval(outer_rows), np.int32)
        last_stop = last_stop * ((top < stop_row) & (last >= first_row) & (first_row < stop_row))
        narrow_edges = key_edges.astype(np.int32)
        left, right = narrow_edges[:-1], narrow_edges[1:]
        some = (left < last_stop) & (right > top_first)
        return some.view(np.uint8) + ((left >= last_first) & (right <= top_stop))


def clip(value: Numbers, low: Numbers, high: Numbers) -> Column:
    """np.clip without its cost per call, which would be most of a tile map's."""
    return np.minimum(np.maximum(value, low), high)


def _ramp(stop: Column) -> Column:
    """0 + 1 + … + (stop − 1), and 0 for a negative stop."""
    stop = np.maximum(stop, 0)
    return stop * (stop - 1) // 2


def compressed_mask(with_prefix_part: bool) -> Mask:
    """The upper triangle that windows are cut from. Mode 6 has 1024 more rows, each half zeros and half ones."""
    columns = np.arange(COMPRESSED_SIDE)
    last_kept = np.append(columns, np.full(with_prefix_part * COMPRESSED_SIDE // 2, COMPRESSED_SIDE // 2 - 1))
    return columns > last_kept[:, None]
