"""Starts a command under `refold run`. A short command waits for every import here, so there are few."""

from __future__ import annotations

import errno
import gc
import os
import shlex
import signal
import stat
import subprocess
import sys
from contextlib import suppress

from ..process import cannot_start, windows_ready
from .capture import capture
from .endless import is_endless
from .worker_link import WorkerLink

TYPE_CHECKING = False  # even `typing` takes a tenth of the start
if TYPE_CHECKING:
    from refold.server.settings import Way

_SHORT = 1_200  # bytes: about the default `min_tokens`
_BYTES_PER_TOKEN = 4
_NEEDED_FIRST = ("off", "min_tokens")  # the settings that must be known before the command starts
_CONFIG_FOLDERS = ("$XDG_CONFIG_HOME", "~/.config", "~/Library/Application Support", "$LOCALAPPDATA")
_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "fish"})


def start(
    argv: list[str],
    *,
    way: Way = "run",
    label: str = "",
    force: bool = False,
    budget: int | None = None,
    **flags: object,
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
    gc.freeze()  # or the exit walks every object

    def run(argv: list[str]) -> int:
        return become(argv) if reason else capture(argv, lambda: WorkerLink(job), min(short, budget or short))

    try:
        return run(argv)
    except OSError as error:
        if error.errno == errno.ENOEXEC and sys.platform != "win32":  # a script with no #! line, which a shell runs
            return run(["/bin/sh", "-c", '"$0" "$@"', *argv])
        return cannot_start(argv[0], error)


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
    from refold.server import settings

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
    for folder in settings_folders():
        with suppress(OSError), open(os.path.join(folder, "refold.toml"), "rb") as file:
            written = file.read()
            if any(name.encode() in written for name in _NEEDED_FIRST):
                return True
    return False


def settings_folders() -> list[str]:
    """Every folder where a settings file could be, on any system."""
    folders = [os.path.join(os.path.expanduser(os.path.expandvars(base)), "refold") for base in _CONFIG_FOLDERS]
    with suppress(OSError):  # the working folder may have been deleted
        folders.append(os.getcwd())
        while (parent := os.path.dirname(folders[-1])) != folders[-1]:
            folders.append(parent)
    return folders


def _is_diverted() -> bool:
    """Whether a shell sent our output to a file or a program, which needs all of it."""
    parent = f"/proc/{os.getppid()}"
    with suppress(OSError):
        output = os.fstat(1)
        if stat.S_ISREG(output.st_mode) and not stat.S_ISREG(os.fstat(2).st_mode):
            return True
        with open(f"{parent}/comm", errors="replace") as name:
            return name.read().strip() in _SHELLS and not os.path.samestat(output, os.stat(f"{parent}/fd/1"))
    return False
