"""refold's own `expand` tool, for a relay that has no server to put it on."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from refold.server.limits import Limit
from refold.server.service import Service
from .results import Json

if TYPE_CHECKING:
    from mcp.server import MCPServer


class Expand:
    """The SDK and the vocabulary load while the wrapped server starts."""

    def __init__(self, service: Service, limit: Callable[[], Limit | None] = lambda: None) -> None:
        self._limit = limit
        self._server: Future[MCPServer] = Future()
        self._definition: Future[Json] = Future()
        threading.Thread(target=self._load, args=(service,), daemon=True).start()

    def definition(self) -> Json:
        return self._definition.result()

    def call(self, arguments: Json) -> Json:
        try:
            result = asyncio.run(self._server.result().call_tool("expand", arguments))
        except Exception as error:
            return {"content": [{"type": "text", "text": str(error)}], "isError": True, "resultType": "complete"}
        return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    def _load(self, service: Service) -> None:
        try:
            from mcp.server import MCPServer

            from refold.server.tools import add_expand_tool

            server = MCPServer("refold", log_level="WARNING")
            add_expand_tool(server, service, lambda _: self._limit())
            (tool,) = asyncio.run(server.list_tools())
        except Exception as error:
            self._server.set_exception(error)
            self._definition.set_exception(error)
            return
        self._server.set_result(server)
        self._definition.set_result(tool.model_dump(mode="json", by_alias=True, exclude_none=True))
        service.warm_up()
