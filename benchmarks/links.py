"""From opening a link in a browser with an empty cache to its first picture, against the bare page."""

import statistics
import subprocess
from collections.abc import Iterator

from playwright.sync_api import Browser

from benchmarks.bare_page import bare_server
from benchmarks.measure import Result
from tests.browser.driver import Visitor, chromium, server

ROUNDS = 3
LINKS = [
    "sparse_matmul?preset=production",
    "flash_attention?preset=production&lang=zh",
    "source?preset=lost-tail",
]
# The page's clock starts with the navigation. It is read after the first frame that has a heatmap.
_STOPWATCH = """
window.painted = new Promise(resolve => {
  const look = () => document.querySelector('.js-plotly-plot .hm image')
    ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
  requestAnimationFrame(look);
})"""


def _milliseconds(browser: Browser, address: str, link: str = "") -> float:
    page = Visitor(browser, address).page
    page.add_init_script(_STOPWATCH)
    page.goto(f"{address}/{link}", wait_until="commit")
    page.wait_for_function("'painted' in window")
    elapsed = float(page.evaluate("window.painted"))
    page.context.close()
    return elapsed


def _first_and_second_visit(browser: Browser, link: str) -> list[float]:
    """Ours, then the bare page's. Each server is new, and no one has visited it."""
    with server(stdout=subprocess.DEVNULL) as address:
        ours = [_milliseconds(browser, address, link) for _ in range(2)]
    with bare_server() as address:
        return ours + [_milliseconds(browser, address) for _ in range(2)]


def results() -> Iterator[Result]:
    with chromium() as browser:
        for link in LINKS:
            rounds = [_first_and_second_visit(browser, link) for _ in range(ROUNDS)]
            times = [statistics.median(column) for column in zip(*rounds, strict=True)]
            for visit, ours, bare in zip(("first", "second"), times[:2], times[2:], strict=True):
                work = f"Link {link}, {visit} visitor of a server: to the first picture / bare page"
                yield Result(work, ours / bare, 1.5, detail=f"{ours:.0f} ms / {bare:.0f} ms")
