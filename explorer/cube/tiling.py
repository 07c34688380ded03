"""The struct TCubeTiling."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from explorer.basics.arith import ceil_div


@dataclass(frozen=True, kw_only=True)
class CubeTiling:
    """The 50 words of a TCubeTiling, in the order in which they lie in memory."""

    usedCoreNum: int
    M: int
    N: int
    Ka: int
    Kb: int
    singleCoreM: int
    singleCoreN: int
    singleCoreK: int
    baseM: int
    baseN: int
    baseK: int
    depthA1: int
    depthB1: int
    stepM: int
    stepN: int
    isBias: int = 0
    transLength: int = 0
    iterateOrder: int = 0
    shareMode: int = 0
    shareL1Size: int = 0
    shareL0CSize: int = 0
    shareUbSize: int = 0
    batchM: int = 1
    batchN: int = 1
    singleBatchM: int = 1
    singleBatchN: int = 1
    stepKa: int
    stepKb: int
    depthAL1CacheUB: int = 0
    depthBL1CacheUB: int = 0
    dbL0A: int = 2
    dbL0B: int = 2
    dbL0C: int = 1
    ALayoutInfoB: int = 0
    ALayoutInfoS: int = 0
    ALayoutInfoN: int = 0
    ALayoutInfoG: int = 0
    ALayoutInfoD: int = 0
    BLayoutInfoB: int = 0
    BLayoutInfoS: int = 0
    BLayoutInfoN: int = 0
    BLayoutInfoG: int = 0
    BLayoutInfoD: int = 0
    CLayoutInfoB: int = 0
    CLayoutInfoS1: int = 0
    CLayoutInfoN: int = 0
    CLayoutInfoG: int = 0
    CLayoutInfoS2: int = 0
    BatchNum: int = 0
    mxTypePara: int = 0

    def as_planned(self) -> Self:
        """The same tiling with each switch in its range. A rule reports one that was not."""
        copies = {name: 2 for name in COPY_FIELDS if getattr(self, name) not in (1, 2)}
        order = {} if self.iterateOrder in (0, 1) else {"iterateOrder": 1}
        return replace(self, **copies, **order) if copies or order else self

    def share_counts(self, rows: int, columns: int) -> tuple[int, int]:
        """The shares down and across a matrix c of this size."""
        return ceil_div(rows, self.singleCoreM), ceil_div(columns, self.singleCoreN)

    @property
    def l0_copies(self) -> int:
        """The copies of L0A and of L0B that are used: they alternate only together."""
        return 2 if self.dbL0A == self.dbL0B == 2 else 1


FIELD_NAMES = tuple(field.name for field in fields(CubeTiling))
LAYOUT = np.dtype([(name, "<i4") for name in FIELD_NAMES])
COPY_FIELDS = ("dbL0A", "dbL0B", "dbL0C")
# With these, a tiling needs no tiler. Each is at least 1.
SIZE_FIELDS = (
    *("singleCoreM", "singleCoreN", "singleCoreK", "baseM", "baseN", "baseK"),
    *("depthA1", "depthB1", "stepM", "stepN", "stepKa", "stepKb"),
)
