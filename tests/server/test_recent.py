"""The conversation's memory, for the ways in that cannot see its context."""

import time

import pytest
from history_support import diff, gaps_in, ids_in, source
from support import fixture

from refold.server import settings
from refold.server.limits import CLAUDE_MCP, Limit
from refold.server.service import Service
from refold.server.ways import calls, recent
from refold.server.ways.calls import Call

RUN = fixture("test/pytest-failures")


@pytest.fixture
def show(store):
    def shown(command, output, conversation="main", **known):
        service = Service(settings.load(), store)  # as in a new process
        offer = calls.offer(service, "hook", Call(command, conversation=conversation, **known), output)
        offer.accept()
        return offer.view or output

    return shown


@pytest.mark.databases
def test_a_rerun_is_short_names_its_failures_and_expands(show, store):
    first, second = show("pytest", RUN), show("pytest", RUN)
    assert len(second) < len(first) / 2 and "unchanged since" in second
    assert store.get(ids_in(second)[0]).decode() == RUN


@pytest.mark.parametrize("conversations", [("main", "subagent"), (None, None)])
def test_nothing_refers_to_another_agent_or_an_unknown_one(show, conversations):
    assert len({show("git diff", diff("cart"), each) for each in conversations}) == 1


def test_compaction_time_and_later_outputs_each_end_a_memory(show, store, monkeypatch):
    def is_remembered():
        return bool(gaps_in(show("git diff", diff("cart"))))

    assert not is_remembered() and is_remembered()
    for number in range(recent.MOST_OUTPUTS):
        show("git diff", diff(f"file{number}"))
    assert not is_remembered()
    now = time.time()
    for minutes, expected in ((15, True), (25, False)):  # a view with gaps is as old as what they refer to
        monkeypatch.setattr(time, "time", lambda minutes=minutes: now + 60 * minutes)
        assert is_remembered() == expected


def test_an_offer_that_is_not_accepted_is_not_remembered_and_reads_stay_exact(show, store):
    calls.offer(Service(settings.load(), store), "wrap", Call("git diff", conversation="main"), diff("cart"))
    assert not gaps_in(show("git diff", diff("cart")))
    assert show("cat cart.py", source("cart")) == show("cat cart.py", source("cart")) == source("cart")


def test_a_preview_gives_way_only_to_evidence_that_it_lacks(show):
    limit = Limit(3_000, preview=300)
    assert show("pytest", RUN, limit=limit).startswith("[refold test")
    hits = "".join(f"src/shop/cart.py:{n}:    raise Error({n})\n" for n in range(1, 200))
    assert show("rg -n raise", hits, limit=limit) == hits
    assert not gaps_in(show("rg -n 'raise '", hits))  # of which only the preview was seen


def test_a_wrapped_server_never_sends_what_the_client_would_preview(store):
    hits = "".join(f"src/shop/cart.py:{n}:    total = {n}\n" for n in range(1, 9000))
    view = calls.offer(Service(settings.load(), store), "wrap", Call(tool="search", limit=CLAUDE_MCP), hits).view
    assert view.startswith("[refold listing") and len(view) <= CLAUDE_MCP.preview
