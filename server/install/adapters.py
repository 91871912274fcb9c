"""The hook or plugin through which each client but Claude Code has its results folded."""

import json
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..settings import UserError
from ..ways import handoff
from ..ways.hook import gemini
from . import files, hooks
from .catalog import SERVER, copilot_folder, opencode_folder, pi_folder
from .files import Change, Data

_STATIC = Path(__file__).with_name("static")


def command(client: str) -> list[str]:
    """Reads an event and prints the reply."""
    return [sys.executable, "-IS", handoff.__file__, "hook", client]


def shell_line(client: str) -> str:
    """It succeeds even once refold is gone, since clients take some statuses for a refusal."""
    words = command(client)
    if sys.platform == "win32":  # PowerShell
        return "& " + " ".join("'" + word.replace("'", "''") + "'" for word in words) + " 2>$null; exit 0"
    python, _, script, *_ = map(shlex.quote, words)
    return f"[ -x {python} ] && [ -f {script} ] && exec {shlex.join(words)} 2>/dev/null; exit 0"


def _is_ours(entry: Any) -> bool:
    return re.search(r"handoff\.py'? '?hook\b", str(files.peek(entry, "command"))) is not None


def edit_gemini(data: Data, wanted: bool) -> None:
    """Its hooks stand in the file that has its servers."""
    ours = [{"name": SERVER, "type": "command", "command": shell_line("gemini")}]
    groups = {event: {"matcher": matcher, "hooks": ours} for event, matcher in gemini.MATCHERS.items()}
    hooks.set_groups(data, groups if wanted else {}, _is_ours)


def _cursor(root: Path | None, wanted: bool) -> Change:
    def edit(data: Data) -> None:
        place, ours = ("hooks", "postToolUse"), {"command": shell_line("cursor")}
        for entry in list(filter(_is_ours, files.peek(data, *place) or [])):
            files.set_listed(data, place, entry, wanted and entry == ours)
            if data == {"version": 1}:
                data.clear()
        if wanted:
            data.setdefault("version", 1)
            files.set_listed(data, place, ours, True)

    return files.plan((root or Path.home()) / ".cursor/hooks.json", edit)


def _copilot(root: Path | None, wanted: bool) -> Change:
    entry = {"type": "command", "powershell" if sys.platform == "win32" else "bash": shell_line("copilot")}
    text = json.dumps({"version": 1, "hooks": {"postToolUse": [entry]}}, indent=2) + "\n"
    return _own_file((root / ".github" if root else copilot_folder()) / "hooks/refold.json", text, wanted)


def _opencode(root: Path | None, wanted: bool) -> Change:
    folder = root / ".opencode" if root else opencode_folder()
    return _own_file(folder / "plugins/refold.js", _script("opencode"), wanted)


def _pi(root: Path | None, wanted: bool) -> Change:
    return _own_file((root / ".pi" if root else pi_folder()) / "extensions/refold.js", _script("pi"), wanted)


def _script(client: str) -> str:
    shared, own = ((_STATIC / f"{name}.js").read_text("utf-8") for name in ("ask", client))
    return shared.replace("COMMAND", json.dumps(command(client))) + own


def _own_file(file: Path, text: str, wanted: bool) -> Change:
    before = files.text_of(file)
    if before is not None and "handoff.py" not in before:
        if wanted:
            raise UserError(f"{file} was left alone: refold did not write it. Rename or remove it first")
        return Change(file, before, before)
    lines = ["the hook that folds results"] if wanted else []
    return Change(file, before, text if wanted else None, lines, own_folders=2)


# For a project's root, or None for the user, and whether it is wanted.
PLANS: dict[str, Callable[[Path | None, bool], Change]] = {
    "copilot": _copilot,
    "vscode": _copilot,
    "cursor": _cursor,
    "opencode": _opencode,
    "pi": _pi,
}
