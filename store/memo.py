"""How each tool result first went through the proxy, so that it can go the same way ever after.

A key is a digest of the result itself. So a lookup ignores the project: whoever has the key has the
text, and a proxy that is restarted from another folder must still find it.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from . import state
from .database import Transaction
from .originals import Store

MAX_BYTES = 256 << 20
LIVE = 7 * 86_400  # seconds after its last request in which a conversation loses no entry, whatever the settings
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
    reach: int = 0  # how many results back the text refers


Edits = tuple[Edit, ...]  # empty for a result that went unchanged


class Memo:
    def __init__(self, store: Store, max_bytes: int = MAX_BYTES) -> None:
        self._store, self.max_bytes, self._ttl = store, max_bytes, max(store.ttl, LIVE)
        self.is_full = False  # of live entries, when it was last pruned

    def recall(self, keys: Collection[str]) -> dict[str, Edits]:
        return _as_edits(self.notes(keys))

    def remember(self, decided: Mapping[str, Edits]) -> dict[str, Edits]:
        """The first writer of a key wins. Returns what stands for each key."""
        return _as_edits(self.note(decided))

    def notes(self, keys: Collection[str]) -> dict[str, Any]:
        with self._store.db.read() as transaction:
            return _select(transaction, keys, self._now(transaction))

    def note(self, values: Mapping[str, Any], *, replace: bool = False, seconds: int | None = None) -> dict[str, Any]:
        """Keeps any JSON value under each key. Returns what stands for each."""
        store, packed = self._store, {key: json.dumps(value).encode() for key, value in values.items()}
        with store.db.write(lock=_LOCK) as transaction:
            now = self._now(transaction)
            expires = now + (seconds or self._ttl) * 1001
            transaction.execute("DELETE FROM memo WHERE expires < ?", (now,))
            if replace:
                transaction.executemany("DELETE FROM memo WHERE digest = ?", [(key,) for key in values])
            transaction.executemany(
                "INSERT INTO memo (digest, project, expires, size, edits) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (digest) DO NOTHING",
                [(key, store.project, expires, len(data) + _ROW_BYTES, data) for key, data in packed.items()],
            )
            return _select(transaction, values, now)

    def renew(self, keys: Collection[str]) -> set[str]:
        """Returns the keys that are still held. As with originals, a burst of renewals needs only one write."""
        held, ttl = set[str](), self._ttl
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
        """Drops what has expired, then the longest unused past the size cap, but nothing live. Returns how many."""
        with self._store.db.write(lock=_LOCK) as transaction:
            now = self._now(transaction)
            dropped = transaction.execute("DELETE FROM memo WHERE expires < ?", (now,)).rowcount
            if _size(transaction) > self.max_bytes:
                dropped += transaction.execute(
                    "DELETE FROM memo WHERE expires < ? AND digest IN (SELECT digest FROM"
                    " (SELECT digest, SUM(size) OVER (ORDER BY expires DESC, digest) AS kept FROM memo) AS ranked"
                    " WHERE kept > ?)",
                    (now + (self._ttl - LIVE) * 1000, self.max_bytes),
                ).rowcount
            self.is_full = _size(transaction) > self.max_bytes
        return dropped

    def _now(self, transaction: Transaction) -> int:
        """On the store's clock, so that an entry lives as long as its originals."""
        return state.load(self._store.db, transaction).now


def _select(transaction: Transaction, keys: Iterable[str], now: int) -> dict[str, Any]:
    found = {}
    for marks, batch in _batches(keys):
        query = f"SELECT digest, edits FROM memo WHERE digest IN {marks} AND expires >= ?"
        for key, data in transaction.execute(query, (*batch, now)).fetchall():
            found[key] = json.loads(bytes(data))
    return found


def _as_edits(values: Mapping[str, Any]) -> dict[str, Edits]:
    return {key: tuple(Edit(*fields) for fields in edits) for key, edits in values.items()}


def _size(transaction: Transaction) -> int:
    return int(transaction.execute("SELECT COALESCE(SUM(size), 0) FROM memo").fetchone()[0])


def _batches(keys: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    listed = list(keys)
    for start in range(0, len(listed), _BATCH):
        batch = listed[start : start + _BATCH]
        yield f"({', '.join('?' * len(batch))})", batch
