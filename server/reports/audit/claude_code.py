"""Reads Claude Code's transcripts."""

from collections.abc import Iterator

from refold.server.ways.conversation.apis import Json, object_at, objects
from . import prefix
from .turns import Turn, UnknownLine, amount, without_pictures

CLIENT = "claude-code"

_BOOKKEEPING = frozenset(
    {"summary", "progress", "file-history-snapshot", "queue-operation", "last-prompt", "permission-mode", "mode"}
    | {"custom-title", "ai-title", "agent-name", "tag", "pr-link", "system", "attachment", "cost-state", "atis-latch"}
    | {"api-request", "api-request-route", "api-request-shape", "api-request-blob", "call-started", "tools-used"}
)
_INPUTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Reader:
    """A reply spans several lines, and the results of its first calls may stand between them."""

    def __init__(self) -> None:
        self._answered: dict[str, Turn] = {}  # by thread: the turn whose reply may go on
        self._next: dict[str, Turn] = {}
        self._thread = ""  # of the last line, since a request's shape names none

    def read(self, line: Json) -> Iterator[Turn]:
        """The turns that this line completes."""
        kind = line.get("type")
        if kind not in _BOOKKEEPING and kind not in ("user", "assistant"):
            raise UnknownLine
        if kind != "api-request-shape":
            self._thread = str(line.get("agentId") or "subagent") if line.get("isSidechain") else ""
        thread = self._thread
        following = self._next.setdefault(thread, Turn(CLIENT, thread))
        following.folder = str(line.get("cwd") or following.folder)
        if line.get("subtype") == "compact_boundary":
            following.is_fresh, following.arrived = True, []
        elif kind in ("attachment", "api-request-shape"):
            following.announced |= prefix.announced_in(object_at(line, "attachment") or object_at(line, "shape"))
        elif kind == "user":
            following.is_fresh |= bool(thread) and line.get("parentUuid", "") is None
            _extend(following.arrived, "user", line)
            following.note_time(line)
        elif kind == "assistant" and line["message"].get("model") != "<synthetic>":  # the client's own notices
            yield from self._reply(thread, line)

    def rest(self) -> Iterator[Turn]:
        """The last turns. Results that a transcript ends with count as one more request."""
        yield from self._answered.values()
        for turn in self._next.values():
            if any(block.get("type") == "tool_result" for message in turn.arrived for block in message["content"]):
                yield turn

    def _reply(self, thread: str, line: Json) -> Iterator[Turn]:
        id, last = str(line["message"].get("id") or "") or None, self._answered.get(thread)
        goes_on = last and (id == last.id if id else not self._next[thread].arrived)
        turn = last if last and goes_on else self._next[thread]
        _extend(turn.reply, "assistant", line)
        if turn is last:
            return
        usage = object_at(line["message"], "usage")
        turn.id, turn.input_tokens = id, sum(amount(usage.get(name)) for name in _INPUTS)
        turn.has_long_cache = amount(object_at(usage, "cache_creation").get("ephemeral_1h_input_tokens")) > 0
        turn.note_time(line)
        self._answered[thread] = self._next.pop(thread)
        if last:
            yield last


def _extend(messages: list[Json], role: str, line: Json) -> None:
    content = line["message"]["content"]
    if not isinstance(content, str | list):
        raise TypeError("a message's content is text or blocks")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else without_pictures(objects(content))
    if not messages:
        messages.append({"role": role, "content": []})
    messages[0]["content"] += blocks
