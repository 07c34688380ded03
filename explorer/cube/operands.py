"""a and b under one description, since each rule for one has its mirror image for the other."""

from dataclasses import dataclass
from typing import NamedTuple

from explorer.basics.arith import align_up, ceil_div
from explorer.cube.problem import FRACTAL_ROWS, CubeProblem
from explorer.cube.tiling import CubeTiling


class FieldNames(NamedTuple):
    """What an operand's own side, its fields and its L0 buffer are called."""

    side: str
    share: str
    base: str
    step: str
    step_k: str
    depth: str
    copies: str
    l0: str


_A_NAMES = FieldNames("M", "singleCoreM", "baseM", "stepM", "stepKa", "depthA1", "dbL0A", "L0A")
_B_NAMES = FieldNames("N", "singleCoreN", "baseN", "stepN", "stepKb", "depthB1", "dbL0B", "L0B")


@dataclass(frozen=True)
class Operand:
    """a or b under a tiling. Its own side is M for a and N for b; the fields are those that `names` lists.

    It `has_k_rows` if its stored rows run along K. It `is_outer` if its groups form the outer loop over a share.
    A piece is the part of it that one Mmad takes, and a panel is `step` × `step_k` pieces.
    """

    name: str
    names: FieldNames
    problem: CubeProblem
    is_nz: bool
    has_k_rows: bool
    is_outer: bool
    base_k: int
    side: int
    share: int
    base: int
    step: int
    step_k: int
    depth: int
    copies: int

    @property
    def stored_shape(self) -> tuple[int, int]:
        return (self.problem.K, self.side) if self.has_k_rows else (self.side, self.problem.K)

    @property
    def slices(self) -> int:
        return ceil_div(self.problem.K, self.base_k)

    @property
    def side_unit(self) -> int:
        """What a piece's own side is padded to on chip."""
        return 2 * FRACTAL_ROWS if self.problem.is_int8 and self.has_k_rows else FRACTAL_ROWS

    @property
    def k_unit(self) -> int:
        return FRACTAL_ROWS if self.problem.is_float32 and self.has_k_rows else self.problem.c0

    @property
    def piece_shape(self) -> tuple[int, int]:
        """Its own side and K, padding included."""
        return align_up(self.base, self.side_unit), align_up(self.base_k, self.k_unit)

    @property
    def piece_bytes(self) -> int:
        return self.problem.element_bytes * self.piece_shape[0] * self.piece_shape[1]

    @property
    def panel_pieces(self) -> int:
        return self.step * self.step_k

    @property
    def copy_pieces(self) -> int:
        """The pieces that one copy from GM brings."""
        return self.panel_pieces if self.problem.template == "MDL" else 1

    @property
    def l1_copies(self) -> int:
        """How many copies from GM L1 has room for."""
        if self.problem.template == "MDL":
            return 1 if self.depth // self.panel_pieces % 2 else 2
        return self.depth

    @property
    def is_copied_once(self) -> bool:
        """Whether one copy brings all that a core ever needs of it, so that a second buffer would stay empty."""
        problem, blocks = self.problem, ceil_div(min(self.share, self.side), self.base)
        step, step_k = (self.step, self.step_k) if problem.template == "MDL" else (1, 1)
        return step >= blocks and step_k >= self.slices and problem.batch == 1 and problem.launch != "loop"

    @property
    def l1_bytes(self) -> int:
        return self.piece_bytes * self.copy_pieces * self.l1_copies

    @property
    def cached_pieces(self) -> int:
        """Under Norm, the pieces that stay in L1 for later blocks. The others stream."""
        if self.depth >= self.slices * self.step:
            return 0 if (self.slices, self.depth) == (1, 2) else self.depth
        return max(self.depth - 2, 0)


def operands_of(problem: CubeProblem, tiling: CubeTiling) -> tuple[Operand, Operand]:
    def operand(name: str, names: FieldNames, storage: str, has_k_rows: bool, is_outer: bool) -> Operand:
        sizes = (getattr(tiling, field) for field in names[1:-1])
        side = getattr(problem, names.side)
        return Operand(name, names, problem, storage == "NZ", has_k_rows, is_outer, tiling.baseK, side, *sizes)

    return (
        operand("a", _A_NAMES, problem.formatA, problem.transA, tiling.iterateOrder != 0),
        operand("b", _B_NAMES, problem.formatB, not problem.transB, tiling.iterateOrder == 0),
    )
