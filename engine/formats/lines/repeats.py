"""Finds adjacent repeats: one line, or a cycle of up to six."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import eq

_LONGEST_CYCLE = 6


def find(keys: Sequence[object], *, at_least: int) -> list[tuple[int, int, int]]:
    """(start, end, period) of each stretch that is a whole number of `at_least` or more cycles, in order."""
    taken = bytearray(len(keys))
    found = [stretch for period in range(1, _LONGEST_CYCLE + 1) for stretch in _stretches(keys, period, at_least)]
    chosen = []
    # A cycle that holds a run of one line wins over that run, since it folds more.
    for start, end, period in sorted(found, key=lambda s: (s[0] - s[1] + s[2] * at_least, s[2], s[0])):
        while start < end and taken[start]:
            start += 1
        if (clash := taken.find(1, start, end)) >= 0:
            end = clash
        end -= (end - start) % period
        if end - start >= at_least * period:
            taken[start:end] = b"\1" * (end - start)
            chosen.append((start, end, period))
    return sorted(chosen)


def _stretches(keys: Sequence[object], period: int, at_least: int) -> Iterator[tuple[int, int, int]]:
    recurs = bytes(map(eq, keys, islice(keys, period, None)))
    for run in re.finditer(rb"\x01{%d,}" % (period * (at_least - 1)), recurs):
        yield run.start(), run.end() + period, period
