"""Reads Codex's transcripts."""

from collections.abc import Iterator

from refold.server.ways.conversation.apis import Json, object_at, objects
from .turns import Turn, UnknownLine, amount, without_pictures

CLIENT = "codex"

_BOOKKEEPING = ("event_msg", "token_count", "token_usage_record", "world_state")


class Reader:
    """A reply is a run of the model's items. Its usage is recorded somewhere before the next one."""

    def __init__(self) -> None:
        self._answered: Turn | None = None
        self._next = Turn(CLIENT)
        self._is_replying = False

    def read(self, line: Json) -> Iterator[Turn]:
        """The turns that this line completes."""
        kind, payload = line.get("type"), line["payload"]
        if kind in ("session_meta", "turn_context"):
            self._next.folder = str(payload.get("cwd") or self._next.folder)
        elif kind == "compacted":
            summary = [{"role": "user", "content": str(payload.get("message") or "")}]
            self._next.arrived = without_pictures(objects(payload.get("replacement_history"))) or summary
            self._next.is_fresh, self._is_replying = True, False
        elif kind == "response_item":
            yield from self._item(without_pictures(payload), line)
        elif kind not in _BOOKKEEPING:
            raise UnknownLine
        elif self._answered and not self._answered.input_tokens:
            usage = object_at(object_at(payload, "info"), "last_token_usage")
            self._answered.input_tokens = amount(usage.get("input_tokens"))

    def rest(self) -> Iterator[Turn]:
        """The last turns. Results that a transcript ends with count as one more request."""
        if self._answered:
            yield self._answered
        if any("output" in item for item in self._next.arrived):
            yield self._next

    def _item(self, item: Json, line: Json) -> Iterator[Turn]:
        kind, was_replying = str(item.get("type")), self._is_replying
        self._is_replying = kind.endswith("_call") or kind == "reasoning" or item.get("role") == "assistant"
        if not was_replying or not self._is_replying:
            self._next.note_time(line)
        if not self._is_replying:
            self._next.arrived.append(item)
            return
        if not was_replying:
            if self._answered:
                yield self._answered
            self._answered, self._next = self._next, Turn(CLIENT)
        assert self._answered
        self._answered.reply.append(item)
        # A fork copies its parent's items under new times. Ids may be short, so the call's input is part of the name.
        if call := item.get("call_id"):
            self._answered.id = f"{call} {hash(str(item))}"
