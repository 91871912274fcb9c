"""A hunk that rewrites line endings, reduced to the lines whose content changed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from refold.engine import view
from refold.engine.document import Omission, others
from refold.engine.options import memory_for
from .parse import Hunk

_MIN_LINES = 8  # fewer are shown as they are
_CONTEXT = 2
_PER_LINE = 300  # bytes of memory
_STARTS = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_LINE = re.compile(r"\n(?:([-+ ])|(?=\r?\n))(.*(?:\n\\.*)?)")

_Change = tuple[int, int, int, int]  # start and end among the old lines, then among the new


class _Side(NamedTuple):
    """A hunk's old lines, or its new ones."""

    first: int  # the line of the file at which they start
    texts: list[str]
    places: list[int]  # in the original


def reduced(hunk: Hunk) -> tuple[str, list[int], Omission] | None:
    """The text, the place of each of its lines, and what it leaves out."""
    if min(hunk.added, hunk.deleted) < _MIN_LINES or "\r" not in hunk.text:
        return None
    if hunk.length * _PER_LINE > memory_for(hunk.text):
        return None
    if not (starts := _STARTS.match(hunk.text)):
        return None
    sides = _side(hunk, int(starts[1]), without="+"), _side(hunk, int(starts[2]), without="-")
    old, new = sides[0].texts, sides[1].texts
    changes = list(_changes([line.removesuffix("\r") for line in old], [line.removesuffix("\r") for line in new]))
    to_lf = to_crlf = at_old = at_new = 0
    for start, end, new_start, new_end in [*changes, (len(old), 0, len(new), 0)]:
        growth = [len(b) - len(a) for a, b in zip(old[at_old:start], new[at_new:new_start], strict=True)]
        to_lf, to_crlf, at_old, at_new = to_lf + growth.count(-1), to_crlf + growth.count(1), end, new_end
    if to_lf + to_crlf < _MIN_LINES:
        return None
    ways = [f"{way} on {view.plural(n, 'line')}" for way, n in (("CRLF → LF", to_lf), ("LF → CRLF", to_crlf)) if n]
    rest = "the changes of content follow" if changes else "no content changed"
    where = view.line_range(hunk.line, hunk.line + hunk.length - 1)
    gap = view.gap(f"line endings {' and '.join(ways)} ({rest})", where)
    lines = [(0, gap), *_hunks(changes, *sides)]
    shown = sorted((place - hunk.line, place - hunk.line + 1) for place, _ in lines if place)
    unshown = [(hunk.line - 1 + start, hunk.line - 1 + end) for start, end in others(shown, hunk.length)]
    return "".join(f"{line}\n" for _, line in lines), [place for place, _ in lines], Omission(gap, "lines", unshown)


def _side(hunk: Hunk, first: int, *, without: str) -> _Side:
    side, place = _Side(first, [], []), hunk.line + 1
    for sign, text in _LINE.findall(hunk.text):
        if sign != without:
            side.texts.append(text)
            side.places.append(place)
        place += text.count("\n") + 1  # a note that the file has no last newline goes with its line
    return side


def _changes(old: list[str], new: list[str]) -> Iterator[_Change]:
    """A greedy alignment. It takes linear time, where difflib may take cubic."""
    i = j = 0
    while i < len(old) or j < len(new):
        if i < len(old) and j < len(new) and old[i] == new[j]:
            i, j = i + 1, j + 1
            continue
        end, new_end = _next_match(old, new, i, j)
        yield i, end, j, new_end
        i, j = end, new_end


def _next_match(old: list[str], new: list[str], i: int, j: int) -> tuple[int, int]:
    """The nearest place where two lines in a row agree: one alone is often a blank or a brace."""
    in_old: dict[tuple[str, ...], int] = {}
    in_new: dict[tuple[str, ...], int] = {}
    for step in range(max(len(old) - i, len(new) - j) + 1):
        ours, theirs = tuple(old[i + step : i + step + 2]), tuple(new[j + step : j + step + 2])
        in_old.setdefault(ours, min(i + step, len(old)))
        in_new.setdefault(theirs, min(j + step, len(new)))
        for pair in (ours, theirs):
            if pair and pair in in_old and pair in in_new:
                return in_old[pair], in_new[pair]
    return len(old), len(new)


def _hunks(changes: list[_Change], old: _Side, new: _Side) -> Iterator[tuple[int, str]]:
    """Each line with its place."""
    shown_to = 0
    for index, (start, end, new_start, new_end) in enumerate(changes):
        following = changes[index + 1][2] if index + 1 < len(changes) else len(new.texts)
        before = range(max(new_start - _CONTEXT, shown_to), new_start)
        after = range(new_end, min(new_end + _CONTEXT, following))
        shown_to, context = new_end + len(after), len(before) + len(after)
        old_range = f"{old.first + start - len(before)},{end - start + context}"
        new_range = f"{new.first + new_start - len(before)},{new_end - new_start + context}"
        yield 0, f"@@ -{old_range} +{new_range} @@"
        removed, added = range(start, end), range(new_start, new_end)
        for sign, side, rows in ((" ", new, before), ("-", old, removed), ("+", new, added), (" ", new, after)):
            for row in rows:
                yield from enumerate(f"{sign}{side.texts[row]}".split("\n"), side.places[row])
