"""The findings of `refold doctor` and `refold selftest`."""

from collections.abc import Iterable
from typing import NamedTuple

from . import printing

_MARKS = {True: "ok", False: "FAIL", None: "note"}


class Check(NamedTuple):
    name: str
    ok: bool | None  # None is a note: worth knowing, but nothing is wrong
    detail: str


def report(checks: Iterable[Check]) -> int:
    """Print each as it comes. Returns the exit status."""
    failed = False
    for check in checks:
        print(printing.for_terminal(f"{_MARKS[check.ok]:5} {check.name}: {check.detail}"), flush=True)
        failed |= check.ok is False
    return int(failed)
