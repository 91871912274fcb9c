"""Finds adjacent repeats: one line, or a cycle of up to six."""

import re
from collections.abc import Sequence
from operator import eq

_LONGEST_CYCLE = 6


def find(keys: Sequence[object], *, at_least: int) -> list[tuple[int, int, int]]:
    """(start, end, period) of each stretch that is a whole number of `at_least` or more cycles, in order."""
    taken, chosen = bytearray(len(keys)), []
    found = [
        (run.start(), run.end() + period, period)
        for period in range(1, _LONGEST_CYCLE + 1)
        for run in re.finditer(rb"\x01{%d,}" % (period * (at_least - 1)), bytes(map(eq, keys, keys[period:])))
    ]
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
