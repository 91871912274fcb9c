"""A held write lock, a full disk and an old SQLite."""

import sqlite3
import sys
import threading
from contextlib import closing

import pytest
from support import refold

from refold.store import Store, Unreachable, patience, state


@pytest.mark.databases
def test_hurried_writes_share_one_short_wait_and_others_wait_their_turn(store, monkeypatch):
    monkeypatch.setattr(patience, "_HURRIED", 0.1)
    id = store.put(b"earlier", kind="log")
    waiting = threading.Thread(target=store.put, args=(b"patient",), kwargs={"kind": "log"})
    with closing(Store().db) as other, other.write(lock=state.LOCK), patience.hurried():
        with pytest.raises(Unreachable):
            store.put(b"hurried", kind="log")
        assert store.db.contention.is_stalled and store.db.contention.allowance() == patience._ONE_TRY
        waiting.start()
        assert store.get(id) == b"earlier"
    waiting.join()
    assert store.usage().originals == 2 and not store.db.contention.is_stalled


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_doctor_finds_a_disk_with_room_for_small_writes_only(store):
    import resource

    store.put(b"earlier", kind="log")
    store.db.compact()
    done = refold("doctor", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)))
    assert done.returncode == 1 and b"no room to grow" in done.stdout and b"is sound" not in done.stdout


def test_an_old_sqlite_is_named(store, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Unreachable, match=r"needs SQLite 3\.35"):
        store.put(b"output", kind="log")
