"""A project's board. The same code runs on every database, from any number of processes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ..database import Database, Transaction
from . import locks, tasks
from .inputs import HUMAN, Actor, Refused, addressee, checked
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

    def post(self, agent: Actor, text: str, to: str | None = None, pastes: Sequence[Paste] = ()) -> bool:
        """False if the note is for an agent that this board has never seen."""
        with self._writing(agent) as board:
            recipient = addressee(to) if to else ""
            board.add_note(agent, recipient, checked("note", text), pastes)
            return recipient in ("", HUMAN) or recipient in board.team

    def add(self, agent: Actor, edit: tasks.Edit) -> Task:
        with self._writing(agent) as board:
            return tasks.add(board, edit)

    def claim(self, agent: Actor, id: int | None = None) -> Task:
        with self._writing(agent) as board:
            return tasks.claim(board, id)

    def update(self, agent: Actor, id: int, edit: tasks.Edit) -> tuple[Task, bool]:
        """The task, and whether anything changed."""
        with self._writing(agent) as board:
            return tasks.update(board, id, edit)

    def lock(self, agent: Actor, paths: Sequence[str]) -> list[str]:
        """All or none. Returns the paths as the board spells them."""
        wanted = normalise(paths)
        with self._writing(agent) as board:
            locks.acquire(board, wanted)
            return wanted

    def release(self, agent: Actor, paths: Sequence[str] = ()) -> list[Lock]:
        with self._writing(agent) as board:
            return locks.release(board, normalise(paths))

    def break_locks(self, paths: Sequence[str]) -> list[Lock]:
        with self._writing(HUMAN) as board:
            return locks.force(board, normalise(paths))

    def _now(self, transaction: Transaction) -> int:
        return self.clock() if self.clock else self.db.instant(transaction).wall // 1000

    @contextmanager
    def _writing(self, agent: Actor) -> Iterator[Writing]:
        with self.db.write(lock=f"board {self.project} {self.name}") as transaction:
            try:
                yield Writing(
                    transaction, self.project, self.name, self._now(transaction), agent, self.group, self.lease
                )
                return
            except Refused as error:
                refusal = error  # commit all the same: a refused call is a sign of life too
        raise refusal
