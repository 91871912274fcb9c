"""`History`: nothing is shown twice, and the proxy sends the same."""

import copy
import gc
import json
import re
import weakref
from urllib.request import urlopen

import pytest
from history_support import Agent, diff, gaps_in, ids_in, numbered, source
from proxy_support import proxy_process
from support import fixture
from ways_support import eventually

from refold.engine import tokens, view
from refold.server.history import BETA, History
from refold.store import Store

RUN = fixture("test/pytest-failures")


@pytest.fixture
def agent(store):
    return Agent(History(store).fold)


@pytest.mark.parametrize("api", ["anthropic", "responses", "chat"])
def test_a_rerun_shows_what_changed_and_the_argument_is_left_alone(store, api):
    agent = Agent(History(store).fold, api, signed=True)
    first, second, third = (agent.run("pytest", RUN) for _ in range(3))
    assert tokens.count(third) <= tokens.count(second) < tokens.count(first) / 2
    assert RUN.strip().split("\n")[-1].strip("= ") in third
    body = agent.body
    before = copy.deepcopy(body)
    assert History(store).fold(body, api=api) == agent.sent and body == before


def test_a_second_diff_shows_only_the_new_file_and_its_gaps_expand_to_what_the_first_showed(agent, store):
    first = agent.run("git diff", diff("cart"))
    second = agent.run("git diff", diff("cart", "tax"))
    (gap,) = gaps_in(second)
    assert "added lines shown before by `git diff` 1 call ago" in gap
    assert "cart.py" in second and "def cart_7" not in second and all(f"def tax_{n}" in second for n in range(15))
    assert "… only" not in second
    ((start, end),) = view.cited_lines(gap)
    covered = store.get(ids_in(second)[0]).decode().split("\n")[start - 1 : end]
    assert len(covered) == int(gap.split()[1]) and "\n".join(covered) in first


def test_a_diff_refers_to_what_the_agent_wrote(agent):
    agent.call("Write", {"file_path": "cart.py", "content": source("cart", 15)}, "The file was written. " * 6)
    assert "added lines shown before by your Write" in agent.run("git diff", diff("cart"))


def test_hits_of_an_overlapping_search_keep_their_numbers(agent):
    hits = [
        f"src/shop/cart.py:{7 * n + 3}:    total = price_of(order.items[{n}], currency) + fee({n})\n" for n in range(60)
    ]
    agent.run("rg -n total", "".join(hits))
    shown = agent.run("rg -n 'fee|tax'", "".join([*hits[::2], "src/shop/tax.py:5:tax = 0\n"]))
    assert re.search(r"\((.*)\)", gaps_in(shown)[0])[1] == ", ".join(str(14 * n + 3) for n in range(30))
    assert "src/shop/cart.py" in shown and "tax = 0" in shown


def test_reads_stay_exact(agent):
    for _ in range(2):
        assert agent.read("cart.py", numbered(source("cart"))) == numbered(source("cart"))
        assert agent.run("cat cart.py", source("cart")) == source("cart")
        assert agent.run("./show cart", source("cart")) == source("cart")


def test_nothing_refers_to_another_conversation_or_without_a_way_back(store):
    history = History(store)
    Agent(history.fold).run("git diff", diff("cart"))
    other, bare = Agent(history.fold), Agent(history.fold, tools=["Bash"])
    other.idle(1)
    bare.idle(2)
    assert not gaps_in(other.run("git diff", diff("cart")))
    assert not gaps_in(bare.run("git diff", diff("tax")) + bare.run("git diff", diff("tax")))


def test_nothing_refers_to_a_result_that_the_client_has_the_provider_clear(store):
    edits = {"edits": [{"type": "clear_tool_uses_20250919", "keep": {"type": "tool_uses", "value": 2}}]}
    agent = Agent(History(store).fold, context_management=edits)
    agent.run("git diff", diff("cart"))
    agent.idle(1)
    assert not gaps_in(agent.run("git diff", diff("cart")))
    assert gaps_in(agent.run("git diff", diff("cart")))


def test_one_part_of_a_run_is_not_taken_for_a_rerun(store):
    agent = Agent(History(store).fold, "responses")
    header = "Command: zsh -lc 'pytest'\nChunk ID: 1\nProcess running with session ID 7\nOutput:\n"
    agent.call("exec_command", {"cmd": "pytest"}, header + RUN)
    polled = agent.call("write_stdin", {"session_id": 7}, header + RUN.replace("test_", "check_"))
    assert polled.startswith(f"{header}[refold test") and " since " not in polled


@pytest.mark.parametrize(("body", "api", "error"), [({}, "gemini", ValueError), ("{}", "chat", TypeError)])
def test_bad_arguments_are_named(store, body, api, error):
    with pytest.raises(error, match="must be"):
        History(store).fold(body, api=api)


def test_a_history_that_is_dropped_lets_go_of_its_store(tmp_path):
    history = History(store := Store(tmp_path))
    Agent(history.fold).run("pytest", RUN)
    history.flush()
    database = weakref.ref(store.db)
    del history, store
    eventually(lambda: gc.collect() >= 0 and database() is None)


def test_the_proxy_sends_the_same_through_a_kill(upstream, tmp_path):
    library = History(Store(tmp_path / "library"), lean=True)
    agent = Agent(None, signed=True)
    steps = [("pytest", RUN), ("git diff", diff("cart"))]
    steps += [(f"cat {name}.py", source(name, 200)) for name in "abcdef"] + [("true", "ok")] * 32
    steps += [("git diff", diff("cart")), ("git diff", diff("cart", "tax")), ("pytest", RUN), ("pytest", RUN)]

    def both(body, **options):
        urlopen(f"{proxy.anthropic}/v1/messages", json.dumps(body).encode()).read()
        sent = library.fold(body, **options)
        assert json.loads(upstream.requests[-1].body) == sent
        return sent

    agent.fold = both
    for part in (steps[:-3], steps[-3:]):
        with proxy_process(tmp_path / "proxy", upstream.url, "--lean") as proxy:
            for step in part:
                agent.run(*step)
            proxy.process.kill()
    assert gaps_in(agent.results[-3]) and "context_management" in agent.sent
    assert upstream.requests[-1].headers["anthropic-beta"] == BETA
    assert "anthropic-beta" not in upstream.requests[0].headers
