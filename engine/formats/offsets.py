"""Positions in a text, and where they move when parts of it are rewritten."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from ..document import Span

_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|u....|x..|U........|.)")  # JSON's and Python's


class Moves:
    def __init__(self, edits: Iterable[tuple[int, int, int]]) -> None:
        """Each edit is a start, an end, and the length of what took their place. They are in order."""
        self._old, self._new = array("q", [0]), array("q", [0])
        for start, end, length in edits:
            moved = self._new[-1] + start - self._old[-1]
            self._old.extend((start, end))
            self._new.extend((moved, moved + length))

    @classmethod
    def of(cls, pattern: re.Pattern[str], text: str, length: int) -> "Moves":
        """For a text in which each match became that many characters."""
        return cls((*found.span(), length) for found in pattern.finditer(text))

    def forward(self, position: int) -> int:
        return _moved(position, self._old, self._new)

    def back(self, position: int) -> int:
        return _moved(position, self._new, self._old)


def _moved(position: int, known: Sequence[int], moved: Sequence[int]) -> int:
    at = bisect_right(known, position) - 1
    position += moved[at] - known[at]
    return min(position, moved[at + 1]) if at + 1 < len(moved) else position


def in_string(text: str, start: int, end: int) -> Callable[[int], int]:
    """From a position in the value of the quoted string `text[start:end]` to one in the text."""
    moves = Moves.of(_ESCAPE, text[start + 1 : end], 1)
    return lambda position: start + 1 + moves.back(position)


def line_starts(text: str) -> Sequence[int]:
    """Where each line starts, and then where the text ends."""
    starts = array("q", accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
    starts[-1] = len(text)
    return starts


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with none empty and no two touching."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif start < end:
            joined.append((start, end))
    return joined
