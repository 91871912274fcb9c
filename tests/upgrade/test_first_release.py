"""A store that release 0.1.0 wrote opens whole. `write_stores.py` made the data with that release."""

import gzip
import json
import re
from pathlib import Path

import anyio
import pytest
from board_support import FAILURE, log
from support import refold_here

from refold.server.history import History
from refold.server.mcp.team.keys import Keys

DATA = Path(__file__).parent / "data"


@pytest.fixture
def known(request, database, home, monkeypatch):
    """Restores the store, and gives what that release read from it."""
    if database == "sqlite":
        home.mkdir(mode=0o700)
        (home / "refold.db").write_bytes(gzip.decompress((DATA / "sqlite.db.gz").read_bytes()))
    else:
        cluster = request.getfixturevalue("cluster")
        cluster.sql(gzip.decompress((DATA / "postgres.sql.gz").read_bytes()))
        monkeypatch.setenv("REFOLD_STORE", cluster.store_in("released"))
    monkeypatch.setenv("REFOLD_PROJECT", "shop")
    return json.loads((DATA / f"{database}.json").read_bytes())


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
def test_everything_in_it_reads_as_before_and_work_goes_on(known, store, monkeypatch):
    for command, old in known["reports"].items():
        assert undated(only_what(old, json.loads(printed(*command.split(), "--json")))) == undated(old), command
    assert {id: printed("expand", id) for id in known["originals"]} == known["originals"]
    assert anyio.run(Keys(store.db).verify_token, known["token"]).subject == "shop"
    monkeypatch.setenv("REFOLD_OFF", "proxy")  # so that only the memo can give a view
    assert History(store).fold(known["request"], api="anthropic") == known["sent"] != known["request"]

    reply = printed("board", "--agent", "bob", "add", "Next", "--priority", "high")
    assert reply.startswith("Added task 4") and "Rebase first." in reply and "Leave the migrations alone." in reply
    changes = printed("board", "--agent", "bob", "--cursor", known["cursor"])
    assert changes.startswith("board (changes)\ntask 2 doing, owner bob, was ann") and FAILURE in changes
    assert printed("expand", re.search(r"c_\w+", changes)[0]) == log(40)
    assert b"bob" in refold_here("board", "--agent", "ann", "lock", "src/refunds/api.py").stderr
    assert json.loads(printed("stats", "--json"))["expansions"] == known["reports"]["stats"]["expansions"] + 4
