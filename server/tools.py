"""The compression tools, for any MCPServer."""

from mcp.server import MCPServer

from refold.engine import Level
from refold.engine.slices import Slice

from .service import Service


def add_expand_tool(server: MCPServer, service: Service) -> None:
    @server.tool(structured_output=False)
    def expand(id: str, lines: str | None = None) -> str:
        return service.expand(id, Slice(lines))


def add_compression_tools(server: MCPServer, service: Service) -> None:
    @server.tool(structured_output=False)
    def compress_text(
        text: str, command: str | None = None, exit_code: int | None = None, level: Level | None = None
    ) -> str:
        return service.fold(text, "tool", paid=True, command=command, exit_code=exit_code, level=level).text

    add_expand_tool(server, service)
