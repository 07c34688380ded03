"""Where the public methods of an attention_update plan differ from the shared ones."""

import numpy as np
import pandas as pd

from explorer.kernels.attention_update.definition import AttentionUpdate
from explorer.planning.plan import Plan


class AttentionUpdatePlan(Plan[AttentionUpdate]):
    """A plan whose inputs each stand for sp separate tensors."""

    def locate(self, buffer: str, index: int) -> pd.DataFrame:
        """An index into `lse` or `go` counts through the parts, as in the arrays of a run."""
        update = self.definition
        if buffer in ("lse", "go") and isinstance(index, int | np.integer) and index >= 0 and update.problem.bsh:
            part_size = update.buffers[buffer].size
            part = min(int(index) // part_size, update.problem.sp - 1)
            if part >= update.tiling.sp:
                return update.table.frame(slice(0))
            index = int(index) - part * part_size
        return super().locate(buffer, index)


PLAN = AttentionUpdatePlan
