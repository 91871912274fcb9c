"""Starts a command under `refold run`. A short command waits for every import here, so there are few."""

from __future__ import annotations

import errno
import gc
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

from ..process import as_given, cannot_start, windows_ready
from . import reader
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
    reason = "off" if off else "endless" if is_endless(label) else "" if force or reader.is_agent(1) else "redirected"
    joined = force or reader.is_agent(2)  # or standard error has a reader of its own
    if reason == "redirected" and joined:
        print("refold: not folded, because a program or a file may get the output (see --force)", file=sys.stderr)
    if reason:
        with suppress(Exception):
            from .worker import open_service

            service = open_service(**flags)
            service.record(way, reason=reason, command=label)
            service.flush()
    gc.freeze()  # or the exit walks every object

    def run(argv: list[str]) -> int:
        if reason:
            return become(argv)
        return capture(argv, lambda: WorkerLink(job), min(short, budget or short), joined=joined)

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
    return os.execvpe(argv[0], argv, as_given(os.environ))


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
