"""Step 3: share out L1 between the panels of a and of b."""

from typing import NamedTuple

from explorer.basics.arith import align_up, ceil_div
from explorer.cube.problem import FRACTAL_BYTES, FRACTAL_ROWS, CubeProblem
from explorer.cube.tiler.factors import largest_divisor
from explorer.cube.tiler.sizes import Fractals, paddings

# A streamed panel is made just deep enough for this many fractals, or for this many loads to L0.
_ENOUGH = 32


class Panels(NamedTuple):
    """A use of L1: each operand's panel depth in fractals, its blocks in a panel, and its copies.

    `load` counts the rows of a and columns of b that are fetched for the share, in fractals.
    """

    a_depth: int
    b_depth: int
    step_m: int
    step_n: int
    a_copies: int
    b_copies: int
    load: int


class PanelSearch:
    """The search for the use of L1 that fetches least, for one share and base block."""

    def __init__(self, problem: CubeProblem, share: Fractals, base: Fractals, l1_size: int) -> None:
        self.problem, self.share, self.base, self.l1_size = problem, share, base, l1_size
        self.a_padding, self.b_padding = paddings(problem)
        self.m_blocks, self.n_blocks, self.slices = map(ceil_div, share, base)
        self.full_depth = base.k * self.slices
        self.bias_bytes = FRACTAL_ROWS * base.n * problem.bias_bytes
        self.a_enough = max(_ENOUGH // base.l0_loads, ceil_div(_ENOUGH, base.m * base.k))
        self.b_enough = max(_ENOUGH // base.l0_loads, ceil_div(_ENOUGH, base.n * base.k))

    def best(self) -> Panels:
        best = self._both_streamed()
        for panels in (self._a_resident(), self._b_resident(), self._both_resident()):
            if panels and panels.step_m and panels.step_n and _cost(panels) <= _cost(best):
                best = panels
        return best

    def a_bytes(self, depth: int) -> int:
        """One block's rows of a over `depth` fractals of K."""
        return FRACTAL_BYTES * self.base.m * align_up(depth, self.a_padding.k)

    def b_bytes(self, depth: int) -> int:
        return FRACTAL_BYTES * self.base.n * align_up(depth, self.b_padding.k)

    def _fits(self, a_depth: int, b_depth: int, a_count: int, b_count: int) -> bool:
        """The tiler counts float32 twice, and so an int8 operand that it pads."""
        a_weight, b_weight = (2, 2) if self.problem.is_float32 else (self.a_padding.side, self.b_padding.side)
        a_bytes, b_bytes = a_weight * self.a_bytes(a_depth), b_weight * self.b_bytes(b_depth)
        return a_count * a_bytes + b_count * (b_bytes + self.bias_bytes) <= self.l1_size

    def _depth_within(self, room: int, most_slices: int | None = None) -> int:
        """The deepest panel of at most `room` fractals that cuts K evenly. It has at least one slice."""
        slices = min(min(room, self.share.k) // self.base.k, most_slices or self.slices)
        return self.base.k * largest_divisor(self.slices, max(1, slices))

    def _streamed_depths(self) -> tuple[int, int]:
        problem, base, whole = self.problem, self.base, self.share.k
        room = self.l1_size - 2 * self.bias_bytes
        # Bytes of both copies for each fractal of depth.
        a_unit, b_unit = 2 * FRACTAL_BYTES * base.m, 2 * FRACTAL_BYTES * base.n
        if base.k == whole:
            return whole, whole
        if problem.transA and not problem.transB:
            if self._fits(base.k, whole, 2, 2):
                return self._depth_within((room - 2 * self.b_bytes(whole)) // a_unit, self.a_enough), whole
            depth = self._depth_within(room // (a_unit + b_unit), max(self.a_enough, self.b_enough))
            return depth, depth
        if not problem.transA and (not problem.transB or base.m > base.n):
            b_unit *= align_up(base.k, 2) if problem.is_float32 else 2 * base.k if self.b_padding.side == 2 else 1
            a_depth = self._depth_within((room - base.k * b_unit) // a_unit)
            return a_depth, self._depth_within((room - a_unit * a_depth) // b_unit, self.b_enough)
        a_unit *= (
            align_up(base.k, 2) if self.a_padding.k == 2 else self.a_padding.side * base.k if problem.is_int8 else 1
        )
        b_depth = self._depth_within((room - base.k * a_unit) // b_unit)
        return self._depth_within((room - b_unit * b_depth) // a_unit, self.a_enough), b_depth

    def _nested(self, depth: int, other: int) -> int:
        """The deeper panel must hold a whole number of the other."""
        if depth <= other or depth % other == 0:
            return depth
        multiples = range(depth // other * other, other, -other)
        return next((multiple for multiple in multiples if self.share.k % multiple == 0), other)

    def _both_streamed(self) -> Panels:
        (m, n, k), base = self.share, self.base
        depths = self._streamed_depths()
        a_depth, b_depth = self._nested(*depths), self._nested(*depths[::-1])
        a_pair, b_pair, bias_pair = 2 * self.a_bytes(a_depth), 2 * self.b_bytes(b_depth), 2 * self.bias_bytes
        room = self.l1_size - bias_pair

        def rows_in(size: int) -> int:
            return largest_divisor(self.m_blocks, max(1, size // a_pair))

        def columns_in(size: int) -> int:
            return largest_divisor(self.n_blocks, max(1, size // (b_pair + FRACTAL_ROWS * self.bias_bytes)))

        def panels(step_m: int, step_n: int, load: int) -> Panels:
            return Panels(a_depth, b_depth, step_m, step_n, 2, 2, load)

        step_m = rows_in(room - b_pair)
        b_load = n * ceil_div(m, base.m * step_m)
        a_first = panels(step_m, columns_in(room - step_m * a_pair), m + b_load)
        step_n = columns_in(room - a_pair)
        rest = self.l1_size - step_n * (2 * self.b_bytes(k) + bias_pair)
        b_first = panels(rows_in(rest), step_n, n + m * ceil_div(n, base.n * step_n))
        if a_depth >= k and b_depth >= k:
            return a_first if a_first.load < b_first.load else b_first
        if a_depth >= k:
            return a_first._replace(step_n=1)
        if b_depth >= k:
            return b_first._replace(step_m=1)
        return panels(1, 1, m * ceil_div(n, base.n * a_first.step_n) + b_load)

    def _a_resident(self) -> Panels | None:
        (m, n, k), base, full, blocks = self.share, self.base, self.full_depth, self.m_blocks
        if base.k > k or not self._fits(full, base.k, blocks, 1):
            return None
        room = self.l1_size - blocks * self.a_bytes(full)
        copies = 2 if self._fits(full, base.k, blocks, 2) else 1
        depth = self._depth_within(
            (room - copies * self.bias_bytes) // (FRACTAL_BYTES * base.n * copies), self.b_enough
        )
        if depth != k:
            return Panels(full, depth, blocks, 1, 1, copies, m + n * blocks)
        bias_room = FRACTAL_BYTES * base.n * self.problem.hasBias
        step = largest_divisor(self.n_blocks, room // (copies * self.b_bytes(depth) + bias_room))
        return Panels(full, depth, blocks, step, 1, 1 if step * base.n == n else copies, m + n)

    def _b_resident(self) -> Panels | None:
        (m, n, k), base, full, blocks = self.share, self.base, self.full_depth, self.n_blocks
        if base.k > k or not self._fits(base.k, full, 1, blocks):
            return None
        room = self.l1_size - blocks * (self.b_bytes(full) + self.bias_bytes)
        copies = 2 if self._fits(base.k, full, 2, blocks) else 1
        depth = self._depth_within(room // (FRACTAL_BYTES * base.m * copies), self.a_enough)
        if depth != k:
            return Panels(depth, full, 1, blocks, copies, 1, n + m * blocks)
        step = largest_divisor(self.m_blocks, room // (copies * self.a_bytes(depth)))
        return Panels(depth, full, step, blocks, 1 if step * base.m >= m else copies, 1, m + n)

    def _both_resident(self) -> Panels | None:
        full = self.full_depth
        if not self._fits(full, full, self.m_blocks, self.n_blocks):
            return None
        return Panels(full, full, self.m_blocks, self.n_blocks, 1, 1, self.share.m + self.share.n)


def _cost(panels: Panels) -> tuple[int, int]:
    return panels.load, -(panels.step_m + panels.step_n)
