"""One caller's turn at a board, taken with the board's lock held."""

import json
import secrets
from collections.abc import Iterable, Sequence

from ..database import Transaction
from .inputs import HUMAN, SYSTEM, Actor, Refused
from .model import Lock, NoteKind, Paste
from .reading import CURRENT, Reading

_FOR_A_NEWCOMER = 10  # of the human's notes to everyone; it is told how to read older ones


class Writing(Reading):
    """Opening one creates the board if need be, ends lapsed locks and renews the caller's lease."""

    def __init__(
        self, transaction: Transaction, project: str, name: str, now: int, agent: Actor, group: str, lease: int
    ) -> None:
        super().__init__(transaction, project, name, now)
        self.agent, self.group, self.lease = agent, group, lease
        if self.head.expires:
            raise Refused(
                f"The board {name!r} is archived. `refold board --board {name}` shows it; nothing can change it."
            )
        if not self.head.id:
            self.head = self.head._replace(id=secrets.token_hex(12))
            self.run("INSERT INTO boards (id, project, name) VALUES (?, ?, ?)", project, name)
        if agent != HUMAN and not self.rows("SELECT 1 FROM board_agents WHERE board = ? AND agent = ?", agent):
            self._welcome()
        # Before the renewal, or a holder that comes back late would revive its locks.
        self.take_away(self.lapsed_locks(), "expired while you were silent")
        self.run(
            "INSERT INTO board_agents (board, agent, run_group, seen, expires) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (board, agent, run_group) DO UPDATE SET seen = excluded.seen, expires = excluded.expires",
            *(agent, group, now, now + lease),
        )

    def run(self, sql: str, *parameters: object) -> None:
        """The first parameter of `sql` is the board."""
        self.transaction.execute(sql, (self.head.id, *parameters))

    def advance(self, *, plan: bool = False) -> int:
        """The next sequence number. `plan` marks a change to the goal, a task or a pin."""
        seq = self.head.seq + 1
        self.head = self.head._replace(seq=seq, plan_seq=seq if plan else self.head.plan_seq)
        self.transaction.execute(
            "UPDATE boards SET seq = ?, plan_seq = ? WHERE id = ?", (seq, self.head.plan_seq, self.head.id)
        )
        return seq

    def set_goal(self, text: str) -> None:
        self.transaction.execute(
            "UPDATE boards SET goal = ?, goal_author = ?, goal_seq = ?, goal_changed = ? WHERE id = ?",
            (text, self.agent, self.advance(plan=True), self.now, self.head.id),
        )
        if self.agent == HUMAN:
            at_work = {task.owner: task.id for task in self.unfinished().values() if task.status == "doing"}
            for owner in sorted(at_work.keys() - {HUMAN}):
                self.add_note(SYSTEM, owner, "human changed the goal. Read it before you go on.", task=at_work[owner])

    def add_note(
        self, author: str, to: str, text: str, pastes: Sequence[Paste] = (), task: int = 0, kind: NoteKind = "note"
    ) -> int:
        """Returns its number. It is mailed to its addressee, or else to the human's team or its task's owner."""
        seq = self.advance()
        self.run(
            "INSERT INTO board_notes (board, seq, author, recipient, body, created, pastes, run_group, task, kind)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(seq, author, to, text, self.now, json.dumps(pastes) if pastes else "", self.group, task, kind),
        )
        readers = {to}
        if not to and kind != "detail":
            readers = {*(self.team if author == HUMAN else ()), self.task(task).owner if task else ""} - {author}
        # A notice about a task is the human's word if the human caused it.
        sender = HUMAN if task and self.agent == HUMAN else author
        self._mail((seq, reader, sender) for reader in readers - {""})
        return seq

    def check_the_human_was_heard(self, outcome: str) -> None:
        """Refuse while the human's mail to the caller is unsent. The reply to a refusal sends it."""
        unsent = "SELECT 1 FROM board_mail WHERE board = ? AND sender = ? AND agent = ? AND state = 'new'"
        if self.agent != HUMAN and self.rows(unsent, HUMAN, self.agent):
            raise Refused(f"{outcome}: you have unread mail from the human. Act on it, then repeat the call.")

    def _welcome(self) -> None:
        notes = self.rows(
            "SELECT seq FROM board_notes WHERE board = ? AND author = ? AND recipient = '' AND kind <> 'detail'"
            f" AND {CURRENT} ORDER BY seq DESC LIMIT ?",
            *(HUMAN, _FOR_A_NEWCOMER + 1),
        )
        self._mail((seq, self.agent, HUMAN) for (seq,) in notes[:_FOR_A_NEWCOMER])
        if len(notes) > _FOR_A_NEWCOMER:
            search = f'search "from human before:{notes[-1][0] + 1}"'
            self.add_note(SYSTEM, self.agent, f"Older notes from human may still hold. Read them with {search}.")

    def _mail(self, rows: Iterable[tuple[int, str, str]]) -> None:
        self.transaction.executemany(
            "INSERT INTO board_mail (board, note, agent, sender) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
            [(self.head.id, *row) for row in rows],
        )

    def save_locks(self, locks: Iterable[Lock]) -> None:
        for lock in locks:
            self.run(
                "INSERT INTO board_locks (board, path, holder, created, tasks) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (board, path) DO UPDATE SET tasks = excluded.tasks",
                *(lock.path, lock.holder, lock.created, " ".join(map(str, lock.tasks))),
            )
        self.advance()

    def remove_locks(self, locks: Iterable[Lock]) -> None:
        for lock in locks:
            self.run("DELETE FROM board_locks WHERE board = ? AND path = ?", lock.path)
        self.advance()

    def take_away(self, locks: Sequence[Lock], why: str) -> None:
        """End others' locks, and tell them."""
        for holder, paths in by_holder(locks).items():
            self.add_note(SYSTEM, holder, f"Your locks on {paths} {why}. Lock again before you edit there.")
        if locks:
            self.remove_locks(locks)


def listed(paths: Iterable[str]) -> str:
    """A path that could be read as several, or as a sentence, is quoted."""
    return ", ".join(json.dumps(path, ensure_ascii=False) if set(path) & set(' ,"') else path for path in paths)


def by_holder(locks: Iterable[Lock]) -> dict[str, str]:
    """Each holder's paths, as a list to show."""
    paths: dict[str, list[str]] = {}
    for lock in locks:
        paths.setdefault(lock.holder, []).append(lock.path)
    return {holder: listed(paths[holder]) for holder in sorted(paths)}
