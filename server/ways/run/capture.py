"""Runs a command, holds what it prints and shows it folded: at its end, or in parts if it takes long."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, Queue

from ..process import block, mark_end, shell_status, spawn
from .worker_link import WorkerLink

_QUIET = 3.0  # seconds of silence after which held output is shown: the command may hang, or ask something
_HELD = 9.0  # seconds; Codex first looks at a running command after ten
_LONGEST_WAIT = 60.0  # both double with each part, so that a long run gives few parts
_PROMPT = 0.5  # seconds of silence after a little output that ends like a question
_QUESTION = rb"([?:>$#]|\(Pdb\)|\w/\w+[])]|[?:] \S+[])]) *\Z"
_GLIMPSE = 150  # tokens for a part of a busy run, since its last view covers that part again
_AFTER_SIGNAL = 0.2  # seconds; a harder signal may follow
_STRAGGLERS = 0.1  # seconds for the command's own children to finish writing
_MOST_HELD = 32 << 20  # bytes
_MOST_LINES = 500_000  # a fold costs by the line, and a runaway loop prints short ones
_PIPE = 1 << 20  # bytes; one read takes all that the pipe holds
_SIGNALLED = b"!"
_KILLED = 137


def capture(argv: list[str], open_worker: Callable[[], WorkerLink], short: int, *, joined: bool) -> int:
    """The command's status, as a shell would report it. Under `short` bytes are shown as they are.

    Unless `joined`, standard error is left alone.
    """
    # One pipe for both streams is the only way to keep their order.
    reading, writing = os.pipe()
    block(1)
    heard, told = os.pipe()
    errors = writing if joined else None
    child = spawn(argv, lambda: os.write(told, _SIGNALLED), stdout=writing, stderr=errors, close_fds=False)

    def hold() -> int:
        return _hold(reading, writing, _Outcome(child.pid, heard), _Held(open_worker(), short, notes=joined))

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
        with suppress(OSError):  # the parent got the one signal that it cannot pass on
            os.kill(self._pid, signal.SIGKILL)


def _hold(reading: int, writing: int, outcome: _Outcome, held: "_Held") -> int:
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
        if not closed.wait(_STRAGGLERS) and sys.platform != "win32":
            # A daemon has the pipe, and would die of writing to it once nobody reads.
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


class _Held:
    """A run's output. Parts may be shown while it goes on, and its last view stands for all of it."""

    def __init__(self, worker: WorkerLink, short: int, *, notes: bool = True) -> None:
        self._worker, self._short, self._owes_note = worker, max(short, 1), notes
        self._output = bytearray()
        self._shown = self._exact = 0  # how much has been shown, and how much before the first view
        self._covered = 0  # how much the last view of everything stood for
        self._first = self._last = 0.0
        self._patience, self._lines, self._in_mid_line = 1, 0, False

    def add(self, chunk: bytes) -> None:
        self._last = time.monotonic()
        if len(self._output) == self._shown:
            self._first = self._last
        self._output += chunk
        self._lines += chunk.count(b"\n")

    def show_if_due(self, *, hurry: bool) -> None:
        if not (waiting := len(self._output) - self._shown):
            return
        quiet, held = time.monotonic() - self._last, time.monotonic() - self._first
        if len(self._output) > _MOST_HELD or self._lines > _MOST_LINES:
            self._start_afresh()
        elif hurry and held > _AFTER_SIGNAL:
            self.show_all()
        elif waiting < self._short and quiet > _PROMPT and re.search(_QUESTION, self._output[self._shown :]):
            self._show_part(len(self._output))
            return
        elif quiet > min(_QUIET * self._patience, _LONGEST_WAIT):
            self._show_part(len(self._output))
        elif held > min(_HELD * self._patience, _LONGEST_WAIT):
            self._show_progress()
        else:
            return
        self._first, self._patience = time.monotonic(), min(self._patience * 2, 64)

    def show_all(self, status: int | None = None) -> None:
        if self._exact == self._shown and len(self._output) - self._shown < self._short:
            self._show_part(len(self._output))
            if status is not None:
                self._worker.note("short")
        elif self._covered < len(self._output):
            view = self._worker.fold(bytes(self._output), status, shown=self._shown)
            self._write(view or self._output[self._exact :], on_a_new_line=bool(view))
            self._shown = self._covered = len(self._output)
            self._exact = self._exact if view else self._shown

    def _start_afresh(self) -> None:
        """Bounds what is held."""
        end = self._whole_lines()
        rest = self._output[end:]
        del self._output[end:]
        self.show_all()
        self._output = rest
        self._shown = self._exact = self._covered = self._lines = 0

    def _show_progress(self) -> None:
        """Most runs end before the second look, so the first says only that this one is alive."""
        end = self._whole_lines()
        if self._owes_note and end - self._shown >= self._short:
            self._owes_note = False
            note = f"[refold: still running, {self._lines} lines so far]\n"
            self._write(note.encode(), on_a_new_line=True, stream=2)
        else:
            self._show_part(end, _GLIMPSE)

    def _show_part(self, end: int, budget: int | None = None) -> None:
        part = bytes(self._output[self._shown : end])
        view = self._worker.fold(part, None, budget=budget) if len(part) >= self._short else None
        self._write(view or part, on_a_new_line=bool(view))
        if view and not (self._shown or budget):
            self._covered = end
        elif not view and self._exact == self._shown:
            self._exact = end
        self._shown = end

    def _whole_lines(self) -> int:
        return self._output.rfind(b"\n", self._shown) + 1 or len(self._output)

    def _write(self, data: bytes | bytearray, *, on_a_new_line: bool, stream: int = 1) -> None:
        if data:
            with open(stream, "wb", closefd=False) as out:
                out.write(b"\n" + data if on_a_new_line and self._in_mid_line else data)
            if stream == 1 or os.path.sameopenfile(1, stream):
                self._in_mid_line = not data.endswith(b"\n")


def _hold_until_end(chunks: Queue[bytes | None], held: _Held, outcome: _Outcome) -> None:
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
