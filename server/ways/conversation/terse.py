"""`--terse`: one constant sentence at the end of the system prompt."""

import json
from contextlib import suppress

from refold.store import StoreError
from refold.store.memo import TERSE, Memo
from .apis import Conversation, Shape
from .spans import Patch, Text, escape, member

# Changing it would break the cache of every conversation that outlives an upgrade.
SENTENCE = "Be brief: leave out preambles, restatements and closing summaries that the task does not need."
_MOST_KNOWN = 10_000  # conversations


class TerseChoice:
    """Whether a conversation gets the sentence. Its first request decides, since a system prompt must not change."""

    def __init__(self, memo: Memo, *, wanted: bool) -> None:
        self._memo, self._wanted = memo, wanted
        self._known: dict[str, bool] = {}

    def holds_for(self, conversation: Conversation, *, is_ours: bool) -> bool:
        """`is_ours` says that the conversation has been through the proxy."""
        opening, key = conversation.key("terse", before_any_turn=True), conversation.key("terse")
        if conversation.mark is not None and key in self._known:
            return self._known[key]
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        # With no record, signed reasoning that was made elsewhere was made without the sentence.
        choice = self._wanted and (is_ours or not conversation.signed)
        with suppress(StoreError):
            if conversation.mark is not None:
                choice = self._known.get(opening, choice)
                noted = self._memo.recall(TERSE, [opening, key])
                choice = noted.get(key, noted.get(opening, choice))
            self._known[key] = choice
            self._memo.remember(TERSE, {key: choice}, replace=True)
        return choice


def patches(body: bytes, shape: Shape, system: Text | None) -> list[Patch]:
    if system:
        return [(system.end, system.end, escape(f"\n\n{SENTENCE}" if system.value else SENTENCE).encode())]
    sentence = json.dumps(SENTENCE).encode()
    span = member(body, shape.system_key or "messages")
    if shape.system_key and span is None:
        start = body.index(b"{") + 1
        return [(start, start, b'"%s":%s,' % (shape.system_key.encode(), sentence))]
    if span is None:
        return []
    value = json.loads(body[slice(*span)])
    if shape.system_key:
        return [(*span, sentence)] if value in (None, []) else []
    first = span[0] + 1
    return [(first, first, b'{"role":"system","content":%s},' % sentence)] if value and isinstance(value, list) else []
