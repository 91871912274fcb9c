"""What a view shows whatever the score says, and how it groups failures by their cause."""

import re

import pytest
from lines_support import WORDS, build_log, fold, passing_tests, service_log, spelled_out

PAIRS = [f"{a}_{b}" for a in WORDS for b in WORDS]


def snapshot(name, *changes):
    same = [f'      "{word}": "{name}",' for word in WORDS[:4]]
    head = [
        f" FAIL  src/{name}.test.ts > renders",
        f"Error: Snapshot `{name} 1` mismatched",
        "",
        "- Expected",
        "+ Received",
    ]
    return [*head, "", *same, *changes, *same, "", f" ❯ src/{name}.test.ts:15:18", ""]


def reworded(name):
    return [
        f'{sign}     "message": "expected {name}, {verb} number",' for sign, verb in (("-", "received"), ("+", "got"))
    ]


def test_one_edit_is_shown_once_and_a_second_cause_among_it_is_shown_too():
    reports = [snapshot(name, *reworded(name)) for name in PAIRS[:49]]
    reports[30] = snapshot(PAIRS[30], *reworded(PAIRS[30]), '      "path": [', "-       0,", "+       1,")
    lines = [*(line for report in reports for line in report), "      Tests  49 failed | 594 passed (643)"]
    result = fold(lines, command="vitest run", exit_code=1)
    assert "-       0,\n+       1," in result.text and PAIRS[30] in result.text
    assert "same change of words in" in result.text and result.text.count(", got number") <= 4
    assert result.tokens_after < 1200


@pytest.mark.parametrize("path", ["src/cart_wallet.py", "/app/src/cart_wallet.py", "src\\cart_wallet.py"])
def test_a_diagnostic_in_the_file_just_edited_is_shown_in_full(path):
    lines = [f"src/{name}.py:{n}:1: error: Function is missing a type annotation" for name in PAIRS for n in (4, 19)]
    edited = "\nsrc/cart_wallet.py:19:1: error: Function is missing"
    assert edited not in fold(lines, command="mypy", exit_code=1).text
    assert edited in fold(lines, command="mypy", exit_code=1, focus=(path,)).text


def test_a_run_that_was_cut_off_shows_its_rows_of_failures():
    lines = [f"tests/test_{name}.py {'.' * 40} [{n // 2:3}%]" for n, name in enumerate(PAIRS)]
    lines[40] = lines[40].replace("....", "FFFF", 1)
    shown = fold(lines, command="pytest").text
    assert lines[40] in shown and lines[-1] in shown and "passing" not in shown


def test_a_log_that_ends_in_a_test_shows_its_last_line():
    lines = [*passing_tests(200), "tests/test_cart.py::test_waits_for_the_queue"]
    assert fold(lines, command="pytest -v").text.endswith(f"\n{lines[-1]}\n")


def test_a_failing_task_stands_under_its_own_heading():
    lines = [line for name in PAIRS for line in (f"TASK [Set up {name}] {'*' * 30}", "ok: [web]", "")]
    lines[181] = 'fatal: [web]: FAILED! => {"msg": "no such unit"}'
    above = fold(lines, command="ansible-playbook site.yml", exit_code=2).text.partition("fatal: ")[0]
    assert re.findall(r"TASK \[Set up (\w+)", above)[-1] == PAIRS[60]


def test_a_few_prints_among_many_passing_tests_are_shown_and_a_flood_is_not():
    def run(prints):
        lines = passing_tests(300)
        lines[100:100] = prints
        return fold([*lines, "300 passed in 1.2s"], command="pytest -v -s", exit_code=0).text

    prints = [f"quote for {name}: {n * 7}" for n, name in enumerate(PAIRS * 9)]
    assert set(prints[:20]) < set(run(prints[:20]).split("\n"))
    assert run(prints).count("quote for") < 30


def test_an_empty_last_suite_does_not_stand_for_the_run():
    ends = [f"test result: ok. {count} passed; 0 failed" for count in (121, 0)]
    lines = [*(f"test {name} ... ok" for name in PAIRS), ends[0], *build_log(60), ends[1]]
    assert ends[0] in fold(lines, command="cargo test", exit_code=0).text


def test_a_request_that_failed_is_shown_though_no_other_line_is_like_it():
    lines = [f"loaded the texts for {name} from the bundle of {name[::-1]}" for name in PAIRS]
    lines[70] = " GET /api/articles?page=1 404 in 52ms"
    assert lines[70] in fold(lines, command="npm run dev").text


def test_a_job_that_passed_ends_with_its_last_step_and_not_its_tidying():
    tidying = ["Post job cleanup.", *(f"removing the settings for {name}" for name in PAIRS)]
    step = ["##[group]Run make docs", "##[endgroup]", *build_log(200), "the site is in public/"]
    shown = fold([*step, *tidying]).text
    assert step[-1] in shown and "removing the settings" not in shown


@pytest.mark.parametrize("start", ["/home/runner", "/srv/(shop)", "/srv/[id]", "C:\\Users\\Caf├⌐"])
def test_a_long_folder_is_stated_once_and_the_paths_read_back(start):
    folder = f"{start}/work/shipping-service/shipping-service/src"
    errors = [f"{folder}/{word}.c:{n}:1: error: the {word} has no {WORDS[n - 1]}" for n, word in enumerate(WORDS[:6])]
    shown = fold([*service_log(60), *errors], command="make", exit_code=2).text
    assert shown.count(folder) == 1 and set(errors) < set(spelled_out(shown).split("\n"))


def test_a_row_that_starts_with_its_line_number_stands_under_its_file():
    def table(name, said):
        return [
            " ------ ------",
            f"  Line   src/{name}.php",
            " ------ ------",
            f"  18     {said}",
            " ------ ------",
            "",
        ]

    tables = [table(name, "Negated boolean expression is always false.") for name in PAIRS]
    tables[70] = table(PAIRS[70], "Class Shop\\Basket not found.")
    lines = [*(line for each in tables for line in each), " [ERROR] Found 121 errors"]
    above = fold(lines, command="phpstan analyse", exit_code=1).text.partition("Basket not found")[0]
    assert re.findall(r"(?m)^  Line   src/(\w+)", above)[-1] == PAIRS[70]


def test_a_small_run_loses_its_passing_tests_and_suites_but_no_other_line():
    tests = [line for name in PAIRS[:15] for line in (f"=== RUN   Test_{name}", f"--- PASS: Test_{name} (0.00s)")]
    suites = [f"ok  \tshop/{name}\t0.012s" for name in PAIRS[:15]]
    others = ["connected to the scratch database", "=== RUN   Test_hangs", "signal: killed"]
    shown = fold([others[0], *tests, *suites, *others[1:]], command="go test -v ./...", exit_code=1).text
    assert [line for line in shown.splitlines()[1:] if line[0] != "…"] == others
