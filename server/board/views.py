"""Answers a read, and works out what the plain view would have cost in its place."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from refold.engine import tokens
from refold.store import StoreError
from refold.store.board import HUMAN, Actor, Reading, mail
from refold.store.board.reading import UNFINISHED
from ..service import Service
from . import entries, inbox, pages, pastes
from .cursor import Cursor, parse
from .data import board_of

TEAM_LISTED = 20  # the most recently active; the full view lists all
# The latest notes in a compact view take what the reader's mail leaves of these, but never less than the second.
_NOTES, _FEWEST_NOTES = 15, 3
_NOTES_BYTES, _FEWEST_NOTES_BYTES = 3_500, 800
_BOARDS_REMEMBERED = 256

_FOREIGN = "notice: that cursor is malformed or from another board (or one now archived), so this view starts afresh\n"
_AGAIN = "read again with the cursor below"


@dataclass(frozen=True)
class Reply:
    kind: str  # full, compact or changes
    page: pages.Page
    ending: str  # undelivered notes, the locks and the team
    cursor: str
    notice: str = ""
    left_out: str = ""
    carried: Sequence[int] = ()  # the reader's mail in it
    mail_left: int = 0

    @property
    def body(self) -> str:
        return "".join(self.page.plan) + self.left_out + self.page.notes.text

    @property
    def text(self) -> str:
        body = self.body or ("no new notes or task changes\n" if self.kind == "changes" else "")
        more = f"more: this reply is full; {_AGAIN} for the rest\n" if self.page.end.paging else ""
        more = more or entries.more_mail(self.mail_left, _AGAIN)
        return f"board ({self.kind})\n{self.notice}{body}{self.ending}{more}cursor: {self.cursor}"


def read(
    service: Service, agent: Actor, cursor: str | None = None, *, full: bool = False, size: int = pages.PAGE_BYTES
) -> str:
    """One reply of a view. Renews the reader's lease, and records the read in the ledger."""
    board, is_on = board_of(service), service.is_on("board")
    inbox.arrive(board, agent, cursor)
    with board.reading() as reading:
        start, due = parse(cursor, reading.head), mail.due(reading, agent)
        if not is_on and not (start and start.full):
            start = None
        notice = _FOREIGN if cursor and is_on and not start else ""
        reply = compose(reading, agent, due, start, full=full or not is_on, notice=notice, size=size)
        after = tokens.count(reply.text)
        before = after + reply.page.saved
        if reply.kind != "full" and not (start and start.paging):
            before = _plain_tokens(reading, agent)
            if before <= after and not reply.page.end.paging:
                plain = compose(reading, agent, due, None, full=True, notice=notice, size=size)
                if not plain.page.end.paging:
                    reply, after = plain, tokens.count(plain.text)
    if not pastes.keep_expandable(service, reply.page.notes.cited):
        verbatim = start._replace(offset=0, full=start.paging) if start else None
        return read(service, agent, verbatim and verbatim.write(reading.head), full=True, size=size)
    with suppress(StoreError):  # then the next reply has them again
        board.mark_sent(reading.head, agent, reply.carried, inbox.receipt(agent, reply.carried))
    if reply.kind == "full" or before <= after:
        reason = "off" if not is_on else "protected" if full or (start and start.full) else "no-gain"
        service.record("board", kind=reply.kind, before=after, after=after, reason=reason, agent=agent)
    else:
        service.record("board", kind=reply.kind, before=before, after=after, agent=agent)
    return reply.text


def compose(
    board: Reading,
    agent: Actor,
    due: Sequence[mail.Due],
    start: Cursor | None,
    *,
    full: bool,
    notice: str = "",
    size: int = pages.PAGE_BYTES,
) -> Reply:
    """A cursor from the middle of a view goes on with that view. The reader's mail never waits for a later page."""
    if start and start.paging:
        full = start.full
        kind = "full" if full else "compact"
    else:
        kind = "changes" if start else "full" if full else "compact"
    notes = pages.Notes(board.now, full, {item.number for item in due if not (item.is_new or item.is_read)})
    if start or full:
        page = pages.fill(board, start or Cursor(), notes, max(size - inbox.LONGEST_BYTES, size // 2) if due else size)
        inbox.add(notes, board, due)
        left_out = ""
    else:
        left_out = _add_current_notes(notes, board, due)
        page = pages.fill(board, Cursor(notes=board.head.seq), notes, size)
    carried = [item.number for item in due if item.number in notes.shown and item.number != page.unfinished_note]
    cursor = page.end._replace(receipt=inbox.receipt(agent, carried)).write(board.head)
    ending = _ending(board, agent, everyone=kind == "full")
    return Reply(kind, page, ending, cursor, notice, left_out, carried, len(due) - len(carried))


def _add_current_notes(notes: pages.Notes, board: Reading, due: Sequence[mail.Due]) -> str:
    """The reader's mail, the latest notes and the pinned ones. Returns the line that counts the rest."""
    inbox.add(notes, board, due)
    is_due = {item.number for item in due}  # what did not fit comes whole with the next reply
    latest = (note for note in board.latest_notes() if note.seq not in is_due)
    count = max(_NOTES - len(notes.shown), _FEWEST_NOTES)
    notes.pick(islice(latest, count), max(_NOTES_BYTES - notes.size, _FEWEST_NOTES_BYTES))
    notes.pick(board.pinned(), pages.PAGE_BYTES)
    authors = board.notes_by_author() - Counter(board.note(number).author for number in notes.shown)
    return entries.left_out(board.count("tasks", f"NOT ({UNFINISHED})"), authors.total(), authors[HUMAN])


def _ending(board: Reading, agent: Actor, *, everyone: bool) -> str:
    listed = len(board.team) if everyone else TEAM_LISTED
    team = entries.team(islice(board.team.values(), listed), board.now, len(board.team) - listed)
    return entries.undelivered(mail.undelivered(board, agent)) + entries.locks(board.locks()) + team


class _Measured(NamedTuple):
    plan_seq: int
    seq: int
    end: Cursor
    tokens: int


_measured: dict[str, _Measured] = {}


def _plain_tokens(board: Reading, agent: Actor) -> int:
    """The reply that this read would get with the board's views switched off: the full view's first page."""
    head, known = board.head, _measured.get(board.head.id)
    # Notes never change, so once the first page is full only the goal, the tasks and the pins can change it.
    if not known or known.plan_seq != head.plan_seq or not (known.end.paging or known.seq == head.seq):
        page = pages.fill(board, Cursor(), pages.Notes(board.now, full=True))
        count = sum(map(_entry_tokens, [*page.plan, *page.notes.shown.values()]))
        known = _Measured(head.plan_seq, head.seq, page.end, count)
        if len(_measured) >= _BOARDS_REMEMBERED:
            _measured.clear()
        _measured[head.id] = known
    empty = pages.Page(known.end, 0, pages.Notes(board.now))
    frame = Reply("full", empty, _ending(board, agent, everyone=True), known.end.write(head))
    return known.tokens + tokens.count(frame.text)


@lru_cache(maxsize=1024)
def _entry_tokens(entry: str) -> int:
    """No token spans two entries, so their counts add up."""
    return tokens.count(entry)
