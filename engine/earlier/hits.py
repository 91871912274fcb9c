"""Writes identical search hits once: those within a file, and those of a file's copy."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from .. import view
from ..document import Fold, Omission
from . import shown
from .shown import Line

_FILE = re.compile(r"[^\s:]+[./][\w-]+")
_WORTH_A_GAP = 24  # characters of text that are not written again


class Repeat(NamedTuple):
    after: int  # the line that the gap follows
    words: str
    covered: list[int]


def fold(plain: Fold) -> Fold:
    lines = plain.body.split("\n")
    parts = shown.parted(lines)
    if not (repeats := list(_repeats(lines, parts))):
        return plain
    places, omissions = plain.places_of(len(lines)), list(plain.omissions or ())
    for after, words, covered in repeats:
        lines[after] += f"\n{(gap := view.gap(words))}"
        omissions.append(Omission(gap, "lines", [(place - 1, place) for at in covered if (place := places[at])]))
    gone = {at for repeat in repeats for at in repeat.covered}
    body = "\n".join(line for at, line in enumerate(lines) if at not in gone)
    is_told = plain.omissions is not None and all(places[at] for at in gone)
    return replace(plain, body=body, omitted=True, omissions=omissions if is_told else None, places=())


def _repeats(lines: list[str], parts: list[Line]) -> Iterator[Repeat]:
    # A hit that has lines of context is read together with them, so such a search stays as it is.
    if any(part.number and part.mark.endswith("-") for part in parts):
        return
    starts = [at for at in range(1, len(parts)) if not _is_next_hit(parts[at - 1], parts[at])]
    files: dict[tuple[Line, ...], str] = {}
    for start, end in pairwise([0, *starts, len(parts)]):
        if not parts[start].mark.endswith(":"):
            continue
        if start and parts[start].mark == ":" and _FILE.fullmatch(file := lines[start - 1]):
            first = files.setdefault(tuple(parts[start:end]), file)
            if first != file and sum(map(len, lines[start:end])) > len(first) + 2 * _WORTH_A_GAP:
                yield Repeat(
                    start - 1, f"{view.plural(end - start, 'hit')}, the same as in {first}", [*range(start, end)]
                )
                continue
        numbers, alike = {part.number for part in parts[start:end]}, defaultdict(list)
        for at, hit in enumerate(parts[start:end], start):
            if hit.number and numbers.isdisjoint((hit.number - 1, hit.number + 1)):  # neighbours are read together too
                alike[hit.content].append(at)
        for content, (shows, *others) in alike.items():
            if len(content.strip()) * len(others) >= _WORTH_A_GAP:
                yield Repeat(shows, f"repeated at {', '.join(str(parts[at].number) for at in others)}", others)


def _is_next_hit(line: Line, following: Line) -> bool:
    return line.mark == following.mark and (line.number or 0) < (following.number or 0)
