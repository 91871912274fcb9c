"""How much of a tool's output each client passes to its model, as observed."""

import os
from dataclasses import dataclass, replace

from refold.engine import Options

_MARGIN = 100  # the client adds a line of its own, such as the exit code


@dataclass(frozen=True)
class Limit:
    characters: int
    preview: int = 0  # past the limit, the client shows this much of the start. With 0, it shows both ends.
    reads: int | None = None  # it takes those ends from this much of the start

    def applied_to(self, options: Options) -> Options:
        """With the size of the longest view that the client leaves whole."""
        return replace(options, max_chars=self.characters - _MARGIN)

    def cut(self, text: str) -> str | None:
        """What the client shows of a text that is over the limit. None for one within it."""
        if len(text) <= self.characters:
            return None
        read, half = text[: self.reads], self.characters // 2
        return text[: self.preview] if self.preview else read[:half] + read[-half:]


CLAUDE_MCP = Limit(50_000, preview=2_000)
CODEX = Limit(40_000)


def claude_shell(*, failed: bool) -> Limit:
    chosen = os.environ.get("BASH_MAX_OUTPUT_LENGTH", "")
    kept = int(chosen) if chosen.isdecimal() and int(chosen) >= CLAUDE_MCP.preview else 30_000
    return Limit(min(kept, 10_000), reads=kept) if failed else replace(CLAUDE_MCP, characters=kept)


def of_mcp_client(name: str) -> Limit | None:
    """For a tool's result, by the name that the client gives its servers."""
    return CLAUDE_MCP if name.startswith("claude-code") else CODEX if name.startswith("codex") else None


def of_calling_client(*, failed: bool) -> Limit | None:
    """For a command, by the marks that a client leaves in its environment."""
    if "CODEX_THREAD_ID" in os.environ:
        return CODEX
    return claude_shell(failed=failed) if "CLAUDECODE" in os.environ else None
