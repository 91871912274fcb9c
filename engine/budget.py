"""Fits a view to a number of tokens, and to the size that a client delivers."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple, SupportsInt

from . import tokens, view
from .document import Document, Fold, Reverted
from .options import MIN_BUDGET, Level, Options

_LONGEST_TOKEN = 16  # characters, on average; a text longer than that allows is not worth counting
_TRIES, _TIGHTER = 4, 0.95  # tokens only approximate a client's bytes or lines, so a cut may need repeating


class Written(NamedTuple):
    fold: Fold
    text: str  # the whole view
    tokens: int


def cost(text: str, room: int) -> int:
    """The text's tokens, or just a number over `room` if it is far too long."""
    return max(room, 0) + 1 if len(text) > _LONGEST_TOKEN * max(room, 1) else tokens.count(text)


def most_that_fit(most: int, write: Callable[[int], str], room: int) -> int:
    """The largest n up to `most` for which `write(n)` takes at most `room` tokens. -1 if not even 0 does."""
    return bisect_left(range(most + 1), True, key=lambda n: cost(write(n), room) > room) - 1


def fits(text: str, count: int, options: Options) -> bool:
    """Whether a text of `count` tokens is within the budget and the client's limits."""
    return count <= (options.budget or count) and _share_delivered(text, options) >= 1


def fit(
    documents: Iterable[Document], level: Level, options: Options, original: str, before: SupportsInt, id: str | None
) -> Written:
    """The first document's view, cut if it is too large. Each later one takes over from one that cannot go on."""
    documents = iter(documents)
    first = next(documents)

    def write(document: Document, room: int | None) -> Written:
        fold = document.fold(level, room)
        if _share_delivered(fold.body, options) < 1 / 4:  # far too long to be worth counting
            return Written(fold, fold.body, max(int(before) * len(fold.body) // len(original), 1))
        return Written(fold, *view.write(first.kind, fold.body, before=before, id=id, omitted=fold.omitted))

    def share(text: str, count: int) -> float:
        return min((options.budget or count) / count, _share_delivered(text, options))

    try:
        written, cutter = write(first, None), first
        if share(*written[1:]) >= 1 or (written.tokens >= int(before) and fits(original, int(before), options)):
            return written
    except Reverted:
        if fits(original, int(before), options):
            raise
        written, cutter = Written(Fold.whole(original), original, int(before)), next(documents)
    header = view.write(first.kind, "", before=before, id=id, omitted=True)[1] + 2
    while True:
        room = written.tokens
        for tries in range(_TRIES):
            room = int(min(room, written.tokens) * share(*written[1:]) * _TIGHTER**tries)
            written = write(cutter, max(room, MIN_BUDGET) - header)
            if share(*written[1:]) >= 1:
                return written
        if (following := next(documents, None)) is None:
            raise ValueError("no view fits the budget")
        cutter = following


def _share_delivered(text: str, options: Options) -> float:
    """How much of the text is within the client's limits, up to 1."""
    shares = [1.0]
    if options.max_chars:
        shares.append(options.max_chars / max(len(text), 1))
    if options.max_bytes:
        shares.append(options.max_bytes / max(len(text.encode(errors="surrogateescape")), 1))
    if options.max_lines:
        shares.append(options.max_lines / (text.count("\n") + 1))
    return min(shares)
