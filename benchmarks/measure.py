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
        measured, target = f"{self.value:.3g} {self.unit}", f"≤ {self.at_most:g} {self.unit}"
        return _line(self.work, measured, target, self.value <= self.at_most, self.detail)


class Advantage(NamedTuple):
    """How many times less we take than a peer, of time or of memory."""

    work: str
    ours: float
    theirs: float
    at_least: float
    unit: str

    def __str__(self) -> str:
        times = self.theirs / self.ours
        detail = f"{self.ours:,.2f} {self.unit} / {self.theirs:,.0f} {self.unit}"
        return _line(self.work, f"{times:,.1f} × less", f"≥ {self.at_least:g} ×", times >= self.at_least, detail)


def _line(work: str, measured: str, target: str, is_met: bool, detail: str) -> str:
    return f"| {work} | {measured} | {target} | {'met' if is_met else 'MISSED'} | {detail} |"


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
