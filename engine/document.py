"""The contract between the pipeline and a format: it bids for a source, reads a document, and folds that."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol, runtime_checkable

from .options import Earlier, Kind, Level, Use


@dataclass(frozen=True)
class Source:
    text: str  # the original, untouched
    use: Use = Use.UNKNOWN
    kind: Kind | None = None  # what the caller or the command says that it is
    exit_code: int | None = None
    command: str | None = None
    keep: tuple[str, ...] = ()  # patterns for lines that must always show
    sought: str = ""  # the pattern of a search tool


@dataclass(frozen=True)
class Fold:
    body: str  # the view without its first line; it ends with a newline
    omitted: bool
    lossless: int = 0
    reverted: int = 0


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
    FALLBACK = 1  # it reads any text
    DOUBT = 2  # nothing speaks for another format
    SHAPE = 3  # the lines have its shape, which other text may have by chance
    WORDING = 4
    EXPECTED = 5  # it has the shape that the command promised
    SYNTAX = 6  # it parses


class Format(NamedTuple):
    """Its functions have no side effects, and raise rather than hide an error."""

    kind: Kind | None  # by which a caller may insist on it
    bid: Callable[[Source], Bid]  # from the hints alone
    read: Callable[[Source], Document | None]  # declines other text quickly
    # The part that a pointer names. None if the text is of another format; BadSlice if it has no such part.
    select: Callable[[str, str], str | None] | None = None


class Authored(Exception):
    """A person wrote the text, so it must pass through. The message says how we know."""


class Reverted(Exception):
    """A dense form did not decode to its original, so the input must pass through."""


class BadSlice(ValueError):
    """A request for part of an original cannot be met. The message says what to ask instead."""
