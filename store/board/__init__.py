"""The board that agents share: a goal, a team, tasks, notes and locks."""

from .activity import Activity, activity
from .board import LEASE, Board
from .inputs import HUMAN, Actor, Refused, actor
from .model import Head, Lock, Member, Note, Paste, Priority, Status, Step, Task
from .reading import Reading
from .tasks import Edit

__all__ = [
    "HUMAN",
    "LEASE",
    "Activity",
    "Actor",
    "Board",
    "Edit",
    "Head",
    "Lock",
    "Member",
    "Note",
    "Paste",
    "Priority",
    "Reading",
    "Refused",
    "Status",
    "Step",
    "Task",
    "activity",
    "actor",
]
