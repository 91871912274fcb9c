"""An earlier output as it is remembered: a digest of each line that the reader was given, and none of its text."""

import re
from typing import NamedTuple
from zlib import crc32

from ..options import Shown

# A reader's numbers, or a search's with the file that they belong to.
_NUMBERED = re.compile(r"( *|[^\s:]{1,300}?[:-])(\d{1,9})(\t|→|[:-])")
_SIGNS = frozenset("+- ")


class Line(NamedTuple):
    """A line, apart from what a diff, a search or a reader has put before it."""

    content: str
    mark: str = ""  # the diff's sign, or all that stands around the number
    number: int | None = None


def parted(lines: list[str]) -> list[Line]:
    parts, in_diff = [], False
    for line in lines:
        in_diff = in_diff or line.startswith("@@ ")
        if in_diff and line[:1] in _SIGNS:
            parts.append(Line(line[1:], line[0]))
        elif found := _NUMBERED.match(line):
            parts.append(Line(line[found.end() :], found[1].strip() + found[3], int(found[2])))
        else:
            parts.append(Line(line))
    return parts


def digested(lines: list[str], parts: list[Line]) -> Shown:
    return Shown([_digest(line) for line in lines], [_digest(part.content) for part in parts])


def of(text: str) -> Shown:
    lines = text.split("\n")
    return digested(lines, parted(lines))


def _digest(line: str) -> int:
    return crc32(line.encode(errors="surrogatepass"))
