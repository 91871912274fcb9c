"""Originals, kept under an id derived from their bytes."""

import hashlib
import hmac
import os
import re
from contextlib import closing, suppress
from copy import copy
from pathlib import Path
from typing import Self

from . import state, upkeep
from .address import SQLITE, database_at
from .database import Database, Transaction
from .errors import Collision, Damaged, Expired, Full, Malformed, Missing, Unknown, Unreachable
from .location import default_home, fallback_homes, secret_in
from .sqlite import FILE, Sqlite

TTL = 30 * 86_400
MAX_BYTES = 2 << 30
KEY_FILE = "hash.key"

_ID = re.compile(r"c_[0-9a-z]{1,64}")
_ID_DIGITS = 12
_DIGEST_DIGITS = 64
_EXACT_FILE = "exact.db"
_ROW_BYTES = 256  # what a row and its index entries take beside the compressed bytes
_PRUNED_PER_WRITE = 8
_AGAIN = "Run the command again to get its output."


class Store:
    """Safe to share between threads. Nothing is opened until it is needed."""

    def __init__(
        self,
        home: str | Path | None = None,
        *,
        ttl: int = TTL,
        max_bytes: int = MAX_BYTES,
        project: str = "",
        db: Database | None = None,
    ) -> None:
        """`ttl` is in seconds. The database is `db`, or the SQLite file in `home`; with neither, REFOLD_STORE."""
        self.home = Path(home or default_home()).absolute()
        self.db: Database = db or database_at((not home and os.environ.get("REFOLD_STORE")) or SQLITE, self.home)
        self.ttl, self.max_bytes, self.project, self.source = ttl, max_bytes, project, "library"
        self.confined, self.key_file = False, self.home / KEY_FILE
        self.is_shared = not isinstance(self.db, Sqlite)  # with a team, so that `compress` must mask credentials

    def for_source(self, source: str) -> Self:
        """The same store, labelling what it is given with the way in."""
        labelled = copy(self)
        labelled.source = source
        return labelled

    def confined_to(self, project: str) -> Self:
        """The same store, as if it held only that project's originals. Otherwise an id works in any project."""
        confined = copy(self)
        confined.project, confined.confined, confined.is_shared = project, True, True
        return confined

    def keyed_digest(self, data: bytes) -> str:
        """A hash that only this machine can make, so that nobody can test guesses against it. Raises Unreachable."""
        try:
            return hmac.new(secret_in(self.key_file).encode(), data, "sha256").hexdigest()
        except OSError as error:
            raise Unreachable(f"{self.key_file} cannot be used: {error}") from error

    def identify(self, data: bytes, *, masked: bytes | None = None) -> str:
        """The id that `put` gives."""
        if masked is None:
            return _id_of(_digest(data))
        return _id_of(_digest(masked) if self.confined else self.keyed_digest(data))

    def put(self, data: bytes, *, kind: str, masked: bytes | None = None) -> str:
        """Commit an original, or renew and repair it. Raises Full, Collision or Unreachable.

        With `masked`, this store holds that under the original's id, and the original stays on this machine.
        """
        if masked is None:
            return self._commit(data, kind)
        if self.confined:  # a team server is not its caller's machine
            return self._commit(masked, kind)
        keyed = self.keyed_digest(data)
        with closing((exact := self.exact()).db):
            exact._commit(data, kind, keyed)
        return self._commit(masked, kind, keyed)

    def _commit(self, data: bytes, kind: str, keyed: str = "") -> str:
        import zstandard

        digest = keyed + _digest(data)  # its start gives the id, and its end checks the bytes
        packed = zstandard.compress(data, 1)
        while True:
            with self.db.write(lock=state.LOCK) as transaction:
                current = state.load(self.db, transaction)
                freed = upkeep.drop_expired(transaction, current, _PRUNED_PER_WRITE)
                written = self._write(transaction, current, digest, kind, packed)
                if not (written or freed.originals):
                    current.refused += 1
                state.save(transaction, current)
            if written:
                return _id_of(digest)
            if not freed.originals:
                raise Full(f"the store is at its cap of {self.max_bytes:,} bytes: see `refold doctor`")

    def get(self, id: str, *, renew: bool = True) -> bytes:
        """The original's bytes, checked against its hash. Raises a kind of Missing, or Unreachable."""
        if not _ID.fullmatch(id):
            raise Malformed(
                f"malformed id {id[:40]!a}: an id is c_ and {_ID_DIGITS} letters and digits, from a view's first line"
            )
        for exact in self.exact_stores():
            with closing(exact.db), suppress(Missing, Unreachable):
                return exact._read(id, renew)
        try:
            return self._read(id, renew)
        except (Unknown, Expired, Damaged, Unreachable):
            for fallback in self.fallbacks():
                with closing(fallback.db), suppress(Unknown, Unreachable):
                    return fallback._read(id, renew)
            raise

    def renew(self, *ids: str) -> set[str]:
        """Start these originals' lifetimes again. Returns the ids that are still held."""
        for exact in self.exact_stores():
            with closing(exact.db), suppress(Unreachable):
                exact.renew(*ids)
        held = set()
        with self.db.write(lock=state.LOCK) as transaction:
            current = state.load(self.db, transaction)
            for id in filter(_ID.fullmatch, ids):
                where, key = self._where(id)
                rows = transaction.execute(f"SELECT project, expires FROM originals {where} AND size > 0", key)
                for project, expires in rows.fetchall():
                    held.add(id)
                    if self._is_due(expires, current.now):
                        transaction.execute(
                            "UPDATE originals SET expires = ? WHERE id = ? AND project = ?",
                            (self._expiry(current.now), id, project),
                        )
            state.save(transaction, current)
        return held

    def usage(self) -> state.State:
        with self.db.read() as transaction:
            return state.load(self.db, transaction)

    def exact(self, home: Path | None = None) -> "Store":
        """Where this machine keeps what a team's store may hold only masked."""
        home = home or self.home
        return Store(home, ttl=self.ttl, max_bytes=self.max_bytes, db=Sqlite(home / _EXACT_FILE))

    def exact_stores(self) -> "list[Store]":
        """Those that exist, a sandbox's included."""
        homes = [self.home, *fallback_homes(self.home)] if self.is_shared and not self.confined else []
        return [self.exact(home) for home in homes if os.path.exists(home / _EXACT_FILE)]

    def fallbacks(self) -> "list[Store]":
        """The stores that sandboxed commands wrote to instead."""
        homes = [] if self.confined else fallback_homes(self.home)
        return [Store(home, ttl=self.ttl) for home in homes if os.path.exists(home / FILE)]

    def fallback(self) -> "Store | None":
        """The nearest of them, if there is one."""
        return next(iter(self.fallbacks()), None)

    def _where(self, id: str) -> tuple[str, tuple[str, ...]]:
        return ("WHERE id = ? AND project = ?", (id, self.project)) if self.confined else ("WHERE id = ?", (id,))

    def _expiry(self, now: int) -> int:
        life = self.ttl * 1000  # milliseconds
        return now + life + life // 1000  # a little more than promised, so that a burst of reads needs only one write

    def _is_due(self, expires: int, now: int) -> bool:
        return expires < now + self.ttl * 1000

    def _write(self, transaction: Transaction, current: state.State, digest: str, kind: str, packed: bytes) -> bool:
        """False if there is no room."""
        id, size = _id_of(digest), len(packed) + _ROW_BYTES
        where, key = self._where(id)
        rows = transaction.execute(f"SELECT project, digest, size, expires FROM originals {where}", key).fetchall()
        # A digest that does not give this id is damage, which writing again repairs.
        if any(other[:_DIGEST_DIGITS] != digest[:_DIGEST_DIGITS] and _id_of(other) == id for _, other, _, _ in rows):
            raise Collision(f"another original has the id {id}")
        had, expires = next(((row[2], row[3]) for row in rows if row[0] == self.project), (0, 0))
        if not had:
            if current.bytes + size > self.max_bytes:
                return False
            current.originals, current.refused = current.originals + 1, 0
        current.bytes += size - had
        created, expires = current.instant.wall // 1000, max(expires, self._expiry(current.now))
        transaction.execute(
            "INSERT INTO originals (id, project, digest, source, kind, created, expires, size, packed)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id, project) DO UPDATE SET"
            " digest = excluded.digest, expires = excluded.expires, size = excluded.size, packed = excluded.packed",
            (id, self.project, digest, self.source, kind, created, expires, size, packed),
        )
        return True

    def _read(self, id: str, renew: bool) -> bytes:
        where, key = self._where(id)
        with self.db.read() as transaction:
            now = state.load(self.db, transaction).now
            rows = transaction.execute(f"SELECT digest, expires, packed FROM originals {where}", key).fetchall()
        if not rows:
            raise Unknown(f"unknown id {id}: this store does not have it. Check it against the view's first line.")
        damaged = Damaged(f"{id} is damaged: the stored bytes do not match their hash. {_AGAIN}")
        if not all(isinstance(digest, str) and isinstance(expires, int) for digest, expires, _ in rows):
            raise damaged
        digest, expires, packed = max(rows, key=lambda row: row[1])  # one row for each project that has it
        if expires < now or packed is None:
            raise Expired(f"{id} has expired: it went unused for longer than the ttl setting. {_AGAIN}")
        data = unpacked(packed)
        if data is None or _digest(data) != digest[-_DIGEST_DIGITS:] or _id_of(digest) != id:
            raise damaged
        if renew and self._is_due(expires, now):
            with suppress(Unreachable):  # a store that cannot be written can still be read
                self.renew(id)
        return data


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _id_of(digest: str) -> str:
    return f"c_{digest[:_ID_DIGITS]}"


def unpacked(packed: bytes) -> bytes | None:
    """None if it is damaged."""
    import zstandard

    try:
        # As a stream, because a damaged header may claim any size.
        return zstandard.ZstdDecompressor().decompressobj().decompress(packed)
    except (zstandard.ZstdError, TypeError):
        return None
