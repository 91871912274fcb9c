"""Find the cells of tables: ruled, aligned under a header, or delimited."""

import csv
import re
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise, takewhile
from operator import itemgetter, or_

from .grid import Grid

_MIN_ROWS = 3
_MOST_ROWS = 20_000  # under one header, to bound memory
_TITLE_LINES = 3
_WIDEST = 2000  # characters of a header
_BARS = re.compile("[|│┃║]")
_RULE = re.compile(r"(?=.*?[-─━═=]{3})[-+|:= ─-╿]+")
_HEADER = re.compile(r" *(?:\d?[A-Z%#][\w%#/().:+-]*+(?: [a-z][\w()]*+){0,3}+(?: ++|$)){2,}")
_WORD = re.compile(r"\S+")
_BLANKS = re.compile(rb"\0+")
_INK = bytes(byte != 32 for byte in range(256))
_PADDING = re.compile(" {2,}")
_COLUMN_NAME = re.compile(r"[^\W\d][\w .()/%#-]{0,60}")

Found = tuple[Grid, int, int]  # with its first line, and the line after its last


def find(lines: list[str]) -> Iterator[Found]:
    """Each table, in order. One starts the text, or follows a blank line, after a few lines of title at most."""
    at = tries = 0
    while at < len(lines) - _MIN_ROWS:
        tries = tries + 1 if lines[at] else 0
        following = at + 1
        if 0 < tries <= _TITLE_LINES + 1:
            for grid, following in _under_header(lines, at):
                yield grid, at, following
                at, tries = following, _TITLE_LINES + 1
        at = following


def _under_header(lines: list[str], at: int) -> Iterator[tuple[Grid, int]]:
    if _is_rule(lines[at]):
        at += 1
    header, is_ruled = lines[at], _is_rule(lines[at + 1])
    if len(header) > _WIDEST or not (is_ruled or _is_header(header)):
        return
    first = at + 2 if is_ruled else at + 1
    read = _ruled if is_ruled and _BARS.search(header) and _BARS.search(lines[first]) else _aligned
    while (found := read(header, lines, first)) and len(found[0].rows) >= _MIN_ROWS:
        yield found
        if found[1] - first < _MOST_ROWS:
            return
        first = found[1]


def _is_rule(line: str) -> bool:
    return len(line) <= _WIDEST and _RULE.fullmatch(line) is not None


def _is_header(line: str) -> bool:
    return "  " in line.strip() and _HEADER.fullmatch(line) is not None


def _from(lines: list[str], first: int) -> Iterator[str]:
    return takewhile(bool, map(lines.__getitem__, range(first, min(first + _MOST_ROWS, len(lines)))))


def _ruled(header: str, lines: list[str], first: int) -> tuple[Grid, int] | None:
    bar = _BARS.findall(header)[0]
    places = [place for place, sign in enumerate(header) if sign == bar]
    is_framed = header.lstrip().startswith(bar) and header.rstrip().endswith(bar) and len(places) > 1
    rows, end = [], first
    for line in _from(lines, end):
        cells = line.split(bar)
        if len(cells) != len(places) + 1:
            if _is_rule(line):
                end += 1
                continue
            if not all(line.startswith(bar, place) for place in places):
                break
            cells = [line[a + 1 : b] for a, b in pairwise([-1, *places, len(line)])]
        if is_framed and (cells.pop(0).strip() or cells.pop().strip()):
            break
        rows.append(list(map(str.strip, cells)))
        end += 1
    names = [name.strip() for name in header.split(bar)]
    return Grid(names[1:-1] if is_framed else names, rows), end


def _aligned(header: str, lines: list[str], first: int) -> tuple[Grid, int] | None:
    """Cuts only where every row has a space, so columns that run together stay together."""
    rows = list(_from(lines, first))
    words = list(_WORD.finditer(header))
    if len(rows) < _MIN_ROWS or len(words) < 2:
        return None
    width = len(header)
    shapes = {row[:width].encode("ascii", "replace").translate(_INK) for row in rows}
    ink = reduce(or_, (int.from_bytes(shape, "little") for shape in shapes)).to_bytes(width, "little")
    cuts = [0]
    for left, right in pairwise(words):
        gaps = [gap.span() for gap in _BLANKS.finditer(ink, left.end(), right.start())]
        is_one_name = right.start() - left.end() == 1 and (right[0].islower() or 1 not in ink[slice(*right.span())])
        if gaps and not (is_one_name and (header[0].isupper() or not _is_rule(lines[first - 1]))):
            cuts.append(max(gaps, key=lambda gap: (gap[1] - gap[0], gap))[1])
    if len(cuts) < 2:
        return None
    spans = [slice(a, b) for a, b in pairwise([*cuts, None])]
    names = [" ".join(header[span].split()) for span in spans]
    columns = [list(map(str.strip, map(itemgetter(span), rows))) for span in spans]
    for place, name in enumerate(names[:-1]):
        if " " in name:
            columns[place] = _PADDING.sub(" ", "\n".join(columns[place])).split("\n")
    return Grid(names, list(zip(*columns, strict=True))), first + len(rows)


def delimited(lines: list[str]) -> tuple[Grid, bool] | None:
    """CSV and its kin, and whether the first row names the columns. Every line must be one whole row."""
    if len(lines) <= _MIN_ROWS:
        return None
    for sign in ",\t|;":
        if not all(sign in line for line in lines[:20]):
            continue
        try:
            rows = (
                list(csv.reader(lines, delimiter=sign, strict=True))
                if sign in ",;"
                else [line.split(sign) for line in lines]
            )
        except csv.Error:
            continue
        if len(rows) != len(lines) or len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
            continue
        if all(map(_COLUMN_NAME.fullmatch, rows[0])) and len(set(rows[0])) == len(rows[0]):
            return Grid(rows[0], rows[1:]), True
        if sign in "\t|" and len(rows[0]) > 2:
            return Grid([f"c{place}" for place in range(1, len(rows[0]) + 1)], rows), False
    return None
