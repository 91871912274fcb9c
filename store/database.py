"""What the store's logic needs of a database. SQL is portable, with `?` for each parameter."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from .clock import Instant
from .patience import Contention


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...

    def fetchone(self) -> Any: ...

    def fetchall(self) -> list[Any]: ...


class Transaction(Protocol):
    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Rows: ...

    def executemany(self, sql: str, parameters: Iterable[Sequence[Any]], /) -> object: ...


class Database(Protocol):
    """Safe to share between threads. Connects and migrates on first use. Failures raise Unreachable.

    Its `str` says where it is, with no password.
    """

    contention: Contention

    def read(self) -> AbstractContextManager[Transaction]:
        """A consistent snapshot."""

    def write(self, lock: str | None = None) -> AbstractContextManager[Transaction]:
        """Commits on leaving. Transactions that name the same lock run one after another."""

    def instant(self, transaction: Transaction) -> Instant:
        """The time on the database's machine, so that all who share it read the same clocks."""

    def scan(self, transaction: Transaction, table: str, size: int) -> Iterator[list[Any]]:
        """A whole table, `size` rows at a time."""

    def resume_serials(self, transaction: Transaction) -> None:
        """After rows were inserted with their serial numbers, number new rows from the highest."""

    def verify(self) -> None:
        """Raises Corrupt if the database's own structure is damaged. May read all of it."""

    def compact(self) -> None:
        """Give back the space of deleted rows, and leave no copy of them."""

    def close(self) -> None: ...


def select(db: Database, sql: str, *parameters: object) -> list[Any]:
    """The rows of one query, in a transaction of its own."""
    with db.read() as transaction:
        return transaction.execute(sql, parameters).fetchall()
