"""How much of a tool's output a client passes to its model, as observed. Sizes are in characters."""

import os
from typing import NamedTuple

CLAUDE_FAILURE = 10_000
CLAUDE_MCP = 50_000
CLAUDE_PREVIEW = 2_000
CODEX = 40_000
# In place of the client's short preview, pages of a listing would cost more than they tell.
INSTEAD_OF_A_PREVIEW = 8_000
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
    return Delivery(kept - _MARGIN, text[:CLAUDE_PREVIEW] if len(text) > kept else None)


def claude_mcp(text: str) -> Delivery:
    return Delivery(INSTEAD_OF_A_PREVIEW, text[:CLAUDE_PREVIEW]) if len(text) > CLAUDE_MCP else Delivery()


def of_mcp_client(name: str, text: str) -> Delivery:
    """For a tool's result, by the name that the client gives its servers."""
    return claude_mcp(text) if name == "claude-code" else _codex(text) if name.startswith("codex") else Delivery()


def of_calling_client(text: str, *, failed: bool) -> Delivery:
    """For a command, by the marks that a client leaves in its environment."""
    if "CODEX_THREAD_ID" in os.environ:
        return _codex(text)
    return claude_shell(text, failed=failed) if "CLAUDECODE" in os.environ else Delivery()


def _codex(text: str) -> Delivery:
    return Delivery(CODEX - _MARGIN, _both_ends(text, CODEX) if len(text) > CODEX else None)


def _both_ends(text: str, limit: int) -> str:
    return text[: limit // 2] + text[-(limit // 2) :]
