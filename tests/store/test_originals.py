"""The store's contract. Nothing here depends on SQLite."""

import os
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from store_support import DAY, Clocks, execute, query

from refold.store import Collision, Damaged, Expired, Full, Malformed, Store, Unknown, migrations, originals, upkeep

pytestmark = pytest.mark.databases


@pytest.fixture
def clocks(store, monkeypatch):
    return Clocks(monkeypatch, store.db)


def noise(seed, size=10_000):
    return random.Random(seed).randbytes(size)


def put(store, data):
    return store.put(data, kind="log")


@given(st.binary())
def test_any_bytes_come_back_under_the_id_that_was_promised(store, data):
    assert put(store, data) == store.identify(data)
    assert store.get(store.identify(data)) == data


def test_an_original_is_kept_once_compressed_and_labelled(store):
    data = b"a line that repeats\n" * 5000
    labelled = Store(db=store.db, project="shop").for_source("hook")
    assert put(labelled, data) == put(labelled, data)
    [(source, kind, project, packed)] = query(store, "SELECT source, kind, project, packed FROM originals")
    assert (source, kind, project) == ("hook", "log", "shop")
    assert len(packed) < 200
    assert store.usage().originals == 1


@pytest.mark.parametrize("id", ["", "c_", "C_ABCDEF123456", "abcdef123456", "c_12 34", "c_1\n", "c_\udcff", "c_' OR 1"])
def test_malformed_ids(store, id):
    with pytest.raises(Malformed, match="malformed id"):
        store.get(id)


def test_an_id_is_valid_then_expired_then_unknown(store, clocks):
    id = put(store, b"output")
    clocks.wait(30 * DAY)
    assert store.get(id, renew=False) == b"output"
    clocks.wait(DAY)
    with pytest.raises(Expired):
        store.get(id)
    assert upkeep.prune(store.db).originals == 1
    with pytest.raises(Expired):
        store.get(id)
    clocks.wait(91 * DAY)
    upkeep.prune(store.db)
    with pytest.raises(Unknown):
        store.get(id)


@pytest.mark.parametrize("use", [Store.get, Store.renew, lambda store, id: put(store, b"output")])
def test_each_use_starts_the_lifetime_again(store, clocks, use):
    id = put(store, b"output")
    for _ in range(3):
        clocks.wait(29 * DAY)
        use(store, id)
    clocks.wait(29 * DAY)
    assert store.get(id) == b"output"


def test_a_shorter_ttl_never_cuts_a_lifetime_that_was_promised(store, clocks):
    id, hasty = put(store, b"output"), Store(db=store.db, ttl=1)
    put(hasty, b"output")
    hasty.get(id)
    hasty.renew(id)
    clocks.wait(DAY)
    assert store.get(id) == b"output"


def test_renew_says_which_ids_are_held_and_writing_again_revives_the_rest(store, clocks):
    old = put(store, b"old")
    clocks.wait(31 * DAY)
    new = put(store, b"new")
    assert store.renew(old, new, "c_000000000000", "\0") == {new}
    assert store.get(put(store, b"old")) == b"old"
    assert store.usage().originals == 2


def test_a_write_prunes_a_bounded_number(store, clocks):
    for number in range(30):
        put(store, b"%d" % number)
    clocks.wait(31 * DAY)
    put(store, b"new")
    assert store.usage().originals == 31 - 8
    assert query(store, "SELECT COUNT(packed), SUM(size) FROM originals") == [(23, store.usage().bytes)]


def test_at_the_cap_expired_rows_go_and_valid_ones_never_do(store, clocks):
    store.max_bytes = 210_000
    ids = [put(store, noise(seed)) for seed in range(20)]
    with pytest.raises(Full):
        put(store, noise(20))
    assert store.usage().refused == 1
    assert put(store, noise(0)) == ids[0]
    assert [store.get(id) for id in ids] == [noise(seed) for seed in range(20)]
    clocks.wait(20 * DAY)
    store.get(ids[3])
    clocks.wait(20 * DAY)
    assert store.get(put(store, noise(21, 190_000))) == noise(21, 190_000)
    assert store.get(ids[3]) == noise(3)
    assert store.usage().refused == 0


@pytest.mark.parametrize("jump", [400 * DAY, -400 * DAY])
def test_a_clock_jump_neither_expires_ids_nor_stops_expiry(store, clocks, jump):
    before = put(store, b"before")
    clocks.wait(29 * DAY)
    put(store, b"just before")
    clocks.jump(jump)
    during = put(store, b"during")
    assert upkeep.prune(store.db).originals == 0
    clocks.jump(-jump)
    put(store, b"after")
    assert store.get(before, renew=False) == b"before"
    assert store.get(during, renew=False) == b"during"
    clocks.wait(31 * DAY)
    assert upkeep.prune(store.db).originals == 4


def test_a_restart_counts_a_night_in_full_and_a_wrong_year_hardly(store, clocks):
    lasting, brief = put(store, b"lasting"), put(Store(db=store.db, ttl=3600), b"brief")
    clocks.restart(off_for=DAY // 2)
    with pytest.raises(Expired):
        store.get(brief)
    clocks.jump(365 * DAY)
    upkeep.prune(store.db)
    assert store.get(lasting) == b"lasting"


@pytest.mark.parametrize("packed", [b"", b"junk", b"\x28\xb5\x2f\xfd\xe0" + b"\xff" * 8, "swapped"])
def test_damage_is_named_and_writing_again_repairs_it(store, packed):
    id, other = put(store, noise(1)), put(store, noise(2))
    if packed == "swapped":
        [(packed,)] = query(store, "SELECT packed FROM originals WHERE id = ?", other)
    execute(store, "UPDATE originals SET packed = ? WHERE id = ?", packed, id)
    with pytest.raises(Damaged):
        store.get(id)
    assert store.get(put(store, noise(1))) == noise(1)


def test_a_collision_never_rebinds_an_id_even_after_expiry(store, clocks, monkeypatch):
    monkeypatch.setattr(originals, "_ID_DIGITS", 1)
    id = put(store, b"first")
    rival = next(data for n in range(999) if store.identify(data := b"%d" % n) == id)
    for writer in (store, Store(db=store.db, project="another")):
        with pytest.raises(Collision):
            put(writer, rival)
    assert store.get(id) == b"first"
    clocks.wait(31 * DAY)
    upkeep.prune(store.db)
    with pytest.raises(Collision):
        put(store, rival)


def test_an_id_works_in_any_project_unless_the_store_is_confined(store):
    ours, theirs = store.confined_to("ours"), store.confined_to("theirs")
    id = put(ours, b"output")
    assert store.get(id) == ours.get(id) == b"output"
    with pytest.raises(Unknown):
        theirs.get(id)
    assert theirs.renew(id) == set()
    assert theirs.get(put(theirs, b"output")) == b"output"


def test_expiry_takes_the_views_that_quote_an_original(store, clocks):
    from refold.store import ledger

    id = put(store, b"output")
    ledger.append(store.db, [ledger.Entry(1, "", "", "tool", "fold", "log", 9, 1, original=id, view="a view")])
    assert query(store, "SELECT COUNT(*) FROM ledger_views") == [(1,)]
    clocks.wait(31 * DAY)
    put(store, os.urandom(9))
    assert query(store, "SELECT COUNT(*) FROM ledger_views") == [(0,)]


def test_purge_knows_every_table(store):
    id = put(store, b"output")
    execute(store, "INSERT INTO boards (id, project, name) VALUES ('b', '', '')")
    assert upkeep.purge(store.db).originals == 1
    filled = {table for table in migrations.tables() if query(store, f"SELECT 1 FROM {table}")}
    assert filled <= upkeep.KEPT_BY_PURGE
    assert store.usage().bytes == 0
    with pytest.raises(Unknown):
        store.get(id)
