"""Writes, each answered in a line or two. The tools and `refold board` share them."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from refold.store.board import HUMAN, Actor, Edit, Refused
from refold.store.board.inputs import MAX_PATHS, checked
from refold.store.board.writing import listed
from .. import project
from ..service import Service
from . import entries, pastes
from .data import board_of


def post(
    service: Service, agent: Actor, text: str, to: str | None = None, task: int | None = None, *, pin: bool = False
) -> str:
    text = service.storable(text)
    found = [] if agent == HUMAN else pastes.find(service, checked("note", text))
    posted = board_of(service).post(agent, text, to, [paste for paste, _ in found], task=task, pin=pin)
    for _, result in found:
        # This saves the author nothing, but it lets the ledger charge an expansion to the board.
        service.record_fold(result, "board", paid=True, agent=agent)
    done = f"Pinned as note {posted.number}" if pin else "Posted"
    if posted.is_known:
        return f"{done}."
    return f"{done}, but no one called {to!r} has used this board yet. A read lists the team's names."


def unpin(service: Service, agent: Actor, note: str) -> str:
    if not (number := re.fullmatch(r"(?:note)?[ :#]*([0-9]{1,18})", note.strip().lower())):
        raise Refused("Nothing was unpinned. Give the pinned note's number as the text.")
    board_of(service).unpin(agent, int(number[1]))
    return f"Unpinned note {number[1]}."


def set_goal(service: Service, agent: Actor, text: str, to: str | None = None, task: int | None = None) -> str:
    if to or task:
        raise Refused("The goal is everyone's. Leave out `to` and `task`, or post a note instead.")
    text = service.storable(text)
    return "Goal set." if board_of(service).set_goal(agent, text) else "Nothing changed: that is the goal already."


def add(service: Service, agent: Actor, edit: Edit) -> str:
    return f"Added {entries.task(board_of(service).add(agent, _storable(service, edit)))}".rstrip()


def claim(service: Service, agent: Actor, id: int | None) -> str:
    return f"Claimed {entries.task(board_of(service).claim(agent, id), detail=True)}".removesuffix("\n")


def update(service: Service, agent: Actor, id: int | None, edit: Edit) -> str:
    if id is None:
        raise Refused("Nothing was updated. Give the task's `id`.")
    task, changed, freed, unblocked = board_of(service).update(agent, id, _storable(service, edit))
    entry = entries.task(task).rstrip()
    if not changed:
        return f"Nothing changed: give a new title, detail, status, priority, owner or after. It stands as {entry}"
    lines = [f"Updated {entry}"]
    if freed:
        lines.append(f"Released {listed(lock.path for lock in freed)}.")
    if unblocked:
        lines.append(f"No longer waiting for it: task {', '.join(map(str, unblocked))}. Cancel any that needed it.")
    return "\n".join(lines)


def lock(service: Service, agent: Actor, paths: Sequence[str], task: int | None = None) -> str:
    board, paths = board_of(service), _relative(service, paths)
    lease = f"{board.lease // 60} minutes" if board.lease >= 120 else f"{board.lease} seconds"
    locked = board.lock(agent, paths, task)
    with board.reading() as reading:
        tasks = sorted({id for lock in reading.locks() if lock.path in locked for id in lock.tasks})
    finish = f", finish task {' and '.join(map(str, tasks))}" if tasks else ""
    return f"Locked {listed(locked)}, until you release{finish} or make no board call for {lease}."


def release(service: Service, agent: Actor, paths: Sequence[str]) -> str:
    released = board_of(service).release(agent, _relative(service, paths))
    return f"Released {listed(lock.path for lock in released)}." if released else "Nothing changed: you hold no locks."


def break_locks(service: Service, paths: Sequence[str]) -> str:
    broken = entries.locks(board_of(service).break_locks(_relative(service, paths)))
    return f"Broke these locks, and told their holders:\n{broken}".rstrip()


def _storable(service: Service, edit: Edit) -> Edit:
    title, detail = (text and service.storable(text) for text in (edit.title, edit.detail))
    return replace(edit, title=title, detail=detail)


def _relative(service: Service, paths: Sequence[str]) -> Sequence[str]:
    """Absolute paths in any of this repository's worktrees, made relative. The board refuses the rest."""
    if service.store.confined or len(paths) > MAX_PATHS:  # a team server's folders are not its callers'
        return paths
    root = service.settings.root
    inside = [_within(root, checked("path", path)) if os.path.isabs(path) else path for path in paths]
    # The board takes a name like `Shop.Api` for a file.
    return [f"{path}/" if Path(path).suffix and _is_folder(root, path) else path for path in inside]


def _is_folder(root: Path, path: str) -> bool:
    return not Path(path).anchor and os.path.isdir(root / path)


def _within(root: Path, given: str) -> str:
    path = Path(os.path.realpath(given))
    top = project.root_of(path)
    if project.name_of(top) != project.name_of(root):
        top = root
    slash = "/" if given.endswith(("/", "\\")) else ""
    return path.relative_to(top).as_posix() + slash if path.is_relative_to(top) else given
