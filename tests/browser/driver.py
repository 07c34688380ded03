"""Serve the app on a loopback port and drive it in Chromium."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request

from playwright.sync_api import sync_playwright

# Generous, because a busy machine can need half a minute to open a page.
TIMEOUT_MILLISECONDS = 1000 * int(os.environ.get("BROWSER_TIMEOUT_SECONDS", 90))
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_SERVE = [sys.executable, "-c", "from explorer.cli import main; main()"]


@contextlib.contextmanager
def server(command=_SERVE, port_flag="--port", **options):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    process = subprocess.Popen([*command, port_flag, str(port)], **options)
    try:
        for _ in range(300):
            with contextlib.suppress(OSError):
                urllib.request.urlopen(f"{address}/_stcore/health", timeout=2).close()
                break
            time.sleep(0.2)
        else:
            raise TimeoutError("the app did not start")
        yield address
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def chromium():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


class Visitor:
    def __init__(self, browser, address, width=1440, height=1000, theme="light", locale="en-US", context=None):
        """Visitors with one `context` share the browser's cache, as two tabs do."""
        self.address = address
        viewport = {"width": width, "height": height}
        self.page = (context or browser.new_context(color_scheme=theme, locale=locale)).new_page()
        self.page.set_viewport_size(viewport)
        self.page.set_default_timeout(TIMEOUT_MILLISECONDS)
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))

    def open(self, path):
        self.page.goto(path if path.startswith("http") else f"{self.address}/{path}")
        self._settle(None)

    @contextlib.contextmanager
    def rerun(self):
        """Waits until the page has answered what the body does, and its charts are painted."""
        before = self.page.locator("#reruns").last.get_attribute("data-count")
        yield
        self._settle(before)

    def _settle(self, before):
        self.page.wait_for_function(
            """before => {
              if (document.querySelector('[data-testid=stException]')) throw Error('the page raised an exception');
              const counters = [...document.querySelectorAll('#reruns')];
              return counters.length === 1 && counters[0].dataset.count !== before
                && document.querySelector('[data-test-script-state=notRunning]')
                && !document.querySelector('[data-testid=stSkeleton]')
                && [...document.querySelectorAll('[class*=st-key-chart-]')].every(
                  holder => holder.querySelector('.explorer-chart')?.dataset.painted === 'yes');
            }""",
            arg=before,
        )
        # A field takes a value from the server in an effect, which runs after the frame that has the counter.
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def tab(self, title, view=None):
        """Opens a tab, and then one of the views that share it."""
        self._select(self.page.get_by_role("tab", name=title, exact=True), "aria-selected")
        if view:
            views = self.page.locator("[class*=st-key-][class*=-views]")
            self._select(views.get_by_role("radio", name=view, exact=True), "aria-checked")

    def _select(self, option, state):
        if option.get_attribute(state) != "true":
            with self.rerun():
                option.click()

    def press(self, label):
        with self.rerun():
            self.page.get_by_role("button", name=label).first.click()

    def field(self, label):
        return self.page.locator(f'input[aria-label="{label}"]')

    def type(self, label, text):
        with self.rerun():
            self.field(label).fill(text)
            self.field(label).press("Enter")

    def paste(self, label, text):
        with self.rerun():
            area = self.page.locator(f'textarea[aria-label="{label}"]')
            area.fill(text)
            area.press("Control+Enter")

    def choose(self, label, option):
        with self.rerun():
            self.page.get_by_role("combobox", name=label).first.click()
            self.page.get_by_role("option", name=option, exact=True).click()

    def chart(self, name):
        return self.page.locator(f'.explorer-chart[data-name="{name}"]')

    def point(self, name, row, column, axes=""):
        """The screen position of an element of a chart. `axes` is "2" for the second subplot."""
        self.chart(name).scroll_into_view_if_needed()
        return self.chart(name).evaluate(
            """(plot, [row, column, axes]) => {
              const box = plot.getBoundingClientRect();
              const x = plot._fullLayout['xaxis' + axes], y = plot._fullLayout['yaxis' + axes];
              return [box.left + x._offset + x.l2p(column), box.top + y._offset + y.l2p(row)];
            }""",
            [row, column, axes],
        )

    def hover(self, name, row, column, axes=""):
        self.page.mouse.move(*self.point(name, row, column, axes))
        self.chart(name).locator(".hovertext").first.wait_for()
        # Plotly throttles hovering, and a click goes to the last cell that it saw.
        self.page.wait_for_timeout(120)

    def click(self, name, row, column, axes=""):
        self.hover(name, row, column, axes)
        with self.rerun():
            self.page.mouse.down()
            self.page.mouse.up()

    def drag(self, name, start, end):
        with self.rerun():
            self.page.mouse.move(*self.point(name, *start))
            self.page.mouse.down()
            self.page.mouse.move(*self.point(name, *end), steps=4)
            self.page.mouse.up()

    def text(self, key=None):
        """The text of the container with that key, or of the main area."""
        return self.page.locator(f".st-key-{key}" if key else "[data-testid=stMain]").inner_text()
