import pytest
from playwright.sync_api import expect

import explorer
from explorer.core.cases.presets import presets
from tests.browser.driver import TIMEOUT_MILLISECONDS, Visitor, chromium, server

expect.set_options(timeout=TIMEOUT_MILLISECONDS)


@pytest.fixture(scope="session")
def address():
    # The first use of the compiler builds our headers, which can take longer than a page may.
    explorer.plan(next(iter(presets("source").values())).case)
    with server() as served:
        yield served


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def context(browser):
    """Loading the scripts into an empty cache would take much of each test's time."""
    return browser.new_context(color_scheme="light", locale="en-US")


@pytest.fixture
def visitor(browser, address, context):
    """Every test also proves that its pages raise no script error and fetch nothing from elsewhere."""
    guest, errors = Visitor(browser, address, context=context), []
    guest.page.on("pageerror", lambda error: errors.append(error))
    yield guest
    if guest.page.url.startswith(address):
        guest.page.evaluate("localStorage.clear()")
    guest.page.close()
    assert errors == []
    assert [url for url in guest.requests if not url.startswith((address, "blob:", "data:"))] == []
