"""The public names that only a source plan has."""

from functools import cached_property

import numpy as np
import pandas as pd

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.kernels.source.definition import TracedOperator
from explorer.kernels.source.limits import MAX_LISTED_RECORDS
from explorer.kernels.source.listing import access_table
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


PLAN = SourcePlan
