import os
import shutil
import subprocess
from contextlib import closing

import pytest
from support import REFOLD

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def url(database):
    """The address that a real `refold dashboard` prints."""
    command = [*REFOLD, "dashboard", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip()
        process.terminate()
        assert "Traceback" not in process.communicate()[1]


@pytest.fixture(scope="module")
def browser():
    # Not for the whole session: playwright keeps an event loop running, which async tests cannot share.
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=chromium, args=_QUIET)) as launched,
    ):
        yield launched


@pytest.fixture
def page(browser, url):
    """Fails its test if a script fails, the content policy is breached, or anything is asked of another address."""
    with browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-US") as context:
        opened, faults = context.new_page(), []
        opened.on("pageerror", faults.append)
        opened.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        opened.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        yield opened
    assert not faults
