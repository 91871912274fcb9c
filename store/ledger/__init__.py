"""The ledger's writing side: what each way in saved, and what expansions gave back.

Every entry is also added to running totals for its hour, day and 32 days, so that a report reads
few rows however many entries there are.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from ..database import Database, Transaction
from ..errors import Unreachable

Action = Literal["fold", "paste", "pass", "replay", "expand", "usage", "visit", "poll", "definitions"]

USAGE_KINDS = ("input", "cache_read", "cache_write", "output")

HOUR = 3_600_000  # the ledger's times are milliseconds since 1970
DAY = 24 * HOUR
SPANS = (HOUR, DAY, 32 * DAY)  # each a whole number of the one before; the schema indexes the last
LABELS = "project, run_group, source, action, kind, reason, command"

_LONGEST_LABEL = 200  # characters, so that a key fits an index row of PostgreSQL
_BATCH = 100  # entries between checks of the views' limits, and moved in one transaction
_LARGE_VIEW = 1 << 16  # compressed bytes; storing a larger one trims at once

_INSERT = (
    f"INSERT INTO ledger (moment, {LABELS}, original, tokens_whole, tokens_before, tokens_after)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)
_ADD_TO_TOTAL = (
    "INSERT INTO ledger_totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    f" ON CONFLICT (span, moment, {LABELS}) DO UPDATE SET"
    " entries = ledger_totals.entries + excluded.entries, counted = ledger_totals.counted + excluded.counted,"
    " tokens_before = ledger_totals.tokens_before + excluded.tokens_before,"
    " tokens_after = ledger_totals.tokens_after + excluded.tokens_after"
)
_EXTEND_RUN = (
    "INSERT INTO ledger_runs VALUES (?, ?, ?, ?, ?, ?, ?)"
    " ON CONFLICT (run_group, project, source, agent, switches) DO UPDATE SET"
    " began = CASE WHEN excluded.began < ledger_runs.began THEN excluded.began ELSE ledger_runs.began END,"
    " ended = CASE WHEN excluded.ended > ledger_runs.ended THEN excluded.ended ELSE ledger_runs.ended END"
)


class Entry(NamedTuple):
    """One event. A count is None if nobody measured it."""

    moment: int
    project: str
    group: str
    source: str
    action: Action
    kind: str  # for usage, which of the provider's counts this is
    before: int | None = None  # what the agent would have been given without refold
    after: int | None = None  # what it was given
    reason: str = ""
    command: str = ""
    agent: str = ""
    switches: str = ""
    original: str | None = None  # the id that a view offers
    whole: int | None = None  # the original's tokens
    view: str | None = None
    in_run: bool = True  # False if it is only charged to the group, and so does not lengthen its run
    omissions: Any = None  # what the view left out, as any value that JSON can hold
    exit_code: int | None = None  # kept only with a view


class Limits(NamedTuple):
    """The oldest go first."""

    entries: int = 1_000_000
    totals: int = 250_000  # rows of days and of 32 days, each; hours go with their entries
    runs: int = 50_000
    slack: int = 5_000  # entries between checks of the three above, which read many rows
    views: int = 2_000
    view_bytes: int = 64 << 20  # compressed


LIMITS = Limits()


def append(db: Database, entries: Sequence[Entry], limits: Limits = LIMITS) -> None:
    """Write the entries in one transaction, and keep the ledger within its limits."""
    rows = [(e.moment, *_labels(e), e.original, e.whole, e.before, e.after) for e in entries]
    views = {
        index: _kept_with(entry, entry.view) for index, entry in enumerate(entries) if entry.view and entry.original
    }
    totals, runs = _totals(rows), _runs(entries)
    with db.write() as transaction:
        transaction.executemany(_INSERT, [row for index, row in enumerate(rows) if index not in views])
        for index, kept in views.items():
            (seq,) = transaction.execute(f"{_INSERT} RETURNING seq", rows[index]).fetchall()[0]
            transaction.execute("INSERT INTO ledger_views VALUES (?, ?, ?, ?, ?)", (seq, *kept))
        transaction.executemany(_ADD_TO_TOTAL, totals)
        transaction.executemany(_EXTEND_RUN, runs)
        newest = transaction.execute("SELECT MAX(seq) FROM ledger").fetchone()[0] or 0
    is_due, has_large_view = newest % limits.slack < len(entries), any(v[0] > _LARGE_VIEW for v in views.values())
    if is_due or has_large_view or newest % _BATCH < len(entries):
        with suppress(Unreachable), db.write(lock="ledger-trim") as transaction:
            _trim_views(transaction, newest, limits)
            if is_due:
                _trim_counts(transaction, newest, limits)


def move(source: Database, target: Database) -> None:
    """Take over the entries of another ledger."""
    while True:
        with source.write(lock="ledger-move") as transaction:
            rows = transaction.execute(
                f"SELECT ledger.seq, moment, {LABELS}, original, tokens_whole, tokens_before, tokens_after,"
                " packed, omissions, exit_code"
                " FROM ledger LEFT JOIN ledger_views ON ledger_views.seq = ledger.seq ORDER BY ledger.seq LIMIT ?",
                (_BATCH,),
            ).fetchall()
            if not rows:
                if runs := transaction.execute("SELECT * FROM ledger_runs").fetchall():
                    with target.write() as taking:
                        taking.executemany(_EXTEND_RUN, sorted(runs))
                for table in ("ledger_runs", "ledger_totals"):
                    transaction.execute(f"DELETE FROM {table}")
                return
            for table in ("ledger", "ledger_views"):
                transaction.execute(f"DELETE FROM {table} WHERE seq <= ?", (rows[-1][0],))
            append(target, [_entry(row[1:]) for row in rows])


def unpacked(packed: bytes) -> str:
    import zstandard

    return zstandard.decompress(packed).decode(errors="surrogateescape")


def label(text: str) -> str:
    """As the ledger keeps a name: of bounded length, and valid text in any database."""
    if len(text) > _LONGEST_LABEL:
        digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]
        text = f"{text[: _LONGEST_LABEL - len(digest) - 1]}…{digest}"
    return text if text.isprintable() else text.replace("\0", "?").encode(errors="replace").decode()


def _labels(entry: Entry) -> tuple[str, ...]:
    names = (entry.project, entry.group, entry.source, entry.action, entry.kind, entry.reason, entry.command)
    return tuple(map(label, names))


def _entry(row: Sequence[Any]) -> Entry:
    moment, project, group, source, action, kind, reason, command, original, whole, before, after = row[:-3]
    packed, omissions, exit_code = row[-3:]
    entry = Entry(moment, project, group, source, action, kind, before, after, reason, command)
    entry = entry._replace(omissions=omissions and json.loads(unpacked(omissions)), exit_code=exit_code)
    return entry._replace(original=original, whole=whole, view=packed and unpacked(packed))


def _kept_with(entry: Entry, view: str) -> tuple[int, bytes, bytes | None, int | None]:
    """A row of `ledger_views`, without its `seq`."""
    packed, omissions = _packed(view), None if entry.omissions is None else _packed(json.dumps(entry.omissions))
    exit_code = entry.exit_code if abs(entry.exit_code or 0) < 1 << 63 else None
    return len(packed) + len(omissions or b""), packed, omissions, exit_code


def _packed(text: str) -> bytes:
    import zstandard

    return zstandard.compress(text.encode(errors="surrogateescape"), 1)


def _totals(rows: Sequence[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Sorted, so that concurrent writers take row locks in the same order."""
    sums: dict[tuple[Any, ...], list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for moment, project, group, source, action, kind, reason, command, _, _, before, after in rows:
        # No report splits these further, and they are most of the entries.
        kind, command = "" if action == "pass" else kind, "" if action in ("pass", "replay") else command
        for span in SPANS:
            total = sums[span, moment - moment % span, project, group, source, action, kind, reason, command]
            total[0] += 1
            if before is not None and after is not None:
                total[1] += 1
                total[2] += before
                total[3] += after
    return sorted((*key, *total) for key, total in sums.items())


def _runs(entries: Sequence[Entry]) -> list[tuple[Any, ...]]:
    moments = defaultdict(list)
    for entry in entries:
        if entry.group and entry.in_run:
            names = (entry.group, entry.project, entry.source, entry.agent, entry.switches)
            moments[tuple(map(label, names))].append(entry.moment)
    return sorted((*key, min(times), max(times)) for key, times in moments.items())


def _trim_views(transaction: Transaction, newest: int, limits: Limits) -> None:
    transaction.execute(
        "DELETE FROM ledger_views WHERE seq IN (SELECT seq FROM"
        " (SELECT seq, COUNT(*) OVER newer AS place, SUM(bytes) OVER newer AS filled FROM ledger_views"
        " WINDOW newer AS (ORDER BY seq DESC)) AS ranked WHERE place > ? OR filled > ? OR seq <= ?)",
        (limits.views, limits.view_bytes, newest - limits.entries),
    )


def _trim_counts(transaction: Transaction, newest: int, limits: Limits) -> None:
    if transaction.execute("DELETE FROM ledger WHERE seq <= ?", (newest - limits.entries,)).rowcount:
        transaction.execute(
            "DELETE FROM ledger_totals WHERE span = ? AND moment <= (SELECT MIN(moment) FROM ledger) - ?", (HOUR, HOUR)
        )
    for span in SPANS[1:]:
        transaction.execute(
            "DELETE FROM ledger_totals WHERE span = ? AND moment <"
            " (SELECT moment FROM ledger_totals WHERE span = ? ORDER BY moment DESC LIMIT 1 OFFSET ?)",
            (span, span, limits.totals),
        )
    transaction.execute(
        "DELETE FROM ledger_runs WHERE ended <= (SELECT ended FROM ledger_runs ORDER BY ended DESC LIMIT 1 OFFSET ?)",
        (limits.runs,),
    )
