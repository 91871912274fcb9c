"""The proxy's HTTP interface: who may call it, and what each path does."""

import hashlib
import hmac
from collections.abc import AsyncIterator
from urllib.parse import unquote

import anyio
import httpx2
from anyio.to_thread import run_sync
from starlette.datastructures import Headers, QueryParams
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from refold.engine import expand_tool
from refold.server.service import Service
from refold.store import Missing, StoreError
from ..conversation.apis import SHAPES, Shape
from ..conversation.lean import BETA
from ..conversation.rewriter import Rewrite, Rewriter
from . import relay, waits
from .routing import PREFIXES, Upstreams, relay_only
from .usage import UsageReader

MAX_BODY_BYTES = 520 << 20  # Anthropic accepts 32 MB, OpenAI 512 MB
_AGENT_HEADERS = ("x-claude-code-session-id", "x-claude-code-agent-id", "session-id", "thread-id")


class Proxy:
    def __init__(
        self, service: Service, upstreams: Upstreams, capability: str, *, terse: bool = False, lean: bool = False
    ) -> None:
        self._service, self._upstreams, self._capability = service, upstreams, capability.encode()
        self._relay_only = relay_only(capability).encode()
        self._rewriter, self._client = Rewriter(service, terse=terse, lean=lean), relay.new_client()
        self.forwarded = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            answer = await self._route(scope, relay.Upload(receive), send)
        except relay.Disconnected:
            return
        if answer:
            await answer(scope, receive, send)

    async def close(self) -> None:
        await self._client.aclose()

    async def _route(self, scope: Scope, upload: relay.Upload, send: Send) -> Response | None:
        capability, _, rest = scope["raw_path"][1:].partition(b"/")
        path, headers = "/" + rest.decode("latin-1"), Headers(scope=scope)
        may_expand = hmac.compare_digest(capability, self._capability)
        if not (may_expand or hmac.compare_digest(capability, self._relay_only)):
            return relay.error(404, "not found")
        if "origin" in headers:
            return relay.error(403, "requests from web pages are refused")
        if "websocket" in headers.get("upgrade", "").lower():
            return relay.error(426, "WebSockets are not relayed: use HTTP")
        if scope["method"] == "GET" and path == "/health":
            return JSONResponse({"status": "ok", "folding": self._service.is_on("proxy"), "forwarded": self.forwarded})
        if scope["method"] == "GET" and path.startswith("/expand/") and may_expand:
            id = unquote(path.removeprefix("/expand/"))
            return await run_sync(self._expand, id, QueryParams(scope["query_string"]))
        for provider, prefix in PREFIXES.items():
            if f"{path}/".startswith(f"{prefix}/"):
                return await self._forward(provider, path.removeprefix(prefix), scope, upload, send)
        return relay.error(404, "not found")

    async def _forward(
        self, provider: str, path: str, scope: Scope, upload: relay.Upload, send: Send
    ) -> Response | None:
        headers, query = Headers(scope=scope), scope["query_string"].decode("latin-1")
        base = self._upstreams.base_url(provider, headers)
        if provider == "anthropic" and path.split("/")[1:2] in (["messages"], ["models"]):
            # OpenCode and other users of the AI SDK take the base URL to include the version.
            base, path = base.removesuffix("/v1"), f"/v1{path}"
        try:
            url = httpx2.URL(base + path + (query and f"?{query}"))
        except httpx2.InvalidURL:
            return relay.error(400, "the path is not a valid URL")
        shape = SHAPES.get((provider, path.rstrip("/"))) if scope["method"] == "POST" else None
        agent = _agent(headers)
        rewrite = await self._rewritten(upload, headers, shape, agent) if shape else None

        outgoing = relay.end_to_end(headers.raw, b"host", b"expect")
        content: bytes | AsyncIterator[bytes] | None
        if "transfer-encoding" in headers or rewrite:
            outgoing = [header for header in outgoing if header[0] != b"content-length"]
        if rewrite and rewrite.needs_beta and BETA not in ",".join(betas := headers.getlist("anthropic-beta")):
            outgoing = [header for header in outgoing if header[0] != b"anthropic-beta"]
            outgoing.append((b"anthropic-beta", ",".join([*betas, BETA]).encode("latin-1")))
        if rewrite:
            content = rewrite.body
        elif "content-length" in headers or "transfer-encoding" in headers:
            content = upload.stream()
        else:
            content = await upload.read(0)

        usage = UsageReader() if shape and shape.is_turn else None
        lengthener = None
        is_codex = "codex" in headers.get("originator", "").lower()  # another client may refuse an argument of ours
        if is_codex and rewrite and rewrite.conversation and self._service.is_on("proxy"):
            lengthener = await run_sync(waits.lengthener_for, rewrite.conversation)
        exchange = relay.Exchange(self._client, upload, send, usage, lengthener)
        self.forwarded += 1
        try:
            return await exchange.run(httpx2.Request(scope["method"], url, headers=outgoing, content=content))
        finally:
            is_turn = usage is not None and exchange.status == 200
            counts = usage.counts(provider) if usage and is_turn else {}
            if is_turn:
                self._service.record_usage(**counts, agent=agent)
            if is_turn and lengthener and lengthener.has_saved_a_poll:
                self._service.record_poll(counts["input"], counts["cache_read"], counts["cache_write"], agent=agent)
            if rewrite:
                with anyio.CancelScope(shield=True):
                    if rewrite.needs_beta and (is_turn or (usage and exchange.status == 400)):
                        cached = counts.get("cache_read"), counts.get("cache_write")
                        await run_sync(lambda: self._rewriter.observe(rewrite, *cached, is_refused=not is_turn))
                    await run_sync(lambda: self._rewriter.settle(rewrite, agent, is_turn=is_turn))

    async def _rewritten(
        self, upload: relay.Upload, headers: Headers, shape: Shape, agent: str | None
    ) -> Rewrite | None:
        """None if the body cannot be read, and so must stream through as it is."""
        is_plain = headers.get("content-encoding", "identity").lower() == "identity"
        fits = int(headers.get("content-length", 0)) <= MAX_BODY_BYTES
        if is_plain and fits and (body := await upload.read(MAX_BODY_BYTES)) is not None:
            return await run_sync(lambda: self._rewriter.rewrite(waits.restored(body), shape, agent))
        self._rewriter.lost("a request is compressed or too large, and cannot be read", agent)
        return None

    def _expand(self, id: str, query: QueryParams) -> Response:
        try:
            given = {name: query.get(name) for name in expand_tool.schema()["properties"]}
            text = self._service.expand(*expand_tool.read(given | {"id": id}))
        except StoreError as error:
            return relay.error(404 if isinstance(error, Missing) else 503, str(error))
        except ValueError as error:
            return relay.error(400, str(error))
        return PlainTextResponse(text.encode(errors="surrogateescape"), headers={"X-Content-Type-Options": "nosniff"})


def _agent(headers: Headers) -> str | None:
    """Tells conversations apart in the ledger, without storing a header."""
    names = "\n".join(headers.get(name, "") for name in _AGENT_HEADERS)
    return hashlib.sha256(names.encode()).hexdigest()[:12] if names.strip() else None
