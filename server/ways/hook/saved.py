"""The files in which Claude Code keeps a command's output."""

import re
import time
from pathlib import Path

from refold.engine.options import MAX_BYTES
from .. import claude

_MARK_LIFE = 86_400  # seconds


def read(path: str, session: str) -> str | None:
    """An output that was too long for the model, if `path` is one that this conversation saved."""
    file, projects = Path(path).resolve(), (claude.folder() / "projects").resolve()
    if not file.is_relative_to(projects) or file.relative_to(projects).parts[1:2] != (session,):
        return None
    if file.parent.name != "tool-results" or not file.is_file() or file.stat().st_size > MAX_BYTES:
        return None
    return file.read_bytes().decode(errors="surrogateescape")


def mark_background(home: Path, task: str) -> None:
    """The prefix cannot tell a background job from another command, but the hook can."""
    if re.fullmatch(r"[\w-]{1,64}", task):
        folder = home / "background"
        for made in (home, folder):
            made.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / task).touch(0o600)
        for mark in folder.iterdir():
            if mark.stat().st_mtime < time.time() - _MARK_LIFE:
                mark.unlink(missing_ok=True)


def is_background(home: Path, output: Path) -> bool:
    return (home / "background" / output.stem).exists()
