"""Queries on one board, inside one transaction."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ..database import Transaction
from .inputs import Refused
from .model import Head, Lock, Member, Note, Paste, Step, Task

_TASKS = (
    "SELECT id, title, detail, status, owner, former_owner, seq, detail_seq, changed, comes_after"
    " FROM board_tasks WHERE board = ?"
)
_NOTES = "SELECT seq, author, recipient, body, created, pastes FROM board_notes WHERE board = ?"
STEPS = "SELECT task, agent, run_group, status, owner, taken_from, created FROM board_steps WHERE board = ?"
_LARGEST_ID = 2**63 - 1


class Reading:
    def __init__(self, transaction: Transaction, project: str, name: str, now: int) -> None:
        self.transaction, self.now = transaction, now
        row = transaction.execute(
            "SELECT id, seq, plan_seq, goal, goal_author, goal_seq, goal_changed FROM boards"
            " WHERE project = ? AND name = ?",
            (project, name),
        ).fetchone()
        self.head = Head(*row or ())

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """The first parameter of `sql` is the board."""
        return self.transaction.execute(sql, (self.head.id, *parameters)).fetchall()

    @cached_property
    def team(self) -> dict[str, Member]:
        """Most recently active first."""
        rows = self.rows("SELECT agent, MAX(seen), MAX(expires) FROM board_agents WHERE board = ? GROUP BY agent")
        return {row[0]: Member(*row) for row in sorted(rows, key=lambda row: (-row[1], row[0]))}

    def locks(self) -> list[Lock]:
        return sorted(Lock(*row) for row in self.rows(_LOCKS.format(">"), self.now))

    def lapsed_locks(self) -> list[Lock]:
        return sorted(Lock(*row) for row in self.rows(_LOCKS.format("<="), self.now))

    def task(self, id: int) -> Task:
        rows = self.rows(f"{_TASKS} AND id = ?", id) if 0 < id <= _LARGEST_ID else []
        if not rows:
            raise Refused(f"There is no task {id}. Read the board for the tasks' ids.")
        return _task(rows[0])

    def unfinished(self) -> dict[int, Task]:
        return {row[0]: _task(row) for row in self.rows(f"{_TASKS} AND status <> 'done' ORDER BY id")}

    def steps(self, task: int) -> list[Step]:
        return [Step(*row) for row in self.rows(f"{STEPS} AND task = ? ORDER BY seq", task)]

    def tasks(self, since: int = 0) -> Iterator[Task]:
        """Those changed after `since`, in the order of their last change."""
        return map(_task, self._in_batches(_TASKS, since, Task._fields.index("seq")))

    def notes(self, since: int = 0) -> Iterator[Note]:
        for seq, author, to, text, created, pastes in self._in_batches(_NOTES, since, 0):
            found = tuple(Paste(*paste) for paste in json.loads(pastes)) if pastes else ()
            yield Note(seq, author, to, text, created, found)

    def _in_batches(self, select: str, since: int, seq_column: int) -> Iterator[Any]:
        """A reader that stops at a full page fetches little more than that page."""
        size = 16
        while rows := self.rows(f"{select} AND seq > ? ORDER BY seq LIMIT ?", since, size):
            yield from rows
            if len(rows) < size:
                return
            since, size = rows[-1][seq_column], min(size * 2, 256)


_LOCKS = (
    "SELECT path, holder, created FROM board_locks AS held WHERE board = ?"
    " AND (SELECT MAX(expires) FROM board_agents WHERE board = held.board AND agent = held.holder) {} ?"
)


def _task(row: Any) -> Task:
    return Task._make((*row[:-1], tuple(map(int, row[-1].split()))))
