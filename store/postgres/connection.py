"""One connection to PostgreSQL, as the store's logic sees it."""

import re
import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, Self

import psycopg
from psycopg.abc import RV, PQGen

from ..database import Rows

_QUIET = 2  # seconds without an answer, after which we check that the server is there
_NOW = "SELECT (EXTRACT(EPOCH FROM clock_timestamp()) * 1000)::BIGINT"


class Connection(psycopg.Connection[tuple[Any, ...]]):
    """Waits for a slow statement, but not for a frozen server, which TCP's keepalives cannot detect."""

    _conninfo = ""

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> Self:
        connection = super().connect(conninfo, autocommit=True, cursor_factory=psycopg.RawCursor)
        connection._conninfo = conninfo
        # A pooler such as PgBouncer greets with a process id of its own, and may give each transaction to another
        # server session, which would lack this one's prepared statements.
        if connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,):
            connection.prepare_threshold = None
        return connection

    def wait(self, gen: PQGen[RV], *arguments: Any, **options: Any) -> RV:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, steps: PQGen[RV]) -> PQGen[RV]:
        try:
            awaited, heard = next(steps), time.monotonic()
            while True:
                if (ready := (yield awaited)) or time.monotonic() > heard + _QUIET:
                    if not ready:
                        self._check_server()
                    heard = time.monotonic()
                awaited = steps.send(ready)
        except StopIteration as end:
            result: RV = end.value
            return result

    def _check_server(self) -> None:
        try:
            psycopg.connect(self._conninfo).close()
        except psycopg.errors.ConnectionTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError("the server does not answer") from None
        except psycopg.OperationalError:
            pass  # a refusal is an answer


class Session:
    """A Transaction."""

    def __init__(self, connection: Connection, begin: str | None) -> None:
        """One round trip begins, takes any lock and then reads the clock."""
        self._connection = connection
        cursor = connection.execute(f"{begin}; {_NOW}" if begin else _NOW, prepare=False)
        while cursor.nextset():
            pass
        self.began: int = cursor.fetchall()[0][0]

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Rows:
        # A statement without parameters may be a migration or a FETCH, whose columns vary.
        return self._connection.execute(_numbered(sql), parameters, binary=True, prepare=None if parameters else False)

    def executemany(self, sql: str, parameters: Iterable[Sequence[Any]], /) -> None:
        rows = list(parameters)
        if len(rows) == 1:
            self.execute(sql, rows[0])
        elif rows:
            self._connection.cursor().executemany(_numbered(sql), rows)


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)
