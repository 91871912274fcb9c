"""The board's limits, and the checks on what callers give it. Sizes are bytes of UTF-8."""

import re
from typing import NewType

from ..errors import StoreError

MAX_BYTES = {"note": 100_000, "goal": 8_000, "detail": 8_000, "title": 300, "path": 300}
MAX_NAME = 40
MAX_AFTER = 100
MAX_UNFINISHED = 2_000
MAX_PATHS = 50
MAX_GLOB_SPAN = 60  # characters between the first star and the last; they are tried at every position
MAX_LOCKED_BYTES = 10_000  # every read lists every lock
MAX_PINNED_BYTES = 3_000  # every first read shows every pinned note

Actor = NewType("Actor", str)
HUMAN = Actor("human")
SYSTEM = "refold"  # signs the notes about expiries and takeovers

_NO_ONE = ("nobody", "none", "everyone", "all")
_NAME = re.compile(rf"[a-z0-9][a-z0-9._/@-]{{0,{MAX_NAME - 1}}}")  # ASCII, so that no two names look alike
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Refused(StoreError):
    """The board did not do what was asked. The message says what to do next."""


def actor(given: str) -> Actor:
    """The identity behind an `agent` argument. It is never the human's."""
    name = addressee(given)
    if not name or re.sub("[^a-z0-9]", "", name) in (HUMAN, SYSTEM):
        raise Refused(f"The name {given!r} is reserved. Call again with a name of your own, such as 'api-worker'.")
    return Actor(name)


def addressee(given: str) -> str:
    """The name in a `to` or `owner` argument. Empty if it names no one in particular."""
    name = "-".join(given.lower().split()).removeprefix("@")
    if not _NAME.fullmatch(name):
        raise Refused(
            f"{given[: MAX_NAME * 2]!r} is not a name. Use 1 to {MAX_NAME} ASCII letters, digits and . _ - / @,"
            " starting with a letter or a digit."
        )
    return "" if name in _NO_ONE else name


def checked(what: str, text: str) -> str:
    """The text, unchanged, if the board can hold it as a `what`."""
    limit = MAX_BYTES[what]
    if len(text) > limit or len(text.encode(errors="replace")) > limit:
        raise Refused(f"The {what} is over {limit:,} bytes. Shorten it: longer text can go in a file that you name.")
    if bad := _UNSTORABLE.search(text):
        raise Refused(f"The {what} holds {bad[0]!r} at character {bad.start()}. Send it as UTF-8 text without NULs.")
    if not text.strip():
        raise Refused(f"The {what} is empty. Call again with some text.")
    return text
