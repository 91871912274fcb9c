"""`expand` with no id."""

import re
from dataclasses import replace

import pytest
from history_support import ids_in
from mcp import Client
from mcp.server import MCPServer
from support import fixture, refold, text_of

from refold.engine import tokens
from refold.engine.parts.slices import NoMatch, Slice
from refold.server import settings
from refold.server.history import History
from refold.server.mcp import app
from refold.server.service import Service
from refold.server.tools import add_expand_tool
from refold.store import Store
from refold.store.location import fallback_home

pytestmark = pytest.mark.anyio
RUN = fixture("test/pytest-failures")
PASSES = "".join(f"test orders::case_{n} ... ok\n" for n in range(200))


@pytest.fixture
def service(store):
    return Service(settings.load(), store)


async def test_the_tool_lists_the_latest_of_its_own_project_in_few_tokens(service, store):
    ids = [
        service.fold(f"run {n}\n{RUN}", "hook", command="pytest -k hidden", exit_code=1).id for n in (*range(30), 28)
    ]
    Service(replace(service.settings, project="other"), store).fold(RUN, "hook")
    async with Client(app.build(service, local=True)) as client:
        listed = text_of(await client.call_tool("expand", {}))
        assert (await client.call_tool("expand", {"lines": "1-5"})).is_error
    assert ids_in(listed)[:3] == [ids[28], ids[29], ids[27]] and tokens.count(listed) < 400
    verdict = RUN.splitlines()[-1].strip(" =")
    assert re.fullmatch(rf"{ids[28]} · pytest · \d+s ago · exit 1 · {verdict}", listed.splitlines()[1])


@pytest.mark.parametrize(
    ("ending", "exit_code", "shown"),
    [
        ("test result: ok. 9 passed; 0 failed\n", 0, "exit 0 · test result: ok. 9 passed; 0 failed"),
        ("test result: FAILED. 1 failed\ntest result: ok. 9 passed\n", None, "ago · test result: FAILED. 1 failed"),
        ("test result: ok. 9 passed\nrunning 1 test\n", 137, "exit 137"),
    ],
)
def test_a_run_that_failed_never_reads_as_a_pass(service, ending, exit_code, shown):
    service.fold(PASSES + ending, "hook", command="cargo test", exit_code=exit_code)
    assert service.find(Slice()).endswith(f"{shown}\n")


def test_grep_searches_the_projects_originals_and_bounds_its_answer(service, store):
    first, second = (service.fold(f"build {name}\n{RUN}", "hook").id for name in ("alpha", "beta"))
    Service(replace(service.settings, project="other"), store).fold(f"build gamma\n{RUN}", "hook")
    found = service.find(Slice(grep="build (alpha|gamma)"))
    assert ids_in(found) == [first] and found.endswith("\n1:build alpha\n")
    everything = service.find(Slice(grep="."))
    assert ids_in(everything) == [second, first] and len(everything) < 9000 and everything.count("… the rest") == 2
    with pytest.raises(NoMatch, match="latest 2 originals"):
        service.find(Slice(grep="gamma"))


def test_the_command_line_finds_what_a_sandboxed_command_folded(service):
    assert refold("expand").returncode == 1
    id = Service(service.settings, Store(fallback_home(service.store.home))).fold(RUN, "run").id
    assert ids_in(refold("expand").stdout.decode()) == [id]
    assert b"KeyError: 'street'" in refold("expand", "--grep", "KeyError").stdout


def test_file_reads_that_lean_folded_are_not_listed(service, store):
    read = "".join(f"{n:6}\tdef price_{n}(order): return order.total * {n}\n" for n in range(1, 300))
    call = {"type": "tool_use", "id": "a", "name": "Read", "input": {"file_path": "a.py"}}
    result = {"type": "tool_result", "tool_use_id": "a", "content": read}
    messages = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    sent = History(store, lean=True).fold({"tools": [{"name": "expand"}], "messages": messages}, api="anthropic")
    assert ids_in(sent["messages"][-1]["content"][0]["content"])
    id = service.fold(RUN, "hook").id
    assert ids_in(service.find(Slice())) == [id]


async def test_a_library_that_may_serve_many_users_lists_nothing(service, store):
    id, server = service.fold(RUN, "tool").id, MCPServer("mine")
    add_expand_tool(server, service)
    async with Client(server) as client:
        for arguments in ({}, {"id": ""}):
            assert id not in text_of(await client.call_tool("expand", arguments)) + History(store).expand(arguments)
