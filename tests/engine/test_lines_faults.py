"""Output on which a view once misled its reader or saved little, one kind at a time."""

import json
import re

import pytest
from lines_support import WORDS, build_log, fold, passing_tests, service_log
from support import fixture, refold_here

PAIRS = [f"{a}_{b}" for a in WORDS for b in WORDS]


@pytest.mark.parametrize(
    ("started", "ended"),
    [
        ("      Start {n}: {name}", "{n}/121 Test #{n}: {name} ..........   Passed    0.01 sec"),
        ("=== RUN   Test_{name}", "--- PASS: Test_{name} (0.00s)"),
        ("[ RUN      ] Yard.{name}", "[       OK ] Yard.{name} (0 ms)"),
    ],
)
@pytest.mark.parametrize("hung", [60, 120])
def test_a_test_that_never_ended_is_shown(started, ended, hung):
    forms = [(started,) if n == hung else (started, ended) for n in range(121)]
    lines = [form.format(n=n, name=PAIRS[n]) for n, own in enumerate(forms) for form in own]
    shown = fold(lines, exit_code=124).text
    assert PAIRS[hung] in shown and shown.count("\n") < 12


def test_passing_packages_are_counted_and_the_last_is_shown():
    lines = [f"ok  \tshop/{name}\t0.0{n % 9}1s" for n, name in enumerate(PAIRS)]
    shown = fold(lines, command="go test ./...").text.splitlines()
    own = set(lines).intersection(shown)
    assert lines[-1] in own and len(own) <= 2 and f"… {len(lines) - len(own)} passing suites" in " ".join(shown)


@pytest.mark.parametrize(
    ("form", "good", "bad"),
    [
        ("shard {n} rc={}", "0", "1"),
        ("host 10.0.0.{n}: 4 sent, {} packet loss", "0%", "100%"),
        ("10:00:00 INFO deploy-{n} ready {}", "3/3", "0/3"),
    ],
)
@pytest.mark.parametrize("failures", [3, 30, 90, 170])
def test_each_state_shows_and_a_new_one_is_counted(form, good, bad, failures):
    lines = [form.format(bad if 10 <= n < 10 + failures else good, n=n) for n in range(200)]
    shown = fold(lines, exit_code=0).text.splitlines()
    failed = set(lines[10 : 10 + failures]).intersection(shown)
    passed = set(lines).intersection(shown) - failed
    counted = sum(map(int, re.findall(r"in (\d+) more line", "\n".join(shown))))
    assert failed and passed and len(shown) < 20
    assert len(failed) + counted == (failures if failures < 100 else 200 - len(passed))


def test_the_line_that_names_an_odd_lines_subject_is_shown():
    lines = [line for n in range(200) for line in (f"> PUT /blobs/{n * 37}.bin", "< 201 stored, 4096 bytes")]
    lines[261] = "< 507 refused, 0 bytes"
    assert "> PUT /blobs/4810.bin\n< 507 refused" in fold(lines, exit_code=1).text


def test_the_end_of_a_list_of_problems_is_not_cut_as_a_repeat():
    problems = [f"error: {name} has no licence" for name in PAIRS[:60]]
    shown = fold([*build_log(100), *problems], exit_code=1).text
    assert all(name in shown for name in PAIRS[:60]) and "like earlier" not in shown


@pytest.mark.parametrize(
    ("command", "row"),
    [
        ("go test -v -bench .", "Benchmark_{name}-2 \t 2000\t {n}1.5 ns/op"),
        ("pytest -v --durations=30", "0.{n}3s call     tests/test_a.py::test_{name}"),
        ("pytest -v --cov", "shop/{name}.py      1{n}      {n}    {n}%"),
        ("python -m cProfile a.py", "   1{n}    0.0{n}    0.001    1.{n}0    0.015 a.py:{n}({name})"),
        ("cargo tree", "│   ├── {name} v1.{n}.0"),
        ("mvn dependency:tree", "[INFO] |  +- org.shop:{name}:jar:1.{n}:compile"),
    ],
)
def test_what_the_command_was_run_for_is_kept(command, row):
    rows = [row.format(name=name, n=n + 10) for n, name in enumerate(PAIRS[:30])]
    shown = fold([*passing_tests(200), *rows, "200 passed in 1.2s"], command=command, exit_code=0).text
    assert all(row in shown for row in rows)


def test_an_applied_plan_is_folded_though_it_reads_as_source():
    entry = [
        '  + resource "null_resource" "{}" {{',
        "      + id = (known after apply)",
        "      + tags = {{",
        "        }}",
        "    }}",
    ]
    lines = [
        *(line.format(name) for name in PAIRS for line in entry),
        "Apply complete! Resources: 121 added, 0 changed.",
    ]
    result = fold(lines, command="terraform apply", exit_code=0)
    assert lines[-1] in result.text and result.tokens_after < 0.12 * result.tokens_before


def test_a_hidden_exit_code_changes_nothing():
    text = fixture("test/pytest-failures")
    assert fold(text, command="pytest | tail -600", exit_code=0).text == fold(text, command="pytest", exit_code=1).text


def test_a_browsers_console_folds_to_its_errors():
    lines = [f"[LOG] rendered row {n} in {n % 7}ms @ http://localhost:3000/src/grid.js:41" for n in range(300)]
    errors = [
        "[ERROR] Failed to load resource: the server responded with a status of 500 () @ http://localhost:3000/api:0",
        "TypeError: Cannot read properties of null (reading 'id')",
        "    at select (http://localhost:3000/src/grid.js:88:14)",
        "[WARNING] Each child in a list should have a unique key @ http://localhost:3000/src/row.js:7",
    ]
    lines[120:120] = errors
    shown = fold(lines).text
    assert all(line in shown for line in errors) and shown.count("\n") < 14


@pytest.mark.parametrize("options", [{}, {"level": "safe"}, {"budget": 120}])
def test_a_keep_pattern_shows_its_lines(options):
    lines = passing_tests(300)
    assert lines[150] not in fold(lines, **options).text
    assert lines[150] in fold(lines, keep=(r"PASSED \[ 50%",), **options).text


def test_a_project_sets_keep_and_a_slow_pattern_lets_the_text_through(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "\n".join([*passing_tests(300), "a" * 60 + "!"]).encode()

    def compress(patterns):
        (tmp_path / "refold.toml").write_text(f"keep = {json.dumps(patterns)}")
        return refold_here("compress", input=text)

    assert b"[ 50%]" in compress([r"\[ 50%"]).stdout
    assert compress([r"^(a|aa)+$"]).stdout == text
    for bad in (["("], ["(a{999}){999}"], [7]):
        assert b"keep in" in compress(bad).stderr


def test_inspect_says_why_a_line_is_shown_or_hidden():
    text = fixture("test/pytest-failures")
    line = text[: text.index("E       KeyError")].count("\n") + 1
    shown, hidden, past = (refold_here("inspect", "--why", str(n), input=text.encode()) for n in (line, 50, 9999))
    assert re.search(
        rf"line {line} is shown\nIt reads as: error. It is part of the report that line \d+ opens",
        shown.stdout.decode(),
    )
    assert re.search(r"line 50 is hidden, in the gap: … .*\n.*passed.*\nIt was not scored", hidden.stdout.decode())
    assert past.returncode and b"from 1 to" in past.stderr


def test_a_flood_under_an_alarm_is_not_its_message():
    flood = [f"  * [new tag]  v1.{n}.0 -> v1.{n}.0" for n in range(200)]
    shown = fold([*build_log(50), "error: no such revision", *flood], command="make", exit_code=2).text
    assert "no such revision" in shown and shown.count("[new tag]") <= 6


def test_a_repeated_warning_is_shown_once():
    pairs = [(f"Collecting {word}", f"WARNING: Location 'file:///mirror/{word}/' is ignored") for word in WORDS * 3]
    lines = [*(line for pair in pairs for line in pair), "Successfully installed order-1.0"]
    shown = fold(lines, command="pip install -r all.txt", exit_code=0, level="aggressive").text
    assert all(shown.count(f"/mirror/{word}/") == 1 for word in WORDS) and shown.count("WARNING") < len(WORDS)


def test_thread_ids_do_not_make_log_lines_odd():
    lines = [f"260301 1000{n % 60:02} {19 if n % 9 else 20 + n % 5} INFO disk: removed a block" for n in range(900)]
    assert fold(lines, kind="log").text.count("removed a block") <= 3


def test_a_listed_problem_keeps_the_words_between_its_values():
    problems = [f"error: locked {word}@1.{n}.0 does not satisfy {word}@2.0.0" for n, word in enumerate(PAIRS[:14])]
    shown = fold([*build_log(150), *problems], command="make", exit_code=2).text
    assert all(problem.removeprefix("error: locked ") in shown for problem in problems)


def test_a_prefix_is_found_among_many_tasks():
    steps = ["cache miss", "", "> tsc --noEmit", "", "checked 4 files", "done"]
    lines = [f"@shop/{name}:check: {step}".strip() for name in PAIRS for step in steps]
    lines[303:303] = ["@shop/cart_cart:check: src/a.ts(3,24): error TS2353: no such property"]
    shown = fold(lines, command="turbo run check", exit_code=2, level="aggressive").text
    assert "cart_cart:check: src/a.ts(3,24)" in shown and not re.search(r"(?m):check:(?: \[\+.*)?$", shown)


def test_the_ends_of_tasks_that_passed_are_not_shown_for_being_ends():
    def task(name, last):
        return [f"@shop/{name}:build: {line}" for line in (*(f"step {n} of 9" for n in range(9)), last)]

    passing = [line for name in WORDS[:6] for line in task(name, "all done here")]
    shown = fold(
        [*passing, *task("api", "error: no rule to make all")], command="turbo build", exit_code=1, level="aggressive"
    ).text
    assert "no rule to make all" in shown and shown.count("all done here") <= 2


def test_a_builds_ticks_are_no_passing_tests():
    steps = [line for name in PAIRS for line in (f"building {name}", "✓ 12 modules transformed.", "✓ built in 31ms")]
    assert "passing test" not in fold([*steps, "Found 2 errors."], command="make", exit_code=2).text


def test_routine_lines_that_name_what_an_error_quotes_are_shown():
    lookups = [f"looked for lib/{name}.{ending} and moved on" for name in PAIRS for ending in ("ts", "js")]
    error = f"main.ts(1,19): error TS2307: Cannot find module './lib/{PAIRS[57]}.js'"
    shown = fold([*lookups, error], command="tsc", exit_code=2).text
    assert f"looked for lib/{PAIRS[57]}.ts" in shown and PAIRS[58] not in shown


def test_the_routine_line_about_what_the_command_named_is_shown():
    lines = [f"Conf {name} (1.{n}.0 stable)" for n, name in enumerate(PAIRS)]
    shown = fold(lines, command=f"apt-get install -s {PAIRS[57]}", exit_code=0).text
    assert lines[57] in shown and lines[58] not in shown


def test_an_unknown_systems_job_is_known_by_its_echoed_commands():
    lines = [line for n in range(6) for line in (f"$ make part{n}", *build_log(100, n))]
    assert fold([*lines, "error: no rule to make all"]).kind == "ci"
    assert fold([*lines, "error: no rule to make all"], command="make").kind == "build"


def test_figures_with_long_names_are_not_look_alikes():
    figures = [f" '{name}_count': {100 + n}," for n, name in enumerate(PAIRS[:12])]
    shown = fold([*service_log(200), "Statistics:", *figures, "finished"], command="python crawl.py").text
    assert all(figure in shown for figure in figures)


def test_a_long_list_is_sampled_from_end_to_end():
    files = [f"src/{folder}/{name}.ts" for folder in ("bench", "tests", "next") for name in PAIRS[:70]]
    shown = fold(["Unused files (210)", *files, "1 problem"], command="make lint", exit_code=1).text
    assert all(shown.count(f"src/{folder}/") > 1 for folder in ("bench", "tests", "next"))


@pytest.mark.parametrize("name", ["test/pytest-one-cause", "lint/clippy", "build/cargo-linker"])
def test_padded_lines_keep_their_places(name):
    def places(text):
        return set(re.findall(r"\w+\.(?:py|rs):\d+", fold(text, exit_code=1).text))

    clean = places(fixture(name))
    assert len(clean & places(fixture(name).replace("\n", "   \n"))) >= 0.8 * len(clean) > 0
