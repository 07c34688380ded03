"""How a plan uses the chip: the load of each core, and the fill of each on-chip memory. Counts, never times."""

from dataclasses import dataclass

import numpy as np

from explorer.basics.arith import Array
from explorer.core.accesses.log import AccessLog
from explorer.hardware.chips import SIZE_FIELDS, Hardware


@dataclass(frozen=True)
class Usage:
    """`work` has an entry per core; `used_bytes` and `capacities` have one per on-chip space in use."""

    work: Array
    cores_used: int
    cores_available: int
    used_bytes: dict[str, int]
    capacities: dict[str, int]

    @property
    def fill(self) -> dict[str, float]:
        return {space: size / self.capacities[space] for space, size in self.used_bytes.items()}

    @property
    def balance(self) -> float:
        """The mean load of all cores, idle ones included, over the heaviest load."""
        return float(self.work.mean() / self.work.max()) if self.work.any() else 1.0


def usage_of(log: AccessLog, hardware: Hardware) -> Usage:
    core, available = log.blocks.table["core"], getattr(hardware, log.blocks.core_kind)
    ends = {space: [buffer.end for buffer in log.buffers.values() if buffer.space == space] for space in SIZE_FIELDS}
    used = {space: max(ends[space]) for space in SIZE_FIELDS if ends[space]}
    capacities = {space: hardware.capacity(space) for space in used}
    work = np.bincount(core, log.work(), available)
    return Usage(work, int(np.count_nonzero(np.bincount(core))), available, used, capacities)
