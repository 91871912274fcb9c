"""Starts a command under `refold run`. A short command waits for every import here, so there are few."""

import os
import shlex
import signal
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .capture import capture, windows_ready
from .endless import is_endless
from .folder import Folder

if TYPE_CHECKING:
    from ..settings import Way

_SHORT = 1_200  # bytes: about the default `min_tokens`
_BYTES_PER_TOKEN = 4
_NEEDED_FIRST = ("off", "min_tokens")  # the settings that must be known before the command starts
_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "fish"})


def start(
    argv: list[str],
    *,
    way: "Way" = "run",
    label: str = "",
    force: bool = False,
    budget: int | None = None,
    **flags: Any,
) -> int:
    """Run `argv` and return its status. `label` is the command as its author wrote it; `flags` are settings."""
    label = label or shlex.join(argv)
    job = {"way": way, "command": label, "budget": budget, "flags": flags}
    off, short = _first_settings(way)
    reason = "off" if off else "endless" if is_endless(label) else "" if force or not _is_diverted() else "redirected"
    if reason == "redirected" and not os.path.sameopenfile(1, 2):
        print("refold: not folded, because the output goes to a pipe or a file (see --force)", file=sys.stderr)
    if reason:
        with suppress(Exception):
            from .worker import open_service

            service = open_service(**flags)
            service.record(way, reason=reason, command=label)
            service.flush()
    try:
        return become(argv) if reason else capture(argv, lambda: Folder(job), min(short, budget or short))
    except OSError as error:
        print(f"refold: cannot run {argv[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126


def become(argv: list[str]) -> int:
    """Run `argv` as if refold were not there."""
    if sys.platform == "win32":  # its exec returns to the caller at once
        return subprocess.call(windows_ready(argv))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    return os.execvp(argv[0], argv)


def _first_settings(way: str) -> tuple[bool, int]:
    """Whether this way is off, and how many bytes are too few to fold."""
    if not _are_set():
        return False, _SHORT
    from .. import settings

    try:
        chosen = settings.load()
    except (settings.UserError, OSError) as error:
        print(f"refold: not folded: {error}", file=sys.stderr)
        return True, _SHORT
    return way in chosen.off, chosen.min_tokens * _BYTES_PER_TOKEN


def _are_set() -> bool:
    """Errs towards yes. Reading the settings properly takes longer than most commands."""
    if any(os.environ.get(f"REFOLD_{name.upper()}") for name in _NEEDED_FIRST):
        return True
    import platformdirs

    folders = [platformdirs.user_config_path("refold", appauthor=False)]
    with suppress(OSError):  # the working folder may have been deleted
        folders += [Path.cwd(), *Path.cwd().parents]
    for folder in folders:
        with suppress(OSError):
            written = (folder / "refold.toml").read_bytes()
            if any(name.encode() in written for name in _NEEDED_FIRST):
                return True
    return False


def _is_diverted() -> bool:
    """Whether a shell sent our output to a file or a program, which needs all of it."""
    parent = Path(f"/proc/{os.getppid()}")
    with suppress(OSError):
        output = os.fstat(1)
        if stat.S_ISREG(output.st_mode) and not stat.S_ISREG(os.fstat(2).st_mode):
            return True
        is_shell = (parent / "comm").read_bytes().decode(errors="replace").strip() in _SHELLS
        return is_shell and not os.path.samestat(output, (parent / "fd/1").stat())
    return False
