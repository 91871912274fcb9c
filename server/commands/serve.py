"""Run the MCP server."""

from argparse import ArgumentParser, Namespace

from ..service import Service
from ..settings import Settings


def configure(parser: ArgumentParser) -> None:
    pass


def run(args: Namespace, settings: Settings) -> int:
    from mcp.server import MCPServer

    from ..tools import add_compression_tools

    server = MCPServer("refold", log_level="WARNING")
    add_compression_tools(server, Service(settings))
    server.run()
    return 0
