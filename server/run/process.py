"""What `run`, `wrap` and the proxy share as the parent of someone else's command."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

_NAMES = ("SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGBREAK", "SIGUSR1", "SIGUSR2")
FORWARDED = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")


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


def forward_signals(child: subprocess.Popen[bytes], then: Callable[[], object] = lambda: None) -> None:
    def forward(number: int, _: object) -> None:
        if not (signal.Signals(number).name in _KEYBOARD and _has_the_keyboard()):
            child.send_signal(number)
        then()

    for number in FORWARDED:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, forward)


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
