"""Claude Code's own settings: the allow rules for `expand`, the hooks and the shell prefix."""

import json
import os
import re
from pathlib import Path
from typing import Any

from ..clients import claude_folder
from ..ways import claude
from ..ways.hook import claude_code as tool
from . import files, hooks, prefix
from .catalog import SERVER
from .files import Change, Data

ALLOW = ("permissions", "allow")
EXPAND = f"mcp__{SERVER}__expand"
_EXPAND_IN_A_SHELL = re.compile(r"Bash\('?(/|\w:).*refold(\.exe|\.server)?'? expand:\*\)", re.IGNORECASE)
_HOOK = {"type": "mcp_tool", "server": SERVER, "tool": tool.TOOL, "input": tool.INPUT}
_GROUPS = {event: {"matcher": matcher, "hooks": [_HOOK]} for event, matcher in tool.MATCHERS.items()}


def settings_file(root: Path | None) -> Path:
    """In a project, the file that is not shared: the prefix's path exists on this machine only."""
    return root / ".claude/settings.local.json" if root else claude_folder() / "settings.json"


def plugin_file(root: Path) -> Path:
    """A project's hook lives in a plugin that only this project turns on.

    Copilot CLI reads the project's settings too, and drops all their hooks if one of them calls an MCP tool.
    """
    return claude_folder() / "skills" / f"refold-hook-{files.tag(settings_file(root))}" / ".claude-plugin/plugin.json"


def shell_rule() -> str:
    """Allows the way back for an agent that has no `expand` tool."""
    return f"Bash({claude.expand_command()}:*)"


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
        _allow_in_a_shell(data, wanted)
        if root:
            files.set_listed(data, ("enabledMcpjsonServers",), SERVER, wanted)
            _enable_plugin(data, root, wanted)
        hooks.set_groups(data, _GROUPS if wanted and not root else {}, _is_ours)
        if with_prefix or (has_ours and previous.replaced):
            files.section(data, "env")[prefix.VARIABLE] = str(script) if with_prefix else previous.command
        elif has_ours:
            files.discard(data, "env", prefix.VARIABLE)

    settings = files.plan(file, edit)
    plugin = [_plugin(root, wanted)] if root else []
    if with_prefix:
        lines = ["the shell prefix" + (f", which hands commands to {previous.command}" if previous.command else "")]
        return [
            Change(script, files.text_of(script), prefix.script(previous), lines, is_program=True),
            *plugin,
            settings,
        ]
    return [settings, *plugin, *(Change(path, files.text_of(path), None) for path in (script, claude.fold_all_file()))]


def prefix_in(file: Path) -> str:
    return str(files.peek(files.read(file), "env", prefix.VARIABLE) or "")


def inherited_prefix(root: Path | None) -> str:
    """The user's prefix from a weaker source than the file that we write."""
    weaker = [root / ".claude/settings.json", settings_file(None)] if root else []
    found = next(filter(None, [*map(prefix_in, weaker), os.environ.get(prefix.VARIABLE)]), "")
    return prefix.previous_of(Path(found)).command if prefix.is_ours(found) else found


def has_hook(data: Data, root: Path | None) -> bool:
    """Whether these settings call our hook, as written by any version."""
    return has_own_hook(data) or bool(root and files.peek(data, "enabledPlugins", _plugin_id(root)))


def has_own_hook(data: Data) -> bool:
    """Whether it stands in the settings themselves."""
    return any(_is_ours(entry) for _, _, entries in hooks.groups(data) for entry in entries)


def is_current(data: Data, root: Path | None) -> bool:
    """Whether our hook is called on every event that it needs. More events do no harm."""
    groups = hooks.groups(files.read(plugin_file(root)) if root else data)
    return _GROUPS.keys() <= {event for event, _, entries in groups if _HOOK in entries}


def _plugin(root: Path, wanted: bool) -> Change:
    file = plugin_file(root)
    about = {"name": file.parents[1].name, "description": f"refold's hook, for {root}", "defaultEnabled": False}
    text = json.dumps(about | {"hooks": {event: [group] for event, group in _GROUPS.items()}}, indent=2) + "\n"
    lines = ["the hooks, as a plugin for this project"] if wanted else []
    return Change(file, files.text_of(file), text if wanted else None, lines, own_folders=2)


def _plugin_id(root: Path) -> str:
    return f"{plugin_file(root).parents[1].name}@skills-dir"


def _enable_plugin(data: Data, root: Path, wanted: bool) -> None:
    """Settings that were copied from another project name its plugin."""
    for name in list(files.peek(data, "enabledPlugins") or ()):
        if name.startswith("refold-hook-") and not (wanted and name == _plugin_id(root)):
            files.discard(data, "enabledPlugins", name)
    if wanted:
        files.section(data, "enabledPlugins")[_plugin_id(root)] = True


def _allow_in_a_shell(data: Data, wanted: bool) -> None:
    """A rule for a refold that has since moved goes."""
    rules = files.peek(data, *ALLOW)
    for rule in list(rules) if isinstance(rules, list) else []:
        if _EXPAND_IN_A_SHELL.fullmatch(str(rule)) and rule != shell_rule():
            files.set_listed(data, ALLOW, rule, False)
    files.set_listed(data, ALLOW, shell_rule(), wanted)


def _is_ours(entry: Any) -> bool:
    return bool(files.peek(entry, "tool") == tool.TOOL)
