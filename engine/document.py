"""The contract between the pipeline and a format: it bids for a source, reads a document, and folds that."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from . import view
from .options import Earlier, Kind, Level, Use

Span = tuple[int, int]  # counted from 0, and without its end


@dataclass(frozen=True)
class Source:
    text: str  # the original, decoded and without NULs
    use: Use = Use.UNKNOWN
    kind: Kind | None = None  # what the caller or the command says that it is
    exit_code: int | None = None
    command: str | None = None
    keep: tuple[str, ...] = ()  # patterns for lines that must always show
    sought: str = ""  # the pattern of a search tool
    focus: Sequence[str] = ()  # paths of the files that the reader just edited
    is_small: bool = False  # too small for a risk to pay: omit only passing tests, progress and exact repeats
    exact: tuple[range, ...] = ()  # lines, counted from 0, that may be a file's: show them whole and exact


class Omission(NamedTuple):
    """A part of the original that a view leaves out. The ledger keeps these: only ever add a field, at the end."""

    gap: str  # the words that stand for it in the view, if any
    unit: Literal["lines", "characters", "members"]
    spans: Sequence[Span]
    line: int = 0  # if given, the spans are slices of this line without its colour codes, and an end of 0 is its end
    path: Sequence[str | int] | None = None  # if given, it lies in this array, object or string of a JSON document
    but: str = ""  # if given, the view has these words, and only the spans' other words are left out

    @classmethod
    def of_lines(cls, gap: str, first: int, last: int) -> "Omission":
        return cls(gap, "lines", [(first - 1, last)])

    @classmethod
    def in_line(cls, gap: str, number: int, line: str, start: int, end: int) -> "Omission":
        """For `line[start:end]`. It counts from the end, so `line` may lack a prefix that the original has."""
        return cls(gap, "characters", [(start - len(line), end - len(line))], number)


def others(spans: Iterable[Span], size: int) -> list[Span]:
    """What these spans, which are in order, leave of 0 to `size`."""
    left, position = [], 0
    for start, end in [*spans, (size, size)]:
        if start > position:
            left.append((position, start))
        position = max(position, end)
    return left


def cut_down(line: str, kept: Iterable[Span], number: int, cuts: list[Omission]) -> list[str]:
    """The `kept` parts of a very long line, with gaps between them where those are shorter. Adds to `cuts`."""
    parts, done = [], 0
    for start, end in others(sorted(kept), len(line)):
        if end - start > 40:
            cuts.append(Omission.in_line(view.cut(end - start, number), number, line, start, end))
            parts += [line[done:start], cuts[-1].gap]
            done = end
    return [*parts, line[done:]]


@dataclass(frozen=True)
class Fold:
    body: str  # the view without its first line; it ends with a newline
    omitted: bool
    lossless: int = 0
    omissions: Sequence[Omission] | None = ()  # None if they cannot be told
    # For each line of the body, its line in the original, counted from 1, or 0 for a line of the format's own.
    # Empty where the body's lines are not the original's.
    places: Sequence[int] = ()

    @classmethod
    def whole(cls, text: str) -> "Fold":
        return cls(text, omitted=False, places=range(1, text.removesuffix("\n").count("\n") + 2))

    def places_of(self, lines: int) -> list[int]:
        """The places of the body's first lines, with 0 for each that has none."""
        return [*self.places[:lines], *[0] * (lines - len(self.places))]


class Document(Protocol):
    @property
    def kind(self) -> Kind: ...

    def fold(self, level: Level, budget: int | None) -> Fold:
        """`level` is lossless, safe or aggressive. `budget` caps the body's tokens at any level."""


@runtime_checkable
class Comparable(Protocol):
    """A document that knows how it differs from an earlier one. Any other is compared as line output."""

    def follows(self, earlier: Earlier) -> bool:
        """Whether it is a later state of that output, going by its `kind` or `is_same_call`."""

    def against(self, id: str, fetch: Callable[[str], bytes]) -> Document:
        """The same document, folded to what changed since the original `id`. `fetch` raises LookupError."""


class Bid(IntEnum):
    """How much it would mean if a format could read a source. The highest bidder is tried first."""

    NONE = 0
    SHAPE = 1  # the lines have its shape, which other text may have by chance
    EXPECTED = 2  # it has the shape that the command promised
    SYNTAX = 3  # it parses


class Format(NamedTuple):
    """Its functions have no side effects, and raise rather than hide an error."""

    kind: Kind | None  # by which a caller may insist on it
    bid: Callable[[Source], Bid]  # from the hints alone
    read: Callable[[Source], Document | None]  # declines other text quickly
    # The part that a pointer names. None if the text is of another format; BadSlice if it has no such part.
    select: Callable[[str, str], str | None] | None = None


class Originals(Protocol):
    """What the engine needs of a store."""

    is_shared: bool  # others can read it, so no credential may reach it

    def identify(self, data: bytes, *, masked: bytes | None = None) -> str: ...

    def put(self, data: bytes, *, kind: str, masked: bytes | None = None) -> str:
        """Others are given `masked` in place of `data`."""

    def get(self, id: str) -> bytes:
        """Raises LookupError if there is no such original."""


class Reverted(Exception):
    """A dense form did not decode to its original, so the input must pass through."""


class BadSlice(ValueError):
    """A request for part of an original cannot be met. The message says what to ask instead."""
