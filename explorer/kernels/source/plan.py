"""The public names that only a source plan has."""

from functools import cached_property

import numpy as np
import pandas as pd

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.running.result import Run
from explorer.kernels.source.definition import TracedOperator
from explorer.kernels.source.limits import MAX_LISTED_RECORDS
from explorer.kernels.source.listing import access_table
from explorer.kernels.source.running.journal import journal_of
from explorer.kernels.source.running.operands import SeenOperand, operands_at
from explorer.kernels.source.running.origins import ValueOrigin, origin_of
from explorer.kernels.source.running.runner import SourceRunner
from explorer.planning.plan import Plan


class SourcePlan(Plan[TracedOperator]):
    """The plan of the user's own operator."""

    @cached_property
    def trace(self) -> pd.DataFrame:
        """One row per access, by core and then in program order."""
        count = len(self.definition.trace.stream)
        if count > MAX_LISTED_RECORDS:
            reason = Message(
                "has {count:,} records; at most {limit:,} are listed. Use a smaller shape",
                count=count,
                limit=MAX_LISTED_RECORDS,
            )
            raise CaseError("trace", reason)
        return access_table(self.definition.log.index, np.arange(count)).reset_index(drop=True)

    def origin(self, run: Run, output: str, index: int) -> ValueOrigin:
        """The lines and the input elements that made a flat element of a run's output. The run is repeated."""
        runner = SourceRunner(self.definition)
        return origin_of(runner, journal_of(runner, run.inputs), output, index)

    def operands(self, run: Run, position: int) -> list[SeenOperand]:
        """The operands of the instruction at a `Step.position`, before and after it. The run is repeated."""
        return operands_at(SourceRunner(self.definition), run.inputs, position)


PLAN = SourcePlan
