"""The sizes that the tiler's steps hand to each other, and the capacities that it assumes."""

from typing import NamedTuple

from explorer.cube.problem import CubeProblem

# One of the two halves of L0A or L0B, and all of L0C, in fractals.
L0_FRACTALS = 64
L0C_FRACTALS = 128


class Fractals(NamedTuple):
    """The sides of a product in fractals: 16 elements along M and N, and C0 along K."""

    m: int
    n: int
    k: int

    @property
    def volume(self) -> int:
        return self.m * self.n * self.k

    @property
    def l0_loads(self) -> int:
        """The instructions that move one slice of this size from L1 to L0."""
        return (self.k if self.n > 1 else 1) + (self.m if self.k > 1 else 1)


class Padding(NamedTuple):
    """The multiples of fractals that the tiler rounds an operand to, along its own side and along K."""

    side: int
    k: int


def paddings(problem: CubeProblem) -> tuple[Padding, Padding]:
    """Of a and of b."""
    int8, float32 = problem.is_int8, problem.is_float32
    return (
        Padding(2 if int8 and problem.transA else 1, 2 if float32 and problem.transA else 1),
        Padding(2 if int8 and not problem.transB else 1, 2 if float32 and problem.has_k_rows else 1),
    )
