"""The public names that only a sparse_matmul plan has."""

from functools import cached_property

import pandas as pd

from explorer.kernels.sparse_matmul.definition import SparseMatmul
from explorer.kernels.sparse_matmul.schedule import vector_chunks
from explorer.planning.plan import Plan


class SparseMatmulPlan(Plan[SparseMatmul]):
    """A plan that also lists the chunks of the vector stage."""

    @cached_property
    def chunks(self) -> pd.DataFrame:
        """One row per pass of a vector sub-core over part of a block."""
        return vector_chunks(self.definition.table, self.definition.tiling)


PLAN = SparseMatmulPlan
