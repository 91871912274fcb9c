"""Notes reach those they are meant for: in replies, through a hook, and by ending a wait."""

import re
from functools import partial
from itertools import count
from unittest.mock import patch

import pytest
from board_support import FAILURE, cursor_of, log, pages, service_on
from hypothesis import given, settings
from hypothesis import strategies as st

from refold.server.board import actions, inbox, lookups, mail_for, snapshot, views
from refold.server.board.data import board_of
from refold.server.board.waiting import Watch
from refold.store import Store
from refold.store.board import HUMAN, Edit, Refused

pytestmark = pytest.mark.databases
read = views.read


def write(service, agent):
    return inbox.answer(service, agent, lambda: "Done.")


def test_a_write_carries_a_note_once_and_a_read_makes_up_for_its_loss(service):
    actions.post(service, "cy", "Some old news, so that the full view is the larger one. " * 3)
    cursor = cursor_of(read(service, "ann"))
    actions.post(service, HUMAN, "STOP", "ann")
    assert write(service, "bob") == "Done."
    assert write(service, "ann") == "Done.\nnote from human to ann, 0m ago: STOP"
    assert write(service, "ann") == "Done.\nmail: an earlier reply had a note for you. If you missed it, read the board"
    reply = read(service, "ann", cursor)
    assert "note from human to ann, 0m ago, sent before: STOP" in reply
    assert write(service, "ann") == "Done." and "STOP" not in read(service, "ann", cursor_of(reply))


@pytest.mark.parametrize("count", [10, 13])
def test_a_newcomer_that_only_writes_is_led_to_every_note_of_the_humans(service, count):
    for number in range(count):
        actions.post(service, HUMAN, f"Rule <{number}>.")
    reply = inbox.answer(service, "ann", lambda: actions.add(service, "ann", Edit("Schema")))
    older = [lookups.read(service, "ann", None, search) for search in re.findall(r'search "(.+)"', reply)]
    assert len(older) == (count > 10)
    assert sorted(map(int, re.findall(r"<(\d+)>", "".join([reply, *older])))) == list(range(count))


def test_the_sender_sees_whether_a_note_was_delivered(service):
    actions.post(service, "ann", "Rebase first.", "bob")
    assert "\nundelivered: your notes to bob\n" in read(service, "ann")
    assert "not yet delivered to bob: Rebase" in lookups.read(service, "ann", None, "rebase")
    assert snapshot(service)["notes"][0]["delivered"] == {"bob": False}
    write(service, "bob")
    assert "undelivered" not in read(service, "ann")
    assert ", delivered: Rebase" in lookups.read(service, "ann", None, "rebase")
    assert snapshot(service)["notes"][0]["delivered"] == {"bob": True}


def test_a_note_on_a_task_reaches_its_owner(service):
    actions.add(service, "ann", Edit("Schema", status="doing"))
    actions.post(service, "ann", "A note to self.", task=1)
    actions.post(service, "bob", "Mind the index.", task=1)
    assert write(service, "ann") == "Done.\nnote from bob on task 1, 0m ago: Mind the index."


def test_the_humans_word_comes_first_however_much_is_waiting(service):
    cursor = cursor_of(read(service, "ann"))
    for number in range(70):
        actions.post(service, "bob", f"Finding {number}. " + "The key ignores the tenant. " * 15, "ann")
        if number == 60:
            actions.post(service, HUMAN, "STOP")
    reply = write(service, "ann")
    assert "STOP" in reply and len(reply) < 3200 and re.search(r"more: 6\d more notes for you", reply)
    actions.post(service, HUMAN, "HALT")
    first_page = read(service, "ann", cursor)
    assert "HALT" in first_page and "Finding 0." in first_page and "more: this reply is full" in first_page


def test_a_pasted_log_in_mail_is_folded_and_can_be_expanded(service, store):
    actions.post(service, "bob", log(), "ann")
    reply = write(service, "ann")
    assert FAILURE in reply and store.get(re.search(r"c_\w+", reply)[0]).decode() == log()


AGENTS = ["ann", "bob"]
agents = st.sampled_from(AGENTS)
posts = st.tuples(st.sampled_from([*AGENTS, HUMAN]), st.none() | agents, st.sampled_from([0, 0, 60, 400, 1500]))
calls = st.tuples(
    agents,
    st.sampled_from(["write", "refusal", "hook", "task", "task+cursor", "search", "first", "full", "cursor", "cursor"]),
    st.booleans(),  # whether its reply arrives
)
_boards = count()


@settings(max_examples=30)
@given(st.lists(posts | calls, min_size=10, max_size=40))
def test_every_note_reaches_its_agent_whatever_replies_are_lost(store, script):
    service = service_on(store, board=f"example-{next(_boards)}")
    owed, got, cursors = {agent: set() for agent in AGENTS}, {agent: set() for agent in AGENTS}, dict.fromkeys(AGENTS)
    actions.add(service, "lead", Edit("Schema"))
    board_of(service).visit("ann")  # and bob is a newcomer

    def receive(agent, reply):
        got[agent].update(re.findall(r"<\d+>", reply))
        if re.search(r"\ncursor: \S+$", reply):
            cursors[agent] = cursor_of(reply)

    for number, step in enumerate(script):
        if not isinstance(step[2], bool):
            author, to, lines = step
            actions.post(service, author, f"<{number}>" + "\nIt goes on like this." * lines, to)
            for agent in [to] if to else AGENTS if author == HUMAN else []:
                owed[agent].add(f"<{number}>")
            continue
        agent, call, arrives = step
        try:
            reply = {
                "write": partial(write, service, agent),
                "refusal": partial(inbox.answer, service, agent, partial(actions.claim, service, agent, 9)),
                "hook": partial(mail_for, service, f"{service.settings.board}{agent}", "board_read", {"agent": agent}),
                "task": partial(lookups.read, service, agent, 1, None),
                "task+cursor": partial(lookups.read, service, agent, 1, None, cursors[agent]),
                "search": partial(lookups.read, service, agent, None, "schema"),
                "first": partial(read, service, agent),
                "full": partial(read, service, agent, full=True),
                "cursor": partial(read, service, agent, cursors[agent]),
            }[call]()
        except Refused as refusal:
            reply = str(refusal)
        if arrives and reply:
            receive(agent, reply)
    for agent in AGENTS:
        for reply in pages(service, cursors[agent], agent):
            receive(agent, reply)
        assert owed[agent] <= got[agent]
        assert "note" not in write(service, agent)
    service.flush()


def has_news(service, cursor):
    return Watch(board_of(service), "ann", cursor, mine=True).has_news()


@pytest.mark.parametrize(
    ("concerns_ann", "change"),
    [
        (False, lambda service: actions.post(service, "bob", "Hello all")),
        (False, lambda service: actions.post(service, HUMAN, "STOP", "bob")),
        (False, lambda service: actions.lock(service, "bob", ["src"])),
        (False, lambda service: actions.update(service, "bob", 1, Edit(status="review"))),
        (False, lambda service: actions.update(service, "ann", 2, Edit(title="Her own edit"))),
        (False, lambda service: actions.add(service, "bob", Edit("Not ready", after=[1]))),
        (True, lambda service: actions.post(service, "bob", "Hello", "ann")),
        (True, lambda service: actions.post(service, HUMAN, "STOP")),
        (True, lambda service: actions.set_goal(service, "bob", "Another goal")),
        (True, lambda service: actions.update(service, "bob", 2, Edit(detail="Another detail"))),
        (True, lambda service: actions.update(service, "bob", 1, Edit(status="done"))),
        (True, lambda service: actions.add(service, "bob", Edit("Ready, and she is idle"))),
    ],
)
@pytest.mark.databases("sqlite")
def test_what_concerns_a_reader(service, concerns_ann, change):
    actions.add(service, "bob", Edit("Schema", status="doing"))
    actions.add(service, "bob", Edit("Endpoint", owner="ann", after=[1]))
    actions.post(service, "bob", "Read already.", "ann")
    cursor = cursor_of(read(service, "ann"))
    change(service)
    assert has_news(service, cursor) == concerns_ann


def after_a_build(service, caller):
    return mail_for(service, caller, "Bash", {"command": "make"})


def test_a_hook_learns_each_callers_name_and_brings_its_mail_once(service, store):
    for caller, name in [("session", "Ann"), ("subagent", "bob")]:
        read(service, name.lower())
        assert mail_for(service, caller, "mcp__plugin_refold_refold__board_read", {"agent": name}) is None
    actions.post(service, HUMAN, "STOP", "ann")
    assert after_a_build(service, "subagent") is after_a_build(service, "stranger") is None
    assert after_a_build(service_on(store, project="rival"), "session") is None
    assert (
        after_a_build(service, "session")
        == "New on the refold board for you (ann):\nnote from human to ann, 0m ago: STOP"
    )
    assert after_a_build(service, "session") is None


@pytest.mark.parametrize(
    ("command", "is_ann"),
    [
        ("refold board --agent ann --board spike claim", True),
        ("cd src && (uv run refold board post 'a; b' --agent=ann --board=spike | tail -1)", True),
        ("/opt/venv/bin/python -m refold.server board --board spike --agent 'ann'", True),
        ("echo refold board --agent ann --board spike", False),
        ("claude -p 'Use refold board --agent ann --board spike'", False),
        ("refold board post 'Try refold board --agent ann' --board spike", False),
        ("refold board --agent human --board spike", False),
        ('refold board --agent "$NAME" --board spike', False),
    ],
)
@pytest.mark.databases("sqlite")
def test_a_hook_learns_a_name_from_the_shell(service, store, command, is_ann):
    spike = service_on(store, board="spike")
    for name in ("ann", "human"):
        actions.post(spike, "bob", "STOP", name)
    assert bool(mail_for(service, "session", "Bash", {"command": command})) == is_ann


def test_with_no_board_a_hook_asks_one_question_and_writes_nothing(service, store):
    store.usage()
    with patch.object(store.db, "read", wraps=store.db.read) as reads, patch.object(store.db, "write") as writes:
        assert after_a_build(service, "session") is None
    assert (reads.call_count, writes.call_count) == (1, 0)


def test_a_hook_survives_a_broken_store(tmp_path):
    (tmp_path / "home").touch()
    assert mail_for(service_on(Store(tmp_path / "home")), "session", "board_read", {"agent": "ann"}) is None
