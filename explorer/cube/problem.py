"""What a call of the Matmul API computes. None of this but the sizes is in a TCubeTiling."""

from dataclasses import dataclass

from explorer.hardware.dtypes import DTYPES
from explorer.hardware.layouts import BLOCK_BYTES

# The rows of a fractal. Its columns are C0.
FRACTAL_ROWS = 16
FRACTAL_BYTES = FRACTAL_ROWS * BLOCK_BYTES


@dataclass(frozen=True)
class CubeProblem:
    """c = a · b + bias, with all of them in GM and c in ND.

    `template` is "Norm" or "MDL". `launch` is "cube" for one share on each cube core, "mix" for one on each vector
    core, and "loop" for any number on each cube core.
    """

    M: int
    N: int
    K: int
    dtype: str = "float16"
    outDtype: str = "float16"
    biasDtype: str = "float32"
    transA: bool = False
    transB: bool = False
    formatA: str = "ND"
    formatB: str = "ND"
    hasBias: bool = False
    batch: int = 1
    broadcastB: bool = False
    template: str = "Norm"
    launch: str = "cube"

    @property
    def element_bytes(self) -> int:
        return DTYPES[self.dtype].size

    @property
    def c0(self) -> int:
        return BLOCK_BYTES // self.element_bytes

    @property
    def bias_bytes(self) -> int:
        """Of one element, and 0 without a bias."""
        return DTYPES[self.biasDtype].size if self.hasBias else 0

    @property
    def is_int8(self) -> bool:
        return self.dtype == "int8"

    @property
    def is_float32(self) -> bool:
        return self.dtype == "float32"

    @property
    def has_k_rows(self) -> bool:
        """Whether the stored rows of a or of b run along K, so that it is transposed on its way to L0."""
        return self.transA or not self.transB
