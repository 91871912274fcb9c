"""Fills one reply with what a reader has not seen: the goal, then tasks, then notes."""

from dataclasses import dataclass, field

from refold.store.board import Note, Paste, Reading, Task
from . import entries, pastes
from .cursor import Cursor

PAGE_BYTES = 24_000  # with the locks and the team, under what clients deliver uncut
_LABEL_BYTES = 150


@dataclass
class Page:
    end: Cursor
    room: int
    entries: list[str] = field(default_factory=list)
    cited: list[tuple[Note, Paste]] = field(default_factory=list)
    saved: int = 0  # tokens, by folding the notes that end on this page
    shortened: list[Task] = field(default_factory=list)  # shown without their detail

    def takes(self, entry: str) -> bool:
        """An entry is left for the next page if it does not fit, unless this one would be empty."""
        size = len(entry.encode())
        if fits := size <= self.room or not self.entries:
            self.entries.append(entry)
            self.room -= size
        return fits


def fill(board: Reading, start: Cursor, *, full: bool, size: int = PAGE_BYTES) -> Page:
    page = Page(start._replace(paging=True, full=full), size)
    if _add_plan(page, board, start) and _add_notes(page, board, size):
        page.end = Cursor(board.head.seq, board.head.seq)
    return page


def _add_plan(page: Page, board: Reading, start: Cursor) -> bool:
    """False if the page filled up. Tasks are chosen in the order of their changes, and listed by id."""
    head, full = board.head, page.end.full
    if head.goal_seq > start.plan:
        page.takes(entries.goal(head, board.now))
    first, is_whole = len(page.entries), True
    ids: list[int] = []
    for task in board.tasks(start.plan) if head.plan_seq > start.plan else ():
        # While paging, a position says nothing of which details the reader has been given.
        detail = full or (task.status != "done" and (start.paging or task.detail_seq > start.plan))
        entry = entries.task(task, detail=detail)
        if not ids:
            page.room = max(page.room, len(entry.encode()))  # the goal alone would not move the cursor
        if not (is_whole := page.takes(entry)):
            break
        ids.append(task.id)
        page.end = page.end._replace(plan=task.seq)
        if task.detail and not detail:
            page.shortened.append(task)
    page.entries[first:] = [entry for _, entry in sorted(zip(ids, page.entries[first:], strict=True))]
    if is_whole:
        page.end = page.end._replace(plan=head.seq)
    return is_whole


def _add_notes(page: Page, board: Reading, size: int) -> bool:
    """False if the page filled up. Only a note that no page could hold is split."""
    full, offset, last = page.end.full, page.end.offset, page.end.notes
    for note in board.notes(last) if board.head.seq > last else ():
        text = (note.text if full else pastes.folded(note))[offset:]
        entry = entries.note(note, text, board.now, continued=offset > 0)
        given = len(text)
        if len(entry.encode()) > size:
            given = _length_that_fits(text, page.room)
            entry = entries.note(note, text[:given], board.now, continued=offset > 0)
        if (text and not given) or not page.takes(entry):
            break
        if not full:
            page.cited += [(note, paste) for paste in note.pastes]
        if given < len(text):
            offset += given
            break
        page.saved += 0 if full else sum(paste.saved for paste in note.pastes)
        offset, last = 0, note.seq
    else:
        return True
    page.end = page.end._replace(notes=last, offset=offset)
    return False


def _length_that_fits(text: str, room: int) -> int:
    """Whole lines, or part of a first line that is too long."""
    room, length = room - _LABEL_BYTES, 0
    for line in text[: max(room, 0)].splitlines(keepends=True):
        if len(line.encode()) + len(entries.QUOTE) > room:
            return length or len(line.encode()[:room].decode(errors="ignore"))
        room -= len(line.encode()) + len(entries.QUOTE)
        length += len(line)
    return length
