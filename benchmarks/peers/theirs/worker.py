"""Runs in the peers' interpreter, which has no explorer. Answers one request per line.

A job is a function that sets up, and returns the work to time and a function from the work's result to an array.
"""

import json
import pkgutil
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np


class Worker:
    work: Callable[[], object]

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def answer(self, job: str) -> None:
        with np.load(self.folder / "arguments.npz") as stored:
            arguments = {name: value if value.ndim > 1 else value.tolist() for name, value in stored.items()}
        self.work, as_array = pkgutil.resolve_name(job)(**arguments)
        np.save(self.folder / "answer.npy", as_array(self.work()))

    def seconds(self) -> float:
        return timeit.timeit(self.work, number=1)

    def peak_megabytes(self) -> float:
        status = Path("/proc/self/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000


if __name__ == "__main__":
    worker, replies, sys.stdout = Worker(Path(sys.argv[1])), sys.stdout, sys.stderr
    for request, *words in map(str.split, sys.stdin):
        print(json.dumps(getattr(worker, request)(*words)), file=replies, flush=True)
