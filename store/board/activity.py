"""What one group of runs did on a project's boards, for setting groups side by side."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby

from ..database import Database
from .inputs import HUMAN
from .model import FINISHED, Step
from .reading import STEPS


@dataclass(frozen=True)
class Activity:
    agents: int
    done: int
    blocked: int
    open: int  # open, doing or in review
    reviews: int  # times that a task was put up for review
    reassignments: int


def activity(db: Database, project: str, group: str) -> Activity | None:
    """None if the group never used a board.

    A task counts as the group left it, whatever other groups did to it later. A task that the
    human had set, and that no agent had touched when the group stopped, counts too.
    """
    with db.read() as transaction:
        visits = transaction.execute(
            "SELECT board, agent, seen FROM board_agents JOIN boards ON boards.id = board"
            " WHERE project = ? AND run_group = ? AND agent <> ?",
            (project, group, HUMAN),
        ).fetchall()
        stopped = {board: seen for board, _, seen in sorted(visits, key=lambda visit: visit[2])}
        histories = defaultdict(list)
        for board, end in stopped.items():
            for row in transaction.execute(f"{STEPS} AND created <= ? ORDER BY seq", (board, end)).fetchall():
                histories[board, row[0]].append(Step(*row))
    if not visits:
        return None
    statuses: Counter[str] = Counter()
    reviews = reassignments = 0
    for steps in histories.values():
        own = [step for step in steps if step.group == group]
        if own:
            statuses[[step for step in steps if step.group == group or step.agent == HUMAN][-1].status] += 1
        elif all(step.agent == HUMAN for step in steps) and steps[-1].status not in FINISHED:
            statuses[steps[-1].status] += 1
        changes = (next(run) for _, run in groupby(steps, key=lambda step: step.status))
        reviews += sum(1 for step in changes if step.status == "review" and step.group == group)
        reassignments += sum(1 for step in own if step.taken_from)
    del statuses["cancelled"]
    done, blocked = statuses["done"], statuses["blocked"]
    agents = len({agent for _, agent, _ in visits})
    return Activity(agents, done, blocked, statuses.total() - done - blocked, reviews, reassignments)
