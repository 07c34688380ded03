"""The figures by which tilings are compared. They are counts from the plan, never device time."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from explorer.basics.messages import Message, verbatim
from explorer.core.accesses.boxes import TooManyBoxesError
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.records import Records
from explorer.core.accesses.traffic import Traffic, least_bytes, traffic_of
from explorer.core.accesses.usage import Usage
from explorer.core.accesses.waves import WaveTraffic, wave_traffic
from explorer.planning.plan import Plan

MAX_WAVE_ACCESSES = 2_000_000
# Three digits with a unit, and a flag. Python has no such formats, but d3 reads both.
_BYTES, _YES_OR_NO = ".3s", "d"


class Metric(NamedTuple):
    """`better` is 1 if more is better, −1 if less is, and 0 if neither. `style` is a d3 format."""

    title: Message
    meaning: Message
    better: int
    style: str

    def rounded(self, value: float) -> float:
        """The value that `text` shows."""
        style = {_BYTES: ".3g", _YES_OR_NO: ".0f"}.get(self.style, self.style)
        return float(format(value, style).replace(",", "").replace("%", "e-2")) if math.isfinite(value) else value

    def text(self, value: float) -> Message:
        if math.isnan(value):
            return Message("not counted")
        if self.style == _YES_OR_NO:
            return Message("yes") if value else Message("no")
        if self.style != _BYTES:
            return verbatim(format(value, self.style))
        size = self.rounded(value)
        power = sum(size >= 1000**power for power in range(1, 5))
        return verbatim(f"{size / 1000**power:g} {('B', 'kB', 'MB', 'GB', 'TB')[power]}")


METRICS = {
    "balance": Metric(
        Message("Balance"), Message("The mean load of all cores, idle ones included, over the heaviest load."), 1, ".1%"
    ),
    "traffic": Metric(
        Message("GM bytes ÷ minimum"), Message("Bytes moved to and from GM, over moving each operand once."), -1, ".2f"
    ),
    "padding": Metric(
        Message("Padding waste"),
        Message("The share of moved bytes that is not data, with each burst rounded up to 32 bytes."),
        -1,
        ".1%",
    ),
    "copies": Metric(Message("Copies"), Message("Accesses to GM, over all blocks."), -1, ",.0f"),
    "burst": Metric(
        Message("Mean burst, in bytes"), Message("The mean length of a run of neighbouring bytes in a copy."), 1, ",.0f"
    ),
    "fill": Metric(
        Message("Buffer fill"), Message("How full the fullest on-chip memory is. A limit, not a goal."), 0, ".1%"
    ),
    "gmBytes": Metric(Message("GM bytes"), Message("Bytes moved to and from GM. No cache is assumed."), 0, ",.0f"),
    "cores": Metric(Message("Cores used"), Message("Cores that run at least one block."), 0, ",.0f"),
    "blocks": Metric(Message("Blocks"), Message("Units of work, over all cores."), 0, ",.0f"),
    "hbmBytes": Metric(
        Message("Read from HBM"),
        Message(
            "The distinct bytes that each wave reads, summed. A wave is one block of every core. L2 is assumed to "
            "keep nothing between waves, so a device can read less."
        ),
        -1,
        _BYTES,
    ),
    "l2Bytes": Metric(
        Message("Read from L2"),
        Message("The other reads from GM: bytes that the same wave has read or written, if the wave fits in L2."),
        0,
        _BYTES,
    ),
    "waveBytes": Metric(
        Message("Largest wave"),
        Message("The most distinct bytes that one wave reads and writes. L2 serves no wave that is larger than it."),
        0,
        _BYTES,
    ),
    "l0Bytes": Metric(
        Message("L1 to L0"), Message("Bytes loaded into L0A and L0B, in whole fractals, over all cores."), -1, _BYTES
    ),
    "mmads": Metric(Message("Mmads"), Message("Mmad instructions, over all cores."), -1, ",.0f"),
    "mmadFill": Metric(
        Message("Mmad fill"),
        Message("The share of the Mmads' multiplications that is not padding to whole fractals."),
        1,
        ".1%",
    ),
    "doubleL1": Metric(
        Message("L1 double-buffered"), Message("Whether L1 can take the next load while one is in use."), 1, _YES_OR_NO
    ),
    "doubleL0": Metric(
        Message("L0A/B double-buffered"), Message("Whether both L0A and L0B have two copies."), 1, _YES_OR_NO
    ),
    "doubleL0C": Metric(Message("L0C double-buffered"), Message("Whether L0C has two copies."), 1, _YES_OR_NO),
    "doubleUB": Metric(
        Message("UB double-buffered"), Message("Whether some buffer in UB has two copies."), 1, _YES_OR_NO
    ),
}


def figures_of(plan: Plan[Any]) -> dict[str, float]:
    """Every figure of `METRICS`. One that does not apply to the kernel, or is too costly to count, is NaN."""
    log, held, accesses = plan.log, [], 0

    def issued() -> Iterator[Records]:
        nonlocal accesses
        for records in log.issued():
            if records.buffer.space == "GM":
                accesses += len(records)
                if accesses <= MAX_WAVE_ACCESSES:
                    held.append(records)
                yield records

    figures = metrics_of(log, plan.usage, traffic_of(issued()))
    waves = WaveTraffic(math.nan, math.nan, math.nan)
    if accesses <= MAX_WAVE_ACCESSES:
        with contextlib.suppress(TooManyBoxesError):
            waves = wave_traffic(log, held, plan.hardware.l2Size)
    cube, doubled = plan.definition.cube_work(), plan.definition.double_buffering()
    stages = {"doubleL1": doubled.l1, "doubleL0": doubled.l0, "doubleL0C": doubled.l0c, "doubleUB": doubled.ub}
    return {
        **figures,
        "hbmBytes": waves.hbm_bytes,
        "l2Bytes": waves.l2_bytes,
        "waveBytes": waves.largest_working_set,
        "l0Bytes": cube.l0_bytes,
        "mmads": cube.mmads,
        "mmadFill": cube.fill,
        **{name: math.nan if flag is None else float(flag) for name, flag in stages.items()},
    }


def metrics_of(log: AccessLog, usage: Usage, traffic: Traffic | None = None) -> dict[str, float]:
    """The figures that need no assumption about the chip's caches and pipelines."""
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
