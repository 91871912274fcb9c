"""A feature is a column with one byte for each candidate line. These make columns without a loop in Python."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from operator import itemgetter
from typing import TypeVar

Columns = dict[str, bytes]
Words = tuple[bytes, ...]  # of a line, in lower case
T = TypeVar("T")


def grades(numbers: Iterable[int]) -> bytes:
    """Orders of magnitude: 0, 1, 2-3, 4-7 and so on."""
    return bytes(map(int.bit_length, numbers))


def picked(values: Sequence[T], places: Sequence[int]) -> Sequence[T]:
    return itemgetter(*places)(values) if len(places) > 1 else [values[place] for place in places]


def earlier(keys: Iterable[Hashable]) -> bytes:
    """For each key, the grade of how many equal ones come before it."""
    counters: dict[Hashable, count[int]] = defaultdict(count)
    return grades(map(next, map(counters.__getitem__, keys)))


def later(keys: Sequence[Hashable]) -> bytes:
    return earlier(reversed(keys))[::-1]


def times(keys: Sequence[Hashable]) -> bytes:
    return grades(map(Counter(keys).__getitem__, keys))


def above(column: bytes, steps: int = 1) -> bytes:
    """Each line gets the value of one before it."""
    return (bytes(steps) + column)[: len(column)]


def below(column: bytes, steps: int = 1) -> bytes:
    return (column + bytes(steps))[steps:]
