"""Counts Codex's requests that only ask whether a command has ended, and those that the proxy's longer waits spare."""

from collections import Counter
from collections.abc import Iterable

from refold.server.ways.conversation import polls
from refold.server.ways.conversation.apis import ToolResult, ToolUse
from .turns import Turn

COUNTS = ("requests", "sent_tokens", "saved_requests", "saved_sent_tokens")


class Polls:
    """Of one conversation."""

    def __init__(self) -> None:
        self._sessions = polls.Sessions()
        self._last_needed = 0.0  # when the model last made a reply that no longer wait would have spared

    def take(self, turn: Turn, results: Iterable[ToolResult], size: int, counts: Counter[str]) -> None:
        """`results` are new in the turn's request, and `size` is its tokens."""
        self._sessions.note(results)
        calls = [
            ToolUse(str(item.get("name")), item.get("arguments", item.get("input")), str(item.get("namespace") or ""))
            for item in turn.reply
            if str(item.get("type")).endswith("_call")
        ]
        if calls and all(map(_is_poll, calls)):
            counts.update(requests=1, sent_tokens=size)
            waits = [wait for call in calls for wait in polls.waits_in(call)]
            is_soon = turn.at is not None and turn.at - self._last_needed < polls.LONGEST_WAIT / 1000
            if is_soon and waits and all(map(self._sessions.will_end, waits)):
                counts.update(saved_requests=1, saved_sent_tokens=size)
                return
        self._last_needed = turn.at or 0


def _is_poll(call: ToolUse) -> bool:
    waits = polls.waits_in(call)
    return all(wait.polled for wait in waits) if waits else call.name == "wait" and "cell_id" in str(call.input)
