"""What a board holds. Times are seconds since the epoch, and an empty name means nobody.

Every write takes the board's next `seq` under the board's lock, so sequence order is commit order.
"""

from typing import Literal, NamedTuple, get_args

Status = Literal["open", "doing", "blocked", "review", "done", "cancelled"]
STATUSES: tuple[Status, ...] = get_args(Status)
FINISHED: tuple[Status, ...] = ("done", "cancelled")
Priority = Literal["high", "normal", "low"]
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
NoteKind = Literal["note", "pinned", "detail"]  # a `detail` is the text that a task had before an edit


class Head(NamedTuple):
    id: str = ""  # random, so that a cursor fits one board only; empty until the board is first used
    seq: int = 0
    plan_seq: int = 0  # the last change to the goal, a task or a pin
    goal: str = ""
    goal_author: str = ""
    goal_seq: int = 0
    goal_changed: int = 0
    expires: int = 0  # set once it is archived: milliseconds on the store's clock


class Member(NamedTuple):
    name: str
    seen: int
    expires: int  # when its locks end and its tasks may be taken, unless it calls again


class Task(NamedTuple):
    id: int
    title: str
    detail: str = ""
    status: Status = "open"
    owner: str = ""
    former_owner: str = ""
    seq: int = 0
    detail_seq: int = 0  # a reader whose cursor is older has not been shown this detail
    changed: int = 0
    priority: Priority = "normal"
    editor: str = ""  # who changed it last
    after: tuple[int, ...] = ()

    @property
    def is_finished(self) -> bool:
        return self.status in FINISHED


class Step(NamedTuple):
    """A task's creation, or a change to its status or owner."""

    task: int
    agent: str
    group: str
    status: Status
    owner: str
    taken_from: str  # set on a reassignment
    created: int


class Paste(NamedTuple):
    """Tool output inside a note, by character offsets, and the view that stands for it."""

    start: int
    end: int
    view: str
    id: str  # of the original that the view cites
    kind: str
    saved: int  # tokens


class Note(NamedTuple):
    seq: int
    author: str
    to: str
    text: str
    created: int
    task: int = 0  # that it belongs to
    kind: NoteKind = "note"
    pastes: tuple[Paste, ...] = ()


class Lock(NamedTuple):
    path: str
    holder: str
    created: int
    tasks: tuple[int, ...] = ()  # it ends when all of these are finished


def age(seconds: int) -> str:
    minutes = max(seconds, 0) // 60
    if minutes < 120:
        return f"{minutes}m ago"
    return f"{minutes // 60}h ago" if minutes < 48 * 60 else f"{minutes // (24 * 60)}d ago"
