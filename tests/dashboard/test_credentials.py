"""Both panes of a fold come from one masked text."""

import json

import pytest
from ledger_support import service_with
from playwright.sync_api import expect
from secrets_support import RUN, SECRET, made_up

RECORDS = [{f"field{k}": n * k for k in range(20)} | {"token": f"{SECRET}&{n}"} for n in range(30)]
TEXTS = {
    "after a reset": RUN.replace("token=", "token=\x1b(B\x1b[m"),
    "escaped": json.dumps(RECORDS, indent=1).replace("&", "\\u0026"),
    "cut": RUN.replace(SECRET, f"{SECRET}{made_up(3000)}{SECRET}"),
    "repeated": RUN.replace(f"token={SECRET}", f"password={SECRET[:7]} and {SECRET[:7]} again"),
}


def check(page, url):
    page.goto(f"{url}#/fold/1")
    expect(page.get_by_role("region", name="View")).to_contain_text("[masked]", timeout=20_000)
    expect(page.get_by_text("made again from the masked original")).to_be_visible()
    original = page.request.get(f"{url}api/original?seq=1").text()
    assert "[masked]" in original
    assert SECRET[:7] not in original + page.content() + page.request.get(f"{url}api/fold?seq=1").text()


@pytest.mark.parametrize("name", TEXTS)
def test_neither_pane_shows_what_the_agent_saw(page, url, name):
    service = service_with()
    assert SECRET[:7] in service.fold(TEXTS[name], "run").text
    service.flush()
    check(page, url)


@pytest.mark.databases("postgres")
def test_a_teammate_sees_a_view_of_the_masked_copy(page, url, store, tmp_path):
    service = service_with()
    service.store.home = tmp_path  # another machine's
    assert SECRET in service.fold(RUN, "run").text
    service.flush()
    check(page, url)
