"""Bounds a very long line around what matters in it."""

import re
from collections.abc import Iterator
from itertools import compress, count, groupby, islice
from operator import ne

from refold.engine import alarms
from refold.engine.document import Omission, cut_down

_SCANNED = 1 << 20  # from each end


def bound(lines: list[str], index: int, limit: int, cuts: list[Omission]) -> str:
    """The line itself, or its start, its end, its alarms and where it departs from a twin beside it. Adds to `cuts`."""
    if len(line := lines[index]) <= limit * 1.25:
        return line
    reach = limit // 8
    spans = [(0, limit // 2), (len(line) - 2 * reach, len(line))]
    points = [*_departures(lines, index), *islice(_alarms(line, limit // 2, 2 * reach), limit // 150)]
    return "".join(cut_down(line, [*spans, *((at - reach, at + 2 * reach) for at in points)], index + 1, cuts))


def _alarms(line: str, start: int, apart: int) -> Iterator[int]:
    """The last of each stretch of `apart` characters. The search goes only as far as the caller asks."""
    offsets = sorted({start, max(start, len(line) - _SCANNED)})
    found = (each for at in offsets for each in islice(alarms.pattern().finditer(line, at, at + _SCANNED), 200))
    return (max(own) for _, own in groupby(map(re.Match.start, found), key=lambda at: at // apart))


def _departures(lines: list[str], index: int) -> list[int]:
    """An expected and an actual value start with different labels, and may differ anywhere."""
    line, points = lines[index][:_SCANNED], []
    for other in lines[max(index - 2, 0) : index] + lines[index + 1 : index + 3]:
        if (at := other.find(line[30:70], 0, 140)) >= 0:
            differences = compress(count(30), map(ne, line[30:], other[at : at + _SCANNED]))
            points.append(next(differences, min(len(line), len(other))))
    return points[:2]
