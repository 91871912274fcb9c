"""Writes the script that Claude Code puts before every shell command."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from ..clients import claude_folder
from ..ways import claude, handoff
from . import files

VARIABLE = "CLAUDE_CODE_SHELL_PREFIX"
_NAME = re.compile(r"refold-shell-[0-9a-f]{8}")
_RECEIPT = "# previous prefix: "


class Previous(NamedTuple):
    """The prefix that the user had, which ours hands every command to."""

    command: str = ""
    replaced: bool = False  # it stood in the very file that we changed, so it goes back there


def bash() -> str | None:
    return None if sys.platform == "win32" else shutil.which("bash", path="/bin:/usr/bin") or shutil.which("bash")


def path_for(settings_file: Path) -> Path:
    """Outside the project and the store: moving the one or purging the other must not break the shell."""
    return claude_folder() / f"refold-shell-{files.tag(settings_file)}"


def is_ours(command: str) -> bool:
    return _NAME.fullmatch(Path(command).name) is not None


def previous_of(path: Path) -> Previous:
    lines = path.read_text("utf-8").splitlines() if path.is_file() else []
    receipts = [json.loads(line.removeprefix(_RECEIPT)) for line in lines if line.startswith(_RECEIPT)]
    return Previous(*receipts[0]) if receipts else Previous()


def script(previous: Previous) -> str:
    values = {"python": sys.executable, "handoff": handoff.__file__, "fold_all_file": str(claude.fold_all_file())}
    lines = [f"{_RECEIPT}{json.dumps(previous)}", f"rf_previous=({shlex.join(_words(previous.command))})"]
    lines += [f"rf_{name}={shlex.quote(value)}" for name, value in values.items()]
    template = Path(__file__).with_suffix(".bash").read_text("utf-8")
    # With -p, bash takes no options, functions or start-up file from the environment.
    return f"#!{bash()} -p\n" + template.replace("# SETTINGS", "\n".join(lines))


def _words(command: str) -> list[str]:
    """The client reads a prefix as a path, and what follows its last " -" as options."""
    path, dash, options = command.rpartition(" -")
    return [path, *shlex.split(f"-{options}")] if path and dash else [command] if command else []
