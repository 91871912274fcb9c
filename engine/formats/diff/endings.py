"""A hunk that rewrites line endings, reduced to the lines whose content changed."""

import re
from collections.abc import Iterator

from refold.engine import view
from refold.engine.document import Omission, Span, others
from refold.engine.options import memory_for
from .parse import Hunk

_MIN_LINES = 8  # fewer are shown as they are
_CONTEXT = 2
_PER_LINE = 300  # bytes of memory
_STARTS = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_OLD_LINE = re.compile(r"\n(?:[- ]|(?=\r?\n))(.*(?:\n\\.*)?)")
_NEW_LINE = re.compile(r"\n(?:[+ ]|(?=\r?\n))(.*(?:\n\\.*)?)")

_Change = tuple[int, int, int, int]  # start and end among the old lines, then among the new


def reduced(hunk: Hunk) -> tuple[str, Omission] | None:
    if min(hunk.added, hunk.deleted) < _MIN_LINES or "\r" not in hunk.text:
        return None
    if hunk.length * _PER_LINE > memory_for(hunk.text):
        return None
    starts = _STARTS.match(hunk.text)
    old, new = _OLD_LINE.findall(hunk.text), _NEW_LINE.findall(hunk.text)
    changes = list(_changes([line.removesuffix("\r") for line in old], [line.removesuffix("\r") for line in new]))
    to_lf = to_crlf = at_old = at_new = 0
    for start, end, new_start, new_end in [*changes, (len(old), 0, len(new), 0)]:
        growth = [len(b) - len(a) for a, b in zip(old[at_old:start], new[at_new:new_start], strict=True)]
        to_lf, to_crlf, at_old, at_new = to_lf + growth.count(-1), to_crlf + growth.count(1), end, new_end
    if not starts or to_lf + to_crlf < _MIN_LINES:
        return None
    ways = [f"{way} on {view.plural(n, 'line')}" for way, n in (("CRLF → LF", to_lf), ("LF → CRLF", to_crlf)) if n]
    rest = "the changes of content follow" if changes else "no content changed"
    where = view.line_range(hunk.line, hunk.line + hunk.length - 1)
    gap = view.gap(f"line endings {' and '.join(ways)} ({rest})", where)
    text = "\n".join([gap, *_hunks(changes, old, new, int(starts[1]), int(starts[2]))]) + "\n"
    return text, Omission(gap, "lines", _unshown(hunk, changes))


def _unshown(hunk: Hunk, changes: list[_Change]) -> list[Span]:
    """The hunk's lines that are neither a change nor its context, as lines of the original."""
    old_shown = {at for start, end, _, _ in changes for at in range(start, end)}
    new_shown = {at for _, _, start, end in changes for at in range(start - _CONTEXT, end + _CONTEXT)}
    shown, at_old, at_new, is_shown = [], 0, 0, False
    for index, line in enumerate(hunk.text.split("\n")[1:-1], 1):
        if not line.startswith("\\"):  # that goes with the line before it
            in_old, in_new = not line.startswith("+"), not line.startswith("-")
            is_shown = (in_old and at_old in old_shown) or (in_new and at_new in new_shown)
            at_old, at_new = at_old + in_old, at_new + in_new
        if is_shown:
            shown.append((index, index + 1))
    return [(hunk.line - 1 + start, hunk.line - 1 + end) for start, end in others(shown, hunk.length)]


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


def _hunks(changes: list[_Change], old: list[str], new: list[str], old_first: int, new_first: int) -> Iterator[str]:
    shown_to = 0
    for place, (start, end, new_start, new_end) in enumerate(changes):
        following = changes[place + 1][2] if place + 1 < len(changes) else len(new)
        before = new[max(new_start - _CONTEXT, shown_to) : new_start]
        after = new[new_end : min(new_end + _CONTEXT, following)]
        shown_to, context = new_end + len(after), len(before) + len(after)
        yield (
            f"@@ -{old_first + start - len(before)},{end - start + context}"
            f" +{new_first + new_start - len(before)},{new_end - new_start + context} @@"
        )
        for sign, lines in ((" ", before), ("-", old[start:end]), ("+", new[new_start:new_end]), (" ", after)):
            yield from (sign + line for line in lines)
