"""Old work leaves the first read, stays within reach, and expires once it is archived."""

import re

import pytest
from board_support import cursor_of, pages, service_on
from store_support import execute, query

from refold.engine import tokens
from refold.server.board import actions, lookups, snapshot, views
from refold.server.board.data import board_of
from refold.store import Full, Store, upkeep
from refold.store.board import HUMAN, Edit, Refused

pytestmark = pytest.mark.databases
read = views.read


def search(service, words, task=None):
    return lookups.read(service, "reader", task, words)


def chatter(service, numbers):
    with board_of(service)._writing("ann") as board:
        for number in numbers:
            board.add_note("ann", "", f"Finding {number}: the legacy code rounds before it sums, so totals differ.")


@pytest.mark.databases("sqlite")
def test_a_first_read_does_not_grow_with_the_boards_past(service):
    for number in range(105):
        actions.add(service, "ann", Edit(f"Part {number}", "Keep amounts as cents.", "done" if number < 100 else None))
    actions.post(service, HUMAN, "Never force-push.", pin=True)
    for number in range(30):
        actions.post(service, HUMAN, f"Rule {number}.")
    actions.post(service, HUMAN, "Leave the migrations alone.")
    chatter(service, range(200))
    young = read(service, "one")
    chatter(service, range(4800))
    old = read(service, "two")
    for reply in (young, old):
        assert "more:" not in reply and tokens.count(reply) < 500
        assert "Never force-push." in reply and "Leave the migrations alone." in reply and "Part 104" in reply
    assert len(re.sub(r"\d+|cursor.*|team.*", "", old)) == len(re.sub(r"\d+|cursor.*|team.*", "", young))
    assert "not shown: 100 finished tasks and 5018 other notes (21 from human)" in old
    assert sum(page.count("\nnote from ann") for page in pages(service, full=True)) == 5000


def test_a_search_pages_back_through_every_match(service):
    actions.add(service, "ann", Edit("Rounding", "The LEGACY code rounds.", "done"))
    chatter(service, range(150))
    actions.post(service, "ann", "Nothing to do with it.")
    replies = [search(service, "Rounds legacy")]
    while again := re.search(r'earlier: .* search "(.*)"', replies[0]):
        replies.insert(0, search(service, again[1]))
    assert len(replies) == 3 and replies[0].startswith("task 1 done: Rounding\n")
    assert re.findall(r"Finding (\d+)", "".join(replies)) == list(map(str, range(150)))
    assert "Nothing to do" in search(service, "*") and "Nothing to do" not in replies[-1]
    assert search(service, "100% _") == "no note or task holds all of those words"


def test_a_note_that_is_cut_says_how_to_get_all_of_it(service):
    lines = [f"Шаг {number}: we keep the old endpoint." for number in range(900)]
    actions.post(service, HUMAN, "\n".join(lines), "reader")
    reply, seen = read(service, "reader"), []
    while again := re.search(r'^cut: .* search "(.*)"', reply, re.M):
        reply = search(service, again[1])
        seen += re.findall(r"^> (.*)", reply, re.M)
    assert seen == lines


def test_notes_go_with_their_task_and_so_do_its_earlier_details(service):
    chatter(service, range(20))
    actions.add(service, "ann", Edit("Schema", "Use floats."))
    cursor = cursor_of(read(service, "reader"))
    actions.update(service, "bob", 1, Edit(detail="Use cents."))
    actions.post(service, "ann", "Mind the index.", task=1)
    actions.post(service, "ann", "Mind the key.", task=1, pin=True)
    for reply in (read(service, "reader"), read(service, "reader", cursor)):
        assert reply.count("Mind the") == 2 and "cents" in reply and "floats" not in reply
    actions.update(service, "ann", 1, Edit(status="done"))
    assert "Mind the" not in read(service, "reader")
    for reply in (search(service, None, task=1), read(service, "reader", full=True)):
        assert (
            reply.count("Mind the") == 2 and "earlier detail of task 1, replaced by bob, 0m ago: Use floats." in reply
        )
    assert [old["text"] for old in snapshot(service)["tasks"][0]["earlier_details"]] == ["Use floats."]


def test_a_pin_stays_until_it_is_taken_down(service):
    assert actions.post(service, "ann", "Use cents.", pin=True) == "Pinned as note 1."
    actions.post(service, HUMAN, "Never force-push.", pin=True)
    chatter(service, range(30))
    assert "pinned note 1 from ann, 0m ago: Use cents." in read(service, "reader")
    with pytest.raises(Refused, match="only they can unpin"):
        actions.unpin(service, "bob", "2")
    actions.unpin(service, "bob", "note 1")
    reply = read(service, "reader")
    assert "Use cents." not in reply and "bob unpinned note 1." in reply


@pytest.mark.parametrize("ended_by", ["prune", "a new original"])
def test_an_archive_counts_towards_the_cap_until_it_expires(service, store, ended_by):
    live = service_on(store, board="live")
    for one in (service, live):
        actions.add(one, "ann", Edit("Schema", status="done"))
        actions.post(one, HUMAN, "x" * 50_000, "ann")
    small = Store(db=store.db, max_bytes=50_000)
    archived = board_of(service).archive(ttl=3600)
    assert 50_000 < archived.size == store.usage().bytes < 52_000
    with pytest.raises(Full):
        small.put(b"more", kind="log")
    assert upkeep.prune(store.db).boards == 0
    execute(store, "UPDATE store_state SET clock = clock + 3601000")
    if ended_by == "prune":
        assert upkeep.prune(store.db) == (0, archived.size, 1)
    small.put(b"more", kind="log")
    assert store.usage().bytes < 1000
    [(kept,)] = query(store, "SELECT id FROM boards")
    assert {board for table in upkeep.board_tables() for (board,) in query(store, f"SELECT board FROM {table}")} == {
        kept
    }
    assert len(snapshot(live)["notes"]) == 1
