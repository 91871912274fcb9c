"""How much of a tool's output each client passes to its model, as observed."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from refold.engine import Options
from refold.engine.parts.slices import PAGE, Size
from . import project
from .clients import codex_folder, marks_in

_MARGIN = 100  # the client adds a line of its own, such as the exit code
_MARGIN_LINES = 5
_LEAST, _LEAST_LINES = 1_000, 20  # a view needs this much, whatever the user has set


@dataclass(frozen=True)
class Limit:
    characters: int
    preview: int = 0  # past the limit, the client shows this much of the start. With 0, it shows both ends.
    reads: int | None = None  # it takes those ends from this much of the start
    bytes: int | None = None
    lines: int | None = None
    # Gemini CLI parses a text that is JSON into `structuredContent` if that is unset, and then rejects an array.
    parses_text: bool = False

    def applied_to(self, options: Options) -> Options:
        """With the size of the longest view that the client leaves whole."""
        room = self._room()
        return replace(options, max_chars=room.characters, max_bytes=room.bytes, max_lines=room.lines)

    @property
    def page(self) -> Size:
        """The size of one answer from `expand`."""
        room = self._room()
        return replace(room, characters=min(room.characters, PAGE.characters))

    def without(self, note: str) -> "Limit":
        """What is left for a view that this note follows."""
        size = len(os.fsencode(note))
        return replace(self, characters=self.characters - size, bytes=self.bytes and self.bytes - size)

    def cut(self, text: str) -> str | None:
        """What the client shows of a text that is over the limit. None for one within it."""
        kept = Size(self.characters, self.bytes, self.lines).reach(text)
        if kept == len(text):
            return None
        read, half = text[: self.reads], kept // 2
        return text[: self.preview] if self.preview else read[:half] + read[len(read) - half :]

    def _room(self) -> Size:
        return Size(self.characters, self.bytes, self.lines).less(_MARGIN, _MARGIN_LINES)


CLAUDE_MCP = Limit(50_000, preview=2_000)
CLAUDE_SEARCH = Limit(20_000, preview=2_000)
CODEX = Limit(40_000, bytes=40_000)
GEMINI = Limit(40_000, parses_text=True)
OPENCODE = Limit(51_200, bytes=51_200, lines=2_000)
COPILOT = Limit(20_480, preview=500, bytes=20_480)
PI = Limit(20_000, bytes=20_000, lines=2_000)
PI_SHELL = Limit(51_200, bytes=51_200, lines=2_000)

# By the first word of the name that a client gives its servers.
_BY_NAME = {"claude-code": CLAUDE_MCP, "codex": CODEX, "gemini-cli": GEMINI, "opencode": OPENCODE}
_BY_NAME |= {"copilot": COPILOT, "github-copilot": COPILOT, "pi": PI}
# By the variable that a client sets for its commands.
_BY_MARK = {"CODEX_THREAD_ID": CODEX, "GEMINI_CLI": GEMINI, "OPENCODE": OPENCODE}
_BY_MARK |= {"COPILOT_CLI": COPILOT, "PI_CODING_AGENT": PI_SHELL}


def claude_shell(*, failed: bool, setting: object = None, variable: str = "") -> Limit:
    """`setting` is `bashOutputMaxChars`. Without it, BASH_MAX_OUTPUT_LENGTH can lower the limit, but not raise it."""
    read = max(int(variable), CLAUDE_MCP.preview) if variable.isdecimal() else 30_000
    shown = min(read, 30_000)
    if isinstance(setting, int):
        read = shown = min(max(setting, 4_000), 128_000)
    return Limit(min(shown, 10_000), reads=read) if failed else replace(CLAUDE_MCP, characters=shown)


def of_mcp_client(name: str) -> Limit | None:
    """For a tool's result."""
    return next((as_set(limit) for known, limit in _BY_NAME.items() if f"{name}-".startswith(f"{known}-")), None)


def of_calling_client(claude: Limit, environ: Mapping[str, str] = os.environ) -> Limit | None:
    """For a command. One client may have started another, so the tightest limit among those that left a mark holds."""
    marked = [as_set(_BY_MARK.get(mark, claude), environ) for mark in marks_in(environ)]
    return min(marked, key=lambda limit: limit.characters, default=None)


def as_set(limit: Limit, environ: Mapping[str, str] = os.environ) -> Limit:
    """One of the limits above, lowered to what the user has set in its client."""
    sizes, lines = [], []
    if limit is CLAUDE_MCP:  # it counts tokens only past two characters for each that is allowed
        sizes = [2 * tokens for tokens in _in_variable(environ, "MAX_MCP_OUTPUT_TOKENS")]
    elif limit is COPILOT:
        sizes = _in_variable(environ, "COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES")
    elif limit is CODEX:
        user = codex_folder(environ) / "config.toml"
        sizes = [4 * tokens for tokens in _in_files("tool_output_token_limit", user, ".codex/config.toml")]
    elif limit is GEMINI:
        user = Path(environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini/settings.json")
        sizes = _in_files("truncateToolOutputThreshold", user, ".gemini/settings.json")
    elif limit is OPENCODE:
        user = Path(environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
        files = [folder / name for folder in (user, Path()) for name in ("opencode.json", "opencode.jsonc")]
        sizes, lines = _in_files("max_bytes", *files), _in_files("max_lines", *files)
    if sizes:
        size = min(max(min(sizes), _LEAST), limit.characters)
        limit = replace(limit, characters=size, bytes=limit.bytes and size)
    if lines and limit.lines:
        limit = replace(limit, lines=min(max(min(lines), _LEAST_LINES), limit.lines))
    return limit


def _in_variable(environ: Mapping[str, str], name: str) -> list[int]:
    return [int(number) for number in re.findall(r"^[1-9]\d*$", environ.get(name, ""))]


def _in_files(key: str, *files: Path | str) -> list[int]:
    """Each positive number that the key has, in TOML or in JSON with comments. A relative path is the project's."""
    found = []
    for file in files:
        with suppress(OSError):
            text = (project.root_of(Path.cwd()) / file).read_text("utf-8-sig", "replace")
            found += re.findall(rf'(?m)(?:^|[{{,])[ \t]*"?{key}"? *[:=] *([1-9][\d_]*)', text)
    return [int(number.replace("_", "")) for number in found]
