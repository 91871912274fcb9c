"""What the page asks for. Nothing here writes: a human's look is not an expansion, and renews nothing."""

import re
import time
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

from refold.engine import view
from refold.engine.document import BadSlice
from refold.engine.hints import secrets
from refold.engine.parts.slices import Slice, cut
from refold.server import board as boards
from refold.server.service import Service
from refold.store import Missing
from refold.store.database import Database
from refold.store.ledger import DAY, HOUR, SPANS, reads
from refold.store.ledger.reads import Fold, Scope
from .. import savings
from ..savings import Report

Query = Mapping[str, str]

_PERIODS = {"24h": (HOUR, 24), "7d": (DAY, 7), "30d": (DAY, 30)}  # a bar's width, and how many
_MOST_BARS = 128
_RECENT = 100


class BadQuestion(ValueError):
    pass


def overview(service: Service, query: Query) -> Report:
    db, now = service.whole_ledger(), time.time_ns() // 1_000_000
    step, since = _period(db, Scope(query.get("project")), query.get("period", "7d"), now)
    scope = Scope(query.get("project"), since=since)
    bars = {start: {"start": start, "saved": 0, "expanded": 0} for start in range(since, now + 1, step)}
    for start, action, before, after in reads.timeline(db, scope, step):
        if start in bars and action == "fold":
            bars[start]["saved"] += before - after
        elif start in bars and action == "expand":
            bars[start]["expanded"] += after
    return {
        "savings": savings.report(reads.totals(db, scope)),
        "step_hours": step // HOUR,
        "bars": list(bars.values()),
        "folds": [fold._asdict() for fold in reads.recent_folds(db, scope, _RECENT)],
        "projects": reads.projects(db),
    }


def fold(service: Service, query: Query) -> Report:
    """The view as it was given but for credentials, and what each of its gaps cites."""
    found, given = _fold(service, query)
    # A table parts a value from its name, so the original says what to mask.
    whole = service.store.get(found.original, renew=False).decode(errors="surrogateescape")
    known = [whole[start:end] for start, end in secrets.find(whole)]
    text = secrets.mask(given, known)
    if known or text != given:
        text += f"{view.masked(len(known) or 1)} on this page\n"
    gaps = [
        {"line": number, "lines": view.cited_lines(line), "pointer": next(iter(view.cited_pointers(line)), None)}
        for number, line in enumerate(text.split("\n"), 1)
        if view.GAP in line
    ]
    return found._asdict() | {"view": text, "gaps": [gap for gap in gaps if gap["lines"] or gap["pointer"]]}


def original(service: Service, query: Query) -> bytes:
    """The whole, or the part at a `pointer`."""
    id = _fold(service, query)[0].original
    whole = secrets.mask(service.store.get(id, renew=False).decode(errors="surrogateescape"))
    if "pointer" not in query:
        return whole.encode(errors="surrogateescape")
    try:
        part = cut(whole, id, Slice(pointer=query["pointer"]), paged=False)
    except BadSlice as error:
        raise BadQuestion(error) from None
    return part.encode(errors="replace")


def board(service: Service, query: Query) -> Report:
    if (project := query.get("project")) and project != service.settings.project:
        service = copy(service)
        service.settings = replace(service.settings, project=project, board="")
    return {**_masked(boards.snapshot(service)), "projects": reads.projects(service.store.db)}


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_masked, value))
    return secrets.mask(value) if isinstance(value, str) else value


def _fold(service: Service, query: Query) -> tuple[Fold, str]:
    if not re.fullmatch(r"[0-9]{1,18}", query.get("seq", "")):
        raise BadQuestion("seq must be the number of a fold")
    if found := reads.fold_with_view(service.store.db, int(query["seq"])):
        return found
    raise Missing("this fold's view is not kept: only recent ones are, and only while their originals are")


def _period(db: Database, scope: Scope, name: str, now: int) -> tuple[int, int]:
    """The width of a bar, and the start of the first."""
    if name in _PERIODS:
        step, count = _PERIODS[name]
        return step, now - now % step - (count - 1) * step
    if name != "all":
        raise BadQuestion(f"period must be {', '.join(_PERIODS)} or all")
    first = reads.first_day(db, scope)
    first = min(now if first is None else first, now - 6 * DAY)
    step = DAY if now - first < _MOST_BARS * DAY else SPANS[-1]
    return step, first - first % step
