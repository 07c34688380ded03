"""The public names that only an instruction plan has."""

import pandas as pd

from explorer.basics.arith import Column
from explorer.kernels.instruction.definition import InstructionCopy
from explorer.planning.plan import Plan


class InstructionCopyPlan(Plan[InstructionCopy]):
    """A plan that also lists the instructions issued, and where each element lands."""

    @property
    def instructions(self) -> pd.DataFrame:
        """One row per instruction issued: where its tensors start, and its fields after narrowing."""
        return self.definition.instructions

    def source_map(self) -> Column:
        """For each element of the destination: the source index that lands there, -1 if none, -2 for any fill."""
        return self.definition.source_map()


PLAN = InstructionCopyPlan
