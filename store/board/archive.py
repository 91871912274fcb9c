"""Closed boards. One keeps its rows under a new name, counts towards the store's cap, and expires."""

import time
from itertools import count
from typing import NamedTuple

from .. import state, upkeep
from ..database import Database
from .inputs import Refused
from .writing import Writing

_ROW_BYTES = 150  # what a row and its index entries take beside its text


class Archive(NamedTuple):
    name: str
    goal: str
    size: int  # bytes
    seconds_left: int


def close(db: Database, board: Writing, project: str, name: str, ttl: int, *, force: bool) -> Archive:
    if not board.head.seq:
        raise Refused("Nothing was archived: the board is empty.")
    if not force and (unfinished := len(board.unfinished())):
        raise Refused(
            f"Nothing was archived: tasks are unfinished ({unfinished}). Finish or cancel them, or add --force."
        )
    for table in ("board_locks", "board_callers"):
        board.run(f"DELETE FROM {table} WHERE board = ?")
    taken = {
        row[0] for row in board.transaction.execute("SELECT name FROM boards WHERE project = ?", (project,)).fetchall()
    }
    dated = f"{name or 'board'}@{time.strftime('%Y-%m-%d', time.gmtime(board.now))}"
    kept_as = next(one for number in count(1) if (one := f"{dated}.{number}".removesuffix(".1")) not in taken)
    expires = state.load(db, board.transaction).now + ttl * 1000
    board.transaction.execute("UPDATE boards SET name = ?, expires = ? WHERE id = ?", (kept_as, expires, board.head.id))
    return Archive(kept_as, board.head.goal, _size(board), ttl)


def charge(db: Database, id: str, size: int) -> None:
    """Count a closed board towards the cap, and drop what has expired. The totals have a lock of their own."""
    with db.write(lock=state.LOCK) as transaction:
        current = state.load(db, transaction)
        current.bytes += size * transaction.execute("UPDATE boards SET size = ? WHERE id = ?", (size, id)).rowcount
        upkeep.drop_expired(transaction, current, limit=8)
        state.save(transaction, current)


def archives(db: Database, project: str) -> list[Archive]:
    with db.read() as transaction:
        now = state.load(db, transaction).now
        rows = transaction.execute(
            "SELECT name, goal, size, expires FROM boards WHERE project = ? AND expires > ? ORDER BY expires",
            (project, now),
        ).fetchall()
    return [Archive(name, goal, size, (expires - now) // 1000) for name, goal, size, expires in rows]


def _size(board: Writing) -> int:
    rows = sum(board.count(table.removeprefix("board_"), "1 = 1") for table in upkeep.board_tables())
    notes = sum(len(text.encode()) for note in board.notes() for text in (note.text, *(p.view for p in note.pastes)))
    tasks = sum(len(f"{task.title}{task.detail}".encode()) for task in board.tasks())
    return rows * _ROW_BYTES + notes + tasks + len(board.head.goal.encode())
