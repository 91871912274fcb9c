"""One caller's turn at a board, taken with the board's lock held."""

import json
import secrets
from collections.abc import Iterable, Sequence

from ..database import Transaction
from .inputs import SYSTEM, Actor
from .model import Lock, Paste
from .reading import Reading


class Writing(Reading):
    """Opening one creates the board if need be, ends lapsed locks and renews the caller's lease."""

    def __init__(
        self, transaction: Transaction, project: str, name: str, now: int, agent: Actor, group: str, lease: int
    ) -> None:
        super().__init__(transaction, project, name, now)
        self.agent, self.group, self.lease = agent, group, lease
        if not self.head.id:
            self.head = self.head._replace(id=secrets.token_hex(12))
            self.run("INSERT INTO boards (id, project, name) VALUES (?, ?, ?)", project, name)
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
        """The next sequence number. `plan` marks a change to the goal or a task."""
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

    def add_note(self, author: str, to: str, text: str, pastes: Sequence[Paste] = ()) -> None:
        self.run(
            "INSERT INTO board_notes (board, seq, author, recipient, body, created, pastes, run_group)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(self.advance(), author, to, text, self.now, json.dumps(pastes) if pastes else "", self.group),
        )

    def add_locks(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.run(
                "INSERT INTO board_locks (board, path, holder, created) VALUES (?, ?, ?, ?)", path, self.agent, self.now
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
