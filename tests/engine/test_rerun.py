import json
import re

import pytest
from lines_support import service_log
from support import FIXTURES, fixture, refold_here, stdio_client, text_of

from refold.engine import compress


def rerun(store, earlier, later):
    return compress(later, store=store, since=store.put(earlier.encode(), kind="test"))


@pytest.mark.parametrize("runner", ["pytest", "jest"])
@pytest.mark.parametrize("number", [2, 3, 4])
def test_a_rerun_shows_the_change_in_a_shorter_view(store, runner, number):
    change = json.loads((FIXTURES / f"rerun/{runner}-{number}.json").read_bytes())["change"]
    text = fixture(f"rerun/{runner}-{number}")
    result = rerun(store, fixture(f"rerun/{runner}-{number - 1}"), text)
    state = {"new": "new", "gone": "gone"}.get(change["kind"], "changed")
    assert re.search(rf"… 1 failure {state}.*{change['test']}", result.text)
    assert re.search(r"failures unchanged.*fuel_surcharge", result.text) and re.search(r"\d+ failed", result.text)
    assert "fixed" not in result.text and store.get(result.id) == text.encode()
    assert result.tokens_after <= 0.7 * compress(text, store=store).tokens_after


@pytest.mark.parametrize(
    ("runner", "told"),
    [("pytest", r"\S+\.py:\d+ assert \d+ == \d+"), ("jest", r"\S+\.js:\d+ Expected: \d+ Received: \d+")],
)
def test_an_unchanged_failure_can_be_acted_on_without_the_earlier_view(store, runner, told):
    shown = rerun(store, fixture(f"rerun/{runner}-1"), fixture(f"rerun/{runner}-2")).text
    assert re.search(rf"fuel_surcharge \({told}\)", shown)


def test_a_different_asserted_value_is_shown_in_full(store):
    assert "E       assert 1085 == 1185" in rerun(store, fixture("rerun/pytest-3"), fixture("rerun/pytest-4")).text


def test_timings_addresses_line_numbers_and_order_are_not_changes(store):
    def run(order, address, took, line):
        report = (
            'FAIL: test_{0} (T.test_{0})\n  File "t.py", line {1}, in t\nAssertionError: <Cart at 0x7f{2}> != {0}\n\n'
        )
        return "".join(report.format(f"case{n}", line + n, address) for n in order) + f"Ran 20 tests in {took}s\n"

    shown = rerun(store, run(range(20), "00aa10", 0.5, 3), run(reversed(range(20)), "99bc20", 1.7, 9)).text
    assert (
        "20 failures unchanged" in shown
        and "changed:" not in shown
        and "FAIL:" not in shown
        and "Ran 20 tests in 1.7s" in shown
    )


def test_a_new_diagnostic_shows_among_known_ones(store):
    known = "".join(f'pkg/m{n}.py:{n}: error: Name "v{n}" is not defined  [name-defined]\n' for n in range(30))
    new = "pkg/m3.py:9: error: Missing return statement  [return]\n"
    shown = rerun(store, known + "Found 30 errors\n", known + new + "Found 31 errors\n").text
    assert new in shown and "Found 31 errors" in shown and '"v7"' not in shown
    assert "pkg/m7.py:7" in shown


@pytest.mark.parametrize("known", [False, True])
def test_an_unknown_id_or_unlike_output_gives_the_ordinary_view(store, known):
    id = compress("\n".join(service_log(100)), store=store).id if known else "c_000000000000"
    text = fixture("rerun/pytest-2")
    _, note, body = compress(text, store=store, since=id).text.split("\n", 2)
    assert f"not compared with {id}" in note and ("unlike" if known else "unknown") in note
    assert body == compress(text, store=store).text.partition("\n")[2]


@pytest.mark.anyio
async def test_since_works_through_the_tool_and_the_command():
    async with stdio_client("serve") as client:
        first = text_of(await client.call_tool("compress_text", {"text": fixture("rerun/pytest-1")}))
        id = re.search(r"c_\w+", first)[0]
        second = text_of(await client.call_tool("compress_text", {"text": fixture("rerun/pytest-2"), "since": id}))
    assert "1 failure gone" in second
    by_command = refold_here("compress", "--since", id, input=fixture("rerun/pytest-2").encode())
    assert by_command.stdout.decode() == second


def test_failures_with_one_name_are_told_apart_by_their_places(store):
    def run(failing):
        def record(n):
            report = ["  ---", "    actual: |-", f"      {failing.get(n)}", f"    at: f (test/cart.js:{n}:4)"]
            return [f"not ok {n} should be equal", *report] if n in failing else [f"ok {n} should be equal"]

        return "\n".join([*(line for n in range(1, 200) for line in record(n)), f"# fail  {len(failing)}"])

    again = rerun(store, run({10: 1, 20: 2, 30: 3}), run({20: 2, 30: 7, 40: 4})).text
    for state, line in {"gone": 10, "unchanged": 20, "changed": 30, "new": 40}.items():
        assert re.search(rf"… 1 failure {state}\b.*: should be equal \(test/cart.js:{line}\b", again), again
    assert "cart.js:20 actual: |- 2)" in again
