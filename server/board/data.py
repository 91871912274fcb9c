"""A service's board, and its contents as plain data."""

from collections import defaultdict
from typing import Any

from refold.store.board import Board, mail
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
        notes, deliveries, details = list(reading.notes()), mail.deliveries(reading), defaultdict(list)
        for note in notes:
            if note.kind == "detail":
                details[note.task].append({"text": note.text, "replaced_by": note.author, "replaced": note.created})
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
                    "earlier_details": details[task.id],
                    "status": task.status,
                    "priority": task.priority,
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
                    "task": note.task or None,
                    "pinned": note.kind == "pinned",
                    "delivered": deliveries.get(note.seq, {}),
                }
                for note in notes
                if note.kind != "detail"
            ],
            "locks": [
                lock._asdict() | {"tasks": list(lock.tasks), "expires": team[lock.holder].expires}
                for lock in reading.locks()
            ],
            "cursor": Cursor(head.seq, head.seq).write(head),
        }
