"""How a view shows a failure: its frames, its diffs, its look-alikes and the step that led to it."""

import re

import pytest
from engine_support import Memory
from lines_support import WORDS, build_log, fold, passing_tests, service_log, spelled_out
from support import fixture

from refold.engine import compress
from refold.engine.document import BadSlice
from refold.engine.parts.slices import Slice, cut

PAIRS = [f"{a}_{b}" for a in WORDS for b in WORDS]


def test_the_frame_that_raised_is_shown_though_it_is_a_librarys():
    frames = [f'  File "/v/site-packages/db/{word}.py", line 9, in run\n    return {word}()' for word in WORDS]
    error = [
        '  File "/v/site-packages/db/pool.py", line 212',
        "    >>>>>>> main",
        "    ^^",
        "SyntaxError: invalid syntax",
    ]
    lines = [*service_log(60), "Traceback (most recent call last):", '  File "job.py", line 3, in <module>', *frames]
    shown = fold([*lines, *error], command="python job.py", exit_code=1).text
    assert "\n".join(error) in spelled_out(shown) and "job.py" in shown and "library frames" in shown


def test_quoted_source_that_looks_like_a_place_stays_with_its_frame():
    frames = ['  File "job.py", line 3, in run', "    wait()", '  File "/v/site-packages/w.py", line 9, in abort']
    lines = [*service_log(60), "Traceback (most recent call last):", *frames, "    sys.exit(1)", "SystemExit: 1"]
    assert "\n".join(lines[-6:]) in fold(lines).text


def test_a_goroutines_frame_comes_with_its_state():
    def goroutine(n, state, function):
        library = ["runtime.gopark(0x0, 0x1)", "\t/usr/local/go/src/runtime/proc.go:398 +0xce"]
        return ["", f"goroutine {n} [{state}]:", *library, f"main.{function}(0x2)", f"\t/app/{function}.go:{n} +0x1d"]

    stacks = [*goroutine(1, "chan receive", "wait"), *goroutine(7, "sync.Mutex.Lock", "drain")]
    shown = fold([*build_log(60), "fatal error: all goroutines are asleep - deadlock!", *stacks], exit_code=2).text
    assert re.search(r"\[chan receive\].*wait.go:1.*\[sync.Mutex.Lock\].*drain.go:7", shown, re.DOTALL)


@pytest.mark.parametrize("heading", ["== packages/{}", "py3{}: commands[0]> pytest -v", "> @shop/{}@1.0.0 test"])
def test_a_failure_stands_under_its_own_heading(heading):
    lines = [line for n in range(9) for line in (heading.format(n), *passing_tests(20, n), "20 passed")]
    lines[5 * 22 + 9 : 5 * 22 + 10] = ["FAILED tests/test_cart.py::test_sum - assert 1 == 2"]
    above = fold(lines, exit_code=1).text.partition("FAILED")[0].split("\n")
    assert [line for line in above if line[:3] == heading[:3]][-1] == heading.format(5)


def test_the_same_failure_keeps_each_of_its_locations():
    def report(word, line):
        test = f"Shop.{word}Tests.Totals"
        frame = f"     at {test}() in /t/{word}.cs:line {line}"
        return [f"  Failed {test} [4 ms]", "  Error Message:", "   Assert.True() Failure", "  Stack Trace:", frame, ""]

    lines = [f"  Passed Shop.Tests.{name} [2 ms]" for name in PAIRS]
    lines += [line for n, word in enumerate(WORDS) for line in report(word, 40 + n)]
    shown = fold([*lines, "Failed!  - Failed: 11, Passed: 121"], command="dotnet test").text
    assert all(re.search(rf"/t/{word}.cs:(line )?{40 + n}", shown) for n, word in enumerate(WORDS))


@pytest.mark.parametrize("status", ["TEST-UNEXPECTED-FAIL", "RESULT_FAIL", "PROCESS-CRASH"])
def test_a_compound_status_is_a_failure(status):
    lines = [f"10:00:00 INFO - TEST-KNOWN-FAIL | dom/{name}.html | {' '.join(name)}" for name in PAIRS]
    lines[40] = f"10:00:00 INFO - {status} | dom/overlay.html | differs"
    assert lines[40] in fold(lines, budget=100).text


def pytest_report(name, file, message, source=("    total = price(cart)",)):
    quoted = [f"    def test_{name}():", *(f"    {line}" for line in source), ">       assert total == 730"]
    return [
        f"{'_' * 9} test_{name} {'_' * 9}",
        "",
        *quoted,
        f"E       {message}",
        "",
        f"{file}:{len(name)}: AssertionError",
    ]


def many_failures():
    failed = [(f"{name}{n}", f"tests/test_{WORDS[n % 4]}.py") for n, name in enumerate(PAIRS * 2)][:212]
    reports = [line for name, file in failed for line in pytest_report(name, file, f"assert {' '.join(name)} == 730")]
    summary = [f"FAILED {file}::test_{name}" for name, file in failed]
    return ["=== FAILURES ===", *reports, "=== short test summary info ===", *summary, "=== 212 failed in 9s ==="]


def test_a_small_failure_keeps_the_source_around_it():
    source = [f"    {word} = load({n})" for n, word in enumerate(WORDS * 2)]
    lines = [*["." * 72 + " [ 50%]"] * 30, *pytest_report("sum", "t.py", "assert 850 == 730", source), "1 failed"]
    result = fold(lines, command="pytest -q", exit_code=1)
    assert result.compressed and all(line in result.text for line in source)


def test_one_cause_with_many_failures_shows_a_few_and_counts_the_rest_by_file():
    result = fold(many_failures(), command="pytest", exit_code=1)
    assert result.tokens_after < 5000 and 3 <= result.text.count("\nE  ") <= 30
    assert re.search(r"… \d+ more failed, by file: (tests/test_\w+\.py \(\d+\),? ?){4}\n", result.text)


@pytest.mark.parametrize("budget", [500, 800, 2000])
def test_under_a_budget_one_failure_is_complete(budget):
    shown = fold(many_failures(), command="pytest", budget=budget).text
    assert re.search(r"_ test_\w+ _+\n(.*\n){0,3}>  +assert total == 730\nE  .*\ntests/\S+:\d+: Assert", shown)
    assert "212 failed" in shown


@pytest.mark.parametrize(
    ("name", "pointer", "first", "inside"),
    [
        ("pytest-failures", "test_exact_kilo_is_not_rounded_up", "_ test_exact_kilo", "850 == 730"),
        (
            "pytest-failures",
            "tests/test_rates.py::test_exact_kilo_is_not_rounded_up",
            "_ test_exact_kilo",
            "rates.py:13",
        ),
        ("jest-colour", "closed depot", "a closed depot has no window", "stops.test.js"),
        ("go-test-plain", "TestQuote/31kg", "--- FAIL: TestQuote/31kg", "want 1740"),
    ],
)
def test_a_pointer_returns_one_failure_whole(name, pointer, first, inside):
    text = fixture(f"test/{name}")
    part = cut(text, "c_1", Slice(pointer=pointer))
    assert part in text and first in part.partition("\n")[0] and inside in part and len(part) < len(text) / 10


@pytest.mark.parametrize(("pointer", "problem"), [("test_", "several failing"), ("test_absent", "no failing test")])
def test_a_pointer_that_names_no_one_test_lists_the_names(pointer, problem):
    with pytest.raises(BadSlice, match=f"{problem}.*test_exact_kilo_is_not_rounded_up"):
        cut(fixture("test/pytest-failures"), "c_1", Slice(pointer=pointer))


def test_the_step_under_way_at_a_crash_is_shown_and_is_no_test():
    steps = [(f"→ page {n} (rows {n * 50}..{n * 50 + 49})", f"  ✓ stored 50 in {n % 7 + 3} ms") for n in range(1, 121)]
    crash = ["RangeError: too many columns", "    at store (/app/copy.js:4:3)", "    at main (/app/copy.js:9:1)"]
    shown = fold([line for step in steps for line in step][:-1] + crash, command="node copy.js", exit_code=1).text
    assert "page 120 (rows 6000..6049)" in shown and "passing test" not in shown and "page 60 " not in shown


def test_a_passing_test_that_warned_is_neither_unfinished_nor_a_failure():
    passed = passing_tests(200)
    tests = [line.split()[0] for line in passed[7:9]]
    warned = [*tests, "  /app/cart.py:12: DeprecationWarning: total() is deprecated", "    total()", ""]
    text = "\n".join([*passed, "=== warnings summary ===", *warned, "=== 200 passed, 1 warning in 1.50s ==="])
    store = Memory()
    first = compress(text, store=store, command="pytest -v", exit_code=0)
    assert "DeprecationWarning" in first.text
    again = compress(text.replace("1.50s", "1.70s"), store=store, command="pytest -v", exit_code=0, since=first.id)
    assert "1 diagnostic unchanged" in again.text and "200 passed" in again.text and "failure" not in again.text


TRACEBACK = ["Traceback (most recent call last):", '  File "/app/copy.py", line 4, in main', "MemoryError: no room"]


def test_the_last_progress_line_before_a_crash_is_shown():
    bars = [f"[{'#' * (n // 20):20}] {n}/400 scan_{n:04}.tif -> out/{n * 7919:x}.png" for n in range(1, 251)]
    shown = fold([*bars, *TRACEBACK], command="python copy.py", exit_code=1).text
    assert " 250/400 " in shown and " 120/400 " not in shown


def test_the_last_step_before_a_crash_is_shown_across_other_lines():
    steps = [f"packed crate {n} of 900, holding {n}" for n in range(1, 301)]
    sweeps = [f"[{n}.5s][info][heap] sweep {n} freed nothing" for n in range(20)]
    shown = fold([*steps, *sweeps, *TRACEBACK], command="python copy.py", exit_code=1).text
    assert "crate 300 of" in shown and "crate 150 of" not in shown


def test_a_place_alone_under_its_message_stays_with_it():
    records = [("W12 The value is never used", f"conf/{name}.yaml:2:3", "") for name in PAIRS[:80]]
    records[41] = ("E30 900 is above the most allowed", "conf/queue.yaml:8:7", "")
    shown = fold([line for record in records for line in record], command="check conf", exit_code=2).text
    assert "E30 900 is above the most allowed\nconf/queue.yaml:8:7" in shown and shown.count("never used") <= 2


def test_an_assertion_with_only_library_frames_keeps_its_place():
    frame = '  File "/usr/lib/python3.11/site-packages/shop/test_cart.py", line 359, in test_sum'
    report = ["FAIL: test_sum (shop.Cart.test_sum)", TRACEBACK[0], frame, "    self.assertEqual(a, b)"]
    passing = [f"test_{name} (shop.Cart.test_{name}) ... ok" for name in PAIRS]
    shown = fold([*passing, "", *report, "AssertionError: 1 != 2", "", "FAILED (failures=1)"], exit_code=1).text
    assert frame in shown


def test_each_diff_in_a_run_keeps_its_own_changes():
    def diff(name, old, new):
        return [f"--- want/{name}", f"+++ got/{name}", "@@ -1,3 +1,3 @@", " header", f"-{old}", f"+{new}", " footer"]

    passing = [f"checking {name} ... ok" for name in PAIRS]
    diffs = [*diff("a.out", "total 10", "total 12"), *passing[:40], *diff("b.out", "total 31", "total 37")]
    shown = fold([*passing, *diffs, *passing[40:80], "2 failed"], command="make check", exit_code=2).text
    assert "-total 10\n+total 12" in shown and "-total 31\n+total 37" in shown and "b.out" in shown


def test_an_error_that_introduces_a_list_keeps_it():
    listed = [f"Missing: {word}@2.{n}.0 from lock file" for n, word in enumerate(WORDS[:6])]
    error = ["error: the lock file is out of date:", "", *listed, ""]
    shown = fold([*build_log(150), *error, *build_log(50, 1)], command="make", exit_code=2).text
    assert all(line in shown for line in listed)


def library_entry(name, source, *said):
    quoted = ["_ " * 20, "", f"    def {name}(self):", *["        raise ValueError('error')"] * 9, f">       {source}"]
    return [*quoted, *said, "", f"../venv/lib/site-packages/orm/{name}.py:40: {'KeyError' * bool(said)}"]


def test_the_library_frame_that_raised_is_shown_without_its_whole_function():
    ours = ["____ test_sum ____", "", "    def test_sum():", ">       load()", "", "tests/test_cart.py:3: "]
    theirs = [*library_entry("outer", "self.inner()"), *library_entry("inner", "rows[key]", "E       KeyError: 'id'")]
    shown = fold([*passing_tests(90), *ours, *theirs, "== 1 failed in 1s =="], command="pytest", exit_code=1).text
    assert "rows[key]" in shown and "orm/inner.py:40" in shown
    assert shown.count("raise ValueError") <= 2


def test_errors_at_setup_are_not_told_again_from_the_summary():
    def report(name):
        return [f"___ ERROR at setup of test_{name} ___", ">   connect()", "E   OSError: closed", "conftest.py:7: "]

    summary = [f"ERROR tests/test_db.py::test_{name} - OSErr{'or'[: n % 3]}..." for n, name in enumerate(PAIRS[:30])]
    reports = [line for name in PAIRS[:30] for line in report(name)]
    lines = [*reports, "=== short test summary info ===", *summary, "== 30 errors in 1s =="]
    shown = fold(lines, command="pytest", exit_code=1).text
    assert shown.count("same message in") == 1 and shown.count("ERROR tests/") < 10


def test_a_flood_of_notes_is_cut():
    source = ["   19 |     out << best;", "      |            ^~~~"]
    notes = [line for name in PAIRS for line in (f"a.cpp:19:12: note: no conversion to {name}", *source)]
    lines = [*build_log(80), "a.cpp:19:9: error: no match for operator<<", *source, *notes]
    assert fold(lines, command="make", exit_code=2).text.count("out << best") <= 30


def test_a_report_that_is_printed_twice_is_not_listed_as_another_failure():
    def report(name, line):
        return [f"✖ {name} (2ms)", "  AssertionError: 1 == 2", f"      at run (/app/cart.test.js:{line}:4)"]

    reports = [*report("sums", 3), *report("rounds", 9)]
    lines = [*(f"✔ {name} (1ms)" for name in PAIRS), *reports, "ℹ fail 2", "failing tests:", *reports]
    shown = fold(lines, command="node --test", exit_code=1).text
    assert shown.count("sums") == 1 and "also failed" not in shown and "2 more tests" not in shown


def test_a_diff_in_a_run_is_not_shown_without_its_change():
    def diff(name):
        return [
            "--- before",
            "+++ after",
            "@@ -1,4 +1,4 @@",
            " {",
            f'  "path": "{name}",',
            "-  absent",
            "+  made",
            " }",
        ]

    lines = [line for name in PAIRS[:30] for line in (*diff(name), f"changed: [{name}]")]
    shown = fold(lines, command="ansible-playbook site.yml --diff", exit_code=0).text
    assert shown.count("--- before") == shown.count("+  made") == 1


def test_jenkins_hidden_notes_go():
    lines = [f"\x1b[8mha:////4Nq{n}AAAA==\x1b[0m[Pipeline] sh" for n in range(3)]
    shown = fold([*lines, *build_log(200), "\x1b[8mha:////4NqAAA=\x1b[0mERROR: script returned exit code 2"]).text
    assert "\nERROR: script returned exit code 2" in shown and "ha:" not in shown


def test_a_crowd_of_failures_shows_one_from_another_file_with_its_values():
    def record(n, name):
        file, value = (
            "dates" if n > 100 else "cart",
            ["    expected: |-", "      'a'", "    actual: |-", f"      {name.replace('_', ' ')}"],
        )
        return [
            f"# sums_{name}",
            f"not ok {n} {name}",
            "  ---",
            *value,
            f"    at: Test.run (test/{file}.js:{n}:4)",
            "  ...",
        ]

    lines = [line for n, name in enumerate(PAIRS) for line in record(n, name)]
    shown = fold([*lines, f"# fail  {len(PAIRS)}"], command="tape", exit_code=1).text
    assert "test/dates.js:101:4" in shown and "|-\n…" not in shown
    assert shown.count("# sums_") <= shown.count("not ok") + 2


def test_a_few_other_places_are_spelled_out():
    errors = [f"src/shop/cart.py:{n}:4: error: Missing positional argument in the call" for n in (12, 40, 77)]
    shown = fold([*build_log(150), *errors], command="make", exit_code=2).text
    assert all(f"src/shop/cart.py:{n}" in shown for n in (12, 40, 77))


def test_a_formatters_diffs_show_each_change_and_list_the_other_files():
    result = fold(fixture("lint/black-diff"), command="black --check --diff .", exit_code=1)
    assert result.tokens_after < 0.4 * result.tokens_before and "holiday.py:1" in result.text
