"""What the proxy sent upstream in each conversation, so that it can send the same ever after.

A key is a digest of the conversation's own text. So a lookup ignores the project: whoever has the key has the
text, and a proxy that is restarted from another folder must still find it.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from . import state
from .database import Transaction
from .originals import Store

MAX_BYTES = 256 << 20
LIVE = 7 * 86_400  # seconds after its last request in which a conversation loses no entry, whatever the settings
_ROW_BYTES = 400  # a row and its index entries, without its JSON
_BATCH = 500  # keys in one statement
_LOCK = "memo"  # writers touch many rows, and must not wait for each other in a ring

Row = TypeVar("Row")


class Edit(NamedTuple):
    """Bytes `start` to `end` of the result's UTF-8 text went upstream as `text`."""

    start: int
    end: int
    text: str
    id: str
    kind: str
    before: int  # tokens
    after: int
    reach: int = 0  # how many results back the text refers
    refers: bool = False  # to an earlier result, or to what a call wrote


Edits = tuple[Edit, ...]  # empty for a result that went unchanged


class FirstSent(NamedTuple):
    """How a tool result first went."""

    digest: str  # of the result alone
    conversation: str  # empty in a row from before schema 8
    place: int  # how many calls had been answered since the conversation began, or was compacted
    edits: Edits

    @property
    def refers(self) -> bool:
        return any(edit.refers for edit in self.edits)


class Clearing(NamedTuple):
    """One batch of `lean`: the results from place `start` up to `cut`."""

    turn: int  # the request on which it was made
    anchor: str  # tells that request from one on another branch of the conversation
    start: int
    cut: int
    ids: list[str]
    stubs: dict[str, str]  # by the result's digest
    note: str
    quoted: list[tuple[int, int]]  # what the note goes on to quote: a result's index, and the byte to start from
    freed: int = 0  # bytes, roughly
    before: int = 0  # tokens
    after: int = 0


@dataclass
class LeanState:
    """What changes for `lean` from one request to the next."""

    at: float | None = None
    announced: int = 0  # the results before this place are soon to be cleared
    expects_hit: bool = False
    misses: float = 0
    is_accepted: bool = False  # the provider has taken our edit


@dataclass(frozen=True, eq=False)
class Table(Generic[Row]):
    """Holds one kind of record. `pack` gives the values of `columns`, and `unpack` takes them."""

    name: str
    columns: tuple[str, ...]
    pack: Callable[[Row], tuple[str | int | bytes, ...]]
    unpack: Callable[..., Row]


def _dumped(value: object) -> bytes:
    return json.dumps(value).encode()


def _first_sent(digest: str, conversation: str, place: int, edits: bytes) -> FirstSent:
    return FirstSent(digest, conversation, place, tuple(Edit(*fields) for fields in json.loads(edits)))


RESULTS = Table[FirstSent]("memo_results", FirstSent._fields, lambda row: (*row[:3], _dumped(row.edits)), _first_sent)
CLEARINGS = Table[Clearing](
    "memo_clearings", ("clearing",), lambda row: (_dumped(row),), lambda data: Clearing(*json.loads(data))
)
LEAN_STATES = Table[LeanState](
    "memo_pulses", ("pulse",), lambda row: (_dumped(asdict(row)),), lambda data: LeanState(**json.loads(data))
)
TERSE = Table[bool]("memo_terse", ("is_terse",), lambda row: (int(row),), bool)
_TABLES = (RESULTS.name, CLEARINGS.name, LEAN_STATES.name, TERSE.name)
_ALL_ROWS = " UNION ALL ".join(f"SELECT expires, size FROM {table}" for table in _TABLES)


class Memo:
    def __init__(self, store: Store, max_bytes: int = MAX_BYTES) -> None:
        self._store, self.max_bytes = store, max_bytes
        self._life = max(store.ttl, LIVE) * 1000  # milliseconds
        self._slack = self._life // 1000  # added to each expiry, so that a burst of renewals needs only one write
        self.is_full = False  # of live entries, when it was last pruned

    def recall(self, table: Table[Row], keys: Collection[str]) -> dict[str, Row]:
        return self._find(table, "name", keys)

    def with_digests(self, digests: Collection[str]) -> dict[str, FirstSent]:
        """How these results went in any conversation, by key. Each result's oldest row comes first."""
        return self._find(RESULTS, "digest", digests)

    def remember(self, table: Table[Row], rows: Mapping[str, Row], *, replace: bool = False) -> dict[str, Row]:
        """The first writer of a key wins, unless told to `replace`. Returns what stands for each key."""
        packed = {key: table.pack(row) for key, row in rows.items()}
        columns = ("name", "created", "expires", "size", *table.columns)
        with self._store.db.write(lock=_LOCK) as transaction:
            now = self._now(transaction)
            expires = now + self._life + self._slack
            transaction.execute(f"DELETE FROM {table.name} WHERE expires < ?", (now,))
            if replace:
                transaction.executemany(f"DELETE FROM {table.name} WHERE name = ?", [(key,) for key in rows])
            transaction.executemany(
                f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES {_marks(columns)} ON CONFLICT DO NOTHING",
                [(key, now, expires, _size_of(values), *values) for key, values in packed.items()],
            )
            return _select(transaction, table, "name", rows, now)

    def renew(self, keys: Mapping[Table[Any], Collection[str]]) -> set[str]:
        """Returns the keys that are still held."""
        held = set[str]()
        for exact in self._store.exact_stores():
            with closing(exact.db):
                held |= Memo(exact).renew(keys)
        with self._store.db.write(lock=_LOCK) as transaction:
            due = self._now(transaction) + self._life
            for table, listed in keys.items():
                for batch in _batches(listed):
                    transaction.execute(
                        f"UPDATE {table.name} SET expires = ? WHERE name IN {_marks(batch)} AND expires < ?",
                        (due + self._slack, *batch, due),
                    )
                    rows = transaction.execute(f"SELECT name FROM {table.name} WHERE name IN {_marks(batch)}", batch)
                    held.update(key for (key,) in rows.fetchall())
        return held

    def prune(self) -> int:
        """Drops what has expired, then the longest unused past the size cap, but nothing live. Returns how many."""
        with self._store.db.write(lock=_LOCK) as transaction:
            now = self._now(transaction)
            dropped = _drop(transaction, expiring_before=now)
            if _size(transaction) > self.max_bytes:
                (newest_over,) = transaction.execute(
                    "SELECT MAX(expires) FROM (SELECT expires, SUM(size) OVER (ORDER BY expires DESC) AS kept"
                    f" FROM ({_ALL_ROWS}) AS memo) AS ranked WHERE kept > ?",
                    (self.max_bytes,),
                ).fetchone()
                dropped += _drop(transaction, expiring_before=min(newest_over + 1, now + self._life - LIVE * 1000))
            self.is_full = _size(transaction) > self.max_bytes
        return dropped

    def _find(self, table: Table[Row], by: str, values: Collection[str]) -> dict[str, Row]:
        """Among a team's rows, and those that stay on this machine because they may quote a credential."""
        with self._store.db.read() as transaction:
            found = _select(transaction, table, by, values, self._now(transaction))
        for exact in self._store.exact_stores():
            with closing(exact.db):
                found |= Memo(exact)._find(table, by, values)
        return found

    def _now(self, transaction: Transaction) -> int:
        """On the store's clock, so that an entry lives as long as its originals."""
        return state.load(self._store.db, transaction).now


def _select(transaction: Transaction, table: Table[Row], by: str, values: Iterable[str], now: int) -> dict[str, Row]:
    found = {}
    for batch in _batches(values):
        query = (
            f"SELECT name, {', '.join(table.columns)} FROM {table.name}"
            f" WHERE {by} IN {_marks(batch)} AND expires >= ? ORDER BY created, name"
        )
        for key, *fields in transaction.execute(query, (*batch, now)).fetchall():
            found[key] = table.unpack(*fields)
    return found


def _drop(transaction: Transaction, *, expiring_before: int) -> int:
    deletions = (transaction.execute(f"DELETE FROM {table} WHERE expires < ?", (expiring_before,)) for table in _TABLES)
    return sum(deletion.rowcount for deletion in deletions)


def _size(transaction: Transaction) -> int:
    return int(transaction.execute(f"SELECT COALESCE(SUM(size), 0) FROM ({_ALL_ROWS}) AS memo").fetchone()[0])


def _size_of(values: Iterable[object]) -> int:
    return _ROW_BYTES + sum(len(value) for value in values if isinstance(value, bytes))


def _batches(keys: Iterable[str]) -> Iterator[list[str]]:
    listed = list(keys)
    for start in range(0, len(listed), _BATCH):
        yield listed[start : start + _BATCH]


def _marks(values: Collection[str]) -> str:
    return f"({', '.join('?' * len(values))})"
