"""How much of a tool's output a client passes to its model, as observed. Sizes are in characters."""

import os
from typing import NamedTuple

CLAUDE_FAILURE = 10_000
CLAUDE_MCP = 50_000
CLAUDE_PREVIEW = 2_000
CODEX = 40_000
_MARGIN = 100  # the client adds a line of its own, such as the exit code


class Delivery(NamedTuple):
    max_chars: int | None = None  # the longest view that the client leaves whole
    delivered: str | None = None  # what it would have shown of the original, if not all


def claude_shell(text: str, *, failed: bool) -> Delivery:
    chosen = os.environ.get("BASH_MAX_OUTPUT_LENGTH", "")
    kept = int(chosen) if chosen.isdecimal() and int(chosen) >= CLAUDE_PREVIEW else 30_000
    if failed:
        limit = min(kept, CLAUDE_FAILURE)
        return Delivery(limit - _MARGIN, _both_ends(text[:kept], limit) if len(text) > limit else None)
    return _saved_beyond(kept, text)


def claude_mcp(text: str) -> Delivery:
    return _saved_beyond(CLAUDE_MCP, text)


def of_calling_client(text: str, *, failed: bool) -> Delivery:
    """For a command, by the marks that a client leaves in its environment."""
    if "CODEX_THREAD_ID" in os.environ:
        return Delivery(CODEX - _MARGIN, _both_ends(text, CODEX) if len(text) > CODEX else None)
    return claude_shell(text, failed=failed) if "CLAUDECODE" in os.environ else Delivery()


def _saved_beyond(limit: int, text: str) -> Delivery:
    return Delivery(limit - _MARGIN, text[:CLAUDE_PREVIEW] if len(text) > limit else None)


def _both_ends(text: str, limit: int) -> str:
    return text[: limit // 2] + text[-(limit // 2) :]
