"""How long the dashboard takes to open and search a 10 MB original, in the Chromium on PATH."""

import json
import random
import shutil
from threading import Thread

from playwright.sync_api import sync_playwright
from timing import percentile, print_table, scratch_home, seconds

from refold.server import settings
from refold.server.reports.dashboard.web import Dashboard
from refold.server.service import Service

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def originals():
    chance = random.Random(1)
    lines = (f"INFO request {n} for /orders/{chance.randrange(10**9)} served in 3 ms\n" for n in range(180_000))
    yield "log", "".join(lines)
    yield "minified JSON", json.dumps([{"request": n, "order": chance.randrange(10**9)} for n in range(250_000)])


def visit(browser, address):
    page = browser.new_page()
    steps = [
        lambda: (page.goto(address), page.wait_for_selector(".pane .row")),
        lambda: (page.fill("[type=search]", "174999"), page.wait_for_selector(".current mark")),
        lambda: (page.fill("[type=search]", "e"), page.wait_for_selector(".current mark:text-is('e')")),
    ]
    times = [seconds(step) for step in steps]
    page.close()
    return times


def rows():
    with scratch_home(), sync_playwright() as playwright:
        dashboard = Dashboard(service := Service(settings.load()))
        Thread(target=dashboard.server.run, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        for seq, (name, text) in enumerate(originals(), 1):
            assert service.fold(text, "tool").compressed
            visits = [visit(browser, f"{dashboard.url}#/fold/{seq}") for _ in range(5)]
            yield [name, len(text) / 1e6, *(1000 * percentile(times, 50) for times in zip(*visits, strict=True))]
        dashboard.server.stop()


if __name__ == "__main__":
    print_table(["original", "MB", "open, ms", "search for one line, ms", "search for every line, ms"], rows())
