"""Writes a layout's lines, each with what it shows of the original."""

import re
from bisect import bisect_right
from collections.abc import Hashable
from enum import IntEnum
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from refold.engine import view
from . import repeats
from .lines import BETWEEN_CELLS, Cell, Line
from .tree import Span

_LABEL = re.compile(r"(?=.*[^\W\d])[^\s\d`]{1,20}(?: [^\s\d]{1,20}){0,2}(?<![.:])")  # as a button's would be
_WIDEST_INDENT = 30
_HEADER_GAIN = 2  # how many times its own length a header must save


class Rank(IntEnum):
    """The lowest is the last that a budget cuts."""

    URGENT = 0
    OUTLINE = 1
    CONTENT = 2
    FURNITURE = 3


_RANKS = {
    **dict.fromkeys(("dialog", "alertdialog", "alert", "status", "title"), Rank.URGENT),
    **dict.fromkeys(("navigation", "banner", "contentinfo", "complementary", "meta", "script"), Rank.FURNITURE),
}


class Written(NamedTuple):
    indent: str
    text: str
    spans: list[Span]
    rank: Rank = Rank.CONTENT
    parent: int | None = None  # the index of the line that it stands under
    gap: tuple[str, Span] | None = None  # the words of a gap in it, and the stretch in which that omits something

    def __str__(self) -> str:
        return f"{self.indent}{self.text}\n"


class Original:
    def __init__(self, text: str) -> None:
        self.text = text

    def line_of(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def cite(self, first: Span, last: Span) -> str:
        return view.line_range(self.line_of(first[0]), self.line_of(max(last[1] - 1, first[0])))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]


class Writer:
    def __init__(self, original: Original, *, has_headers: bool) -> None:
        """Without headers over repeated rows, each line can be read alone."""
        self.written: list[Written] = []
        self._original, self._has_headers = original, has_headers

    def quote(self, start: int, end: int) -> None:
        """The tool's own words, but for the fence around the page."""
        lines = list(re.finditer(r".+", self._original.text[start:end]))
        for index, line in enumerate(lines):
            text = line[0].rstrip("\r")
            at_page = index == (0 if start else len(lines) - 1)
            if text and not (at_page and text.startswith("```")):
                rank = Rank.URGENT if index < 12 else Rank.FURNITURE
                self.written.append(Written("", text, [(start + line.start(), start + line.end())], rank))

    def note(self, what: str, rank: Rank) -> None:
        self.written.append(Written("", view.gap(what), [], rank))

    def write(self, lines: list[Line], indent: str = "", rank: Rank = Rank.CONTENT, parent: int | None = None) -> None:
        for _, same in groupby(lines, _likeness):
            run = list(same)
            if len(run) >= repeats.FEWEST_ROWS:
                self._rows(run, indent, rank, parent)
                continue
            for line in run:
                self._line(line, indent, rank, parent)

    def _line(self, line: Line, indent: str, rank: Rank, parent: int | None) -> None:
        rank, index = rank if rank is Rank.URGENT else _RANKS.get(line.role, rank), len(self.written)
        indent = indent[:_WIDEST_INDENT]
        if not line.cells:
            self.write(line.below, f"{indent}  ", rank, index)
            first = self.written[index]
            if not first.text.startswith("```"):
                first = first._replace(indent=f"{indent}- {first.indent[len(indent) + 2 :]}")
            self.written[index] = first._replace(parent=parent)
        elif line.role == "gap":
            span = line.cells[0].spans[0]
            text = view.gap(line.cells[0].text, self._original.cite(span, span))
            self.written.append(Written(indent, text, [], rank, parent, (text, span)))
        else:
            own = min(rank, Rank.OUTLINE) if line.role == "heading" else rank
            text = BETWEEN_CELLS.join(map(_with_ref, line.cells))
            self.written.append(Written("" if line.role == "pre" else indent, text, _spans(line), own, parent))
            self.write(line.below, f"{indent}  ", rank, index)

    def _rows(self, run: list[Line], indent: str, rank: Rank, parent: int | None) -> None:
        texts = [[cell.text for cell in line.cells] for line in run]
        if self._has_headers and any(line.has_marks for line in run):
            header, rests = repeats.under_header([line.cells for line in run])
            if _length(texts) - _length(rests) > _HEADER_GAIN * len(header):
                self.written.append(Written(indent, header, [], rank, parent))
                texts, indent, parent = rests, f"{indent} ", len(self.written) - 1
        for line, cells in zip(run, texts, strict=True):
            if len(cells) == 1 and not line.has_marks:
                cells = [_with_ref(line.cells[0])]
            handle = f"[{line.ref}] " if line.ref and len(cells) > 1 and not line.has_marks else ""
            self.written.append(Written(indent, handle + BETWEEN_CELLS.join(cells), _spans(line), rank, parent))


def _likeness(line: Line) -> Hashable:
    if not line.is_flat or line.role in _RANKS or line.role == "heading":
        return id(line)
    if len(line.cells) == 1:
        return line.cells[0].shape
    return len(line.cells), any(cell.marks for cell in line.cells), "columns"


def _with_ref(cell: Cell) -> str:
    return f"[{cell.ref}] {cell.text}" if cell.ref and _LABEL.fullmatch(cell.text[:70]) else cell.text


def _spans(line: Line) -> list[Span]:
    return [span for cell in line.cells for span in cell.spans]


def _length(rows: list[list[str]]) -> int:
    return sum(len(text) for row in rows for text in row)
