"""The store behind a real PgBouncer that hands each transaction to any server session."""

import os
import shutil
import socket
import subprocess
from contextlib import closing

import pytest
from postgres_support import PASSWORD, free_port
from support import unavailable
from ways_support import eventually

from refold.store import Store, upkeep
from refold.store.board import Board
from refold.store.memo import TERSE, Memo


@pytest.fixture
def pooled(cluster, monkeypatch):
    if not (program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")):
        unavailable("PgBouncer is not installed")
    cluster.sql("CREATE DATABASE pooled")
    port, config = free_port(), cluster.folder / "pgbouncer.ini"
    config.write_text(
        f"[databases]\npooled = host=127.0.0.1 port={cluster.port} user=refold password={PASSWORD}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
    )
    user = "postgres" if os.geteuid() == 0 else None

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "--quiet", config], user=user) as process:
        try:
            eventually(listens)
            monkeypatch.setenv("REFOLD_STORE", f"postgresql://refold@127.0.0.1:{port}/pooled")
            yield
        finally:
            process.terminate()


def test_clients_that_share_one_server_session_all_work(pooled):
    with closing((first := Store()).db), closing((second := Store()).db):
        for number in range(8):  # psycopg prepares a statement on its sixth use
            for store in (first, second):
                assert store.get(store.put(b"%d" % number, kind="log")) == b"%d" % number
                assert Memo(store).remember(TERSE, {"a": True, str(number): True})[str(number)] is True
                Board(store.db, "shop").post("ann", f"note {number}")
        assert upkeep.purge(first.db).originals == 8
