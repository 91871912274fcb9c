"""Runs a command, and gives what it prints to a holder that outlives any signal."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, Queue

from ..process import block, mark_end, shell_status, spawn
from .held import Held

_STRAGGLERS = 0.1  # seconds for the command's own children to finish writing
_PIPE = 1 << 20  # bytes; one read takes all that the pipe holds
_SIGNALLED = b"!"
_KILLED = 137


def capture(argv: list[str], open_held: Callable[[], Held], *, joined: bool) -> int:
    """The command's status, as a shell would report it. Unless `joined`, standard error is left alone."""
    # One pipe for both streams is the only way to keep their order.
    reading, writing = os.pipe()
    block(1)
    heard, told = os.pipe()
    errors = writing if joined else None
    child = spawn(argv, lambda: os.write(told, _SIGNALLED), stdout=writing, stderr=errors, close_fds=False)

    def hold() -> int:
        return _hold(reading, writing, _Outcome(child.pid, heard), open_held())

    wait_for_holder = _apart(hold, ours=[told], its=[reading, writing])
    status = shell_status(child.wait())
    os.write(told, b"%d\n" % status)
    return wait_for_holder() or status


def _apart(work: Callable[[], int], *, ours: list[int], its: list[int]) -> Callable[[], int]:
    """Starts `work` in a session of its own, which outlives a SIGKILL to us or to our group; failing that, in a thread.

    Each side keeps its own descriptors. The function that is returned waits for the result.
    """
    if sys.platform != "win32":
        with suppress(OSError):
            pid = os.fork()
            for descriptor in its if pid else ours:
                os.close(descriptor)
            if pid:
                return lambda: shell_status(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            try:
                os.setsid()
                os._exit(work())
            finally:
                os._exit(1)
    result: Queue[int] = Queue()
    threading.Thread(target=lambda: result.put(work()), daemon=True).start()
    return result.get


class _Outcome:
    """What the command's parent tells the holder of its output: of each signal, and then the status."""

    def __init__(self, pid: int, pipe: int) -> None:
        self._pid, self._pipe = pid, pipe
        self.is_signalled, self.status = False, _KILLED

    def wait(self) -> None:
        while news := os.read(self._pipe, 4096):
            self.is_signalled |= _SIGNALLED in news
            if status := news.strip(_SIGNALLED):
                self.status = int(status)
                return
        self.is_signalled = True  # the parent got the one signal that it cannot pass on
        with suppress(OSError):
            os.kill(self._pid, signal.SIGKILL)


def _hold(reading: int, writing: int, outcome: _Outcome, held: Held) -> int:
    """0 once all the output has been shown, or else the status that says why not."""
    chunks: Queue[bytes | None] = Queue(256)
    closed, end = threading.Event(), os.urandom(16).hex().encode()

    def wait_for_end() -> None:
        outcome.wait()
        mark_end(writing, end)

    threading.Thread(target=_read, args=(reading, end, chunks, closed), daemon=True).start()
    threading.Thread(target=wait_for_end, daemon=True).start()
    try:
        _hold_until_end(chunks, held, outcome)
        if not closed.wait(_STRAGGLERS) and not outcome.is_signalled and sys.platform != "win32":
            # A daemon has the pipe, and would die of writing to it once nobody reads. After a signal, it should.
            with suppress(OSError):
                quiet = subprocess.DEVNULL
                subprocess.Popen(["cat"], stdin=reading, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
        for _ in range(chunks.qsize()):
            held.add(chunks.get() or b"")
        held.show_all(outcome.status)
    except BrokenPipeError:  # our reader has gone, and the command will find the same
        return 141
    except OSError as error:
        print(f"refold: cannot write the output: {error.strerror}", file=sys.stderr)
        return 1
    return 0


def _hold_until_end(chunks: Queue[bytes | None], held: Held, outcome: _Outcome) -> None:
    while True:
        with suppress(Empty):
            if (chunk := chunks.get(timeout=0.1)) is None:
                return
            held.add(chunk)
        held.show_if_due(hurry=outcome.is_signalled)


def _read(pipe: int, end: bytes, chunks: Queue[bytes | None], closed: threading.Event) -> None:
    while chunk := os.read(pipe, _PIPE):
        before, ended, after = chunk.partition(end)
        chunks.put(before)
        if ended:
            chunks.put(None)
            chunks.put(after)
    closed.set()
