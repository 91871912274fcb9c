"""Brings an agent the notes that are meant for it, with whatever reply it gets next."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from refold.store import StoreError
from refold.store.board import Actor, Board, Reading, Refused, mail
from ..service import Service
from . import entries, pastes
from .cursor import parse
from .data import board_of
from .pages import Notes

LONGEST_BYTES = 8_000  # of one note, which then comes alone; under the 10,000 characters that a hook may add
_BYTES = 3_000  # of several; the rest follow with the next replies
_MISSED = "mail: an earlier reply had a note for you. If you missed it, read the board\n"


def add(notes: Notes, board: Reading, due: Sequence[mail.Due]) -> None:
    notes.pick((board.note(item.number) for item in due), _BYTES, LONGEST_BYTES)


def receipt(agent: str, numbers: Iterable[int]) -> str:
    """Ends the cursor of a read that showed these notes. Only a reader that got the reply can hand it back."""
    listed = sorted(numbers)
    return hashlib.sha256(f"{agent} {listed}".encode()).hexdigest()[:6] if listed else ""


def arrive(board: Board, agent: Actor, cursor: str | None) -> None:
    """Start a read: renew the lease, and take the cursor as proof that the reply which it came with arrived."""
    head = board.visit(agent)
    if (start := parse(cursor, head)) and start.receipt:
        board.confirm(head, agent, start.receipt)


def answer(service: Service, agent: Actor, action: Callable[[], str]) -> str:
    """The action's reply, or its refusal, with the agent's new mail below it."""
    try:
        reply = action()
    except Refused as refusal:
        raise Refused(_joined(str(refusal), service, agent)) from None
    return _joined(reply, service, agent)


def _joined(reply: str, service: Service, agent: Actor) -> str:
    with suppress(StoreError):  # the write is done, and must not look as if it had failed
        return f"{reply}\n{collect(service, agent)}".removesuffix("\n")
    return reply


def collect(service: Service, agent: Actor, name: str | None = None, *, full: bool = False) -> str:
    """New mail, which is marked as sent. `name` picks another board than the service's."""
    board = board_of(service) if name is None else replace(board_of(service), name=name)
    with board.reading() as reading:
        due, notes = mail.due(reading, agent), Notes(reading.now, full or not service.is_on("board"))
        new = [item for item in due if item.is_new]
        add(notes, reading, new)
    if not new:
        return _MISSED if any(not item.is_read for item in due) else ""
    if not pastes.keep_expandable(service, notes.cited):
        return collect(service, agent, name, full=True)
    with suppress(StoreError):  # better twice than never
        board.mark_sent(reading.head, agent, list(notes.shown))
    return notes.text + entries.more_mail(len(new) - len(notes.shown), "read the board")
