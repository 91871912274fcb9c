"""Writes ledger entries from a thread, in batches, so that a slow or broken database never holds up a call."""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from weakref import WeakSet

from .. import ledger
from ..errors import Unreachable
from ..originals import Store
from . import Entry

log = logging.getLogger("refold")

_PATIENCE = 2.0  # seconds that a caller, or the process's exit, waits for a write
_BACKLOG = 20_000  # entries; more are dropped while the database is stuck

Pending = Entry | Callable[[], Entry]

# Held weakly, so that a writer that is dropped lets go of its database's files.
_used: "WeakSet[Writer]" = WeakSet()


@atexit.register
def _flush_all() -> None:
    for writer in list(_used):
        writer.flush()


class Writer:
    """Safe to share between threads. Never raises."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._pending: list[Pending] = []
        self._written: threading.Event | None = None  # for the newest batch
        self._running = self._stuck = self._failing = False

    def add(self, *entries: Pending) -> None:
        """Returns at once. An entry that takes work to make can be given as a function."""
        with self._lock:
            if len(self._pending) >= _BACKLOG:
                self._complain("too many entries are waiting")
                return
            if self._written is None:
                _used.add(self)
            if not self._pending:
                self._written = threading.Event()
            self._pending += entries
            if not self._running:
                try:
                    threading.Thread(target=self._drain, name="refold-ledger", daemon=True).start()
                    self._running = True
                except RuntimeError as error:
                    self._complain(error)

    def flush(self) -> None:
        """Wait a little for what was added to be committed, but not behind a lock that is known to be held."""
        if written := self._written:
            deadline, contention = time.monotonic() + _PATIENCE, self._store.db.contention
            while not (written.wait(0.02) or contention.is_stalled or time.monotonic() > deadline):
                pass
            self._stuck = not written.is_set()

    def settle(self) -> None:
        """As `flush`, unless the database is known to be stuck."""
        if not self._stuck:
            self.flush()

    def _drain(self) -> None:
        while True:
            with self._lock:
                batch, self._pending, written = self._pending, [], self._written
                if not batch or written is None:
                    self._running = False
                    return
            try:
                self._write(list(self._made(batch)))
                self._stuck = self._failing = False
            except Exception as error:
                self._complain(error)
            written.set()

    def _write(self, entries: list[Entry]) -> None:
        try:
            ledger.append(self._store.db, entries)
        except Unreachable:
            # A sandbox that folded into the fallback store must be charged for its expansions too.
            if (fallback := self._store.fallback()) is None:
                raise
            with closing(fallback.db):
                ledger.append(fallback.db, entries)

    def _made(self, batch: list[Pending]) -> Iterator[Entry]:
        for entry in batch:
            try:
                yield entry() if callable(entry) else entry
            except Exception as error:
                self._complain(error)

    def _complain(self, cause: object) -> None:
        # A command's stderr is the agent's context, so this is below the level that is shown by default.
        if not self._failing:
            log.info("the ledger was not written: %s", cause)
        self._failing = True
