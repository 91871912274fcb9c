"""What `run`, `wrap` and the proxy share as the parent of someone else's command."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress

TYPE_CHECKING = False  # `refold run` waits for every import
if TYPE_CHECKING:
    from typing import Any

_FORWARDED = ("SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGBREAK", "SIGUSR1", "SIGUSR2")
_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")
_PYTHONS_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")


def launcher() -> list[str]:
    """This refold by its full path: a client started from a desktop has neither the shell's PATH nor its venv."""
    import shutil
    import sysconfig

    script = shutil.which("refold", path=sysconfig.get_path("scripts"))
    return [script] if script else [sys.executable, "-P", "-m", "refold.server"]


def as_given(environment: Mapping[str, str]) -> dict[str, str]:
    """Without the LC_CTYPE that Python sets for itself when it starts in the C locale."""
    given = dict(environment)
    if given.get("LC_CTYPE") in _PYTHONS_LOCALES:
        try:
            with open("/proc/self/environ", "rb") as file:
                first = [os.fsdecode(entry) for entry in file.read().split(b"\0") if entry.startswith(b"LC_CTYPE=")]
        except OSError:  # elsewhere, the only trace is that the C locale also turns UTF-8 mode on
            first = [] if sys.flags.utf8_mode and "PYTHONUTF8" not in given else [f"LC_CTYPE={given['LC_CTYPE']}"]
        del given["LC_CTYPE"]
        if first:
            given["LC_CTYPE"] = first[0].partition("=")[2]
    return given


def windows_ready(argv: list[str]) -> list[str]:
    """Windows finds npm.cmd only by its full name."""
    if sys.platform == "win32":
        import shutil

        return [shutil.which(argv[0]) or argv[0], *argv[1:]]
    return argv


def shell_status(returncode: int) -> int:
    return 128 - returncode if returncode < 0 else returncode


def cannot_start(program: str, error: OSError) -> int:
    """Says why, and returns the status that a shell would give."""
    is_missing = isinstance(error, FileNotFoundError)
    hint = " (no shell reads the command: put it after `sh -c`)" if is_missing and {" ", "="} & set(program) else ""
    print(f"refold: cannot run {program}: {error.strerror}{hint}", file=sys.stderr)
    return 127 if is_missing else 126


def spawn(argv: list[str], on_signal: Callable[[], object] = lambda: None, **options: Any) -> subprocess.Popen[bytes]:
    """Starts a command that gets our signals, even one that comes while it is starting."""
    child, early, ours = None, [], os.getpid()

    def forward(number: int, _: object) -> None:
        if child is None:
            early.append(number)
        elif os.getpid() == ours:  # and not a fork of ours
            if not (signal.Signals(number).name in _KEYBOARD and _has_the_keyboard()):
                child.send_signal(number)
            on_signal()

    for name in _FORWARDED:
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, forward)
    if sys.platform != "win32":
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if our caller ignores it, every status would read as 0
    options["env"] = as_given(options.get("env", os.environ))
    child = subprocess.Popen(windows_ready(argv), **options)
    for number in early:
        child.send_signal(number)
    return child


def mark_end(pipe: int, mark: bytes) -> None:
    """Call once the command has exited. All that it wrote stands before the mark, whoever keeps the pipe open."""
    block(pipe)
    with suppress(OSError):  # nobody reads any more
        os.write(pipe, mark)
    os.close(pipe)


def block(pipe: int) -> None:
    """Node can leave a pipe that it shares non-blocking, and a write to it would be lost when it is full."""
    if sys.platform != "win32":
        os.set_blocking(pipe, True)


def _has_the_keyboard() -> bool:
    """Then Ctrl-C has reached the command already, and a second one would cut its clean-up short."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
