"""Reads JSON whose values would not fit in memory at once. Of a large collection, it keeps what a sample needs."""

import re
from functools import cached_property
from json import JSONDecodeError
from typing import TYPE_CHECKING

from refold.engine import view
from refold.engine.options import memory_for
from ..table.cells import DECODER, STRING, RepeatedKey, Value, compact

if TYPE_CHECKING:
    from .sample import Sample

BATCH = 1 << 18  # characters of a collection that are held at once
STRIDE = 31  # one in so many members is kept for the summary; a prime, to keep out of step with the data
_TELLING = 8  # at most one in so many is kept for what it says
_MOST_KEYS = 1000
# Bytes that a value takes from parsing to the view, and how many more if it is unlike the others, or holds others.
_PER_VALUE, _PER_DISTINCT, _PER_CONTAINER = 90, 330, 150

_INSIDE = rf'(?:[^][{{}}"]++|{STRING})*+'
for _ in range(8):  # levels of brackets; a deeper member is read by itself
    _INSIDE = rf'(?:[^][{{}}"]++|{STRING}|[\[{{]{_INSIDE}[]}}])*+'
_CONTAINER = rf"[\[{{]{_INSIDE}[]}}]"
_MEMBERS = rf'(?:(?:[^][{{}}",]++|{STRING}|{_CONTAINER})++(?:,|(?=[]}}])))*+'
_BEFORE_VALUE = {"[": r"\s*+", "{": rf"\s*+({STRING})\s*+:\s*+"}
_AFTER_VALUE = r"\s*+(?:,|(?=[]}]))"


class Large(str):
    """A collection of which only some members are held. As text, it says how large it is."""

    size: int
    held: Value  # a list, or a dict
    rows: list[int]  # the index of each held member
    long: set[int]  # the rows that are longer than a batch
    errors: int  # error-like members, held or not

    @cached_property
    def sample(self) -> "Sample":
        return _sample(self.held)

    @cached_property
    def spread(self) -> "Sample":
        """Evenly spaced members, which stand for all."""
        return _sample(picked(self.held, [place for place, row in enumerate(self.rows) if row % STRIDE == 0]))


class Reader:
    """Decodes values, and gathers a stream of them. Without a text, or with one that fits, it keeps everything."""

    def __init__(self, text: str = "") -> None:
        self.is_sparing, self.has_left_out = _weight(text) > memory_for(text), False

    def decode(self, text: str, start: int) -> tuple[Value, int]:
        """The value that starts there, and its end. Raises ValueError."""
        if not (self.is_sparing and text.startswith(("[", "{"), start)) or _match(_CONTAINER, text, start):
            return DECODER.raw_decode(text, start)
        opening, position = text[start], start + 1
        closing, members = "]" if opening == "[" else "}", Members(self, is_keyed=opening == "{")
        while text[position - 1] in f",{opening}":
            if (run := _match(_MEMBERS, text, position)) and run[0].strip():
                try:
                    members.add(DECODER.decode(f"{opening}{run[0].removesuffix(',')}{closing}"), len(run[0]))
                except JSONDecodeError as error:
                    raise JSONDecodeError(error.msg, text, position + error.pos - 1) from None
                end = run.end()
            else:
                before = _expect(_BEFORE_VALUE[opening], text, position)
                value, end = self.decode(text, before.end())
                batch, end = [value], _expect(_AFTER_VALUE, text, end).end()
                members.add({DECODER.decode(before[1]): value} if before.lastindex else batch, end - position)
            position = end
        return members.value(), _expect(re.escape(closing), text, position).end()


class Members:
    """Gathers a collection. It is whole unless its reader is sparing and it is longer than a batch."""

    def __init__(self, reader: Reader, *, is_keyed: bool = False) -> None:
        self.size = self._characters = self._errors = 0
        self._reader, self._is_keyed = reader, is_keyed
        self._batch: Value = {} if is_keyed else []
        self._held: Value = {} if is_keyed else []
        self._rows, self._long = list[int](), set[int]()

    def add(self, members: Value, characters: int) -> None:
        """One that is longer than a batch has been thinned itself, and is always kept."""
        if self._reader.is_sparing and self._characters >= BATCH:
            self._thin()
        if len(members) == 1 and characters > BATCH:
            self._long.add(self.size)
        else:
            self._characters += characters
        self._extend(self._batch, members)
        self.size += len(members)

    def value(self) -> Value:
        if not self._rows:
            return self._batch
        self._thin(len(self._batch) - 1)
        large = Large(view.gap(view.plural(self.size, "key" if self._is_keyed else "item")))
        large.size, large.held, large.rows = self.size, self._held, self._rows
        large.long, large.errors, self._reader.has_left_out = self._long, self._errors, True
        return large

    def _thin(self, *also: int) -> None:
        """Holds the batch's telling and evenly spaced members, and `also` those at these places."""
        count, choice = len(self._batch), _sample(self._batch).choice
        first = self.size - count
        places = {*choice.rows[: count // _TELLING], *choice.errors[:1], *range(-first % STRIDE, count, STRIDE)}
        places.update([row - first for row in self._long if row >= first], also)
        self._extend(self._held, picked(self._batch, sorted(places)))
        self._rows += [first + place for place in sorted(places)]
        self._errors += len(choice.errors)
        self._batch, self._characters = type(self._batch)(), 0

    def _extend(self, collection: Value, members: Value) -> None:
        if not self._is_keyed:
            collection += members
        elif collection.keys().isdisjoint(members):
            collection |= members
        else:
            raise RepeatedKey("an object has the same key twice")


def _weight(text: str) -> float:
    """About how many bytes it would take to hold and fold all its values."""
    if len(text) < BATCH:
        return 0
    probe = text[len(text) // 2 : len(text) // 2 + BATCH // 4].replace("\n{", ",").split(",")
    values = (text.count(",") + text.count("\n{")) * (_PER_VALUE + _PER_DISTINCT * len(set(probe)) / len(probe))
    return values + (text.count("[") + text.count("{")) * _PER_CONTAINER


def picked(collection: Value, places: list[int]) -> Value:
    if type(collection) is list:
        return [collection[place] for place in places]
    return dict(picked(list(collection.items()), places))


def _sample(collection: Value) -> "Sample":
    """Members that are not alike count as records of one field."""
    from .sample import Sample, examine

    if sample := examine(collection):
        return sample
    members = list(collection.values() if type(collection) is dict else collection)
    if len({key for member in members if type(member) is dict for key in member}) > _MOST_KEYS:
        members = list(map(compact, members))  # the keys are data, and each would become a field
    records = [{"value": member} for member in members]
    return Sample(dict(zip(collection, records, strict=True)) if type(collection) is dict else records, "record")


def _match(pattern: str, text: str, start: int) -> re.Match[str] | None:
    """Within a batch. Few processes need these patterns, so they are compiled on first use."""
    return re.compile(pattern).match(text, start, start + BATCH)


def _expect(pattern: str, text: str, start: int) -> re.Match[str]:
    if found := re.compile(pattern).match(text, start):
        return found
    raise JSONDecodeError("unexpected text", text, start)
