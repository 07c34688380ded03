"""The figures by which tilings are compared. They are counts from the plan, never device time."""

from typing import NamedTuple

from explorer.basics.messages import Message
from explorer.core.accesses.log import AccessLog
from explorer.core.accesses.traffic import least_bytes, traffic_of
from explorer.core.accesses.usage import Usage


class Metric(NamedTuple):
    """`better` is 1 if more is better, −1 if less is, and 0 if neither. `style` is a Python and a d3 format."""

    title: Message
    meaning: Message
    better: int
    style: str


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
}


def metrics_of(log: AccessLog, usage: Usage) -> dict[str, float]:
    traffic = traffic_of(log.issued())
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
