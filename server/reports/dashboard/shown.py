"""A stored text as the page shows it, and where each of its positions is there."""

import re
from collections.abc import Iterable

from refold.engine.document import Span
from refold.engine.formats.offsets import Moves

COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]")  # it would come between the words of a search
_NOT_UTF_8 = re.compile("[\ud800-\udfff]")
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")  # JavaScript counts in UTF-16


class Shown:
    def __init__(self, text: str) -> None:
        self.text, self._moves = text if text.isascii() else _NOT_UTF_8.sub("\ufffd", text), list[Moves]()

    def drop_colours(self) -> None:
        """And a byte order mark, which the browser would drop."""
        if self.text.startswith("\ufeff"):
            self._moves.append(Moves([(0, 1, 0)]))
            self.text = self.text[1:]
        self._moves.append(Moves.of(COLOUR, self.text, 0))
        self.text = COLOUR.sub("", self.text)

    def placed(self, spans: Iterable[Span]) -> list[Span]:
        """Spans of the stored text, as the page's script counts."""
        for moves in [*self._moves, Moves.of(_TWO_UNITS, "" if self.text.isascii() else self.text, 2)]:
            spans = [(moves.forward(start), moves.forward(end)) for start, end in spans]
        return list(spans)
