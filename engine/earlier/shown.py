"""An earlier output as it is remembered: each line that the reader was given."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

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


def with_contents(lines: list[str], parts: list[Line]) -> Shown:
    return Shown(lines, [part.content for part in parts])


def of(text: str) -> Shown:
    """A text that stands in a JSON string counts as shown too."""
    texts = [each.split("\n") for each in (text, *(inner for _, _, inner in quoted(text)))]
    return with_contents([line for each in texts for line in each], [part for each in texts for part in parted(each)])


def quoted(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and value of each JSON string that holds many lines."""
    for string in _STRING.finditer(text) if text.count("\\n") >= _LONG else ():
        if string[0].count("\\n") >= _LONG:
            with suppress(ValueError):
                yield *string.span(), json.loads(string[0]).encode().decode()
