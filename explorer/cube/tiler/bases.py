"""Step 2: choose baseM, baseN and baseK for a share."""

from collections.abc import Iterator
from dataclasses import dataclass

from explorer.basics.arith import align_up, ceil_div
from explorer.cube.problem import FRACTAL_ROWS, CubeProblem
from explorer.cube.rules import MAX_BIAS_COLUMNS
from explorer.cube.tiler.factors import candidate_sides, nearest_divisors, power_below
from explorer.cube.tiler.sizes import L0_FRACTALS, L0C_FRACTALS, Fractals, paddings

# The side of the largest square block that L0C holds.
_SQUARE_SIDE = 11
_LEAST_LOAD_COST = 6


@dataclass(frozen=True)
class BaseSearch:
    """The search for the base block of a share. `fixed_m` and `fixed_n` are those of SetFixSplit, in fractals."""

    problem: CubeProblem
    share: Fractals
    fixed_m: int | None
    fixed_n: int | None

    def best(self) -> Fractals | None:
        """None if no block fits."""
        pairs = [(m, n) for n in self._widths(_SQUARE_SIDE, L0_FRACTALS) for m in self._heights(*_room_beside(n))]
        if not (bases := self._bases(pairs)):
            pairs = [(m, n) for m in self._heights(_SQUARE_SIDE, L0_FRACTALS) for n in self._widths(*_room_beside(m))]
            bases = self._bases(pairs)
        best = None
        for base in bases:
            if best is None or self._beats(base, best):
                best = base
        return best

    def _heights(self, preferred: int, limit: int) -> list[int]:
        heights = {self.fixed_m} if self.fixed_m else candidate_sides(self.share.m, preferred, limit)
        return sorted((height for height in heights if height <= self.share.m), reverse=True)

    def _widths(self, preferred: int, limit: int) -> list[int]:
        unit = 2 if self.problem.is_int8 else 1
        side = align_up(self.share.n, unit)
        if self.problem.hasBias:
            preferred, limit = (min(bound, MAX_BIAS_COLUMNS // FRACTAL_ROWS) for bound in (preferred, limit))
        free = {align_up(width, unit) for width in candidate_sides(side, preferred, limit)}
        return sorted((width for width in ({self.fixed_n} if self.fixed_n else free) if width <= side), reverse=True)

    def _bases(self, pairs: list[tuple[int, int]]) -> list[Fractals]:
        least_width = min(self.problem.c0, 16)
        return [
            Fractals(m, n, k)
            for m, n in pairs
            if m * n <= L0C_FRACTALS and (self.fixed_n or not n < least_width <= self.share.n)
            for k in self._depths(m, n)
        ]

    def _depths(self, m: int, n: int) -> Iterator[int]:
        problem, room = self.problem, L0_FRACTALS // max(m, n)
        depths = nearest_divisors(self.share.k, room, room)
        depths |= nearest_divisors(power_below(self.share.k), room, L0_FRACTALS)
        has_nz_k_rows = (problem.formatA == "NZ" and problem.transA) or (problem.formatB == "NZ" and not problem.transB)
        for k in sorted((depth for depth in depths if depth <= room), reverse=True):
            if problem.is_float32 and has_nz_k_rows:
                if k > 1 and k % 2:
                    continue
                k = max(k, 2)
            sides = zip((m, n), paddings(problem), strict=True)
            if all(align_up(side, unit.side) * align_up(k, unit.k) <= L0_FRACTALS for side, unit in sides):
                yield k

    def _load(self, base: Fractals) -> int:
        """The rows of a and columns of b that go to L0 for the share, in fractals."""
        m, n, k = self.share
        if min(m, n) * k <= 2 * L0_FRACTALS:
            return m + n
        a_streamed, b_streamed = m * ceil_div(n, base.n), n * ceil_div(m, base.m)
        return min(n + a_streamed, m + b_streamed) if base.k >= k else a_streamed + b_streamed

    def _beats(self, base: Fractals, best: Fractals) -> bool:
        if _hides_loads(base) != _hides_loads(best):
            return _hides_loads(base)
        if self._load(base) != self._load(best):
            return self._load(base) < self._load(best)
        if base.volume == best.volume:
            return base.l0_loads < best.l0_loads
        return base.volume > best.volume and base.volume * base.m * base.n >= best.volume * best.m * best.n


def _room_beside(side: int) -> tuple[int, int]:
    """The preferred and the largest other side of a block: both are all that fits."""
    room = min(L0C_FRACTALS // side, L0_FRACTALS)
    return room, room


def _hides_loads(base: Fractals) -> bool:
    """Whether, by the tiler's estimate, an Mmad outlasts the loads of its pieces to L0."""
    return max(_LEAST_LOAD_COST, 2 * base.m * base.k) + max(_LEAST_LOAD_COST, 4 * base.n * base.k) < base.volume
