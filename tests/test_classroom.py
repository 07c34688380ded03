"""Many visitors on one real server, and the guards that let them share it."""

import http.client
import subprocess
import sys
import threading

import pytest
from cachetools import TTLCache

from benchmarks.classroom import LONG_RUN, VISITORS, Tally, case_of, hold_class, long_run
from benchmarks.socket_visitor import visit
from explorer.basics.errors import CaseError
from explorer.ui import results, work
from tests.browser.driver import server

MIB = 2**20


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-c", "from explorer.cli import main; main()", "--max-run-memory=600"]
    with server(command, stdout=subprocess.DEVNULL) as served:
        yield served


def test_twenty_visitors_each_see_their_own_case(address):
    tally = hold_class(address, seconds=0)
    assert len(tally.waits) == VISITORS
    assert tally.errors == []
    assert tally.leaks() == []
    (asked, linked, texts), (_, other_link, _) = tally.shown[:2]
    assert len(Tally(shown=[(asked, other_link, texts), (asked, linked, [])]).leaks()) == 2


def run_page(visitor, case, **view):
    visitor.open(case, view="Run", **view)
    visitor.press("Run")
    visitor.wait()
    return " ".join([box.code_text for box in visitor.all("code")] + [alert.body for alert in visitor.all("alert")])


@pytest.mark.parametrize(
    ("case", "view", "message"),
    [
        (case_of("matmul", M=8192, N=8192), {}, "the limit is 600 MiB"),
        (case_of("matmul"), {"memory": "601"}, "at most 600 MiB; start it with a higher --max-run-memory"),
    ],
)
def test_a_run_past_the_servers_memory_is_refused(address, case, view, message):
    with visit(address, "matmul") as visitor:
        assert message in run_page(visitor, case, **view)


def test_a_stopped_run_frees_its_slot_and_a_result_is_private(address):
    """There are two slots, so each stop must free one for the next run to start."""
    case = LONG_RUN | {"problem": {"M": 1024, "N": 2048, "K": 512}}
    with long_run(address, case) as changer:
        with long_run(address, case):
            pass  # this visitor leaves
        with long_run(address, case):
            changer.type("M", "128")
            with visit(address, "matmul") as runner, visit(address, "matmul") as neighbour:
                assert "matches the reference" in run_page(runner, case_of("matmul"))
                neighbour.open(case_of("matmul"), view="Run")
                assert not neighbour.all("alert")


def test_another_host_name_is_refused_by_default(address):
    connection = http.client.HTTPConnection(address.removeprefix("http://"))
    key = {"Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==", "Sec-WebSocket-Version": "13"}
    headers = {"Host": "classroom.test", "Connection": "Upgrade", "Upgrade": "websocket", **key}
    connection.request("GET", "/_stcore/stream", headers=headers)
    assert connection.getresponse().status in (400, 403)
    connection.close()


def test_results_share_one_budget_and_expire(monkeypatch):
    now = [0]
    cache = TTLCache(10 * MIB, 3600, lambda: now[0], results._results.getsizeof)
    monkeypatch.setattr(results, "_results", cache)
    for name in "abc":
        results.keep_result(name, "inputs", name.upper(), 4 * MIB)
    assert [results.result_for(name, "inputs") for name in "abc"] == [None, "B", "C"]
    now[0] = 3601
    assert results.result_for("c", "inputs") is None
    assert not cache.expire()


def test_work_past_the_time_limit_is_stopped_and_frees_its_slot(monkeypatch):
    monkeypatch.setattr(work, "MOST_SECONDS", -1)
    monkeypatch.setattr(work, "_slots", slots := threading.BoundedSemaphore(1))
    with pytest.raises(CaseError, match="stops such work"), work.heavy_work("Running") as progress:
        assert not slots.acquire(blocking=False)
        progress(0.5)
    assert slots.acquire(blocking=False)
