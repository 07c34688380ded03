"""The metrics by which tilings are compared. They are counts from the plan, never device time."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from explorer.basics.arith import Array
from explorer.basics.messages import Message, verbatim
from explorer.core.accesses.boxes import TooManyBoxesError
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.pipeline import CubeWork, logged_cube_work
from explorer.core.accesses.records import Records
from explorer.core.accesses.traffic import Traffic, least_bytes, traffic_of
from explorer.core.accesses.usage import Usage
from explorer.core.accesses.waves import WaveTraffic, wave_traffic
from explorer.planning.plan import Plan

MAX_WAVE_ACCESSES = 2_000_000
# Three digits with a unit, and a flag. Python has no such formats, but d3 reads them.
_BYTES, _AMOUNT, _YES_OR_NO = ".3s", ".3~s", "d"
_UNITS = {_BYTES: (" B", " kB", " MB", " GB", " TB"), _AMOUNT: ("", "k", "M", "G", "T")}


@runtime_checkable
class CountsCubeWork(Protocol):
    """A definition whose records leave out L0, and which counts the cube's work for any rows of its table."""

    def cube_work_of(self, rows: slice) -> CubeWork: ...


class Metric(NamedTuple):
    """`better` is 1 if more is better, −1 if less is, and 0 if neither. `style` is a d3 format."""

    title: Message
    meaning: Message
    better: int
    style: str

    def rounded(self, value: float) -> float:
        """The value that `text` shows."""
        style = {_BYTES: ".3g", _AMOUNT: ".3g", _YES_OR_NO: ".0f"}.get(self.style, self.style)
        return float(format(value, style).replace(",", "").replace("%", "e-2")) if math.isfinite(value) else value

    def text(self, value: float) -> Message:
        if math.isnan(value):
            return Message("not counted")
        if self.style == _YES_OR_NO:
            return Message("yes") if value else Message("no")
        if self.style not in _UNITS:
            return verbatim(format(value, self.style))
        size = self.rounded(value)
        power = sum(size >= 1000**power for power in range(1, 5))
        return verbatim(f"{size / 1000**power:g}{_UNITS[self.style][power]}")


# In the order of a sweep's columns. Scripts may read those by position, so a new metric goes at the end.
METRICS = {
    "balance": Metric(
        Message("Balance"),
        Message("The mean load of all cores, including idle ones, divided by the largest load."),
        1,
        ".1%",
    ),
    "traffic": Metric(
        Message("GM bytes ÷ minimum"),
        Message("The bytes moved to and from GM, divided by the bytes needed to move each operand once."),
        -1,
        ".2f",
    ),
    "padding": Metric(
        Message("Padding waste"),
        Message("The percentage of moved bytes that are not data. Each burst is rounded up to 32 bytes."),
        -1,
        ".1%",
    ),
    "copies": Metric(Message("GM copies"), Message("The number of accesses to GM, summed over all cores."), -1, ",.0f"),
    "burst": Metric(
        Message("Mean burst (bytes)"), Message("The mean number of contiguous bytes that a copy moves."), 1, ",.0f"
    ),
    "fill": Metric(
        Message("Buffer fill"),
        Message("The usage of the fullest on-chip memory. It must not exceed 100%, but more is not better."),
        0,
        ".1%",
    ),
    "gmBytes": Metric(
        Message("GM bytes"), Message("The bytes moved to and from GM by all cores. Caches are ignored."), 0, ",.0f"
    ),
    "cores": Metric(Message("Cores used"), Message("The number of cores that compute at least one tile."), 0, ",.0f"),
    "blocks": Metric(Message("Tiles"), Message("The number of tiles, summed over all cores."), 0, ",.0f"),
    "hbmBytes": Metric(
        Message("Read from HBM"),
        Message(
            "The distinct bytes that each wave reads, summed over the waves. A wave is one tile of every core. The "
            "count assumes that L2 keeps nothing between waves, so a device can read less."
        ),
        -1,
        _BYTES,
    ),
    "l2Bytes": Metric(
        Message("Read from L2"),
        Message(
            "The other reads from GM: bytes that the same wave has already read or written, if the wave fits in L2."
        ),
        0,
        _BYTES,
    ),
    "waveBytes": Metric(
        Message("Largest wave"),
        Message(
            "The largest number of distinct bytes that one wave reads and writes. If a wave is larger than L2, all "
            "its reads count as reads from HBM."
        ),
        0,
        _BYTES,
    ),
    "l0Bytes": Metric(
        Message("L1 to L0"),
        Message("The bytes loaded into L0A and L0B, in whole fractals, summed over all cores."),
        -1,
        _BYTES,
    ),
    "mmads": Metric(Message("Mmads"), Message("The number of Mmad instructions, summed over all cores."), -1, ",.0f"),
    "mmadFill": Metric(
        Message("Mmad fill"),
        Message("The percentage of Mmad multiplications that work on data. The rest is padding to whole fractals."),
        1,
        ".1%",
    ),
    "doubleL1": Metric(
        Message("L1 double-buffered"),
        Message("Whether L1 can receive the next load while the current one is in use."),
        1,
        _YES_OR_NO,
    ),
    "doubleL0": Metric(
        Message("L0A/B double-buffered"), Message("Whether both L0A and L0B have two buffers."), 1, _YES_OR_NO
    ),
    "doubleL0C": Metric(Message("L0C double-buffered"), Message("Whether L0C has two buffers."), 1, _YES_OR_NO),
    "doubleUB": Metric(
        Message("UB double-buffered"), Message("Whether at least one buffer in UB is double-buffered."), 1, _YES_OR_NO
    ),
    "coreWork": Metric(
        Message("Work (busiest core)"),
        Message("The largest load of one core. For a matmul, the load is the number of output elements."),
        -1,
        _AMOUNT,
    ),
    "coreGmBytes": Metric(
        Message("GM bytes (busiest core)"),
        Message("The largest number of bytes that one core moves to and from GM."),
        -1,
        _BYTES,
    ),
    "coreL0Bytes": Metric(
        Message("L1 to L0 (busiest core)"),
        Message("The largest number of bytes that one core loads into L0A and L0B, in whole fractals."),
        -1,
        _BYTES,
    ),
    "coreCopies": Metric(
        Message("GM copies (busiest core)"),
        Message("The largest number of accesses to GM that one core makes."),
        -1,
        _AMOUNT,
    ),
    "l2Fill": Metric(
        Message("Tensors ÷ L2"),
        Message("The size of all tensors in GM divided by the size of L2. Up to 100%, L2 can hold all of them."),
        0,
        ".0%",
    ),
}


def figures_of(plan: Plan[Any]) -> dict[str, float]:
    """Every metric of `METRICS`. One that does not apply to the kernel, or is too costly to count, is NaN."""
    log, held, accesses = plan.log, [], 0
    cores = len(plan.usage.work)
    core_bytes, core_copies = np.zeros((2, cores))

    def issued() -> Iterator[Records]:
        nonlocal accesses, core_bytes, core_copies
        for records in log.issued():
            if records.buffer.space == "GM":
                sizes = records.boxes.sizes()
                core_bytes += np.bincount(records.core, sizes, cores) * records.buffer.dtype.bits / 8
                core_copies += np.bincount(records.core, sizes > 0, cores)
                accesses += len(records)
                if accesses <= MAX_WAVE_ACCESSES:
                    held.append(records)
                yield records

    traffic = traffic_of(issued())
    waves = _waves(plan, _summed_by_tile(log, traffic) or (held if accesses <= MAX_WAVE_ACCESSES else None))
    cube, doubled = plan.definition.cube_work(), plan.definition.double_buffering()
    stages = {"doubleL1": doubled.l1, "doubleL0": doubled.l0, "doubleL0C": doubled.l0c, "doubleUB": doubled.ub}
    in_gm = sum(buffer.dtype.bytes_of(buffer.size) for buffer in log.buffers.values() if buffer.space == "GM")
    return {
        **metrics_of(log, plan.usage, traffic),
        "hbmBytes": waves.hbm_bytes,
        "l2Bytes": waves.l2_bytes,
        "waveBytes": waves.largest_working_set,
        "l0Bytes": cube.l0_bytes,
        "mmads": cube.mmads,
        "mmadFill": cube.fill,
        **{name: math.nan if flag is None else float(flag) for name, flag in stages.items()},
        "coreWork": _busiest(plan, plan.usage.work),
        "coreGmBytes": _busiest(plan, core_bytes),
        "coreL0Bytes": _most_l0_bytes(plan),
        "coreCopies": _busiest(plan, core_copies),
        "l2Fill": in_gm / max(plan.hardware.l2Size, 1),
    }


def _busiest(plan: Plan[Any], by_core: Array) -> float:
    """A launch may ask for more cores than the chip has. The chip's cores then run them in turn."""
    return float(np.bincount(np.arange(len(by_core)) % max(plan.usage.cores_available, 1), by_core, 1).max())


def _summed_by_tile(log: AccessLog, traffic: Traffic) -> list[Records]:
    """The records that sum up a loop inside each tile, if they cover the same bytes as the loop's many copies."""
    if not log.blocks.loop or log.blocks.is_folded or log.blocks.formulas.replaced:
        return []
    summed = [records for records in log.records if records.buffer.space == "GM"]
    return summed if traffic_of(summed).moved_bytes == traffic.moved_bytes else []


def _waves(plan: Plan[Any], chunks: Sequence[Records] | None) -> WaveTraffic:
    if chunks is not None and sum(map(len, chunks)) <= MAX_WAVE_ACCESSES:
        with contextlib.suppress(TooManyBoxesError):
            return wave_traffic(plan.log, chunks, plan.hardware.l2Size)
    return WaveTraffic(math.nan, math.nan, math.nan)


def _most_l0_bytes(plan: Plan[Any]) -> float:
    """Not counted for a matmul that passes each byte from GM to L0 once: its GM bytes say the same."""
    definition, cores = plan.definition, range(len(plan.usage.work))
    if isinstance(definition, CountsCubeWork):
        ends = plan.log.blocks.table["core"].searchsorted([*cores, len(cores)])
        by_core = [definition.cube_work_of(slice(*rows)) for rows in itertools.pairwise(ends)]
    else:
        loads = [one for one in plan.log.records if one.buffer.space in ("L0A", "L0B") and one.mode != "read"]
        by_core = [logged_cube_work(one.take(np.flatnonzero(one.core == core)) for one in loads) for core in cores]
    return _busiest(plan, np.nan_to_num([work.l0_bytes for work in by_core])) or math.nan


def metrics_of(log: AccessLog, usage: Usage, traffic: Traffic | None = None) -> dict[str, float]:
    """The metrics that need no assumption about the chip's caches and pipelines."""
    traffic = traffic or traffic_of(log.issued())
    return {
        "balance": usage.balance,
        "traffic": traffic.moved_bytes / max(least_bytes(log), 1),
        "padding": 1 - traffic.data_bytes / traffic.padded_bytes if traffic.padded_bytes else 0.0,
        "copies": traffic.copies,
        "burst": traffic.moved_bytes / max(traffic.bursts, 1),
        "fill": max(usage.fill.values(), default=0.0),
        "gmBytes": traffic.moved_bytes,
        "cores": usage.cores_used,
        "blocks": log.blocks.count,
    }
