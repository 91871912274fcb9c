"""Queries on one board, inside one transaction."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from ..database import Transaction
from .inputs import Refused
from .model import Head, Lock, Member, Note, Paste, Step, Task

_TASKS = (
    "SELECT id, title, detail, status, owner, former_owner, seq, detail_seq, changed, priority, editor,"
    " comes_after FROM board_tasks WHERE board = ?"
)
_NOTES = "SELECT seq, author, recipient, body, created, task, kind, pastes FROM board_notes WHERE board = ?"
UNFINISHED = "status <> 'done' AND status <> 'cancelled'"  # spelt so that the index of unfinished tasks applies
# Of a note: it belongs to no task, or to an unfinished one.
CURRENT = (
    "(task = 0 OR EXISTS (SELECT 1 FROM board_tasks"
    f" WHERE board_tasks.board = board_notes.board AND id = board_notes.task AND {UNFINISHED}))"
)
STEPS = "SELECT task, agent, run_group, status, owner, taken_from, created FROM board_steps WHERE board = ?"
LARGEST_ID = 2**63 - 1


class Reading:
    def __init__(self, transaction: Transaction, project: str, name: str, now: int) -> None:
        self.transaction, self.now = transaction, now
        row = transaction.execute(
            "SELECT id, seq, plan_seq, goal, goal_author, goal_seq, goal_changed, expires FROM boards"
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
        return sorted(map(_lock, self.rows(_LOCKS.format(">"), self.now)))

    def lapsed_locks(self) -> list[Lock]:
        return sorted(map(_lock, self.rows(_LOCKS.format("<="), self.now)))

    def task(self, id: int) -> Task:
        rows = self.rows(f"{_TASKS} AND id = ?", id) if 0 < id <= LARGEST_ID else []
        if not rows:
            raise Refused(f"There is no task {id}. Read the board for the tasks' ids.")
        return _task(rows[0])

    def unfinished(self) -> dict[int, Task]:
        return {row[0]: _task(row) for row in self.rows(f"{_TASKS} AND {UNFINISHED} ORDER BY id")}

    def steps(self, task: int) -> list[Step]:
        return [Step(*row) for row in self.rows(f"{STEPS} AND task = ? ORDER BY seq", task)]

    def tasks(self, since: int = 0, finished_since: int = 0) -> Iterator[Task]:
        """Those changed after `since`, in the order of their last change."""
        select = f"{_TASKS} AND (seq > ? OR {UNFINISHED})"
        return map(_task, self._in_batches(select, [finished_since], since, Task._fields.index("seq")))

    def note(self, number: int) -> Note:
        return _note(self.rows(f"{_NOTES} AND seq = ?", number)[0])

    def notes(self, since: int = 0) -> Iterator[Note]:
        return map(_note, self._in_batches(_NOTES, [], since, 0))

    def notes_before(self, end: int = LARGEST_ID, task: int = 0) -> Iterator[Note]:
        """Newest first; with `task`, only its own."""
        return (
            self._newest(f"{_NOTES} AND task > 0 AND task = ?", [task], end) if task else self._newest(_NOTES, [], end)
        )

    def latest_notes(self) -> Iterator[Note]:
        """Newest first, without the pinned ones and those of finished tasks."""
        return self._newest(f"{_NOTES} AND kind = 'note' AND {CURRENT}", [], LARGEST_ID)

    def pinned(self) -> list[Note]:
        return [_note(row) for row in self.rows(f"{_NOTES} AND kind = 'pinned' AND {CURRENT} ORDER BY seq")]

    def notes_by_author(self) -> Counter[str]:
        select = "SELECT author, COUNT(*) FROM board_notes WHERE board = ? AND kind <> 'detail' GROUP BY author"
        return Counter(dict(self.rows(select)))

    def count(self, table: str, condition: str) -> int:
        return int(self.rows(f"SELECT COUNT(*) FROM board_{table} WHERE board = ? AND {condition}")[0][0])

    def _newest(self, select: str, parameters: Sequence[object], end: int) -> Iterator[Note]:
        return map(_note, self._in_batches(select, parameters, end, 0, "seq < ? ORDER BY seq DESC"))

    def _in_batches(
        self, select: str, parameters: Sequence[object], edge: int, seq_column: int, order: str = "seq > ? ORDER BY seq"
    ) -> Iterator[Any]:
        """A reader that stops at a full page fetches little more than that page."""
        size = 16
        while rows := self.rows(f"{select} AND {order} LIMIT ?", *parameters, edge, size):
            yield from rows
            if len(rows) < size:
                return
            edge, size = rows[-1][seq_column], min(size * 2, 256)


_LOCKS = (
    "SELECT path, holder, created, tasks FROM board_locks AS held WHERE board = ?"
    " AND (SELECT MAX(expires) FROM board_agents WHERE board = held.board AND agent = held.holder) {} ?"
)


def _task(row: Any) -> Task:
    return Task._make((*row[:-1], _ids(row[-1])))


def _lock(row: Any) -> Lock:
    return Lock._make((*row[:-1], _ids(row[-1])))


def _note(row: Any) -> Note:
    return Note._make((*row[:-1], tuple(Paste(*paste) for paste in json.loads(row[-1] or "[]"))))


def _ids(column: str) -> tuple[int, ...]:
    return tuple(map(int, column.split()))
