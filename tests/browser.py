"""Open a local HTML report in a real browser."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


@contextmanager
def open_page(path, *, width=1280, height=900):
    """Yield a Playwright page that shows the file, or skip the test where there is no Chromium.

    On leaving, the test fails if the page raised an error, opened a dialog or asked for any other
    file or address. Such a request is blocked before it leaves the browser.
    """
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.skip(f"No browser on PATH. Install one of: {', '.join(BROWSERS)}.")
    from playwright.sync_api import sync_playwright

    address = Path(path).resolve().as_uri()
    faults = []

    def block(route):
        faults.append(f"request for {route.request.url}")
        route.abort()

    def dismiss(dialog):
        faults.append(f"dialog saying {dialog.message}")
        dialog.dismiss()

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable) as browser:
        page = browser.new_page(viewport={"width": width, "height": height}, offline=True)
        page.route(lambda url: url != address, block)
        page.on("dialog", dismiss)
        page.on("pageerror", lambda error: faults.append(f"script error {error}"))
        page.goto(address)
        yield page
    assert not faults, faults
