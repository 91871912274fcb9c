"""Where a JSON document's values stand in its text. Python's literals are read too."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..document import Span
from ..formats.json import embedded, parse_any
from ..formats.json.parse import Parsed, Text
from ..formats.offsets import in_string, line_starts
from ..formats.table.cells import Value

_ATOM = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|<(?:[^<>\n]++|<[^<>\n]*+>)*+>"""
_PLAIN = rf"""[^][{{}}()"'<]++|{_ATOM}"""
_GROUP = rf"[\[{{(](?:{_PLAIN}|[\[{{(](?:{_PLAIN})*+[]}})])*+[]}})]"  # two levels; `_closed` walks a deeper one
_NEXT_BRACKET = re.compile(rf"(?:{_PLAIN}|{_GROUP})*+(.)", re.DOTALL)
_NEXT_SIGN = re.compile(rf"""(?:[^][{{}}()"'<,:]++|{_ATOM}|{_GROUP})*+([^"'<])\s*+""")
_STRIDE = 256  # members that are passed at once
_MANY_MEMBERS = re.compile(rf"""(?:(?:[^][{{}}()"'<,]++|{_ATOM}|{_GROUP})*+,\s*+){{{_STRIDE}}}+""")
_OPENING = re.compile(r"[\[{]\s*+")

Outward = Callable[[int], int]  # gives a position's place in the original


class _Member(NamedTuple):
    start: int  # at its key, if it has one
    value: int
    end: int
    next: int  # where the one after it starts


class Place:
    """A value, and where it starts in a text."""

    def __init__(self, value: Value, text: str, start: int, outward: Outward) -> None:
        self._value, self._text, self._start, self._outward = value, text, start, outward
        self._below: dict[str | int, Place] = {}
        self._strides: list[int] = []  # where every 256th member starts, as far as is known
        self._read: dict[int, list[_Member]] = {}  # the members of a stride

    def at(self, path: Sequence[str | int]) -> "Place":
        place = self
        for step in path:
            if step not in place._below:
                place._below[step] = place._member(step)
            place = place._below[step]
        return place

    def of_members(self, first: int, end: int) -> Iterator[Span]:
        yield self._outward(self._at(first).start), self._outward(self._at(end - 1).end)

    @cached_property
    def string(self) -> tuple[str, Outward]:
        """The text of a value that is a string."""
        closing = _NEXT_SIGN.match(self._text, self._start)
        place = in_string(self._text, self._start, closing.start(1) if closing else len(self._text))
        return self._value, lambda position: self._outward(place(position))

    def _member(self, step: str | int) -> "Place":
        if type(self._value) is str:
            text, outward = self.string
            return Place(embedded.held_by(text), text, 0, outward)
        index = self._indexes[step] if type(self._value) is dict else int(step)
        return Place(self._value[step], self._text, self._at(index).value, self._outward)

    @cached_property
    def _indexes(self) -> dict[str | int, int]:
        return {key: index for index, key in enumerate(self._value)}

    def _at(self, index: int) -> _Member:
        strides, (stride, offset) = self._strides, divmod(index, _STRIDE)
        if not strides:
            strides.append(_found(_OPENING.match(self._text, self._start)).end())
        while len(strides) <= stride:
            passed = _MANY_MEMBERS.match(self._text, strides[-1])
            strides.append(passed.end() if passed else self._members(len(strides) - 1)[-1].next)
        return self._members(stride)[offset]

    def _members(self, stride: int) -> list[_Member]:
        text, members = self._text, self._read.setdefault(stride, [])
        start = value = position = self._strides[stride]
        while len(members) < min(len(self._value) - stride * _STRIDE, _STRIDE):
            sign = _found(_NEXT_SIGN.match(text, position))
            position = _closed(text, sign.end()) if sign[1] in "[{(" else sign.end()
            if sign[1] == ":":
                value = position
            elif sign[1] not in "[{(":
                end = sign.start() + len(text[sign.start() : sign.start(1)].rstrip())
                members.append(_Member(start, value, end, position))
                start = value = position
        return members


class _Stream(Place):
    """The array of a text's documents."""

    def __init__(self, parsed: Parsed, text: str, outward: Outward) -> None:
        super().__init__(parsed.root, text, 0, outward)
        self._documents = list[_Member]()
        before, starts, position = {run.after: run for run in parsed.texts}, line_starts(text), 0
        for index in range(parsed.documents):
            start = _document_start(text, position, before.get(index), starts)
            position = _closed(text, start + 1)
            self._documents.append(_Member(start, start, position, position))

    def of_members(self, first: int, end: int) -> Iterator[Span]:
        """One span, unless other text stands between them."""
        start = done = self._documents[first].start
        for member in self._documents[first:end]:
            if self._text[done : member.start].strip(", \t\r\n"):
                yield self._outward(start), self._outward(done)
                start = member.start
            done = member.end
        yield self._outward(start), self._outward(done)

    def _at(self, index: int) -> _Member:
        return self._documents[index]


def root(text: str, outward: Outward) -> Place:
    """`text` has no colour codes."""
    if (parsed := parse_any(text)) is None:
        raise ValueError("the text is not JSON")
    if parsed.stream:
        return _Stream(parsed, text, outward)
    before = next((run for run in parsed.texts if not run.after), None)
    return Place(parsed.root, text, _document_start(text, 0, before, line_starts(text) if before else ()), outward)


def _document_start(text: str, position: int, before: Text | None, line_starts: Sequence[int]) -> int:
    """Of the first from that position, after the run of other lines before it."""
    if before:  # its last line may go on with a document
        line, words = before.line + before.text.count("\n"), before.text.rpartition("\n")[2]
        at = text.find(words, max(position, line_starts[line - 1]), line_starts[line])
        position = at + len(words) if at >= 0 else line_starts[line]
    return _found(_OPENING.search(text, position)).start()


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
