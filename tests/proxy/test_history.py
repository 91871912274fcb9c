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
NAMES = re.findall(
    r"\w+", "cart tax stock order refund coupon invoice parcel basket voucher fee bill rate item shelf till"
)


@pytest.fixture
def agent(store):
    return Agent(History(store).fold)


@pytest.mark.parametrize("api", ["anthropic", "responses", "chat"])
def test_a_rerun_shows_what_changed_and_the_argument_is_left_alone(store, api):
    agent = Agent(History(store).fold, api, signed=True)
    first, second, third = (agent.run("pytest", RUN) for _ in range(3))
    assert third == first and tokens.count(second) < tokens.count(first) / 2
    assert RUN.strip().split("\n")[-1].strip("= ") in second
    body = agent.body
    before = copy.deepcopy(body)
    assert History(store).fold(body, api=api) == agent.sent and body == before


def test_a_rerun_of_what_passed_unfolded_gets_gaps_and_keeps_its_verdict(agent):
    run = "".join(f"src/{name}.py:{n}: error: {name} has no price\n" for n, name in enumerate(NAMES, 1))
    assert agent.run("mypy", f"{run}Found 16 errors\n") == f"{run}Found 16 errors\n"
    more = "".join(f"src/{name}_test.py:9: error: a {name} is never sold on a Sunday\n" for name in NAMES[:9])
    shown = agent.run("mypy", f"{run}{more}Found 25 errors\n")
    assert "shown before by `mypy` 1 call ago" in shown and shown.endswith("Found 25 errors\n")


def test_a_second_diff_shows_only_the_new_file_and_its_gaps_expand_to_what_the_first_showed(agent, store):
    first = agent.run("git diff", diff("cart"))
    second = agent.run("git diff", diff("cart", "tax"))
    (gap,) = gaps_in(second)
    assert "lines shown before by `git diff` 1 call ago" in gap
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


def test_identical_hits_are_written_once_and_keep_their_numbers(agent):
    same, other = "    total = price_of(order.items, currency) + fee(order)", "    total = {} * tax_of(order.country)"
    texts = {n: same if n in (10, 50, 70, 71, 90) else other.format(n) for n in (10, *range(20, 50, 3), 50, 70, 71, 90)}
    hits = "".join(f"{copy}/cart.py:{n}:{text}\n" for copy in ("src", "dist") for n, text in texts.items())
    agent.run("pytest", RUN)
    shown = agent.run("rg -n total", hits)
    assert f"src/cart.py\n10:{same}\n… repeated at 50, 90\n20:" in shown and f"70:{same}\n71:{same}\n" in shown
    assert shown.endswith("\ndist/cart.py\n… 15 hits, the same as in src/cart.py\n")


def test_hits_with_context_stay_beside_it(agent):
    hit = "    total = price_of(order.items, currency) + fee(order)"
    agent.run("pytest", RUN)
    hits = "".join(
        f"cart.py:{n}:{hit}\ncart.py:{n + 2}:{hit}\ncart.py-{n + 3}-    pay({n})\n--\n" for n in range(1, 200, 9)
    )
    assert agent.run("rg -n -A1 total", hits).count(hit) == hits.count(hit)


def test_a_text_inside_json_is_not_shown_twice(agent, store):
    agent.read("cart.py", numbered(source("cart")))
    answer = json.dumps({"id": 7, "hunk": f"{source('cart')}refund(order)", "state": "open"})
    header, body, end = agent.run("gh api repos/shop/pulls/comments/7", answer).split("\n")
    shown = json.loads(body)
    assert ", 1 line ·" in header and not end and store.get(*ids_in(header)).decode() == answer
    assert (shown["id"], shown["state"]) == (7, "open") and shown["hunk"].endswith("\nrefund(order)")
    assert "shown before by Read 1 call ago" in gaps_in(shown["hunk"])[0] and "cart_7" not in body


@pytest.mark.parametrize("tool", ["BashOutput", "TaskOutput"])
def test_a_polled_job_shows_only_what_is_new(agent, tool):
    steps = [f"Part {n} of the release has been prepared for {n * 37} shops\n" for n in range(80)]
    agent.call(tool, {"id": "job"}, "".join(steps[:60]))
    shown = agent.call(tool, {"id": "job"}, "".join(steps))
    assert f"shown before by {tool} 1 call ago" in shown and "".join(steps[60:]) in shown and steps[30] not in shown


@pytest.mark.parametrize(
    ("command", "echoed", "stays"),
    [("ls 'my shop'", "ls 'my shop'", False), ("ls", "ls -l", True), ("cat a.py", "cat a.py", True)],
)
def test_an_echo_of_the_calls_own_command_goes(store, command, echoed, stays):
    echo, rest = (
        f'Command: zsh -lc "{echoed}"\n',
        "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\nshop\n",
    )
    agent = Agent(History(store).fold, "responses")
    assert agent.call("exec_command", {"cmd": command}, echo + rest) == echo * stays + rest


def test_a_background_jobs_log_folds_but_other_output_files_are_reads(agent):
    log = "".join(f"[Shop] 41 - 02/13/2026, 3:08:{n:02} AM LOG [Orders] Order {n} was sent\n" for n in range(60))
    assert agent.run("tail -60 tasks/b3.output", log).startswith("[refold log")
    assert agent.run("cat parser.output", source("cart")) == source("cart")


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


def on_the_wire(body):
    """As the providers' SDKs send it."""
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


@pytest.mark.parametrize("signed", [True, False])
def test_the_proxy_sends_the_same_bytes_through_a_kill(upstream, tmp_path, signed):
    library = History(Store(tmp_path / "library"), lean=True)
    agent = Agent(None, signed=signed)
    steps = [("pytest", RUN), ("git diff", diff("cart"))]
    steps += [(f"cat {name}.py", source(name, 200)) for name in "abcdef"] + [("true", "ok")] * 32
    steps += [("git diff", diff("cart")), ("git diff", diff("cart", "tax")), ("pytest", RUN), ("pytest", RUN)]

    def both(body, **options):
        urlopen(f"{proxy.anthropic}/v1/messages", on_the_wire(body)).read()
        sent = library.fold(body, **options)
        assert upstream.requests[-1].body == on_the_wire(sent)
        return sent

    agent.fold = both
    for part in (steps[:-3], steps[-3:]):
        with proxy_process(tmp_path / "proxy", upstream.url, "--lean") as proxy:
            for step in part:
                agent.run(*step)
            proxy.process.kill()
    assert gaps_in(agent.results[-3]) and (
        "context_management" in agent.sent if signed else "cleared" in agent.results[2]
    )
    assert upstream.requests[-1].headers["anthropic-beta"] == (BETA if signed else None)
    assert "anthropic-beta" not in upstream.requests[0].headers
