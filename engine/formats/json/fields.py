"""One column of a collection, counted and grouped in the ways that sampling and its summary need."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, islice, repeat, tee
from typing import TypeVar

from ..table.cells import Below, Value, compact
from ..table.columns import Column, Frame
from . import signals

_DIGITS_AND_HEX = b"0123456789abcdefABCDEF"
_SHAPE_LENGTH = 400  # characters
_VARIED = 16  # more different words than this in one place of a sentence are names
_MOST_WORDS = 40
_BATCH = 4096  # strings
_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[0-9TZ :.,+-]*")
_QUOTED = re.compile(r"""`[^`\n]*`|'[^'\n]*'|"[^"\n]*"|‘[^’\n]*’""")
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")

_Item = TypeVar("_Item", str, bytes)


class Nested(str):
    """An array or object left in a cell, as text, so that it can be counted."""


class Field:
    def __init__(self, column: Column) -> None:
        self.column, self.key = column, signals.words(column.path)
        self.values: list[Value] = column.values
        if not column.types.isdisjoint((list, dict)):
            spellings = list(map(repr, self.values))
            examples = dict(zip(spellings, self.values, strict=True))
            texts = {key: Nested(compact(v)) if type(v) in (list, dict) else v for key, v in examples.items()}
            self.values = list(map(texts.__getitem__, spellings))
        self.counts: Counter[Value] = Counter(self.values)

    @cached_property
    def below(self) -> "list[Field]":
        return fields_of(self.column.below) if self.column.below else []

    @cached_property
    def parents(self) -> list[int]:
        """For each record below, the row that holds it."""
        pairs = zip(self.column.rows, self.values, strict=True)
        return [row for row, value in pairs if type(value) is Below for _ in range(value.rows)]

    @cached_property
    def strings(self) -> list[str]:
        """The distinct ones."""
        if self.column.types == {str}:
            return list(self.counts)
        return [] if self.column.types == {bytes} else [value for value in self.counts if isinstance(value, str)]

    @cached_property
    def is_prose(self) -> bool:
        probe = self.strings[:: len(self.strings) // 16 + 1]
        return sum((" " in text and not text[0].isdigit()) or text.count(" ") > 2 for text in probe) * 2 > len(probe)

    @cached_property
    def shapes(self) -> dict[Value, Hashable]:
        """Each distinct string, without its numbers and ids; in prose, without what it quotes."""
        texts: Iterable[str] = self.strings
        if self.is_prose and len(self.strings) > 30 and list not in self.column.types:
            texts = [_QUOTED.sub("`", text[:_SHAPE_LENGTH]) for text in texts]
        shapes = without(texts, _DIGITS_AND_HEX)
        if self.is_prose and (templates := _templates(dict.fromkeys(shapes))):
            shapes = list(map(templates.get, shapes, shapes))
        return dict(zip(self.strings, shapes, strict=True))

    @cached_property
    def shape_count(self) -> int:
        return len(set(self.shapes.values()))

    def release(self) -> None:
        """Frees what only choosing needs. In a large collection it takes as much memory as the column."""
        if not self.is_prose:
            vars(self).pop("shapes", None)

    @cached_property
    def holds_times(self) -> bool:
        return bool(self.strings) and all(map(_TIME.fullmatch, (self.strings[0], self.strings[-1])))

    @cached_property
    def numbers(self) -> dict[Value, float]:
        """Each distinct number. Decimals written as strings count too, unless they are names."""
        spellings: list[Value] = []
        if bytes in self.column.types:
            only = len(self.column.types) == 1
            spellings = list(self.counts) if only else [value for value in self.counts if type(value) is bytes]
        elif all(map(_DECIMAL.fullmatch, self.strings)) and not signals.NAME_KEY.search(self.key):
            spellings = list(self.strings)
        return dict(zip(spellings, map(float, spellings), strict=True))

    @cached_property
    def ordered(self) -> list[float]:
        """Every finite number, from least to greatest."""
        known = self.numbers
        spellings = sorted(compress(known, map(math.isfinite, known.values())), key=known.__getitem__)
        ordered = list(map(known.__getitem__, spellings))
        if len(self.counts) == len(self.values):
            return ordered
        return list(chain.from_iterable(map(repeat, ordered, map(self.counts.__getitem__, spellings))))

    def tally(self, kinds: dict[Value, Hashable]) -> Counter[Hashable]:
        """The number of rows of each kind. A value without a kind is its own."""
        if len(kinds) == len(self.values):
            return Counter(kinds.values())
        return Counter(map(kinds.get, self.values, self.values))

    def rows_by_kind(
        self, wanted: Collection[Hashable], kinds: dict[Value, Hashable] | None = None
    ) -> dict[Hashable, list[int]]:
        groups = defaultdict(list)
        if wanted:
            keys: Sequence[Hashable] = list(map(kinds.get, self.values, self.values)) if kinds else self.values
            for row, key in compress(zip(self.column.rows, keys, strict=True), map(set(wanted).__contains__, keys)):
                groups[key].append(row)
        return groups


def fields_of(frame: Frame) -> list[Field]:
    return [Field(column) for column in frame.columns]


def _templates(sentences: Iterable[bytes]) -> dict[bytes, bytes]:
    """Sentences that differ only in a name or two, with the names left out."""
    groups = defaultdict(list)
    for sentence in sentences:
        groups[min(sentence.count(b" "), _MOST_WORDS), sentence.partition(b" ")[0]].append(sentence)
    templates: dict[bytes, bytes] = {}
    for group in groups.values():
        if len(group) > _VARIED and (fixed := _fixed_places(group)):
            kept = (b" ".join(compress(each.split(b" ", _MOST_WORDS), fixed)) for each in group)
            templates.update(zip(group, pooled(kept), strict=True))
    return templates


def _fixed_places(sentences: list[bytes]) -> list[bool] | None:
    """None unless just a place or two vary. A few sentences are usually enough to show that more do."""
    seen: dict[int, set[bytes]] = defaultdict(set)
    for start in range(0, len(sentences), 4 * _VARIED):
        batch = (sentence.split(b" ", _MOST_WORDS) for sentence in sentences[start : start + 4 * _VARIED])
        for place, words in enumerate(zip(*batch, strict=True)):
            if len(seen[place]) <= _VARIED:
                seen[place].update(words)
        fixed = [len(words) <= _VARIED for words in seen.values()]
        if fixed.count(False) > min(2, len(fixed) / 2):
            return None
    return None if all(fixed) else fixed


def without(texts: Iterable[str], characters: bytes) -> list[bytes]:
    """Each text without these ASCII characters, in one pass over a batch."""
    remaining, stripped = iter(texts), list[bytes]()
    while batch := list(islice(remaining, _BATCH)):
        joined = "\0".join(batch)
        if joined.count("\0") >= len(batch):
            joined = "\0".join(text.replace("\0", "") for text in batch)
        stripped += pooled(joined.encode(errors="replace").translate(None, characters).split(b"\0"))
    return stripped


def pooled(items: Iterable[_Item]) -> Iterator[_Item]:
    """Equal items become one object, which saves most of a large column's memory."""
    pool: dict[_Item, _Item] = {}
    return map(pool.setdefault, *tee(items))


def percentile(ordered: Sequence[float], share: float) -> float:
    """Interpolated between the two nearest ranks."""
    whole, part = divmod((len(ordered) - 1) * share, 1)
    low = ordered[int(whole)]
    high = ordered[int(whole) + 1] if part else low
    return low if low == high else low * (1 - part) + high * part


def fences(ordered: Sequence[float]) -> tuple[float, float]:
    """What lies outside them is an outlier."""
    first, third = percentile(ordered, 0.25), percentile(ordered, 0.75)
    return first - 1.5 * (third - first), third + 1.5 * (third - first)
