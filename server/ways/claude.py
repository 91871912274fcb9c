"""What the ways in know of Claude Code: its settings, its other hooks, its limits, and its agents' way back."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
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
    chosen = setting(_started_in(root, environ), "bashOutputMaxChars")
    variable = environ.get("BASH_MAX_OUTPUT_LENGTH", "")
    return limits.claude_shell(failed=failed, setting=chosen, variable=variable).without(way_back())


def other_hooks(root: Path, environ: Mapping[str, str] = os.environ) -> Iterator[tuple[Path, str]]:
    """The file and matcher of each hook, apart from ours, that may replace a result."""
    root = _started_in(root, environ)
    for file, groups in [*clients.claude_settings(root, "hooks", "PostToolUse"), *_hooks_of_plugins(root)]:
        with suppress(AttributeError, LookupError, TypeError):  # the client does not run what is malformed
            for group in groups:
                if any(hook.get("tool") != HOOK_TOOL and not hook.get("async") for hook in group["hooks"]):
                    yield file, str(group.get("matcher") or "*")


def has_other_hook(root: Path, tool: str, environ: Mapping[str, str] = os.environ) -> bool:
    """Hooks run side by side and either reply may win, so ours could undo one that removes secrets."""
    return any(may_match(matcher, tool) for _, matcher in other_hooks(root, environ))


def may_match(matcher: str, tool: str) -> bool:
    """A matcher is a list of names, `*` or a regular expression. A doubt counts as a match."""
    try:
        return any(re.search(part.strip(), tool) for part in [matcher, *matcher.split(",")])
    except re.error:
        return True


def fold_all_file() -> Path:
    """While it exists, the shell prefix also folds commands that succeed."""
    return clients.claude_folder() / "refold-fold-all"


def _hooks_of_plugins(root: Path) -> Iterator[tuple[Path, Any]]:
    user = clients.claude_folder()
    folders = [*user.glob("skills/*"), *root.glob(".claude/skills/*")]
    with suppress(AttributeError, LookupError, TypeError):
        for name, copies in clients.json_in(user / "plugins/installed_plugins.json", "plugins").items():
            if setting(root, "enabledPlugins", name):
                folders += [Path(copy["installPath"]) for copy in copies]
    for folder in folders:
        manifest = folder / ".claude-plugin/plugin.json"
        given = clients.json_in(manifest, "hooks")  # the hooks themselves, the path of their file, or a list of either
        for hooks in ["hooks/hooks.json", *(given if isinstance(given, list) else [given])]:
            file, events = manifest, hooks
            if isinstance(hooks, str):
                file, events = folder / hooks, clients.json_in(folder / hooks, "hooks")
            if isinstance(events, dict):
                yield file, events.get("PostToolUse", [])


def _started_in(root: Path, environ: Mapping[str, str]) -> Path:
    return Path(environ.get("CLAUDE_PROJECT_DIR") or root)


def expand_command() -> str:
    """By its full path, because the agent's PATH may not have refold. `init` allows exactly this."""
    return shlex.join([*launcher(), "expand"])


def way_back() -> str:
    """Follows a view, for an agent that has a shell and may lack our tools: a subagent, or one in a linked worktree."""
    return f"[with no expand tool, run: {expand_command()} ID --lines A-B]\n"
