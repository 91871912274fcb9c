"""How each thing on a board is written. Every entry ends with a line feed.

Only this module's own words start a line: users' text follows a label, or stands behind QUOTE.
"""

from collections.abc import Iterable, Mapping, Sequence

from refold.engine.view import plural
from refold.store.board import HUMAN, Head, Lock, Member, Note, Step, Task
from refold.store.board.model import age
from refold.store.board.writing import by_holder

QUOTE = "> "
_READERS_NAMED = 5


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
    if task.priority != "normal":
        facts.append(f"{task.priority} priority")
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


def note(note: Note, text: str, now: int, remark: str = "", *, numbered: bool = False) -> str:
    number = f" {note.seq}" if numbered or note.kind == "pinned" else ""
    if note.kind == "detail":
        label = f"earlier detail of task {note.task}, replaced by {note.author}"
    else:
        to, on = f" to {note.to}" if note.to else "", f" on task {note.task}" if note.task else ""
        label = f"{'pinned ' if note.kind == 'pinned' else ''}note{number} from {note.author}{to}{on}"
    return _labelled(", ".join(filter(None, (label, age(now - note.created), remark))), text)


def cut(note: Note, at: int = 0) -> str:
    where, what = (f" at:{at}", "the rest") if at else ("", "all of it")
    return f'cut: that note goes on; read with search "note:{note.seq}{where}" for {what}\n'


def delivery(readers: Mapping[str, bool]) -> str:
    """A remark for a note's label."""
    if waiting := [agent for agent, is_sent in readers.items() if not is_sent]:
        return f"not yet delivered to {_some(waiting)}"
    return "delivered" if readers else ""


def undelivered(counts: Mapping[str, int]) -> str:
    named = [f"{agent} ({count})" if count > 1 else agent for agent, count in counts.items()]
    return f"undelivered: your notes to {_some(named)}\n" if named else ""


def _some(names: Sequence[str]) -> str:
    unnamed = len(names) - _READERS_NAMED
    return ", ".join(names[:_READERS_NAMED]) + (f" and {unnamed} more" if unnamed > 0 else "")


def more_mail(count: int, advice: str) -> str:
    return f"more: {plural(count, 'more note')} for you; {advice}\n" if count else ""


def left_out(tasks: int, notes: int, by_human: int) -> str:
    counts = [plural(count, noun) for count, noun in ((tasks, "finished task"), (notes, "other note")) if count]
    what = " and ".join(counts) + (f" ({by_human} from human)" if by_human else "")
    return f'not shown: {what}; read with search "some words" (or "*"), or with task ID\n' if counts else ""


def locks(locks: Sequence[Lock]) -> str:
    return "".join(f"locked by {holder}: {paths}\n" for holder, paths in by_holder(locks).items()) or "locks: none\n"


def team(members: Iterable[Member], now: int, unlisted: int = 0) -> str:
    def described(member: Member) -> str:
        gone = member.name != HUMAN and member.expires <= now
        return f"{member.name} {age(now - member.seen)}{' (gone)' if gone else ''}"

    rest = f", and {unlisted} seen earlier" if unlisted > 0 else ""
    return f"team: {', '.join(map(described, members)) or 'no one yet'}{rest}\n"
