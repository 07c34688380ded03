"""Twenty visitors change their own cases on one server, while another asks for huge plans and one for a long run."""

import copy
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import explorer
from benchmarks.measure import Case, Result
from benchmarks.socket_visitor import SocketVisitor, visit
from explorer.core.cases.presets import presets
from explorer.ui.plans import CACHE_BYTES
from explorer.ui.verdict import verdict_line
from tests.browser.driver import server

VISITORS = 20
SECONDS = 30
PAUSE_SECONDS = 2
RUN_MIB = 1024
# A page, and the field that its visitors change.
_LESSONS = ("matmul", "M"), ("attention_update", "bsh"), ("sparse_matmul", "M"), ("flash_attention", "s1Size")


def case_of(page: str, **problem: Any) -> Case:
    case = copy.deepcopy(next(iter(presets(page).values())).case)
    case["problem"] |= problem
    return case


# Tiny tiles make a minute of work out of little memory.
LONG_RUN = case_of("matmul", M=2048, N=2048, K=8192) | {"tiling": {"l1M": 16, "l1N": 16}}


@dataclass
class Tally:
    """`shown` pairs each case that a visitor asked for with the page's address and texts."""

    waits: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    shown: list[tuple[Case, Case, list[str]]] = field(default_factory=list)

    def note(self, visitor: SocketVisitor, asked: Case, wait: float) -> None:
        self.waits.append(wait)
        self.errors += visitor.errors()
        self.shown.append((asked, visitor.linked_case(), [text.body for text in visitor.all("markdown")]))

    def leaks(self) -> list[Case]:
        """The cases for which a page showed another case, or figures other than those of a plan made here."""
        plans = ((explorer.plan(asked), linked, texts) for asked, linked, texts in self.shown)
        return [
            plan.clean_case
            for plan, linked, texts in plans
            if linked != plan.clean_case or verdict_line(plan) not in texts
        ]


def _attend(address: str, seat: int, deadline: float, pause: float, tally: Tally) -> None:
    """No two visitors ever type the same number. Each makes at least one change."""
    page, name = _LESSONS[seat % len(_LESSONS)]
    with visit(address, page) as visitor:
        visitor.open(case_of(page, **{name: 299}))  # a preset's own shape would take its overrides with it
        for count, number in enumerate(itertools.count(300 + seat, VISITORS)):
            if count and time.monotonic() > deadline:
                return
            time.sleep(pause * (0.5 + seat / VISITORS))
            wait = visitor.type(name, str(number))
            tally.note(visitor, case_of(page, **{name: number}), wait)


def hold_class(address: str, seconds: float, pause: float = 0, visitors: int = VISITORS) -> Tally:
    tally, deadline = Tally(), time.monotonic() + seconds
    with ThreadPoolExecutor(visitors) as pool:
        list(pool.map(lambda seat: _attend(address, seat, deadline, pause, tally), range(visitors)))
    return tally


def _ask_for_huge_plans(address: str, deadline: float) -> tuple[int, list[str]]:
    """Each has just under 4 million blocks. Returns their number and the errors."""
    case, count, errors = copy.deepcopy(presets("custom")["production"].case), 0, []
    with visit(address, "custom") as visitor:
        visitor.open(case)
        while time.monotonic() < deadline:
            count += 1
            visitor.type("n", str((4_000_000 - count) * case["problem"]["constants"]["tile"]))
            errors += visitor.errors()
    return count, errors


@contextmanager
def long_run(address: str, case: Case = LONG_RUN) -> Iterator[SocketVisitor]:
    """A run that is under way. Its visitor leaves at the end."""
    with visit(address, "matmul") as visitor:
        visitor.open(case, view="Run")
        visitor.press("Run")
        visitor.wait(for_progress="Running")
        if not any(bar.value for bar in visitor.all("progress")):
            raise RuntimeError(f"the run did not start: {visitor.errors()}")
        yield visitor


def _mebibytes(process: str, measure: str) -> float:
    """Linux only."""
    lines = Path("/proc", process, "status").read_text().splitlines()
    return int(next(line for line in lines if line.startswith(measure)).split()[1]) / 1024


def _judged(scene: str, tally: Tally, alone: float) -> Iterator[Result]:
    yield Result(f"{scene}: errors", len(tally.errors), 0, "", f"{len(tally.waits)} reruns")
    yield Result(f"{scene}: pages that showed another case", len(tally.leaks()), 0, "")
    median = statistics.median(tally.waits)
    detail = f"{median:.2f} s / {alone:.2f} s; worst {max(tally.waits):.1f} s"
    yield Result(f"{scene}: median wait / a lone visitor's", median / alone, 2 * VISITORS, detail=detail)


def results() -> Iterator[Result]:
    script = "import os, sys; print(os.getpid(), flush=True); from explorer.cli import main; main()"
    command = [sys.executable, "-c", script, f"--max-run-memory={RUN_MIB}"]
    with tempfile.NamedTemporaryFile("r") as log, server(command, stdout=log) as address:
        process = Path(log.name).read_text().split()[0]
        hold_class(address, 0, visitors=len(_LESSONS))
        alone = statistics.median(hold_class(address, 2, visitors=1).waits)
        yield from _judged(f"{VISITORS} visitors", hold_class(address, SECONDS / 2, PAUSE_SECONDS), alone)
        calm = _mebibytes(process, "VmHWM")
        with long_run(address), ThreadPoolExecutor(1) as pool:
            greedy = pool.submit(_ask_for_huge_plans, address, time.monotonic() + SECONDS)
            tally = hold_class(address, SECONDS, PAUSE_SECONDS)
        huge_plans, errors = greedy.result()
        tally.errors += errors
        yield from _judged(f"The same beside a long run and {huge_plans} plans of 4 million blocks", tally, alone)
        detail = f"{calm:,.0f} MiB before those two came; {_mebibytes(process, 'VmRSS'):,.0f} MiB at the end"
        # The cache, a plan in the making and a run.
        budget = (CACHE_BYTES / 2**20 + 2048 + RUN_MIB) / 1024
        yield Result("The server's peak memory", _mebibytes(process, "VmHWM") / 1024, budget, "GiB", detail)
