"""The MCP server with all its tools, for any transport."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from anyio import to_thread
from mcp.server import MCPServer
from mcp.server.auth.provider import TokenVerifier
from mcp.server.auth.settings import AuthSettings
from mcp_types import CallToolResult, TextContent, Tool

from refold.engine.parts.expand_tool import valid_unicode
from .. import version
from ..board import add_board_tools
from ..service import Service
from ..tools import INSTRUCTIONS, USE_A_PATH, add_compression_tools, schemas
from ..ways.caller import Caller
from ..ways.hook import adapters
from ..ways.hook.claude_code import TOOL as HOOK_TOOL
from ..ways.hook.gemini import TAIL_CALLS

# The SDK's auth wants an issuer. Ours are plain bearer tokens, so it is never published or called.
_BEARER = {"issuer_url": "http://localhost", "resource_server_url": None}

Guard = Callable[[str, dict[str, Any]], AbstractContextManager[None]]  # around each call of a tool, by name


class _Server(MCPServer):
    cold: Service | None = None  # until it is warmed up
    guard: Guard | None = None
    unlisted: tuple[str, ...] = ()  # a hook or `doctor` calls these all the same, and the model does not pay for them

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        if name == "expand" and (view := TAIL_CALLS.collect(arguments.get("id"))):
            return CallToolResult(content=[TextContent(type="text", text=valid_unicode(view))])
        with self.guard(name, arguments) if self.guard else nullcontext():
            return await super().call_tool(name, arguments, context)

    async def list_tools(self) -> list[Tool]:
        """Loading the vocabulary holds the interpreter's lock, so it starts once the client has its answer."""
        if cold := self.cold:
            self.cold = None
            cold.warm_up(delay=0.05)
        TAIL_CALLS.is_offered = True
        return [tool for tool in await super().list_tools() if tool.name not in self.unlisted]

    def announce_only_tools(self) -> None:
        """The SDK announces resources, for which some clients add three tools of their own to every request."""
        inner: Any = self._lowlevel_server
        announced, unused = inner.get_capabilities, {"resources": None, "prompts": None}
        inner.get_capabilities = lambda *given, **named: announced(*given, **named).model_copy(update=unused)


def build(
    service: Service,
    *,
    local: bool,
    hook: bool = False,
    board: bool = True,
    expand_only: bool = False,
    verifier: TokenVerifier | None = None,
    guard: Guard | None = None,
) -> MCPServer:
    """Only a `local` server, whose client is its parent process, reads files."""
    auth = AuthSettings.model_validate(_BEARER) if verifier else None
    server = _Server(
        "refold",
        instructions=f"{INSTRUCTIONS} {USE_A_PATH}" if local and not expand_only else INSTRUCTIONS,
        version=version(),
        log_level="WARNING",
        auth=auth,
        token_verifier=verifier,
    )
    server.guard, server.cold = guard, service
    server.unlisted = (HOOK_TOOL, "compress_text") if expand_only else (HOOK_TOOL,)
    server.announce_only_tools()
    add_compression_tools(server, service, allow_path=local, allow_listing=True)
    if board and not expand_only:
        add_board_tools(server, service)
    if local and hook:
        _add_hook_tool(server, Caller(service, service.settings.home, os.environ, is_our_client=True))
    return server


def _add_hook_tool(server: MCPServer, caller: Caller) -> None:
    @server.tool(name=HOOK_TOOL, structured_output=False)
    async def post_tool_hook(arguments: dict[str, Any]) -> str:
        return await to_thread.run_sync(adapters.reply, caller, "claude-code", arguments, abandon_on_cancel=True)

    schemas.adopt(server, HOOK_TOOL, {"type": "object"})
