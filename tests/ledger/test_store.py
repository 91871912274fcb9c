"""The ledger's contract with a database."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ledger_support import entry

from refold.store import ledger, upkeep
from refold.store.ledger import DAY, HOUR, SPANS, Limits, reads
from refold.store.ledger.reads import Scope

pytestmark = pytest.mark.databases
START = 650 * SPANS[-1]
fresh_names = map(str, count())
# Near the edges of hours, days and longer spans, where a total could be missed or taken twice.
moments = st.builds(
    lambda span, number, offset: START + span * number + offset,
    st.sampled_from(SPANS),
    st.integers(0, 3),
    st.sampled_from([-1, 0, 1, HOUR // 2]),
)
counts = st.none() | st.integers(0, 1 << 33)


def rows_in(store, table):
    with store.db.read() as transaction:
        return transaction.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0]


def saved(store, **scope):
    return sum(total.before - total.after for total in reads.totals(store.db, Scope(**scope)))


def test_totals_since_any_moment_equal_a_sum_over_the_entries(store):
    ledger.append(store.db, [entry(moment=0)])

    @settings(max_examples=150)
    @given(st.lists(st.tuples(moments, st.sampled_from(["log", "json"]), counts, counts), min_size=1), moments)
    def check(events, since):
        project = next(fresh_names)
        entries = [entry(project=project, moment=m, kind=k, before=b, after=a) for m, k, b, a in events]
        ledger.append(store.db, entries[:1])
        ledger.append(store.db, entries[1:])
        expected, by_day, found = Counter(), Counter(), Counter()
        for moment, kind, before, after in events:
            expected[kind, "entries"] += moment >= since
            if moment >= since and None not in (before, after):
                expected.update({(kind, "counted"): 1, (kind, "before"): before, (kind, "after"): after})
                by_day[moment - moment % DAY] += before
        for total in reads.totals(store.db, Scope(project, since=since)):
            found.update({(total.kind, f): getattr(total, f) for f in ("entries", "counted", "before", "after")})
        assert found == expected
        for start, _, before, _ in reads.timeline(store.db, Scope(project, since=since), DAY):
            by_day[start] -= before
        assert not any(by_day.values())

    check()


def test_projects_and_groups_are_kept_apart(store):
    labels = [("a", "x", 2), ("a", "y", 11), ("b", "x", 101)]
    ledger.append(store.db, [entry(project=p, group=g, before=n, original="c_1", view=p) for p, g, n in labels])
    assert [saved(store), saved(store, project="a"), saved(store, group="x")] == [111, 11, 101]
    assert saved(store, project="b", group="y") == 0
    assert reads.groups(store.db, Scope("b")) == ["x"]
    assert [fold.group for fold in reads.recent_folds(store.db, Scope("a"), 9)] == ["y", "x"]


def test_concurrent_writers_lose_nothing(store):
    def write(worker):
        for number in range(60):
            kinds = ["log", "json"] if worker % 2 else ["json", "log"]
            batch = [entry(kind=kind, group="g", agent=kind, moment=START + number) for kind in kinds]
            ledger.append(store.db, batch)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    assert (rows_in(store, "ledger"), saved(store)) == (720, 720 * 9)
    assert {(run.began, run.ended) for run in reads.runs(store.db, Scope())} == {(START, START + 59)}


def test_old_entries_go_and_their_totals_stay(store):
    for batch in range(10):
        entries = [entry(moment=START + (batch * 100 + number) * HOUR) for number in range(100)]
        ledger.append(store.db, entries, Limits(entries=150, slack=100))
    assert rows_in(store, "ledger") == 150
    assert rows_in(store, "ledger_totals") <= 150 + 42 + 2
    assert saved(store) == 9000
    # Where the detail has gone, a start is moved back to the start of its day.
    assert saved(store, since=START + DAY + 5 * HOUR) == 9 * (1000 - 24)


def test_a_start_before_the_oldest_kept_day_misses_nothing(store):
    ledger.append(store.db, [entry(moment=START + day * DAY) for day in range(100)], Limits(totals=30, slack=100))
    assert saved(store, since=START + 40 * DAY) == 9 * (100 - 32)


def test_every_table_is_bounded(store):
    limits = Limits(entries=120, totals=30, runs=20, views=10, slack=100)
    for batch in range(6):
        numbers = range(batch * 100, batch * 100 + 100)
        entries = [entry(moment=START + n * SPANS[-1], group=f"g{n}", original="c_1", view="v") for n in numbers]
        ledger.append(store.db, entries, limits)
    sizes = [rows_in(store, table) for table in ("ledger", "ledger_runs", "ledger_views")]
    assert sizes == [120, 20, 10]
    assert rows_in(store, "ledger_totals") <= 120 + 2 * 31


def test_large_views_are_bounded_by_their_bytes(store):
    views = [os.urandom(200_000).hex() for _ in range(5)]
    for view in views:
        ledger.append(store.db, [entry(original="c_1", view=view)], Limits(view_bytes=600_000))
    kept = reads.recent_folds(store.db, Scope(), 9)
    assert [reads.fold_with_view(store.db, fold.seq)[1] for fold in kept] == [views[4], views[3]]


@pytest.mark.parametrize("name", ["nul\0", "half \udc80\ud800", "x" * 5000, "'; DROP TABLE ledger; --", "100% ?"])
def test_any_name_is_kept_and_found_again(store, name):
    ledger.append(store.db, [entry(project=name, group=name, agent=name, original="c_1", view="\udcff")])
    assert saved(store, project=name, group=name) == 9
    (fold,) = reads.recent_folds(store.db, Scope(name), 9)
    assert len(fold.project) <= 500
    assert reads.fold_with_view(store.db, fold.seq)[1] == "\udcff"


def test_long_names_that_differ_are_kept_apart(store):
    one, other = (f"{'a' * 400}{middle}{'z' * 400}" for middle in "12")
    ledger.append(store.db, [entry(project=one), entry(project=other)])
    assert saved(store, project=one) == 9
    assert [saved(store, project=name) for name in reads.projects(store.db)] == [9, 9]


def test_a_view_goes_with_its_original(store):
    store.ttl = -1
    ledger.append(store.db, [entry(original=store.put(b"secret", kind="log"), view="secret")])
    upkeep.prune(store.db)
    assert (rows_in(store, "ledger_views"), saved(store)) == (0, 9)
