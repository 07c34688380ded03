"""Run all cores with values. A core that must wait for another one stops, and goes on in a later round."""

from dataclasses import dataclass, field

from explorer.core.running.machine import Progress
from explorer.kernels.source.building.sandbox import Halt
from explorer.kernels.source.cores import Cores


@dataclass
class Ending:
    """`stuck` lists the cores that wait forever."""

    halts: dict[int, Halt] = field(default_factory=dict)
    stuck: list[int] = field(default_factory=list)
    printed: dict[int, str] = field(default_factory=dict)


def run_cores(cores: Cores, progress: Progress | None) -> Ending:
    sandbox, count, ending = cores.sandbox, cores.launch.core_count, Ending()
    waits = dict.fromkeys(range(count), 0)
    while waits:
        before = dict(waits)
        for core in before:
            halt, _ = cores.run(core)
            cores.drain()
            cores.forget()
            # A core that starts again prints everything again.
            if sandbox.printed:
                ending.printed[core] = sandbox.take_printed()
            if reached := sandbox.runtime("waiting"):
                waits[core] = reached
            else:
                del waits[core]
                ending.halts |= {core: halt} if halt else {}
            if waits and sandbox.is_overdue:
                ending.halts.setdefault(core, Halt("time", []))
                return ending
            if progress:
                progress(1 - len(waits) / count)
        if waits == before:
            ending.stuck = list(waits)
            break
    return ending
