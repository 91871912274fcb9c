"""Fetches what a view left out: one task, one note, or whatever holds some words."""

import heapq
import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from refold.engine import tokens
from refold.store.board import Actor, Note, Reading, Refused, Task, mail
from refold.store.board.reading import LARGEST_ID
from ..service import Service
from . import entries, inbox, pages, pastes
from .cursor import parse
from .data import board_of

_STEPS_LISTED = 30
_RESULT_BYTES = 6_000
_NOTE_BYTES = pages.PAGE_BYTES - inbox.LONGEST_BYTES
_LONGEST_SEARCH = 300  # characters
_TERM = re.compile(r"(note|at|before):([0-9]{1,18})")


class _Search(NamedTuple):
    words: list[str]
    note: int = 0
    at: int = 0  # characters into that note
    before: int = LARGEST_ID  # only what is older than this number


def read(service: Service, agent: Actor, task: int | None, search: str | None, cursor: str | None = None) -> str:
    """It shows no changes, so it has no cursor of its own: it repeats the reader's, if it was given one."""
    board = board_of(service)
    inbox.arrive(board, agent, cursor)
    text = inbox.answer(service, agent, lambda: look_up(service, task, search))
    with board.reading() as reading:
        if start := parse(cursor, reading.head):
            text += f"\ncursor: {start.write(reading.head)}"
    # What a view left out was counted as saved, so fetching it is a cost.
    count, is_on = tokens.count(text), service.is_on("board")
    before, reason = (0, None) if is_on else (count, "off")
    service.record("board", kind="task" if task else "search", before=before, after=count, reason=reason, agent=agent)
    return text


def look_up(service: Service, task: int | None, search: str | None, *, full: bool = False) -> str:
    wanted = _parsed(search or "")
    with board_of(service).reading() as board:
        notes = pages.Notes(board.now, full or not service.is_on("board"))
        if wanted.note:
            text = _one_note(board, wanted)
        elif task:
            heading = _whole_task(board, board.task(task))
            found = _results(board, board.notes_before(wanted.before, task), wanted, notes)
            text = (found or "no note of this task matches") if search else heading + found
        else:
            tasks = reversed([task for task in board.tasks() if task.seq < wanted.before])
            both: Iterable[Note | Task] = heapq.merge(
                board.notes_before(wanted.before), tasks, key=lambda item: -item.seq
            )
            text = _results(board, both, wanted, notes) or "no note or task holds all of those words"
    if not pastes.keep_expandable(service, notes.cited):
        return look_up(service, task, search, full=True)
    return text.removesuffix("\n")


def _parsed(search: str) -> _Search:
    if len(search) > _LONGEST_SEARCH:
        raise Refused(f"The search is over {_LONGEST_SEARCH} characters. Give a few words.")
    words = search.casefold().split()
    terms = {found[1]: int(found[2]) for word in words if (found := _TERM.fullmatch(word))}
    return _Search([word for word in words if word != "*" and not _TERM.fullmatch(word)], **terms)


def _whole_task(board: Reading, task: Task) -> str:
    steps = [entries.step(step, board.now) for step in board.steps(task.id)]
    earlier = f"history: {len(steps) - _STEPS_LISTED} earlier changes\n" if len(steps) > _STEPS_LISTED else ""
    return entries.task(task, detail=True) + earlier + "".join(steps[-_STEPS_LISTED:])


def _one_note(board: Reading, wanted: _Search) -> str:
    note = next(board.notes_before(wanted.note + 1), None)
    if not note or note.seq != wanted.note:
        raise Refused(f"There is no note {wanted.note}. Search for some of its words.")
    rest = note.text[wanted.at :]
    length = pages.length_that_fits(rest, _NOTE_BYTES)
    remark = "continued" if wanted.at else entries.delivery(mail.delivery(board, note.seq))
    entry = entries.note(note, rest[:length], board.now, remark, numbered=True)
    return entry + (entries.cut(note, wanted.at + length) if length < len(rest) else "")


def _results(board: Reading, newest_first: Iterable[Note | Task], wanted: _Search, notes: pages.Notes) -> str:
    """The newest that hold every word, oldest first."""
    shown: list[str] = []
    room = _RESULT_BYTES
    for item in newest_first:
        whole = entries.task(item, detail=True) if isinstance(item, Task) else entries.note(item, item.text, board.now)
        if not all(word in whole.casefold() for word in wanted.words):
            continue
        entry = entries.task(item) if isinstance(item, Task) else _excerpt(board, item, notes)
        if (room := room - len(entry.encode())) < 0 and shown:
            again = json.dumps(" ".join([*wanted.words, f"before:{item.seq + 1}"]), ensure_ascii=False)
            shown.append(f"earlier: more match; read the same way with search {again}\n")
            break
        shown.append(entry)
    return "".join(reversed(shown))


def _excerpt(board: Reading, note: Note, notes: pages.Notes) -> str:
    text = notes.text_of(note)
    length = pages.length_that_fits(text, _RESULT_BYTES)
    remark = entries.delivery(mail.delivery(board, note.seq))
    entry = entries.note(note, text[:length], board.now, remark, numbered=True)
    notes.add(note, entry)
    return entry + (entries.cut(note) if length < len(text) else "")
