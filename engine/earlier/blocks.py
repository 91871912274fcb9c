"""Replaces the blocks of a view that an earlier output showed with gaps that say where."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

from .. import alarms, view
from ..document import Fold, Omission
from ..options import Earlier, Shown
from . import shown
from .shown import Line

_WORTH_A_GAP = 160  # characters; a gap costs about half of that
_LISTED = 12  # characters' worth of tokens for a hit's number in a gap
_FEWEST_LINES = 4  # a shorter gap only chops up what is new
_MOST_SOURCES = 48  # the earlier outputs with most lines in common
_MOST_STRINGS = 100
_MOST_PLACES = 8  # tried for one pair of lines
_ENDING, _ALARMS = 3, 6  # lines of a run that stay, so that its verdict and its trouble are in the view itself
_NOUNS = {"+": "added line", "-": "removed line", " ": "unchanged line"}


class Block(NamedTuple):
    start: int
    end: int
    source: Earlier
    is_exact: bool  # False if only the content is the same, and the marks or numbers are not
    is_scattered: bool = False  # hits that an earlier search had too, but among others


def fold(plain: Fold, earlier: Sequence[Earlier], *, is_run: bool) -> tuple[Fold, list[Earlier]]:
    """The fold with gaps, and the outputs that they refer to. `earlier` is oldest first."""
    lines = plain.body.removesuffix("\n").split("\n")
    parts = shown.parted(lines)
    ours = shown.with_contents(lines, parts)
    contents = frozenset(ours.bare)
    overlaps = [(len(contents.intersection(each.shown.bare)), age) for age, each in enumerate(earlier)]
    sources = [earlier[age] for common, age in sorted(overlaps, reverse=True)[:_MOST_SOURCES] if common > 1]
    blocks = list(_blocks(lines, parts, ours, sources, _fixed(lines, parts, is_run))) if sources else []
    if not blocks:
        return plain, []
    places, written, kept, done = plain.places_of(len(lines)), [], [], 0
    omissions = None if plain.omissions is None else list(plain.omissions)
    for block in blocks:
        written += [*lines[done : block.start], _gap(block, parts, places)]
        kept += [*places[done : block.start], 0]
        done = block.end
        covered = [places[at] for at in range(block.start, done) if places[at] or lines[at].strip()]
        if omissions is None or 0 in covered:
            omissions = None
        else:
            omissions.append(Omission(written[-1], "lines", [(number - 1, number) for number in covered]))
    body = "\n".join([*written, *lines[done:], ""])
    folded = replace(plain, body=body, omitted=True, omissions=omissions, places=[*kept, *places[done:]])
    return folded, [block.source for block in blocks]


def fold_strings(plain: Fold, earlier: Sequence[Earlier]) -> tuple[Fold, list[Earlier]]:
    """As `fold`, for the texts that stand in JSON strings."""
    pieces, sources, done = [], list[Earlier](), 0
    for start, end, text in islice(shown.quoted(plain.body), _MOST_STRINGS):
        inner, found = fold(Fold(f"{text}\n", omitted=False), earlier, is_run=False)
        if found:
            pieces += [plain.body[done:start], json.dumps(inner.body[:-1], ensure_ascii=False)]
            sources, done = sources + found, end
    body = "".join([*pieces, plain.body[done:]])
    return replace(plain, body=body, omitted=True, omissions=None, places=()) if sources else plain, sources


def _fixed(lines: list[str], parts: list[Line], is_run: bool) -> set[int]:
    """The lines that no gap may cover: other gaps, the names of files, and a run's evidence."""
    fixed = {index for index, line in enumerate(lines) if view.holds_gap(line)}
    for index, (line, following) in enumerate(pairwise(lines)):
        heads_hunks = following.startswith("@@ ") and (line.startswith("+++ ") or line[:1] not in "+- \\")
        heads_hits = parts[index + 1].number is not None and parts[index].number is None and line != "--"
        if heads_hunks or heads_hits:
            fixed.add(index)
    if is_run:
        raised = list(dict.fromkeys(alarms.raised_in(lines)))
        fixed.update(map(lines.index, raised[: _ALARMS // 2] + raised[-_ALARMS // 2 :]))
        fixed.update([index for index, line in enumerate(lines) if line.strip()][-_ENDING:])
    return fixed


def _blocks(
    lines: list[str], parts: list[Line], ours: Shown, sources: list[Earlier], fixed: set[int]
) -> Iterator[Block]:
    """Each starts after a line that it shares with its source, by which the reader finds it there."""
    pairs = set(pairwise(ours.bare))
    places: dict[tuple[str, str], list[tuple[Earlier, int]]] = defaultdict(list)
    for source in sources:
        for place, pair in enumerate(pairwise(source.shown.bare)):
            if pair in pairs and len(places[pair]) < _MOST_PLACES:
                places[pair].append((source, place + 1))

    def reach(start: int, source: Earlier, place: int, is_exact: bool) -> Block:
        mine, theirs = (ours.exact, source.shown.exact) if is_exact else (ours.bare, source.shown.bare)
        end, last = start, min(len(mine), start + len(theirs) - place)
        while end < last and mine[end] == theirs[place + end - start] and end not in fixed:
            if not (is_exact or end == start or _continues(parts[end - 1], parts[end])):
                break
            end += 1
        return Block(start, end, source, is_exact)

    hits = frozenset(line for line, part in zip(ours.exact, parts, strict=True) if part.mark == ":")
    searches = [(each, had) for each in sources if hits and (had := hits.intersection(each.shown.exact))]

    def scattered(start: int, source: Earlier, had: frozenset[str]) -> Block:
        end = start
        while end < len(lines) and end not in fixed and parts[end].mark == ":" and ours.exact[end] in had:
            end += 1
        return Block(start, end, source, is_exact=True, is_scattered=True)

    def is_worth_a_gap(block: Block) -> bool:
        covered, listed = lines[block.start : block.end], _LISTED if block.is_scattered else 0
        return len(covered) >= _FEWEST_LINES and sum(len(line.strip()) + 4 - listed for line in covered) >= _WORTH_A_GAP

    start = 1
    while start < len(lines):
        block = max((scattered(start, *each) for each in searches), key=lambda block: block.end, default=None)
        if block and is_worth_a_gap(block):
            yield block
            start = block.end
            continue
        found = places.get((ours.bare[start - 1], ours.bare[start]), ())
        reaches = (reach(start, *each, is_exact) for is_exact in (True, False) for each in found)
        block = max(reaches, key=lambda block: block.end, default=None)
        if block and block.end < len(lines) and block.end not in fixed:
            block = block._replace(end=block.end - 1)  # a line of context for what is new
        if block and is_worth_a_gap(block):
            yield block
            start = block.end
        start += 1


def _continues(line: Line, following: Line) -> bool:
    return line.mark == following.mark and following.number == (None if line.number is None else line.number + 1)


def _gap(block: Block, parts: list[Line], places: list[int]) -> str:
    first, last, count = parts[block.start], parts[block.end - 1], block.end - block.start
    is_uniform = all(map(_continues, parts[block.start : block.end], parts[block.start + 1 : block.end]))
    what = view.plural(count, _NOUNS.get(first.mark, "line") if is_uniform else "line")
    if block.is_scattered:
        what = f"{view.plural(count, 'hit')} ({', '.join(str(part.number) for part in parts[block.start : block.end])})"
    elif is_uniform and first.number is not None:
        what += f" ({first.number}-{last.number})"
    cited = places[block.start : block.end]
    # A range is cited only where every line was found in it, one after another.
    is_found = cited[0] and cited == list(range(cited[0], cited[0] + count))
    where = view.line_range(cited[0], cited[-1]) if is_found else ""
    return view.gap(f"{what} shown before by {block.source.where}", where)
