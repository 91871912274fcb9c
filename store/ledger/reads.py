"""The ledger's reading side."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..database import Database, Transaction, select
from . import DAY, SPANS, label, unpacked

_SUM_OF_TOTALS = "SUM(entries), SUM(counted), SUM(tokens_before), SUM(tokens_after)"
# Adding the two counts gives NULL unless both were measured.
_SUM_OF_ENTRIES = (
    "COUNT(*), COUNT(tokens_before + tokens_after),"
    " SUM(tokens_before + 0 * tokens_after), SUM(tokens_after + 0 * tokens_before)"
)
_FOLD = (
    "ledger.seq, moment, project, run_group, source, action, kind, command, original,"
    " tokens_whole, tokens_before, tokens_after"
)
_NEVER = 1 << 62


class Scope(NamedTuple):
    """None selects all."""

    project: str | None = None
    group: str | None = None
    since: int | None = None


class Total(NamedTuple):
    source: str
    action: str
    kind: str
    reason: str
    command: str
    entries: int
    counted: int  # the entries whose tokens were measured
    before: int
    after: int


class Fold(NamedTuple):
    seq: int
    moment: int
    project: str
    group: str
    source: str
    action: str
    kind: str
    command: str
    original: str
    whole: int | None
    before: int | None
    after: int | None
    exit_code: int | None = None


class Run(NamedTuple):
    project: str
    source: str
    agent: str
    switches: str
    began: int
    ended: int


def totals(db: Database, scope: Scope) -> list[Total]:
    """Sums that cover the scope once. The same labels may stand on several of them."""
    with db.read() as transaction:
        return [Total(*row) for row in _sums(transaction, scope, "source, action, kind, reason, command", SPANS)]


def timeline(db: Database, scope: Scope, step: int) -> list[tuple[int, str, int, int]]:
    """The start of each step, an action, and its tokens before and after. `step` is one of SPANS."""
    with db.read() as transaction:
        rows = _sums(transaction, scope, f"moment / {step:d}, action", SPANS[: SPANS.index(step) + 1])
        return [(number * step, action, before, after) for number, action, _, _, before, after in rows]


def first_day(db: Database, scope: Scope) -> int | None:
    where, values = _filter(scope)
    rows = select(db, f"SELECT moment FROM ledger_totals WHERE span = ?{where} ORDER BY moment LIMIT 1", DAY, *values)
    return int(rows[0][0]) if rows else None


def projects(db: Database) -> list[str]:
    query = "SELECT DISTINCT project FROM ledger_totals WHERE span = ? ORDER BY project"
    return [project for (project,) in select(db, query, SPANS[-1])]


def has_folds(db: Database) -> bool:
    """Whether anything but pass-throughs was ever recorded."""
    query = "SELECT 1 FROM ledger_totals WHERE span = ? AND action IN ('fold', 'paste', 'expand') LIMIT 1"
    return bool(select(db, query, SPANS[-1]))


def groups(db: Database, scope: Scope) -> list[str]:
    """The latest first."""
    where, values = _filter(scope)
    query = f"SELECT run_group FROM ledger_runs WHERE 1 = 1{where} GROUP BY run_group ORDER BY MAX(ended) DESC"
    return [group for (group,) in select(db, query, *values)]


def runs(db: Database, scope: Scope) -> list[Run]:
    where, values = _filter(scope)
    query = f"SELECT project, source, agent, switches, began, ended FROM ledger_runs WHERE 1 = 1{where}"
    return [Run(*row) for row in select(db, query, *values)]


def origin(db: Database, id: str, scopes: Sequence[Scope]) -> Fold | None:
    """The latest fold that offered this id, in the first scope that has one."""
    with db.read() as transaction:
        for where, values in map(_filter, scopes):
            query = f"SELECT {_FOLD} FROM ledger WHERE original = ?{where} ORDER BY seq DESC LIMIT 1"
            if row := transaction.execute(query, (id, *values)).fetchone():
                return Fold(*row)
    return None


def recent_folds(db: Database, scope: Scope, limit: int) -> list[Fold]:
    """Those whose views are still kept, the latest first."""
    where, values = _filter(scope)
    query = (
        f"SELECT {_FOLD}, (SELECT exit_code FROM ledger_views WHERE ledger_views.seq = ledger.seq)"
        f" FROM ledger WHERE seq IN (SELECT seq FROM ledger_views) AND moment + 0 >= ?{where}"
        " ORDER BY seq DESC LIMIT ?"
    )
    return [Fold(*row) for row in select(db, query, scope.since or 0, *values, limit)]


def fold_with_view(db: Database, seq: int) -> tuple[Fold, str, Any] | None:
    """With its view, and what that left out: None if it is unknown."""
    query = (
        f"SELECT {_FOLD}, exit_code, packed, omissions"
        " FROM ledger JOIN ledger_views ON ledger_views.seq = ledger.seq WHERE ledger.seq = ?"
    )
    if not (rows := select(db, query, seq)):
        return None
    *fold, view, omissions = rows[0]
    return Fold(*fold), unpacked(view), omissions and json.loads(unpacked(omissions))


def _filter(scope: Scope) -> tuple[str, list[str]]:
    named = {"project": scope.project, "run_group": scope.group}
    given = {column: label(value) for column, value in named.items() if value is not None}
    return "".join(f" AND {column} = ?" for column in given), list(given.values())


def _sums(transaction: Transaction, scope: Scope, by: str, spans: Sequence[int]) -> Iterator[tuple[Any, ...]]:
    """Single entries up to the first whole hour, hours up to the first whole day, and so on."""
    where, values = _filter(scope)
    start = scope.since or 0
    # Before the oldest entry, or the oldest day's total, finer detail may have been trimmed.
    for table, span in (("ledger", DAY), (f"ledger_totals WHERE span = {DAY}", SPANS[-1])):
        if start < (transaction.execute(f"SELECT MIN(moment) FROM {table}").fetchone()[0] or 0):
            start -= start % span
    tables = [(_SUM_OF_ENTRIES, "ledger WHERE")]
    tables += [(_SUM_OF_TOTALS, f"ledger_totals WHERE span = {span} AND") for span in spans]
    ends = [start + -start % span for span in spans] + [_NEVER]
    for (sums, table), end in zip(tables, ends, strict=True):
        query = f"SELECT {by}, {sums} FROM {table} moment >= ? AND moment < ?{where} GROUP BY {by}"
        for row in transaction.execute(query, (start, end, *values)).fetchall():
            yield (*row[:-4], *(int(number or 0) for number in row[-4:]))
        start = end
