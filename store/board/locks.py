"""Advisory locks. Each function checks everything before it changes anything."""

from collections.abc import Sequence

from .inputs import MAX_LOCKED_BYTES, Refused
from .model import Lock, Task, age
from .paths import key, overlap
from .writing import Writing, listed

_CONFLICTS_NAMED = 5


def acquire(board: Writing, paths: Sequence[str], task: int | None) -> None:
    """For `task`, or else for the tasks that the caller is doing."""
    if not paths:
        raise Refused("Nothing was locked. Give `paths`: files, folders or globs.")
    locks = board.locks()
    others = [lock for lock in locks if lock.holder != board.agent]
    conflicts = [
        f"{listed([path])} overlaps {listed([lock.path])}, held by {lock.holder}"
        f" (active {age(board.now - board.team[lock.holder].seen)})"
        for path in paths
        if (lock := next((lock for lock in others if overlap(path, lock.path)), None))
    ]
    if conflicts:
        unnamed = len(conflicts) - _CONFLICTS_NAMED
        conflicts[_CONFLICTS_NAMED:] = [f"and {unnamed} more"] if unnamed > 0 else []
        raise Refused(
            f"Nothing was locked: {'; '.join(conflicts)}. Work on something else, post a note to the holder,"
            " or read with `cursor` and `wait` until it is released."
        )
    if task and board.task(task).is_finished:
        raise Refused(f"Nothing was locked: task {task} is finished. Leave out `task`, or name another.")
    held = {lock.path: lock for lock in locks}
    new = [path for path in paths if path not in held]
    if len(listed([*held, *new]).encode()) > MAX_LOCKED_BYTES:
        raise Refused(
            f"Nothing was locked: the board's locked paths would pass {MAX_LOCKED_BYTES:,} bytes."
            " Release some, or lock a folder instead of its files."
        )
    doing = "SELECT id FROM board_tasks WHERE board = ? AND status <> 'done' AND status = 'doing' AND owner = ?"
    tasks = {task} if task else {id for (id,) in board.rows(doing, board.agent)}
    saved = [Lock(path, board.agent, board.now, tuple(sorted(tasks))) for path in new]
    # A path that is locked again must outlast the new tasks too. One that was locked for no task stays so.
    saved += [
        lock._replace(tasks=tuple(sorted({*lock.tasks, *tasks})))
        for lock in _named(paths, locks)
        if (lock.tasks or task) and not tasks <= set(lock.tasks)
    ]
    if saved:
        board.save_locks(saved)


def free_after(board: Writing, task: Task) -> list[Lock]:
    """End the locks that were taken for this finished task, and for no unfinished one."""
    freed = [
        lock for lock in board.locks() if task.id in lock.tasks and all(board.task(id).is_finished for id in lock.tasks)
    ]
    board.take_away([lock for lock in freed if lock.holder != board.agent], f"ended with task {task.id}")
    if own := [lock for lock in freed if lock.holder == board.agent]:
        board.remove_locks(own)
    return freed


def release(board: Writing, paths: Sequence[str]) -> list[Lock]:
    """The caller's locks with these paths, or all of them."""
    own = [lock for lock in board.locks() if lock.holder == board.agent]
    if missing := _not_among(paths, own):
        holding = f"Name yours as you locked them: {listed(lock.path for lock in own)}" if own else "You hold none"
        raise Refused(f"Nothing was released: you hold no lock on {missing}. {holding}. Only a holder can release.")
    released = _named(paths, own) if paths else own
    if released:
        board.check_the_human_was_heard("Nothing was released")
        board.remove_locks(released)
    return released


def force(board: Writing, paths: Sequence[str]) -> list[Lock]:
    """Break the locks that overlap these paths, whoever holds them."""
    broken = [lock for lock in board.locks() if any(overlap(path, lock.path) for path in paths)]
    if not broken:
        raise Refused(f"No lock covers {listed(paths)}. `refold board` lists the locks.")
    board.take_away(broken, f"were broken by the {board.agent}")
    return broken


def _named(paths: Sequence[str], locks: Sequence[Lock]) -> list[Lock]:
    keys = set(map(key, paths))
    return [lock for lock in locks if key(lock.path) in keys]


def _not_among(paths: Sequence[str], locks: Sequence[Lock]) -> str:
    keys = {key(lock.path) for lock in locks}
    return listed(path for path in paths if key(path) not in keys)
