"""What a conversation was shown lately, for the ways in that cannot see its context.

A client may drop old results without a word, so only the last few count. No text is kept, only digests.
"""

import hashlib
import time
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from refold.engine import Result
from refold.engine.earlier import shown
from refold.engine.options import Earlier, Shown
from refold.store import Store, StoreError
from refold.store.memo import Memo
from refold.store.patience import hurried

SECONDS = 20 * 60
MOST_OUTPUTS, MOST_LINES = 20, 4_000
_WORTH_COMPARING = 400  # characters


class Entry(NamedTuple):
    at: float  # when it was shown, or the oldest output that it refers to was
    label: str
    signature: str
    id: str | None
    kind: str
    exact: list[int]
    bare: list[int]


class Recent:
    """Never raises: without the store, or without a conversation, nothing is remembered."""

    def __init__(self, store: Store, conversation: str | None, now: float | None = None) -> None:
        """`now` stands in for the clock, in a replay."""
        self._memo, self._time = Memo(store), time.time if now is None else lambda: now
        name = f"recent\n{store.project}\n{conversation}".encode(errors="surrogatepass")
        self._key = hashlib.sha256(name).hexdigest() if conversation else None

    def earlier(self, signature: str, size: int) -> list[Earlier]:
        """For the output of a call, which has `size` characters."""
        return [
            Earlier(Shown(each.exact, each.bare), _where(each), each.id, each.kind, each.signature == signature)
            for each in (self._entries if size >= _WORTH_COMPARING else ())
        ]

    def add(self, label: str, signature: str, result: Result, text: str) -> None:
        """`text` is what the agent was given."""
        if self._key and text.count("\n") < MOST_LINES:
            at, seen = min([self._time(), *(self._entries[index].at for index in result.refers)]), shown.of(text)
            new = Entry(at, label, signature, result.id, result.kind, [*seen.exact], [*seen.bare])
            entries = [*self._read(), new][-MOST_OUTPUTS:]
            while sum(len(each.exact) for each in entries) > MOST_LINES:
                del entries[0]
            self._write(entries)

    @cached_property
    def _entries(self) -> list[Entry]:
        return self._read()

    def _read(self) -> list[Entry]:
        with suppress(StoreError), hurried():
            rows = self._memo.notes([self._key]).get(self._key, ()) if self._key else ()
            return [each for each in (Entry(*row) for row in rows) if 0 <= self._time() - each.at < SECONDS]
        return []

    def _write(self, entries: list[Entry]) -> None:
        with suppress(StoreError), hurried():
            if self._key:
                self._memo.note({self._key: entries}, replace=True, seconds=SECONDS)


def _where(entry: Entry) -> str:
    return f"{entry.label} ({entry.id})" if entry.id else entry.label
