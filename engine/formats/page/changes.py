"""What changed on a page since an earlier one."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from refold.engine import view
from .tree import Span
from .writing import Rank, Written

_MOST_CHANGED = 0.5  # of the page's characters; with more, the whole page reads better
_MOST_GONE = 6  # lines that are shown, of a run that is gone
_CONTEXT = 100  # characters
_SOURCE_LINE = re.compile(r"(?m)^( *+)(?:- )?(.*\S)")


class State(NamedTuple):
    """A page at one time."""

    lines: list[Written]
    text: str
    span: Span

    def source(self, lines: slice, *, from_top: bool, to_end: bool) -> list[Written]:
        """The snapshot's own lines behind these lines of its view."""
        spans = [span for line in self.lines[lines] for span in line.spans]
        start = self.span[0] if from_top else min(spans)[0]
        end = self.span[1] if to_end else max(spans)[1]
        found = _SOURCE_LINE.finditer(self.text[start:end])
        return [Written(line[1], line[2], [(start + line.start(), start + line.end())]) for line in found]


def between(before: State, now: State, *, is_snapshot: bool) -> list[Written] | None:
    """The lines that went and came. None if too much changed.

    Lines of a view may be equal where the snapshots are not, so what lies behind them is compared too.
    """
    differences = list(_differences(before.lines, now.lines))
    changes = list(_listed(before.lines, now.lines, differences))
    ends = [(gone.start, come.start) for gone, come in differences] + [(len(before.lines), len(now.lines))]
    starts = [(0, 0)] + [(gone.stop, come.stop) for gone, come in differences]
    for (i, j), (old_end, new_end) in zip(starts, ends, strict=True):
        if is_snapshot and (i < old_end or not differences):
            edges = {"from_top": (i, j) == starts[0], "to_end": (old_end, new_end) == ends[-1]}
            old, new = before.source(slice(i, old_end), **edges), now.source(slice(j, new_end), **edges)
            changes += _listed(old, new, list(_differences(old, new)))
    is_brief = sum(len(line.text) for line in changes) <= _MOST_CHANGED * sum(len(line.text) for line in now.lines)
    return changes if is_brief else None


def _listed(before: list[Written], now: list[Written], differences: list[tuple[range, range]]) -> Iterator[Written]:
    """Each run that went or came, below the line that it follows."""
    shown: set[int] = set()
    for gone, come in differences:
        for index in _context(now, come, is_replacement=bool(gone and come)):
            if index not in shown:
                shown.add(index)
                yield _signed(" ", now[index], _CONTEXT)
        went = [_signed("-", before[index], _CONTEXT * 3)._replace(spans=[]) for index in gone]
        if len(went) > _MOST_GONE:
            went[2:-1] = [Written("- ", view.gap(f"{len(went) - 3} more lines"), [])]
        yield from went
        yield from (_signed("+", now[index]) for index in come)
        shown.update(come)


def _signed(sign: str, line: Written, longest: int | None = None) -> Written:
    text = line.text
    if longest and len(text) > longest:
        text = f"{text[:longest].rpartition(' ')[0]} {view.GAP}"
    rank = Rank.FURNITURE if sign == "-" else line.rank
    indent, gap = f"{sign} {line.indent.replace('-', ' ')}", None if sign == "-" else line.gap
    return Written(indent, text.replace("\n", f"\n{sign} "), line.spans, rank, gap=gap)


def _context(now: list[Written], come: range, *, is_replacement: bool) -> list[int]:
    """The line that a change stands under, and the line before it."""
    parent = now[come.start].parent if come else None
    previous = come.start - 1 if come.start and not (is_replacement and "[" in now[come.start].text) else None
    return sorted({index for index in (parent, previous) if index is not None})


def _differences(before: list[Written], now: list[Written]) -> Iterator[tuple[range, range]]:
    """Pairs of what went and what came in its place. Unlike difflib, this is quick on a table that was sorted."""
    old, new = ([" " * len(line.indent) + line.text for line in lines] for lines in (before, now))
    if old == new:
        return
    for (i, j), (old_end, new_end) in pairwise([(-1, -1), *_anchors(old, new), (len(old), len(new))]):
        i, j = i + 1, j + 1
        while i < old_end and j < new_end and old[i] == new[j]:
            i, j = i + 1, j + 1
        while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
            old_end, new_end = old_end - 1, new_end - 1
        if i < old_end or j < new_end:
            yield range(i, old_end), range(j, new_end)


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The most lines that stand once in each text and in the same order, by their two positions."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: index for index, line in enumerate(old) if in_old[line] == in_new[line] == 1}
    tails: list[tuple[int, int]] = []  # the best end of a chain of each length
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((places[line], index) for index, line in enumerate(new) if line in places):
        length = bisect_left(tails, pair)
        previous[pair] = tails[length - 1] if length else None
        tails[length : length + 1] = [pair]
    chain = tails[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]
