"""Originals, kept under an id derived from their bytes."""

import hashlib
import time
from copy import copy
from pathlib import Path
from typing import Self

import zstandard

from .database import Database
from .errors import Unknown
from .location import default_home
from .sqlite import Sqlite

TTL = 30 * 86_400
MAX_BYTES = 2 << 30


class Store:
    def __init__(
        self, home: str | Path | None = None, *, ttl: int = TTL, max_bytes: int = MAX_BYTES, project: str = ""
    ) -> None:
        self.db: Database = Sqlite(Path(home or default_home()) / "refold.db")
        self.ttl, self.max_bytes, self.project, self.source = ttl, max_bytes, project, "library"

    def for_source(self, source: str) -> Self:
        """The same store, labelling what it is given with the way in."""
        labelled = copy(self)
        labelled.source = source
        return labelled

    def identify(self, data: bytes) -> str:
        return "c_" + hashlib.sha256(data).hexdigest()[:12]

    def put(self, data: bytes, *, kind: str) -> str:
        id, now = self.identify(data), int(time.time())
        digest, packed = hashlib.sha256(data).hexdigest(), zstandard.compress(data, 1)
        with self.db.write() as transaction:
            transaction.execute(
                "INSERT INTO originals VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET expires = excluded.expires",
                (id, digest, self.source, kind, self.project, now, now + self.ttl, packed),
            )
        return id

    def get(self, id: str) -> bytes:
        with self.db.read() as transaction:
            row = transaction.execute("SELECT packed FROM originals WHERE id = ?", (id,)).fetchone()
        if row is None:
            raise Unknown(f"unknown id {id}")
        return zstandard.decompress(row[0])

    def renew(self, *ids: str) -> None:
        with self.db.write() as transaction:
            expires = int(time.time()) + self.ttl
            transaction.executemany("UPDATE originals SET expires = ? WHERE id = ?", [(expires, id) for id in ids])
