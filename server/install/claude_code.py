"""Claude Code's own settings: the allow rule for `expand`, the post-tool hook and the shell prefix."""

import os
from pathlib import Path
from typing import Any

from ..ways.hook import saved, tool
from . import files, prefix
from .catalog import SERVER
from .files import Change, Data

ALLOW = ("permissions", "allow")
EXPAND = f"mcp__{SERVER}__expand"
_HOOKS = ("hooks", "PostToolUse")
_HOOK = {"type": "mcp_tool", "server": SERVER, "tool": tool.TOOL, "input": tool.INPUT}
_GROUP = {"matcher": "^(Bash|mcp__.*)$", "hooks": [_HOOK]}


def settings_file(root: Path | None) -> Path:
    """In a project, the file that is not shared: the prefix's path exists on this machine only."""
    return root / ".claude/settings.local.json" if root else saved.claude_folder() / "settings.json"


def plan(root: Path | None, wanted: bool) -> list[Change]:
    """In an order that never leaves the settings naming a script that is not there."""
    file = settings_file(root)
    current = prefix_in(file)
    has_ours = prefix.is_ours(current)
    script = prefix.path_for(file)
    previous = prefix.previous_of(Path(current)) if has_ours else prefix.Previous(current, replaced=bool(current))
    if not previous.replaced:
        previous = prefix.Previous(inherited_prefix(root) or previous.command)
    with_prefix = wanted and prefix.bash() is not None

    def edit(data: Data) -> None:
        files.set_listed(data, ALLOW, EXPAND, wanted)
        if root:
            files.set_listed(data, ("enabledMcpjsonServers",), SERVER, wanted)
        _set_hook(data, wanted)
        if with_prefix or (has_ours and previous.replaced):
            files.section(data, "env")[prefix.VARIABLE] = str(script) if with_prefix else previous.command
        elif has_ours:
            files.discard(data, "env", prefix.VARIABLE)

    settings = files.plan(file, edit)
    if with_prefix:
        lines = ["the shell prefix" + (f", which hands commands to {previous.command}" if previous.command else "")]
        return [Change(script, files.text_of(script), prefix.script(previous), lines, is_program=True), settings]
    return [settings, Change(script, files.text_of(script), None)]


def prefix_in(file: Path) -> str:
    return str(files.peek(files.read(file), "env", prefix.VARIABLE) or "")


def inherited_prefix(root: Path | None) -> str:
    """The user's prefix from a weaker source than the file that we write."""
    weaker = [root / ".claude/settings.json", settings_file(None)] if root else []
    found = next(filter(None, [*map(prefix_in, weaker), os.environ.get(prefix.VARIABLE)]), "")
    return prefix.previous_of(Path(found)).command if prefix.is_ours(found) else found


def has_hook(data: Data) -> bool:
    return any(_HOOK in hooks for _, hooks in _groups(data))


def _set_hook(data: Data, wanted: bool) -> None:
    if wanted and has_hook(data):
        return
    for group, hooks in _groups(data):
        if ours := [entry for entry in hooks if files.peek(entry, "tool") == tool.TOOL]:
            hooks[:] = [entry for entry in hooks if entry not in ours]
            if not hooks:
                files.set_listed(data, _HOOKS, group, False)
    files.set_listed(data, _HOOKS, _GROUP, wanted)


def _groups(data: Data) -> list[tuple[Data, list[Any]]]:
    groups = files.peek(data, *_HOOKS)
    listed = groups if isinstance(groups, list) else []
    return [(group, group["hooks"]) for group in listed if isinstance(files.peek(group, "hooks"), list)]
