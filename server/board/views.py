"""Answers a read, and works out what the plain view would have cost in its place."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from refold.engine import tokens
from refold.store import Full
from refold.store.board import Actor, Reading
from ..service import Service
from . import entries, pages, pastes
from .cursor import Cursor, parse
from .data import board_of

TEAM_LISTED = 100  # the most recently active; the full view lists all
_STEPS_LISTED = 100
_BOARDS_REMEMBERED = 256

_FOREIGN = "notice: that cursor is malformed or from another board, so this view starts from the beginning\n"
_MORE = "more: this reply is full; read again with the cursor below for the rest\n"


@dataclass(frozen=True)
class Reply:
    kind: str  # full, compact or changes
    page: pages.Page
    ending: str  # the locks and the team
    cursor: str
    notice: str = ""

    @property
    def text(self) -> str:
        body = "".join(self.page.entries) or ("no new notes or task changes\n" if self.kind == "changes" else "")
        more = _MORE if self.page.end.paging else ""
        return f"board ({self.kind})\n{self.notice}{body}{self.ending}{more}cursor: {self.cursor}"


def read(service: Service, agent: Actor, cursor: str | None = None, *, full: bool = False) -> str:
    """One reply of a view. Renews the reader's lease, and records the read in the ledger."""
    board, is_on = board_of(service), service.is_on("board")
    board.visit(agent)
    with board.reading() as reading:
        start = parse(cursor, reading.head) if cursor else None
        if not is_on and not (start and start.full):
            start = None
        notice = _FOREIGN if cursor and is_on and not start else ""
        reply = compose(reading, start, full=full or not is_on, notice=notice)
        after = tokens.count(reply.text)
        before = after + reply.page.saved + sum(_detail_tokens(task.detail) for task in reply.page.shortened)
        if start and not start.paging:
            before = _plain_tokens(reading)
        if before <= after and not (reply.page.end.paging or (start and start.paging) or reply.kind == "full"):
            plain = compose(reading, None, full=True, notice=notice)
            if not plain.page.end.paging:
                reply, after = plain, tokens.count(plain.text)
    try:
        pastes.keep_expandable(service, reply.page.cited)
    except Full:  # without its originals, a view may omit nothing
        verbatim = start._replace(offset=0, full=start.paging) if start else None
        return read(service, agent, verbatim and verbatim.write(reading.head), full=True)
    if reply.kind == "full" or before <= after:
        reason = "off" if not is_on else "protected" if full or (start and start.full) else "no-gain"
        service.record("board", kind=reply.kind, before=after, after=after, reason=reason, agent=agent)
    else:
        service.record("board", kind=reply.kind, before=before, after=after, agent=agent)
    return reply.text


def read_task(service: Service, agent: Actor, id: int, cursor: str | None = None) -> str:
    """One task whole. It shows nothing else, so the cursor does not move."""
    board = board_of(service)
    board.visit(agent)
    with board.reading() as reading:
        start = parse(cursor, reading.head) if cursor else None
        text = f"{whole_task(reading, id)}cursor: {(start or Cursor()).write(reading.head)}"
    # A finished task's detail was counted as saved when a view left it out, so fetching it is a cost.
    count, is_on = tokens.count(text), service.is_on("board")
    before, reason = (0, None) if is_on else (count, "off")
    service.record("board", kind="task", before=before, after=count, reason=reason, agent=agent)
    return text


def whole_task(board: Reading, id: int) -> str:
    task = board.task(id)
    steps = [entries.step(step, board.now) for step in board.steps(id)]
    return entries.task(task, detail=True) + "".join(steps[-_STEPS_LISTED:])


def compose(
    board: Reading, start: Cursor | None, *, full: bool, notice: str = "", size: int = pages.PAGE_BYTES
) -> Reply:
    """A cursor from the middle of a view goes on with that view."""
    if start and start.paging:
        full = start.full
        kind = "full" if full else "compact"
    else:
        kind = "changes" if start else "full" if full else "compact"
    page = pages.fill(board, start or Cursor(), full=full, size=size)
    return Reply(kind, page, _ending(board, everyone=kind == "full"), page.end.write(board.head), notice)


def _ending(board: Reading, *, everyone: bool) -> str:
    listed = len(board.team) if everyone else TEAM_LISTED
    team = entries.team(islice(board.team.values(), listed), board.now, len(board.team) - listed)
    return entries.locks(board.locks()) + team


def _detail_tokens(detail: str) -> int:
    return tokens.count(entries.quoted(detail))


class _Measured(NamedTuple):
    plan_seq: int
    seq: int
    end: Cursor
    tokens: int


_measured: dict[str, _Measured] = {}


def _plain_tokens(board: Reading) -> int:
    """The reply that this read would get with the board's views switched off: the full view's first page."""
    head, known = board.head, _measured.get(board.head.id)
    # Notes never change, so once the first page is full only the goal and the tasks can change it.
    if not known or known.plan_seq != head.plan_seq or not (known.end.paging or known.seq == head.seq):
        page = pages.fill(board, Cursor(), full=True)
        known = _Measured(head.plan_seq, head.seq, page.end, sum(map(_entry_tokens, page.entries)))
        if len(_measured) >= _BOARDS_REMEMBERED:
            _measured.clear()
        _measured[head.id] = known
    frame = Reply("full", pages.Page(known.end, 0), _ending(board, everyone=True), known.end.write(head))
    return known.tokens + tokens.count(frame.text)


@lru_cache(maxsize=1024)
def _entry_tokens(entry: str) -> int:
    """No token spans two entries, so their counts add up."""
    return tokens.count(entry)
