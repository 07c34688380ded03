"""From a widget's change to the painted pictures in Chromium, against a bare Streamlit page with one heatmap."""

import statistics
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.bare_page import bare_server
from benchmarks.measure import Result
from tests.browser.driver import Visitor, chromium, server

ROUNDS = 15
WARM_UP_ROUNDS = 2


class Change(NamedTuple):
    """Each round types another value into `field`, so that no cache holds the case. `button` is pressed before."""

    link: str
    field: str
    first: int
    step: int
    text: str = "{}"
    button: str = ""


CHANGES = [
    Change("matmul?preset=production", "M", 2048, 16),
    Change("cube_matmul?preset=production", "M", 4096, 16),
    Change("sparse_matmul?preset=production", "M", 6480, 16),
    Change("slice?preset=production", "size", 3000, 8, "4, {}, 1000"),
    Change("flash_attention?preset=production", "s1Size", 32768, -128),
    Change("attention_update?preset=production", "bsh", 1048576, 64),
    Change("layout?preset=production", "rows", 16384, 16),
    Change("masks?preset=million", "preTokens", 131071, 1024),
    Change("instruction?preset=production", "gm_srcStride", 70000, 16),
    Change("custom?preset=production", "n", 3_000_000_000, 16384),
    Change("source?preset=sq-diff", "rows", 997, 1),
    Change("compare?kernel=sparse_matmul&preset=production", "M", 7000, 16),
    Change("sweep?kernel=sparse_matmul&preset=tails", "M", 300, 1),
    Change("shrink?kernel=sparse_matmul&preset=production", "M", 7600, 16),
    Change("diff", "Ka", 1024, 64, button="Show an example"),
    Change("tensors", "offsets", 0, 1, "1, 3, {}", button="Slice"),
]
# On these pages the visitor chooses from a list. Each option after the first is chosen once.
CHOICES = {
    "learn": ".st-key-choice-lesson [role=radiogroup] label",
    "gallery": ".st-key-choice-kind [role=radiogroup] label",
    "read": ".st-key-read-example [role=radio]",
}

_BARE_IS_PAINTED = """
  document.querySelector('.js-plotly-plot')?._fullLayout?.meta === text
  && document.querySelector('.js-plotly-plot .hm image')"""
_OURS_IS_PAINTED = """
  document.querySelector('#reruns')?.dataset.count !== before
  && [...document.querySelectorAll('[class*=st-key-chart-]')].every(
    holder => holder.querySelector('.explorer-chart')?.dataset.painted === 'yes')"""
# Timed in the page, from the key press or the click to the end of the first frame that shows the result.
_STOPWATCH = """text => {
  const before = document.querySelector('#reruns')?.dataset.count;
  window.elapsed = new Promise(resolve => addEventListener('START', ({timeStamp}) => {
    const look = () => document.querySelector('[data-test-script-state=notRunning]') && IS_PAINTED
      ? setTimeout(() => resolve(performance.now() - timeStamp)) : requestAnimationFrame(look);
    requestAnimationFrame(look);
    setTimeout(() => resolve(null), 60000);
  }, {once: true, capture: true}));
}"""


def _start_stopwatch(visitor: Visitor, event: str, is_painted: str, text: str = "") -> None:
    visitor.page.wait_for_timeout(250)  # the other page's last frames and garbage collection end meanwhile
    visitor.page.evaluate(_STOPWATCH.replace("START", event).replace("IS_PAINTED", is_painted), text)


def _milliseconds(visitor: Visitor, field: str, text: str, is_painted: str) -> float:
    visitor.field(field).fill(text)
    _start_stopwatch(visitor, "keydown", is_painted, text)
    visitor.field(field).press("Enter")
    return float(visitor.page.evaluate("window.elapsed"))


def _compared(change: Change, ours: Visitor, bare: Visitor) -> Result:
    ours.open(change.link)
    if change.button:
        ours.press(change.button)
    times = []
    for count in range(1, WARM_UP_ROUNDS + ROUNDS + 1):
        number = change.first + count * change.step
        our_time = _milliseconds(ours, change.field, change.text.format(number), _OURS_IS_PAINTED)
        if "cannot be planned" in ours.text():
            raise ValueError(f"{change.link} refused {change.field} = {number}")
        times.append((our_time, _milliseconds(bare, "seed", str(number), _BARE_IS_PAINTED)))
    return _result(change.link, times, ours)


def _compared_choices(link: str, ours: Visitor, bare: Visitor) -> Result:
    ours.open(link)
    times = []
    for number, option in enumerate(ours.page.locator(CHOICES[link]).all()[1:]):
        _start_stopwatch(ours, "pointerup", _OURS_IS_PAINTED)
        option.click()
        our_time = float(ours.page.evaluate("window.elapsed"))
        times.append((our_time, _milliseconds(bare, "seed", str(number + 1), _BARE_IS_PAINTED)))
    return _result(link, times, ours)


def _result(link: str, times: list[tuple[float, float]], ours: Visitor) -> Result:
    our_time, bare_time = map(statistics.median, zip(*times[WARM_UP_ROUNDS:], strict=True))
    charts = ours.page.locator(".explorer-chart").count()
    detail = f"{our_time:.0f} ms / {bare_time:.0f} ms; charts: {charts}"
    return Result(f"Page {link}: change to painted / bare heatmap page", our_time / bare_time, 2, detail=detail)


def results() -> Iterator[Result]:
    with server(stdout=subprocess.DEVNULL) as our_address, bare_server() as bare_address, chromium() as browser:
        ours, bare = Visitor(browser, our_address), Visitor(browser, bare_address)
        bare.page.goto(bare_address)
        for change in CHANGES:
            yield _compared(change, ours, bare)
        for link in CHOICES:
            yield _compared_choices(link, ours, bare)
