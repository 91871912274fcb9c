"""`refold store copy`."""

import os
import random
from contextlib import closing

import pytest
from ledger_support import entry, printed
from store_support import DAY, execute, query
from support import refold
from team_support import token_for

from refold.store import Expired, Store, Unreachable, access, ledger, migrations, transfer, upkeep
from refold.store.board import Board, Edit, mail
from refold.store.memo import CLEARINGS, LEAN_STATES, RESULTS, TERSE, Clearing, FirstSent, LeanState, Memo

pytestmark = pytest.mark.databases("postgres")


def contents(store):
    tables = set(migrations.tables()) - {"store_state"}
    return {table: sorted(query(store, f"SELECT * FROM {table}"), key=repr) for table in tables}


@pytest.fixture
def filled(home):
    source = Store(home, project="shöp")
    Store(db=source.db, ttl=-1).put(b"expired", kind="log")
    for number in range(20):
        id = source.put(random.Random(number).randbytes(5000), kind="log")
    board = Board(source.db, "shöp")
    board.post("ann", "a note? 100% 😀", "bob")
    mail.introduce(source.db, "a session", "shöp", "", "bob")
    board.add("ann", Edit("a task"))
    board.lock("ann", ["src/"])
    ledger.append(source.db, [entry(group="g", original=id, view="a view"), *[entry()] * 1100])
    Memo(source).remember(RESULTS, {"key": FirstSent("digest", "conversation", 0, ())})
    Memo(source).remember(CLEARINGS, {"key": Clearing(11, "anchor", 0, 1, [], {}, "", [])})
    Memo(source).remember(LEAN_STATES, {"key": LeanState()})
    Memo(source).remember(TERSE, {"key": True})
    token_for(source, "shöp")
    yield source
    source.db.close()


def test_every_row_goes_there_and_back_and_both_copies_carry_on(filled, store, tmp_path):
    url, before = os.environ["REFOLD_STORE"], contents(filled)
    assert all(before.values())
    assert "copied 20 originals" in printed("store", "copy", "sqlite", url)
    printed("store", "copy", url, tmp_path / "back")
    with closing((back := Store(tmp_path / "back")).db):
        assert contents(filled) == contents(store) == contents(back) == before
        for copy in (store, back):
            assert copy.get(copy.identify(data := random.Random(3).randbytes(5000))) == data
            with pytest.raises(Expired):
                copy.get(copy.identify(b"expired"))
            assert copy.usage().bytes == filled.usage().bytes
            ledger.append(copy.db, [entry()])
            assert Board(copy.db, "shöp").add("bob", Edit("the next")).id == 2


def test_originals_keep_the_time_that_they_had_left(filled, store):
    execute(filled, "UPDATE store_state SET clock = clock + ?", 29 * DAY * 1000)
    transfer.copy(filled.db, store.db)
    assert upkeep.prune(store.db).originals == 0
    execute(store, "UPDATE store_state SET wall = wall - ?", 2 * DAY * 1000)
    assert upkeep.prune(store.db).originals == 20


def test_tokens_are_merged_and_nothing_else_is(filled, store):
    token_for(store, "made first")
    transfer.copy(filled.db, store.db)
    assert len(access.by_digest(store.db)) == 2
    before, again = contents(store), refold("store", "copy", "sqlite", os.environ["REFOLD_STORE"])
    assert again.returncode == 2 and b"is not empty" in again.stderr
    assert contents(store) == before


def test_a_copy_that_fails_leaves_nothing(filled, store):
    execute(store, "ALTER TABLE memo_results ADD CHECK (size < 0)")
    with pytest.raises(Unreachable):
        transfer.copy(filled.db, store.db)
    assert not any(contents(store).values()) and store.usage().originals == 0


@pytest.mark.parametrize("places", [("absent", "new"), ("sqlite", "postgress://me:hunter2@127.0.0.1/x")])
def test_a_mistyped_place_creates_nothing(filled, tmp_path, places):
    done = refold("store", "copy", *places, cwd=tmp_path)
    assert done.returncode == 2 and b"hunter2" not in done.stderr
    assert not list(tmp_path.iterdir())
