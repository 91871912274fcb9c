from dataclasses import replace

import pytest

from refold.store.board import HUMAN, LEASE, Activity, Edit, Refused, activity, actor, tasks

pytestmark = pytest.mark.databases


def notes(board):
    with board.reading() as reading:
        return [(note.author, note.to, note.text) for note in reading.notes()]


def test_claim_takes_the_next_task_whose_prerequisites_are_done(board):
    board.add("lead", Edit("schema"))
    board.add("lead", Edit("api", after=[1]))
    board.add("lead", Edit("docs"))
    assert [board.claim("ann").id, board.claim("bob").id] == [1, 3]
    with pytest.raises(Refused, match=r"No task is ready.*wait"):
        board.claim("cy")
    with pytest.raises(Refused, match="after unfinished work: task 1"):
        board.claim("cy", 2)
    board.update("ann", 1, Edit(status="done"))
    assert board.claim("cy").id == 2


@pytest.mark.parametrize("edit", [Edit(status="doing"), Edit(status="doing", owner="bob"), Edit(status="done")])
def test_an_update_is_no_way_around_a_claim(board, edit):
    board.add("lead", Edit("schema"))
    board.claim("ann", 1)
    with pytest.raises(Refused, match="belongs to ann"):
        board.claim("bob", 1)
    with pytest.raises(Refused, match="belongs to ann"):
        board.update("bob", 1, edit)


def test_claiming_ones_own_task_again_changes_nothing(board):
    board.add("lead", Edit("schema"))
    assert board.claim("ann", 1) == board.claim("ann", 1)


def test_an_assigned_task_waits_for_its_owner_for_one_lease(board, clock):
    for title in ("anyone's", "bob's", "cy's"):
        board.add("lead", Edit(title, owner=title.removesuffix("'s") if title != "anyone's" else None))
    assert board.claim("bob").title == "bob's"
    with pytest.raises(Refused, match=r"belongs to cy \(not here yet\)"):
        board.claim("ann", 3)
    clock.now += LEASE
    assert board.claim("ann", 3).former_owner == "cy"


def test_a_reviewer_can_send_work_back_or_accept_it(board):
    board.add("ann", Edit("schema", status="doing"))
    for verdict in ("doing", "done"):
        board.update("ann", 1, Edit(status="review"))
        task = board.update("bob", 1, Edit(status=verdict)).task
        assert (task.status, task.owner) == (verdict, "ann")


def test_reassignment_is_recorded_and_the_old_owner_told(board):
    board.add("ann", Edit("schema", status="doing"))
    task = board.update("lead", 1, Edit(owner="Bob")).task
    assert (task.owner, task.former_owner) == ("bob", "ann")
    with board.reading() as reading:
        assert [(step.agent, step.taken_from) for step in reading.steps(1)] == [("ann", ""), ("lead", "ann")]
    [(author, to, text)] = notes(board)
    assert (author, to) == ("refold", "ann") and "task 1" in text


@pytest.mark.parametrize("edit", [Edit(status="open"), Edit(owner="nobody")])
def test_a_task_can_be_given_back(board, edit):
    board.add("ann", Edit("schema", status="doing"))
    task = board.update("ann", 1, edit).task
    assert (task.status, task.owner) == ("open", "")
    assert board.claim("bob").former_owner == "ann"


def test_a_dead_owners_task_is_taken_last_and_cannot_be_finished_by_it(board, clock):
    board.add("ann", Edit("schema", status="doing"))
    board.add("ann", Edit("docs"))
    clock.now += LEASE - 1
    with pytest.raises(Refused, match="belongs to ann"):
        board.claim("bob", 1)
    clock.now += 1
    assert [board.claim("bob").id, board.claim("cy").id] == [2, 1]
    assert notes(board)[0][:2] == ("refold", "ann")
    with pytest.raises(Refused, match="belongs to cy"):
        board.update("ann", 1, Edit(status="done"))


def test_the_humans_task_is_never_taken_and_the_human_may_change_any(board, clock):
    board.add(HUMAN, Edit("sign the contract", owner="human"))
    clock.now += 100 * LEASE
    with pytest.raises(Refused):
        board.claim("ann")
    board.add("ann", Edit("schema", status="doing"))
    assert board.update(HUMAN, 2, Edit(status="blocked"))[0].status == "blocked"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Edit("new", after=[2]), "after itself"),
        (Edit("new", after=[1]), "after itself"),
        (Edit("new", after=[9]), "no task 9"),
        (Edit("new", after=[2**70]), "no task"),
        (Edit("new", after=range(101)), "over 100 tasks"),
        (Edit("new", status="finished"), "not a status"),
        (Edit("é" * 151), "over 300 bytes"),
        (Edit("  "), "empty"),
        (Edit("new", "x" * 8001), "over 8,000 bytes"),
        (Edit("new", "a\0b"), "character 1"),
        (Edit("new", "a\udc80"), "character 1"),
    ],
)
def test_a_bad_edit_is_refused_whole(board, edit, message):
    first = board.add("ann", Edit("schema"))
    board.add("ann", Edit("api", after=[1]))
    with pytest.raises(Refused, match=message):
        board.update("ann", 1, edit)
    with board.reading() as reading:
        assert (reading.task(1), reading.head.seq) == (first, 2)


def test_unfinished_tasks_are_limited(board, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_UNFINISHED", 1)
    board.add("ann", Edit("one"))
    with pytest.raises(Refused, match="Finish some"):
        board.add("ann", Edit("two"))
    board.update("ann", 1, Edit(status="done"))
    assert board.add("ann", Edit("two")).id == 2


def test_names_have_one_spelling():
    assert {actor(name) for name in ("API Worker", " api-worker ", "@api-worker")} == {"api-worker"}


@pytest.mark.parametrize("name", ["human", "HUMAN ", "hu.man", "humаn", "refold", "all", "", "a: b", "a,b", "x" * 41])
def test_reserved_and_misleading_names_are_refused(name):
    with pytest.raises(Refused):
        actor(name)


def test_projects_and_named_boards_are_apart(board):
    others = [
        replace(board, project="rival"),
        replace(board, name="shop"),
        replace(board, project="rival", name="shop"),
    ]
    for one in (board, *others):
        assert one.add("ann", Edit(f"{one.project}/{one.name}")).id == 1
        one.lock(actor(f"x{one.project}{one.name}"), ["src"])
    titles = []
    for one in (board, *others):
        with one.reading() as reading:
            titles.append([task.title for task in reading.tasks()])
    assert titles == [["shop/"], ["rival/"], ["shop/shop"], ["rival/shop"]]


def test_activity_counts_each_group_as_it_left_the_board(board, store, clock):
    first, second = replace(board, group="off"), replace(board, group="on")
    for title in "abcd":
        board.add(HUMAN, Edit(title))
    for id, status in ((1, "review"), (2, "blocked")):
        first.claim("ann", id)
        first.update("ann", id, Edit(status=status))
    first.update("bob", 1, Edit(status="done"))
    clock.now += 5
    second.update("cy", 2, Edit(owner="cy", status="open"))
    second.update("cy", 2, Edit(status="done"))
    second.claim("cy", 3)
    assert activity(store.db, "shop", "off") == Activity(2, done=1, blocked=1, open=2, reviews=1, reassignments=0)
    assert activity(store.db, "shop", "on") == Activity(1, done=1, blocked=0, open=2, reviews=0, reassignments=1)
    assert activity(store.db, "shop", "never") is activity(store.db, "rival", "on") is None


def test_claim_follows_priority_before_assignment_and_order(board):
    for priority, owner in [("low", "ann"), (None, None), ("normal", "ann"), ("high", None), ("high", "bob")]:
        board.add("lead", Edit("work", owner=owner, priority=priority))
    board.add("lead", Edit("urgent, but not ready", after=[1], priority="high"))
    assert [board.claim("ann").id for _ in range(4)] == [4, 3, 2, 1]
    with pytest.raises(Refused, match="not a priority"):
        board.update("ann", 1, Edit(priority="urgent"))


def test_a_cancelled_task_tells_its_owner_and_holds_no_other_back(board, store):
    board = replace(board, group="run")
    board.add("ann", Edit("schema", status="doing"))
    board.add("ann", Edit("api", after=[1]))
    assert board.update(HUMAN, 1, Edit(status="cancelled")).no_longer_waiting == [2]
    assert notes(board) == [("refold", "ann", "human cancelled task 1. Stop work on it, and post what you have.")]
    with pytest.raises(Refused, match="is cancelled"):
        board.claim("bob", 1)
    assert board.claim("bob").id == 2
    assert activity(store.db, "shop", "run") == Activity(2, done=0, blocked=0, open=1, reviews=0, reassignments=0)


def test_an_owner_is_told_when_another_changes_its_work(board):
    board.add("ann", Edit("schema", "One table", "doing"))
    board.update("ann", 1, Edit(detail="One table, with an index"))
    board.update(HUMAN, 1, Edit(detail="Two tables"))
    [(to, text)] = [(to, text) for author, to, text in notes(board) if author == "refold"]
    assert to == "ann" and text.startswith("human changed the detail of task 1.")


def locked(board):
    with board.reading() as reading:
        return [lock.path for lock in reading.locks()]


@pytest.mark.parametrize("status", ["done", "cancelled"])
def test_finishing_a_task_frees_the_locks_that_no_other_task_needs(board, status):
    board.lock("ann", ["for-no-task"])
    board.add("ann", Edit("one", status="doing"))
    board.lock("ann", ["for-no-task", "first", "shared"])
    board.add("ann", Edit("two", status="doing"))
    board.lock("ann", ["second", "shared"], task=2)
    board.lock("ann", ["both"])
    assert [lock.path for lock in board.update("ann", 1, Edit(status=status)).freed] == ["first"]
    board.update("ann", 2, Edit(status="review"))
    assert locked(board) == ["both", "for-no-task", "second", "shared"]
    board.update("bob", 2, Edit(status=status))
    assert locked(board) == ["for-no-task"]
    assert "Your locks on both, second, shared ended with task 2" in notes(board)[-1][2]
    with pytest.raises(Refused, match="task 2 is finished"):
        board.lock("ann", ["late"], task=2)
