"""What the page asks for. Nothing here writes: a human's look is not an expansion, and renews nothing."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from refold.engine import Options, Result, pipeline, ranges, terminal
from refold.engine.document import Omission
from refold.engine.formats.json.parse import Unreadable
from refold.engine.formats.offsets import merged
from refold.engine.hints import secrets
from refold.engine.options import KINDS, MIN_BUDGET
from refold.server import board as boards
from refold.server.service import Service
from refold.store import Missing
from refold.store.database import Database, select
from refold.store.ledger import DAY, HOUR, SPANS, reads
from refold.store.ledger.reads import Fold, Scope
from .. import savings
from ..savings import Report
from .shown import COLOUR, Shown

Query = Mapping[str, str]

_PERIODS = {"24h": (HOUR, 24), "7d": (DAY, 7), "30d": (DAY, 30)}  # a bar's width, and how many
_MOST_BARS = 128
_RECENT = 100
_LEEWAY = 1.25  # a view that is made again may be this much larger than the one that was given


class BadQuestion(ValueError):
    pass


@dataclass
class _Unstored:
    """Gives a view the id of its exact original, and keeps nothing."""

    id: str
    is_shared: bool = False

    def identify(self, data: bytes, *, masked: bytes | None = None) -> str:
        return self.id

    def put(self, data: bytes, *, kind: str, masked: bytes | None = None) -> str:
        return self.id

    def get(self, id: str) -> bytes:
        raise LookupError(id)


def overview(service: Service, query: Query) -> Report:
    db, now = service.whole_ledger(), time.time_ns() // 1_000_000
    step, since = _period(db, Scope(query.get("project")), query.get("period", "7d"), now)
    scope = Scope(query.get("project"), since=since)
    bars = {start: {"start": start, "saved": 0, "expanded": 0} for start in range(since - since % step, now + 1, step)}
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
        "has_folded": reads.has_folds(db),
        "projects": _projects(db),
    }


def fold(service: Service, query: Query) -> Report:
    """The view, and what it omits of the text that `original` answers with.

    `omitted` is None if that is unknown. Each gap is its span in the view, and the start of what it stands for.
    """
    found, given, omissions = _fold(service, query)
    header = given.partition("\n")[0]
    marks: Report = {"omitted": None, "gaps": [], "is_masked": False, "has_colours": False}
    try:
        stored = _stored(service, found)
    except Missing:  # nothing can say what to mask in the view
        return found._asdict() | marks | {"view": header}
    masked = secrets.mask(stored)
    # A view may cut a value, respell it or part it from its name, so it is made again from the masked text.
    if masked != stored or given == header or secrets.needs_masking(given):
        again = _view_of(masked, found, header)
        given, omissions = (again.text, again.omissions) if again.compressed else (header, None)
        marks["is_masked"] = True
    whole, shown_view = Shown(masked), Shown(given)
    whole.drop_colours()
    # A later version may read the original otherwise than the one that folded it.
    with suppress(ValueError, LookupError, TypeError, Unreadable, RecursionError):
        if omissions is not None:
            marks |= _marks(ranges.of(masked, given, [Omission(*each) for each in omissions]), whole, shown_view)
    return found._asdict() | marks | {"view": shown_view.text, "has_colours": COLOUR.search(stored) is not None}


def _view_of(masked: str, fold: Fold, header: str) -> Result:
    """As like the view that was given as the ledger's record allows."""
    omits = "nothing omitted" not in header
    kind = fold.kind if fold.kind in KINDS else None
    options = Options("auto" if omits else "lossless", fold.command or None, fold.exit_code, kind, min_tokens=0)
    result = pipeline.fold(masked, _Unstored(fold.original), options)
    if omits and fold.after and result.tokens_after > _LEEWAY * fold.after:
        result = pipeline.fold(masked, _Unstored(fold.original), replace(options, budget=max(fold.after, MIN_BUDGET)))
    return result


def _marks(measured: ranges.Ranges, whole: Shown, given: Shown) -> Report:
    places = given.placed(gap.place for gap in measured.gaps)
    targets = whole.placed(gap.omitted[0] for gap in measured.gaps)
    gaps = [(*place, start) for place, (start, _) in zip(places, targets, strict=True)]
    return {"omitted": merged(whole.placed(measured.omitted)), "gaps": gaps}


def original(service: Service, query: Query) -> bytes:
    """Without its colour codes and credentials."""
    whole = Shown(secrets.mask(_stored(service, _fold(service, query)[0])))
    whole.drop_colours()
    return whole.text.encode()


def _stored(service: Service, fold: Fold) -> str:
    return terminal.decoded(service.store.get(fold.original, renew=False).decode(errors="surrogateescape"))


def board(service: Service, query: Query) -> Report:
    if (project := query.get("project")) and project != service.settings.project:
        service = copy(service)
        service.settings = replace(service.settings, project=project, board="")
    return {**_masked(boards.snapshot(service)), "projects": _projects(service.store.db)}


def _projects(db: Database) -> list[str]:
    with_boards = select(db, "SELECT project FROM boards WHERE expires = 0")
    return sorted({*reads.projects(db), *(project for (project,) in with_boards)})


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_masked, value))
    return secrets.mask(value) if isinstance(value, str) else value


def _fold(service: Service, query: Query) -> tuple[Fold, str, Any]:
    if not re.fullmatch(r"[0-9]{1,18}", query.get("seq", "")):
        raise BadQuestion("seq must be the number of a fold")
    if found := reads.fold_with_view(service.store.db, int(query["seq"])):
        return found
    raise Missing("this fold's view is not kept: only recent ones are, and only while their originals are")


def _period(db: Database, scope: Scope, name: str, now: int) -> tuple[int, int]:
    """The width of a bar, and the period's start. The first bar may begin before that, and is then a part of one."""
    if name in _PERIODS:
        step, count = _PERIODS[name]
        return step, now - count * step
    if name != "all":
        raise BadQuestion(f"period must be {', '.join(_PERIODS)} or all")
    first = reads.first_day(db, scope)
    first = min(now if first is None else first, now - 6 * DAY)
    step = DAY if now - first < _MOST_BARS * DAY else SPANS[-1]
    return step, first - first % step
