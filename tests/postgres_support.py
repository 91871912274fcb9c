"""A throwaway PostgreSQL server on loopback, for the tests and the team benchmark."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from itertools import count
from pathlib import Path

PASSWORD = "open-sesame"
_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


def why_unavailable():
    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        return "psycopg is not installed: it comes with refold's `postgres` extra"
    if not programs():
        return "PostgreSQL is not installed: there is no initdb on PATH or in /usr/lib/postgresql"
    if _IS_ROOT and subprocess.run(["id", "postgres"], capture_output=True).returncode:
        return "PostgreSQL does not run as root, and there is no postgres user"
    return None


class Cluster:
    def __init__(self, *, durable=False):
        self.port, self._numbers = free_port(), count()
        # As root, the temp folder of the moment may be closed to the postgres user.
        self.folder = Path(tempfile.mkdtemp(prefix="refold-postgres-", dir="/tmp" if _IS_ROOT else None))
        if _IS_ROOT:
            shutil.chown(self.folder, "postgres")
        (self.folder / "password").write_text(PASSWORD)
        self._run("initdb", "--username=refold", "--pwfile=password", "--auth=password", "-EUTF8", "--locale=C", "-N")
        with (self.folder / "data/postgresql.conf").open("a") as file:
            file.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            file.write("" if durable else "fsync = off\n")
        self.start()

    def url(self, database="postgres"):
        return f"postgresql://refold:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def sql(self, statement):
        import psycopg

        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_store(self):
        """The address of an empty store. A schema is far quicker to make than a database."""
        schema = f"store_{next(self._numbers)}"
        self.sql(f"CREATE SCHEMA {schema}")
        return self.store_in(schema)

    def store_in(self, schema):
        return f"{self.url()}?options=-csearch_path%3D{schema}"

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self):
        """As a crash: with no checkpoint, and no goodbye to clients."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def pids(self):
        postmaster = int((self.folder / "data/postmaster.pid").read_text().split()[0])
        return [
            postmaster,
            *(pid for (pid,) in self.sql("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")),
        ]

    def close(self):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder, ignore_errors=sys.platform == "win32")

    def _run(self, program, *arguments):
        user = {"user": "postgres", "group": "postgres", "extra_groups": []} if _IS_ROOT else {}
        command = [programs() / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.folder, stdout=subprocess.DEVNULL, check=True, timeout=120, **user)
