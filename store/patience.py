"""How long a caller waits for a lock that another writer holds."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

PATIENT = 15.0  # seconds
_HURRIED = 0.8  # seconds in all, however many writes the caller makes
_ONE_TRY = 0.02
_REMEMBERED = 10.0  # seconds after the last failed try, past which a lock counts as newly met

_is_hurried = ContextVar("is_hurried", default=False)


@contextmanager
def hurried() -> Iterator[None]:
    """Makes the store give up soon on a held lock. For work that an agent waits for, and can do without."""
    token = _is_hurried.set(True)
    try:
        yield
    finally:
        _is_hurried.reset(token)


class Contention:
    """How long this process has been kept from writing to one database."""

    def __init__(self) -> None:
        self._since, self._until = 0.0, float("-inf")

    def allowance(self) -> float:
        """The seconds that the caller may wait now."""
        return max(_HURRIED - self._waited(), _ONE_TRY) if _is_hurried.get() else PATIENT

    @property
    def is_stalled(self) -> bool:
        return self._waited() >= _HURRIED

    def waits(self) -> None:
        now = time.monotonic()
        self._since, self._until = now - self._waited(), now + self.allowance() + _REMEMBERED

    @contextmanager
    def connecting(self) -> Iterator[None]:
        """Counts a failed attempt as waiting. A successful one says nothing of the write lock."""
        began = time.monotonic() - self._waited()
        try:
            yield
        except Exception:
            self._since, self._until = began, time.monotonic() + _REMEMBERED
            raise

    def got_through(self) -> None:
        self._until = float("-inf")

    def _waited(self) -> float:
        now = time.monotonic()
        return now - self._since if now < self._until else 0.0
