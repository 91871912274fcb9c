"""The compression tools, for any MCPServer."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from anyio import to_thread
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from refold.engine import Kind, Level, Options, expand_tool, terminal
from refold.engine.parts.expand_tool import valid_unicode
from refold.engine.parts.slices import PAGE, NoMatch
from refold.store import StoreError
from .. import limits
from ..service import Service
from . import paths, schemas

INSTRUCTIONS = expand_tool.INSTRUCTIONS
USE_A_PATH = expand_tool.USE_A_PATH

_FOLDS = "Fold long tool output (tests, builds, logs, JSON, diffs) into a short view."
_PATH_SAVES = "Only the path of a saved file saves tokens: text is already paid for."
_HARMLESS = ToolAnnotations(read_only_hint=True, open_world_hint=False)


def add_compression_tools(
    server: MCPServer, service: Service, *, allow_path: bool = False, allow_listing: bool = False
) -> None:
    """Add `compress_text` and `expand`. Allow `path` only where the client shares this machine and user."""
    description = f"{_FOLDS} {_PATH_SAVES}" if allow_path else _FOLDS

    @server.tool(description=description, annotations=_HARMLESS, structured_output=False)
    async def compress_text(
        request: Context,
        text: str | None = None,
        path: str | None = None,
        command: str | None = None,
        exit_code: int | None = None,
        kind: Kind | None = None,
        level: Level | None = None,
        budget: Annotated[int | None, Field(description="max tokens")] = None,
        protect: bool | None = None,
        since: Annotated[str | None, Field(description="id of the last run: show changes")] = None,
        focus: Annotated[list[str] | None, Field(description="files just edited")] = None,
    ) -> CallToolResult:
        current, limit = service.current(), limit_of(request)
        try:
            options = replace(
                limit.applied_to(current.defaults) if limit else current.defaults,
                command=command,
                exit_code=exit_code,
                kind=kind,
                level=level or current.settings.level,
                budget=budget,
                protect=bool(protect),
                since=since or None,
                focus=tuple(focus or ()),
            )
        except ValueError as error:
            raise ToolError(str(error)) from error
        if not path and text is not None:
            return await _answer(lambda: current.fold(text, "tool", options, paid=True).text, limit)
        if not path or text:
            raise ToolError("give either text or path")
        if not allow_path:
            raise ToolError("path is served over stdio only: send the output as text")
        return await _answer(lambda: _fold_file(current, path, options, limit), limit)

    schemas.slim(server, "compress_text", without=() if allow_path else ("path",))
    add_expand_tool(server, service, allow_listing=allow_listing)


def limit_of(request: Context) -> limits.Limit | None:
    """Over stateless HTTP, a client of the older protocol has no name, and Codex is one."""
    known = request.session.client_params
    return limits.of_mcp_client(known.client_info.name) if known else limits.CODEX


def add_expand_tool(server: MCPServer, service: Service, *, allow_listing: bool = False) -> None:
    """Allow a call with no id only where each caller may read all of its project's originals."""
    always = {"anthropic/alwaysLoad": True}
    description = expand_tool.LISTING_DESCRIPTION if allow_listing else expand_tool.DESCRIPTION

    @server.tool(description=description, annotations=_HARMLESS, structured_output=False, meta=always)
    async def expand(request: Context, arguments: dict[str, object]) -> CallToolResult:
        current, limit = service.current(), limit_of(request)

        def page() -> str:
            id, wanted = expand_tool.read(arguments, needs_id=not allow_listing)
            if allow_listing and not id:
                return current.find(wanted)
            return current.expand(id, replace(wanted, size=limit.page if limit else PAGE))

        return await _answer(page, limit)

    schemas.adopt(server, "expand", expand_tool.schema(needs_id=not allow_listing))


async def _answer(work: Callable[[], str], limit: limits.Limit | None) -> CallToolResult:
    """In a thread, so that other calls are answered meanwhile, and left behind if the client goes."""
    try:
        text = await to_thread.run_sync(work, abandon_on_cancel=True)
    except NoMatch as answer:
        text = str(answer)
    except (StoreError, ValueError) as error:  # a bad option, slice or path
        raise ToolError(valid_unicode(str(error))) from error
    structured: dict[str, object] | None = {} if limit and limit.parses_text else None
    return CallToolResult(content=[TextContent(type="text", text=valid_unicode(text))], structured_content=structured)


def _fold_file(service: Service, path: str, options: Options, limit: limits.Limit | None) -> str:
    text, use = paths.read_output(path, service.settings)
    result = service.preview(text, "tool", options if options.command else replace(options, use=use))
    if not result.compressed:
        service.record("tool", kind=result.kind, reason=result.reason, command=options.command)
        raise paths.Refused(f"{path} was not folded ({result.reason}): {result.detail}. {paths.OWN_TOOL}")
    # Of an unknown client, we cannot claim that it would have taken more than the usual.
    delivered = (limit or limits.CODEX).cut(terminal.decoded(text))
    service.record_fold(result, "tool", delivered=delivered, command=options.command)
    return result.text
