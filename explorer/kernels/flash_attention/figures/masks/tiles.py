"""The tiles of one head, sorted by what they keep. For a keep rule the cost is by the task, never by the tile."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.basics.arith import Column, Mask, align_down, align_up, ceil_div, expand
from explorer.basics.limits import require_block_count
from explorer.basics.quantities import TASK, TILE
from explorer.kernels.flash_attention.masks import KeepRule, clip
from explorer.views.grid import Rectangles, Window


def joined(*parts: Rectangles) -> Rectangles:
    """One set of rectangles, without the empty ones."""
    shapes = Rectangles(*map(np.concatenate, zip(*parts, strict=True)))
    return shapes.take((shapes.top < shapes.bottom) & (shapes.left < shapes.right))


def area(shapes: Rectangles) -> Column:
    return (shapes.bottom - shapes.top) * (shapes.right - shapes.left)


@dataclass(frozen=True)
class Sweep:
    """The part that a kernel visits of one head's rows × keys scores.

    Each of the `strips` is cut into tiles of `tile_keys` from its left edge. Two strips have the same rows or none
    in common. The first `shared_keys` keys are tiled apart from the rest.
    """

    rows: int
    keys: int
    tile_rows: int
    tile_keys: int
    strips: Rectangles
    shared_keys: int = 0

    @classmethod
    def least(cls, rule: KeepRule, tile_rows: int, tile_keys: int) -> "Sweep":
        """Only the tiles that keep something, on a grid from the top left corner."""
        rows, keys = int(rule.rows), int(rule.keys)
        require_block_count(ceil_div(rows, tile_rows), "tiling.s1BaseSize", TASK.counted)
        top = np.arange(0, rows, tile_rows)
        bottom = np.minimum(top + tile_rows, rows)
        first, stop = _kept_span(rule, top, bottom)
        left, right = align_down(first, tile_keys), np.minimum(align_up(stop, tile_keys), keys)
        return cls(rows, keys, tile_rows, tile_keys, joined(Rectangles(top, top, bottom, left, right)))

    def count(self, shapes: Rectangles) -> int:
        """The tiles in rectangles that start on a tile's edge."""
        return int(ceil_div(shapes.right - shapes.left, self.tile_keys).sum())

    @property
    def skipped_tiles(self) -> int:
        """How many more tiles it would take to visit every score."""
        per_task = sum(ceil_div(keys, self.tile_keys) for keys in (self.shared_keys, self.keys - self.shared_keys))
        unvisited = self.gaps.take(self.gaps.right - self.gaps.left == self.keys)
        tasks = len(np.unique(self.strips.top)) + int(ceil_div(unvisited.bottom - unvisited.top, self.tile_rows).sum())
        return tasks * per_task - self.count(self.strips)

    def meeting(self, window: Window) -> Rectangles:
        """The strips, cut down to their tiles that meet `window`."""
        row, top, bottom, left, right = self.strips
        start = left + align_down(np.maximum(window.left - left, 0), self.tile_keys)
        stop = np.minimum(left + align_up(window.right - left, self.tile_keys), right)
        meets = (top < window.bottom) & (bottom > window.top) & (right > window.left)
        return joined(Rectangles(row, top, bottom, start, stop).take(meets))

    def tiles(self, strips: Rectangles) -> Rectangles:
        owner, position = expand(ceil_div(strips.right - strips.left, self.tile_keys))
        row, top, bottom, left, right = strips.take(owner)
        left = left + position * self.tile_keys
        return Rectangles(row, top, bottom, left, np.minimum(left + self.tile_keys, right))

    def tile_at(self, row: int, key: int) -> Window | None:
        found = self.meeting(Window(row, row + 1, key, key + 1))
        return Window(*(int(edge[0]) for edge in found[1:])) if len(found.row) else None

    @cached_property
    def gaps(self) -> Rectangles:
        """Everything that no tile covers."""
        row, top, bottom, left, right = self.strips.take(np.lexsort((self.strips.left, self.strips.top)))
        opens, closes = np.diff(top, prepend=-1) > 0, np.diff(top, append=self.rows) > 0
        # Lifting each row of strips above the one before lets one running maximum serve them all.
        lift = top * (self.keys + 1)
        reached = np.maximum.accumulate(right + lift) - lift
        between_top, between_bottom = np.append(0, bottom[closes]), np.append(top[opens], self.rows)
        zero = np.zeros_like(between_top)
        return joined(
            Rectangles(row, top, bottom, np.where(opens, 0, np.roll(reached, 1)), left),
            Rectangles(row, top, bottom, reached, np.full_like(row, self.keys)).take(closes),
            Rectangles(zero, between_top, between_bottom, zero, zero + self.keys),
        )


class TileMap(NamedTuple):
    """Runs of visited tiles by class. `lost` frames the kept scores that no tile covers; `first_lost` is one."""

    sweep: Sweep
    full: Rectangles
    partial: Rectangles
    idle: Rectangles
    lost: Rectangles
    kept_scores: int
    lost_scores: int
    first_lost: tuple[int, int] | None

    @property
    def scores(self) -> int:
        return self.sweep.rows * self.sweep.keys

    @property
    def skipped_scores(self) -> int:
        return int(area(self.sweep.gaps).sum())

    @property
    def saved(self) -> float:
        """The share of all scores that is never computed."""
        return self.skipped_scores / max(self.scores, 1)

    @property
    def wasted(self) -> float:
        """The share of the computed scores that is then masked out."""
        computed = self.scores - self.skipped_scores
        return (computed - self.kept_scores + self.lost_scores) / max(computed, 1)


def map_of_rule(rule: KeepRule, sweep: Sweep) -> TileMap:
    """Along a strip the classes come in a fixed order: idle, partial, full, partial, idle."""
    strips = sweep.strips

    def edge(key: Column, up: bool) -> Column:
        inside = clip(key, strips.left, strips.right)
        aligned = strips.left + (align_up if up else align_down)(inside - strips.left, sweep.tile_keys)
        return np.where(inside == strips.right, inside, np.minimum(aligned, strips.right))

    def runs(*spans: tuple[Column, Column]) -> Rectangles:
        return joined(*(strips._replace(left=left, right=right) for left, right in spans))

    first, stop = _kept_span(rule, strips.top, strips.bottom)
    some_left, some_right = edge(first, up=False), edge(stop, up=True)
    full_left = clip(edge(rule.interval(strips.bottom - 1)[0], up=True), some_left, some_right)
    full_right = clip(edge(rule.interval(strips.top)[1], up=False), full_left, some_right)

    # The cost is by the call, so one call counts the whole head and each gap.
    edges = zip((0, rule.rows, 0, rule.keys), sweep.gaps[1:], strict=True)
    counts = rule.kept(*(np.append(whole, gaps) for whole, gaps in edges))
    lost_counts = counts[1:]
    lost = sweep.gaps.take(lost_counts > 0)
    lost = _framed(rule, lost) if len(lost.row) else lost
    return TileMap(
        sweep,
        runs((full_left, full_right)),
        runs((some_left, full_left), (full_right, some_right)),
        runs((strips.left, some_left), (some_right, strips.right)),
        lost,
        int(counts[0]),
        int(lost_counts.sum()),
        _first_corner(lost),
    )


def map_of_tensor(kept: Mask, sweep: Sweep) -> TileMap:
    """The same for any mask, given as True where a score is kept."""
    require_block_count(sweep.count(sweep.strips), "tiling.s2BaseSize", TILE.counted)
    counts = [np.zeros(0, np.int64)]
    for _, top, bottom, left, right in zip(*sweep.strips, strict=True):
        per_key = kept[top:bottom, left:right].sum(axis=0)
        counts.append(np.add.reduceat(per_key, np.arange(0, right - left, sweep.tile_keys)))
    tiles, per_tile = sweep.tiles(sweep.strips), np.concatenate(counts)

    frames, corners, lost_scores = [], [], 0
    for row, top, bottom, left, right in zip(*sweep.gaps, strict=True):
        gap = kept[top:bottom, left:right]
        if (rows := top + np.flatnonzero(gap.any(axis=1))).size:
            # One frame per run of keys, so that two stray scores do not mark all that lies between them.
            edges = left + np.flatnonzero(np.diff(gap.any(axis=0), prepend=False, append=False))
            frames.append(np.broadcast_arrays(row, rows[0], rows[-1] + 1, edges[::2], edges[1::2]))
            corners.append((int(rows[0]), int(left + gap[rows[0] - top].argmax())))
            lost_scores += int(np.count_nonzero(gap))
    lost = joined(tiles.take(np.zeros(0, np.int64)), *(Rectangles(*frame) for frame in frames))
    is_full, is_idle = per_tile == area(tiles), per_tile == 0
    full, partial, idle = map(tiles.take, (is_full, ~is_full & ~is_idle, is_idle))
    return TileMap(sweep, full, partial, idle, lost, int(kept.sum()), lost_scores, min(corners, default=None))


def _kept_span(rule: KeepRule, top: Column, bottom: Column) -> tuple[Column, Column]:
    """[first, stop) of the keys that any of the rows keeps; [0, 0) if none does."""
    first_row, stop_row = rule.seeing_rows()
    sees = np.maximum(top, first_row) < np.minimum(bottom, stop_row)
    return rule.interval(top)[0] * sees, rule.interval(bottom - 1)[1] * sees


def _framed(rule: KeepRule, shapes: Rectangles) -> Rectangles:
    """Each rectangle shrunk to the frame of the scores that it keeps. Its top left corner is then a kept score."""
    row, top, bottom, left, right = shapes
    first, stop = _kept_span(rule, top, bottom)
    top = np.where(left < rule.prefix, top, np.maximum(top, left - rule.after))
    bottom = np.minimum(bottom, right + rule.before)
    return Rectangles(row, top, bottom, np.maximum(left, first), np.minimum(right, stop))


def _first_corner(shapes: Rectangles) -> tuple[int, int] | None:
    first = np.lexsort((shapes.left, shapes.top))[:1]
    return (int(shapes.top[first[0]]), int(shapes.left[first[0]])) if first.size else None
