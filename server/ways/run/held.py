"""Holds a run's output, and shows it folded: at its end, or in parts if it takes long."""

import os
import re
import sys
import time

from ..handoff import Link

_QUIET = 3.0  # seconds of silence after which held output is shown: the command may hang, or ask something
_HELD = 9.0  # seconds; Codex first looks at a running command after ten
_LONGEST_WAIT = 60.0  # both double with each part, so that a long run gives few parts
_PROMPT = 0.5  # seconds of silence after a little output that ends like a question
_QUESTION = rb"([?:>$#]|\(Pdb\)|\w/\w+[])]|[?:] \S+[])]) *\Z"
_GLIMPSE = 150  # tokens for a part of a busy run, since its last view covers that part again
_AFTER_SIGNAL = 0.2  # seconds; a harder signal may follow
_MOST_HELD = 32 << 20  # bytes
_MOST_LINES = 500_000  # a fold costs by the line, and a runaway loop prints short ones


class FoldClient:
    """Has one command's output folded. `folding` is the other end."""

    def __init__(self, link: Link, command: str, budget: int | None, since: str) -> None:
        self._link, self._command, self._budget, self._about = link, command, budget, (command, since)

    def fold(self, output: bytes, status: int | None, *, shown: int = 0, budget: int | None = None) -> bytes | None:
        """The view, if there is one. The reader has had the first `shown` bytes already, in some form."""
        least = min(filter(None, (budget, self._budget)), default=0)
        numbers = ("" if status is None else str(status), str(shown), str(least))
        view, complaint = self._link.ask("run", *self._about, *numbers, output) or (b"", b"")
        if complaint:
            print(f"refold: not folded: {os.fsdecode(complaint)}", file=sys.stderr)
        return view or None

    def note(self, reason: str, output: bytes) -> None:
        self._link.ask("note", reason, self._command, output, wait=False)


class _Pace:
    """How long output has waited, and how long it may."""

    def __init__(self) -> None:
        self.first = self.last = 0.0  # when the output that waits began, and last grew
        self._patience = 1

    def is_over(self, since: float, seconds: float, *, patiently: bool = False) -> bool:
        return time.monotonic() - since > min(seconds * (self._patience if patiently else 1), _LONGEST_WAIT)

    def slow_down(self) -> None:
        self.first, self._patience = time.monotonic(), min(self._patience * 2, 64)


class _Screen:
    """Writes, and starts what is ours on a line of its own."""

    def __init__(self) -> None:
        self._in_mid_line = False

    def write(self, data: bytes | bytearray, *, is_ours: bool, stream: int = 1) -> None:
        if data:
            with open(stream, "wb", closefd=False) as out:
                out.write(b"\n" + data if is_ours and self._in_mid_line else data)
            if stream == 1 or os.path.sameopenfile(1, stream):
                self._in_mid_line = not data.endswith(b"\n")


class Held:
    """Parts may be shown while a run goes on, and its last view stands for all of it."""

    def __init__(self, client: FoldClient, short: int, *, notes: bool = True) -> None:
        """Under `short` bytes are shown as they are."""
        self._client, self._short, self._owes_note = client, max(short, 1), notes
        self._pace, self._screen = _Pace(), _Screen()
        self._output, self._lines = bytearray(), 0
        self._shown = 0  # how much has been shown, in any form
        self._exact = 0  # how much was shown before the first view
        self._covered = 0  # how much the last view of everything stood for

    def add(self, chunk: bytes) -> None:
        self._pace.last = time.monotonic()
        if not self._waiting:
            self._pace.first = self._pace.last
        self._output += chunk
        self._lines += chunk.count(b"\n")

    def show_if_due(self, *, hurry: bool) -> None:
        pace = self._pace
        if not self._waiting:
            return
        if len(self._output) > _MOST_HELD or self._lines > _MOST_LINES:
            self._start_afresh()
        elif hurry and pace.is_over(pace.first, _AFTER_SIGNAL):
            self.show_all()
        elif pace.is_over(pace.last, _PROMPT) and self._asks():
            self._show_part(len(self._output))
            return
        elif pace.is_over(pace.last, _QUIET, patiently=True):
            self._show_part(len(self._output))
        elif pace.is_over(pace.first, _HELD, patiently=True):
            self._show_progress()
        else:
            return
        pace.slow_down()

    def show_all(self, status: int | None = None) -> None:
        end = len(self._output)
        if self._exact == self._shown and self._waiting < self._short:
            self._show_part(end)
            if status is not None:
                self._client.note("short", bytes(self._output))
        elif self._covered < end:
            view = self._client.fold(bytes(self._output), status, shown=self._shown)
            self._screen.write(view or self._output[self._exact :], is_ours=bool(view))
            self._shown = self._covered = end
            self._exact = self._exact if view else end

    @property
    def _waiting(self) -> int:
        return len(self._output) - self._shown

    def _asks(self) -> bool:
        return self._waiting < self._short and re.search(_QUESTION, self._output[self._shown :]) is not None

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
            self._screen.write(b"[refold: still running, %d lines so far]\n" % self._lines, is_ours=True, stream=2)
        else:
            self._show_part(end, _GLIMPSE)

    def _show_part(self, end: int, budget: int | None = None) -> None:
        part = bytes(self._output[self._shown : end])
        view = self._client.fold(part, None, budget=budget) if len(part) >= self._short else None
        self._screen.write(view or part, is_ours=bool(view))
        if view and not (self._shown or budget):
            self._covered = end
        elif not view and self._exact == self._shown:
            self._exact = end
        self._shown = end

    def _whole_lines(self) -> int:
        return self._output.rfind(b"\n", self._shown) + 1 or len(self._output)
