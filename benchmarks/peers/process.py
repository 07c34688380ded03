"""A peer in its own interpreter, and the timing of both sides in turn."""

import json
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Advantage
from explorer.basics.arith import Array

WORKER = Path(__file__).parent / "theirs" / "worker.py"


@dataclass
class Peer:
    process: subprocess.Popen[str]
    folder: Path

    def answer(self, job: str, **arguments: Any) -> Array:
        """Set up `module.function` of theirs/, and do its work once."""
        np.savez(self.folder / "arguments.npz", **arguments)
        self._ask("answer", job)
        return np.load(self.folder / "answer.npy")

    def seconds(self) -> float:
        """The time for the last job's work, without its setup and without the exchange."""
        return self._ask("seconds")

    def peak_megabytes(self) -> float:
        return self._ask("peak_megabytes")

    def _ask(self, *request: str) -> Any:
        assert self.process.stdin and self.process.stdout
        print(*request, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline() or sys.exit("The peer stopped; its error is above."))


@contextmanager
def peer(**environment: str) -> Iterator[Peer]:
    python = os.environ.get("PEER_PYTHON") or sys.exit(
        "Set PEER_PYTHON to the python of a venv that has benchmarks/peers/requirements.txt installed."
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [python, WORKER, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | environment,
        ) as process,
    ):
        yield Peer(process, Path(folder))


def race(work: str, ours: Callable[[], object], theirs: Peer, at_least: float, rounds: int) -> Advantage:
    """Best of `rounds` for each side, taken in turn so that both meet the same machine."""
    times = [(timeit.timeit(ours, number=1), theirs.seconds()) for _ in range(rounds)]
    our_best, their_best = 1000 * np.min(times, axis=0)
    return Advantage(f"peers: {work}", our_best, their_best, at_least, "ms")
