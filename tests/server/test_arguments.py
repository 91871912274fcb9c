import pytest
from mcp import Client
from mcp.server import MCPServer
from support import text_of

from refold.server import settings
from refold.server.board import add_board_tools
from refold.server.service import Service
from refold.server.tools import add_compression_tools
from refold.server.ways.wrap import expand

pytestmark = pytest.mark.anyio


async def test_each_of_our_tools_refuses_an_unknown_argument_and_names_its_own(store):
    server, service = MCPServer("theirs"), Service(settings.load(), store)
    server.add_tool(lambda: "ran", name="theirs")
    add_compression_tools(server, service)
    add_board_tools(server, service)
    async with Client(server) as client:
        theirs, *ours = (await client.list_tools()).tools
        assert len(ours) >= 6 and not (await client.call_tool(theirs.name, {"query": "x"})).is_error
        for tool in ours:
            result = await client.call_tool(tool.name, {"query": "x"})
            assert result.is_error and "additionalProperties" not in tool.input_schema
            assert f"'query'. The arguments are: {', '.join(tool.input_schema['properties'])}" in text_of(result)


def test_so_does_the_expand_that_wrap_adds(store):
    answer = expand.call(Service(settings.load(), store), {"id": store.put(b"x", kind="log"), "query": "x"}, None)
    assert answer["isError"] and "grep" in answer["content"][0]["text"]
