"""What is particular to PostgreSQL: migration, commit order, outages and its address."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from ledger_support import printed
from postgres_support import PASSWORD
from server_support import id_of
from store_support import DAY, execute, query
from support import FIXTURES, fixture, refold, refold_here
from team_support import call_body, replica, token_for
from ways_support import eventually

from refold.engine import compress
from refold.store import Store, Unreachable, migrations, upkeep
from refold.store.board import Board

pytestmark = pytest.mark.databases("postgres")
RUN = fixture("test/pytest-failures")


@contextmanager
def stopped(cluster):
    cluster.stop()
    try:
        yield
    finally:
        cluster.start()


def test_simultaneous_first_starts_migrate_once(store):
    together = threading.Barrier(8)

    def start(number):
        with closing((own := Store()).db):
            together.wait()
            return own.put(b"%d" % number, kind="log")

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(start, range(8)))) == 8
    assert query(store, "SELECT originals FROM store_state") == [(8,)]
    assert query(store, "SELECT version FROM migrations ORDER BY version") == [(n,) for n in migrations.scripts()]


def test_an_older_schema_is_upgraded_and_a_newer_refused(store):
    id = store.put(b"output", kind="log")
    execute(store, "DROP TABLE tokens")
    execute(store, "DELETE FROM migrations WHERE version = 5")
    store.db.close()
    assert token_for(store, "shop") and store.get(id) == b"output"
    execute(store, "INSERT INTO migrations VALUES (999)")
    store.db.close()
    with pytest.raises(Unreachable, match="newer refold"):
        store.get(id)


def test_a_cursor_cannot_pass_a_write_that_is_slow_to_commit(store, cluster):
    board, elsewhere = Board(store.db, "shop"), Board(Store().db, "shop")
    board.post("ann", "first")
    with closing(elsewhere.db), ThreadPoolExecutor(1) as pool:
        with board._writing("ann") as slow:
            slow.add_note("ann", "", "slow")
            quick = pool.submit(elsewhere.post, "bob", "quick")
            eventually(lambda: quick.done() or cluster.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
            Board(store.db, "another").post("eve", "is not held up")
            with board.reading() as reading:
                seen, cursor = [note.text for note in reading.notes()], reading.head.seq
        quick.result()
    with board.reading() as reading:
        assert (seen, [note.text for note in reading.notes(cursor)]) == (["first"], ["slow", "quick"])


def test_a_failed_write_leaves_nothing_and_quotes_no_row(store):
    with pytest.raises(Unreachable, match="duplicate key") as failure, store.db.write(lock="any") as transaction:
        for _ in range(2):
            transaction.execute("INSERT INTO boards (id, project, name) VALUES (?, '', '')", ("hunter2",))
    assert "hunter2" not in str(failure.value)
    assert query(store, "SELECT * FROM boards") == []


def test_a_jump_of_the_servers_clock_expires_nothing(store):
    id = store.put(b"output", kind="log")
    execute(store, "UPDATE store_state SET wall = wall - ?", 400 * DAY * 1000)
    assert upkeep.prune(store.db).originals == 0
    assert store.get(id) == b"output"


def test_a_restart_between_two_calls_goes_unnoticed(store, cluster):
    with ThreadPoolExecutor(6) as pool:
        ids = list(pool.map(lambda number: store.put(b"%d" % number, kind="log"), range(6)))
        with stopped(cluster):
            pass
        assert list(pool.map(store.get, ids)) == [b"%d" % number for number in range(6)]


def test_replicas_explain_an_outage_and_recover_from_it(store, cluster):
    token = token_for(store, "shop")
    with replica() as server:
        id = id_of(server.call(token, "compress_text", text=RUN))
        with stopped(cluster):
            assert server.call(token, "compress_text", text=f"{RUN}more\n") == f"{RUN}more\n"
            answers = [
                server.call(token, "expand", id=id),
                server.call(token, "board_read", agent="ann"),
                server.call(token, "board_post", agent="ann", text="lost"),
                server.call(token, "board_task", agent="ann", action="claim"),
                server.call(token, "board_lock", agent="ann", paths=["a"]),
            ]
            assert all("is unreachable" in answer and PASSWORD not in answer for answer in answers)
            assert server.request("/mcp", call_body("expand", id=id), "a stranger")[0] == 503
            assert (server.request("/healthz")[0], server.request("/readyz")[0]) == (200, 503)
            assert "refold_store_up 0" in server.metrics()
        eventually(lambda: server.request("/readyz")[0] == 200)
        assert server.call(token, "expand", id=id, lines="1") == RUN.partition("\n")[0] + "\n"
        assert server.call(token, "board_post", agent="ann", text="back") == "Posted."
        assert '"up": false' in server.log() and '"up": true' in server.log() and PASSWORD not in server.log()


def test_a_replica_that_starts_in_an_outage_admits_no_one_until_it_ends(store, cluster):
    token, read = token_for(store, "shop"), call_body("board_read", agent="ann")
    with stopped(cluster), replica() as server:
        assert [server.request("/mcp", read, given)[0] for given in (token, None)] == [503, 401]
        cluster.start()
        eventually(lambda: server.request("/mcp", read, token)[0] == 200)
        cluster.stop()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot freeze a process")
def test_a_frozen_server_lets_output_through_and_a_slow_one_is_waited_for(store, cluster, monkeypatch):
    monkeypatch.setattr("refold.store.postgres.connection._QUIET", 0.2)
    assert query(store, "SELECT 1 FROM pg_sleep(0.6)") == [(1,)]
    pids = cluster.pids()
    try:
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        result = compress(RUN, store=store)
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)
    assert result.text == RUN and "is unreachable" in result.detail
    eventually(lambda: compress(RUN, store=store).compressed)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (PASSWORD, "hunter2", "password authentication failed"),
        (PASSWORD, "a@hunter2", "percent-encoded"),
        (PASSWORD, "a/hunter2", "percent-encoded"),
        (PASSWORD, "%zzhunter2", "bad % escape"),
        ("/postgres?", "/absent?password=open-sesame&", '"absent" does not exist'),
        ("postgresql:", "mysql:", "must be sqlite, or postgresql://"),
    ],
)
def test_a_wrong_address_is_explained_without_its_password(database, old, new, cause):
    done = refold("expand", "c_000000000000", env={"REFOLD_STORE": os.environ["REFOLD_STORE"].replace(old, new)})
    (message,) = done.stderr.decode().splitlines()
    assert done.returncode == 2 and cause in message and "hunter2" not in message and PASSWORD not in message


def test_without_the_extra_the_message_names_it():
    script = "import sys; sys.modules['psycopg'] = None; from refold.server.cli import main; main(['expand', 'c_1'])"
    env = os.environ | {"REFOLD_STORE": "postgresql://127.0.0.1:1/unused"}
    assert b"`postgres` extra" in subprocess.run([sys.executable, "-c", script], env=env, capture_output=True).stderr


def test_the_upkeep_commands_work_and_scratch_stores_stay_apart(store, home):
    token_for(store, "shop")
    assert refold("selftest").returncode == refold_here("bench", FIXTURES / "test/pytest-failures.txt").returncode == 0
    assert printed("inspect", input=RUN.encode()).startswith("would fold")
    assert store.usage().originals == 0
    id = id_of(printed("compress", "--group", "a", input=RUN.encode()))
    assert "is sound" in (report := printed("doctor")) and PASSWORD not in report
    assert "kept 1" in printed("prune")
    assert printed("expand", id) == RUN
    assert "deleted 1 original" in printed("purge", "--yes")
    assert b"unknown id" in refold_here("expand", id).stderr
    assert not (home / "refold.db").exists()


def test_a_store_that_is_dropped_gives_its_connections_back(database):
    """The server allows 100 at a time."""
    for number in range(120):
        assert Store().put(b"%d" % number, kind="log")
