"""`refold wrap` in front of the reference servers, compared with the servers alone."""

import socket
import subprocess
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters
from mcp_types import CreateMessageResult, TextContent
from real_clients.harness import program
from real_clients.model import Call, Model
from support import REFOLD, text_of
from ways_support import as_json, eventually, records, the_view

pytestmark = pytest.mark.anyio


async def sample(*_):
    return CreateMessageResult(role="assistant", model="mock", content=TextContent(type="text", text="sampled!"))


def connect(sandbox, command, *arguments):
    server = StdioServerParameters(command=command, args=list(map(str, arguments)), env=sandbox.env)
    return Client(server, sampling_callback=sample)


@asynccontextmanager
async def both(sandbox, *server):
    async with connect(sandbox, *server) as alone, connect(sandbox, *REFOLD, "wrap", "--", *server) as wrapped:
        *theirs, ours = (await wrapped.list_tools()).tools
        assert ours.name == "expand" and theirs == (await alone.list_tools()).tools
        yield alone, wrapped


async def test_everything(sandbox):
    async with both(sandbox, program("mcp-server-everything")) as (alone, wrapped):
        for tool, arguments in [
            ("get-tiny-image", {}),
            ("get-annotated-message", {"messageType": "error", "includeImage": True}),
            ("get-structured-content", {"location": "Chicago"}),
            ("get-resource-links", {}),
            ("get-sum", {"a": "not a number", "b": 1}),
        ]:
            assert await wrapped.call_tool(tool, arguments) == await alone.call_tool(tool, arguments)
        resources = await alone.list_resources()
        assert await wrapped.list_resources() == resources
        uri = resources.resources[0].uri
        assert await wrapped.read_resource(uri) == await alone.read_resource(uri)
        assert await wrapped.get_prompt("simple-prompt") == await alone.get_prompt("simple-prompt")
        assert "sampled!" in text_of(await wrapped.call_tool("trigger-sampling-request", {"prompt": "hello"}))
        await folds_and_reports_progress(wrapped)


async def folds_and_reports_progress(client):
    steps, message = [], "\n" + "the very same line, once again\n" * 300

    async def progressed(step, *_):
        steps.append(step)

    await client.call_tool("trigger-long-running-operation", {"duration": 1, "steps": 3}, progress_callback=progressed)
    assert steps[:2] == [1, 2]
    shown = the_view(text_of(await client.call_tool("echo", {"message": message})))
    assert text_of(await client.call_tool("expand", {"id": shown.id})) == f"Echo: {message}"


@pytest.mark.parametrize(("transport", "path"), [("streamableHttp", "mcp"), ("sse", "sse")])
async def test_everything_at_a_url(sandbox, transport, path):
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", 3001)) == 0

    # The port is free: this network namespace is ours alone.
    with subprocess.Popen([program("mcp-server-everything"), transport], env=sandbox.env) as server:
        try:
            eventually(is_listening)
            async with connect(sandbox, *REFOLD, "wrap", f"http://127.0.0.1:3001/{path}") as wrapped:
                await folds_and_reports_progress(wrapped)
        finally:
            server.kill()


async def test_filesystem(sandbox):
    file = sandbox.project / "issues.json"
    file.write_text(as_json(records()))
    for number in range(150):
        (sandbox.project / f"report-{number}.txt").touch()
    async with both(sandbox, program("mcp-server-filesystem"), sandbox.project) as (alone, wrapped):
        for tool, arguments in [
            ("read_text_file", {"path": str(file)}),
            ("read_file", {"path": str(file)}),
            ("read_multiple_files", {"paths": [str(file)]}),
            ("read_text_file", {"path": str(sandbox.home / ".profile")}),
        ]:
            assert await wrapped.call_tool(tool, arguments) == await alone.call_tool(tool, arguments)
        tree = ("directory_tree", {"path": str(sandbox.project)})
        folded = await wrapped.call_tool(*tree)
        assert folded.structured_content == {"content": text_of(folded)}
        expanded = await wrapped.call_tool("expand", {"id": the_view(text_of(folded)).id})
        assert text_of(expanded) == text_of(await alone.call_tool(*tree))


def test_claude_code_accepts_a_wrapped_server(sandbox):
    for number in range(150):
        (sandbox.project / f"report-{number}.txt").touch()
    wrapper = [*REFOLD, "wrap", "--", program("mcp-server-filesystem"), str(sandbox.project)]
    (sandbox.home / "m.json").write_text(as_json({"mcpServers": {"fs": {"command": wrapper[0], "args": wrapper[1:]}}}))

    def expand(results):
        return Call("mcp__fs__expand", {"id": "c_" + results[0].text.partition('expand(\\"c_')[2][:12], "grep": "t-77"})

    with Model(Call("mcp__fs__directory_tree", {"path": str(sandbox.project)}), expand) as model:
        sandbox.claude(model.url, "--mcp-config", sandbox.home / "m.json", "--allowedTools", "mcp__fs")
    assert "[refold json " in model.results[0].text and '"name": "report-77.txt"' in model.results[1].text
