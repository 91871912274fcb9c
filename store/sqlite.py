"""The default database: one owner-only SQLite file, shared by many processes."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from . import migrations
from .database import Transaction
from .errors import Unreachable

_TYPES = {"blob": "BLOB", "serial": "INTEGER PRIMARY KEY AUTOINCREMENT"}
_BUSY_SECONDS = 15


class Sqlite:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []

    def read(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    def write(self, lock: str | None = None) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN IMMEDIATE")  # one writer at a time covers every named lock

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                with connection:
                    connection.execute(begin)
                    yield connection
            finally:
                self._idle.append(connection)
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise Unreachable(f"the store at {self.path} is unreachable: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        connection = sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        _use_write_ahead_log(connection)
        connection.execute("PRAGMA synchronous = NORMAL")
        wanted = len(migrations.scripts())
        if connection.execute("PRAGMA user_version").fetchone()[0] != wanted:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                migrations.migrate(connection, _TYPES)
                connection.execute(f"PRAGMA user_version = {wanted}")
        return connection


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    # SQLite does not wait for this lock, and simultaneous first starts contend for it.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
