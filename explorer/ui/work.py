"""Long or memory-hungry work on a server that many people share."""

import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st
from cachetools import TTLCache

from explorer.basics.errors import CaseError
from explorer.basics.limits import DEFAULT_SERVER_RUN_BYTES, RUN_LIMIT_VARIABLE
from explorer.basics.messages import Message
from explorer.core.running.machine import Progress

MOST_AT_ONCE = 2
MOST_SECONDS = 600
MOST_RUN_BYTES = int(os.environ.get(RUN_LIMIT_VARIABLE, DEFAULT_SERVER_RUN_BYTES >> 20)) << 20
_slots = threading.BoundedSemaphore(MOST_AT_ONCE)
_results: TTLCache[str, tuple[int, object]] = TTLCache(MOST_RUN_BYTES, 3600, getsizeof=lambda entry: entry[0])
_results_lock = threading.Lock()


def _own_key(name: str) -> str:
    return st.session_state.setdefault("visitor", uuid.uuid4().hex) + name


def keep(name: str, result: object, size: int) -> None:
    """Hold this visitor's large result. All visitors share one budget, and the longest unused result goes first."""
    with _results_lock:
        _results[_own_key(name)] = min(max(size, 2**20), MOST_RUN_BYTES), result


def kept(name: str) -> Any:
    with _results_lock:
        _results.expire()  # a look-up alone frees nothing
        return _results.get(_own_key(name), (0, None))[1]


@contextmanager
def heavy_work(label: str) -> Iterator[Progress]:
    """Waits for a free slot and gives a progress callback. Each update is a point at which Streamlit can stop the
    work, as it does when the visitor changes an entry or leaves.
    """
    bar = st.progress(0.0, label)
    while not _slots.acquire(timeout=0.5):
        bar.progress(0.0, "Waiting for other visitors' work to finish")
    started = shown = time.monotonic()

    def report(done: float) -> None:
        nonlocal shown
        if (now := time.monotonic()) - started > MOST_SECONDS:
            raise CaseError(
                "time",
                Message(
                    "the app stops such work after {limit} s; the command line has no such limit", limit=MOST_SECONDS
                ),
            )
        if now - shown > 0.1:
            shown = now
            bar.progress(done, label)

    try:
        yield report
    finally:
        _slots.release()
        bar.empty()
