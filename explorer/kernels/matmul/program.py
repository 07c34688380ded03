"""The instructions that a core issues, made from rows of the slice table."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from explorer.core.formula.table import Table
from explorer.instructions import helpers
from explorer.instructions.call import Call
from explorer.instructions.parameters import ARCH_950
from explorer.kernels.matmul.fields import LOOP_FORMULAS, TILE_FORMULAS, Problem


class Mmad(NamedTuple):
    """`m`, `n` and `k` are as the caller wrote them."""

    m: int
    n: int
    k: int
    cmatrixInitVal: bool

    @property
    def narrowed(self) -> tuple[int, int, int]:
        return self.m % 2**16, self.n % 2**16, self.k % 2**16

    def text(self) -> str:
        return "Mmad(m={}, n={}, k={}, cmatrixInitVal={})".format(*self.narrowed, str(self.cmatrixInitVal).lower())


class Place(NamedTuple):
    """`stage` says which copy of a double buffer is meant."""

    buffer: str
    stage: int = 0
    offset: int = 0


class Instruction(NamedTuple):
    """`row` is its row of the slice table. Mmad's second source is the same stage of bL0."""

    row: int
    operation: Call | Mmad
    source: Place
    target: Place


def _nz_to_nz(rows: int, columns: int, arch: int) -> Call:
    """The 950's L0A keeps L1's order: one load per column of fractals."""
    fields = {"repeatTimes": rows // 16, "srcStride": 1}
    return Call("LoadData2D", fields, helpers.HALF, arch, columns // 16, 16 * rows, 16 * rows)


# Most slices repeat a few calls, and a Call works out its moves once.
_gm_to_l1, _l1_to_l0, _l1_to_nz, _l0c_to_gm = (
    lru_cache(256)(issue) for issue in (helpers.gm_to_l1, helpers.l1_to_l0, _nz_to_nz, helpers.l0c_to_gm)
)
_USED = (*TILE_FORMULAS, *LOOP_FORMULAS, "slice", "l1Stage", "l0Stage")


def slice_values(slices: Table, rows: slice = slice(None)) -> Iterator[dict[str, int]]:
    columns = (slices[name][rows].tolist() for name in _USED)
    return (dict(zip(_USED, values, strict=True)) for values in zip(*columns, strict=True))


def slab_loads(row: int, at: dict[str, int], problem: Problem, arch: int) -> Iterator[Instruction]:
    load_a = _gm_to_l1(at["mActual"], at["kActual"], problem.K, at["mRound"], arch)
    load_b = _gm_to_l1(at["kActual"], at["nActual"], problem.N, at["kRound"], arch)
    yield Instruction(row, load_a, Place("a", 0, at["gmOffsetA"]), Place("aL1", at["l1Stage"]))
    yield Instruction(row, load_b, Place("b", 0, at["gmOffsetB"]), Place("bL1", at["l1Stage"]))


def slice_product(row: int, at: dict[str, int], arch: int) -> Iterator[Instruction]:
    height, width, depth, l1, l0 = at["mRound"], at["nRound"], at["kPartRound"], at["l1Stage"], at["l0Stage"]
    load_a = _l1_to_nz(height, depth, arch) if arch == ARCH_950 else _l1_to_l0(height, depth, height, False, arch)
    load_b = _l1_to_l0(depth, width, at["kRound"], True, arch)
    yield Instruction(row, load_a, Place("aL1", l1, at["l1OffsetA"]), Place("aL0", l0))
    yield Instruction(row, load_b, Place("bL1", l1, at["l1OffsetB"]), Place("bL0", l0))
    yield Instruction(row, Mmad(at["mmadM"], width, at["mmadK"], bool(at["initC"])), Place("aL0", l0), Place("cL0"))


def store(row: int, at: dict[str, int], problem: Problem, arch: int) -> Instruction:
    call = _l0c_to_gm(at["mActual"], at["nActual"], at["mRound"], problem.N, arch)
    return Instruction(row, call, Place("cL0"), Place("c", 0, at["offsetC"]))


def tile_program(slices: Table, rows: slice, problem: Problem, arch: int) -> Iterator[Instruction]:
    """`rows` are all the slices of one tile."""
    for row, at in enumerate(slice_values(slices, rows), rows.start):
        if at["slice"] == 0:
            yield from slab_loads(row, at, problem, arch)
        yield from slice_product(row, at, arch)
    yield store(row, at, problem, arch)
