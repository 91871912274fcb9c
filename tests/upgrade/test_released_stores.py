"""A store that an older refold wrote opens whole. `write_stores.py` made the data with that refold."""

import gzip
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import anyio
import pytest
from board_support import FAILURE, log
from history_support import Agent, gaps_in
from support import refold_here

from refold.server.history import History
from refold.server.mcp.team.keys import Keys


@pytest.fixture(params=["schema-5", "schema-7"], ids=["40234cd", "903119e"])  # the commit that wrote each
def data(request):
    return Path(__file__).parent / "data" / request.param


@pytest.fixture
def known(request, data, database, home, monkeypatch):
    """Restores the store, and gives what that release read from it."""
    if database == "sqlite":
        home.mkdir(mode=0o700)
        (home / "refold.db").write_bytes(gzip.decompress((data / "sqlite.db.gz").read_bytes()))
    else:
        cluster = request.getfixturevalue("cluster")
        cluster.sql("DROP SCHEMA IF EXISTS released CASCADE")
        cluster.sql(gzip.decompress((data / "postgres.sql.gz").read_bytes()))
        monkeypatch.setenv("REFOLD_STORE", cluster.store_in("released"))
    monkeypatch.setenv("REFOLD_PROJECT", "shop")
    return json.loads((data / f"{database}.json").read_bytes())


def printed(*arguments):
    done = refold_here(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode(errors="surrogateescape")


def only_what(old, new):
    """`new` without the fields that were added since."""
    if isinstance(old, dict):
        return {key: only_what(old[key], new[key]) for key in old}
    return [only_what(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


def undated(report):
    """A time is worked out from the store's clock, which runs apart from the wall's."""
    return re.sub(r"\b\d{10}\b", "TIME", json.dumps(report, indent=1))


@pytest.mark.databases
def test_everything_in_it_reads_as_before_and_work_goes_on(data, known, store, monkeypatch):
    for command, old in known["reports"].items():
        assert undated(only_what(old, json.loads(printed(*command.split(), "--json")))) == undated(old), command
    assert {id: printed("expand", id) for id in known["originals"]} == known["originals"]
    assert anyio.run(Keys(store.db).verify_token, known["token"]).subject == "shop"
    monkeypatch.setenv("REFOLD_OFF", "proxy")  # so that only the memo can give a view
    assert History(store).fold(known["request"], api="anthropic") == known["sent"] != known["request"]

    reply = printed("board", "--agent", "bob", "add", "Next", "--priority", "high")
    assert reply.startswith("Added task 4") and "Leave the migrations alone." in reply
    assert ("Rebase first." in reply) == (data.name == "schema-5")  # the later release had delivered it
    changes = printed("board", "--agent", "bob", "--cursor", known["cursor"])
    assert changes.startswith("board (changes)\ntask 2 doing, owner bob, was ann") and FAILURE in changes
    assert printed("expand", re.search(r"c_\w+", changes)[0]) == log(40)
    assert b"bob" in refold_here("board", "--agent", "ann", "lock", "src/refunds/api.py").stderr
    assert json.loads(printed("stats", "--json"))["expansions"] == known["reports"]["stats"]["expansions"] + 4


@pytest.mark.databases
def test_an_upgrade_sends_only_the_mail_that_may_be_unread(data, known, database, home, request):
    """bob called a minute after ann's note, and before the human's. Schema 7 knows that the human's is unread."""
    later = 120 if data.name == "schema-5" else 0
    script = (
        "UPDATE board_agents SET seen = seen + 60 WHERE agent = 'bob';"
        f" UPDATE board_notes SET created = created + {later} WHERE author = 'human'"
    )
    if database == "sqlite":
        with closing(sqlite3.connect(home / "refold.db")) as db:
            db.executescript(script)
    else:
        request.getfixturevalue("cluster").sql(f"SET search_path = released; {script}")
    reply = printed("board", "--agent", "bob", "add", "Next")
    assert "Leave the migrations alone." in reply and "Rebase first." not in reply
    assert "Rebase first." in printed("board", "--agent", "bob", "--cursor", known["cursor"])


@pytest.mark.databases
@pytest.mark.parametrize("data", ["schema-7"], indirect=True)
@pytest.mark.parametrize("is_answered", [False, True])
def test_a_live_conversation_sends_the_same_bytes_and_goes_on(data, known, database, store, monkeypatch, is_answered):
    conversations = json.loads(gzip.decompress((data / f"{database}-conversations.json.gz").read_bytes()))
    recorded = json.dumps([each["sent"] for each in conversations])
    for part in ("by your Write", "by `git diff`", "since c_", "cleared: ", "clear_tool_uses", "Be brief"):
        assert part in recorded
    monkeypatch.setenv("REFOLD_OFF", "proxy")  # so that only the memo can give a view
    for conversation in conversations:
        api, sent = conversation["api"], conversation["sent"]
        if not is_answered:
            assert json.dumps(History(store).fold(conversation["request"], api=api)) == json.dumps(sent)
        agent = Agent(None, api)
        agent.history = conversation["request"]["messages"]
        for _ in range(2):
            agent.fold = History(store).fold
            agent.idle(1)
            assert json.dumps(agent.messages[: len(sent["messages"])]) == json.dumps(sent["messages"])
            assert agent.sent.get("system") == sent.get("system")


@pytest.mark.databases
@pytest.mark.parametrize("data", ["schema-7"], indirect=True)
def test_a_stored_gap_reaches_no_new_conversation_with_the_same_call_id(data, known, database, store):
    *_, conversation = json.loads(gzip.decompress((data / f"{database}-conversations.json.gz").read_bytes()))
    assert gaps_in(conversation["sent"]["messages"][-1]["content"][0]["content"])
    agent = Agent(History(store).fold)
    agent.history += conversation["request"]["messages"][-2:]
    agent.send()
    assert "stock_7" in agent.results[0] and not gaps_in(agent.results[0])
