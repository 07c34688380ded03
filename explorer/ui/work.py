"""Long or memory-hungry work on a server that many people share."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from explorer.basics.errors import CaseError
from explorer.basics.limits import DEFAULT_SERVER_RUN_BYTES, RUN_LIMIT_VARIABLE, at_a_checkpoint, checkpoint
from explorer.basics.messages import Message, tr
from explorer.core.running.machine import Progress

MOST_AT_ONCE = 2
MOST_SECONDS = 600
MOST_RUN_BYTES = int(os.environ.get(RUN_LIMIT_VARIABLE, DEFAULT_SERVER_RUN_BYTES >> 20)) << 20
_slots = threading.BoundedSemaphore(MOST_AT_ONCE)
_CHECKPOINT_SECONDS = 0.1


@contextmanager
def interruptible() -> Iterator[None]:
    """Planning and checking stop at their next checkpoint when the visitor changes an entry or leaves."""
    asked = time.monotonic()

    def let_streamlit_stop() -> None:
        nonlocal asked
        if (now := time.monotonic()) - asked > _CHECKPOINT_SECONDS:
            asked = now
            st.session_state.get("visitor")  # any use of the session lets Streamlit end the rerun

    token = at_a_checkpoint.set(let_streamlit_stop)
    try:
        yield
    finally:
        at_a_checkpoint.reset(token)


@contextmanager
def turn() -> Iterator[None]:
    """Holds a slot for work that reports no progress, such as compiling and tracing."""
    while not _slots.acquire(timeout=0.2):
        checkpoint()
    try:
        yield
    finally:
        _slots.release()


@contextmanager
def heavy_work(label: str) -> Iterator[Progress]:
    """Waits for a free slot and gives a progress callback. Each update is a point at which Streamlit can stop the
    work, as it does when the visitor changes an entry or leaves.
    """
    bar = st.progress(0.0, label)
    while not _slots.acquire(timeout=0.5):
        bar.progress(0.0, tr("Waiting for other visitors' work to finish"))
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
