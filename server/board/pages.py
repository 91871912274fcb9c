"""Fills one reply with what a reader has not seen: the goal, then tasks, then notes."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from refold.store.board import Note, Paste, Reading
from ..limits import Limit
from . import entries, pastes
from .cursor import Cursor

PAGE_BYTES = 24_000
_ENDING_BYTES = 3_000  # left for the locks and the team
_LABEL_BYTES = 250  # of a note, with the line that says it was cut


def size_for(limit: Limit | None) -> int:
    """A page that the client delivers uncut. A cursor would skip whatever it cut."""
    return min(PAGE_BYTES, limit.characters - _ENDING_BYTES) if limit else PAGE_BYTES


@dataclass
class Notes:
    """The notes of one reply. They are chosen in any order, and shown oldest first."""

    now: int
    full: bool = False
    resent: Collection[int] = ()  # went with the reply to a write, and are marked so that no one acts twice
    shown: dict[int, str] = field(default_factory=dict)
    cited: list[tuple[Note, Paste]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(entry for _, entry in sorted(self.shown.items()))

    @property
    def size(self) -> int:
        return len(self.text.encode())

    def text_of(self, note: Note) -> str:
        return note.text if self.full else pastes.folded(note)

    def entry(self, note: Note, text: str, *, continued: bool = False) -> str:
        remark = "continued" if continued else "sent before" if note.seq in self.resent else ""
        return entries.note(note, text, self.now, remark)

    def add(self, note: Note, entry: str) -> None:
        self.shown[note.seq] = entry
        self.cited += [(note, paste) for paste in note.pastes if not self.full]

    def pick(self, notes: Iterable[Note], room: int, first_room: int | None = None) -> None:
        """Add notes until one does not fit. That one is cut; or with `first_room` it waits, unless it is the first."""
        for index, note in enumerate(note for note in notes if note.seq not in self.shown):
            limit = first_room if first_room and not index else room
            entry = self.entry(note, self.text_of(note))
            if len(entry.encode()) > limit:
                if not (first_room and index) and (length := length_that_fits(self.text_of(note), limit)):
                    self.add(note, self.entry(note, self.text_of(note)[:length]) + entries.cut(note))
                return
            self.add(note, entry)
            room -= len(entry.encode())


@dataclass
class Page:
    end: Cursor
    room: int
    notes: Notes
    plan: list[str] = field(default_factory=list)  # the goal and the tasks
    unfinished_note: int = 0  # the number of one that goes on in the next page
    saved: int = 0  # tokens, by folding the notes that end on this page

    def has_room_for(self, entry: str) -> bool:
        """Takes the room. An entry is left for the next page if it does not fit, unless this one would be empty."""
        size = len(entry.encode())
        if fits := size <= self.room or not (self.plan or self.notes.shown):
            self.room -= size
        return fits


def fill(board: Reading, start: Cursor, notes: Notes, size: int = PAGE_BYTES) -> Page:
    page = Page(start._replace(paging=True, full=notes.full), size - notes.size, notes)
    if _add_plan(page, board, start) and _add_notes(page, board, size):
        page.end = Cursor(board.head.seq, board.head.seq)
    return page


def _add_plan(page: Page, board: Reading, start: Cursor) -> bool:
    """False if the page filled up. Tasks are chosen in the order of their changes, and listed by id."""
    head, full = board.head, page.end.full
    if head.goal_seq > start.plan:
        page.plan.append(entries.goal(head, board.now))
        page.room -= len(page.plan[0].encode())
    first, is_whole = len(page.plan), True
    ids: list[int] = []
    # A compact view starts after the notes that were there, and leaves out the tasks that were finished by then.
    for task in board.tasks(start.plan, 0 if full else start.notes) if head.plan_seq > start.plan else ():
        # While paging, a position says nothing of which details the reader has been given.
        detail = full or (not task.is_finished and (start.paging or task.detail_seq > start.plan))
        entry = entries.task(task, detail=detail)
        if not ids:
            page.room = max(page.room, len(entry.encode()))  # the goal alone would not move the cursor
        if not (is_whole := page.has_room_for(entry)):
            break
        page.plan.append(entry)
        ids.append(task.id)
        page.end = page.end._replace(plan=task.seq)
    page.plan[first:] = [entry for _, entry in sorted(zip(ids, page.plan[first:], strict=True))]
    if is_whole:
        page.end = page.end._replace(plan=head.seq)
    return is_whole


def _add_notes(page: Page, board: Reading, size: int) -> bool:
    """False if the page filled up. Only a note that no page could hold is split."""
    full, offset, last = page.end.full, page.end.offset, page.end.notes
    for note in board.notes(last) if board.head.seq > last else ():
        if note.kind == "detail" and not full:
            continue
        text = page.notes.text_of(note)[offset:]
        entry, given = page.notes.entry(note, text, continued=offset > 0), len(text)
        if len(entry.encode()) > size:
            given = length_that_fits(text, page.room)
            entry = page.notes.entry(note, text[:given], continued=offset > 0)
        if (text and not given) or not page.has_room_for(entry):
            break
        page.notes.add(note, entry)
        if given < len(text):
            offset, page.unfinished_note = offset + given, note.seq
            break
        page.saved += 0 if full else sum(paste.saved for paste in note.pastes)
        offset, last = 0, note.seq
    else:
        return True
    page.end = page.end._replace(notes=last, offset=offset)
    return False


def length_that_fits(text: str, room: int) -> int:
    """Whole lines, or part of a first line that is too long."""
    room, length = room - _LABEL_BYTES, 0
    for line in text[: max(room, 0)].splitlines(keepends=True):
        if len(line.encode()) + len(entries.QUOTE) > room:
            return length or len(line.encode()[:room].decode(errors="ignore"))
        room -= len(line.encode()) + len(entries.QUOTE)
        length += len(line)
    return length
