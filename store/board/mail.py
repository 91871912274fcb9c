"""Which notes must still reach which agent.

A note is `new` until some reply carries it, and then `sent`. That reply may be lost, so reads go on showing the note
until the agent hands back the receipt of a read that showed it. Then it is `confirmed`.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..database import Database, Transaction, select
from .inputs import HUMAN, Actor
from .reading import Reading


class Due(NamedTuple):
    number: int
    is_new: bool
    is_read: bool  # whether a read carried it, and not only the reply to a write


def due(board: Reading, agent: str) -> list[Due]:
    """Unconfirmed mail, the most pressing first: new before sent, then the human's, then the latest."""
    rows = board.rows(
        "SELECT note, sender, state, receipt FROM board_mail WHERE board = ? AND agent = ? AND state <> 'confirmed'",
        agent,
    )
    rows.sort(key=lambda row: (row[2] != "new", row[1] != HUMAN, -row[0]))
    return [Due(number, state == "new", bool(receipt)) for number, _, state, receipt in rows]


def undelivered(board: Reading, sender: str) -> Counter[str]:
    """How many of a sender's notes each agent has yet to be sent. A note to everyone waits only for those here."""
    rows = board.rows(
        "SELECT agent, recipient, COUNT(*) FROM board_mail AS mail JOIN board_notes AS notes"
        " ON notes.board = mail.board AND seq = note WHERE mail.board = ? AND sender = ? AND state = 'new'"
        " GROUP BY agent, recipient ORDER BY MAX(note) DESC, agent",
        sender,
    )
    counts = Counter[str]()
    for agent, recipient, count in rows:
        if recipient or (agent in board.team and board.now < board.team[agent].expires):
            counts[agent] += count
    return counts


def delivery(board: Reading, number: int) -> dict[str, bool]:
    """Whether each of a note's readers has been sent it."""
    rows = board.rows("SELECT agent, state FROM board_mail WHERE board = ? AND note = ?", number)
    return {agent: state != "new" for agent, state in sorted(rows)}


def deliveries(board: Reading) -> dict[int, dict[str, bool]]:
    """The same for every note, by its number."""
    found: dict[int, dict[str, bool]] = defaultdict(dict)
    for number, agent, state in sorted(board.rows("SELECT note, agent, state FROM board_mail WHERE board = ?")):
        found[number][agent] = state != "new"
    return found


def mark_sent(transaction: Transaction, board: str, agent: str, numbers: Sequence[int], receipt: str) -> None:
    condition = "state <> 'confirmed'" if receipt else "state = 'new'"
    transaction.executemany(
        f"UPDATE board_mail SET state = 'sent', receipt = ? WHERE board = ? AND note = ? AND agent = ? AND {condition}",
        [(receipt, board, number, agent) for number in numbers],
    )


def confirm(transaction: Transaction, board: str, agent: str, receipt: str) -> None:
    transaction.execute(
        "UPDATE board_mail SET state = 'confirmed'"
        " WHERE board = ? AND agent = ? AND state <> 'confirmed' AND receipt = ?",
        (board, agent, receipt),
    )


def introduce(db: Database, caller: str, project: str, name: str, agent: Actor) -> None:
    """Remember what a client's agent calls itself on a board, if that board exists."""
    not_yet_told = (
        "SELECT id FROM boards WHERE project = ? AND name = ? AND expires = 0"
        " AND id NOT IN (SELECT board FROM board_callers WHERE caller = ? AND agent = ?)"
    )
    for (board,) in select(db, not_yet_told, project, name, caller, agent):
        with db.write() as transaction:
            transaction.execute(
                "INSERT INTO board_callers (caller, board, agent) VALUES (?, ?, ?)"
                " ON CONFLICT (caller, board) DO UPDATE SET agent = excluded.agent",
                (caller, board, agent),
            )


def awaiting(db: Database, caller: str, project: str) -> tuple[str, Actor] | None:
    """A board on which this caller has new mail, and its name there. One indexed query."""
    query = (
        "SELECT name, callers.agent FROM board_callers AS callers JOIN boards ON id = callers.board"
        " WHERE caller = ? AND project = ? AND EXISTS (SELECT 1 FROM board_mail"
        " WHERE board = callers.board AND agent = callers.agent AND state <> 'confirmed' AND state = 'new')"
    )
    return next(iter(select(db, query, caller, project)), None)
