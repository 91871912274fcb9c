"""The contract between the pipeline and a format.

A format is a module with `read(source) -> Document | None`. It declines quickly, has no side
effects, and raises rather than hides an error.
"""

from dataclasses import dataclass
from typing import Protocol

from .options import Kind, Level, Use


@dataclass(frozen=True)
class Source:
    text: str  # the original, untouched
    use: Use = Use.UNKNOWN
    kind: Kind | None = None  # what the caller or the command says that it is
    exit_code: int | None = None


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


class Reverted(Exception):
    """A dense form did not decode to its original, so the input must pass through."""


class BadSlice(ValueError):
    """A request for part of an original cannot be met. The message says what to ask instead."""
