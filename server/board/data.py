"""A service's board, and its contents as plain data."""

from typing import Any

from refold.store.board import Board
from ..service import Service
from .cursor import Cursor


def board_of(service: Service) -> Board:
    settings = service.settings
    return Board(service.store.db, settings.project, settings.board, settings.group, settings.lease)


def snapshot(service: Service) -> dict[str, Any]:
    """Everything, verbatim and ready for JSON. Times are seconds since the epoch. Writes nothing."""
    board = board_of(service)
    with board.reading() as reading:
        head, team = reading.head, reading.team
        goal = {"text": head.goal, "author": head.goal_author, "changed": head.goal_changed}
        return {
            "project": board.project,
            "board": board.name,
            "goal": goal if head.goal else None,
            "team": [
                {"agent": member.name, "seen": member.seen, "active": reading.now < member.expires}
                for member in team.values()
            ],
            "tasks": [
                {
                    "id": task.id,
                    "title": task.title,
                    "detail": task.detail,
                    "status": task.status,
                    "owner": task.owner or None,
                    "former_owner": task.former_owner or None,
                    "after": list(task.after),
                    "changed": task.changed,
                }
                for task in sorted(reading.tasks())
            ],
            "notes": [
                {
                    "id": note.seq,
                    "author": note.author,
                    "to": note.to or None,
                    "text": note.text,
                    "created": note.created,
                }
                for note in reading.notes()
            ],
            "locks": [lock._asdict() | {"expires": team[lock.holder].expires} for lock in reading.locks()],
            "cursor": Cursor(head.seq, head.seq).write(head),
        }
