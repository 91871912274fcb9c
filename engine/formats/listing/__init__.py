"""Search hits, listings and tables. An agent acts on them item by item, so only a budget drops one."""

import re
from dataclasses import dataclass
from functools import cached_property

from refold.engine import terminal
from refold.engine.budget import cost
from refold.engine.document import Bid, Document, Fold, Format, Omission, Source
from refold.engine.options import Kind, Level, Use
from . import cutting, dense, overlong, shapes
from .shapes import SAMPLE, Shape

_HIT = re.compile(r"(?m)^\d+:")  # under a heading, or from one file


@dataclass
class Listing:
    text: str
    shape: Shape
    source: Source
    kind: Kind = "listing"

    def fold(self, level: Level, budget: int | None) -> Fold:
        text, cuts = self._clipped if level == "aggressive" else (self.text, [])
        body = self._dense if text is self.text else dense.write(self.shape, text)
        if budget is None or cost(body, budget) <= budget:
            places = dense.places(self.shape, text, body)
            return Fold(body, omitted=text is not self.text, lossless=int(body != text), omissions=cuts, places=places)
        body, rest = cutting.cut(self.shape, text, budget)
        return Fold(body, omitted=True, omissions=[*cuts, rest])

    @property
    def has_overlong_hits(self) -> bool:
        return self._clipped[0] is not self.text

    @cached_property
    def _clipped(self) -> tuple[str, list[Omission]]:
        cuts: list[Omission] = []
        has_hits = self.shape in (Shape.HITS, Shape.DENSE)
        clipped = overlong.clipped(self.text, self.source, cuts) if has_hits else self.text
        return (clipped, cuts) if len(clipped) < len(self.text) else (self.text, [])

    @cached_property
    def _dense(self) -> str:
        return dense.write(self.shape, self.text)


def read(source: Source) -> Document | None:
    """A listing that cannot shrink is still claimed: as a log, it would lose items."""
    is_expected = source.use in (Use.ITEMS, Use.DATA) or source.kind == "listing"
    size = SAMPLE * (4 if "\x1b" in source.text[:SAMPLE] else 1)
    if source.text.count("\n", 0, size) < 10:  # wide rows
        size *= 8
    head, tail = _clean(source.text[:size]), _clean(source.text[-SAMPLE:])
    shape = shapes.of(head, tail, is_expected=is_expected)
    if shape is None and is_expected and overlong.is_search_of_minified(source):
        shape = Shape.DENSE
    if shape is None:
        return None
    text = _clean(source.text, is_search=shape is Shape.HITS or (shape is Shape.DENSE and bool(_HIT.search(head))))
    return Listing(text if text.endswith("\n") else f"{text}\n", shape, source)


def _clean(text: str, *, is_search: bool = False) -> str:
    """Unlike a terminal, this keeps what stands before a lone CR: it is part of a matched line."""
    text = terminal.strip_search_colours(text) if is_search else terminal.strip_escapes(text)
    return text.replace("\r\n", "\n") if "\r" in text else text


def _bid(source: Source) -> Bid:
    if source.use in (Use.ITEMS, Use.DATA):
        return Bid.EXPECTED if source.command else Bid.SHAPE  # another tool may as well answer with a document
    # A compiler's `file:line: message` looks like a search hit, but is not acted on like one.
    return Bid.NONE if source.use is Use.RUN or source.exit_code else Bid.SHAPE


FORMAT = Format("listing", _bid, read)
