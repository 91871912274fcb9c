import json
import re
import threading

import anyio
import pytest
from ledger_support import service_with
from library_support import run_recipe
from mcp import Client
from mcp.server import MCPServer
from mcp_types import Implementation
from server_support import http_client, http_server, id_of
from store_support import execute, query
from support import fixture, stdio_client, text_of

from refold.engine import compress, tokens
from refold.server import settings, tools
from refold.server.bench.trial import SERVE, ServerProcess
from refold.server.mcp import app
from refold.server.service import Service

pytestmark = pytest.mark.anyio
RUN = fixture("test/pytest-failures")


@pytest.fixture
def service(store):
    return Service(settings.load(), store)


@pytest.fixture
async def call(service):
    async with Client(app.build(service, local=True)) as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert (result.is_error, result.structured_content) == (fails, None), text_of(result)
            return text_of(result)

        yield call


async def test_a_view_expands_after_the_server_is_killed():
    with ServerProcess() as server:
        shown = server.call("compress_text", text=RUN, command="pytest -v", exit_code=1)
    assert "KeyError: 'street'" in shown
    async with stdio_client("serve") as client:
        arguments, bodies = {"id": id_of(shown)}, []
        while arguments:
            header, _, body = text_of(await client.call_tool("expand", arguments)).partition("\n")
            bodies.append(body)
            onward = re.search(r'next: expand\("(\w+)", page=(\d+)\)', header)
            arguments = onward and {"id": onward[1], "page": int(onward[2])}
    assert len(bodies) == 2
    assert "".join(bodies) == RUN


def test_the_server_exits_with_its_client_even_in_the_middle_of_a_call():
    with ServerProcess() as server:
        server.send(id=99, method="tools/call", params={"name": "compress_text", "arguments": {"text": RUN * 50}})
        server.process.stdin.close()
        server.process.stdout.read()
        assert server.process.wait(60) == 0


def test_no_board_leaves_two_tools():
    with ServerProcess([*SERVE, "--no-board"]) as server:
        assert [tool["name"] for tool in server.request("tools/list")["tools"]] == ["compress_text", "expand"]


async def test_other_calls_are_answered_during_a_compression(call, service, store, monkeypatch):
    id, started, answered, put = store.put(b"kept", kind="log"), threading.Event(), threading.Event(), type(store).put

    def slow_put(*arguments, **options):
        started.set()
        assert answered.wait(30)
        return put(*arguments, **options)

    async def compress():
        assert (await call("compress_text", text=RUN)).startswith("[refold ")

    monkeypatch.setattr(type(store), "put", slow_put)
    async with anyio.create_task_group() as group:
        group.start_soon(compress)
        await anyio.to_thread.run_sync(started.wait, 30)
        assert await call("expand", id=id) == "kept"
        answered.set()


async def test_definitions_are_short_and_annotated(service):
    async with Client(app.build(service, local=True)) as client:
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert "expand" in client.instructions[:250]
        assert "Before you edit" in client.instructions[:250]
        assert r"\N is a missing key" in client.instructions

    def cost(*names):
        dumps = [listed[name].model_dump(by_alias=True, exclude_none=True) for name in names]
        return tokens.count(json.dumps(dumps, separators=(",", ":"), ensure_ascii=False))

    assert cost("compress_text", "expand") <= 430
    assert cost(*listed) < 1000
    assert listed["expand"].annotations.read_only_hint
    assert "already paid for" in listed["compress_text"].description


@pytest.mark.parametrize("text", ["", "short\r\n", '{"a": 1}', "null", "a\0b" * 999])
async def test_text_that_is_not_folded_comes_back_as_it_was(call, text):
    assert await call("compress_text", text=text) == text


async def test_options_reach_the_engine(call):
    assert await call("compress_text", text=RUN, protect=True) == RUN
    assert await call("compress_text", text=RUN, level="none") == RUN
    assert await call("compress_text", text=RUN, command="cat test_rates.py") == RUN
    assert (await call("compress_text", text=RUN, kind="build")).startswith("[refold build ")
    assert tokens.count(await call("compress_text", text=RUN, budget=150)) <= 150


LONG = "".join(f"src/orders/part_{n // 20}.py:{n}:    total = price({n * 7919:#x}, {n**3})\n" for n in range(3000))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize(
    ("name", "least", "most", "baseline"),
    [
        ("codex-mcp-client", 20_000, 39_000, LONG[:20_000] + LONG[-20_000:]),
        ("claude-code", 40_000, 49_000, LONG[:2_000]),
        ("another", 50_000, len(LONG), LONG[:20_000] + LONG[-20_000:]),
    ],
    ids=["codex", "claude", "another"],
)
async def test_a_view_is_cut_only_for_a_client_that_would_cut_it(
    store, tmp_path, monkeypatch, mode, name, least, most, baseline
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out.log").write_bytes(LONG.encode())
    server = app.build(service_with(store), local=True)
    async with Client(server, client_info=Implementation(name=name, version="1"), mode=mode) as client:
        shown = text_of(await client.call_tool("compress_text", {"path": "out.log", "command": "grep -rn price"}))
    assert id_of(shown) and least < len(shown) <= most
    assert query(store, "SELECT tokens_before FROM ledger") == [(tokens.count(baseline),)]


async def test_a_client_with_no_name_gets_the_lowest_limit():
    with http_server() as (_, entry):
        async with http_client(entry, mode="legacy") as client:
            shown = text_of(await client.call_tool("compress_text", {"text": LONG, "command": "grep -rn price"}))
    assert id_of(shown) and 20_000 < len(shown) <= 39_900


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({}, "either text or path"), ({"text": "a", "path": "b"}, "either"), ({"text": RUN, "budget": 1}, "at least")],
)
async def test_bad_arguments_name_their_cause(call, arguments, message):
    assert message in await call("compress_text", fails=True, **arguments)


async def test_each_way_to_get_nothing_has_its_own_message(call, store):
    kept, expired, damaged = (store.put(data, kind="log") for data in (b"a\nb\n", b"expired", b"damaged"))
    execute(store, "UPDATE originals SET expires = 0 WHERE id = ?", expired)
    execute(store, "UPDATE originals SET packed = ? WHERE id = ?", b"junk", damaged)
    assert "no match" in await call("expand", id=kept, grep="c")
    assert "has expired" in await call("expand", fails=True, id=expired)
    assert "is damaged" in await call("expand", fails=True, id=damaged)
    assert "unknown id" in await call("expand", fails=True, id="c_000000000000")
    assert "malformed id" in await call("expand", fails=True, id="../etc")
    assert "past the end" in await call("expand", fails=True, id=kept, lines="3")
    assert await call("expand", id=kept, lines=2) == "b\n"


async def test_null_stands_for_any_optional_argument(call, store):
    unset = dict.fromkeys(["path", "command", "exit_code", "kind", "level", "budget", "protect", "since"])
    assert (await call("compress_text", text=RUN, **unset)).startswith("[refold ")
    unset = dict.fromkeys(["lines", "grep", "context", "pointer", "page"])
    assert await call("expand", id=store.put(b"kept", kind="log"), **unset) == "kept"


async def test_a_number_is_a_pattern_and_an_id_may_keep_its_quotes(call, store):
    id = store.put(b"200 ok\n404 gone\n", kind="log")
    assert await call("expand", id=f'"{id}"', grep=404) == "2:404 gone\n"


def test_bytes_that_are_not_utf8_reach_the_client_as_valid_text(tmp_path):
    (tmp_path / "run.log").write_bytes(RUN.encode().replace(b"'street'", b"'stra\xdfe'"))
    with ServerProcess(cwd=tmp_path) as server:
        shown = server.call("compress_text", path="run.log")
        assert "KeyError: 'stra\ufffde'" in shown
        assert "'stra\ufffde'" in server.call("expand", id=id_of(shown), grep="KeyError")


async def test_the_tools_embed_in_another_server_and_leave_its_own_alone(service):
    server = MCPServer("mine")

    @server.tool()
    def deploy(target: str = "staging") -> str:
        return target

    tools.add_compression_tools(server, service)
    async with Client(server) as client:
        schemas = {tool.name: tool.input_schema["properties"] for tool in (await client.list_tools()).tools}
        assert schemas["deploy"]["target"]["default"] == "staging"
        assert "path" not in schemas["compress_text"]
        assert id_of(text_of(await client.call_tool("compress_text", {"text": RUN})))


async def test_the_manuals_own_server_folds_a_log_with_the_librarys_options(monkeypatch):
    monkeypatch.setattr(MCPServer, "run", lambda _: None)
    names = run_recipe("In your own server", page="tools", fetch_log=lambda _: RUN)
    async with Client(names["server"]) as client:
        shown = text_of(await client.call_tool("job_log", {"job": "7"}))
        assert shown == compress(RUN, store=names["service"].store, kind="log").text != RUN
        assert RUN[:2000] in text_of(await client.call_tool("expand", {"id": id_of(shown)}))
    service = names["service"]
    assert service.fold(RUN, "tool", command=["cat", "app.py"], level=None).reason == "code"
    assert service.fold(RUN, "tool", budget=80).tokens_after <= 80
    service.flush()
    service.store.db.close()
