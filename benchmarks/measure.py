"""Timing, peak memory, and one line of a report."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import explorer

Case = dict[str, Any]


class Result(NamedTuple):
    work: str
    value: float
    at_most: float
    unit: str = "×"
    detail: str = ""

    def __str__(self) -> str:
        verdict = "met" if self.value <= self.at_most else "MISSED"
        return (
            f"| {self.work} | {self.value:.3g} {self.unit} | {self.at_most:g} {self.unit} | {verdict} | {self.detail} |"
        )


def ratio(
    work: str, ours: Callable[[], object], baseline: Callable[[], object], at_most: float, rounds: int = 5
) -> Result:
    """Best of `rounds` for each side, taken in turn so that both meet the same machine."""
    best = [float("inf")] * 2
    for _ in range(rounds):
        for side, function in enumerate((ours, baseline)):
            start = time.perf_counter()
            function()
            best[side] = min(best[side], time.perf_counter() - start)
    return Result(work, best[0] / best[1], at_most, detail=f"{1000 * best[0]:.1f} ms / {1000 * best[1]:.1f} ms")


def checking(case: Case) -> Callable[[], object]:
    return lambda: explorer.plan(case).check()


def peak_megabytes(case: Case, statement: str = "plan.check()") -> float:
    """The peak resident memory of a fresh process that plans `case` and runs `statement`. Linux only."""
    script = (
        f"import explorer, json, sys; plan = explorer.plan(json.load(sys.stdin)); {statement}\n"
        "print(next(line for line in open('/proc/self/status') if line.startswith('VmHWM')).split()[1])"
    )
    return int(subprocess.check_output([sys.executable, "-c", script], input=json.dumps(case), text=True)) / 1000
