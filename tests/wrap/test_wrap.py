import json
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.server import MCPServer
from mcp_types import CallToolResult, Implementation, Tool
from proxy_support import Reply, Upstream
from support import REFOLD, refold, refold_here, stdio_client, text_of
from ways_support import as_json, eventually, ledger, records, refold_after, the_view

from refold.engine import tokens
from refold.server import limits, settings
from refold.server.service import Service
from refold.server.tools import add_expand_tool
from refold.server.ways.wrap import expand

pytestmark = pytest.mark.anyio

# Without the garbage collector, the SDK loads in half the time.
START = "import gc, runpy, sys; gc.disable(); runpy.run_path(sys.argv[1], run_name='__main__'); gc.freeze()"
SERVER = [sys.executable, "-c", START, str(Path(__file__).with_name("sample_server.py"))]
ORIGINAL = as_json(records())
# Answers each request with the line given in its params.
PARROT = "import json, sys\nfor line in sys.stdin: print(json.loads(line)['params']['say'], flush=True)\nsys.exit(4)"


@pytest.fixture(scope="module")
def url():
    with subprocess.Popen([*SERVER, "--http"], stdout=subprocess.PIPE) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        server.kill()


async def folds_and_expands(client, name="expand"):
    assert [tool.name for tool in (await client.list_tools()).tools][-1] == name
    shown = the_view(text_of(await client.call_tool("issues", {})))
    assert not shown.omitted and text_of(await client.call_tool(name, {"id": shown.id})) == ORIGINAL


async def relays_progress_and_cancellation(client, mark):
    with anyio.fail_after(60), anyio.CancelScope() as call:

        async def progressed(*_):
            call.cancel()

        await client.call_tool("slow", {"mark": str(mark)}, progress_callback=progressed)
    await anyio.to_thread.run_sync(eventually, mark.exists)


async def test_results_are_folded_and_the_rest_is_relayed(tmp_path):
    async with stdio_client("wrap", "--", *SERVER) as client:
        await folds_and_expands(client)
        assert client.instructions == "Track issues."
        picture, text = (await client.call_tool("with_picture", {})).content
        assert picture.data == "AAAA" and the_view(text.text)
        broken = await client.call_tool("broken", {})
        assert broken.is_error and text_of(broken) == ORIGINAL
        assert text_of(await client.call_tool("read_file", {"path": "issues.json"})) == ORIGINAL
        assert (await client.read_resource("sample://issues")).contents[0].text == ORIGINAL
        assert (await client.get_prompt("triage")).messages[0].content.text == ORIGINAL
        unknown = await client.call_tool("expand", {"id": "c_000000000000"})
        assert unknown.is_error and "c_000000000000" in text_of(unknown)
        await relays_progress_and_cancellation(client, tmp_path / "cancelled")


async def test_with_no_expand_another_server_gives_the_original():
    async with stdio_client("wrap", "--no-expand", "--", *SERVER) as client:
        assert not any("expand" in tool.name for tool in (await client.list_tools()).tools)
        shown = the_view(text_of(await client.call_tool("issues", {})))
    async with stdio_client("serve", "--expand-only") as client:
        assert text_of(await client.call_tool("expand", {"id": shown.id})) == ORIGINAL


async def test_structured_content_keeps_to_its_schema(store):
    """The client checks each result against the listed schema."""
    async with stdio_client("wrap", "--", *SERVER, "--own-expand") as client:
        await client.list_tools()
        report = await client.call_tool("report", {})
        assert report.structured_content == {"result": text_of(report)} and the_view(text_of(report))
        mirrored = await client.call_tool("mirrored", {})
        assert mirrored.structured_content is None and the_view(text_of(mirrored))
        assert (await client.call_tool("strict_report", {})).structured_content == {"report": ORIGINAL}
        assert (await client.call_tool("typed_issues", {})).structured_content == {"result": records()}
        await folds_and_expands(client, "refold_expand")
        assert text_of(await client.call_tool("expand", {"id": "c_1"})) == "theirs: c_1"
    assert ledger(store)[:4] == [("wrap", "fold", "")] * 2 + [("wrap", "pass", "structured")] * 2


@pytest.mark.parametrize(("path", "mode"), [("/mcp", "auto"), ("/mcp", "legacy"), ("/sse", "legacy")])
async def test_a_server_at_a_url(url, home, tmp_path, path, mode):
    arguments = [*REFOLD[1:], "wrap", "--header", "Authorization: Bearer $KEY", url + path]
    wrapper = StdioServerParameters(command=REFOLD[0], args=arguments, env={"REFOLD_HOME": str(home), "KEY": "dummy"})
    async with Client(wrapper, mode=mode) as client:
        await folds_and_expands(client)
        assert text_of(await client.call_tool("region", {"name": "north"})) == "north Bearer dummy"
        await relays_progress_and_cancellation(client, tmp_path / "cancelled")


def exchange(*turns, env=None):
    """Each turn is a method and the line that the server answers with."""
    requests = [
        json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": {"name": "issues", "say": line}})
        for id, (method, line) in enumerate(turns)
    ]
    done = refold("wrap", "--", sys.executable, "-c", PARROT, input="\n".join([*requests, ""]).encode(), env=env)
    assert done.returncode == 4, done.stderr
    return done.stdout.decode().splitlines()


def answer(id, **result):
    return json.dumps({"id": id, "jsonrpc": "2.0", "result": result})


async def test_odd_and_broken_lines_pass_byte_for_byte():
    turns = [
        ("tools/call", '{"id": 0,  "result": {"content": [{"type": "text", "text": "short"}], "n": 1.10}}'),
        ("tools/call", '{"id": 1, "error": {"code": -1, "message": "no"}}'),
        ("tools/call", answer(2, content=7)),
        ("tools/call", "Listening on stdio"),
        ("tools/list", answer(4, tools=[], nextCursor="more")),
        ("tools/call", json.dumps({"id": 5, "method": "sampling/createMessage", "result": {"text": ORIGINAL}})),
        ("custom/method", answer(6, content=[{"type": "text", "text": ORIGINAL}])),
    ]
    assert exchange(*turns) == [line for _, line in turns]


async def test_the_baseline_and_the_view_keep_to_the_clients_limit(store):
    whole = as_json(records(5000))
    params = {"name": "issues", "say": answer(1, content=[{"type": "text", "text": whole}])}
    params["_meta"] = {"io.modelcontextprotocol/clientInfo": {"name": "codex"}}
    request = json.dumps({"id": 1, "method": "tools/call", "params": params}) + "\n"
    done = refold("wrap", "--", sys.executable, "-c", PARROT, input=request.encode())
    assert len(json.loads(done.stdout)["result"]["content"][0]["text"]) <= 40_000
    shown = whole[:20_000] + whole[-20_000:]
    with store.db.read() as transaction:
        assert transaction.execute("SELECT tokens_before FROM ledger").fetchone()[0] == tokens.count(shown)


@pytest.mark.parametrize(("name", "structured"), [("gemini-cli-mcp-client", {}), ("pi", None)])
async def test_its_expand_is_the_servers_own_and_keeps_gemini_from_parsing_an_array(store, name, structured):
    service, server = Service(settings.load(), store), MCPServer("ours")
    add_expand_tool(server, service, allow_listing=True)
    array, long = (store.put(as_json(records(count)).encode(), kind="json") for count in (200, 400))
    async with Client(server, client_info=Implementation(name=name, version="1")) as client:
        assert (await client.list_tools()).tools == [Tool.model_validate(expand.DEFINITION)]
        for arguments in ({"id": array}, {"id": long}, {"id": array, "grep": "nowhere"}):
            relayed = CallToolResult.model_validate(expand.call(service, arguments, limits.of_mcp_client(name)))
            served = await client.call_tool("expand", arguments)
            assert relayed.content == served.content and not relayed.is_error
            assert relayed.structured_content == served.structured_content == structured


async def test_a_local_server_is_wrapped_without_importing_the_sdk():
    request = json.dumps({"id": 0, "method": "tools/list", "params": {"say": answer(0, tools=[])}}).encode() + b"\n"
    done = refold("wrap", "--", sys.executable, "-c", PARROT, input=request, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert b'"expand"' in done.stdout and b"wrap.relay" in done.stderr and b"mcp_types" not in done.stderr


async def test_switched_off_it_changes_nothing(store):
    turns = [
        ("tools/list", answer(0, tools=[])),
        ("tools/call", answer(1, content=[{"type": "text", "text": ORIGINAL}])),
    ]
    assert exchange(*turns, env={"REFOLD_OFF": "wrap"}) == [line for _, line in turns]
    assert ledger(store) == [("wrap", "pass", "off")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], b"name the server"),
        (["--", "no-such-server"], b"cannot start"),
        (["--header", "x", "--", "a"], b"URL"),
        (["--header", "Authorization: Bearer ${NO_SUCH_KEY}", "http://127.0.0.1:0/mcp"], b"NO_SUCH_KEY"),
    ],
)
async def test_bad_use_is_explained(arguments, cause):
    done = refold_here("wrap", *arguments)
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_a_server_that_is_down_is_reported_without_its_address(path):
    request = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "issues"}}\n'
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        done = refold("wrap", f"http://127.0.0.1:{ours.getsockname()[1]}{path}?key=secret", input=request)
    said = done.stdout + done.stderr
    assert b"ConnectError" in said and b"secret" not in said and b"Traceback" not in said


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
async def test_a_server_that_exits_is_relayed_to_its_last_byte_however_slowly_the_client_reads():
    """It leaves behind a process that holds its stdout for as long as ours is running."""
    server = "(while kill -0 $PPID; do sleep 0.1; done) 2>/dev/null & yes | head -n 40000; printf end; exit 3"
    impatient = refold_after("from refold.server.ways.wrap import stdio; stdio._GRACE = 0")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*impatient, "wrap", "--", "sh", "-c", server], **pipes) as wrapper:
        first = wrapper.stdout.read(1)
        with pytest.raises(subprocess.TimeoutExpired):
            wrapper.wait(0.5)
        assert first + wrapper.stdout.read() == b"y\n" * 40000 + b"end" and wrapper.wait(60) == 3


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_a_refusal_is_named_even_to_a_client_that_has_closed_its_end(path):
    def refuse(_):
        time.sleep(0.2)
        return Reply([b"who?"], 401, [])

    request = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n'
    with closing(Upstream()) as server:
        server.answer = refuse
        done = refold("wrap", f"{server.url}{path}?key=secret", input=request)
    said = done.stdout + done.stderr
    assert b"401" in said and b"secret" not in said


NUMBERS = "[0.12345678901234567890123,1.10,1E400,-0,123456789012345678901234567890,7]"


def with_numbers(id):
    return answer(id, content=[{"type": "text", "text": ORIGINAL}], structuredContent={"n": "N"}).replace(
        '"N"', NUMBERS
    )


async def test_numbers_keep_their_spelling_beside_a_view():
    (line,) = exchange(("tools/call", with_numbers(0)))
    assert NUMBERS in line and "[refold json" in line


@pytest.mark.parametrize(
    ("kind", "frame"), [("application/json", "{}"), ("text/event-stream", "event: message\ndata: {}\n\n")]
)
async def test_numbers_keep_their_spelling_to_and_from_a_url(kind, frame):
    request = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"issues","arguments":{"n":N}}}\n'
    seen, body = [], frame.format(with_numbers(1)).encode()
    with closing(Upstream()) as server:
        server.answer = lambda got: seen.append(got) or Reply([body[:-20], body[-20:]], 200, [("content-type", kind)])
        done = refold("wrap", f"{server.url}/mcp", input=request.replace("N", NUMBERS).encode())
    assert NUMBERS.encode() in done.stdout and NUMBERS in repr(seen)


async def test_blocks_that_overrun_the_client_together_get_one_view():
    blocks = [{"type": "text", "text": as_json(record)} for record in records(4000)]
    params = {"name": "issues", "say": answer(1, content=blocks)}
    params["_meta"] = {"io.modelcontextprotocol/clientInfo": {"name": "pi"}}
    request = json.dumps({"id": 1, "method": "tools/call", "params": params}) + "\n"
    done = refold("wrap", "--", sys.executable, "-c", PARROT, input=request.encode())
    (block,) = json.loads(done.stdout)["result"]["content"]
    assert the_view(block["text"]) and len(block["text"].encode()) < 20_000
