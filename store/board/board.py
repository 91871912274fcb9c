"""A project's board. The same code runs on every database, from any number of processes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ..database import Database, Transaction, select
from . import archive, locks, mail, notes, tasks
from .inputs import HUMAN, Actor, Refused, checked
from .model import Head, Lock, Paste, Task
from .paths import normalise
from .reading import Reading
from .writing import Writing

LEASE = 20 * 60  # seconds: longer than most edits and test runs between two calls to the board
_RENEWALS_PER_LEASE = 100  # reads renew no more often, so that most of them write nothing


@dataclass(frozen=True)
class Board:
    """Methods raise Refused, having changed nothing, or Unreachable."""

    db: Database
    project: str
    name: str = ""
    group: str = ""
    lease: int = LEASE
    clock: Callable[[], int] | None = None  # by default the database's, which all replicas share

    @contextmanager
    def reading(self) -> Iterator[Reading]:
        with self.db.read() as transaction:
            yield Reading(transaction, self.project, self.name, self._now(transaction))

    def visit(self, agent: Actor) -> Head:
        """Count a read as a sign of life, and end lapsed locks."""
        with self.reading() as board:
            seen = board.rows(
                "SELECT seen FROM board_agents WHERE board = ? AND agent = ? AND run_group = ?", agent, self.group
            )
            if seen and board.now - seen[0][0] <= self.lease // _RENEWALS_PER_LEASE and not board.lapsed_locks():
                return board.head
        with self._writing(agent) as board:
            return board.head

    def set_goal(self, agent: Actor, text: str) -> bool:
        """False if that was the goal already."""
        with self._writing(agent) as board:
            if changed := checked("goal", text) != board.head.goal:
                board.set_goal(text)
            return changed

    def post(
        self,
        agent: Actor,
        text: str,
        to: str | None = None,
        pastes: Sequence[Paste] = (),
        *,
        task: int | None = None,
        pin: bool = False,
    ) -> notes.Posted:
        with self._writing(agent) as board:
            return notes.post(board, text, to, pastes, task or 0, pin=pin)

    def unpin(self, agent: Actor, number: int) -> None:
        with self._writing(agent) as board:
            notes.unpin(board, number)

    def mark_sent(self, head: Head, agent: Actor, numbers: Sequence[int], receipt: str = "") -> None:
        if numbers:
            with self.db.write(lock=self._lock) as transaction:
                mail.mark_sent(transaction, head.id, agent, numbers, receipt)

    def confirm(self, head: Head, agent: Actor, receipt: str) -> None:
        with self.db.write(lock=self._lock) as transaction:
            mail.confirm(transaction, head.id, agent, receipt)

    def add(self, agent: Actor, edit: tasks.Edit) -> Task:
        with self._writing(agent) as board:
            return tasks.add(board, edit)

    def claim(self, agent: Actor, id: int | None = None) -> Task:
        with self._writing(agent) as board:
            return tasks.claim(board, id)

    def update(self, agent: Actor, id: int, edit: tasks.Edit) -> tasks.Update:
        with self._writing(agent) as board:
            return tasks.update(board, id, edit)

    def lock(self, agent: Actor, paths: Sequence[str], task: int | None = None) -> list[str]:
        """All or none. Returns the paths as the board spells them."""
        wanted = normalise(paths)
        with self._writing(agent) as board:
            locks.acquire(board, wanted, task)
            return wanted

    def release(self, agent: Actor, paths: Sequence[str] = ()) -> list[Lock]:
        with self._writing(agent) as board:
            return locks.release(board, normalise(paths))

    def break_locks(self, paths: Sequence[str]) -> list[Lock]:
        with self._writing(HUMAN) as board:
            return locks.force(board, normalise(paths))

    def names_with_locks(self) -> list[str]:
        """Of all the project's boards."""
        query = "SELECT name FROM boards WHERE project = ? AND id IN (SELECT board FROM board_locks) ORDER BY name"
        return [name for (name,) in select(self.db, query, self.project)]

    def archive(self, ttl: int, *, force: bool = False) -> archive.Archive:
        """Close the board, and keep it under another name for `ttl` seconds. Its own name starts afresh."""
        with self._writing(HUMAN) as board:
            closed = archive.close(self.db, board, self.project, self.name, ttl, force=force)
        archive.charge(self.db, board.head.id, closed.size)
        return closed

    @property
    def _lock(self) -> str:
        return f"board {self.project} {self.name}"

    def _now(self, transaction: Transaction) -> int:
        return self.clock() if self.clock else self.db.instant(transaction).wall // 1000

    @contextmanager
    def _writing(self, agent: Actor) -> Iterator[Writing]:
        with self.db.write(lock=self._lock) as transaction:
            try:
                yield Writing(
                    transaction, self.project, self.name, self._now(transaction), agent, self.group, self.lease
                )
                return
            except Refused as error:
                refusal = error  # commit all the same: a refused call is a sign of life too
        raise refusal
