"""The default database: one owner-only SQLite file, shared by many processes."""

import errno
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from . import clock, migrations
from .database import Transaction
from .errors import Corrupt, Unreachable
from .patience import Contention

FILE = "refold.db"

_TYPES = {"blob": "BLOB", "serial": "INTEGER PRIMARY KEY AUTOINCREMENT"}
_OLDEST = (3, 35, 0)  # the first with RETURNING
_ROOM = 1 << 20  # bytes that a healthy store can still grow by
_LOG_BYTES = 16 << 20  # the write-ahead log shrinks to this after a large write
# Closing any descriptor of a file drops the whole process's locks on it, so nobody connects while we create it.
_creating = threading.Lock()


class _Connection(sqlite3.Connection):
    file: tuple[int, int] | None = None  # which file it has open


class Sqlite:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._log = Path(f"{path}-wal")
        self._idle: list[_Connection] = []
        self.contention = Contention()

    def __str__(self) -> str:
        return str(self.path)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._connection(or_read_only=True) as connection, connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def write(self, lock: str | None = None) -> Iterator[Transaction]:
        with self._connection() as connection, connection:
            self.contention.waits()
            connection.execute("BEGIN IMMEDIATE")  # one writer at a time covers every named lock
            self.contention.got_through()
            yield connection

    def instant(self, transaction: Transaction) -> clock.Instant:
        return clock.of_this_machine()

    def scan(self, transaction: Transaction, table: str, size: int) -> Iterator[list[Any]]:
        cursor = cast(sqlite3.Cursor, transaction.execute(f"SELECT * FROM {table}"))
        while rows := cursor.fetchmany(size):
            yield rows

    def resume_serials(self, transaction: Transaction) -> None:
        """SQLite does that by itself."""

    def verify(self) -> None:
        with self.read() as transaction:
            (finding,) = transaction.execute("PRAGMA quick_check(1)").fetchone()
        if finding != "ok":
            raise Corrupt(self, " ".join(finding.split()))

    def check_room(self) -> None:
        """Raises Unreachable if the files cannot grow. A small write proves nothing: it reuses the log's space."""
        import tempfile

        try:
            with tempfile.TemporaryFile(dir=self.path.parent, buffering=0) as probe:
                for _ in range(16):
                    probe.write(os.urandom(_ROOM // 16))
                os.fsync(probe.fileno())
        except OSError as error:
            raise Unreachable(f"the store at {self.path} has no room to grow: {error.strerror}") from error

    def compact(self) -> None:
        with self._connection() as connection:
            connection.execute("VACUUM")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def destroy(self) -> None:
        """Delete the files. The next use starts an empty store, in this process and in others."""
        self.close()
        for suffix in ("-wal", "-shm", ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _connection(self, *, or_read_only: bool = False) -> Iterator[_Connection]:
        try:
            try:
                connection = self._reuse() or self._connect()
            except (sqlite3.OperationalError, OSError):
                if not (or_read_only and os.path.isfile(self.path)):
                    raise
                connection = self._connect_read_only()
            try:
                connection.execute(f"PRAGMA busy_timeout = {self.contention.allowance() * 1000:.0f}")
                yield connection
            finally:
                if connection.file:
                    self._idle.append(connection)
                else:
                    connection.close()
        except (sqlite3.Error, OSError) as error:
            self.close()
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise Corrupt(self, error) from error
            raise Unreachable(f"the store at {self.path} is unreachable: {error}") from error

    def _file(self) -> tuple[int, int]:
        status = os.stat(self.path)
        return status.st_dev, status.st_ino

    def _reuse(self) -> _Connection | None:
        """Never a connection to a file that was deleted: no other process would see what it writes."""
        try:
            while True:
                connection = self._idle.pop()
                with suppress(OSError):
                    if connection.file == self._file():
                        return connection
                connection.close()
        except IndexError:
            return None

    def _open(self, query: str) -> _Connection:
        if sqlite3.sqlite_version_info < _OLDEST:
            raise Unreachable(
                f"the store needs SQLite {_OLDEST[0]}.{_OLDEST[1]} or later, and this Python has"
                f" {sqlite3.sqlite_version}: install refold with another Python, or use PostgreSQL"
            )
        address, timeout = f"{self.path.as_uri()}?{query}", self.contention.allowance()
        return sqlite3.connect(
            address, timeout=timeout, isolation_level=None, check_same_thread=False, factory=_Connection, uri=True
        )

    def _connect(self) -> _Connection:
        with _creating, suppress(FileExistsError):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        file = self._file()
        # SQLite would open it anyway, and leave read-only companion files that block later writes.
        if not os.access(self.path, os.W_OK):
            raise OSError(errno.EROFS, "it is read-only")
        connection = self._open("mode=rw")
        try:
            with self.contention.connecting():
                _prepare(connection, self.contention.allowance())
        except BaseException as error:
            connection.close()
            if isinstance(error, UnicodeDecodeError):  # SQLite's message quotes the damage
                raise Corrupt(self, "its schema cannot be read") from error
            raise
        connection.file = file
        return connection

    def _connect_read_only(self) -> _Connection:
        """With no log, the file is complete, and can be read without creating anything beside it."""
        has_log = self._log.exists() and self._log.stat().st_size > 0
        return self._open("mode=ro" if has_log else "immutable=1")


def _prepare(connection: sqlite3.Connection, patience: float) -> None:
    _use_write_ahead_log(connection, patience)
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
    wanted = len(migrations.scripts())
    if connection.execute("PRAGMA user_version").fetchone()[0] != wanted:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            migrations.migrate(connection, _TYPES)
            connection.execute(f"PRAGMA user_version = {wanted}")


def _use_write_ahead_log(connection: sqlite3.Connection, patience: float) -> None:
    # SQLite does not wait for this lock, and simultaneous first starts contend for it.
    deadline = time.monotonic() + patience
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
