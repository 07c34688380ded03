"""Figures counted from a plan. They are counts, never times."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from explorer.basics.arith import Array
from explorer.hardware.chips import SIZE_FIELDS
from explorer.planning.plan import Plan


@dataclass(frozen=True)
class Figures:
    """`work` has an entry per core; `used_bytes` and `fill` have one per on-chip space in use."""

    work: Array
    cores_used: int
    cores_available: int
    used_bytes: dict[str, int]
    fill: dict[str, float]

    @property
    def balance(self) -> float:
        """The mean load of all cores, idle ones included, over the heaviest load."""
        return float(self.work.mean() / self.work.max()) if self.work.any() else 1.0


_counted: WeakKeyDictionary[Plan[Any], Figures] = WeakKeyDictionary()


def figures_of(plan: Plan[Any]) -> Figures:
    """Counted once for each plan."""
    if plan not in _counted:
        _counted[plan] = _count(plan)
    return _counted[plan]


def _count(plan: Plan[Any]) -> Figures:
    core = plan.table["core"]
    work = np.bincount(core, plan.work(), plan.available_cores)
    ends = {space: [buffer.end for buffer in plan.buffers.values() if buffer.space == space] for space in SIZE_FIELDS}
    used = {space: max(ends[space]) for space in SIZE_FIELDS if ends[space]}
    fill = {space: size / plan.hardware.capacity(space) for space, size in used.items()}
    return Figures(work, int(np.count_nonzero(np.bincount(core))), plan.available_cores, used, fill)
