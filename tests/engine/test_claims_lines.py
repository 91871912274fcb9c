"""What a view of line output says of the lines that it hides is true of them."""

import random
import re

import pytest
from engine_support import Memory
from hypothesis import given, settings
from hypothesis import strategies as st
from lines_support import WORDS, fold, passing_tests, service_log, spelled_out
from support import FIXTURES, fixture

from refold.engine import compress, terminal

RUNS = [f"test/{path.stem}" for path in sorted(FIXTURES.glob("test/*.txt"))]
PASSING = passing_tests(60)
OTHERS = [
    "tests/test_cart.py::test_total FAILED [ 9%]",
    "tests/test_cart.py::test_tax SKIPPED (slow) [ 9%]",
    "tests/test_cart.py F..FF [ 12%]",
    "price of the basket: 730",
    "ERROR cannot reach the queue",
]
MESSAGES = ["assert 200 == 404", "assert 200 == 403", "assert '2026-03-01' == '2026-03-02'", "KeyError: 'eu'"]


def gaps(text, shown, noun):
    """For each gap that counts `noun`, its count and its lines that are not blank."""
    lines = terminal.resolve(text).split("\n")
    for count, first, last in re.findall(rf"(?m)^… (\d+) {noun}s?, lines? (\d+)(?:-(\d+))?$", shown):
        yield int(count), [line for line in lines[int(first) - 1 : int(last or first)] if line.strip()]


@given(
    st.lists(st.tuples(st.integers(0, 300), st.sampled_from(OTHERS)), max_size=30), st.sampled_from(["safe", "auto"])
)
@settings(max_examples=40)
def test_a_gap_of_passing_tests_holds_so_many_and_nothing_else(others, level):
    lines = PASSING * 5
    for position, line in others:
        lines.insert(position, line)
    shown = fold(lines, command="pytest -v", level=level).text
    for count, hidden in gaps("\n".join(lines), shown, "passing test"):
        assert len(hidden) == count and set(hidden) <= set(PASSING)


@pytest.mark.parametrize("name", RUNS)
def test_a_real_runs_gaps_count_no_failure_as_a_pass(name):
    text = fixture(name)
    for count, hidden in gaps(text, fold(text, kind="test").text, "passing test"):
        assert count <= len(hidden)
        assert not [line for line in hidden if re.search(r"\b(?:FAIL|FAILED|not ok)\b|[✕✖✗]", line)]


def test_a_servers_ticks_are_no_passing_tests():
    steps = [(f" ✓ Compiled /{word} in {n}ms", f" ✓ Ready for {word}", " ✓ Starting") for n, word in enumerate(WORDS)]
    lines = [line for step in steps for line in (*step, *service_log(9))]
    assert "passing" not in fold(lines, command="npm run dev").text


def report(name, message, line=9, source="code = login()"):
    return [
        f"_________ test_{name} _________",
        "",
        f"    def test_{name}():",
        f"        {source}",
        ">       assert code == 200",
        f"E       {message}",
        "",
        f"tests/test_shop.py:{line}: AssertionError",
    ]


def pytest_run(reports):
    lines = [*PASSING, "=== FAILURES ===", *(line for each in reports for line in each)]
    return "\n".join([*lines, f"=== {len(reports)} failed, 60 passed in 0.31s ===", ""])


@given(st.lists(st.sampled_from(MESSAGES), min_size=8, max_size=40))
@settings(max_examples=30)
def test_tests_with_the_same_message_have_the_one_that_is_shown_above(messages):
    own = {f"test_case{n}": message for n, message in enumerate(messages)}
    shown = fold(pytest_run([report(name[5:], message) for name, message in own.items()]), command="pytest").text
    assert all(message in shown or message.split()[-1] in shown for message in messages)
    for claim in re.finditer(r"… same message in \d+ more tests?: (.*)", shown):
        above = re.findall(r"(?m)^E +(.*)", shown[: claim.start()])[-1]
        assert {own[name] for name in re.findall(r"test_case\d+", claim[1])} == {above}


@given(st.lists(st.sampled_from(["'userId'", "'userID'", "'total'", "'1'", "'2'"]), min_size=60, max_size=90))
@settings(max_examples=30)
def test_places_with_the_same_message_have_the_one_that_is_shown_above(names):
    lines = [f"cart.ts({n},5): error TS2339: Property {name} does not exist." for n, name in enumerate(names)]
    shown = fold(lines, command="tsc", exit_code=2).text
    claims = re.findall(r"Property (\S+) .*\n(?:… other values.*\n)?… same message at \d+ more places?: (.*)", shown)
    assert claims
    for name, places in claims:
        assert {names[int(n)] for n in re.findall(r"\d+", re.sub(r"and \d+ more", "", places))} == {name}


def rerun(earlier, later):
    store = Memory()
    return compress(later, store=store, kind="test", since=store.put(earlier.encode(), kind="test")).text


def test_a_test_that_fails_further_on_is_not_unchanged():
    first, second = report("account", MESSAGES[0], 9), report("account", MESSAGES[0], 12, "code = delete_account()")
    shown = rerun(pytest_run([first]), pytest_run([second]))
    assert "unchanged" not in shown and "delete_account()" in shown and "test_shop.py:12" in shown


@pytest.mark.parametrize(
    "form",
    [
        "\n".join(report("due", "assert '{}' == 'soon'")),
        'FAIL: test_due (t.T.test_due)\n  File "t.py", line 4, in test_due\nAssertionError: {} != soon\n',
        "✖ due (1.2ms)\n  AssertionError: '{}' == 'soon'\n      at run (/app/due.test.js:4:3)",
    ],
    ids=["pytest", "unittest", "node"],
)
@pytest.mark.parametrize(("old", "new"), [("2026-03-01", "2026-03-02"), ("10:15:00", "11:15:00"), ("2.5s", "9.5s")])
def test_an_asserted_date_or_time_that_changed_is_shown(form, old, new):
    shown = rerun(*("\n".join([*PASSING, "", form.format(value), "", "1 failed"]) for value in (old, new)))
    assert new in shown and "unchanged" not in shown


def test_a_changed_value_stands_under_its_own_tests_heading():
    def jest(values):
        reports = [f"  ● cart › {word}\n\n    Expected: 1\n    Received: {value}\n" for word, value in values.items()]
        return "\n".join([*(f"  ✓ sums {n} items" for n in range(90)), *reports, "Tests: 11 failed, 90 passed"])

    before = dict.fromkeys(WORDS, 5)
    above = rerun(jest(before), jest(before | {"cart": 77, "coupon": 88})).partition("Received: 88")[0]
    assert re.findall(r"● cart › (\w+)", above)[-1] == "coupon"


@pytest.mark.parametrize("name", RUNS)
def test_a_rerun_shows_a_change_to_any_line_of_the_ordinary_view(name):
    lines = terminal.resolve(fixture(name)).split("\n")
    shown = set(spelled_out(fold("\n".join(lines), kind="test").text).split("\n"))
    words = {n: re.findall(r"(?<= )[a-z]{4,}\b", line) for n, line in enumerate(lines) if line.rstrip() in shown}
    own = [n for n in words if words[n] and len(lines[n]) < 200 and lines.count(lines[n]) == 1]
    for n in random.Random(name).sample(own, min(len(own), 4)):
        start, word, end = lines[n].rpartition(words[n][-1])
        changed = [*lines[:n], f"{start}{word}qz{end}", *lines[n + 1 :]]
        assert f"{word}qz" in rerun("\n".join(lines), "\n".join(changed)), changed[n]
