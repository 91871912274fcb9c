"""What each way in would have kept out of one conversation. Each runs the real policy, on a scratch store."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from refold.engine import tokens
from refold.server import limits
from refold.server.service import Service
from refold.server.settings import Settings, Way
from refold.server.ways import calls
from refold.server.ways.conversation import envelopes, origins, spans
from refold.server.ways.conversation.apis import ToolResult
from refold.server.ways.conversation.rewriter import Rewriter
from refold.store.address import SQLITE
from . import claude_code, sources
from .requests import Requests
from .turns import Turn

NAMES = ("hook", "proxy", "lean", "wrap")


class Arrival(NamedTuple):
    result: ToolResult
    tokens: int


class Scratch(Service):
    """With the user's levels, but a store in `home`, and no ledger."""

    def __init__(self, settings: Settings, home: Path) -> None:
        super().__init__(
            replace(settings, home=home, store=SQLITE, off=frozenset(), ttl=86_400, max_store_bytes=1 << 40)
        )

    def record(self, *_: Any, **__: Any) -> None:
        pass

    record_fold = record_pass = record


def for_conversation(services: dict[str, Scratch], first: Turn, requests: Requests) -> "dict[str, Route]":
    routes: dict[str, Route] = {
        "proxy": _Proxy(services["proxy"], requests, lean=False),
        "lean": _Proxy(services["lean"], requests, lean=True),
        "wrap": _EachResult(services["wrap"], "wrap"),
    }
    if first.client == claude_code.CLIENT:  # Codex's hooks cannot replace a result
        routes["hook"] = _EachResult(services["hook"], "hook", is_subagent=bool(first.thread))
    return routes


class _Proxy:
    def __init__(self, service: Service, requests: Requests, *, lean: bool) -> None:
        self._rewriter, self._requests = Rewriter(service, lean=lean), requests
        self.cleared = 0  # tokens of earlier results that the latest request no longer carries
        self._least, self._is_lean, self._may_clear = service.settings.min_tokens // 2, lean, lean

    def saved(self, arrivals: Sequence[Arrival], now: float) -> list[int]:
        """The tokens saved on each result that is new in the latest request."""
        savings = [0] * len(arrivals)
        # Reading whole requests is most of the work, so those that cannot change are passed over.
        if not (self._may_clear or any(map(self._may_fold, arrivals))):
            return savings
        rewrite = self._rewriter.rewrite(self._requests.latest(), self._requests.shape, now=now)
        self.cleared = sum(edit.before - edit.after for edit in rewrite.replayed if edit.kind == "cleared")
        if (conversation := rewrite.conversation) is None:
            return savings
        self._may_clear &= conversation.takes_edit or not conversation.signed
        first = len(conversation.results) - len(arrivals)
        for index, (result, before) in enumerate(arrivals):
            if (sent := rewrite.sent.get(first + index)) and sent.patches:
                savings[index] = before - tokens.count(
                    json.loads(b'"%s"' % spans.splice(result.text.raw, sent.patches))
                )
        return savings

    def _may_fold(self, arrival: Arrival) -> bool:
        origin = origins.origin_of(arrival.result.call) if arrival.tokens >= self._least else None
        return origin is not None and (self._is_lean or not origin.call.is_protected)


class _EachResult:
    """The hook, or the wrapper, which sees only MCP results."""

    cleared = 0

    def __init__(self, service: Service, way: Way, *, is_subagent: bool = False) -> None:
        self._service, self._way, self._is_subagent = service, way, is_subagent

    def saved(self, arrivals: Sequence[Arrival], now: float) -> list[int]:
        least = self._service.settings.min_tokens // 2
        return [self._saved(each.result) if each.tokens >= least else 0 for each in arrivals]

    def _saved(self, result: ToolResult) -> int:
        origin, is_mcp = origins.origin_of(result.call), sources.server_of(result.call) is not None
        if origin is None or origin.call.is_protected or not (is_mcp or self._way == "hook"):
            return 0
        is_shell = origin.call.command is not None
        if result.failed and self._way == "hook" and not is_shell:  # only the shell's prefix can replace a failure
            return 0
        try:
            payloads = envelopes.payloads(envelopes.output_of(result), origin)
        except UnicodeError:
            return 0
        limit = limits.claude_shell(failed=False) if is_shell else limits.CLAUDE_MCP
        saved, may_omit = 0, is_shell or not self._is_subagent
        for payload in payloads:
            code = payload.exit_code or (1 if result.failed else None)
            call = replace(origin.call, exit_code=code, limit=limit, may_omit=may_omit)
            fold = calls.fold(self._service, self._way, call, payload.text).result
            saved += fold.tokens_before - fold.tokens_after if fold.compressed else 0
        return saved


Route = _Proxy | _EachResult
