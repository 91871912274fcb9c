"""How each thing on a board is written. Every entry ends with a line feed.

Only this module's own words start a line: users' text follows a label, or stands behind QUOTE.
"""

from collections.abc import Iterable, Sequence

from refold.store.board import HUMAN, Head, Lock, Member, Note, Step, Task
from refold.store.board.model import age
from refold.store.board.writing import by_holder

QUOTE = "> "


def quoted(text: str) -> str:
    """Behind every kind of line break, since readers differ on what ends a line."""
    body = "".join([QUOTE + line for line in text.splitlines(keepends=True)])
    return body if body.endswith("\n") or not body else f"{body}\n"


def _labelled(label: str, text: str) -> str:
    return f"{label}: {text}\n" if text.splitlines() == [text] else f"{label}:\n{quoted(text)}"


def goal(head: Head, now: int) -> str:
    return _labelled(f"goal from {head.goal_author}, {age(now - head.goal_changed)}", head.goal)


def task(task: Task, *, detail: bool = False) -> str:
    facts = [f"task {task.id} {task.status}"]
    if task.owner:
        facts.append(f"owner {task.owner}")
    if task.former_owner:
        facts.append(f"was {task.former_owner}")
    if task.after:
        facts.append(f"after {' '.join(map(str, task.after))}")
    return f"{', '.join(facts)}: {task.title}\n{quoted(task.detail) if detail else ''}"


def step(step: Step, now: int) -> str:
    owner = f", owner {step.owner}" if step.owner else ""
    reassigned = f", reassigned from {step.taken_from}" if step.taken_from else ""
    return f"history: {step.agent} set {step.status}{owner}{reassigned}, {age(now - step.created)}\n"


def note(note: Note, text: str, now: int, *, continued: bool = False) -> str:
    to = f" to {note.to}" if note.to else ""
    return _labelled(f"note from {note.author}{to}, {age(now - note.created)}{', continued' * continued}", text)


def locks(locks: Sequence[Lock]) -> str:
    return "".join(f"locked by {holder}: {paths}\n" for holder, paths in by_holder(locks).items()) or "locks: none\n"


def team(members: Iterable[Member], now: int, unlisted: int = 0) -> str:
    def described(member: Member) -> str:
        gone = member.name != HUMAN and member.expires <= now
        return f"{member.name} {age(now - member.seen)}{' (gone)' * gone}"

    rest = f", and {unlisted} seen earlier" if unlisted > 0 else ""
    return f"team: {', '.join(map(described, members)) or 'no one yet'}{rest}\n"
