"""The near end of the worker process that folds a command's output.

Loading the vocabulary holds the interpreter's lock for a quarter of a second, so in a thread it would
stall the command's pipe and delay its exit.
"""

import marshal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress


class WorkerLink:
    """Never raises: without a worker, output stays as it is."""

    def __init__(self, job: Mapping[str, object]) -> None:
        self._worker: subprocess.Popen[bytes] | None = None
        with suppress(OSError):
            # Its own session keeps the command's signals from it. It exits when its stdin closes.
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._send(job)

    def note(self, reason: str) -> None:
        """Record a pass-through, without waiting."""
        self._send(reason)

    def fold(self, output: bytes, status: int | None, *, shown: int = 0, budget: int | None = None) -> bytes | None:
        """The view, if there is one. The reader has had the first `shown` bytes already, in some form."""
        self._send((output, status, shown, budget))
        if not self._worker or not self._worker.stdout:
            return None
        try:
            view, complaint = marshal.load(self._worker.stdout)
        except (OSError, EOFError, ValueError):
            self._worker = None
            return None
        if complaint:
            print(f"refold: not folded: {complaint}", file=sys.stderr)
        return bytes(view) if view else None

    def _send(self, message: object) -> None:
        if self._worker and self._worker.stdin:
            try:
                marshal.dump(message, self._worker.stdin)  # type: ignore[arg-type]
                self._worker.stdin.flush()
            except OSError:
                self._worker = None
