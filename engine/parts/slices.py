"""Parts of an original, as `expand` returns them."""

import re
from dataclasses import dataclass
from json import dumps

from .. import terminal, view
from ..document import BadSlice, Originals
from ..formats.offsets import merged

_FIRST_LINE = 160  # bytes, for a page's first line without the arguments that it repeats
_LEAST_PAGE = 1_000

_RANGE = re.compile(r"(?:lines?)?\s*([0-9]{1,12})\s*(?:([-–])\s*([0-9]{0,12}))?")


class NoMatch(BadSlice):
    """The original is there, and nothing in it matches."""


@dataclass(frozen=True)
class Size:
    """The most text that a client delivers whole."""

    characters: int
    bytes: int | None = None
    lines: int | None = None

    def less(self, size: int, lines: int) -> "Size":
        return Size(
            max(self.characters - size, _LEAST_PAGE),
            self.bytes and max(self.bytes - size, _LEAST_PAGE),
            self.lines and self.lines - lines,
        )

    def reach(self, text: str, start: int = 0) -> int:
        """Where the longest part that fits ends. A byte that was not UTF-8 is sent as three."""
        part = text[start : start + self.characters]
        if self.lines:
            part = "\n".join(part.split("\n", self.lines)[: self.lines])
        if self.bytes:
            kept = part.encode(errors="surrogatepass")[: self.bytes + 1]
            if len(kept) > self.bytes:  # every character that starts in these bytes, but the last
                return start + len(kept.translate(None, bytes(range(0x80, 0xC0)))) - 1
        return start + len(part)


PAGE = Size(29_960)


@dataclass(frozen=True)
class Slice:
    lines: str | None = None
    grep: str | None = None
    context: int = 0
    pointer: str | None = None
    page: int | None = None
    size: Size = PAGE  # of a page, with its first line


def expand(
    id: str,
    *,
    store: Originals,
    lines: str | int | None = None,
    grep: str | None = None,
    context: int = 0,
    pointer: str | None = None,
    page: int | None = None,
) -> str:
    """The text that `compress` was given, or a part of it. It comes whole unless a `page` is named.

    Raises LookupError if the store has no such original, and ValueError if the original has no such part.
    """
    return cut_stored(
        store, id, Slice(None if lines is None else str(lines), grep, context, pointer, page), paged=False
    )


def cut_stored(store: Originals, id: str, wanted: Slice, *, paged: bool = True) -> str:
    return cut(store.get(id).decode(errors="surrogateescape"), id, wanted, paged=paged)


def cut(text: str, id: str, wanted: Slice, *, paged: bool = True) -> str:
    """`pointer` selects, then `lines`, then `grep`. Raises BadSlice.

    Unless `paged`, the answer comes whole where no page is named.
    """
    if wanted.context < 0:
        raise BadSlice(f"context must be 0 or more lines, not {wanted.context}")
    if paged or wanted.page is not None or wanted.pointer or wanted.grep or wanted.lines:
        text = terminal.decoded(text)  # only the whole is given in its own encoding
    if wanted.pointer or wanted.grep:
        text = terminal.unmarked(text)
    if wanted.pointer:
        text = _selected(text, wanted.pointer)
    if wanted.grep:
        text = _matching(text, id, wanted.grep, wanted)
    elif wanted.lines:
        text = _ranges(text, wanted.lines)
    return _page(text, id, wanted) if paged or wanted.page is not None else text


def _selected(text: str, pointer: str) -> str:
    from ..formats.registry import FORMATS

    for each in FORMATS:
        if each.select and (part := each.select(text, pointer)) is not None:
            return part
    raise BadSlice("pointer needs a failing test, a snapshot, JSON or a diff, and this has none: use lines or grep")


def _lines(text: str) -> list[str]:
    """Only a line feed ends a line, as in a view's gaps."""
    return text.removesuffix("\n").split("\n") if text else []


def _ranges(text: str, ranges: str) -> str:
    lines = _lines(text)
    spans = _spans(ranges, len(lines))
    unfinished = spans[-1].stop == len(lines) and not text.endswith("\n")
    return "\n".join([lines[row] for span in spans for row in span]) + ("" if unfinished else "\n")


def _spans(ranges: str, total: int) -> list[range]:
    """Rows from 0, in the original's order and without overlap. A range may run past the end."""
    asked = []
    for part in ranges.split(","):
        found = _RANGE.fullmatch(part.strip())
        if not found:
            raise BadSlice(f'lines must look like "120-180", "120-" or "3-9,40", not {part[:40]!a}')
        first = int(found[1])
        last = int(found[3]) if found[3] else max(total, first) if found[2] else first
        if not 1 <= first <= last:
            raise BadSlice(f"lines count from 1 and run upwards, so {part.strip()} names none")
        if first > total:
            raise BadSlice(f"line {first} is past the end: the text has {view.plural(total, 'line')}")
        asked.append((first - 1, min(last, total)))
    return [range(*span) for span in merged(asked)]


def _matching(text: str, id: str, pattern: str, wanted: Slice) -> str:
    from ..formats import json
    from . import search

    finder = search.Finder(pattern, len(text))
    lines = _lines(terminal.strip_escapes(text).replace("\r\n", "\n"))
    found = None if wanted.lines else json.grep(text, finder.matches)
    if found is None:
        spans = _spans(wanted.lines, len(lines)) if wanted.lines else [range(len(lines))]
        found = search.numbered(lines, spans, finder, wanted.context)
    if not found:
        searched = f"lines {wanted.lines}" if wanted.lines else f"the {view.plural(len(lines), 'line')}"
        place = f"{wanted.pointer} in {id}" if wanted.pointer else id
        raise NoMatch(f"no match for {_quoted(pattern)} in {searched} of {place}. {finder.advice}".rstrip())
    return found


def _page(text: str, id: str, wanted: Slice) -> str:
    """One page under a line that names the next call. Without those lines, the pages join to the text."""
    given = {"lines": wanted.lines, "grep": wanted.grep, "context": wanted.context, "pointer": wanted.pointer}
    asked = [f"{name}={_quoted(value)}" for name, value in given.items() if value]
    room = wanted.size.less(_FIRST_LINE + len(ascii(asked)), 1)
    starts = [0]
    while (end := room.reach(text, starts[-1])) < len(text):
        starts.append(text.rfind("\n", (starts[-1] + end) // 2, end) + 1 or end)
    number, pages = 1 if wanted.page is None else wanted.page, len(starts)
    if not 1 <= number <= pages:
        raise BadSlice(f"there is no page {number}: this has {view.plural(pages, 'page')}, counted from 1")
    if pages == 1:
        return text
    start, end = [*starts, len(text)][number - 1 : number + 1]
    where = ""
    if not (wanted.lines or wanted.grep):
        where = ", " + view.line_range(text.count("\n", 0, start) + 1, text.count("\n", 0, end - 1) + 1)
    onward = f"next: expand({', '.join([_quoted(id), *asked, f'page={number + 1}'])})" if number < pages else "end"
    return f"[refold page {number} of {pages}{where} · {onward}]\n{text[start:end]}"


def _quoted(value: object) -> str:
    return dumps(value, ensure_ascii=False)
