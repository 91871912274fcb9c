"""The proxy's logic as a library, for anyone who writes an agent loop."""

import json
from dataclasses import replace
from typing import Any, Literal

from refold.engine import expand_tool
from refold.store import Store
from refold.store.address import SQLITE
from . import settings
from .service import Service
from .ways.conversation.apis import SHAPES
from .ways.conversation.lean import BETA
from .ways.conversation.rewriter import Rewriter

__all__ = ["BETA", "History"]

Api = Literal["anthropic", "responses", "chat"]
_SHAPES = {
    "anthropic": SHAPES["anthropic", "/v1/messages"],
    "responses": SHAPES["openai", "/responses"],
    "chat": SHAPES["openai", "/chat/completions"],
}


class History:
    """Folds the tool results in each request to a model. One serves any number of conversations and threads."""

    def __init__(self, store: Store | None = None, *, lean: bool = False) -> None:
        """`lean` also folds re-reads, thins out line numbers, and clears old results. Settings are read as ever."""
        chosen = settings.load()
        if store:
            chosen = replace(chosen, home=store.home, store=SQLITE, project=store.project or chosen.project)
        self._service = Service(chosen, store)
        self._rewriter = Rewriter(self._service, lean=lean)

    def fold(self, body: dict[str, Any], *, api: Api, now: float | None = None) -> dict[str, Any]:
        """The body to send in place of `body`, which is left alone. `now` is the time in seconds."""
        if api not in _SHAPES:
            raise ValueError(f"api must be one of {', '.join(_SHAPES)}, not {api!r}")
        rewrite = self._rewriter.rewrite(_encoded(body), _SHAPES[api], now=now)
        self._rewriter.settle(rewrite, None, is_turn=True)
        self._service.flush()  # no thread of ours writes to the store once the caller has it back
        folded: dict[str, Any] = json.loads(rewrite.body)
        return folded

    def expand(self, arguments: dict[str, Any] | str) -> str:
        """As `expand_tool.answer`, and the ledger takes the answer's tokens off the savings."""
        return expand_tool.answer_with(self._service.expand, arguments)

    def observe(self, body: dict[str, Any], usage: Any) -> None:
        """Takes the usage that Anthropic reported for a body, so that `lean` stops if it spoils the cache."""
        counts = _plain(usage) if not isinstance(usage, dict) else usage
        read, written = counts.get("cache_read_input_tokens"), counts.get("cache_creation_input_tokens")
        self._rewriter.observe(self._rewriter.recognise(_encoded(body), _SHAPES["anthropic"]), read, written)

    def flush(self) -> None:
        """Waits until the savings are in the ledger. A normal exit does this."""
        self._service.flush()


def _encoded(body: dict[str, Any]) -> bytes:
    if not isinstance(body, dict):
        raise TypeError(f"the body must be a dict, not {type(body).__name__}")
    return json.dumps(body, default=_plain).encode()


def _plain(value: Any) -> Any:
    """The providers' SDKs answer with models, which a loop puts straight back into its history."""
    if not hasattr(value, "model_dump"):
        raise TypeError(f"the body must hold only what JSON can, not {type(value).__name__}")
    return value.model_dump(mode="json", exclude_unset=True, by_alias=True)
