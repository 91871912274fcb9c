"""The grammar of a view: its first line and its gaps. No other module writes or parses them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import SupportsInt

from . import tokens

GAP = "…"
FOLDER = "$DIR"  # stands for a folder that a view states once
# Codex's and Claude Code's own gaps.
CLIENTS_CUT = re.compile(r"…\d+ \w+ truncated…|\.\.\. \[\d+ \w+ truncated\] \.\.\.")

_HEADER = re.compile(
    r"\[refold (?P<kind>[a-z]+) (?P<before>\d{1,12})→(?P<after>\d{1,12}) tokens, (?P<lines>\d{1,12}) lines?"
    r'(?P<whole> · nothing omitted)?(?: · (?:full text|original): expand\("(?P<id>c_[0-9a-z]+)"\))?\]'
)
_REPEAT = re.compile(rf"{GAP} the (?:line|([2-6]) lines) above, (\d{{1,12}}) more times?")
_CITED = re.compile(rf"(?:,|^{GAP}) lines? (\d{{1,12}})(?:-(\d{{1,12}}))?$")
# Inside JSON, the arrow may be escaped any number of times.
_NESTED_HEADER = re.compile(r"\[refold [a-z]+ \d+(?:→|\\+u2192)\d+ tokens, \d+ line")


@dataclass(frozen=True)
class Found:
    """A view inside a larger text."""

    start: int
    end: int
    kind: str
    id: str | None
    tokens_before: int
    tokens_after: int
    omitted: bool


def write(kind: str, body: str, *, before: SupportsInt, id: str | None, omitted: bool) -> tuple[str, int]:
    """The whole view, and its exact token count."""
    lines = plural(body.count("\n"), "line")
    promise = "" if omitted else " · nothing omitted"
    way_back = f' · {"full text" if omitted else "original"}: expand("{id}")' if id else ""
    rest = f" tokens, {lines}{promise}{way_back}]\n{body}"
    others = tokens.count(rest)  # first, as `before` may still be under way
    opening = f"[refold {kind} {int(before)}→"
    # The count is part of what it counts: a number takes one token for every three digits.
    others += tokens.count(opening)
    after = next(n for n in range(others + 1, others + 9) if n == others + (len(str(n)) + 2) // 3)
    return f"{opening}{after}{rest}", after


def gap(what: str, where: str = "") -> str:
    """A line that stands for omitted text. `where` is in terms that `expand` accepts."""
    return f"{GAP} {', '.join(filter(None, (what, where)))}"


def folder(path: str) -> str:
    return gap(f"{FOLDER} stands for {path}")


def cut(characters: int, line: int) -> str:
    """Stands for the middle of a very long line."""
    return f"[{gap(plural(characters, 'character'), line_range(line, line))}]"


def repeat(period: int, times: int) -> str:
    """Stands for exact repeats of the lines just above. It omits nothing."""
    return gap(f"the {'line' if period == 1 else f'{period} lines'} above, {plural(times, 'more time')}")


def read_repeat(line: str) -> tuple[int, int] | None:
    found = _REPEAT.fullmatch(line)
    return (int(found[1] or 1), int(found[2])) if found else None


def cited_lines(line: str) -> list[tuple[int, int]]:
    """The ranges of the original that a line of a view cites, if it is a gap."""
    found = _CITED.search(line) if line.startswith(GAP) else None
    return [(int(found[1]), int(found[2] or found[1]))] if found else []


def line_range(first: int, last: int) -> str:
    """Positions count from 1 and include both ends. Only a line feed ends a line."""
    return f"line {first}" if first == last else f"lines {first}-{last}"


def plural(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def holds_gap(line: str) -> bool:
    """Whether a line stands, even in part, for text that is not in it."""
    return line.startswith(GAP) or f"[{GAP} " in line or FOLDER in line or bool(CLIENTS_CUT.search(line))


def holds_view(text: str) -> bool:
    return _NESTED_HEADER.search(text) is not None


def find(text: str) -> Iterator[Found]:
    """Each complete view in the text, in order."""
    position = 0
    line_feeds = text.count("\n")
    while header := _HEADER.search(text, position):
        line_feeds -= text.count("\n", position, header.end())
        position = header.end()
        length = int(header["lines"])
        # A shell strips the last line feed, so the last view may end with the text.
        if length > line_feeds or not text.startswith(("\n", "\r\n"), position):
            continue
        if length == line_feeds and text.endswith("\n"):
            continue
        for _ in range(length + 1):
            position = text.find("\n", position) + 1 or len(text)
        line_feeds -= length + 1
        before, after = int(header["before"]), int(header["after"])
        yield Found(header.start(), position, header["kind"], header["id"], before, after, not header["whole"])
