"""`refold compare`, as a user runs it."""

import json
import re
from itertools import takewhile

import pytest
from ledger_support import entry, failing_log, printed, service_with
from support import refold_here, stdio_client

from refold.store import Store, ledger
from refold.store.location import fallback_home

PRICES = "input=3,cache_read=0.3,cache_write=3.75,output=15"


def compared(*arguments):
    return json.loads(printed("compare", "--json", *arguments))["groups"]


def rows(*arguments):
    lines = takewhile(bool, printed("compare", *arguments).splitlines())
    return {title: cells for title, *cells in (re.split(r"  +", line) for line in lines)}


def turns(group, *usages, **flags):
    service = service_with(group=group, **flags)
    for usage in usages:
        service.record_usage(**usage)
    service.flush()


def test_groups_stand_side_by_side_with_the_change_from_the_first():
    usage = {"input": 1_000_000, "cache_read": 2_000_000, "cache_write": 400_000, "output": 100_000}
    turns("off", usage, usage, off="all")
    turns("on", usage, off="wrap", level="safe")
    turns("same", usage, usage)
    table = rows("off", "on", "same", "--prices", PRICES)
    assert table[""] == ["off", "on", "change", "same", "change"]
    assert (table["switched off"], table["level"]) == (["all", "wrap", "none"], ["auto", "safe", "auto"])
    assert table["input, cache reads"] == ["4,000,000", "2,000,000", "-2,000,000 (-50.0%)", "4,000,000", "same"]
    assert table["cost"][:3] == ["13.2000", "6.6000", "-6.6000 (-50.0%)"]
    assert compared("off", "on")[1]["change"]["turns"] == {"difference": -1, "percent": -50.0}


def test_what_was_not_measured_is_unknown_and_not_zero():
    printed("compress", "--group", "a", input=failing_log().encode())
    printed("compress", input=failing_log().encode(), env={"REFOLD_GROUP": "b", "REFOLD_OFF": "all"})
    first, second = compared("a", "b", "--prices", PRICES)
    known = {name for name, value in first.items() if value is not None}
    assert known == {"group", "switches", "net_tokens", "expansions", "expanded_tokens", "partial"}
    assert second["change"]["net_tokens"]["difference"] == -first["net_tokens"] < 0
    table = rows("a", "b")
    for title in ("agents", "turns", "input, uncached", "output", "cost", "tasks done", "reviews", "wall time, s"):
        assert table[title] == ["unknown"] * 3


def test_a_count_that_some_turns_lack_is_a_lower_bound_with_no_change():
    whole = {"input": 10, "cache_read": 0, "cache_write": 0, "output": 5}
    turns("a", whole, whole)
    turns("b", whole, whole | {"output": None})
    table = rows("a", "b", "--prices", "input=100000,output=100000")
    assert table["output"] == ["10", "at least 5", "unknown"]
    assert table["cost"] == ["3.0000", "at least 2.5000", "unknown"]


@pytest.mark.parametrize(
    ("prices", "cost"),
    [("input=2,output=4,cache_write=0", 6.0), ("input=2,cache_write=0", None), ("input=2,output=4", None)],
)
def test_cost_needs_a_price_and_a_count_for_all_that_may_have_been_billed(prices, cost):
    turns("a", {"input": 10**6, "cache_read": 0, "output": 10**6})
    assert compared("a", "--prices", prices)[0]["cost"] == cost


def test_wall_time_and_agents_span_the_groups_sources(store):
    seen = [(1_000, "hook", "s1"), (4_000, "proxy", "p1"), (91_500, "proxy", "p2"), (9_000, "proxy", "p1")]
    ledger.append(store.db, [entry(group="a", moment=m, source=source, agent=agent) for m, source, agent in seen])
    (group,) = compared("a")
    assert (group["wall_seconds"], group["agents"]) == (90.5, 2)


@pytest.mark.anyio
async def test_the_boards_work_is_counted_from_any_folder(tmp_path):
    steps = [("ada", {"action": "add", "title": title}) for title in "wxyz"]
    steps += [("ada", {"action": "claim", "id": id}) for id in (1, 2, 3)]
    steps += [("ada", {"action": "update", "id": id, "status": s}) for id, s in [(1, "review"), (2, "blocked")]]
    steps += [("bo", {"action": "update", "id": 1, "status": "done"})]
    steps += [("ada", {"action": "update", "id": 3, "owner": "bo"})]
    async with stdio_client("serve", "--group", "team", cwd=tmp_path) as client:
        for agent, arguments in steps:
            result = await client.call_tool("board_task", {"agent": agent, **arguments})
            assert not result.is_error, result
    work = {"agents": 2, "tasks_done": 1, "tasks_blocked": 1, "tasks_open": 2, "reviews": 1, "reassignments": 1}
    (group,) = compared("team")
    assert {name: group[name] for name in work} == work


def test_an_unknown_group_is_an_error_that_names_the_known_ones():
    turns("baseline", {})
    done = refold_here("compare", "baseline", "typo")
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"'typo'" in done.stderr and b"baseline" in done.stderr


@pytest.mark.parametrize("prices", ["3", "inputs=3", "input=nan", "input=-1"])
def test_bad_prices_are_explained(prices):
    done = refold_here("compare", "a", "--prices", prices)
    assert (done.returncode, b"NAME=PRICE" in done.stderr) == (2, True)


def test_a_group_that_ran_only_in_a_sandbox_is_found(home):
    service_with(Store(fallback_home(home)), group="boxed").fold(failing_log(), "run")
    assert compared("boxed")[0]["net_tokens"] > 0


def test_a_later_expansion_from_outside_the_run_does_not_lengthen_it(store):
    id, now = store.put(b"kept", kind="log"), entry().moment
    ledger.append(store.db, [entry(group="a", original=id, moment=now - age) for age in (90_000, 80_000)])
    printed("expand", id)
    assert [(group["expansions"], group["wall_seconds"]) for group in compared("a")] == [(1, 10)]
