"""Deleting: what has expired, and everything."""

from typing import NamedTuple

from . import migrations, state
from .database import Database, Transaction

# How long the id of a deleted original still reads as expired rather than unknown, in milliseconds.
_REMEMBERED = 90 * 86_400_000
_BATCH = 500  # rows in one transaction, so that other writers get their turn

# A purge empties every table of the schema but these, which hold nothing that an agent wrote or read.
KEPT_BY_PURGE = {"store_state", "tokens"}


class Freed(NamedTuple):
    originals: int
    bytes: int
    boards: int = 0


def drop_expired(transaction: Transaction, current: state.State, limit: int) -> Freed:
    """Delete up to `limit` expired originals, oldest first, and as many archived boards. The caller saves the state."""
    boards = _drop_boards(transaction, current, limit)
    rows = transaction.execute(
        "SELECT id, project, size FROM originals WHERE size > 0 AND expires < ? ORDER BY expires LIMIT ?",
        (current.now, limit),
    ).fetchall()
    if not rows:
        return boards
    _forget(transaction, current, limit)
    keys = [(id, project) for id, project, _ in rows]
    transaction.executemany("UPDATE originals SET size = 0, packed = NULL WHERE id = ? AND project = ?", keys)
    transaction.executemany(  # a view quotes its original, and so goes with it
        "DELETE FROM ledger_views WHERE seq IN (SELECT seq FROM ledger WHERE original = ?"
        " AND project NOT IN (SELECT project FROM originals WHERE id = ? AND size > 0))",
        [(id, id) for id, _ in keys],
    )
    freed = sum(size for _, _, size in rows)
    current.originals -= len(rows)
    current.bytes -= freed
    return Freed(len(rows), freed + boards.bytes, boards.boards)


def _drop_boards(transaction: Transaction, current: state.State, limit: int) -> Freed:
    rows = transaction.execute(
        "SELECT id, size FROM boards WHERE expires > 0 AND expires < ? ORDER BY expires LIMIT ?", (current.now, limit)
    ).fetchall()
    for id, size in rows:
        for table in board_tables():
            transaction.execute(f"DELETE FROM {table} WHERE board = ?", (id,))
        transaction.execute("DELETE FROM boards WHERE id = ?", (id,))
        current.bytes -= size
    return Freed(0, sum(size for _, size in rows), len(rows))


def board_tables() -> list[str]:
    """Those whose rows belong to one board, by their `board` column."""
    return [table for table in migrations.tables() if table.startswith("board_")]


def _forget(transaction: Transaction, current: state.State, limit: int) -> int:
    keys = transaction.execute(
        "SELECT id, project FROM originals WHERE size = 0 AND expires < ? ORDER BY expires LIMIT ?",
        (current.now - _REMEMBERED, limit),
    ).fetchall()
    transaction.executemany("DELETE FROM originals WHERE id = ? AND project = ?", keys)
    return len(keys)


def prune(db: Database) -> Freed:
    """Delete every expired original and archived board, and give the space back."""
    total, more = Freed(0, 0), True
    while more:
        with db.write(lock=state.LOCK) as transaction:
            current = state.load(db, transaction)
            forgotten = _forget(transaction, current, _BATCH)
            freed = drop_expired(transaction, current, _BATCH)
            state.save(transaction, current)
        total = Freed(total.originals + freed.originals, total.bytes + freed.bytes, total.boards + freed.boards)
        more = _BATCH in (forgotten, freed.originals, freed.boards)
    db.compact()
    return total


def purge(db: Database) -> Freed:
    """Delete all that the store holds, for every project. Processes that have it open carry on."""
    with db.write(lock=state.LOCK) as transaction:
        current = state.load(db, transaction)
        freed = Freed(current.originals, current.bytes)
        for table in reversed(migrations.tables()):
            if table not in KEPT_BY_PURGE:
                transaction.execute(f"DELETE FROM {table}")
        current.originals = current.bytes = current.refused = 0
        state.save(transaction, current)
    db.compact()
    return freed
