"""What the ways in know of Claude Code: its settings, its limits and its agents' way back."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import clients, limits
from .process import launcher

HOOK_TOOL = "post_tool_hook"


def setting(root: Path, *keys: str) -> Any:
    """The value from the strongest settings file that has one."""
    return next((value for _, value in clients.claude_settings(root, *keys)), None)


def shell_limit(root: Path, *, failed: bool, environ: Mapping[str, str] = os.environ) -> limits.Limit:
    """With room for the way back."""
    chosen = setting(started_in(root, environ), "bashOutputMaxChars")
    variable = environ.get("BASH_MAX_OUTPUT_LENGTH", "")
    return limits.claude_shell(failed=failed, setting=chosen, variable=variable).without(way_back())


def fold_all_file() -> Path:
    """While it exists, the shell prefix also folds commands that succeed."""
    return clients.claude_folder() / "refold-fold-all"


def started_in(root: Path, environ: Mapping[str, str]) -> Path:
    return Path(environ.get("CLAUDE_PROJECT_DIR") or root)


def expand_command() -> str:
    """By its full path, because the agent's PATH may not have refold. `init` allows exactly this."""
    return shlex.join([*launcher(), "expand"])


def way_back() -> str:
    """Follows a view, for an agent that has a shell and may lack our tools: a subagent, or one in a linked worktree."""
    return f"[with no expand tool, run: {expand_command()} ID --lines A-B]\n"
