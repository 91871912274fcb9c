"""Turns away at once what a server has no room for, and counts the rest. All of it runs on the event loop."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import anyio
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.mcpserver.exceptions import ToolError
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from refold.server import printing
from refold.store import Unreachable
from . import metrics
from .logs import event

_TOOLS = frozenset({"compress_text", "expand", "board_read", "board_post", "board_task", "board_lock"})
_SHARES = {"working": 1, "waiting": 4}  # of the limit on calls; a board read that waits holds no thread
_BODIES = 8  # of the largest size, in memory at once


@dataclass
class _Exchange:
    """The HTTP request that a call came in."""

    receive: Receive
    is_answered: bool = False


_exchange: ContextVar[_Exchange | None] = ContextVar("exchange", default=None)


@contextmanager
def _while_connected() -> Iterator[anyio.CancelScope]:
    """Cancels its block when the client hangs up. Over SSE the request is answered at once, and the SDK does this."""

    async def watch(exchange: _Exchange | None) -> None:
        while exchange and not exchange.is_answered:
            if (await exchange.receive())["type"] == "http.disconnect" and not exchange.is_answered:
                return scope.cancel()
        return None

    with anyio.CancelScope() as scope:
        watcher = asyncio.create_task(watch(_exchange.get()))
        try:
            yield scope
        finally:
            watcher.cancel()


class Calls:
    def __init__(self, limit: int) -> None:
        self._limit, self._active = limit, Counter[str]()

    @contextmanager
    def __call__(self, name: str, arguments: Mapping[str, Any]) -> Iterator[None]:
        tool = name if name in _TOOLS else "unknown"  # any other name is the caller's text
        state = "waiting" if tool == "board_read" and arguments.get("wait") and arguments.get("cursor") else "working"
        limit, outcome, began = self._limit * _SHARES[state], "error", time.perf_counter()
        self._active[state] += 1
        try:
            if self._active[state] > limit:
                outcome = "busy"
                raise ToolError(f"the server is busy (its limit is {limit} calls {state}). Nothing was done: try again")
            with (
                metrics.ACTIVE.labels(state).track_inprogress(),
                metrics.SECONDS.labels(tool).time(),
                _while_connected() if state == "waiting" else nullcontext() as scope,
            ):
                yield
            if scope and scope.cancelled_caught:
                outcome = "abandoned"
                raise ToolError("the client hung up while it waited")
            outcome = "ok"
        finally:
            self._active[state] -= 1
            metrics.CALLS.labels(tool, outcome).inc()
            token, ms = get_access_token(), round((time.perf_counter() - began) * 1000, 1)
            caller = {"token": token.client_id, "project": token.subject} if token else {}
            event("call", tool=tool, outcome=outcome, ms=ms, **caller)


class _Refusal(Exception):
    """An HTTP status, and why."""


class Requests:
    """ASGI middleware. A body counts as it arrives, and until its request is answered."""

    def __init__(self, app: ASGIApp, max_body: int) -> None:
        self._app, self._max_body, self._held = app, max_body, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        size, exchange = 0, _Exchange(receive)
        _exchange.set(exchange)

        async def counting() -> Message:
            nonlocal size
            message = await receive()
            more = len(message.get("body", b""))
            size, self._held = size + more, self._held + more
            if more:
                self._check(size, self._held)
            return message

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                exchange.is_answered = True
                metrics.RESPONSES.labels(message["status"]).inc()
            await send(message)

        try:
            self._check(int(Headers(scope=scope).get("content-length", 0)), 0)
            await self._app(scope, counting, noting)
        except _Refusal as refusal:
            await _refuse(*refusal.args)(scope, receive, noting)
        except Unreachable:  # the caller has not shown a token that we know, so it is not told where the store is
            await _refuse(503, "the store is unreachable, so the token cannot be checked")(scope, receive, noting)
        finally:
            self._held -= size

    def _check(self, size: int, held: int) -> None:
        if size > self._max_body:
            raise _Refusal(413, f"the request is over this server's limit of {printing.size(self._max_body)}")
        if held > self._max_body * _BODIES:
            raise _Refusal(503, "the server is busy with other large requests. Nothing was done: try again")


def _refuse(status: int, reason: str) -> PlainTextResponse:
    event("refused", status=status, reason=reason)
    return PlainTextResponse(f"{reason}\n", status, {"Retry-After": "1"} if status == 503 else None)
