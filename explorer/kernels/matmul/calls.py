"""The six instructions of the kernel with their arguments. Each is named after the buffer that it writes."""

from collections.abc import Mapping
from typing import NamedTuple

from explorer.core.formula.table import Table
from explorer.instructions import helpers
from explorer.instructions.call import Call
from explorer.instructions.parameters import ARCH_950
from explorer.kernels.matmul.fields import Problem

# In program order, with the formulas that give each instruction its sizes.
SIZES = {
    "aL1": ("mActual", "kActual", "mRound"),
    "bL1": ("kActual", "nActual", "kRound"),
    "aL0": ("mRound", "kPartRound"),
    "bL0": ("kPartRound", "nRound", "kRound"),
    "cL0": ("mmadM", "nRound", "mmadK", "initC"),
    "c": ("mActual", "nActual", "mRound"),
}


class Mmad(NamedTuple):
    """A call of Mmad. `m`, `n` and `k` are as the caller wrote them."""

    m: int
    n: int
    k: int
    cmatrixInitVal: bool

    @property
    def narrowed(self) -> tuple[int, int, int]:
        return self.m % 2**16, self.n % 2**16, self.k % 2**16

    def text(self) -> str:
        return "Mmad(m={}, n={}, k={}, cmatrixInitVal={})".format(*self.narrowed, str(self.cmatrixInitVal).lower())


def left_format(arch: int) -> str:
    return "Nz" if arch == ARCH_950 else "Zz"


def sizes_at(slices: Table, row: int, target: str) -> dict[str, int]:
    return {name: int(slices[name][row]) for name in SIZES[target]}


def operation_of(target: str, at: Mapping[str, int], problem: Problem, arch: int) -> Call | Mmad:
    """`at` holds the values of `SIZES[target]`."""
    match target:
        case "aL1":
            return helpers.gm_to_l1(at["mActual"], at["kActual"], problem.K, at["mRound"], arch)
        case "bL1":
            return helpers.gm_to_l1(at["kActual"], at["nActual"], problem.N, at["kRound"], arch)
        case "aL0" if arch == ARCH_950:
            return _nz_to_nz(at["mRound"], at["kPartRound"], arch)
        case "aL0":
            return helpers.l1_to_l0(at["mRound"], at["kPartRound"], at["mRound"], False, arch)
        case "bL0":
            return helpers.l1_to_l0(at["kPartRound"], at["nRound"], at["kRound"], True, arch)
        case "cL0":
            return Mmad(at["mmadM"], at["nRound"], at["mmadK"], bool(at["initC"]))
    return helpers.l0c_to_gm(at["mActual"], at["nActual"], at["mRound"], problem.N, arch)


def _nz_to_nz(rows: int, columns: int, arch: int) -> Call:
    """The 950's L0A keeps L1's order: one load per column of fractals."""
    fields = {"repeatTimes": rows // 16, "srcStride": 1}
    return Call("LoadData2D", fields, helpers.HALF, arch, columns // 16, 16 * rows, 16 * rows)
