"""Finds the user's own hooks in Claude Code that may replace a result.

Hooks run side by side and either reply may win, so ours could undo one that removes secrets. A doubt counts as a hook.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import clients
from . import claude

_EVENT = "PostToolUse"
_UNKNOWN: Any = [{"hooks": [{}]}]  # a hook for every tool
_IN_FRONT_MATTER = re.compile(rf"---\n(?:(?!---).*\n)*?.*\b{_EVENT}\b((?:(?!---).*\n)*)")


def find(root: Path, environ: Mapping[str, str] = os.environ) -> Iterator[tuple[Path, str]]:
    """The file and matcher of each."""
    root = claude.started_in(root, environ)
    for file, groups in [*clients.claude_settings(root, "hooks", _EVENT), *_of_flags(root), *_of_plugins(root)]:
        with suppress(AttributeError, LookupError, TypeError):  # the client does not run what is malformed
            for group in groups:
                if any(hook.get("tool") != claude.HOOK_TOOL and not hook.get("async") for hook in group["hooks"]):
                    yield file, str(group.get("matcher") or "*")
    yield from _of_front_matter(root)


def cover(root: Path, tool: str, environ: Mapping[str, str] = os.environ) -> bool:
    return any(may_match(matcher, tool) for _, matcher in find(root, environ))


def may_match(matcher: str, tool: str) -> bool:
    """A matcher is a list of names, `*` or a regular expression."""
    try:
        return any(re.search(part.strip(), tool) for part in [matcher, *matcher.split(",")])
    except re.error:
        return True


def _of_flags(root: Path) -> Iterator[tuple[Path, Any]]:
    """`--settings` takes a file, or the JSON itself."""
    for value in clients.values_of("--settings"):
        try:
            given = json.loads(value if value.lstrip().startswith("{") else (root / value).read_bytes())
            yield root / value, given.get("hooks", {}).get(_EVENT, [])
        except (OSError, ValueError, AttributeError):
            yield root / value, _UNKNOWN
    for folder in (root / value for value in clients.values_of("--plugin-dir")):
        yield from _of_plugin(folder) if folder.is_dir() else [(folder, _UNKNOWN)]


def _of_plugins(root: Path) -> Iterator[tuple[Path, Any]]:
    user = clients.claude_folder()
    folders = [*user.glob("skills/*"), *root.glob(".claude/skills/*")]
    with suppress(AttributeError, LookupError, TypeError):
        for name, copies in clients.json_in(user / "plugins/installed_plugins.json", "plugins").items():
            if claude.setting(root, "enabledPlugins", name):
                folders += [Path(copy["installPath"]) for copy in copies]
    for folder in folders:
        yield from _of_plugin(folder)


def _of_plugin(folder: Path) -> Iterator[tuple[Path, Any]]:
    manifest = folder / ".claude-plugin/plugin.json"
    given = clients.json_in(manifest, "hooks")  # the hooks themselves, the path of their file, or a list of either
    for hooks in ["hooks/hooks.json", *(given if isinstance(given, list) else [given])]:
        file, events = manifest, hooks
        if isinstance(hooks, str):
            file, events = folder / hooks, clients.json_in(folder / hooks, "hooks")
        if isinstance(events, dict):
            yield file, events.get(_EVENT, [])


def _of_front_matter(root: Path) -> Iterator[tuple[Path, str]]:
    """Those of agents and skills. They count even while their owner is not at work, which we cannot see."""
    for top in (clients.claude_folder(), root / ".claude"):
        for file in [*top.glob("agents/**/*.md"), *top.glob("commands/**/*.md"), *top.glob("skills/*/SKILL.md")]:
            with suppress(OSError):
                if found := _IN_FRONT_MATTER.match(file.read_text("utf-8-sig", "replace")):
                    matchers = re.findall(r"""(?m)^[ -]*matcher: *["']?(.*?)["']? *(?: #.*)?$""", found[1])
                    is_each_named = 0 < found[1].count("hooks:") <= len(matchers)
                    yield from ((file, matcher or "*") for matcher in (matchers if is_each_named else ["*"]))
