"""Says when a read that waits has something to show."""

from refold.store.board import Actor, Board, Reading, Refused, mail
from .cursor import parse

MAX_WAIT = 50  # seconds; clients and reverse proxies commonly give up at 60
POLL_SECONDS = 0.05


def seconds(wait: float | None, cursor: str | None) -> float:
    """Without a cursor, everything is news."""
    if wait and not wait > 0:
        raise Refused(f"`wait` is 0 to {MAX_WAIT} seconds, not {wait:g}.")
    return min(wait, MAX_WAIT) if wait and cursor else 0


class Watch:
    """The writer may be another process, so a reader polls. Each poll renews its lease."""

    def __init__(self, board: Board, agent: Actor, cursor: str | None, *, mine: bool) -> None:
        self._board, self._agent, self._cursor, self._mine = board, agent, cursor, mine
        self._judged: int | None = None  # the last change that was found not to concern the reader

    def has_news(self) -> bool:
        head = self._board.visit(self._agent)
        start = parse(self._cursor, head)
        if start is None or start.paging or (start.notes < head.seq and not self._mine):
            return True
        if self._judged == head.seq:
            return False
        if self._judged is None and start.receipt:
            self._board.confirm(head, self._agent, start.receipt)
        self._judged = head.seq
        with self._board.reading() as board:
            return bool(mail.due(board, self._agent)) or _concerns(board, self._agent, start.plan)


def _concerns(board: Reading, agent: Actor, since: int) -> bool:
    """Whether another has changed the goal, a task of this agent's or one that it waits for, or has work for it."""
    head = board.head
    if head.goal_seq > since and head.goal_author != agent:
        return True
    changed = {task.id: task for task in board.tasks(since) if task.editor != agent} if head.plan_seq > since else {}
    if not changed:
        return False
    if any(task.owner == agent for task in changed.values()):
        return True
    unfinished = board.unfinished()
    is_idle = not any(task.owner == agent and task.status == "doing" for task in unfinished.values())
    return any(
        (task.owner == agent or (is_idle and not task.owner and task.status == "open"))
        and unfinished.keys().isdisjoint(task.after)
        and not changed.keys().isdisjoint((task.id, *task.after))
        for task in unfinished.values()
    )
