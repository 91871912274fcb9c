"""A server to wrap. With `--http`, it prints its port. With `--own-expand`, it has a tool of our tool's name."""

import json
import socket
import sys
from pathlib import Path
from typing import Annotated

import anyio
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp_types import CallToolResult, ImageContent, TextContent
from pydantic import BaseModel, Field

server = MCPServer("sample", instructions="Track issues.", log_level="ERROR")


class Issue(BaseModel):
    id: int
    state: str
    author: str


class Strict(BaseModel):
    report: Annotated[str, Field(pattern=r"^\[\s")]


def records(count):
    return [{"id": number, "state": "open", "author": f"user{number % 7}"} for number in range(count)]


def text(value):
    return TextContent(type="text", text=json.dumps(value, indent=2))


@server.tool(structured_output=False)
def issues(count: int = 200) -> str:
    return text(records(count)).text


@server.tool()
def report() -> str:
    return issues()


@server.tool()
def strict_report() -> Strict:
    return Strict(report=issues())


@server.tool()
def typed_issues(count: int = 200) -> list[Issue]:
    return [Issue(**record) for record in records(count)]


@server.tool()
def mirrored() -> CallToolResult:
    return CallToolResult(content=[text({"issues": records(200)})], structured_content={"issues": records(200)})


@server.tool()
def with_picture() -> CallToolResult:
    return CallToolResult(content=[ImageContent(type="image", data="AAAA", mime_type="image/png"), text(records(200))])


@server.tool()
def broken() -> CallToolResult:
    return CallToolResult(content=[text(records(200))], is_error=True)


@server.tool(structured_output=False)
def read_file(path: str) -> str:
    return issues()


@server.tool(structured_output=False)
def region(name: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})], ctx: Context) -> str:
    return f"{name} {ctx.request_context.request.headers['authorization']}"


@server.tool(structured_output=False)
async def slow(mark: str, ctx: Context) -> str:
    await ctx.report_progress(1, 2)
    try:
        await anyio.sleep_forever()
    finally:
        Path(mark).touch()


@server.resource("sample://issues")
def resource() -> str:
    return issues()


@server.prompt()
def triage() -> str:
    return issues()


if __name__ == "__main__":
    if "--own-expand" in sys.argv:
        server.tool(name="expand")(lambda id: f"theirs: {id}")
    if "--http" in sys.argv:
        app = server.streamable_http_app()
        app.router.routes.extend(server.sse_app().routes)
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
    else:
        server.run()
