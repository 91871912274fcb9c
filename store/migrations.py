"""Brings a database up to date with the numbered files in `schema/`. Never edit a released one."""

import re
from collections.abc import Mapping
from pathlib import Path

from .database import Transaction
from .errors import Unreachable

_TABLE = re.compile(r"^(CREATE|DROP) TABLE (?:IF (?:NOT )?EXISTS )?(\w+)", re.MULTILINE)
_SERIAL = re.compile(r"^CREATE TABLE (\w+) \(\s*(\w+) \{serial\}", re.MULTILINE)


def scripts() -> dict[int, Path]:
    files = (Path(__file__).parent / "schema").glob("*.sql")
    return dict(sorted((int(file.name.partition("_")[0]), file) for file in files))


def tables() -> list[str]:
    """Every table of the schema, in order of creation."""
    names: dict[str, None] = {}
    for script in scripts().values():
        for verb, name in _TABLE.findall(script.read_text("utf-8")):
            if verb == "CREATE":
                names[name] = None
            else:
                del names[name]
    return list(names)


def serials() -> list[tuple[str, str]]:
    """Each table that starts with a serial column, and that column."""
    return [found for script in scripts().values() for found in _SERIAL.findall(script.read_text("utf-8"))]


def migrate(transaction: Transaction, types: Mapping[str, str]) -> None:
    """Call with the write lock held. `types` spells `{blob}` and `{serial}` for this database."""
    transaction.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)")
    applied = {row[0] for row in transaction.execute("SELECT version FROM migrations").fetchall()}
    known = scripts()
    if applied - known.keys():
        raise Unreachable("the store was written by a newer refold: upgrade this one")
    for version in sorted(known.keys() - applied):
        for statement in known[version].read_text("utf-8").format_map(types).split(";\n"):
            if statement.strip():
                transaction.execute(statement)
        transaction.execute("INSERT INTO migrations (version) VALUES (?)", (version,))
