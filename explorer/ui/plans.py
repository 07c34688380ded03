"""Plans shared between reruns and visitors, within a fixed budget."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from cachetools import LRUCache, cached

from explorer.basics.limits import before_a_large_plan, checkpoint
from explorer.core.cases.document import case_json, parse_case
from explorer.planning.plan import Plan
from explorer.planning.registry import kernel_named, plan
from explorer.ui import work
from explorer.ui.user_code import require_allowed

CACHE_BYTES = 3 * 2**30
# This fixed part bounds the number of small plans.
_OVERHEAD_BYTES = 16 * 2**20
_large_plans = threading.RLock()


def _estimated_bytes(made: Plan[Any]) -> int:
    columns = len(made.log.blocks.table.names) + 2 * len(made.log.records)
    listed = sum(len(value) for value in made.log.blocks.formulas.constants.values() if isinstance(value, list))
    kept = made.kernel.kept_bytes(made.definition)
    return min(_OVERHEAD_BYTES + 8 * made.log.blocks.table.rows * columns + 100 * listed + kept, CACHE_BYTES)


@cached(LRUCache(CACHE_BYTES, _estimated_bytes), lock=threading.Lock())
def _plan_of(text: str) -> Plan[Any]:
    """Large plans are made one at a time. Small ones never wait. The size of a trace is not known beforehand."""
    case = parse_case(text)
    if kernel_named(case.kernel).runs_user_code:
        with work.turn():
            made = plan(case)
            made.traced_findings()
        return made
    with ExitStack() as turn:

        def wait_for_turn() -> None:
            while not _large_plans.acquire(timeout=0.2):
                checkpoint()
            turn.callback(_large_plans.release)

        turn.callback(before_a_large_plan.reset, before_a_large_plan.set(wait_for_turn))
        made = plan(case)
        made.check()
    return made


def cached_plan(case: Mapping[str, Any]) -> Plan[Any]:
    require_allowed(kernel_named(case["kernel"]))
    return _plan_of(case_json(case))
