"""What an aggressive view keeps and folds, one kind of evidence at a time."""

import random
import re

import pytest
from lines_support import WORDS, build_log, fold, passing_tests, service_log
from support import fixture

from refold.engine.formats.lines.read import shapes


def traceback(error, line=7):
    library = [
        f'  File "/venv/lib/site-packages/web/layer{n}.py", line 9, in call\n    return next_layer()' for n in range(9)
    ]
    ours = [f'  File "shop/prices.py", line {line}, in convert', "    return rates[currency]"]
    return ["Traceback (most recent call last):", *library, *ours, error]


def test_passing_tests_fold_even_when_named_for_errors():
    lines = [f"test handles_error_and_failure_{word}_{n} ... ok" for word in WORDS for n in range(9)]
    shown = fold([*lines, "test result: ok. 99 passed; 0 failed"]).text
    assert shown.split("\n")[1:] == ["… 99 passing tests, lines 1-99", "test result: ok. 99 passed; 0 failed", ""]


def test_a_tap_record_goes_with_its_test():
    def record(n, result, extra=()):
        return [f"# Subtest: case {n}", f"{result} {n} - case {n}", "  ---", "  duration_ms: 0.4", *extra, "  ..."]

    lines = [line for n in range(1, 60) for line in record(n, "ok")] + record(60, "not ok", ["  actual: 41"])
    shown = fold([*lines, "# fail 1"]).text
    assert "59 passing tests" in shown and "not ok 60 - case 60" in shown and "actual: 41" in shown


def test_a_result_on_its_own_line_stays_with_its_test():
    def run(n):
        return [f"test_{n} (shop.Tests.test_{n}) ... ", f"INFO priced basket {n}", "FAIL" if n == 40 else "ok"]

    shown = fold([*(line for n in range(90) for line in run(n)), "FAILED (failures=1)"]).text
    assert "test_40 (shop.Tests.test_40) ...\nINFO priced basket 40\nFAIL\n" in shown and "test_41" not in shown


def test_a_cause_chain_keeps_project_frames_and_folds_library_ones():
    chain = [
        *traceback("KeyError: 'CHF'"),
        "",
        "During handling of the above exception, another exception occurred:",
        "",
    ]
    shown = fold([*service_log(80), *chain, *traceback("PriceError: no rate", 31), *service_log(80)]).text
    for kept in (
        "KeyError: 'CHF'",
        "During handling",
        "PriceError: no rate",
        "line 7,",
        "line 31,",
        "9 library frames",
    ):
        assert kept in shown
    assert shown.count("site-packages") <= 1


def test_the_same_failure_is_shown_once_with_the_tests_it_hit():
    def report(test, value):
        return [f"FAIL: {test} (shop.Tests.{test})", "-" * 70, *traceback(f"AssertionError: {value} != 3"), ""]

    lines = [line for word in WORDS for line in report(f"test_{word}", 2)] + report("test_odd", 5)
    shown = fold([*lines, "FAILED (failures=12)"]).text
    assert shown.count("AssertionError: 2 != 3") == 1 and "AssertionError: 5 != 3" in shown
    assert all(f"test_{word}" in shown for word in WORDS)


def test_look_alike_errors_list_their_places_and_show_the_odd_one():
    lines = [f"src/{word}.ts({n},5): error TS2339: Property 'userId' does not exist." for word in WORDS for n in (4, 9)]
    lines.insert(15, "src/parcel.ts(77,5): error TS2339: Property 'userID' does not exist.")
    shown = fold(lines, command="tsc", level="aggressive").text
    assert shown.count("'userId'") <= 2 and re.search(r"src/parcel.ts\W77.*'userID'", shown)
    assert "same message at 20 more places in src/: order.ts:9; invoice.ts:4, 9;" in shown


FOLDERS = ["app/(shop)/", "/srv/(shop)/(cart)/lib/", "C:\\My Shop\\lib\\", "C:\\Caf├⌐\\lib\\"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_an_unusual_folder_changes_nothing_else_in_a_view(folder):
    def views(folder):
        rows = [f"  {n}:3  error  Unexpected var, use let or const instead  no-var" for n in range(2, 20, 2)]
        headed = [line for word in WORDS for line in (f"{folder}{word}.js", *rows)]
        placed = [f"{folder}{word}.ts({n},3): error TS2304: No name 'x'." for word in WORDS for n in range(2, 20, 2)]
        return [fold(lines, command="npm run lint", exit_code=1).text.partition("\n")[2] for lines in (headed, placed)]

    assert views(folder) == [shown.replace("app/plain/", folder) for shown in views("app/plain/")]


def test_positions_under_a_file_heading_keep_their_file():
    lines = [
        line
        for word in WORDS
        for line in (f"lib/{word}.js", *(f"  {n}:3  error  Unexpected var  no-var" for n in (2, 8, 11)))
    ]
    lines.insert(10, "  5:1  error  'totl' is not defined  no-undef")
    shown = fold(lines, command="eslint .", level="aggressive").text
    assert shown.index("\nlib/refund.js\n") < shown.index("'totl'") and "route.js:2, 8, 11" in shown
    assert "\nlib/route.js\n" not in shown


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("served GET", "served DELETE"),
        ("status=200", "status=503"),
        ("cache=hit", "cache=stale"),
        ("/orders/", "/internal/orders/"),
        (" took=", " took=90"),
        ("served GET", "configuration reloaded by"),
    ],
)
@pytest.mark.parametrize("size", [60, 20_000])
def test_an_odd_line_needs_no_alarm_word(old, new, size):
    lines = service_log(size)
    lines[size * 9 // 10] = odd = lines[size * 9 // 10].replace(old, new)
    result = fold(lines)
    assert odd in result.text and result.text.count("\n") < 12


def test_evidence_survives_where_every_line_differs(monkeypatch):
    monkeypatch.setattr(shapes, "_MANY_SHAPES", 500)
    rng = random.Random(1)
    lines = [f"10:00:00 INFO user {''.join(rng.choices('ghijklmnop', k=9))} signed in" for _ in range(30_000)]
    planted = {20_000: "10:00:00 INFO user mallory signed out", 25_000: "10:00:00 INFO user import has failed"}
    for index, line in planted.items():
        lines[index] = line
    shown = fold(lines).text
    assert all(line in shown for line in planted.values()) and shown.count("\n") < 50


def test_a_logger_that_separates_fields_with_bars_is_not_quoting_source():
    lines = [
        f"2026-03-01 10:00:00.{n:03} | {'CRITICAL' if n == 70 else 'INFO':8} | api:run:{n} - tick" for n in range(200)
    ]
    assert lines[70] in fold(lines, budget=130).text


def test_a_lone_line_of_narration_is_rare():
    lines = build_log(200)
    lines[70] = "Using a stale copy of the index"
    assert lines[70] in fold(lines, command="cargo build").text


def test_a_drifting_level_and_an_outlier_in_other_units_are_shown():
    lines = [f"10:00:00 INFO pool in_use={max(4, n // 4 - 20)} waited={n % 7 + 1}00µs" for n in range(300)]
    lines[100] = lines[100].replace("300µs", "250ms")
    lines[101:140] = [line.replace("00µs", ".1ms") for line in lines[101:140]]
    shown = fold([*lines, "10:00:01 INFO bye"]).text
    assert "in_use=54" in shown and "250ms" in shown


def test_a_long_line_is_bounded_around_its_alarm():
    line = "payload " + "x=1 " * 20_000 + "error: quota exhausted " + "y=2 " * 20_000 + "end"
    shown = fold([*service_log(50), line]).text
    assert "error: quota exhausted" in shown and "characters, line 51]" in shown and len(shown) < 5000


def test_long_twin_values_are_shown_where_they_differ():
    value = " ".join(f"item{n}" for n in range(900))
    pair = [f"    Expected: {value}", f"    Received: {value.replace('item450', 'oddity')}"]
    shown = fold([*passing_tests(30), "  ● lists items", *pair, "1 failed"]).text
    assert "item449 item450" in shown and "item449 oddity" in shown and len(shown) < 3000


def test_redraws_and_colours_are_resolved():
    bar = "".join(f"\r\x1b[32mfetching {n}%\x1b[0m" for n in range(101))
    shown = fold([bar, "error: disk is full\rcleaning 10%\rcleaned up", *build_log(40)], level="lossless").text
    assert "\nfetching 100%\n" in shown and "99%" not in shown and "\x1b" not in shown
    assert "error: disk is full" in shown and "cleaned up" in shown and "10%" not in shown


def test_a_ci_log_loses_its_timestamps_and_echoed_scripts():
    step = ["##[group]Run make", "echo 'error: only an echo'", "##[endgroup]", *build_log(200), ""]
    lines = [
        *step,
        "main.c:3:1: error: expected ';'",
        "##[error]Process completed with exit code 2.",
        "Post job cleanup.",
    ]
    result = fold([f"build\tCompile\t2026-03-01T10:00:{n % 60:02}.1234567Z {line}" for n, line in enumerate(lines)])
    assert result.kind == "ci" and "\nmain.c:3:1: error: expected ';'\n##[error]Process" in result.text
    assert "only an echo" not in result.text and "2026" not in result.text


def test_the_test_that_was_running_at_a_crash_is_shown():
    lines = [line for word in WORDS * 4 for line in (f"=== RUN   Test_{word}", f"--- PASS: Test_{word} (0.00s)")]
    shown = fold([*lines, "=== RUN   Test_resize", "fatal error: stack overflow", "\tmain.go:9 +0x1d"]).text
    assert "=== RUN   Test_resize\nfatal error" in shown


def test_a_failing_step_keeps_its_quiet_lines_in_a_crowded_job():
    rng = random.Random(2)
    noise = [" ".join("".join(rng.choices("ghijklmnop", k=6)) for _ in range(n % 9 + 1)) for n in range(2000)]
    step = ["##[group]Run ./style", "##[endgroup]", "these need reformatting", *build_log(80), "see the guide"]
    lines = [*noise, *step, "##[error]Process completed with exit code 1."]
    shown = fold([f"2026-03-01T10:00:00.1234567Z {line}" for line in lines], command="gh run view --log").text
    assert "./style" in shown and "these need reformatting" in shown and not any(line in shown for line in noise[8::9])


def test_the_place_where_a_client_cut_the_output_is_shown():
    lines = passing_tests(200)
    lines[90] = lines[90].replace("::", "…26280 tokens truncated…")
    assert lines[90] in fold(lines, command="pytest").text


def test_a_service_log_keeps_its_timestamps():
    assert "2026-03-01 10:00:00 INFO" in fold(service_log(100), command="docker logs api").text


def test_a_failing_suite_among_passing_ones_never_reads_as_a_pass():
    lines = [f"Tests run: 9, Failures: {int(n == 7)}, Errors: 0 - in shop.Suite{n}" for n in range(80)]
    assert lines[7] in fold(lines).text


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("PASSED", "\x1b[32mPASSED\x1b[0m"),
        lambda text: text.rstrip("\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_view(saved):
    text = fixture("test/pytest-failures")
    assert fold(saved(text)).text.partition("\n")[2] == fold(text).text.partition("\n")[2]


def test_lines_that_end_in_cr_alone_pass_through_with_the_cause():
    result = fold(fixture("test/pytest-failures").replace("\n", "\r"))
    assert not result.compressed and "carriage return" in result.detail
