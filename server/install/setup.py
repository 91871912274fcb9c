"""Everything that setting up one client changes."""

from pathlib import Path

from . import claude_code, files
from .catalog import CLIENTS, SERVER
from .files import Change, Data


def plan(name: str, root: Path | None, wanted: bool) -> list[Change]:
    """For the project at `root`, or the user. Raises UserError before anything is written."""
    changes = [CLIENTS[name].plan(root, wanted)]
    if name == "claude-code":
        changes += claude_code.plan(root, wanted)
    if name == "gemini":
        changes.append(_gemini_policy(root, wanted))
    if name == "cursor" and root is None:
        changes.append(
            files.plan(Path.home() / ".cursor/permissions.json", lambda data: _allow_in_cursor(data, wanted))
        )
    return [change for change in changes if change.is_needed]


def _gemini_policy(root: Path | None, wanted: bool) -> Change:
    """Gemini CLI reads policies from the user's folder only. At the lowest priority, the user's own rules win."""
    file = Path.home() / ".gemini/policies" / f"{SERVER}-{files.tag(root) if root else 'user'}.toml"
    rule = ["[[rule]]", f'mcpName = "{SERVER}"', 'toolName = "expand"', 'decision = "allow"', "priority = 0"]
    return Change(file, files.text_of(file), "\n".join([*rule, ""]) if wanted else None, rule if wanted else [])


def _allow_in_cursor(data: Data, wanted: bool) -> None:
    """Making or dropping this list would override, or bring back, the one in the app."""
    allowed, tool = data.get("mcpAllowlist"), f"{SERVER}:expand"
    if isinstance(allowed, list) and wanted != (tool in allowed):
        allowed[:] = [*allowed, tool] if wanted else [other for other in allowed if other != tool]
