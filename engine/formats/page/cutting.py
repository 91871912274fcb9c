"""Cuts a page's lines to a budget. Repeated rows go first; dialogs and alerts go last, and before them the outline."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import groupby

from refold.engine import view
from refold.engine.budget import most_that_fit
from .lines import BETWEEN_CELLS
from .writing import Original, Written

_MANY = 20  # lines of one form, and such lines in a row
_FIRST, _LAST = 6, 3  # lines of such a run that are cut no sooner than others
_PROSE = 100  # characters
_QUERY = re.compile(r"\?\w+=")
_ROLE = re.compile(r"\[([a-z]+)\b(?!\d)")


def cut(lines: list[Written], original: Original, budget: int) -> list[Written]:
    """The lines that fit, with a gap for each run of the others."""
    longest = max(budget, 80)  # characters, so that no one line takes the whole budget
    lines = [_shortened(line, original, longest) for line in lines]
    repeats = _repeats(lines)
    order = sorted(range(len(lines)), key=lambda index: (index in repeats, lines[index].rank))[:budget]

    def keeping(count: int) -> list[Written]:
        kept: set[int] = set()
        for start in order[:count]:
            index: int | None = start
            while index is not None and index not in kept:
                kept.add(index)
                index = lines[index].parent
        return list(_with_gaps(lines, kept, original))

    return keeping(max(most_that_fit(len(order), lambda count: "".join(map(str, keeping(count))), budget), 0))


def _repeats(lines: list[Written]) -> set[int]:
    """The middle of each long run of lines whose forms are common, such as a table's rows or a list of cards."""
    forms = list(map(_form, lines))
    counts = Counter(filter(None, forms))
    repeats: set[int] = set()
    for is_common, indices in groupby(range(len(lines)), lambda index: counts[forms[index]] >= _MANY):
        if is_common and len(run := list(indices)) >= _MANY:
            repeats.update(run[_FIRST:-_LAST])
    return repeats


def _form(line: Written) -> Hashable:
    """None for prose. A link with a query, as one to the next page has, is unlike a link without."""
    if BETWEEN_CELLS in line.text:
        return line.indent, "cells"
    if len(line.text) > _PROSE and not line.text.startswith(("[", '"')):
        return None
    return line.indent, tuple(_ROLE.findall(line.text)), bool(_QUERY.search(line.text))


def _with_gaps(lines: list[Written], kept: set[int], original: Original) -> Iterator[Written]:
    for is_kept, indices in groupby(range(len(lines)), kept.__contains__):
        run = [lines[index] for index in indices]
        if is_kept:
            yield from run
            continue
        placed = [line.spans for line in run if line.spans]
        where = original.cite(placed[0][0], placed[-1][-1]) if placed else ""
        gap = view.gap(f"{view.plural(len(run), 'line')} of this view over the budget", where)
        yield Written("", gap, [], gap=(gap, (placed[0][0][0], placed[-1][-1][1])) if placed else None)


def _shortened(line: Written, original: Original, longest: int) -> Written:
    if len(line.text) <= longest or not line.spans:
        return line
    # At a space, so that no ref is cut to another. An error is often at the end.
    start = line.text[: longest // 2].rpartition(" ")[0]
    end = line.text[-longest // 4 :].partition(" ")[2]
    what = view.plural(len(line.text) - len(start) - len(end), "character")
    gap = f"[{view.gap(what, original.cite(line.spans[0], line.spans[-1]))}]"
    return line._replace(text=f"{start} {gap} {end}", gap=(gap, (line.spans[0][0], line.spans[-1][1])))
