import json
import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from json_support import as_lines, fold, indices, orders, shown, similar
from support import FIXTURES, fixture

from refold.engine import tokens
from refold.engine.document import Source
from refold.engine.formats import json as json_format
from refold.engine.formats.table.cells import compact
from refold.engine.options import Use

CAPTURES = sorted(path.stem for path in (FIXTURES / "json").glob("*.txt"))


@pytest.mark.parametrize("hinted", [True, False])
@pytest.mark.parametrize("name", CAPTURES)
def test_captures_keep_their_facts(store, name, hinted):
    label = json.loads((FIXTURES / "json" / f"{name}.json").read_bytes())
    result = fold(store, fixture(f"json/{name}"), command=label["command"] if hinted else None)
    assert result.kind == "json"
    assert result.tokens_after < 0.6 * result.tokens_before
    assert [fact for fact in label["evidence"] if not all(part in result.text for part in fact)] == []


@pytest.mark.parametrize(
    ("count", "options"),
    [(100, {}), (900, {"level": "safe"}), (900, {"level": "lossless"}), (900, {"command": "gh api /orders"})],
)
def test_what_is_not_sampled(store, count, options):
    result = fold(store, orders(count), **options)
    assert not result.omitted
    assert len(shown(result)) == count


def test_many_records_that_are_small_when_dense_stay_whole(store):
    assert not fold(store, [{"number": n, "region": "eu-west-1", "up": True} for n in range(300)]).omitted


def test_nothing_is_omitted_without_a_store():
    assert not fold(None, orders(900)).omitted


def test_a_sample_keeps_the_ends_and_summarises_the_rest(store):
    result = fold(store, {"total": 900, "data": orders(900)})
    kept = indices(result)
    assert {0, 1, 898, 899} <= set(kept)
    assert len(kept) < 12  # a null `error` is no error
    assert f"\nsample: {len(kept)} of 900 records of /data" in result.text
    assert f"\n… {900 - len(kept)} more records, pointer /data/0-899" in result.text
    assert re.search(r'state:str "(paid|shipped)"×4\d\d, "(paid|shipped)"×4\d\d', result.text)
    assert re.search(r"cents:int 10\d\d to [45]\d\d\d", result.text)


@pytest.mark.parametrize(
    "change",
    [
        {"http": {"status": 503}},
        {"ok": False},
        {"error": {"code": "E17"}},
        {"message": "order refused by the bank"},
        {"state": "PaymentFailed"},
        {"steps": [{"exit_code": 3}]},
    ],
)
def test_every_error_is_kept_even_if_errors_are_not_rare(store, change):
    failing = range(5, 600, 5)
    assert set(failing) <= set(indices(fold(store, orders(600, **{f"at_{n}": change for n in failing}))))


@pytest.mark.parametrize(
    "change",
    [
        {"state": "on_hold"},
        {"state": None},
        {"cents": 90_000},
        {"cents": -3},
        {"cents": "n/a"},
        {"cents": float("nan")},
        {"id": "legacy/4471"},
        {"gift": True},
        {"id": ""},
        {"id": orders(9)[8]["id"]},
        {"message": "order 41700000 accepted"},
        {"message": "switched to the standby ledger"},
    ],
)
def test_the_odd_record_is_kept(store, change):
    assert 417 in indices(fold(store, orders(900, at_417=change)))


def test_a_rare_label_among_many_combinations_is_kept(store):
    chance, records = Random(2), orders(900)
    for record in records:
        record["labels"] = chance.sample(["web", "app", "gift", "bulk", "promo", "north", "south"], 4)
    records[417]["labels"][1] = "audit"
    assert 417 in indices(fold(store, records))


def test_hundreds_of_errors_are_shown_by_kind_with_counts(store):
    records = orders(3000)
    for number in range(0, 3000, 4):
        records[number] |= {"ok": False, "message": f"upstream timed out after {number} ms"}
    records[1200]["message"] = "certificate of ledger.internal has lapsed"
    records[2000]["cents"] = 7_000_000
    result = fold(store, records)
    assert {1200, 2000} <= set(indices(result))
    assert len(indices(result)) < 40
    assert '"upstream timed out after 0 ms"×749' in result.text


def test_messages_that_differ_in_a_name_are_one_kind(store):
    chance = Random(3)
    names = ["".join(chance.choices("klmnopqrstuvw", k=6)) for _ in range(70)]
    records = [{"n": n, "message": f"user {chance.choice(names)} logged in" if n % 3 else "tick"} for n in range(1500)]
    records[700]["message"] = "user root logged out"
    kept = indices(fold(store, records))
    assert 700 in kept
    assert len(kept) < 12


def test_the_record_where_a_value_changes_for_good_is_kept(store):
    records = [order | {"version": "1.4.0" if n < 555 else "1.4.1"} for n, order in enumerate(orders(900))]
    assert 555 in indices(fold(store, records))


def test_a_failing_request_keeps_its_other_lines(store):
    steps = ("received", "priced", "answered")
    records = [{"requestId": f"r{n}", "level": "info", "msg": step, "ms": n % 7} for n in range(600) for step in steps]
    records[902]["level"] = "error"
    assert {900, 901, 902} <= set(indices(fold(store, as_lines(records))))


def test_numbers_are_summarised(store):
    numbers = [*range(1, 2001)]
    numbers[700] = 99_000.5
    view = fold(store, {"ms": numbers}).text
    assert "count 2000, min 1, max 99000.5, mean 1049.64975, p50 1001.5, p90 1801.1, p99 1981.01" in view
    assert "99000.5 at #700" in view


def test_strings_keep_their_ends_and_diagnostics(store):
    lines = [f"copied part {n} of the archive" for n in range(1000)]
    lines[400] = "cannot copy part 400: no space left"
    assert indices(fold(store, lines)) == [0, 1, 2, 400, 997, 998, 999]


def test_mixed_and_short_arrays_stay_whole(store):
    result = fold(store, {"mixed": [n if n % 2 else str(n) for n in range(3000)], "short": list(range(11))})
    assert not result.omitted


def test_kept_rows_are_found_at_their_index(store):
    text = json.dumps({"data": orders(900, at_417={"#": "mine", "ok": False})})
    record = next(record for record in shown(fold(store, text)) if record.get("##") == b"417")
    assert record["#"] == "mine"
    assert json.loads(json_format.select(text, "/data/417"))["id"] == record["id"]


@pytest.mark.parametrize("budget", [60, 150, 400, 2000])
@pytest.mark.parametrize("name", ["terraform-plan", "jest", "structlog-crash"])
def test_a_budget_is_met_as_json(store, name, budget):
    result = fold(store, fixture(f"json/{name}"), budget=budget)
    assert result.kind == "json"
    assert result.tokens_after <= budget


def test_a_budget_keeps_errors_first_and_is_used(store):
    result = fold(store, orders(90, at_71={"ok": False}), level="lossless", budget=700)
    assert 71 in indices(result)
    assert 500 < result.tokens_after <= 700


@settings(max_examples=40)
@given(st.integers(), st.sampled_from([None, 30, 300]))
def test_awkward_records_fold_within_any_budget(seed, budget):
    make = similar(Random(seed))
    document = json_format.read(Source(compact([{"n": b"%d" % n} | make() for n in range(130)]), Use.DATA))
    body = document.fold("aggressive", budget).body
    assert body.encode()
    assert budget is None or tokens.count(body) <= budget
