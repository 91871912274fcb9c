import pytest
from lines_support import fold, passing_tests, service_log
from support import fixture

from refold.engine import compress, tokens


def test_lossless_writes_exact_repeats_and_cycles_once():
    lines = [
        "start",
        *["waiting for the database to accept connections"] * 50,
        *["ping sent", "", "pong heard"] * 40,
        "end",
    ]
    result = fold(lines, level="lossless", command="make")
    assert (result.omitted, result.lossless) == (False, 1)
    assert result.text.split("\n")[1:] == [
        *lines[:2],
        "… the line above, 49 more times",
        *lines[51:54],
        "… the 3 lines above, 39 more times",
        "end",
        "",
    ]


def test_lossless_reverts_when_the_text_imitates_its_mark(store):
    text = "waiting for the database to accept connections\n" * 80 + "x\n… the line above, 3 more times\n"
    result = compress(text, store=store, level="lossless", command="make")
    assert (result.text, result.reverted) == (text, 1)


def test_safe_keeps_ends_alarms_neighbours_payloads_and_distinct_lines():
    lines = service_log(300)
    lines[100:103] = ["WARNING pool nearly empty", "    in use: 19", "    limit: 20"]
    lines[200] = "cache warmed"
    lines[250] = lines[250].replace("status=200", "status=500")
    shown = fold(lines, level="safe").text.split("\n")
    assert all(lines[n] in shown for n in [*range(5), *range(98, 105), 200, 250, *range(295, 300)])
    assert len(shown) < 45


def test_safe_keeps_every_repeat_of_an_error():
    lines = [line for n in range(10) for line in (*service_log(30, n), "ERROR cannot reach the queue")]
    assert fold(lines, level="safe").text.count("ERROR cannot reach the queue") == 10


def test_safe_folds_a_cycle_and_passing_tests_between_samples():
    cycle = [f"{step} batch {n}" for n in range(100) for step in ("read", "sent", "acked")]
    tests = passing_tests(100)
    shown = fold(["begin"] * 5 + cycle + tests + ["finish"] * 5, level="safe").text
    assert "acked batch 0\n… lines 9-302\nread batch 99" in shown
    assert f"{tests[0]}\n… 98 passing tests, lines 307-404\n{tests[-1]}" in shown


@pytest.mark.parametrize("level", ["lossless", "safe", "aggressive"])
@pytest.mark.parametrize("budget", [60, 150, 400])
def test_a_budget_is_a_hard_cap_at_every_level(level, budget):
    result = fold(fixture("test/pytest-failures"), level=level, budget=budget)
    assert result.compressed and tokens.count(result.text) <= budget
    if budget > 60:
        assert "3 failed" in result.text


def test_a_budget_counts_the_errors_that_it_cuts():
    lines = [f"error: {a} cannot follow {b}" for a in "pqrstuvwxyz" for b in ("one", "two or three")]
    shown = fold([f"{line} in step {'x' * n}" for n, line in enumerate(lines)] * 1, budget=120, min_tokens=0).text
    cut = len(lines) - shown.count("\nerror: ")
    assert f"… the budget cut {cut} more lines, {cut} with an error or a failure" in shown


def test_a_clients_character_limit_is_met():
    result = fold(fixture("test/pytest-failures"), level="safe", max_chars=1500)
    assert len(result.text) <= 1500 and "3 failed" in result.text


def test_a_budget_holds_when_the_dense_form_is_reverted():
    lines = [*service_log(100), "… the line above, 9 more times"]
    assert tokens.count(fold(lines, level="lossless", budget=200).text) <= 200


def test_a_budget_that_the_original_meets_cuts_nothing():
    text = "\n".join(service_log(30)) + "\n"
    assert fold(text, level="lossless", budget=tokens.count(text) + 1).text == text
