"""What the ways in know of Claude Code: its settings, its limit on a command's output, and its agents' way back."""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import limits, project
from .process import launcher

_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}


def folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def setting(root: Path, *keys: str) -> Any:
    """The value from the strongest settings file that has one. A linked worktree shares the main one's local file."""
    files = [Path(_MANAGED.get(sys.platform, "/etc/claude-code")) / "managed-settings.json"]
    files += [Path(top) / ".claude/settings.local.json" for top in (project.name_of(root), root)]
    for file in [*files, root / ".claude/settings.json", folder() / "settings.json"]:
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            value = json.loads(file.read_bytes())
            for key in keys:
                value = value[key]
            return value
    return None


def shell_limit(root: Path, *, failed: bool, environ: Mapping[str, str] = os.environ) -> limits.Limit:
    """With room for the way back."""
    started_in = Path(environ.get("CLAUDE_PROJECT_DIR") or root)
    chosen, variable = setting(started_in, "bashOutputMaxChars"), environ.get("BASH_MAX_OUTPUT_LENGTH", "")
    return limits.claude_shell(failed=failed, setting=chosen, variable=variable).without(way_back())


def expand_command() -> str:
    """By its full path, because the agent's PATH may not have refold. `init` allows exactly this."""
    return shlex.join([*launcher(), "expand"])


def way_back() -> str:
    """Follows a view, for an agent that has a shell and may lack our tools: a subagent, or one in a linked worktree."""
    return f"[with no expand tool, run: {expand_command()} ID --lines A-B]\n"
