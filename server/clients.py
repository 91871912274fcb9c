"""What agent clients leave around them: their flags, the variables that they set, and Claude Code's settings."""

import json
import os
import re
import sys
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from . import project

_MARKS = ("CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "COPILOT_CLI", "PI_CODING_AGENT")
_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}


def marks_in(variables: Container[str]) -> list[str]:
    """Those that say that a client started this command."""
    return [mark for mark in _MARKS if mark in variables]


def values_of(*flags: str) -> list[str]:
    """What our parent, the client, was given after these flags."""
    return re.findall(f"\0(?:{'|'.join(flags)})[\0= ]([^\0]*)", _arguments(os.getppid()))


@cache
def _arguments(process: int) -> str:
    """With a NUL before each flag. Without /proc, a flag's value runs on to the next flag."""
    if sys.platform == "win32":
        return ""
    if sys.platform == "linux":
        return os.fsdecode(Path(f"/proc/{process}/cmdline").read_bytes())
    from subprocess import check_output

    return os.fsdecode(check_output(["ps", "-ww", "-o", "args=", "-p", str(process)])).strip().replace(" -", "\0-")


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def codex_folder(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def json_in(file: Path, *keys: str) -> Any:
    """The value under these keys. None if there is none, or if the client could not read the file either."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        value = json.loads(file.read_bytes())
        for key in keys:
            value = value[key]
        return value
    return None


def claude_settings(root: Path, *keys: str) -> Iterator[tuple[Path, Any]]:
    """Each file that has this setting, the strongest first. A linked worktree shares the main one's local file."""
    managed = Path(_MANAGED.get(sys.platform, "/etc/claude-code"))
    files = [*sorted(managed.glob("managed-settings.d/[!.]*.json"), reverse=True), managed / "managed-settings.json"]
    files += [Path(top) / ".claude/settings.local.json" for top in (project.name_of(root), root)]
    for file in [*files, root / ".claude/settings.json", claude_folder() / "settings.json"]:
        if (value := json_in(file, *keys)) is not None:
            yield file, value
