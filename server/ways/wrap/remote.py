"""Relays to a server at a URL, over Streamable HTTP, or SSE where the path ends in /sse."""

import json
import logging
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
from anyio import to_thread
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import PROTOCOL_VERSION_META_KEY, JSONRPCRequest, JSONRPCResponse, jsonrpc_message_adapter
from pydantic import ValidationError

from refold.server.settings import UserError
from . import numbers
from .relay import Relay

log = logging.getLogger("refold")

_TIMEOUT = httpx2.Timeout(30, read=None)  # how long a tool may take is for the client to say
_GRACE = 5  # seconds for the last answers, once the client has closed its end
_UNANSWERED = {"subscriptions/listen"}  # it lasts as long as the client
_OF_THE_BODY = ("content-length", "content-encoding")
_EVENT_DATA = re.compile(rb"(?<![^\r\n])data:[^\r\n]*")


def relay(url: str, headers: dict[str, str], between: Relay) -> int:
    try:
        anyio.run(_Remote(between).run, url, headers)
    except* httpx2.HTTPError as errors:
        # Neither the address nor the error's text is shown: they may hold a key.
        error = errors.exceptions[0]
        cause = (
            f"HTTP {error.response.status_code}" if isinstance(error, httpx2.HTTPStatusError) else type(error).__name__
        )
        raise UserError(f"the server cannot be reached ({cause})") from None
    finally:
        between.close()
    return 0


async def _name_refusal(response: httpx2.Response) -> None:
    """The SDK tells the client only that there was an error. Other statuses are part of agreeing on a protocol."""
    if response.status_code in (401, 403, 429) or response.is_server_error:
        log.warning("the server answered HTTP %d", response.status_code)


class _Http(httpx2.AsyncClient):
    """The SDK reads numbers as floats, so it sees them only masked."""

    async def send(self, request: httpx2.Request, *, stream: bool = False, **options: Any) -> httpx2.Response:
        if (body := numbers.unmasked(await request.aread())) != request.content:
            del request.headers["content-length"]
            parts: dict[str, Any] = {"headers": request.headers, "extensions": request.extensions}
            request = httpx2.Request(request.method, request.url, content=body, **parts)
        answer = await super().send(request, stream=True, **options)
        headers = [pair for pair in answer.headers.multi_items() if pair[0] not in _OF_THE_BODY]
        response = httpx2.Response(answer.status_code, headers=headers, stream=_Masked(answer), request=request)
        response.next_request, response.history = answer.next_request, answer.history
        if not stream:
            await response.aread()
        return response


def _client(headers: Any = None, timeout: Any = None, auth: Any = None) -> _Http:
    return _Http(headers=headers, timeout=timeout, auth=auth)


class _Masked(httpx2.AsyncByteStream):
    """A response's body, line by line: no JSON string or number spans two."""

    def __init__(self, answer: httpx2.Response) -> None:
        self._answer = answer

    async def __aiter__(self) -> AsyncIterator[bytes]:
        held = bytearray()
        async for chunk in self._answer.aiter_bytes():
            end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
            if end:
                yield self._masked(bytes(held) + chunk[:end])
                held.clear()
            held += chunk[end:]
        yield self._masked(bytes(held))

    async def aclose(self) -> None:
        await self._answer.aclose()

    def _masked(self, lines: bytes) -> bytes:
        if "event-stream" in self._answer.headers.get("content-type", ""):
            return _EVENT_DATA.sub(lambda data: numbers.masked(data[0]), lines)
        return numbers.masked(lines)


class _Remote:
    def __init__(self, between: Relay) -> None:
        self._between = between
        self._version: str | None = None  # agreed by `initialize`
        self._waiting: dict[Any, str] = {}  # methods, by request id

    async def run(self, url: str, headers: dict[str, str]) -> None:
        async with AsyncExitStack() as stack:
            if urlsplit(url).path.rstrip("/").endswith("/sse"):
                transport = sse_client(
                    url, headers=headers, sse_read_timeout=86_400, max_sse_event_size=None, httpx_client_factory=_client
                )
            else:
                http = _Http(headers=headers, timeout=_TIMEOUT, event_hooks={"response": [_name_refusal]})
                await stack.enter_async_context(http)
                transport = streamable_http_client(
                    url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
                )
            answers, requests = await stack.enter_async_context(transport)
            tasks = await stack.enter_async_context(anyio.create_task_group())
            tasks.start_soon(self._send, requests, tasks.cancel_scope)
            async for answer in answers:
                await self._receive(answer)
            tasks.cancel_scope.cancel()

    async def _send(self, requests: Any, scope: anyio.CancelScope) -> None:
        stdin = open(0, "rb", closefd=False)  # noqa: SIM115 - closing would wait for the abandoned read
        while line := await to_thread.run_sync(stdin.readline, abandon_on_cancel=True):
            try:
                message = jsonrpc_message_adapter.validate_json(numbers.masked(line), by_name=False)
            except ValidationError:
                log.warning("a line from the client is not JSON-RPC, and was dropped")
                continue
            if self._between.from_client(line):
                if isinstance(message, JSONRPCRequest):
                    self._waiting[message.id] = message.method
                await requests.send(SessionMessage(message, ClientMessageMetadata(headers=self._headers(message))))
        with anyio.move_on_after(_GRACE):
            while set(self._waiting.values()) - _UNANSWERED:
                await anyio.sleep(0.02)
        scope.cancel()

    async def _receive(self, answer: SessionMessage | Exception) -> None:
        if isinstance(answer, Exception):
            log.warning("the server's stream failed: %s", type(answer).__name__)
            return
        message = answer.message
        id = None if hasattr(message, "method") else message.id
        if isinstance(message, JSONRPCResponse) and self._waiting.get(id) == "initialize":
            self._version = message.result.get("protocolVersion")
        line = numbers.unmasked(message.model_dump_json(by_alias=True, exclude_unset=True).encode()) + b"\n"
        await to_thread.run_sync(self._between.from_server, line)
        self._waiting.pop(id, None)

    def _headers(self, message: Any) -> dict[str, str]:
        """HTTP repeats parts of each message in headers, which a stdio client does not send."""
        params = getattr(message, "params", None) or {}
        version = (params.get("_meta") or {}).get(PROTOCOL_VERSION_META_KEY)
        if version is None:
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: self._version} if self._version else {}
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: message.method}
        if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(message.method, "")), str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
            if message.method == "tools/call" and (tool := self._between.tools.get(name)):
                mirrored = inbound.x_mcp_header_map(tool.get("inputSchema"))
                arguments = json.loads(numbers.dumps(params.get("arguments") or {}))
                headers |= inbound.mcp_param_headers(mirrored, arguments)
        return headers
