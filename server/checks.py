"""One finding of `refold doctor`."""

from typing import NamedTuple


class Check(NamedTuple):
    name: str
    ok: bool | None  # None is a note: worth knowing, but nothing is wrong
    detail: str
