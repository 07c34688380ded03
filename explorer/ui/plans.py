"""Plans shared between reruns and visitors, within a fixed budget."""

import threading
from collections.abc import Mapping
from typing import Any

from cachetools import LRUCache, cached

from explorer.core.case import case_json, parse_case
from explorer.core.limits import MAX_BLOCKS
from explorer.core.plan import Plan
from explorer.kernels import plan

# Sizes count table rows. The fixed part bounds the number of small plans.
_OVERHEAD_ROWS = 20_000


@cached(
    LRUCache(MAX_BLOCKS + 50 * _OVERHEAD_ROWS, lambda made: made.table.rows + _OVERHEAD_ROWS), lock=threading.Lock()
)
def _plan_of(text: str) -> Plan[Any]:
    made = plan(parse_case(text))
    made.check()
    return made


def cached_plan(case: Mapping[str, Any]) -> Plan[Any]:
    return _plan_of(case_json(case))
