"""What each labelled run used and saved, and how it differs from the first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from refold.store import board
from refold.store.database import Database
from refold.store.ledger import USAGE_KINDS, reads
from refold.store.ledger.reads import Run, Scope
from . import savings
from .savings import Report

# Our name for each figure of a board's activity.
_BOARD = {
    "tasks_done": "done",
    "tasks_blocked": "blocked",
    "tasks_open": "open",
    "reviews": "reviews",
    "reassignments": "reassignments",
}
MEASURES = (
    "agents",
    "turns",
    *(f"{kind}_tokens" for kind in USAGE_KINDS),
    "cost",
    "net_tokens",
    "expansions",
    "expanded_tokens",
    *_BOARD,
    "wall_seconds",
)


def measure(db: Database, scope: Scope, here: str, prices: Mapping[str, float]) -> Report | None:
    """None if the group left no trace. A measure is None if unknown, and in `partial` if it is a lower bound.

    `here` is a project whose board to ask even if the ledger has nothing from it.
    """
    assert scope.group is not None
    runs = reads.runs(db, scope)
    projects = {run.project for run in runs} | {scope.project or here}
    boards = [found for project in projects if (found := board.activity(db, project, scope.group))]
    if not runs and not boards:
        return None
    saved = savings.report(reads.totals(db, scope))
    usage = saved["provider_usage"]
    partial = [f"{kind}_tokens" for kind in usage["partial"]]
    cost = _cost(usage, prices)
    if cost is not None and any(prices.get(kind) for kind in usage["partial"]):
        partial.append("cost")
    began, ended = min((run.began for run in runs), default=0), max((run.ended for run in runs), default=0)
    return {
        "group": scope.group,
        "switches": [_switches(text) for text in sorted({run.switches for run in runs} - {""})] or None,
        "agents": max(_agents(runs), sum(found.agents for found in boards)) or None,
        "turns": usage["turns"],
        **{f"{kind}_tokens": usage[kind] for kind in USAGE_KINDS},
        "cost": cost,
        **{name: saved[name] for name in ("net_tokens", "expansions", "expanded_tokens")},
        **{name: sum(getattr(b, field) for b in boards) if boards else None for name, field in _BOARD.items()},
        "wall_seconds": (ended - began) / 1000 or None,
        "partial": partial,
    }


def change(first: Report, other: Report) -> Report:
    """Known only where both figures are known in full."""

    def of(name: str) -> Report | None:
        if first[name] is None or other[name] is None or name in first["partial"] + other["partial"]:
            return None
        difference = round(other[name] - first[name], 6)
        percent = round(100 * difference / first[name], 1) if first[name] > 0 else None
        return {"difference": difference, "percent": percent}

    return {name: of(name) for name in MEASURES}


def _cost(usage: Report, prices: Mapping[str, float]) -> float | None:
    """Every kind of token must be priced and counted, unless it is free or was not used."""
    if not prices or not usage["turns"]:
        return None
    billed = [kind for kind in USAGE_KINDS if usage[kind] != 0 and prices.get(kind) != 0]
    if any(usage[kind] is None or kind not in prices for kind in billed):
        return None
    return round(float(sum(usage[kind] * prices[kind] for kind in billed)) / 1e6, 6)


def _agents(runs: Sequence[Run]) -> int:
    """Each way in has its own names for the same agents, so they are not added up."""
    names = defaultdict(set)
    for run in runs:
        if run.agent:
            names[run.source].add((run.project, run.agent))
    return max(map(len, names.values()), default=0)


def _switches(text: str) -> Report:
    found: Report = dict(pair.split("=") for pair in text.split())
    return found | {"min_tokens": int(found["min_tokens"]), "off": found["off"].split(",") if found["off"] else []}
