"""What a view shows and omits, as ranges of its original's characters.

A format only names each omission, in its own terms, which costs a fold next to nothing. They are measured here.
"""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from .. import terminal
from ..document import Omission, Span, others
from ..formats.offsets import Moves, line_starts, merged
from .values import Outward, Place, root

_SPELLED_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_TERM = re.compile(r"""[^\s<>="\[\]]+""")  # a word, a name or an address
_GOES_ON = re.compile(r"[\w/-]")  # after a gap's words, this makes them the start of another's


class Gap(NamedTuple):
    place: Span  # in the view
    omitted: list[Span]


class Ranges(NamedTuple):
    """Each list is in order. `shown` and `omitted` together cover the original, and do not overlap."""

    shown: list[Span]  # perhaps more densely, and without colour codes, redraws and blank lines
    omitted: list[Span]
    gaps: list[Gap]


def of(original: str, view: str, omissions: Sequence[Omission]) -> Ranges:
    read = terminal.unmarked(original)
    mark = len(original) - len(read)  # it goes with the first character
    text, strings = _Text(read, lambda position: position + mark if position else 0), dict[Place, _Text]()
    by_gap: dict[Span | None, list[Span]] = defaultdict(list)
    for omission, gap in zip(omissions, _gaps(view, omissions), strict=True):
        place = None if omission.path is None else text.document.at(omission.path)
        if place and omission.unit == "members":
            by_gap[gap] += (span for members in omission.spans for span in place.of_members(*members))
            continue
        if place and place not in strings:
            strings[place] = _Text(*place.string)
        by_gap[gap] += (strings[place] if place else text).spans(omission)
    omitted = merged(span for spans in by_gap.values() for span in spans)
    gaps = sorted(Gap(place, found) for place, spans in by_gap.items() if place and (found := merged(spans)))
    return Ranges(others(omitted, len(original)), omitted, gaps)


class _Text:
    """The original, or a string in it."""

    def __init__(self, text: str, outward: Outward) -> None:
        self._text, self._outward = text, outward

    def spans(self, omission: Omission) -> Iterator[Span]:
        if omission.unit == "lines":
            spans = [(self._starts[first], self._starts[end]) for first, end in omission.spans]
        elif omission.line:
            spans = list(self._in_line(omission.line, omission.spans))
        elif omission.but:
            spans = list(self._other_words(omission.spans, omission.but))
        elif omission.path is not None and omission.spans[-1][1] < len(self._text):  # a run's string lost its colours
            spans = [(Moves.of(_SPELLED_COLOUR, self._text, 0).back(omission.spans[0][0]), len(self._text))]
        else:
            spans = list(omission.spans)
        return ((self._outward(start), self._outward(end)) for start, end in spans)

    @cached_property
    def document(self) -> Place:
        if "\x1b" not in self._text:
            return root(self._text, self._outward)
        moves = Moves.of(terminal.ESCAPE, self._text, 0)
        return root(terminal.ESCAPE.sub("", self._text), lambda position: self._outward(moves.back(position)))

    @cached_property
    def _starts(self) -> Sequence[int]:
        return line_starts(self._text)

    def _other_words(self, spans: Iterable[Span], kept: str) -> Iterator[Span]:
        words = set(_words(kept))
        for span in spans:
            terms = ((term, _words(term[0])) for term in _TERM.finditer(self._text, *span))
            judged = ((term.span(), words.issuperset(own)) for term, own in terms if own)
            for is_kept, run in groupby(judged, itemgetter(1)):
                if not is_kept:
                    places = [place for place, _ in run]
                    yield places[0][0], places[-1][1]

    def _in_line(self, number: int, spans: Iterable[Span]) -> Iterator[Span]:
        offset = self._starts[number - 1]
        line = self._text[offset : self._starts[number]].rstrip("\r\n")
        moves = Moves.of(terminal.ESCAPE, line, 0)
        for start, end in spans:
            start, end, _ = slice(start, end or None).indices(moves.forward(len(line)))
            yield offset + moves.back(start), offset + moves.back(end)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", html.unescape(re.sub(r"\\u....|\\.", " ", text)))


def _gaps(view: str, omissions: Sequence[Omission]) -> Iterator[Span | None]:
    """Where each omission's words stand. Of several with the same words, each takes the next, or shares the last."""
    position, taken, last = 0, set[int](), dict[str, Span | None]({"": None})
    exhausted = {""}
    for words in (omission.gap for omission in omissions):
        if words not in exhausted:
            spellings = dict.fromkeys([words, json.dumps(words, ensure_ascii=False)[1:-1]])
            places = (span for start in (position, 0) for each in spellings for span in _places(view, each, start))
            if found := next((span for span in places if span[0] not in taken), None):
                last[words], position = found, found[1]
                taken.add(found[0])
            else:
                exhausted.add(words)
        yield last.get(words)


def _places(view: str, words: str, start: int) -> Iterator[Span]:
    while (start := view.find(words, start)) >= 0:
        if words.endswith("]") or not _GOES_ON.match(view, start + len(words)):
            yield start, start + len(words)
        start += 1
