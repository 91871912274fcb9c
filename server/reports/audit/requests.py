"""Rebuilds the requests that a client sent, with refold's `expand` among the tools."""

import json
from collections.abc import Sequence

from refold.server.ways.conversation import spans
from refold.server.ways.conversation.apis import SHAPES, Json, ToolResult
from . import claude_code, codex

_APIS = {
    claude_code.CLIENT: (SHAPES["anthropic", "/v1/messages"], b"messages"),
    codex.CLIENT: (SHAPES["openai", "/responses"], b"input"),
}


class Requests:
    """Of one conversation. Each extends the one before."""

    def __init__(self, client: str) -> None:
        self.shape, self._key = _APIS[client]
        self.has_long_cache = False
        self.size = 0  # bytes
        self._messages: list[bytes] = []
        self._last_reply = 0

    def add_arrivals(self, messages: Sequence[Json]) -> list[ToolResult]:
        """Returns the results among them, each with its call."""
        self._add(messages)
        return self.shape.read(spans.parse(self._body(self._messages[self._last_reply :]))[0]).results

    def add_reply(self, messages: Sequence[Json]) -> None:
        self._last_reply = len(self._messages)
        self._add(messages)

    def latest(self) -> bytes:
        return self._body(self._messages)

    def _add(self, messages: Sequence[Json]) -> None:
        for message in messages:
            self._messages.append(json.dumps(message).encode())
            self.size += len(self._messages[-1])

    def _body(self, messages: list[bytes]) -> bytes:
        cache = b'"cache_control":{"ttl":"1h"},' if self.has_long_cache else b""
        return b'{%s"tools":[{"name":"mcp__refold__expand"}],"%s":[%s]}' % (cache, self._key, b",".join(messages))
