"""Everything that setting up one client changes."""

from pathlib import Path

from ..ways.hook import gemini
from . import adapters, claude_code, files
from .catalog import CLIENTS, SERVER
from .files import Change, Data


def plan(name: str, root: Path | None, wanted: bool, board: bool | None = None) -> list[Change]:
    """For the project at `root`, or the user. Raises UserError before anything is written."""
    is_kept = not wanted and is_anothers(name, root)
    also = adapters.edit_gemini if name == "gemini" else None
    changes = [] if is_kept else [CLIENTS[name].plan(root, wanted, board, also)]
    if name in adapters.PLANS:
        changes.append(adapters.PLANS[name](root, wanted))
    if name == "claude-code":
        changes += claude_code.plan(root, wanted)
    if name == "gemini":
        changes.append(_gemini_policy(root, wanted))
    if name == "cursor" and root is None:
        changes.append(
            files.plan(Path.home() / ".cursor/permissions.json", lambda data: _allow_in_cursor(data, wanted))
        )
    return [change for change in changes if change.is_needed]


def has_hook(name: str, root: Path | None) -> bool:
    """As written by any version."""
    if name == "claude-code":
        return claude_code.has_hook(files.read(claude_code.settings_file(root)), root)
    if name == "gemini":
        return files.plan(CLIENTS[name].file(root), lambda data: adapters.edit_gemini(data, False)).is_needed
    return name in adapters.PLANS and adapters.PLANS[name](root, False).is_needed


def is_anothers(name: str, root: Path | None) -> bool:
    """Whether another client needs this one's server: Claude Code and Copilot share a project's file."""
    other = {"claude-code": "copilot", "copilot": "claude-code", "vscode": "claude-code"}.get(name)
    return bool(root and other and has_hook(other, root))


def _gemini_policy(root: Path | None, wanted: bool) -> Change:
    """Gemini CLI reads policies from the user's folder only. At the lowest priority, the user's own rules win."""
    file = gemini.folder() / "policies" / f"{SERVER}-{files.tag(root) if root else 'user'}.toml"
    rule = ["[[rule]]", f'mcpName = "{SERVER}"', 'toolName = "expand"', 'decision = "allow"', "priority = 0"]
    return Change(file, files.text_of(file), "\n".join([*rule, ""]) if wanted else None, rule if wanted else [])


def _allow_in_cursor(data: Data, wanted: bool) -> None:
    """Making or dropping this list would override, or bring back, the one in the app."""
    allowed, tool = data.get("mcpAllowlist"), f"{SERVER}:expand"
    if isinstance(allowed, list) and wanted != (tool in allowed):
        allowed[:] = [*allowed, tool] if wanted else [other for other in allowed if other != tool]
