"""An earlier output as it is remembered: a digest of each line that the reader was given, and none of its text."""

import json
import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from .. import terminal, view
from ..options import Shown

# A reader's numbers, or a search's with the file that they belong to.
_NUMBERED = re.compile(r"( *|[^\s:]{1,300}?[:-])(\d{1,9})(\t|→|[:-])")
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')
_LONG = 8  # lines in a string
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


def places(lines: list[str], parts: list[Line], original: str) -> list[int | None]:
    """Each line's number in the original. None for one that the view has written or rewritten."""
    theirs, numbers = original.split("\n"), defaultdict(list)
    if theirs[: len(lines)] == lines:
        return list(range(1, len(lines) + 1))
    plain = [line.removesuffix("\r") for line in terminal.strip_escapes(original).split("\n")]
    for number, part in enumerate(parted(plain), 1):
        numbers[part.content, part.number].append(number)
    found: list[int | None] = []
    passed = 0
    for line, part in zip(lines, parts, strict=True):
        passed = max([passed, *(last for _, last in view.cited_lines(line))])
        candidates = numbers.get((part.content, part.number), [])
        at = bisect_left(candidates, passed + 1)
        found.append(candidates[at] if at < len(candidates) else None)
        passed = found[-1] or passed
    return found


def digested(lines: list[str], parts: list[Line]) -> Shown:
    return Shown(array("I", map(_digest, lines)), array("I", [_digest(part.content) for part in parts]))


def of(text: str) -> Shown:
    """A text that stands in a JSON string counts as shown too."""
    texts = [each.split("\n") for each in (text, *(inner for _, _, inner in quoted(text)))]
    return digested([line for each in texts for line in each], [part for each in texts for part in parted(each)])


def quoted(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and value of each JSON string that holds many lines."""
    for string in _STRING.finditer(text) if text.count("\\n") >= _LONG else ():
        if string[0].count("\\n") >= _LONG:
            with suppress(ValueError):
                yield *string.span(), json.loads(string[0]).encode().decode()


def _digest(line: str) -> int:
    return crc32(line.encode(errors="surrogatepass"))
