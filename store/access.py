"""Bearer tokens. Each belongs to one project, and only its hash is kept."""

import hashlib
import secrets
from typing import NamedTuple

from .database import Database, select


class Token(NamedTuple):
    id: str  # no secret: it names the token in lists and logs
    project: str
    name: str
    created: int


def digest(secret: str) -> str:
    """A secret is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create(db: Database, project: str, name: str) -> tuple[Token, str]:
    """The token, and its secret."""
    secret = f"refold_{secrets.token_urlsafe(32)}"
    with db.write() as transaction:
        token = Token(f"t_{secrets.token_hex(6)}", project, name, db.instant(transaction).wall // 1000)
        transaction.execute(
            "INSERT INTO tokens (digest, id, project, name, created) VALUES (?, ?, ?, ?, ?)", (digest(secret), *token)
        )
    return token, secret


def by_digest(db: Database) -> dict[str, Token]:
    """Every token, oldest first."""
    rows = select(db, "SELECT digest, id, project, name, created FROM tokens ORDER BY created, id")
    return {row[0]: Token(*row[1:]) for row in rows}


def revoke(db: Database, id: str) -> bool:
    """False if there is no such token."""
    with db.write() as transaction:
        return id.isprintable() and transaction.execute("DELETE FROM tokens WHERE id = ?", (id,)).rowcount > 0
