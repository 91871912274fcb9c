"""Sends one request upstream, once, and streams the response back as it comes."""

import json
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from http.cookiejar import CookieJar, DefaultCookiePolicy

import anyio
import httpx2
from starlette.responses import Response
from starlette.types import Receive, Send

from .usage import UsageReader
from .waits import Lengthener

Headers = list[tuple[bytes, bytes]]

_HOP_BY_HOP = frozenset(
    {b"connection", b"keep-alive", b"proxy-connection", b"proxy-authenticate", b"proxy-authorization"}
    | {b"te", b"trailer", b"transfer-encoding", b"upgrade"}
)
# A model may think for many minutes without a byte. The client decides how long to wait.
_TIMEOUTS = httpx2.Timeout(None, connect=30)


class Disconnected(Exception):
    """The client left before it had sent its whole request."""


class Upload:
    """A request's body as it arrives. Reading may stop and go on again."""

    def __init__(self, receive: Receive) -> None:
        self._receive, self._held, self._ended = receive, list[bytes](), anyio.Event()

    async def read(self, limit: int) -> bytes | None:
        """All of it, or None if it is over the limit."""
        size = 0
        while size <= limit and not self._ended.is_set():
            self._held.append(await self._next())
            size += len(self._held[-1])
        if size > limit:
            return None
        body, self._held = b"".join(self._held), []
        return body

    async def stream(self) -> AsyncIterator[bytes]:
        self._held.reverse()
        while self._held or not self._ended.is_set():
            yield self._held.pop() if self._held else await self._next()

    async def wait_for_disconnect(self) -> None:
        await self._ended.wait()
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def _next(self) -> bytes:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise Disconnected
        if not message.get("more_body"):
            self._ended.set()
        return bytes(message.get("body", b""))


def new_client() -> httpx2.AsyncClient:
    """It keeps no cookies, follows no redirects and never sends a request twice."""
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=30)
    return httpx2.AsyncClient(cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])), limits=limits)


def end_to_end(headers: Iterable[tuple[bytes, bytes]], *also_drop: bytes) -> Headers:
    listed = [(name.lower(), value) for name, value in headers]
    named = {word.strip() for name, value in listed if name == b"connection" for word in value.lower().split(b",")}
    dropped = _HOP_BY_HOP.union(named, also_drop)
    return [(name, value) for name, value in listed if name not in dropped]


def error(status: int, message: str) -> Response:
    """In a form that both providers' clients can read."""
    kind = "api_error" if status >= 500 else "invalid_request_error"
    body = {"type": "error", "error": {"type": kind, "message": f"refold proxy: {message}"}}
    return Response(json.dumps(body), status, media_type="application/json")


class Exchange:
    def __init__(
        self,
        client: httpx2.AsyncClient,
        upload: Upload,
        send: Send,
        usage: UsageReader | None,
        waits: Lengthener | None,
    ) -> None:
        self._client, self._upload, self._send, self._usage, self._waits = client, upload, send, usage, waits
        self.status: int | None = None  # the upstream's, once it has answered

    async def run(self, request: httpx2.Request) -> Response | None:
        """Returns the answer that is still owed to the client, if the upstream gave none."""
        request.extensions["timeout"] = _TIMEOUTS.as_dict()
        owed = None
        async with anyio.create_task_group() as tasks:

            async def cancel_on_disconnect() -> None:
                await self._upload.wait_for_disconnect()
                tasks.cancel_scope.cancel()

            tasks.start_soon(cancel_on_disconnect)
            try:
                await self._relay(request)
            except Disconnected:
                pass
            except httpx2.TransportError as failure:
                # Once a response has begun, leaving it unfinished drops the connection, as the upstream did.
                owed = _gateway_error(request, failure) if self.status is None else None
            tasks.cancel_scope.cancel()
        return owed

    async def _relay(self, request: httpx2.Request) -> None:
        response = await self._client.send(request, stream=True)
        try:
            self.status = response.status_code
            headers = end_to_end(response.headers.raw)
            raw: AsyncIterator[bytes] = response.aiter_raw()
            if self._waits and self.status == 200 and "content-encoding" not in response.headers:
                headers, raw = end_to_end(headers, b"content-length"), self._waits.stream(raw)
            await self._send({"type": "http.response.start", "status": self.status, "headers": headers})
            chunks = self._passed_on(raw)
            if self._usage:
                # The client has each chunk, still encoded, before we look into it.
                encoding = [header for header in headers if header[0] == b"content-encoding"]
                with suppress(httpx2.DecodingError):
                    async for data in httpx2.Response(200, headers=encoding, content=_borrowed(chunks)).aiter_bytes():
                        self._usage.feed(data)
            async for _ in chunks:
                pass
            await self._send({"type": "http.response.body"})
        finally:
            with anyio.CancelScope(shield=True):
                await response.aclose()

    async def _passed_on(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        async for chunk in chunks:
            await self._send({"type": "http.response.body", "body": chunk, "more_body": True})
            yield chunk


async def _borrowed(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Closing this leaves `chunks` open."""
    async for chunk in chunks:
        yield chunk


def _gateway_error(request: httpx2.Request, failure: httpx2.TransportError) -> Response:
    host = request.url.netloc.decode()
    if isinstance(failure, httpx2.ConnectError | httpx2.ConnectTimeout):
        message = f"cannot connect to the upstream {host}: {str(failure) or type(failure).__name__}"
    else:  # the failure's own words might quote a header
        message = f"the upstream {host} gave no answer ({type(failure).__name__}); the request was not sent again"
    return error(504 if isinstance(failure, httpx2.TimeoutException) else 502, message)
