"""How each tool result first went through the proxy, so that it can go the same way ever after.

A key is a digest of the result itself. So a lookup ignores the project: whoever has the key has the
text, and a proxy that is restarted from another folder must still find it.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from . import state
from .database import Transaction
from .originals import Store

MAX_BYTES = 256 << 20
_ROW_BYTES = 200  # a row and its index entries, without the edits
_BATCH = 500  # keys in one statement
_LOCK = "memo"  # writers touch many rows, and must not wait for each other in a ring


class Edit(NamedTuple):
    """Bytes `start` to `end` of the result's UTF-8 text went upstream as `text`."""

    start: int
    end: int
    text: str
    id: str
    kind: str
    before: int  # tokens
    after: int


Edits = tuple[Edit, ...]  # empty for a result that went unchanged


class Memo:
    def __init__(self, store: Store, max_bytes: int = MAX_BYTES) -> None:
        self._store, self.max_bytes = store, max_bytes

    def recall(self, keys: Collection[str]) -> dict[str, Edits]:
        with self._store.db.read() as transaction:
            return _select(transaction, keys, self._now(transaction))

    def remember(self, decided: Mapping[str, Edits]) -> dict[str, Edits]:
        """The first writer of a key wins. Returns what stands for each key."""
        store, packed = self._store, {key: json.dumps(edits).encode() for key, edits in decided.items()}
        with store.db.write(lock=_LOCK) as transaction:
            now = self._now(transaction)
            expires = now + store.ttl * 1001
            transaction.execute("DELETE FROM memo WHERE expires < ?", (now,))
            transaction.executemany(
                "INSERT INTO memo (digest, project, expires, size, edits) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (digest) DO NOTHING",
                [(key, store.project, expires, len(data) + _ROW_BYTES, data) for key, data in packed.items()],
            )
            return _select(transaction, decided, now)

    def renew(self, keys: Collection[str]) -> set[str]:
        """Returns the keys that are still held. As with originals, a burst of renewals needs only one write."""
        held, ttl = set[str](), self._store.ttl
        with self._store.db.write(lock=_LOCK) as transaction:
            now = self._now(transaction)
            for marks, batch in _batches(keys):
                transaction.execute(
                    f"UPDATE memo SET expires = ? WHERE digest IN {marks} AND expires < ?",
                    (now + ttl * 1001, *batch, now + ttl * 1000),
                )
                rows = transaction.execute(f"SELECT digest FROM memo WHERE digest IN {marks}", batch)
                held.update(key for (key,) in rows.fetchall())
        return held

    def prune(self) -> int:
        """Drops what has expired, then what is past the size cap, longest unused first. Returns how many."""
        with self._store.db.write(lock=_LOCK) as transaction:
            dropped = transaction.execute("DELETE FROM memo WHERE expires < ?", (self._now(transaction),)).rowcount
            if transaction.execute("SELECT COALESCE(SUM(size), 0) FROM memo").fetchone()[0] > self.max_bytes:
                dropped += transaction.execute(
                    "DELETE FROM memo WHERE digest IN (SELECT digest FROM"
                    " (SELECT digest, SUM(size) OVER (ORDER BY expires DESC, digest) AS kept FROM memo) AS ranked"
                    " WHERE kept > ?)",
                    (self.max_bytes,),
                ).rowcount
        return dropped

    def _now(self, transaction: Transaction) -> int:
        """On the store's clock, so that an entry lives as long as its originals."""
        return state.load(self._store.db, transaction).now


def _select(transaction: Transaction, keys: Iterable[str], now: int) -> dict[str, Edits]:
    found = {}
    for marks, batch in _batches(keys):
        query = f"SELECT digest, edits FROM memo WHERE digest IN {marks} AND expires >= ?"
        for key, data in transaction.execute(query, (*batch, now)).fetchall():
            found[key] = tuple(Edit(*fields) for fields in json.loads(bytes(data)))
    return found


def _batches(keys: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    listed = list(keys)
    for start in range(0, len(listed), _BATCH):
        batch = listed[start : start + _BATCH]
        yield f"({', '.join('?' * len(batch))})", batch
