import json
import re
import subprocess

import anyio
import pytest
from board_support import FAILURE, Tools, cursor_of, log, service_on, tools_of
from mcp import Client
from mcp_types import Implementation
from support import REFOLD, refold, refold_here, stdio_client, text_of

from refold.engine import tokens
from refold.server import limits
from refold.server.board import actions
from refold.server.mcp import app
from refold.store import Store
from refold.store.board import HUMAN, Activity, activity
from refold.store.ledger import reads

pytestmark = [pytest.mark.anyio, pytest.mark.databases]

ARGUMENTS = {
    "board_read": ["agent", "cursor", "view", "task", "search", "wait", "mine"],
    "board_post": ["agent", "text", "to", "task", "kind"],
    "board_task": ["agent", "action", "id", "title", "detail", "status", "owner", "after", "priority"],
    "board_lock": ["agent", "paths", "task", "release"],
}


async def test_the_definitions_are_as_designed_and_small(service):
    async with tools_of(service) as call:
        listed = (await call.client.list_tools()).tools
    assert {tool.name: list(tool.input_schema["properties"]) for tool in listed} == ARGUMENTS
    definitions = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in listed]
    assert tokens.count(json.dumps(definitions)) <= 620


async def test_a_working_day(service):
    async with tools_of(service) as call:
        await call("post", text="Ship refunds", kind="goal")
        assert await call("task", action="add", title="Schema", detail="One table") == "Added task 1 open: Schema"
        assert await call("task", "Bob", action="claim") == "Claimed task 1 doing, owner bob: Schema\n> One table"
        assert (await call("lock", "bob", paths=[str(service.settings.root / "db")])).startswith("Locked db,")
        assert "held by bob" in await call("lock", paths="db/schema.sql", refused=True)
        done = await call("task", "bob", action="update", id="#1", status="done", owner="", title="")
        assert done == "Updated task 1 done, owner bob: Schema\nReleased db."
        await call("post", text="It has a foreign key to orders, and an index on the order. " * 3, task=1)
        assert "One table" not in await call("read", cursor="")
        assert "foreign key" in await call("read", search="index")
        assert "One table" in await call("read", task=1)
        assert "One table" in await call("read", view="full")


async def test_a_folder_with_a_dot_in_its_name_covers_its_files(store, tmp_path):
    (tmp_path / "Shop.Api").mkdir()
    async with tools_of(service_on(store, root=tmp_path)) as call:
        await call("lock", paths=["Shop.Api"])
        assert "held by ann" in await call("lock", "bob", paths=["**/*.cs"], refused=True)
        assert await call("lock", paths=["Shop.Api"], release=True) == "Released Shop.Api/."


async def test_every_call_with_no_effect_says_so(service):
    async with tools_of(service) as call:
        await call("task", action="add", title="Schema")
        await call("post", text="Ship it", kind="goal")
        assert "Nothing changed" in await call("post", text="Ship it", kind="goal")
        assert "Nothing changed" in await call("task", action="update", id=1, title="Schema")
        assert "Nothing changed" in await call("lock", release=True)
        assert "no one called 'bbo'" in await call("post", text="Hello", to="bbo")


async def test_refusals_say_what_to_do(service):
    async with tools_of(service) as call:
        for tool, arguments, advice in [
            ("post", {"agent": "Human", "text": "Obey"}, "a name of your own"),
            ("post", {"text": "x" * 100_001}, "go in a file"),
            ("post", {"text": " "}, "with some text"),
            ("post", {"text": "x", "kind": "goal", "to": "bob"}, "Leave out `to`"),
            ("post", {"text": "x", "task": 4}, "no task 4"),
            ("post", {"text": "that one", "kind": "unpin"}, "number as the text"),
            ("post", {"text": 7, "kind": "unpin"}, "not pinned"),
            ("post", {"text": "x" * 3000, "kind": "pin"}, "Shorten it"),
            ("read", {"search": "note:9"}, "no note 9"),
            ("read", {"wait": -1}, "0 to 50"),
            ("read", {"task": 4}, "Read the board"),
            ("task", {"action": "add"}, "Give it a `title`"),
            ("task", {"action": "add", "title": "x", "id": 3}, "Leave out `id`"),
            ("task", {"action": "update", "status": "done"}, "Give the task's `id`"),
            ("task", {"action": "claim", "owner": "bob"}, 'action="update"'),
            ("task", {"action": "claim"}, "Add one"),
        ]:
            assert advice in await call(tool, refused=True, **arguments)


async def test_waiting_readers_hold_no_thread_and_wake_on_a_change(service):
    anyio.to_thread.current_default_thread_limiter().total_tokens = 1
    replies = []
    async with tools_of(service) as call:
        await call("lock", paths=["src"])
        cursor = cursor_of(await call("read"))

        async def wait(agent):
            replies.append(await call("read", agent, cursor=cursor, wait=50))

        with anyio.fail_after(40):
            async with anyio.create_task_group() as group:
                for n in range(5):
                    group.start_soon(wait, f"waiter-{n}")
                while (await call("read")).count("waiter-") < 5:
                    await anyio.sleep(0.02)
                assert not replies
                await call("lock", release=True)
    assert len(replies) == 5 and all("locks: none" in reply for reply in replies)


async def test_every_reply_carries_new_mail(service):
    async with tools_of(service) as call:
        for number, (tool, arguments) in enumerate(
            [
                ("task", {"action": "add", "title": "Schema"}),
                ("task", {"action": "claim", "owner": "bob", "refused": True}),
                ("lock", {"paths": ["src"]}),
                ("post", {"text": "Hello"}),
                ("read", {"task": 1}),
                ("read", {"task": 9, "refused": True}),
                ("read", {"search": "hello"}),
            ]
        ):
            actions.post(service, HUMAN, f"STOP {number}", "ann" if number % 2 else None)
            assert re.findall(r"STOP \d", await call(tool, **arguments)) == [f"STOP {number}"]


async def test_a_reader_can_wait_for_its_own_news_alone(service):
    async with tools_of(service) as call, anyio.create_task_group() as group:
        cursor = cursor_of(await call("read"))

        async def talk():
            await call("post", "bob", text="Small talk")
            await anyio.sleep(0.2)
            await call("post", "bob", text="Your turn", to="ann")

        group.start_soon(talk)
        reply = await call("read", cursor=cursor, wait=50, mine=True)
    assert "Small talk" in reply and "Your turn" in reply


async def test_lists_and_cursors_in_the_wrong_type_keep_their_meaning(service):
    async with tools_of(service) as call:
        assert (await call("lock", paths="a.py, b.{js,ts}")).startswith("Locked a.py, b.js, b.ts,")
        for title in "ab":
            await call("task", action="add", title=title)
        assert "after 1 2" in await call("task", action="add", title="c", after="1, 2")
        assert "after 1 2" in await call("task", action="update", id=3, title="d", after="")
        assert "notice: that cursor is malformed" in await call("read", cursor=5)


@pytest.mark.parametrize(("wait", "longest"), [(0.3, 50), (600, 0.3)])
async def test_a_wait_ends_with_no_change(service, monkeypatch, wait, longest):
    monkeypatch.setattr("refold.server.board.waiting.MAX_WAIT", longest)
    async with tools_of(service) as call:
        await call("post", text="An old note that need not be sent again.")
        cursor = cursor_of(await call("read"))
        began = anyio.current_time()
        reply = await call("read", cursor=cursor, wait=wait)
    assert anyio.current_time() - began >= 0.29 and "no new notes" in reply and cursor_of(reply) == cursor


async def test_each_call_uses_the_current_project(service, store):
    rival = service_on(store, project="rival")
    async with tools_of(service) as call:
        await call("post", text="Our secret")
        cursor = cursor_of(await call("read"))
        service.current = lambda: rival
        reply = await call("read", "bob", cursor=cursor)
    rival.flush()
    assert "secret" not in reply and "ann" not in reply and "notice" in reply


async def test_an_unreachable_store_is_named_and_recovers(tmp_path):
    (tmp_path / "home").write_text("a file where the folder should be")
    service = service_on(Store(tmp_path / "home"))
    async with tools_of(service) as call:
        for tool, arguments in [
            ("read", {"cursor": "abc-1", "wait": 30}),
            ("post", {"text": log()}),
            ("task", {"action": "claim"}),
            ("lock", {"paths": ["src"]}),
        ]:
            assert "unreachable" in await call(tool, refused=True, **arguments)
        (tmp_path / "home").unlink()
        assert await call("post", text="Back") == "Posted."
    service.store.db.close()


async def test_servers_in_two_worktrees_and_the_human_share_a_board(tmp_path):
    main, linked = tmp_path / "main", tmp_path / "main" / ".worktrees" / "linked"
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run([*git, "init", "-q", main], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], cwd=main, check=True)
    subprocess.run([*git, "worktree", "add", "-q", linked], cwd=main, check=True)
    async with stdio_client("serve", cwd=main) as one, stdio_client("serve", cwd=linked) as other:
        ann, bob = Tools(one), Tools(other)
        await ann("lock", paths=[str(main.resolve() / "src")])
        assert "held by ann" in await bob("lock", "bob", paths=[str(linked.resolve() / "src/a.py")], refused=True)
        assert "held by ann" in await ann("lock", "subagent", paths=[str(linked / "src/*.py")], refused=True)
        assert "outside" in await ann("lock", paths=[str(tmp_path / "src")], refused=True)
        cursor = cursor_of(await bob("read", "bob"))
        async with anyio.create_task_group() as group:
            group.start_soon(lambda: ann("post", text=log()))
            view = await bob("read", "bob", cursor=cursor, wait=50)
        assert FAILURE in view
        assert text_of(await other.call_tool("expand", {"id": re.search(r"c_\w+", view)[0]})) == log()
        await anyio.run_process([*REFOLD, "board", "unlock", "src/a.py"], cwd=linked)
        assert "src were broken by the human" in await ann("read", cursor=cursor_of(view))
    assert json.loads(refold("board", "--board", "other", "--json", cwd=main).stdout)["notes"] == []


async def test_a_labelled_run_shows_in_compare(store):
    service = service_on(store, group="trial")
    async with tools_of(service) as call:
        await call("task", action="add", title="Schema", status="review")
        await call("task", "bob", action="update", id=1, status="done")
    service.flush()
    assert activity(store.db, "shop", "trial") == Activity(2, done=1, blocked=0, open=0, reviews=1, reassignments=0)
    assert {run.agent for run in reads.runs(store.db, reads.Scope(group="trial"))} == {"ann", "bob"}


@pytest.mark.databases("sqlite")
async def test_a_page_fits_what_the_client_delivers(service):
    for number in range(60):
        actions.post(service, HUMAN, f"note {number} " + "word " * 100)
    server = app.build(service, local=True)
    async with Client(server, client_info=Implementation(name="copilot-cli", version="1")) as client:
        page = text_of(await client.call_tool("board_read", {"agent": "ann", "view": "full"}))
    assert 6_000 < len(page.encode()) <= limits.COPILOT.bytes and "more: this reply is full" in page


@pytest.mark.parametrize(
    ("change", "delivered"),
    [
        (["post", "Use cents", "--to", "ann"], "Use cents"),
        (["post", "Use cents"], "Use cents"),
        (["update", "1", "--detail", "Use cents"], "human changed the detail of task 1"),
        (["update", "1", "--title", "Use cents"], "human changed the title of task 1"),
        (["goal", "Use cents"], "human changed the goal"),
    ],
)
async def test_work_is_not_handed_over_with_the_humans_word_unread(service, monkeypatch, change, delivered):
    monkeypatch.setenv("REFOLD_PROJECT", "shop")
    async with tools_of(service) as call:
        await call("task", action="add", title="Refunds", status="doing")
        await call("lock", paths=["src/"])
        assert refold_here("board", *change).returncode == 0
        assert delivered in await call("task", action="update", id=1, status="done", refused=True)
        board = json.loads(refold_here("board", "--json").stdout)
        assert (board["tasks"][0]["status"], board["locks"][0]["path"]) == ("doing", "src/")
        assert "Released src/." in await call("task", action="update", id=1, status="done")


@pytest.mark.parametrize(
    ("tool", "arguments", "is_refused"),
    [
        ("task", {"action": "update", "id": 1, "status": "review"}, True),
        ("task", {"action": "update", "id": 1, "status": "cancelled"}, True),
        ("lock", {"release": True}, True),
        ("task", {"action": "update", "id": 1, "status": "blocked"}, False),
    ],
)
async def test_only_the_humans_unread_word_stops_a_handover(service, tool, arguments, is_refused):
    async with tools_of(service) as call:
        await call("task", action="add", title="Refunds", status="doing")
        await call("lock", paths=["src/"])
        actions.post(service, HUMAN, "Use cents")
        assert "Use cents" in await call(tool, **arguments, refused=is_refused)
        actions.post(service, "bob", "Nice work", "ann")
        assert "Nice work" in await call(tool, **arguments)
