"""Where a JSON document's values stand in its text. Python's literals are read too."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..document import Span
from ..formats.json import embedded, parse_any
from ..formats.json.parse import Parsed
from ..formats.table.cells import Value
from .offsets import Moves, line_starts

_ATOM = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|<(?:[^<>\n]++|<[^<>\n]*+>)*+>"""
_NEXT_BRACKET = re.compile(rf"""(?:[^][{{}}()"'<]++|{_ATOM})*+(.)""", re.DOTALL)
_NEXT_SIGN = re.compile(rf"""(?:[^][{{}}()"'<,:]++|{_ATOM})*+([^"'<])\s*+""")
_OPENING = re.compile(r"[\[{]\s*+")
_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|u....|x..|U........|.)")

Outward = Callable[[int], int]  # gives a position's place in the original


class _Member(NamedTuple):
    start: int  # at its key, if it has one
    value: int
    end: int


class Place:
    """A value, and where it starts in a text."""

    def __init__(self, value: Value, text: str, start: int, outward: Outward) -> None:
        self._value, self._text, self._start, self._outward = value, text, start, outward
        self._below: dict[str | int, Place] = {}

    def at(self, path: Sequence[str | int]) -> "Place":
        place = self
        for step in path:
            if step not in place._below:
                place._below[step] = place._member(step)
            place = place._below[step]
        return place

    def of_members(self, first: int, end: int) -> Iterator[Span]:
        """One span, unless other text stands between them."""
        members = self._members[first:end]
        start = done = members[0].start
        for member in members:
            if self._text[done : member.start].strip(", \t\r\n"):
                yield self._outward(start), self._outward(done)
                start = member.start
            done = member.end
        yield self._outward(start), self._outward(done)

    @cached_property
    def string(self) -> tuple[str, Outward]:
        """The text of a value that is a string."""
        inside = self._start + 1
        closing = _NEXT_SIGN.match(self._text, self._start)
        moves = Moves.of(_ESCAPE, self._text[inside : closing.start(1) if closing else None], 1)
        return self._value, lambda position: self._outward(inside + moves.back(position))

    def _member(self, step: str | int) -> "Place":
        if type(self._value) is str:
            text, outward = self.string
            return Place(embedded.held_by(text), text, 0, outward)
        index = self._indexes[step] if type(self._value) is dict else int(step)
        return Place(self._value[step], self._text, self._members[index].value, self._outward)

    @cached_property
    def _indexes(self) -> dict[str | int, int]:
        return {key: index for index, key in enumerate(self._value)}

    @cached_property
    def _members(self) -> list[_Member]:
        text, members = self._text, list[_Member]()
        start = value = position = _found(_OPENING.match(text, self._start)).end()
        while len(members) < len(self._value):
            sign = _found(_NEXT_SIGN.match(text, position))
            position = _closed(text, sign.end()) if sign[1] in "[{(" else sign.end()
            if sign[1] == ":":
                value = position
            elif sign[1] not in "[{(":
                members.append(_Member(start, value, sign.start() + len(text[sign.start() : sign.start(1)].rstrip())))
                start = value = position
        return members


def root(text: str, outward: Outward) -> Place:
    """`text` has no colour codes. A stream is the array of its documents."""
    if (parsed := parse_any(text)) is None:
        raise ValueError("the text is not JSON")
    documents = _documents(text, parsed)
    place = Place(parsed.root, text, 0 if parsed.stream else next(documents).start, outward)
    if parsed.stream:
        place._members = list(documents)
    return place


def _documents(text: str, parsed: Parsed) -> Iterator[_Member]:
    before, starts, position = {run.after: run for run in parsed.texts}, line_starts(text), 0
    for index in range(len(parsed.root) if parsed.stream else 1):
        if run := before.get(index):  # its last line may go on with a document
            line, words = run.line + run.text.count("\n"), run.text.rpartition("\n")[2]
            at = text.find(words, max(position, starts[line - 1]), starts[line])
            position = at + len(words) if at >= 0 else starts[line]
        opening = _found(_OPENING.search(text, position))
        position = _closed(text, opening.end())
        yield _Member(opening.start(), opening.start(), position)


def _closed(text: str, position: int) -> int:
    """The end of the bracket that closes one which is open at this position."""
    depth = 1
    while depth:
        bracket = _found(_NEXT_BRACKET.match(text, position))
        depth, position = depth + (1 if bracket[1] in "[{(" else -1), bracket.end()
    return position


def _found(match: re.Match[str] | None) -> re.Match[str]:
    if match is None:
        raise ValueError("a bracket or a quote is not closed")
    return match
