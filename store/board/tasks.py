"""Who may do what to a task. Each function checks everything before it changes anything."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from . import locks
from .inputs import HUMAN, MAX_AFTER, MAX_UNFINISHED, SYSTEM, Refused, addressee, checked
from .model import FINISHED, PRIORITIES, STATUSES, Lock, Priority, Status, Task, age
from .reading import UNFINISHED
from .writing import Writing

_IN_HAND: tuple[Status, ...] = ("open", "doing")  # in the others, a task is waiting for someone else's word


@dataclass(frozen=True)
class Edit:
    """What to change. None and empty text change nothing, since some clients fill in every argument."""

    title: str | None = None
    detail: str | None = None
    status: Status | None = None
    owner: str | None = None
    after: Sequence[int] | None = None
    priority: Priority | None = None


class Update(NamedTuple):
    task: Task
    changed: bool
    freed: Sequence[Lock] = ()
    no_longer_waiting: Sequence[int] = ()  # tasks that came after it, if it was cancelled


def add(board: Writing, edit: Edit) -> Task:
    if not edit.title:
        raise Refused("No task was added. Give it a `title`.")
    if board.count("tasks", UNFINISHED) >= MAX_UNFINISHED:
        raise Refused(f"The board has {MAX_UNFINISHED:,} unfinished tasks, which is the limit. Finish some first.")
    last = board.rows("SELECT MAX(id) FROM board_tasks WHERE board = ?")[0][0] or 0
    blank = Task(last + 1, "")
    return _save(board, blank, _edited(board, blank, edit))


def claim(board: Writing, id: int | None) -> Task:
    task = _next_ready(board) if id is None else board.task(id)
    _check_claim(board, task)
    return _save(board, task, task._replace(status="doing", owner=board.agent))


def update(board: Writing, id: int, edit: Edit) -> Update:
    task = board.task(id)
    edited = _edited(board, task, edit)
    if edited.status != task.status and edited.status in ("review", *FINISHED):
        board.check_the_human_was_heard("Nothing was updated")
    saved = _save(board, task, edited)
    if task.is_finished or not saved.is_finished:
        return Update(saved, edited != task)
    others = board.unfinished().values() if saved.status == "cancelled" else ()
    return Update(saved, True, locks.free_after(board, saved), [other.id for other in others if id in other.after])


def _edited(board: Writing, task: Task, edit: Edit) -> Task:
    if edit.title:
        task = task._replace(title=" ".join(checked("title", edit.title).split()))
    if edit.detail:
        task = task._replace(detail=checked("detail", edit.detail))
    if edit.after is not None:
        task = task._replace(after=_checked_after(board, task, edit.after))
    for what, given, known in (("status", edit.status, STATUSES), ("priority", edit.priority, PRIORITIES)):
        if given and given not in known:
            raise Refused(f"{given!r} is not a {what}. Use one of: {', '.join(known)}.")
    named = addressee(edit.owner) if edit.owner else None
    status, owner = _moved(board, task, edit.status, named)
    return task._replace(status=status, owner=owner, priority=edit.priority or task.priority)


def _moved(board: Writing, task: Task, status: Status | None, named: str | None) -> tuple[Status, str]:
    """The status and owner that follow from a request. `named` is empty for nobody, None if not given."""
    in_hand = task.status in _IN_HAND
    if status == "doing" and board.agent != HUMAN and named in (None, board.agent) and (in_hand or not task.owner):
        # A claim by another name must lose a race as a claim does.
        _check_claim(board, task if in_hand else task._replace(status="open"))
        return "doing", board.agent
    if status and named is None and in_hand and board.agent != HUMAN and _is_held(board, task):
        raise Refused(
            f"{_held_by(board, task)}. Post them a note. To change it for them, repeat the call with"
            f" {task.owner} as `owner`; to reassign it, with the new `owner`."
        )
    owner = named if named is not None else "" if status == "open" else task.owner
    status = status or task.status
    return "open" if status == "doing" and not owner else status, owner


def _is_held(board: Writing, task: Task) -> bool:
    """By someone else who is still here. One who was handed the task while away gets a lease to turn up."""
    if task.owner in ("", board.agent):
        return False
    member = board.team.get(task.owner)
    if task.owner == HUMAN or (member and board.now < member.expires):
        return True
    given = board.steps(task.id)[-1]
    return given.agent != task.owner and board.now < given.created + board.lease


def _held_by(board: Writing, task: Task) -> str:
    member = board.team.get(task.owner)
    when = f"active {age(board.now - member.seen)}" if member else "not here yet"
    return f"Task {task.id} ({task.status}) belongs to {task.owner} ({when})"


def _check_claim(board: Writing, task: Task) -> None:
    another = "Claim with no `id` to get the next ready task"
    if task.is_finished:
        raise Refused(f"Task {task.id} is {task.status}. {another}, or update its `status` to open.")
    if _is_held(board, task):
        review = " To review it, update its `status` to done, or back to doing." if task.status == "review" else ""
        raise Refused(f"{_held_by(board, task)}. {another}.{review}")
    if task.status != "doing" and (awaited := [id for id in task.after if board.task(id).status not in FINISHED]):
        raise Refused(f"Task {task.id} comes after unfinished work: {_ids(awaited)}. {another}, or change `after`.")


def _next_ready(board: Writing) -> Task:
    """By priority. Within one: the caller's own assignments, unowned tasks, then those of owners who are gone."""
    unfinished = board.unfinished()
    ready = [
        task
        for task in unfinished.values()
        if (task.status == "open" and unfinished.keys().isdisjoint(task.after))
        or (task.status == "doing" and task.owner != board.agent)
    ]
    for task in sorted(
        ready, key=lambda task: (PRIORITIES.index(task.priority), task.owner != board.agent, bool(task.owner))
    ):
        if not _is_held(board, task):
            return task
    raise Refused(f"No task is ready: {_why_none(board, unfinished)}. Add one, or read with `cursor` and `wait`.")


def _why_none(board: Writing, unfinished: Mapping[int, Task]) -> str:
    if not unfinished:
        return "none is unfinished"
    own = [task.id for task in unfinished.values() if task.owner == board.agent]
    yours = f" (yours: {_ids(own)})" if own else ""
    return f"the {len(unfinished)} unfinished are taken, blocked, in review or come after others{yours}"


def _ids(ids: Iterable[int]) -> str:
    return ", ".join(f"task {id}" for id in ids)


def _checked_after(board: Writing, task: Task, after: Sequence[int]) -> tuple[int, ...]:
    if len(after) > MAX_AFTER:
        raise Refused(f"`after` names over {MAX_AFTER} tasks. Name only the last task of each chain.")
    waiting, seen = [board.task(id).id for id in after], set()
    while task.seq and waiting:  # nothing comes after a task that is new
        id = waiting.pop()
        if id == task.id:
            raise Refused(f"Task {id} would come after itself, and never be ready. Remove a task from `after`.")
        if id not in seen:
            seen.add(id)
            waiting += board.task(id).after
    return tuple(sorted(set(after)))


def _save(board: Writing, old: Task, new: Task) -> Task:
    if new == old:
        return old
    if old.detail and new.detail != old.detail:
        board.add_note(board.agent, "", old.detail, task=old.id, kind="detail")
    seq = board.advance(plan=True)
    # Views leave out a finished task's detail, so a reopened task must show it again.
    reshow = not old.seq or new.detail != old.detail or old.is_finished
    last_owner = old.owner or old.former_owner
    taken_from = last_owner if new.owner not in ("", last_owner) else ""
    former = old.former_owner if new.owner == old.owner else last_owner if new.owner != last_owner else ""
    detail_seq = seq if reshow else old.detail_seq
    new = new._replace(seq=seq, detail_seq=detail_seq, changed=board.now, editor=board.agent, former_owner=former)
    board.run("DELETE FROM board_tasks WHERE board = ? AND id = ?", new.id)
    board.run(
        "INSERT INTO board_tasks (board, id, title, detail, status, owner, former_owner, seq, detail_seq, changed,"
        " priority, editor, comes_after) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(*new[:-1], " ".join(map(str, new.after))),
    )
    if not old.seq or (new.status, new.owner) != (old.status, old.owner):
        board.run(
            "INSERT INTO board_steps (board, task, seq, agent, run_group, status, owner, taken_from, created)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(new.id, seq, board.agent, board.group, new.status, new.owner, taken_from, board.now),
        )
    if old.owner not in ("", board.agent) and not old.is_finished and (news := _news_for_owner(board, old, new)):
        board.add_note(SYSTEM, old.owner, f"{board.agent} {news}", task=new.id)
    return new


def _news_for_owner(board: Writing, old: Task, new: Task) -> str | None:
    """What another's change means for work in progress, if anything."""
    stop = "Stop work on it, and post what you have."
    if new.status == "cancelled":
        return f"cancelled task {new.id}. {stop}"
    if new.owner != old.owner:
        return f"took task {new.id} {'over' if new.owner == board.agent else 'from you'}. {stop}"
    if not new.is_finished and (new.title, new.detail) != (old.title, old.detail):
        part = "title" if new.detail == old.detail else "detail"
        return f"changed the {part} of task {new.id}. Read that task before you go on."
    return None
