"""Runs a command, holds what it prints and shows it folded: at its end, or in parts if it takes long."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, Queue

from .folder import Folder

_QUIET = 3.0  # seconds of silence after which held output is shown: the command may hang, or ask something
_HELD = 9.0  # seconds; Codex first looks at a running command after ten
_LONGEST_WAIT = 60.0  # both double with each part, so that a long run gives few parts
_PROMPT = 0.5  # seconds of silence after a little output that stops in mid-line
_AFTER_SIGNAL = 0.2  # seconds; a harder signal may follow
_STRAGGLERS = 0.1  # seconds for the command's own children to finish writing
_MOST_HELD = 32 << 20  # bytes
_PIPE = 1 << 20  # bytes; one read takes all that the pipe holds
_FORWARDED = ("SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2")


def capture(argv: list[str], open_folder: Callable[[], Folder], short: int) -> int:
    """The command's status, as a shell would report it. Under `short` bytes are shown as they are."""
    # One pipe for both streams is the only way to keep their order.
    reading, writing = os.pipe()
    _block(1)
    child = subprocess.Popen(windows_ready(argv), stdout=writing, stderr=writing, close_fds=False)
    signalled = forward_signals(child)
    chunks: Queue[bytes | None] = Queue(256)
    closed = threading.Event()
    end = os.urandom(16).hex().encode()
    threading.Thread(target=_read, args=(reading, end, chunks, closed), daemon=True).start()
    threading.Thread(target=_mark_end, args=(child, writing, end), daemon=True).start()
    held = _Held(open_folder(), short)
    try:
        _hold_until_end(chunks, held, signalled)
        if not closed.wait(_STRAGGLERS) and sys.platform != "win32":
            # A daemon has the pipe, and would die of writing to it once nobody reads.
            with suppress(OSError):
                quiet = subprocess.DEVNULL
                subprocess.Popen(["cat"], stdin=reading, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
        for _ in range(chunks.qsize()):
            held.add(chunks.get() or b"")
        status = shell_status(child.wait())
        held.show(status)
    except BrokenPipeError:  # our reader has gone, and the command will find the same
        return 141
    except OSError as error:
        print(f"refold: cannot write the output: {error.strerror}", file=sys.stderr)
        return 1
    return status


def windows_ready(argv: list[str]) -> list[str]:
    """Windows finds npm.cmd only by its full name."""
    if sys.platform == "win32":
        import shutil

        return [shutil.which(argv[0]) or argv[0], *argv[1:]]
    return argv


def shell_status(returncode: int) -> int:
    return 128 - returncode if returncode < 0 else returncode


class _Held:
    def __init__(self, folder: Folder, short: int) -> None:
        self._folder, self._short = folder, short
        self._output = bytearray()
        self._first = self._last = 0.0
        self._patience = 1

    def add(self, chunk: bytes) -> None:
        self._last = time.monotonic()
        if not self._output:
            self._first = self._last
        self._output += chunk

    def show_if_due(self, *, hurry: bool) -> None:
        if not self._output:
            return
        quiet, held = time.monotonic() - self._last, time.monotonic() - self._first
        asks = len(self._output) < self._short and not self._output.endswith(b"\n") and quiet > _PROMPT
        if asks or quiet > min(_QUIET * self._patience, _LONGEST_WAIT) or (hurry and held > _AFTER_SIGNAL):
            self.show()
        elif held > min(_HELD * self._patience, _LONGEST_WAIT) or len(self._output) > _MOST_HELD:
            self.show(end=self._output.rfind(b"\n") + 1 or None)
        else:
            return
        if not asks:
            self._patience = min(self._patience * 2, 64)

    def show(self, status: int | None = None, end: int | None = None) -> None:
        part = bytes(self._output[:end])
        del self._output[:end]
        self._first = time.monotonic()
        if len(part) >= self._short and part:
            part = self._folder.fold(part, status)
        elif status is not None:
            self._folder.note("short")
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(part)


def _hold_until_end(chunks: Queue[bytes | None], held: _Held, signalled: threading.Event) -> None:
    while True:
        with suppress(Empty):
            if (chunk := chunks.get(timeout=0.1)) is None:
                return
            held.add(chunk)
        held.show_if_due(hurry=signalled.is_set())


def _read(pipe: int, end: bytes, chunks: Queue[bytes | None], closed: threading.Event) -> None:
    while chunk := os.read(pipe, _PIPE):
        before, ended, after = chunk.partition(end)
        chunks.put(before)
        if ended:
            chunks.put(None)
            chunks.put(after)
    closed.set()


def _mark_end(child: subprocess.Popen[bytes], pipe: int, end: bytes) -> None:
    """All that the command wrote stands before the mark, whoever keeps the pipe open."""
    child.wait()
    _block(pipe)
    os.write(pipe, end)
    os.close(pipe)


def _block(pipe: int) -> None:
    """Node can leave a pipe that it shares non-blocking, and a write to it would be lost when it is full."""
    if sys.platform != "win32":
        os.set_blocking(pipe, True)


def forward_signals(child: subprocess.Popen[bytes]) -> threading.Event:
    signalled = threading.Event()

    def forward(number: int, _: object) -> None:
        signalled.set()
        if not (signal.Signals(number).name in ("SIGINT", "SIGQUIT") and _has_the_keyboard()):
            child.send_signal(number)

    for name in _FORWARDED:
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, forward)
    return signalled


def _has_the_keyboard() -> bool:
    """Then Ctrl-C has reached the command already, and a second one would cut its clean-up short."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
