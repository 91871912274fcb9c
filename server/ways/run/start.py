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

from ..handoff import Link
from ..process import as_given, cannot_start, windows_ready
from . import reader
from .capture import capture
from .endless import is_endless
from .held import FoldClient, Held

_SHORT = 1_200  # bytes: about the default `min_tokens`
_BYTES_PER_TOKEN = 4
_NEEDED_FIRST = ("off", "min_tokens")  # the settings that must be known before the command starts
_CONFIG_FOLDERS = ("$XDG_CONFIG_HOME", "~/.config", "~/Library/Application Support", "$LOCALAPPDATA")


def start(
    argv: list[str], *, force: bool = False, budget: int | None = None, since: str = "", **flags: str | None
) -> int:
    """Run `argv` and return its status. `flags` are settings."""
    label = shlex.join(argv)
    off, short = _first_settings()
    reason = "off" if off else "endless" if is_endless(label) else "" if force or reader.is_agent(1) else "redirected"
    joined = force or reader.is_agent(2)  # or standard error has a reader of its own
    if reason == "redirected" and joined:
        print("refold: not folded, because a program or a file may get the output (see --force)", file=sys.stderr)
    if reason:
        with suppress(Exception):
            from ..caller import this_process

            service = this_process(**flags).service
            service.record("run", reason=reason, command=label)
            service.flush()
    gc.freeze()  # or the exit walks every object

    def open_held() -> Held:
        link = Link({f"REFOLD_{name.upper()}": value for name, value in flags.items() if value})
        return Held(FoldClient(link, label, budget, since), min(short, budget or short), notes=joined)

    def run(argv: list[str]) -> int:
        return _become(argv) if reason else capture(argv, open_held, joined=joined)

    try:
        return run(argv)
    except OSError as error:
        if error.errno == errno.ENOEXEC and sys.platform != "win32":  # a script with no #! line, which a shell runs
            return run(["/bin/sh", "-c", '"$0" "$@"', *argv])
        return cannot_start(argv[0], error)


def _become(argv: list[str]) -> int:
    """Run `argv` as if refold were not there."""
    if sys.platform == "win32":  # its exec returns to the caller at once
        return subprocess.call(windows_ready(argv))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    return os.execvpe(argv[0], argv, as_given(os.environ))


def _first_settings() -> tuple[bool, int]:
    """Whether `run` is off, and how many bytes are too few to fold."""
    if not _are_set():
        return False, _SHORT
    from refold.server import settings

    try:
        chosen = settings.load()
    except (settings.UserError, OSError) as error:
        print(f"refold: not folded: {error}", file=sys.stderr)
        return True, _SHORT
    return "run" in chosen.off, chosen.min_tokens * _BYTES_PER_TOKEN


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
