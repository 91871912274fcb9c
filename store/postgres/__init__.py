"""The team's database: PostgreSQL, shared by any number of machines."""

import hashlib
import re
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, cast
from weakref import WeakValueDictionary

from .. import migrations
from ..clock import NO_UPTIME, Instant
from ..database import Transaction
from ..errors import Unreachable
from ..patience import PATIENT, Contention

if TYPE_CHECKING:
    from .connection import Session
    from .pool import Pool

_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A writer that falls silent, such as a laptop that is shut, loses its lock before others stop waiting for it.
_WRITE = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {:.0f};"
    " SET LOCAL idle_in_transaction_session_timeout = '10s'"
)
_REST = 0.5  # seconds after a failure to connect, in which calls fail without trying


class Postgres:
    def __init__(self, url: str) -> None:
        self._url = url
        self._pool: Pool | None = None
        self._opening = threading.Lock()
        self._failure, self._failed_at = "", 0.0
        self._turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._finding_turn = threading.Lock()
        self.contention = Contention()

    def __str__(self) -> str:
        return re.sub(r"(?<=//)([^:@/]*):[^@/]*@", r"\1@", self._url.partition("?")[0])

    def read(self) -> AbstractContextManager[Transaction]:
        return self._session(_READ)

    @contextmanager
    def write(self, lock: str | None = None) -> Iterator[Transaction]:
        self.contention.waits()
        with (
            nullcontext() if lock is None else self._turn(lock),
            self._session(_writing(lock, self.contention.allowance())) as session,
        ):
            self.contention.got_through()
            yield session

    def instant(self, transaction: Transaction) -> Instant:
        return Instant(cast("Session", transaction).began, NO_UPTIME)

    def scan(self, transaction: Transaction, table: str, size: int) -> Iterator[list[Any]]:
        transaction.execute(f"DECLARE scanning NO SCROLL CURSOR FOR SELECT * FROM {table}")
        while rows := transaction.execute(f"FETCH {size:d} FROM scanning").fetchall():
            yield rows
        transaction.execute("CLOSE scanning")

    def resume_serials(self, transaction: Transaction) -> None:
        for table, column in migrations.serials():
            transaction.execute(
                f"SELECT setval(pg_get_serial_sequence(?, ?), MAX({column})) FROM {table}", (table, column)
            )

    def verify(self) -> None:
        """Pages are PostgreSQL's own to check."""
        with self.read() as transaction:
            for table in migrations.tables():
                transaction.execute(f"SELECT 1 FROM {table} LIMIT 1")

    def compact(self) -> None:
        """Not VACUUM FULL, which would stop the whole team while it rewrites a table."""
        with self._session(None) as session:
            session.execute(f"VACUUM {', '.join(migrations.tables())}")

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()

    @contextmanager
    def _turn(self, lock: str) -> Iterator[None]:
        """Threads queue here for a lock, so that they leave the pool's connections to others."""
        with self._finding_turn:
            turn = self._turns.setdefault(lock, threading.Semaphore())
        if not turn.acquire(timeout=self.contention.allowance()):
            raise self._unreachable("too many writers are waiting")
        try:
            yield
        finally:
            turn.release()

    @contextmanager
    def _session(self, begin: str | None) -> Iterator["Session"]:
        has_begun = False
        for may_retry in (True, False):
            pool = self._pool if self._pool and not self._pool.closed else self._open()
            try:
                with pool.session(begin) as session:
                    has_begun = True
                    yield session
                return
            except pool.Error as error:
                # After a restart the pool's connections are dead, which only shows when one is used.
                if has_begun or not (pool.closed and may_retry):
                    raise self._unreachable(pool.cause(error)) from None

    def _open(self) -> "Pool":
        """During an outage one caller at a time tries to connect, and the rest are told at once."""
        if not self._opening.acquire(blocking=not self._failure):
            raise self._unreachable(self._failure)
        try:
            if self._pool and not self._pool.closed:
                return self._pool
            if self._failure and time.monotonic() < self._failed_at + _REST:
                raise self._unreachable(self._failure)
            try:
                from .pool import Pool
            except ImportError as error:
                raise self._unreachable(f"install refold with its `postgres` extra ({error})") from None
            try:
                self._pool = pool = Pool.prepared(self._url, _writing("migrations", PATIENT))
            except Pool.Error as error:
                self._failure, self._failed_at = Pool.cause(error), time.monotonic()
                raise self._unreachable(self._failure) from None
            self._failure = ""
            return pool
        finally:
            self._opening.release()

    def _unreachable(self, cause: str) -> Unreachable:
        return Unreachable(f"the store at {self} is unreachable: {cause}")


def _writing(lock: str | None, patience: float) -> str:
    """The lock is held until the commit is visible, so writers of one lock commit in the order that they took it."""
    begin = _WRITE.format(patience * 1000)
    if lock is None:
        return begin
    key = int.from_bytes(hashlib.sha256(f"refold {lock}".encode(errors="surrogatepass")).digest()[:8]) >> 1
    return f"{begin}; SELECT pg_advisory_xact_lock({key})"
