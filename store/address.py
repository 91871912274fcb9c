"""The `store` setting: which database holds the store."""

import re
from pathlib import Path

from .database import Database
from .errors import Unreachable
from .sqlite import FILE, Sqlite

SQLITE = "sqlite"  # the file in the home folder
# A raw @ or / in a password would make part of it the host, which messages quote.
PATTERN = rf"{SQLITE}|postgres(ql)?://([^@/?\s]*@)?[^@\s]*"
EXPECTED = f"{SQLITE}, or postgresql://USER:PASSWORD@HOST/DATABASE with any @ / ? % or space in a part percent-encoded"


def database_at(address: str, home: Path) -> Database:
    """Opens nothing yet."""
    if not re.fullmatch(PATTERN, address):
        raise Unreachable(f"the store's address must be {EXPECTED}")
    if address == SQLITE:
        return Sqlite(home / FILE)
    from .postgres import Postgres

    return Postgres(address)
