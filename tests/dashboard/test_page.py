"""The page, in a headless browser."""

import json
import re
import time

import pytest
from ledger_support import HOSTILE, SCRIPT, entry, failing_log, is_inert, printed, service_with, stats
from playwright.sync_api import expect
from support import FIXTURES, fixture

from refold.engine import Options
from refold.engine.parts.slices import Slice
from refold.store import ledger
from refold.store.board import Board
from refold.store.ledger import DAY, HOUR

expect.set_options(timeout=20_000)

# The contrast of the text of each element against the background behind it, as WCAG defines it.
LOWEST_CONTRAST = r"""() => {
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const light = (colour) => channels(colour).slice(0, 3).map((c) => c / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return channels(colour)[3] === 0 ? behind(node.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body *")]
    .filter((node) => node.checkVisibility() && [...node.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
    .map((node) => light(getComputedStyle(node).color) / light(behind(node)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def pane(page, name):
    return page.get_by_role("region", name=name)


def current(page):
    return pane(page, "Original").locator(".current")


def move(page, place):
    """Within the page. In Firefox, `goto` would wait for a load that never comes."""
    page.evaluate("place => { location.hash = place }", place)


def open_fold(page, url, text, **options):
    result = service_with().fold(text, "run", Options(**{"command": "pytest"} | options))
    assert result.compressed, result.detail
    page.goto(f"{url}#/fold/1")
    expect(pane(page, "View")).to_be_visible()
    return result


def test_the_empty_state_says_what_to_do_and_gives_way_to_the_first_fold(page, url):
    page.clock.install()
    page.goto(url)
    expect(page.get_by_text("refold run -- pytest")).to_be_visible()
    service_with().fold("ok", "run")
    page.clock.fast_forward(5000)
    expect(page.get_by_text("Too short to be worth folding")).to_be_visible()
    expect(page.get_by_text("refold run -- pytest")).to_be_visible()
    for command, code in (("pytest", 1), ("tox", 0)):
        service_with().fold(failing_log(), "run", Options(command=command, exit_code=code))
    page.clock.fast_forward(5000)
    expect(page.get_by_role("row", name="pytest")).to_contain_text("failed, exit 1")
    expect(page.get_by_role("row", name="tox")).not_to_contain_text("failed")


@pytest.mark.databases
def test_charts_show_net_savings_and_losses(page, url, store):
    now = time.time_ns() // 1_000_000
    earlier = [entry(moment=now - 2 * DAY, source="hook", before=5100, after=100), entry(moment=now - 20 * DAY)]
    ledger.append(store.db, [*earlier, entry(project="other", source="wrap", before=1, after=1)])
    service = service_with()
    result = service.fold(failing_log(), "run")
    service.expand(result.id, Slice())
    service.flush()
    page.goto(url)
    net = page.locator(".net strong")
    expect(net).to_have_text(f"{5000 - result.tokens_after:,}")
    expect(page.locator("[data-by=source] li")).to_have_text(["hook5,000", "wrap0", f"run-{result.tokens_after}"])
    gain, loss = (bar.bounding_box() for bar in page.locator(".column .bar").all())
    assert gain["height"] / loss["height"] == pytest.approx(5000 / result.tokens_after, rel=0.05)
    assert gain["y"] + gain["height"] == pytest.approx(loss["y"], abs=1)
    page.get_by_label("Period").select_option("all")
    expect(net).to_have_text(f"{5009 - result.tokens_after:,}")
    page.get_by_label("Project").select_option("p")
    expect(net).to_have_text("5,009")
    move(page, "#/board")
    page.reload()
    page.get_by_role("link", name="Savings").click()
    expect(net).to_have_text("5,009")
    expect(page.get_by_label("Period")).to_have_value("all")


@pytest.mark.databases
def test_back_and_forward_keep_the_figures_with_their_project_and_period(page, url, store, dashboard):
    old = time.time_ns() // 1_000_000 - 20 * DAY
    ledger.append(store.db, [entry(), entry(before=101, moment=old), entry(project="other", before=1001)])
    page.goto(url)
    net, project, period = page.locator(".net strong"), page.get_by_label("Project"), page.get_by_label("Period")
    project.select_option("p")
    page.get_by_role("link", name="Board").click()
    page.get_by_role("link", name="Savings").click()
    period.select_option("all")
    expect(net).to_have_text("109")
    for steps, *shown in [(-1, "p", "7d", "9"), (-3, "", "7d", "1,009"), (4, "p", "all", "109")]:
        page.evaluate("steps => history.go(steps)", steps)
        expect(net).to_have_text(shown[2])
        assert [project.input_value(), period.input_value()] == shown[:2]
    dashboard.kill()
    dashboard.wait()
    project.select_option("other")
    expect(page.get_by_role("alert")).to_contain_text("has stopped")
    expect(page.locator("main")).to_be_empty()


def test_large_figures_fit_at_any_width(page, url, store):
    ledger.append(store.db, [entry(before=12_345_678_901, after=1_234_567_890, original="c_1", view="a view\n")])
    page.goto(url)
    expect(page.locator(".net strong")).to_have_text("11,111,111,011")
    for width in (380, 600, 760, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        boxes = page.locator("html, .card, .lists .scroller")
        assert not boxes.evaluate_all("all => all.filter(n => n.scrollWidth > n.clientWidth).map(n => n.innerText)")


@pytest.mark.databases
def test_a_period_is_the_same_as_that_of_stats(page, url, store):
    edge = time.time_ns() // 1_000_000 - 7 * DAY
    ledger.append(store.db, [entry(moment=edge + n * HOUR // 4, before=10**m + 1) for m, n in enumerate((-1, 1, 200))])
    page.goto(url)
    expect(page.locator(".net strong")).to_have_text("110")
    assert stats("--since", "7d")["net_tokens"] == 110
    page.get_by_text("Figures").click()
    assert sum(map(int, page.locator("details td:last-child").all_text_contents())) == 110


def test_the_page_says_when_its_figures_are_not_live(page, url, store, dashboard):
    ledger.append(store.db, [entry(original=f"c_{n}", view="a view\n") for n in range(60)])
    page.clock.install()
    page.goto(url)
    net, paused = page.locator(".net strong"), page.get_by_text("Updates are paused")
    net.select_text()
    ledger.append(store.db, [entry()])
    page.clock.fast_forward(5000)
    expect(paused).to_be_in_viewport()
    expect(net).to_have_text("540")
    page.evaluate("getSelection().removeAllRanges()")
    expect(paused).to_be_hidden()
    page.clock.fast_forward(5000)
    expect(net).to_have_text("549")

    page.get_by_role("link", name="c_0").scroll_into_view_if_needed()
    dashboard.kill()
    dashboard.wait()
    page.clock.fast_forward(5000)
    expect(page.get_by_role("alert")).to_contain_text(re.compile("has stopped.*What is shown is from"))
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(net).not_to_be_in_viewport()


@pytest.mark.databases
def test_the_marked_lines_are_those_that_the_view_left_out(page, url):
    log = failing_log(200)
    result = open_fold(page, url, log.replace("\n", "\r\n"))
    assert pane(page, "View").locator(".row").all_text_contents() == result.text.splitlines()
    assert pane(page, "Original").locator(".row").all_text_contents() == log.splitlines()
    unmarked = pane(page, "Original").locator(".row:not(.folded)").all_text_contents()
    assert "E   AssertionError: expected 41, got 42" in unmarked
    assert unmarked == [line for line in log.splitlines() if line in result.text]


def test_everything_can_be_done_by_keyboard(page, url):
    result = service_with().fold(failing_log(2000), "run", Options(command="pytest"))
    page.goto(url)
    link, press = page.get_by_role("link", name="pytest"), page.keyboard.press

    def tab_to(target):
        expect(target).to_be_attached()
        for _ in range(15):
            press("Tab")
            if target.evaluate("node => node === document.activeElement"):
                return
        pytest.fail("Tab does not reach it")

    tab_to(link)
    press("Enter")
    tab_to(pane(page, "Original"))
    press("End")
    expect(pane(page, "Original").get_by_text("1 failed, 2000 passed")).to_be_in_viewport()
    tab_to(pane(page, "View").get_by_role("button").last)
    press("Enter")
    expect(current(page)).to_have_attribute("data-line", re.findall(r", lines? (\d+)", result.text)[-1])
    press("/")
    page.keyboard.type("TOTAL[150")
    expect(page.get_by_role("status")).to_have_text("1 of 11, 11 in folded lines")
    press("Enter")
    expect(current(page)).to_contain_text("test_total[1500]")
    expect(current(page).locator("mark")).to_be_in_viewport()
    press("Shift+Enter")
    press("Shift+Enter")
    expect(current(page)).to_contain_text("test_total[1509]")
    press("Tab")
    press("Escape")
    expect(link).to_be_focused()


def test_search_can_keep_to_the_folded_lines(page, url):
    open_fold(page, url, failing_log())
    page.get_by_role("searchbox").fill("AssertionError")
    expect(page.get_by_role("status")).to_have_text("1 of 1")
    page.get_by_label("Folded lines only").check()
    expect(page.get_by_role("status")).to_have_text("No match")


@pytest.mark.databases
def test_search_counts_every_match_and_brings_each_into_sight_in_a_narrow_window(page, url):
    page.set_viewport_size({"width": 380, "height": 600})
    records = [{"request": n, "status": "served"} for n in range(1500)]
    open_fold(page, url, json.dumps(records), command=None, kind="json", budget=300)
    page.get_by_role("searchbox").fill("request")
    for number in range(1, 15):
        expect(page.get_by_role("status")).to_contain_text(f"{number} of 1,500,")
        expect(current(page).locator("mark.here")).to_be_in_viewport(ratio=0.99)
        after = current(page).locator("mark.here").evaluate("node => node.nextSibling.textContent")
        assert after.startswith(f'": {number - 1},')
        page.keyboard.press("Enter")


def test_scrolling_passes_every_line_in_order(page, url):
    open_fold(page, url, failing_log(900))
    tops = pane(page, "Original").evaluate("""async (node) => {
      const tops = [];
      for (const step of [...Array(25).fill(720), ...Array(25).fill(-720)]) {
        node.scrollBy(0, step);
        for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
        tops.push(Number([...node.children].find((row) => row.offsetTop >= node.scrollTop).dataset.line));
      }
      return tops;
    }""")
    assert tops[:20] == list(range(41, 802, 40))
    assert (max(tops) > 860, tops[-1]) == (True, 1)


def test_the_scrollbar_spans_the_whole_original(page, url):
    open_fold(page, url, failing_log(5000))
    for share, line in [(0.5, 2500), (1, 5003), (0.1, 500), (0, 1)]:
        pane(page, "Original").evaluate("(n, share) => n.scrollTo(0, share * (n.scrollHeight - n.clientHeight))", share)
        expect(pane(page, "Original").locator(f'[data-line="{line + 10 * (0 < share < 1)}"]')).to_be_in_viewport()


@pytest.mark.parametrize(
    ("name", "words", "is_folded"),
    [
        ("json/structlog-crash", "4100", True),
        ("json/structlog-crash", "no tariff", False),
        ("diff/mixed", "pallet_rate = 999", False),
        ("test/jest-colour", "FAIL  test/", False),
    ],
)
def test_search_knows_what_the_view_showed(page, url, name, words, is_folded):
    open_fold(page, url, fixture(name), command=json.loads((FIXTURES / f"{name}.json").read_bytes())["command"])
    pane(page, "View").get_by_role("button").first.click()
    page.get_by_role("searchbox").fill(words)
    expect(current(page).locator("mark").first).to_have_text(words, ignore_case=True)
    page.get_by_label("Folded lines only").check()
    expect(page.get_by_role("status")).to_have_text(re.compile("^1 of" if is_folded else "No match"))


def test_gaps_on_one_line_lead_each_to_its_own_place_past_masks_and_emoji(page, url):
    login = {"password": "hunter2-" * 8, "mood": "😀" * 50 + "\udcff"} | {f"k{n}": n for n in range(20)}
    text = json.dumps(login | {f"the {name}": f"{name} " * 1000 for name in ("ash", "elm", "oak")}, ensure_ascii=False)
    open_fold(page, url, text, command=None, kind="json", budget=600)
    gaps = pane(page, "View").get_by_role("button")
    for name in ("oak", "ash", "elm"):
        gaps.filter(has_text=f"/the {name}").first.click()
        expect(current(page).locator(".omitted").last).to_have_text(re.compile(f"^[ {name}]+$"))
    assert "hunter2" not in page.locator("main").text_content()
    omitted = "".join(pane(page, "Original").locator(".omitted").all_text_contents())
    counts = re.findall(r"(\d+) more characters", pane(page, "View").text_content())
    assert (len(omitted), set(omitted)) == (sum(map(int, counts)), set("ash elm oak"))


def test_a_line_that_was_cut_is_marked_in_part(page, url):
    open_fold(page, url, failing_log(4, " ".join(f"cell{n}" for n in range(3000))))
    expect(page.get_by_text(re.compile(r"\d+% folded"))).to_be_visible()
    for words, status in [("cell1500", "1 of 1, 1 in folded lines"), ("cell2999", "1 of 1")]:
        page.get_by_role("searchbox").fill(words)
        expect(page.get_by_role("status")).to_have_text(status)


@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_10_mb_original_is_searched_whole_and_drawn_in_part(page, url, store, separator):
    text = separator.join(f"request {number:07} served from the cache in 3 ms ....." for number in range(200_000))
    assert len(text) > 10_000_000
    ledger.append(store.db, [entry(original=store.put(text.encode(), kind="log"), view="… all, lines 1-200000\n")])
    page.goto(f"{url}#/fold/1")
    expect(page.get_by_text("which parts were folded is unknown")).to_be_visible()  # as for a fold of the first release
    page.get_by_role("searchbox").fill("request 0199321")
    expect(current(page).locator("mark")).to_have_text("request 0199321")
    expect(current(page).locator("mark")).to_be_in_viewport()
    assert page.evaluate("document.querySelectorAll('*').length < 2000 && document.body.textContent.length < 400000")


@pytest.mark.databases
def test_stored_text_stays_text(page, url):
    def assert_inert():
        expect(page.locator("main")).to_contain_text(SCRIPT)
        assert is_inert(page.locator("body").text_content())
        assert page.locator("main script, main img, header script").count() == 0
        assert page.title() != "ran"

    log = failing_log(50, HOSTILE)
    ledger_service = service_with(group=SCRIPT, project=SCRIPT)
    ledger_service.fold(log, "run", Options(command="pytest"))
    ledger_service.record("run", kind=HOSTILE, command="x", before=9, after=1)
    ledger_service.record("run", reason=HOSTILE)
    for arguments in (["goal", HOSTILE], ["post", log], ["post", HOSTILE], ["add", SCRIPT, "--detail", HOSTILE]):
        printed("board", *arguments)
    assert is_inert(shown := printed("board", "--full")) and SCRIPT in shown
    page.goto(url)
    for place, sign in [("#/", ".tiles"), ("#/board", "text=Tasks"), ("#/fold/1", ".pane")]:
        move(page, place)
        expect(page.locator(sign).first).to_be_visible()
        assert_inert()
    expect(pane(page, "Original")).to_contain_text(f"{SCRIPT}␛]0;retitled␇␛[2J")
    page.get_by_role("searchbox").fill("<script>")
    expect(current(page).locator("mark")).to_have_text("<script>")
    assert_inert()


@pytest.mark.databases
def test_the_board_is_live(page, url):
    page.goto(f"{url}#/board")
    expect(page.get_by_text("This board is empty")).to_be_visible()
    printed("board", "add", "Fix the refund")
    task = page.get_by_role("row", name="Fix the refund")
    expect(task).to_contain_text("open")
    printed("board", "update", "1", "--status", "done")
    expect(task).to_contain_text("done")


def test_a_project_with_only_a_board_is_offered_and_is_legible_in_a_narrow_window(page, url):
    agent = "an-agent-with-a-rather-long-name"
    board = Board(service_with().store.db, "elsewhere", "", "", 600)
    board.post(agent, "The refund is rounded before the tax is added, so the total is off by one cent. " * 3)
    page.goto(f"{url}#/board")
    page.get_by_label("Project").select_option("elsewhere")
    for width in (360, 700, 920):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.get_by_text("The refund is rounded").bounding_box()["width"] > 250
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.databases
def test_an_original_that_has_gone_is_explained_beside_its_view(page, url, store):
    ledger.append(store.db, [entry(original="c_000000000000", view="the view\n")])
    page.goto(f"{url}#/fold/1")
    expect(page.get_by_text("unknown id c_000000000000")).to_be_visible()
    expect(pane(page, "View")).to_have_text("the view")
    move(page, "#/fold/2")
    expect(page.get_by_role("alert")).to_contain_text("not kept")


def test_light_and_dark_differ_and_both_are_legible(page, url, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot set Firefox's colour scheme")
    service_with().fold(failing_log(), "run")
    backgrounds = set()
    page.goto(url)
    for place, sign in [("#/", ".tiles"), ("#/fold/1", ".gap")]:
        move(page, place)
        expect(page.locator(sign).first).to_be_visible()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    assert len(backgrounds) == 2
