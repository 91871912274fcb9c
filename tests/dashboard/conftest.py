"""The page's tests run in Chromium, or with DASHBOARD_BROWSER=firefox in Firefox. See docs/architecture.md."""

import os
import shutil
import subprocess
from contextlib import closing

import pytest
from support import REFOLD, unavailable

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_QUIET_FIREFOX = {"network.dns.disabled": True, "network.captive-portal-service.enabled": False}
_BROWSERS = {
    "chromium": (["chromium", "chromium-browser"], {"args": _QUIET}),
    "firefox": (["firefox-esr", "firefox"], {"channel": "moz-firefox", "firefox_user_prefs": _QUIET_FIREFOX}),
}


@pytest.fixture
def dashboard(database):
    """A real `refold dashboard`."""
    command = [*REFOLD, "dashboard", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        yield process
        process.terminate()
        assert "Traceback" not in process.communicate()[1]


@pytest.fixture
def url(dashboard):
    return dashboard.stdout.readline().strip()


@pytest.fixture(scope="module")
def browser():
    # Not for the whole session: playwright keeps an event loop running, which async tests cannot share.
    name = os.environ.get("DASHBOARD_BROWSER", "chromium")
    programs, options = _BROWSERS[name]
    if (path := next(filter(None, map(shutil.which, programs)), None)) is None:
        unavailable(f"there is no {name} on PATH")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        closing(playwright[name].launch(executable_path=path, **options)) as launched,
    ):
        yield launched


@pytest.fixture
def page(browser, url):
    """Fails its test if a script fails, the content policy is breached, or anything is asked of another address."""
    with browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-US") as context:
        opened, faults = context.new_page(), []
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        opened.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        yield opened
    assert not faults
